"""Cut a number column into bins."""

import numpy as np

from ballast.arrays import Floats, Ints
from ballast.kernels.jit import inlined, lean


@lean
def copy_columns(values: Floats, rows: Ints, features: Ints, out: Floats) -> None:
    """out[i, j] = values[rows[j], features[i]], in tiles that stay in cache."""
    for first in range(0, len(rows), 64):
        for place, feature in enumerate(features):
            for at in range(first, min(first + 64, len(rows))):
                out[place, at] = values[np.uint64(rows[at]), np.uint64(feature)]


@inlined
def _past(column: Floats, start: int, end: int, value: float) -> int:
    """The first place in a sorted run that holds more than `value`, or a blank. It is usually near the start."""
    step = 1
    while start + step <= end and column[start + step - 1] <= value:
        start, step = start + step, 2 * step
    while step > 1:
        step //= 2
        if start + step <= end and column[start + step - 1] <= value:
            start += step
    return start


@lean
def find_bins(column: Floats, runs: Ints, edges: int, work: Ints, out: Floats) -> int:
    """Sets the least and the greatest value of each bin, and returns their count, or -1 if `out` has no room.

    `column` is sorted from each of `runs` to the next. Each run places so many `edges`, at its own quantiles. With
    none, every distinct value is a bin.
    """
    places, ends, placed, top = work[0], work[1], work[2], -np.inf
    for run in range(len(runs) - 1):
        places[run], ends[run], placed[run] = runs[run], _past(column, runs[run], runs[run + 1], np.inf), 0
        top = max(top, column[ends[run] - 1]) if ends[run] > runs[run] else top
    for count in range(out.shape[1] + 1):
        low, high, left = np.inf, top, False
        for run in range(len(places)):
            if places[run] < ends[run]:
                low, left = min(low, column[places[run]]), True
                while placed[run] < edges:
                    edge = runs[run] + (placed[run] + 1) * (ends[run] - runs[run]) // (edges + 1)
                    if edge >= places[run]:
                        high = min(high, column[edge])
                        break
                    placed[run] += 1
        if not left:
            return count
        if count < out.shape[1]:
            out[0, count], out[1, count] = low, high if edges else low
            for run in range(len(places)):
                places[run] = _past(column, places[run], ends[run], out[1, count])
    return -1
