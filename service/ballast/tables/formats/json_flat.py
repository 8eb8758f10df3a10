"""The fast way to read JSON: regular expressions, run in bulk, on flat records that all have the same keys."""

import json
import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from ballast.tables.formats.blocks import gather
from ballast.tables.formats.source import Source
from ballast.tables.grid import Block, Grid

PIECE = 2**22
_SPACE = r"[ \t\r\n]*"
_STRING = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_VALUE = rf"(?:{_STRING}|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null|NaN)"
_KEY = f"{_SPACE}{_STRING}{_SPACE}:{_SPACE}"
_RECORD = rf"\{{{_KEY}{_VALUE}(?:{_SPACE},{_KEY}{_VALUE})*{_SPACE}\}}"
_LEAD = f"[{{,]{_KEY}"


class _IrregularError(Exception):
    """Ends the reading, so that the general reader can start again."""


def read_flat(text: str, source: Source) -> Grid | None:
    """None unless the text is a list of such records, or such records one after another."""
    leads, pointed = list[str](), set[int]()
    try:
        rows = gather(_blocks(text, source, leads, pointed), source)
    except _IrregularError:
        return None
    return Grid(rows, names=_names(leads), pointed=pointed)


def _blocks(text: str, source: Source, leads: list[str], pointed: set[int]) -> Iterator[Block]:
    """Fills `leads` with what stands before each value of the first record. Every record must repeat it."""
    count = 0
    for pairs in _pairs(text):
        if not leads:
            width = next(iter(pairs.str.starts_with("{").arg_true()[1:2]), len(pairs))
            source.check_shape(1, width)
            leads.extend(pairs[:width].str.extract(_LEAD, 0))
            if len(set(_names(leads))) < len(leads):
                raise _IrregularError
        height, extra = divmod(len(pairs), len(leads))
        places = np.arange(len(pairs)) % len(leads)
        expected = pl.Series(leads)[places]
        if extra or not pairs.str.starts_with(pl.lit(expected)).all():
            raise _IrregularError
        values = pairs.str.slice(expected.str.len_chars())
        pointed.update(np.unique(places[values.str.contains(r"^[-0-9]+\.").to_numpy()]).tolist())
        cells, starts = _as_cells(values), np.arange(height) * len(leads)
        frame = pl.DataFrame({str(place): cells[starts + place] for place in range(len(leads))})
        block = Block(frame, np.arange(height) + count + 1, np.full(height, len(leads)))
        source.check_shape(count := count + height, len(leads))
        source.check_cells(block, "Record")
        yield block


def _pairs(text: str) -> Iterator[pl.Series]:
    """Each key with its value and the brace or comma before it, for some whole records at a time."""
    start, end = text.find("{"), text.rfind("}") + 1
    brackets = text[:start].strip(), text[end:].strip()
    if not 0 <= start < end or brackets not in (("[", "]"), ("", "")):
        raise _IrregularError
    gap = f"{_SPACE},{_SPACE}" if brackets[0] else _SPACE
    between = re.compile(rf"\}}{gap}(?=\{{)")
    while start < end:
        # A cut inside a string leaves a piece that does not match.
        cut = between.search(text, start + PIECE, end)
        piece = pl.Series([text[start : cut.start() + 1 if cut else end]])
        if not piece.str.contains(rf"^{_RECORD}(?:{gap}{_RECORD})*\z").all():
            raise _IrregularError
        yield piece.str.extract_all(_LEAD + _VALUE)[0]
        start = cut.end() if cut else end


def _names(leads: list[str]) -> list[str]:
    return [(key or "").strip() for key in _as_cells(pl.Series(leads).str.extract(_STRING, 0))]


def _as_cells(values: pl.Series) -> pl.Series:
    cells = values.str.strip_chars('"')
    if len(escaped := values.str.contains("\\", literal=True).arg_true()):
        cells.scatter(escaped, json.loads(f"[{values[escaped].str.join(',').item()}]", strict=False))
    return cells.set((values == "null") | (values == '""'), None)
