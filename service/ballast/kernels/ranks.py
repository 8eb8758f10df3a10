"""Where values fall among sorted cut points."""

import numpy as np

from ballast.arrays import Array, Floats, Ints
from ballast.kernels.jit import inlined, kernel

BLOCK = 256
FIRST_PARTS = 8


@inlined
def rank_among(cuts: Floats, values: Floats, ranks: Array) -> None:
    """ranks[i] = how many cuts are below values[i]. All the searches go in step, so that they vectorise.

    They begin by comparing with a few evenly spaced cuts, which costs less than one step that must look its cut up.
    Each later step is a shift, since a product would compile to a mispredicted branch where it is not vectorised.
    """
    if not len(cuts):
        for i in range(len(values)):
            ranks[i] = 0
        return
    last, bits = len(cuts) - 1, 0
    while FIRST_PARTS << bits <= len(cuts):
        bits += 1
    for i in range(len(values)):
        passed = 0
        for part in range(1, FIRST_PARTS):
            passed += cuts[np.uint64(min((part << bits) - 1, last))] < values[i]
        ranks[i] = min(passed << bits, len(cuts) + 1 - (1 << bits))
    for bit in range(bits - 1, -1, -1):
        for i in range(len(values)):
            ranks[i] += (cuts[np.uint64(ranks[i] + (1 << bit) - 1)] < values[i]) << bit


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
