"""Labelled events as a dataset to train the next model on."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from ballast.errors import ConflictError
from ballast.live.logged import labelled_rows
from ballast.scoring.evaluation import columns_of
from ballast.scoring.model import Model
from ballast.scoring.sources import as_cells
from ballast.store.events import LABELLED, Stretch
from ballast.store.schema import EventRow
from ballast.tables.columns import Column, ColumnType
from ballast.tables.reading import ReadingOptions

ROWS_A_BLOCK = 20_000
NESTED = {dict, list}


def write_labelled(model: Model, stretch: Stretch, path: Path, *, unlabelled: bool) -> ReadingOptions:
    """Oldest first, with each column that callers sent and the outcome as the target. Returns how to read the file.

    Ids and times of scoring are left out: a model trained on them would ask callers for them.
    """
    read = stretch.read_with_loaded if unlabelled else stretch.where(LABELLED).read
    events = read(EventRow.id, EventRow.row, EventRow.outcome)
    if all(own.outcome is None for own in events):
        raise ConflictError("No event in this period has an outcome yet. Post some to the deployment's /outcomes.")
    known, blocks = {column.name: column for column in columns_of(model)}, []
    other = Column(name="", type="number", decimal="," if _shared(model, "decimal", "number") == "," else None)
    for first in range(0, len(events), ROWS_A_BLOCK):
        rows = labelled_rows(events[first : first + ROWS_A_BLOCK], model.target.column.name, {})
        blocks.append(pl.DataFrame([as_cells(name, cells, known.get(name, other)) for name, cells in _columns(rows)]))
    table = pl.concat(blocks, how="diagonal")
    table.select(
        *(name for name in known if name in table.columns), *(name for name in table.columns if name not in known)
    ).write_parquet(path)
    # What the values alone might not show: a code made of digits is still a category, and 01/11 still in November.
    categories = [own for own in known.values() if own.name in table.columns and own.type == "category"]
    return ReadingOptions(
        matching={own.name: own.matching for own in categories},
        decimal=other.decimal,
        day_first=_shared(model, "day_first", "datetime"),
        missing_values=_shared(model, "missing_values", "number"),
    )


def _columns(rows: list[dict[str, Any]]) -> Iterator[tuple[str, list[Any]]]:
    """A list or an object is no cell, and a field that holds nothing else is no column."""
    for name in dict.fromkeys(chain.from_iterable(rows)):
        cells = [row.get(name) for row in rows]
        if NESTED.isdisjoint(map(type, cells)):
            yield name, cells
        elif any(name in row and type(row[name]) not in NESTED for row in rows):
            yield name, [None if type(own) in NESTED else own for own in cells]


def _shared(model: Model, field: str, kind: ColumnType) -> Any:
    """What the model's columns of a type agree on, if they do."""
    values = {getattr(own, field) for own in model.columns if own.type == kind} - {None}
    return values.pop() if len(values) == 1 else None
