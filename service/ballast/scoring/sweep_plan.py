"""Turn a forest of small two-way trees into the steps that `kernels.sweep` runs."""

from typing import NamedTuple

import numpy as np

from ballast.arrays import Array, Floats, Ints
from ballast.kernels.nodes import LEAF
from ballast.kernels.sweep import BLANK, CUTS_A_COLUMN, MAX_LEAVES, STEP, Plan, number_leaves

# Rough cost of each for one row, in units of one step.
INPUT_COST, COLUMN_COST, WALK_COST = 200, 5, 800
LEVELS_A_STEP = 4
"""About so many listed levels make a step, by which a plan that would lose is given up early."""
FEWEST_TREES = 8


class Tests(NamedTuple):
    nodes: Ints
    columns: Ints
    """Counted from the first byte column of the node's feature."""
    masks: Ints
    operands: Ints


def plan_sweep(nodes: Array, levels: Array, values: Floats, roots: Ints) -> Plan | None:
    """For two-way trees. None if they are too large, or if walking down them would be quicker."""
    if len(roots) < FEWEST_TREES or np.diff(roots, append=len(nodes)).max() >= 2 * MAX_LEAVES:
        return None
    if len(levels) > LEVELS_A_STEP * WALK_COST * len(roots):
        return None
    is_split = nodes["feature"] != LEAF
    on_levels = is_split & (nodes["count"] > 0)
    cut_features, cuts, on_numbers = _number_tests(nodes, np.flatnonzero(is_split & ~on_levels))
    tests = np.hstack([on_numbers, _level_tests(nodes, levels, np.flatnonzero(on_levels))])
    owners, columns, masks, operands = tests[:, np.argsort(tests[0], kind="stable")]
    features = nodes["feature"][owners]
    column_counts = np.zeros(features.max(initial=0) + 1, np.int64)
    np.maximum.at(column_counts, features, columns + 1)
    used, ends = np.flatnonzero(column_counts), np.cumsum(column_counts)
    if INPUT_COST * len(used) + COLUMN_COST * ends[-1] + len(owners) > WALK_COST * len(roots):
        return None

    # Only listed levels can move a row, so the side that takes the others must be the one that stays.
    first, middle = number_leaves(nodes, on_levels & (nodes["blank"] == 1))
    steps, starts = np.empty(len(owners), STEP), ends - column_counts
    steps["column"], steps["mask"], steps["operand"] = starts[features] + columns, masks, operands
    steps["source"], steps["target"] = first[owners], middle[owners]
    leaves = np.flatnonzero(~is_split)
    leaf_starts = np.searchsorted(leaves, roots)
    leaf_values = np.empty((values.shape[1], len(leaves)))
    places = np.repeat(leaf_starts, np.diff(leaf_starts, append=len(leaves))) + first[leaves]
    leaf_values[:, places] = values.take(nodes["start"][leaves], axis=0).T
    return Plan(
        inputs=np.column_stack([used, starts[used], ends[used], *np.searchsorted(cut_features, [used, used + 1])]),
        cuts=cuts,
        steps=steps,
        step_starts=np.searchsorted(owners, np.append(roots, len(nodes))),
        leaf_starts=leaf_starts,
        leaf_values=leaf_values,
    )


def _number_tests(nodes: Array, splits: Ints) -> tuple[Ints, Floats, Tests]:
    """The distinct cuts in order, as their features and thresholds; and a test for each split."""
    features = nodes["feature"][splits].astype(np.int64)
    thresholds, threshold_of = np.unique(nodes["threshold"][splits], return_inverse=True)
    cuts, cut_of = np.unique(features << 32 | threshold_of, return_inverse=True)
    cut_features = cuts >> 32
    ranks = np.arange(len(cuts)) - np.searchsorted(cut_features, cut_features)
    columns, operands = np.divmod(ranks[cut_of], CUTS_A_COLUMN)
    masks = CUTS_A_COLUMN + BLANK * (nodes["blank"][splits] == 1)
    return cut_features, thresholds[cuts & 0xFFFFFFFF], Tests(splits, columns, masks, operands)


def _level_tests(nodes: Array, levels: Array, splits: Ints) -> Tests:
    """For each split, a test for each eight levels of which some do not go the way of a blank."""
    counts = nodes["count"][splits]
    owners = np.repeat(splits, counts)
    entries = np.arange(len(owners)) + np.repeat(nodes["start"][splits] - (np.cumsum(counts) - counts), counts)
    moving = levels[entries, 1] != nodes["blank"][owners]
    owners, codes = owners[moving], levels[entries[moving], 0].astype(np.int64)
    # A node's levels are in order, so those of one test lie together.
    firsts = np.flatnonzero(np.diff(owners << 32 | codes >> 3, prepend=-1))
    return Tests(owners[firsts], codes[firsts] >> 3, np.add.reduceat(1 << (codes & 7), firsts), np.zeros_like(firsts))
