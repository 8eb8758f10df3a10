"""Score many rows with small two-way trees, without walking down them.

Leaves are numbered left to right, and every row starts at leaf 0. Each split, parents first, moves the rows that stand
at its first leaf and pass its test to the first leaf of its right side. Values are first ranked into bytes, so that a
block's leaves stay in a few vector registers, and nothing branches on the data.

Every test is `byte & mask > operand`. A number fills one byte column for each CUTS_A_COLUMN of its cuts: how many of
those it is above, or BLANK, whose bit the mask keeps if blanks go right. A category's bytes are looked up by level, and
its tests ask whether any bit of the mask is set.
"""

from typing import NamedTuple

import numpy as np

from ballast.arrays import Array, Bools, Floats, Ints
from ballast.kernels import lanes
from ballast.kernels.jit import inlined, kernel
from ballast.kernels.nodes import LEAF, level_among
from ballast.kernels.ranks import rank_among

BLOCK = lanes.BYTE_LANES
MAX_LEAVES = 256
CUTS_A_COLUMN, BLANK = 127, 128
INPUT = np.dtype([(field, "<i8") for field in ("feature", "first_column", "columns", "start", "cuts", "levels")])
"""A feature as a number, with a count of `cuts`, or as a category, with one of `levels`. These begin at `start` in the
plan's table of them."""
STEP = np.dtype([("column", "<u4"), ("mask", "u1"), ("operand", "u1"), ("source", "u1"), ("target", "u1")], align=True)


class Plan(NamedTuple):
    inputs: Array
    cuts: Floats
    level_bytes: Array
    """By byte column, then by level. The last level stands for blanks and all greater ones."""
    steps: Array
    step_starts: Ints
    leaf_starts: Ints
    leaf_values: Floats
    """By output, then by leaf."""


@kernel
def number_leaves(nodes: Array, mirrored: Bools) -> tuple[Ints, Ints]:
    """Each node's first leaf, and the first leaf of its right side. A mirrored node's sides change places."""
    sizes = np.ones(len(nodes), np.int64)
    for index in range(len(nodes) - 1, -1, -1):
        if nodes[index]["feature"] != LEAF:
            sizes[index] = sizes[nodes[index]["child"]] + sizes[nodes[index]["child"] + 1]
    first, middle = np.zeros(len(nodes), np.int64), np.zeros(len(nodes), np.int64)
    for index in range(len(nodes)):
        if nodes[index]["feature"] != LEAF:
            left, right = nodes[index]["child"] + mirrored[index], nodes[index]["child"] + 1 - mirrored[index]
            first[left] = first[index]
            first[right] = middle[index] = first[index] + sizes[left]
    return first, middle


@inlined
def to_bytes(rows: Floats, plan: Plan, block: Array, values: Floats, ranks: Ints) -> None:
    for own in plan.inputs:
        start, levels, out = own["start"], own["levels"], block[own["first_column"] * BLOCK :]
        for i in range(len(rows)):
            values[i] = rows[i, np.uint64(own["feature"])]
        if levels:
            for i in range(len(rows)):
                ranks[i] = level_among(values[i], levels)
            for column in range(own["columns"]):
                table = plan.level_bytes[start + column * levels :]
                for i in range(len(rows)):
                    out[np.uint64(column * BLOCK + i)] = table[np.uint64(ranks[i])]
            continue
        rank_among(plan.cuts[start : start + own["cuts"]], values[: len(rows)], ranks)
        for column in range(own["columns"]):
            for i in range(len(rows)):
                rank = min(max(ranks[i] - column * CUTS_A_COLUMN, 0), CUTS_A_COLUMN)
                out[np.uint64(column * BLOCK + i)] = BLANK if np.isnan(values[i]) else rank


@inlined
def find_leaves(block: Array, steps: Array, out: Array) -> None:
    leaves = lanes.repeat_byte(0)
    for step in steps:
        tested = lanes.both(lanes.load(block, step["column"] * BLOCK), lanes.repeat_byte(step["mask"]))
        passes = lanes.under(lanes.repeat_byte(step["operand"]), tested)
        moves = lanes.both(passes, lanes.same(leaves, lanes.repeat_byte(step["source"])))
        leaves = lanes.where(moves, lanes.repeat_byte(step["target"]), leaves)
    lanes.store(out, 0, leaves)


@inlined
def add_trees(block: Array, count: int, plan: Plan, slots: Ints, leaves: Array, sums: Floats) -> None:
    for tree in range(len(slots)):
        find_leaves(block, plan.steps[plan.step_starts[tree] : plan.step_starts[tree + 1]], leaves)
        for output in range(len(plan.leaf_values)):
            own, total = plan.leaf_values[output, plan.leaf_starts[tree] :], sums[slots[tree] + output]
            for i in range(count):
                total[i] += own[leaves[i]]


@kernel
def sweep(rows: Floats, plan: Plan, slots: Ints, out: Floats) -> None:
    """Add each tree's output to `out`, from column slots[tree] on, in tree order."""
    columns = 0
    for own in plan.inputs:
        columns += own["columns"]
    room = np.empty((1 + columns) * BLOCK + lanes.CACHE_LINE, np.uint8)
    leaves = room[lanes.to_cache_line(room) :]
    block, sums = leaves[BLOCK:], np.empty((out.shape[1], BLOCK))
    values, ranks = np.empty(BLOCK), np.empty(BLOCK, np.int64)
    for first in range(0, len(rows), BLOCK):
        count = min(BLOCK, len(rows) - first)
        to_bytes(rows[first : first + count], plan, block, values, ranks)
        for output in range(out.shape[1]):
            for i in range(count):
                sums[output, i] = out[first + i, output]
        add_trees(block, count, plan, slots, leaves, sums)
        for output in range(out.shape[1]):
            for i in range(count):
                out[first + i, output] = sums[output, i]
