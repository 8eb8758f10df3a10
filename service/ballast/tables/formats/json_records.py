"""JSON records: in a list, in a list that an object wraps, or one after another as in JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ballast.errors import InvalidInputError, TooLargeError, listed, quoted
from ballast.tables.formats.blocks import NumberedRow, gather, in_blocks
from ballast.tables.formats.json_flat import read_flat
from ballast.tables.formats.source import Source
from ballast.tables.formats.text import read_whole
from ballast.tables.grid import Grid, Rows

# Comments and code fences between records count as space.
_SPACE = r"\s*+(?:(?://|#|```)[^\r\n]*+\s*+|/\*(?s:.*?)\*/\s*+)*+"
START = re.compile(_SPACE + r"""(?:\{\s*["'}]|\[""" + _SPACE + r"""(?:[\[\]{"]|(?:null|[-0-9.]+)\s*,))""")
_CURE = 'Save the table as records: [{"a": 1, "b": 2}, {"a": 3, "b": 4}].'
_space = re.compile(_SPACE)
_comma = re.compile(f",?{_SPACE}")


class Numeral(str):
    """A number as it was written, so that a long id keeps every digit."""

    __slots__ = ()


def read_json(source: Source, encoding: str) -> Grid:
    notices, columns = list[str](), _Columns(source)
    text = read_whole(source.path, encoding)
    try:
        if grid := read_flat(text, source):
            return grid
        rows = gather(in_blocks(columns.rows(_records(text, source, notices)), source, "Record"), source)
    except json.JSONDecodeError as error:
        near = quoted(error.doc[max(0, error.pos - 20) : error.pos + 20])
        raise InvalidInputError(
            f"Line {error.lineno}, character {error.colno}: the file is not valid JSON near {near} "
            f"({error.msg.removesuffix(' at')}). Correct it."
        ) from None
    except RecursionError:
        raise _too_deep(source) from None
    except UnicodeEncodeError:
        raise InvalidInputError("The file has half of a surrogate pair, such as \\ud83d alone. Remove it.") from None
    return columns.grid(rows, notices)


def _records(text: str, source: Source, notices: list[str]) -> Iterator[Any]:
    """One at a time where the form allows, as parsed records take ten times the room of their text."""
    decode = json.JSONDecoder(
        parse_int=Numeral, parse_float=Numeral, parse_constant=Numeral, object_pairs_hook=_object, strict=False
    ).raw_decode
    start = place = _skip(text, 0)
    while place < len(text):
        if text[place] == "[":
            place, comma = _skip(text, place + 1), True
            while not text.startswith("]", place):
                if not comma:
                    raise json.JSONDecodeError("Expecting ',' or ']'", text, place)
                record, end = decode(text, place)
                end = _skip(text, end)
                place, comma = _skip(text, end, _comma), text.startswith(",", end)
                yield record
            place = _skip(text, place + 1)
        else:
            value, end = decode(text, place)
            first, place = place == start, _skip(text, _skip(text, end), _comma)
            yield from _unwrapped(value, source, notices) if first and place == len(text) else [value]


def _skip(text: str, place: int, gap: re.Pattern[str] = _space) -> int:
    return match.end() if (match := gap.match(text, place)) else place


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InvalidInputError(f"A JSON object has the key {quoted(repeated)} twice. Remove or rename one.")
    return found


def _unwrapped(whole: dict[str, Any], source: Source, notices: list[str]) -> list[Any]:
    """The records of a file that is one object."""
    if any(key in source.known and not isinstance(value, list | dict) for key, value in whole.items()):
        return [whole]
    lists = dict(_lists_of_records(whole, "", source, 1))
    if len(lists) > 1:
        raise InvalidInputError(f"The file has several lists of records: {listed(lists)}. Upload one of them.")
    for name, records in lists.items():
        if len(whole) > 1:
            notices.append(f"The records under {quoted(name)} were read, and the rest of the file was left out.")
        return records
    nested = sum(isinstance(value, list | dict) for value in whole.values())
    if nested == len(whole) or (nested and not source.known):
        raise InvalidInputError(f"The file is one JSON object, with no list of records in it. {_CURE}")
    return [whole]


def _lists_of_records(whole: dict[str, Any], prefix: str, source: Source, depth: int) -> Iterator[tuple[str, Any]]:
    if depth > source.limits.max_json_depth:
        raise _too_deep(source)
    for key, value in whole.items():
        if isinstance(value, dict):
            yield from _lists_of_records(value, f"{prefix}{key}.", source, depth + 1)
        # A table schema, as pandas writes it, lists the columns as records.
        elif isinstance(value, list) and value and isinstance(value[0], dict) and prefix + key != "schema.fields":
            yield prefix + key, value


def _too_deep(source: Source) -> TooLargeError:
    return TooLargeError(f"The JSON is nested more than {source.limits.max_json_depth} levels deep. Flatten it.")


class _Columns:
    """Gives each key a column as it first appears. The keys of an inner object are named as in address.town."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._places: dict[str, int] = {}
        self._present = Counter[str]()
        self._pointed, self._lists, self._objects = set[str](), set[str](), set[str]()
        self._name_bytes = 0

    def rows(self, records: Iterator[Any]) -> Iterator[NumberedRow]:
        for number, record in enumerate(records, 1):
            if not isinstance(record, dict):
                raise InvalidInputError(f"Record {number} is not a JSON object. {_CURE}")
            cells: dict[str, str | None] = {}
            self._flatten(record, "", cells, 1)
            self._present.update(cells.keys())
            yield number, [cells.get(name) for name in self._places]

    def grid(self, rows: Rows, notices: list[str]) -> Grid:
        # Where an inner object is sometimes null, that null is not a column of its own.
        places = {
            name: place
            for name, place in self._places.items()
            if name not in self._objects or rows.cells.column(place).count()
        }
        if not places:
            raise InvalidInputError(f"The file has no records with values. {_CURE}")
        cells = rows.cells.named({place: str(new) for new, place in enumerate(places.values())})
        if absent := [name for name in places if self._present[name] < len(rows)]:
            notices.append(f"Keys that some records lack were read as blank there: {listed(absent)}.")
        if self._lists:
            notices.append(f"Lists were read as categories, spelled as JSON: {listed(sorted(self._lists))}.")
        return Grid(
            replace(rows, cells=cells, widths=np.full(len(rows), len(places))),
            notices=notices,
            names=list(places),
            types={place: "category" for place, name in enumerate(places) if name in self._lists},
            pointed={place for place, name in enumerate(places) if name in self._pointed},
        )

    def _flatten(self, record: dict[str, Any], prefix: str, cells: dict[str, str | None], depth: int) -> None:
        if depth > self._source.limits.max_json_depth:
            raise _too_deep(self._source)
        for key, value in record.items():
            name, kind = prefix + key.strip(), type(value)
            if kind is dict:
                self._objects.add(name)
                self._flatten(value, f"{name}.", cells, depth + 1)
                continue
            if name in cells:
                raise InvalidInputError(f"A record has two values for {quoted(name)}. Remove or rename one.")
            if name not in self._places:
                self._add(name)
            if kind is Numeral and "." in value:
                self._pointed.add(name)
            elif kind is list:
                self._lists.add(name)
            cells[name] = value or None if kind is Numeral or kind is str or value is None else self._text(value, depth)

    def _add(self, name: str) -> None:
        self._name_bytes += len(name.encode())  # A long key is repeated in the name of each key below it.
        self._source.check_unpacked(self._name_bytes)
        self._places[name] = len(self._places)

    def _text(self, value: Any, depth: int) -> str:
        if not isinstance(value, list | dict):
            return value if isinstance(value, Numeral) else json.dumps(value, ensure_ascii=False)
        if depth >= self._source.limits.max_json_depth:
            raise _too_deep(self._source)
        if isinstance(value, list):
            return f"[{','.join(self._text(own, depth + 1) for own in value)}]"
        pairs = (f"{self._text(key, depth)}:{self._text(own, depth + 1)}" for key, own in value.items())
        return f"{{{','.join(pairs)}}}"
