"""Where values fall among sorted cut points."""

import numpy as np

from ballast.arrays import Array, Floats, Ints
from ballast.kernels.jit import inlined, kernel

BLOCK = 256


@inlined
def rank_among(cuts: Floats, values: Floats, ranks: Array) -> None:
    """ranks[i] = how many cuts are below values[i]. All the searches halve in step, so that they vectorise."""
    for i in range(len(values)):
        ranks[i] = 0
    remaining = len(cuts)
    while remaining > 0:
        step = (remaining + 1) // 2
        for i in range(len(values)):
            rank = ranks[i]
            ranks[i] = rank + step * (cuts[np.uint64(rank + step - 1)] < values[i])
        remaining -= step


@kernel
def bin_rows(rows: Floats, categorical: Array, starts: Ints, cuts: Floats, codes: Array) -> None:
    """Sets the bin of each value. Feature f has starts[f + 1] - starts[f] bins, and blanks take the next code."""
    buffer, ranks = np.empty(BLOCK), np.empty(BLOCK, np.int64)
    for first in range(0, len(rows), BLOCK):
        values = buffer[: min(BLOCK, len(rows) - first)]
        for feature in range(rows.shape[1]):
            for i in range(len(values)):
                values[i] = rows[first + i, feature]
            bins = starts[feature + 1] - starts[feature]
            if not categorical[feature]:
                rank_among(cuts[starts[feature] : starts[feature] + bins - 1], values, ranks)
            for i in range(len(values)):
                if np.isnan(values[i]):
                    codes[first + i, feature] = bins
                else:
                    codes[first + i, feature] = int(values[i]) if categorical[feature] else ranks[i]
