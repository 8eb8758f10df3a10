"""What the grower and its ways of choosing a split pass to each other."""

from typing import NamedTuple

import numpy as np

from ballast.arrays import Array, Bools, Floats, Ints
from ballast.kernels.jit import inlined, kernel
from ballast.kernels.nodes import LEAF

GINI, RANDOM_CUTS, GAIN, GAIN_RATIO = range(4)
UNMET = -2
"""The `blank` of a split that met none."""


class Bins(NamedTuple):
    """Feature f owns places starts[f] to starts[f + 1] of `lows` and `highs`: each bin's least and greatest value."""

    categorical: Bools
    starts: Ints
    lows: Floats
    highs: Floats


class Growth(NamedTuple):
    criterion: int
    max_depth: int
    min_leaf: float
    features_a_split: int
    """For Gini; the other criteria try every feature."""
    real_thresholds: bool
    """For gain ratio: lower each threshold to a value that occurs, as C4.5 does."""


class Node(NamedTuple):
    """The rows that are to be split."""

    items: Array
    totals: Floats
    """Their weight by class."""
    labels: Array
    """The classes that they have, ascending."""


class Scratch(NamedTuple):
    labels: Array
    histogram: Floats
    seen: Array
    used: Array
    best_used: Array
    shares: Floats
    left: Floats
    known: Floats
    merits: Floats
    """By feature: gain, gain ratio and cut."""
    features: Ints
    state: Array
    branch_of: Array
    """The branch that the chosen split gives each level. One past the last branch means that a row is shared."""


class Split(NamedTuple):
    feature: int
    """LEAF if there is none to be had."""
    branches: int
    threshold: float
    cut: int
    """For a number, the first bin that goes down branch 1."""
    blank: int
    """A branch, EVERY_BRANCH or UNMET. A category may list its blank as a level instead."""
    listed: int
    """For a category, how many levels are in `Scratch.best_used`, ascending: those that it knows a branch for."""


@kernel
def scratch_for(bins: Bins, classes: int, seed: int) -> Scratch:
    width, features, state = 0, np.zeros(len(bins.categorical), np.int64), np.zeros(1, np.uint64)
    for feature in range(len(features)):
        width, features[feature] = max(width, bins.starts[feature + 1] - bins.starts[feature] + 2), feature
    state[0] = seed
    return Scratch(
        labels=np.empty(classes, np.uint32),
        histogram=np.zeros((width, classes)),
        seen=np.zeros(width // 64 + 1, np.uint64),
        used=np.empty(width, np.uint32),
        best_used=np.empty(width, np.uint32),
        shares=np.empty(width),
        left=np.empty(classes),
        known=np.empty(classes),
        merits=np.empty((len(features), 3)),
        features=features,
        state=state,
        branch_of=np.empty(width, np.uint32),
    )


@inlined
def no_split() -> Split:
    return Split(LEAF + 0, 0, np.nan, 0, 0, 0)  # numba would give a bare constant a type of its own


@inlined
def between(bins: Bins, feature: int, below: int, above: int) -> float:
    """The threshold halfway between two bins, in the column's own units."""
    start = bins.starts[feature]
    if start + above == bins.starts[feature + 1]:
        return np.inf  # every number against the blanks
    high, low = bins.highs[start + below], bins.lows[start + above]
    middle = high / 2 + low / 2
    return float(middle if middle < low else high)
