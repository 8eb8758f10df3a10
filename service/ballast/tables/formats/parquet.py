"""Parquet. Each value becomes the text that reads back as the same value."""

import io
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import orjson
import polars as pl

from ballast.errors import listed
from ballast.tables.formats.blocks import gather
from ballast.tables.formats.parquet_footer import read_size
from ballast.tables.formats.source import Source, unpacking
from ballast.tables.grid import Block, Grid

CELLS_A_BLOCK = 2**23
_MARK = b"PAR1"
_LISTS = (pl.List, pl.Array)


def is_parquet(path: Path, start: bytes) -> bool:
    """A CSV file may begin with the name PAR1."""
    if not start.startswith(_MARK):
        return False
    with path.open("rb") as stream:
        stream.seek(-len(_MARK), io.SEEK_END)
        return stream.read() == _MARK or start.startswith(_MARK + b"\x15")


def read_parquet(source: Source) -> Grid:
    with unpacking("Parquet"):
        size = read_size(source.path)
        source.check_unpacked(size.unpacked_bytes)
        scan = pl.scan_parquet(source.path, glob=False, hive_partitioning=False)
        empty = _flattened(pl.DataFrame(schema=scan.collect_schema()))
    source.check_shape(size.rows, len(empty))
    grid = Grid(gather(_blocks(scan, size.rows, len(empty), source), source), names=[own.name for own in empty])
    grid.pointed = {place for place, own in enumerate(empty) if own.dtype.is_float() or own.dtype.is_decimal()}
    grid.pointed |= {place for place, own in enumerate(empty) if own.dtype == pl.Duration}
    categories = (pl.Categorical, pl.Enum, pl.Binary, *_LISTS)
    grid.types = {place: "category" for place, own in enumerate(empty) if isinstance(own.dtype, categories)}
    for kinds, treatment in (
        (_LISTS, "Lists were read as categories, spelled as JSON"),
        ((pl.Binary,), "Bytes were read as categories, as UTF-8 text or else in hexadecimal"),
        ((pl.Duration,), "Durations were read as seconds"),
    ):
        if names := [own.name for own in empty if isinstance(own.dtype, kinds)]:
            grid.notices.append(f"{treatment}: {listed(names)}.")
    return grid


def _blocks(scan: pl.LazyFrame, rows: int, width: int, source: Source) -> Iterator[Block]:
    step, size = max(1, CELLS_A_BLOCK // max(1, width)), 0
    for start in range(0, rows if width else 0, step):
        with unpacking("Parquet"):
            columns = _flattened(scan.slice(start, step).collect())
            # A dictionary stores a long value once, however many rows have it.
            size += sum(map(_text_bytes, columns))
            source.check_unpacked(size)
            cells = pl.DataFrame({str(place): _as_text(own) for place, own in enumerate(columns)})
        block = Block(cells, np.arange(len(cells)) + start + 1, np.full(len(cells), width))
        source.check_cells(block, "Row")
        yield block


def _flattened(frame: pl.DataFrame, prefix: str = "") -> list[pl.Series]:
    """A column for each field of a struct, named as in address.town."""
    columns = []
    for own in frame:
        if isinstance(own.dtype, pl.Struct):
            columns += _flattened(own.struct.unnest(), f"{prefix}{own.name}.")
        else:
            columns.append(own.alias(prefix + own.name))
    return columns


def _text_bytes(values: pl.Series) -> int:
    if isinstance(values.dtype, _LISTS):
        return _text_bytes(values.explode())
    if isinstance(values.dtype, pl.Struct):
        return sum(map(_text_bytes, values.struct.unnest()))
    if isinstance(values.dtype, pl.Categorical | pl.Enum):
        return sum(len(level.encode()) * count for level, count in values.alias("").drop_nulls().value_counts().rows())
    if isinstance(values.dtype, pl.String | pl.Binary):
        return int(values.cast(pl.Binary).bin.size().cast(pl.Int64).sum())
    return 0


def _as_text(values: pl.Series) -> pl.Series:
    dtype = values.dtype
    if dtype.is_nested():
        texts = [None if own is None else orjson.dumps(own, default=str).decode() for own in values.to_list()]
        return pl.Series(texts, dtype=pl.String)
    if dtype == pl.Binary:
        try:
            values = values.cast(pl.String)
        except pl.exceptions.PolarsError:
            values = values.bin.encode("hex")
    elif isinstance(dtype, pl.Datetime):
        values = values.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + "%:z" * bool(dtype.time_zone))
    elif dtype == pl.Time:
        values = values.dt.to_string("%H:%M:%S%.f")
    elif dtype == pl.Duration:
        values = values.dt.total_seconds(fractional=True)
    elif dtype.is_float() and math.isnan(values.sum()):
        values = values.fill_nan(None)
    return values.replace("", None) if values.dtype == pl.String else values.cast(pl.String)
