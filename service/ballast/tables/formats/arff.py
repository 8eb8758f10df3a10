"""Weka's ARFF, and KEEL's .dat, which adds ranges, @inputs and @outputs to it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from ballast.errors import InvalidInputError, listed, quoted
from ballast.tables.columns import ColumnType
from ballast.tables.formats.blocks import NumberedRow, gather, in_blocks
from ballast.tables.formats.source import Source
from ballast.tables.formats.text import read_blocks
from ballast.tables.grid import Grid

START = re.compile(r"\s*+(?:%[^\r\n]*+\s*+)*+@(?:relation|attribute)\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_BLANKS = ("?", "<null>", "")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# Java's date letters. Where one letter has two entries, the longer run comes first.
_DATE_FIELDS = {
    **{"yyy": "%Y", "yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "EEEE": "%A", "E": "%a"},
    **{"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z", "X": "%z", "z": "%Z", "D": "%j"},
}

_attribute = re.compile(rf"({_QUOTED}|[^\s{{]+)\s*(.*)")
_value = re.compile(rf""" *+((?:[0-9]++ ++)?(?:{_QUOTED})|(?!['"])[^,\t]*+) *+(,[ \t]*+|\t\s*+,?|%.*|$)""")
_bare_values = re.compile(r"[-+.0-9A-Za-z_]++(?:, *+[-+.0-9A-Za-z_]++)*+")
_weight = re.compile(r",\s*+\{\s*+[0-9.]++\s*+\}$")
_sparse_value = re.compile(r"([0-9]{1,9})\s+(.+)")

Lines = Iterator[tuple[int, str]]


@dataclass
class Attribute:
    name: str
    type: ColumnType
    omitted: str | None = None
    """What a sparse row means by leaving it out."""
    date_format: str | None = None
    ranged: bool = False


def read_arff(source: Source, encoding: str) -> Grid:
    lines, notices = _lines(source, encoding), list[str]()
    attributes, target = _read_header(lines, source)
    rows = in_blocks(_read_rows(lines, attributes, notices), source, "Line", len(attributes))
    return Grid(
        gather(rows, source),
        notices=notices,
        names=[attribute.name for attribute in attributes],
        types={place: attribute.type for place, attribute in enumerate(attributes)},
        pointed={place for place, attribute in enumerate(attributes) if attribute.type == "number"},
        target=target,
    )


def _lines(source: Source, encoding: str) -> Lines:
    """Without blank lines and comments."""
    every = (line.decode() for block in read_blocks(source.path, encoding) for line in block.splitlines())
    return ((number, line) for number, line in enumerate(map(str.strip, every), 1) if line and line[0] != "%")


def _read_header(lines: Lines, source: Source) -> tuple[list[Attribute], int | None]:
    attributes, roles = list[Attribute](), dict[str, list[str]]()
    for number, line in lines:
        keyword, rest = [*line.split(maxsplit=1), ""][:2]
        keyword = keyword.lower().removesuffix("s")
        if keyword == "@data" and attributes:
            return attributes, _find_target(attributes, roles)
        if keyword == "@attribute":
            pieces = [rest]
            # A long list of levels may run over several lines.
            while "{" in rest and "}" not in pieces[-1] and (following := next(lines, None)):
                pieces.append(following[1])
            attributes.append(_read_attribute(" ".join(pieces), number))
            source.check_shape(0, len(attributes))
        elif keyword in ("@input", "@output"):
            roles[keyword] = [_unquoted(name) for name in _split(rest, number) if name]
        elif keyword != "@relation":
            raise InvalidInputError(
                f"Line {number}: {quoted(line)} stands where an @attribute line should. Correct it."
            )
    raise InvalidInputError("The file has no @data line. Add one between the attributes and the rows.")


def _read_attribute(text: str, number: int) -> Attribute:
    if match := _attribute.fullmatch(text):
        name, kind = _unquoted(match[1]), match[2]
        if kind.startswith("{") and "}" in kind:
            return Attribute(name, "category", _unquoted(_split(kind[1 : kind.rindex("}")], number)[0]))
        if re.match(r"(?i)(?:numeric|real|integer)\b", kind):
            return Attribute(name, "number", "0", ranged="[" in kind.partition("%")[0])
        if re.match(r"(?i)string\b", kind):
            return Attribute(name, "category")
        if re.match(r"(?i)date\b", kind):
            pattern = _unquoted(kind[4:].partition("%")[0].strip())
            return Attribute(name, "datetime", "1970-01-01", _date_format(pattern, number) or None)
    raise InvalidInputError(
        f"Line {number}: the attribute {quoted(text)} has no type that Ballast reads. Give a name, in quotes if it "
        "has spaces, and then numeric, real, integer, string, date or {levels}."
    )


def _date_format(pattern: str, number: int) -> str:
    def translated(match: re.Match[str]) -> str:
        if match[0].startswith("'"):
            return match[0][1:-1]
        for letters, directive in _DATE_FIELDS.items():
            if match[0].startswith(letters):
                return directive
        raise InvalidInputError(f"Line {number}: {quoted(match[0])} is not read in a date format. Use yyyy-MM-dd.")

    return re.sub(r"'[^']*'|([A-Za-z])\1*", translated, pattern)


def _find_target(attributes: list[Attribute], roles: dict[str, list[str]]) -> int | None:
    names = [attribute.name for attribute in attributes]
    if "@output" in roles:
        outputs = roles["@output"]
    elif "@input" in roles:
        outputs = list(set(names).difference(roles["@input"]))
    else:  # Ranges mark a KEEL file, whose output is then its last attribute.
        outputs = names[-1:] if any(attribute.ranged for attribute in attributes) else []
    places = {name.casefold(): place for place, name in enumerate(names)} | {own: at for at, own in enumerate(names)}
    found = [places.get(name, places.get(name.casefold())) for name in outputs]
    if None in found:
        raise InvalidInputError(
            f"@outputs names {listed(outputs)}, but the attributes are {listed(names)}. Correct it."
        )
    return found[0] if len(found) == 1 else None


def _read_rows(lines: Lines, attributes: list[Attribute], notices: list[str]) -> Iterator[NumberedRow]:
    dated = [(place, own.date_format) for place, own in enumerate(attributes) if own.date_format]
    omitted, weighted = [attribute.omitted for attribute in attributes], False
    for number, line in lines:
        if not dated and _bare_values.fullmatch(line):
            yield number, line.replace(" ", "").split(",")
            continue
        if line.endswith("}") and (weight := _weight.search(line)):
            line, weighted = line[: weight.start()].rstrip(), True
        sparse = line.startswith("{")
        written = _sparse_values(line, number, len(attributes)) if sparse else _dense_values(line, number, len(omitted))
        cells: list[str | None] = omitted.copy() if sparse else [None] * len(written)
        for place, value in written.items():
            cells[place] = None if value in _BLANKS else _unquoted(value) or None
        for place, date_format in dated:
            if place in written and (cell := cells[place]):
                cells[place] = _iso_date(cell, date_format, number)
        yield number, cells
    if weighted:
        notices.append("The rows' weights, in braces at their ends, were left out.")


def _dense_values(line: str, number: int, width: int) -> dict[int, str]:
    values = _split(line, number)
    if len(values) == 1 < width:
        values = re.findall(rf"{_QUOTED}|\S+", line)
    return dict(enumerate(values[:-1] if values[width:] == [""] else values))


def _sparse_values(line: str, number: int, width: int) -> dict[int, str]:
    entries = [_sparse_value.fullmatch(entry) for entry in _split(line[1:-1], number) if entry]
    values = {int(entry[1]): entry[2] for entry in entries if entry}
    if not line.endswith("}") or len(values) < len(entries) or max(values, default=0) >= width:
        raise InvalidInputError(
            f"Line {number}: {quoted(line)} is not a sparse row. Write it as {{0 1.5, 3 yes}}, with each place from 0 "
            f"to {width - 1} once at most."
        )
    return values


def _split(text: str, number: int) -> list[str]:
    """Values still in their quotes."""
    if not re.search("['\"\t%]", text):
        return [value.strip() for value in text.split(",")]
    values, place = [], 0
    while match := _value.match(text, place):
        value, comment, _ = (match[1], "", "") if match[1].endswith(("'", '"')) else match[1].partition(" %")
        values.append(value.strip())
        if comment or not match[2] or match[2].startswith("%"):
            return values
        place = match.end()
    raise InvalidInputError(
        f"Line {number}: a quote is not closed in {quoted(text[place:])}. Close it, and put \\ before any quote inside."
    )


def _unquoted(value: str) -> str:
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), value[1:-1])


def _iso_date(cell: str, date_format: str, number: int) -> str:
    try:
        return datetime.strptime(cell, date_format).isoformat()
    except (ValueError, re.error):
        raise InvalidInputError(
            f"Line {number}: {quoted(cell)} is not a date in the format that its attribute gives. Correct one of them."
        ) from None
