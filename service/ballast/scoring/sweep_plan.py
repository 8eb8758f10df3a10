"""Turn a forest of small two-way trees into the steps that `kernels.sweep` runs."""

from typing import NamedTuple

import numpy as np

from ballast.arrays import Array, Floats, Ints
from ballast.kernels.nodes import LEAF, most_table_bytes
from ballast.kernels.sweep import BLANK, CUTS_A_COLUMN, INPUT, MAX_LEAVES, STEP, Plan, number_leaves

# Rough cost of each for one row, in units of one step.
INPUT_COST, COLUMN_COST, WALK_COST = 200, 60, 800
FEWEST_TREES = 8
MOST_LEVELS_A_TREE = 3000
"""With more listed, a sweep would gain too little to be worth planning."""
FEW_LEVELS = 32
"""So many get a bit each, and a split takes a step for every eight. With more, each split gets a bit, and one step."""


class Tests(NamedTuple):
    nodes: Ints
    columns: Ints
    """Counted from the first byte column of the node's input."""
    masks: Ints
    operands: Ints


def plan_sweep(nodes: Array, levels: Array, values: Floats, roots: Ints) -> Plan | None:
    """For two-way trees. None if they are too large, or if walking down them would be quicker."""
    trees, largest = len(roots), np.diff(roots, append=len(nodes)).max()
    if trees < FEWEST_TREES or largest >= 2 * MAX_LEAVES or len(levels) > MOST_LEVELS_A_TREE * trees:
        return None
    is_split = nodes["feature"] != LEAF
    on_levels = is_split & (nodes["count"] > 0)
    # Some trees may read a feature as a number and others as a category, so it has two inputs, in that order.
    input_of = 2 * nodes["feature"].astype(np.int64) + on_levels
    inputs = np.zeros(max(input_of.max(), 0) + 1, INPUT)
    inputs["feature"] = np.arange(len(inputs)) // 2
    set_bits, level_tests = _level_tests(nodes, levels, np.flatnonzero(on_levels), input_of, inputs)
    table_bytes = inputs["columns"] @ inputs["levels"]
    cuts, number_tests = _number_tests(nodes, np.flatnonzero(is_split & ~on_levels), input_of, inputs)
    tests, used = np.hstack([level_tests, number_tests]), np.flatnonzero(inputs["columns"])
    cost = INPUT_COST * len(used) + COLUMN_COST * inputs["columns"].sum() + tests.shape[1]
    if cost > WALK_COST * trees or table_bytes > most_table_bytes(nodes, levels):
        return None

    inputs["first_column"] = _starts(inputs["columns"])
    bits = np.zeros(8 * table_bytes, bool)
    bits[set_bits] = True
    # Only listed levels can move a row, so the side that takes the others must be the one that stays.
    first, middle = number_leaves(nodes, on_levels & (nodes["blank"] == 1))
    owners, columns, masks, operands = tests[:, np.argsort(tests[0], kind="stable")]
    steps = np.empty(len(owners), STEP)
    steps["column"] = inputs["first_column"][input_of[owners]] + columns
    steps["mask"], steps["operand"], steps["source"], steps["target"] = masks, operands, first[owners], middle[owners]
    leaves = np.flatnonzero(~is_split)
    leaf_starts = np.searchsorted(leaves, roots)
    leaf_values = np.empty((values.shape[1], len(leaves)))
    places = np.repeat(leaf_starts, np.diff(leaf_starts, append=len(leaves))) + first[leaves]
    leaf_values[:, places] = values.take(nodes["start"][leaves], axis=0).T
    return Plan(
        inputs=inputs[used],
        cuts=cuts,
        level_bytes=np.packbits(bits, bitorder="little"),
        steps=steps,
        step_starts=np.searchsorted(owners, np.append(roots, len(nodes))),
        leaf_starts=leaf_starts,
        leaf_values=leaf_values,
    )


def _number_tests(nodes: Array, splits: Ints, input_of: Ints, inputs: Array) -> tuple[Floats, Tests]:
    """Each feature's distinct thresholds, in order, and a test for each split. Fills in the numbers' inputs."""
    own_inputs = input_of[splits]
    thresholds, threshold_of = np.unique(nodes["threshold"][splits], return_inverse=True)
    cuts, cut_of = np.unique(own_inputs << 32 | threshold_of, return_inverse=True)
    counts = inputs["cuts"] = np.bincount(cuts >> 32, minlength=len(inputs))
    inputs["start"][::2], inputs["columns"][::2] = _starts(counts)[::2], -(-counts[::2] // CUTS_A_COLUMN)
    columns, operands = np.divmod(cut_of - inputs["start"][own_inputs], CUTS_A_COLUMN)
    masks = CUTS_A_COLUMN + BLANK * (nodes["blank"][splits] == 1)
    return thresholds[cuts & 0xFFFFFFFF], Tests(splits, columns, masks, operands)


def _level_tests(nodes: Array, levels: Array, splits: Ints, input_of: Ints, inputs: Array) -> tuple[Ints, Tests]:
    """The bits that are set in the levels' bytes, and the tests of them. Fills in the categories' inputs."""
    splits = splits[np.argsort(input_of[splits], kind="stable")]
    own_inputs, counts = input_of[splits], nodes["count"][splits]
    turns = np.arange(len(splits)) - np.searchsorted(own_inputs, own_inputs)  # among the splits on the same input
    # From here on there is an entry for each level that some split does not send the way of a blank.
    split_of = np.repeat(np.arange(len(splits)), counts)
    codes, branches = levels.take(np.arange(len(split_of)) + (nodes["start"][splits] - _starts(counts))[split_of], 0).T
    moving = np.flatnonzero(branches != nodes["blank"][splits][split_of])
    split_of, codes = split_of[moving], codes[moving].astype(np.int64)
    own_inputs = own_inputs[split_of]
    np.maximum.at(inputs["levels"], own_inputs, codes + 2)
    spans = inputs["levels"][own_inputs]
    bits = np.where(spans <= FEW_LEVELS + 1, codes, turns[split_of])
    columns = bits >> 3
    np.maximum.at(inputs["columns"], own_inputs, columns + 1)
    inputs["start"] = _starts(inputs["columns"] * inputs["levels"])
    # A node's levels are in order, so those of one test lie together.
    firsts = np.flatnonzero(np.diff(split_of << 32 | columns, prepend=-1))
    masks = np.bitwise_or.reduceat(1 << (bits & 7), firsts)
    set_bits = 8 * (inputs["start"][own_inputs] + columns * spans + codes) + (bits & 7)
    return set_bits, Tests(splits[split_of[firsts]], columns[firsts], masks, np.zeros_like(firsts))


def _starts(counts: Array) -> Ints:
    return np.cumsum(counts) - counts
