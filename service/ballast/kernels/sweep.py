"""Score many rows with small two-way trees, without walking down them.

Leaves are numbered left to right, and every row starts at leaf 0. Each split, parents first, moves the rows that stand
at its first leaf and pass its test to the first leaf of its right side. Values are first turned into bytes, so that a
block's leaves stay in a few vector registers, and nothing branches on the data.

A number fills one byte column for each CUTS_A_COLUMN of its cuts: how many of those it is above, or BLANK. A category
fills one for each eight levels, with a bit a level. Every test is `byte & mask > operand`. For a number, the mask keeps
the bit of BLANK if blanks go right.
"""

from typing import NamedTuple

import numpy as np

from ballast.arrays import Array, Bools, Floats, Ints
from ballast.kernels import lanes
from ballast.kernels.jit import inlined, kernel
from ballast.kernels.nodes import LEAF
from ballast.kernels.ranks import rank_among

BLOCK = lanes.BYTE_LANES
MAX_LEAVES = 256
CUTS_A_COLUMN, BLANK = 127, 128
STEP = np.dtype([("column", "<u4"), ("mask", "u1"), ("operand", "u1"), ("source", "u1"), ("target", "u1")], align=True)


class Plan(NamedTuple):
    inputs: Ints
    """For each feature in use: its place, its range of byte columns, and its range of `cuts`, empty for a category."""
    cuts: Floats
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
def to_bytes(rows: Floats, inputs: Ints, cuts: Floats, block: Array, values: Floats, ranks: Ints) -> None:
    for own in inputs:
        feature, first, columns = np.uint64(own[0]), own[1], own[2] - own[1]
        for i in range(len(rows)):
            values[i] = rows[i, feature]
        if own[3] == own[4]:
            for column in range(first, first + columns):
                lanes.store(block, column * BLOCK, lanes.repeat_byte(0))
            for i in range(len(rows)):
                if 0 <= values[i] < 8 * columns:
                    level = int(values[i])
                    block[np.uint64((first + (level >> 3)) * BLOCK + i)] = 1 << (level & 7)
            continue
        rank_among(cuts[own[3] : own[4]], values[: len(rows)], ranks)
        for column in range(columns):
            for i in range(len(rows)):
                rank = min(max(ranks[i] - column * CUTS_A_COLUMN, 0), CUTS_A_COLUMN)
                block[np.uint64((first + column) * BLOCK + i)] = BLANK if np.isnan(values[i]) else rank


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
    columns = plan.inputs[-1, 2] if len(plan.inputs) else 0
    room = np.empty((1 + columns) * BLOCK + lanes.CACHE_LINE, np.uint8)
    leaves = room[lanes.to_cache_line(room) :]
    block, sums = leaves[BLOCK:], np.empty((out.shape[1], BLOCK))
    values, ranks = np.empty(BLOCK), np.empty(BLOCK, np.int64)
    for first in range(0, len(rows), BLOCK):
        count = min(BLOCK, len(rows) - first)
        to_bytes(rows[first : first + count], plan.inputs, plan.cuts, block, values, ranks)
        for output in range(out.shape[1]):
            for i in range(count):
                sums[output, i] = out[first + i, output]
        add_trees(block, count, plan, slots, leaves, sums)
        for output in range(out.shape[1]):
            for i in range(count):
                out[first + i, output] = sums[output, i]
