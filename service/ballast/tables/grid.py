"""What a file format hands over: text cells, and whatever the file itself says of their names and types."""

from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from ballast.arrays import Bools, Ints
from ballast.tables.cells import Cells
from ballast.tables.columns import ColumnType


class Block(NamedTuple):
    """Some rows, in memory."""

    cells: pl.DataFrame
    """Text, null where empty. The columns are named by position."""
    lines: Ints
    """The line of the file on which each row starts."""
    widths: Ints
    """How many cells each row had, before it was padded or cut to fit `cells`."""


@dataclass
class Rows:
    """All of a file's blocks as one."""

    cells: Cells
    lines: Ints
    widths: Ints

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, part: slice) -> "Rows":
        return Rows(self.cells[part], self.lines[part], self.widths[part])

    def where(self, kept: Bools) -> "Rows":
        return self if kept.all() else Rows(self.cells.where(kept), self.lines[kept], self.widths[kept])


@dataclass
class Grid:
    rows: Rows
    reading: dict[str, object] = field(default_factory=dict)
    """The format's own decisions, under the names of their options."""
    notices: list[str] = field(default_factory=list)
    names: list[str] | None = None
    """Given where the format keeps them apart from the rows, so that every row is data."""
    types: dict[int, ColumnType] = field(default_factory=dict)
    """The types that the file declares, by place."""
    pointed: set[int] = field(default_factory=set)
    """The columns that hold numbers stored as numbers, whose point can only be a decimal point."""
    target: int | None = None


def text_schema(width: int) -> dict[str, type[pl.String]]:
    return {str(place): pl.String for place in range(width)}
