"""The one way in which a value is read, for training, prediction and evaluation alike."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from ballast.arrays import Floats
from ballast.errors import InvalidInputError, quoted
from ballast.tables.columns import Column
from ballast.tables.dates import cast_by_day, cast_iso, parse_datetime
from ballast.tables.distinct import distinct
from ballast.tables.levels import as_text, level_key, read_levels
from ballast.tables.numbers import cast_dressed, cast_padded, cast_plain, cast_pointed, parse_number
from ballast.tables.words import MISSING_WORDS, TRUTHS, BadCellError, folded, tidy

__all__ = ["BadCellError", "level_key", "read_levels", "read_values", "value_reader"]

FEW_CELLS = 32

Cast = Callable[[pl.Series, Column], pl.Series]


class Scan(NamedTuple):
    values: Floats
    """NaN where blank or unreadable. Not whole if the scan gave up."""
    words: dict[str, float]
    """Each different cell that no cast took, with its value."""
    faults: dict[str, str]
    """What is wrong with each different unreadable cell, in the order of the file."""


def value_reader(column: Column) -> Callable[[object], float]:
    """A function from a JSON value or a cell to its number, 0 or 1, or seconds since 1970. NaN is a blank."""
    parse = _PARSERS[column.type]
    blanks = MISSING_WORDS.union([""], map(folded, (*(column.missing_values or ()), *column.strays)))
    sentinels = _sentinels(column)

    def read(value: object) -> float:
        if value is None:
            return math.nan
        text = tidy(value) if isinstance(value, str) else as_text(value)
        if text.lower() in blanks:
            return math.nan
        number = parse(text, column if isinstance(value, str) else in_json)
        return math.nan if number in sentinels else number

    def read_number(value: object) -> float:
        if type(value) is float:
            if value - value == 0.0:
                return value
        elif type(value) is int:
            try:
                return value + 0.0
            except OverflowError:
                pass
        return read(value)

    in_json = column.model_copy(update={"decimal": "."})
    return read_number if column.type == "number" and not sentinels else read


def read_values(column: Column, cells: pl.Series) -> Floats:
    """What `value_reader` gives for each cell."""
    scan = scan_values(column, cells, most_faults=1)
    if scan.faults:
        raise fault_error(column, cells, scan)
    return scan.values


def scan_values(column: Column, cells: pl.Series, most_faults: int) -> Scan:
    """Casts take the cells that they are sure of, in bulk. The scalar reader has each different cell that is left."""
    first, *later = _CASTS[column.type]
    cast = first(cells, column)
    values = (cast.fill_null(math.nan) if cast.has_nulls() else cast).to_numpy(writable=True)
    read = np.isfinite(values)
    if np.count_nonzero(read) == cells.count():
        return Scan(_without_sentinels(values, column), {}, {})
    left = distinct(cells.filter(pl.Series(~read)))
    scan = _scan_distinct(column, left.cells, later, most_faults)
    values[np.flatnonzero(~read)] = scan.values.take(left.places)
    return scan._replace(values=_without_sentinels(values, column))


def _scan_distinct(column: Column, cells: pl.Series, casts: list[Cast], most_faults: int) -> Scan:
    scan, places = Scan(np.full(len(cells), np.nan), {}, {}), np.arange(len(cells))
    for cast in casts:
        if len(places) > FEW_CELLS:
            found = cast(cells[places], column).to_numpy()
            taken = np.isfinite(found)
            scan.values[places[taken]], places = found[taken], places[~taken]
    read = value_reader(column)
    for place, cell in zip(places, cells[places], strict=True):
        try:
            if cell is not None:
                scan.values[place] = scan.words[cell] = read(cell)
        except BadCellError as error:
            scan.faults[cell] = str(error)
            if len(scan.faults) >= most_faults:
                break
    return scan


def fault_error(column: Column, cells: pl.Series, scan: Scan) -> InvalidInputError:
    cell, fault = next(iter(scan.faults.items()))
    return InvalidInputError(f"Column {quoted(column.name)}, row {row_of(cell, cells)}: {fault}")


def row_of(cell: str, cells: pl.Series) -> int:
    """The first data row that holds the cell, counted from 1."""
    return (cells.index_of(cell) or 0) + 1


def _sentinels(column: Column) -> set[float]:
    """Stated blanks that are values too, such as -999, are blank however they are spelled."""
    found = set()
    for word in column.missing_values or ():
        with suppress(BadCellError):
            found.add(_PARSERS[column.type](tidy(word), column))
    return found


def _without_sentinels(values: Floats, column: Column) -> Floats:
    if sentinels := _sentinels(column):
        values[np.isin(values, list(sentinels))] = np.nan
    return values


def _parse_boolean(text: str, column: Column) -> float:
    if (word := text.lower()) in TRUTHS:
        return float(TRUTHS[word])
    if word in ("0.0", "1.0"):
        return float(word)
    raise BadCellError(f"{quoted(text)} is not true or false. Give true, false, yes, no, 1 or 0, or leave it blank.")


_PARSERS = {"number": parse_number, "boolean": _parse_boolean, "datetime": parse_datetime}
_CASTS: dict[str, list[Cast]] = {
    "number": [cast_plain, cast_padded, cast_dressed, cast_pointed],
    "boolean": [lambda cells, _: pl.Series(np.full(len(cells), np.nan))],
    "datetime": [cast_iso, cast_by_day],
}
