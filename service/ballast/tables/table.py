"""An upload as it was read: a profile of each column, and what was decided."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ballast.arrays import Array
from ballast.tables.columns import Column
from ballast.tables.dates import iso_text
from ballast.tables.distinct import distinct
from ballast.tables.values import level_key, read_values
from ballast.tables.words import PADDING

LARGEST_EXACT_INTEGER = 2**53


class LevelCount(BaseModel):
    level: str = Field(description="As it is spelled.")
    count: int = Field(description="The rows that have it.")


class ColumnProfile(Column):
    missing: int = 0
    """Rows in which it is blank."""
    constant: bool = False
    """All blank, or one value and no blanks."""
    identifier: bool = False
    """It looks like an id or a row number, so training leaves it out by default."""
    minimum: float | str | None = None
    """The least number, or the earliest time."""
    maximum: float | str | None = None
    """The greatest number, or the latest time."""
    levels: int | None = None
    """How many different values a category or a boolean has."""
    top_levels: tuple[LevelCount, ...] = ()
    """The commonest of them."""

    def column(self) -> Column:
        return Column(**{field: getattr(self, field) for field in Column.model_fields})


@dataclass
class Table:
    rows: int
    columns: list[ColumnProfile]
    notices: list[str]
    reading: dict[str, Any]
    """What was decided for the whole file, under the names of the options that override it."""
    target: str | None
    """The column that the file itself marks as the one to predict."""


def typed_rows(cells: pl.DataFrame, columns: Sequence[Column]) -> list[dict[str, object]]:
    """Rows of JSON values that read back as the cells themselves do."""
    names = [column.name for column in columns]
    by_column = [_typed(column, cells[column.name]).tolist() for column in columns]
    return [dict(zip(names, row, strict=True)) for row in zip(*by_column, strict=True)]


def _typed(column: Column, cells: pl.Series) -> Array:
    if column.type == "category":
        key, found = level_key(column), distinct(cells)
        typed = np.array([None if key(cell) is None else cell.strip(PADDING) for cell in found.cells], object)
        return typed.take(found.places)
    values = read_values(column, cells)
    typed, filled = np.full(len(values), None), ~np.isnan(values)
    if column.type == "number":
        whole = (values == np.trunc(values)) & (np.abs(values) <= LARGEST_EXACT_INTEGER)
        typed[filled], typed[whole] = values[filled], values[whole].astype(np.int64)
    else:
        typed[filled] = list(map(bool if column.type == "boolean" else iso_text, values[filled].tolist()))
    return typed
