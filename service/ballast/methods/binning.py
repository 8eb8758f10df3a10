"""A pool's values as bin numbers, for the tree grower."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ballast.arrays import Array, Floats, Ints
from ballast.kernels.bins import copy_columns, find_bins
from ballast.kernels.growth import Bins
from ballast.kernels.lanes import LANES
from ballast.kernels.ranks import bin_rows
from ballast.methods.sample import Pool, once

EXACT_ROWS = 4096
LARGE_TABLE_BINS = 255
MAX_BINS = 65_000
COLUMNS_AT_ONCE = 8
"""A cache line of each row."""


@dataclass(frozen=True, eq=False)
class Binned:
    bins: Bins
    cuts: Floats
    codes: Array
    """A row for each of the pool's, and then spare ones: the grower reads LANES cells at a time, past a row's end."""


def binned(pool: Pool, max_bins: int | None, *, as_base: bool = False) -> Binned:
    """With no `max_bins`, a small table gets a bin for each distinct value, so that its thresholds are exact.

    With `as_base`, synthetic rows are put into the bins of the pool that they were added to.
    """
    if as_base and (base := pool.base) is not None:
        return once(pool, ("bins of the base", max_bins), lambda: _extend(binned(base, max_bins), pool))
    return once(pool, ("bins", max_bins), lambda: _bin(pool, max_bins))


def _extend(table: Binned, pool: Pool) -> Binned:
    return replace(table, codes=_codes(table.codes[: len(pool) - len(pool.own_values)], pool.own_values, table))


def codes_of(values: Floats, table: Binned) -> Array:
    """Of rows that are not the pool's."""
    return _codes(table.codes[:0], values, table)[: len(values)]


def _codes(earlier: Array, values: Floats, table: Binned) -> Array:
    width = values.shape[1]
    codes = np.zeros((len(earlier) + len(values) + -(-LANES // width), width), np.uint16)
    codes[: len(earlier)] = earlier
    bin_rows(values, table.bins.categorical, table.bins.starts, table.cuts, codes[len(earlier) :])
    return codes


def _bin(pool: Pool, max_bins: int | None) -> Binned:
    categorical = pool.features.categorical
    most = max_bins or (EXACT_ROWS if len(pool) <= EXACT_ROWS else LARGE_TABLE_BINS)
    of_numbers = _ranges(pool, np.flatnonzero(~categorical), most)
    ranges = [
        np.tile(np.arange(levels, dtype=np.float64), (2, 1)) if is_category else next(of_numbers)
        for is_category, levels in zip(categorical, pool.features.level_counts, strict=True)
    ]
    lows, highs = np.hstack(ranges)
    starts = np.cumsum([0] + [own.shape[1] for own in ranges])
    next_lows = np.roll(lows, -1)
    middles = highs / 2 + next_lows / 2
    cuts, none = np.where(middles < next_lows, middles, highs), np.empty((0, len(ranges)), np.uint16)
    table = Binned(Bins(categorical, starts, lows, highs), cuts, none)
    return replace(table, codes=_codes(none, pool.values, table))


def _ranges(pool: Pool, features: Ints, most: int) -> Iterator[Floats]:
    """For each feature, the least and the greatest value of each bin."""
    # Each class places an equal share of the edges. Plain quantiles would put a rare class's tail in one bin.
    labels = pool.labels.astype(np.uint16) if len(pool) > most else np.zeros(len(pool), np.uint16)
    rows, runs = np.argsort(labels, kind="stable"), np.unique(np.append(0, np.bincount(labels).cumsum()))
    edges, work = max(1, (most - 1) // (len(runs) - 1)), np.empty((3, len(runs) - 1), np.int64)
    exact, coarse = np.empty((2, min(most, len(pool)))), np.empty((2, min(most, len(pool)) + len(runs)))
    block = np.empty((min(COLUMNS_AT_ONCE, len(features)), len(pool)))
    for first in range(0, len(features), COLUMNS_AT_ONCE):
        columns = block[: len(features) - first]
        copy_columns(pool.values, rows, features[first : first + len(columns)], columns)
        for start, end in pairwise(runs):
            columns[:, start:end].sort()
        for column in columns:
            if (count := find_bins(column, runs, 0, work, exact)) >= 0:
                yield exact[:, :count].copy() if count else np.zeros((2, 1))
            else:
                yield coarse[:, : find_bins(column, runs, edges, work, coarse)].copy()
