"""From an uploaded file to a table: format, then layout, then types."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from ballast.tables.columns import Column
from ballast.tables.formats import read_grid
from ballast.tables.formats.source import Source
from ballast.tables.known import lay_out_known, spell_known
from ballast.tables.layout import lay_out
from ballast.tables.options import Limits, ReadingOptions
from ballast.tables.profiles import profile_columns
from ballast.tables.table import Table

__all__ = ["Limits", "ReadingOptions", "read_known", "store_table"]

_NOTHING_STATED = ReadingOptions()
_USUAL_LIMITS = Limits()


def store_table(
    path: Path, destination: Path, options: ReadingOptions = _NOTHING_STATED, limits: Limits = _USUAL_LIMITS
) -> Table:
    """Write the data rows to `destination` as Parquet: their text, unchanged, and null for an empty cell.

    Raises InvalidInputError or TooLargeError, and nothing else, whatever the file holds.
    """
    with TemporaryDirectory(dir=destination.parent) as scratch:
        grid = read_grid(source := Source(path, options, limits, Path(scratch)))
        notices = list(grid.notices)
        layout = lay_out(grid, options, notices)
        separator = grid.reading.get("separator")
        # Profiling leaves cores idle while it waits for its slowest column.
        with ThreadPoolExecutor(1) as pool:
            writing = pool.submit(layout.cells.write, draft := source.new_path())
            columns, column_notices = profile_columns(layout.cells, layout.types, options, separator, layout.pointed)
        writing.result()
        draft.replace(destination)
    reading = options.model_dump(exclude_none=True) | grid.reading | layout.reading
    return Table(layout.cells.height, columns, notices + column_notices, reading, layout.target)


def read_known(
    path: Path, known: Sequence[Column], options: ReadingOptions = _NOTHING_STATED, limits: Limits = _USUAL_LIMITS
) -> tuple[pl.DataFrame, dict[str, Column], list[str]]:
    """A file to score with a model whose columns are `known`: its cells, how each column is spelled, and notices."""
    by_name = {column.name: column for column in known}
    with TemporaryDirectory(dir=path.parent) as scratch:
        grid = read_grid(Source(path, options, limits, Path(scratch), frozenset(by_name)))
        notices = list(grid.notices)
        layout = lay_out_known(grid, by_name, options, notices)
        cells = layout.cells.frame()
    return cells, spell_known(cells, layout.pointed, by_name, options, notices), notices
