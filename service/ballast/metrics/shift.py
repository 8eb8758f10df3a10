"""Whether one column's distribution differs between two sets of rows, from their counts in the same bins.

Blanks are a bin like any other. Counts may be fractional, such as stored shares times their rows.
"""

from typing import NamedTuple

import numpy as np

from ballast.arrays import Array, Floats

FALSE_ALARM_RATE = 0.05
LEAST_PSI = 0.1
"""The customary start of a moderate shift. A normal column reaches it when its mean moves by a third of its spread."""
LEAST_EXPECTED = 5
ADDED_ROWS_A_BIN = 0.5


class ColumnShift(NamedTuple):
    psi: float
    distance: float
    """Total variation: the share of the rows that would have to change bins."""
    p_value: float


def column_shift(first: Array, second: Array) -> ColumnShift:
    """Give bins in their natural order, and levels from the commonest, since the test joins thin neighbours."""
    counts = np.array([first, second], np.float64)
    counts = counts[:, counts.any(axis=0)]
    rows = counts.sum(axis=1, keepdims=True)
    if not rows.all():
        return ColumnShift(0.0, 0.0, 1.0)
    distance = np.abs(np.subtract(*(counts / rows))).sum() / 2
    return ColumnShift(_stability_index(counts), float(distance), _g_test(_joined(counts)))


def is_alarm(psi: float, adjusted_p_value: float, rate: float = FALSE_ALARM_RATE) -> bool:
    """A shift must be both sure and large. The p-value is adjusted for all that were tested, as by `holm`."""
    return bool(adjusted_p_value <= rate and psi >= LEAST_PSI)


def _stability_index(counts: Floats) -> float:
    """The sum of (p - q) ln(p / q). A few rows are added at the pooled shares, so that an empty bin is finite."""
    smoothed = counts + ADDED_ROWS_A_BIN * counts.shape[1] * counts.sum(axis=0) / counts.sum()
    first, second = smoothed / smoothed.sum(axis=1, keepdims=True)
    return float((first - second) @ np.log(first / second))


def _joined(counts: Floats) -> Floats:
    """With neighbours joined until the smaller set expects enough rows in each for the test to hold its level."""
    needed = LEAST_EXPECTED * counts.sum() / counts.sum(axis=1).min()
    ends, held = [], 0.0
    for place, rows in enumerate(counts.sum(axis=0).tolist()):
        if (held := held + rows) >= needed:
            ends.append(place + 1)
            held = 0.0
    return np.add.reduceat(counts, [0, *ends[:-1]], axis=1)


def _g_test(counts: Floats) -> float:
    """The likelihood-ratio test of homogeneity, with Williams's correction."""
    from scipy.special import chdtrc, xlogy  # the API starts without this import

    rows, bins, total, freedom = counts.sum(axis=1), counts.sum(axis=0), counts.sum(), counts.shape[1] - 1
    if not freedom:
        return 1.0
    statistic = 2 * xlogy(counts, counts * total / np.outer(rows, bins)).sum()
    correction = 1 + ((total / rows).sum() - 1) * ((total / bins).sum() - 1) / (6 * total * freedom)
    return float(chdtrc(freedom, max(statistic, 0) / correction))
