"""Rows into blocks, and blocks into one table."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import numpy as np
import polars as pl

from ballast.tables.cells import Cells
from ballast.tables.formats.source import Source
from ballast.tables.grid import Block, Rows, text_schema

CELLS_A_BLOCK = 500_000
MOST_CELLS_HELD, MOST_TEXT_HELD = 2**26, 2**30
"""The text can be far larger than its file, as where sparse ARFF or Excel repeats a long value."""

NumberedRow = tuple[int, Sequence[str | None]]


def in_blocks(rows: Iterable[NumberedRow], source: Source, row_word: str, width: int = 1) -> Iterator[Block]:
    """A block is as wide as the widest row so far. `row_word` is what a message calls a row."""
    held: list[NumberedRow] = []
    for count, row in enumerate(rows, 1):
        width = max(width, len(row[1]))
        source.check_shape(count, width)
        held.append(row)
        if len(held) * width >= CELLS_A_BLOCK:
            yield _block(held, width, source, row_word)
            held = []
    if held:
        yield _block(held, width, source, row_word)


def _block(held: list[NumberedRow], width: int, source: Source, row_word: str) -> Block:
    lines, rows = zip(*held, strict=True)
    columns = enumerate(zip_longest(*rows, [None] * width))
    cells = pl.DataFrame([pl.Series(str(place), column[:-1], pl.String) for place, column in columns])
    block = Block(cells, np.array(lines), np.array([len(row) for row in rows]))
    source.check_cells(block, row_word)
    return block


def gather(blocks: Iterable[Block], source: Source) -> Rows:
    """A block may be wider than those before it. What memory should not hold goes to disk."""
    held, spilled, fullness = list[pl.DataFrame](), list[pl.LazyFrame](), 0.0
    lines, widths, width = [np.zeros(0, np.uint32)], [np.zeros(0, np.int32)], 0

    def spill() -> None:
        Cells.of(pl.concat(held, how="diagonal")).write(path := source.new_path())
        spilled.append(pl.scan_parquet(path, glob=False))
        held.clear()

    for block in blocks:
        held.append(block.cells)
        lines.append(block.lines.astype(np.uint32))
        widths.append(block.widths.astype(np.int32))
        width = max(width, block.cells.width)
        count = block.cells.height * block.cells.width
        fullness += max(count / MOST_CELLS_HELD, block.cells.estimated_size() / MOST_TEXT_HELD)
        if fullness > (1 / 4 if spilled else 1):
            spill()
            fullness = 0.0
    if spilled and held:
        spill()
    whole = pl.concat(spilled, how="diagonal") if spilled else pl.concat(held or [pl.DataFrame()], how="diagonal")
    cells = Cells(whole, list(text_schema(width)), sum(map(len, lines)))
    return Rows(cells, np.concatenate(lines), np.concatenate(widths))
