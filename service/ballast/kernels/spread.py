"""Take rows a neighbourhood at a time. Unlike a neighbour search, each row that is taken is gone for the next."""

import numpy as np

from ballast.arrays import Array, Ints
from ballast.kernels.jit import kernel


@kernel
def spread_neighbours(points: Array, numbers: int, mismatch: float, size: int) -> Ints:
    """An order of the rows in runs of `size`: the last row left, then its nearest.

    `points` has a feature a row: first the numbers, then the categories.
    """
    left = points.shape[1]
    rows, order, distances = np.arange(left), np.empty(left, np.int64), np.empty(left, np.float32)
    in_order = distances.view(np.int32)  # the search for the least vectorises only on integers
    while left:
        distances[:left] = 0
        for feature in range(len(points)):
            centre = points[feature, left - 1]
            for i in range(left):
                gap = points[feature, i] - centre
                distances[i] += gap * gap if feature < numbers else np.float32(mismatch) * np.float32(gap != 0)
        distances[left - 1] = -1
        for _ in range(min(size, left)):
            least = np.iinfo(np.int64).max
            for i in range(left):
                least = min(least, int(in_order[i]) << 32 | i)
            nearest = least & 0xFFFFFFFF
            order[len(order) - left] = rows[nearest]
            left -= 1
            rows[nearest], distances[nearest] = rows[left], distances[left]
            for feature in range(len(points)):
                points[feature, nearest] = points[feature, left]
    return order
