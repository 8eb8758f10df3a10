"""The layout of a tree, shared by the grower, the scorers and stored models.

A node's children lie side by side, from `child` on. A number goes down branch 0 if it is at most `threshold`, else
branch 1. A category is looked up in rows `start` to `start + count` of a table of (level, branch), sorted by level.
A blank, or a level that is not listed, goes down branch `blank`. A leaf's output is row `start` of a table of values.
"""

import numpy as np

from ballast.arrays import Array, Ints
from ballast.kernels.jit import inlined

NODE = np.dtype(
    [
        ("threshold", "<f8"),
        ("feature", "<i4"),
        ("child", "<i4"),
        ("branches", "<i4"),
        ("blank", "<i4"),
        ("start", "<i4"),
        ("count", "<i4"),
    ]
)

LEAF = -1
"""The `feature` of a leaf."""

EVERY_BRANCH = -1
"""The `blank` of a node that shares a blank among its children, in proportion to their training weight."""


def parents(nodes: Array) -> Ints:
    """Each node's parent, in one tree. The root is its own."""
    splits = np.flatnonzero(nodes["feature"] != LEAF)
    splits = splits[np.argsort(nodes["child"][splits])]
    return np.append(0, np.repeat(splits, nodes["branches"][splits]))


@inlined
def level_among(value: float, count: int) -> int:
    """A category's place in a table by level, whose last place is for blanks and all levels past it."""
    return int(value) if (value >= 0) & (value < count) else count - 1


def most_table_bytes(nodes: Array, levels: Array) -> int:
    """For a scorer's tables by level, which a few splits on a huge category would make far larger than the trees."""
    return 4 * (nodes.nbytes + levels.nbytes)
