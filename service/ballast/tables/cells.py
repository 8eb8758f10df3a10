"""Columns of text that may not fit in memory: a cell takes 16 bytes there, however short it is."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from ballast.arrays import Bools

CELLS_AT_ONCE = 2**24


@dataclass(frozen=True)
class Cells:
    source: pl.DataFrame | pl.LazyFrame
    """Null where empty. Lazy if the cells are on disk."""
    names: list[str]
    height: int

    @classmethod
    def of(cls, frame: pl.DataFrame) -> "Cells":
        return cls(frame, frame.columns, len(frame))

    @property
    def width(self) -> int:
        return len(self.names)

    def __getitem__(self, part: slice) -> "Cells":
        rows = range(self.height)[part]
        return Cells(self.source.slice(rows.start, len(rows)), self.names, len(rows))

    def where(self, kept: Bools) -> "Cells":
        if isinstance(self.source, pl.DataFrame):
            return Cells.of(self.source.filter(pl.Series(kept)))
        dropped = pl.Series(np.flatnonzero(~kept), dtype=pl.get_index_type())
        source = self.source.with_row_index("row").filter(~pl.col("row").is_in(dropped.implode())).drop("row")
        return Cells(source, self.names, self.height - len(dropped))

    def named(self, names: Mapping[int, str]) -> "Cells":
        """The columns at the given places, under new names."""
        if isinstance(self.source, pl.DataFrame):
            frame = pl.DataFrame([self.source.to_series(place) for place in names])
            frame.columns = list(names.values())
            return Cells.of(frame)
        source = self.source.select(pl.nth(place).alias(name) for place, name in names.items())
        return Cells(source, list(names.values()), self.height)

    def frame(self) -> pl.DataFrame:
        return self.source if isinstance(self.source, pl.DataFrame) else self.source.collect(engine="streaming")

    def column(self, place: int) -> pl.Series:
        return next(self.columns(place, place + 1))

    def columns(self, start: int = 0, stop: int | None = None) -> Iterator[pl.Series]:
        for group in self.groups(start, stop):
            yield from group

    def groups(self, start: int = 0, stop: int | None = None) -> Iterator[list[pl.Series]]:
        """As many columns at a time as memory is sure to hold."""
        places = range(self.width)[start:stop]
        if isinstance(self.source, pl.DataFrame):
            yield [self.source.to_series(place) for place in places]
            return
        size = max(1, CELLS_AT_ONCE // max(1, self.height))
        for first in range(0, len(places), size):
            yield self.source.select(pl.nth(places[first : first + size])).collect(engine="streaming").get_columns()

    def write(self, path: Path) -> None:
        # Dictionaries still shrink repeated values. Compressing the rest would take as long as reading the upload.
        self.source.lazy().sink_parquet(path, compression="uncompressed", statistics=False)
