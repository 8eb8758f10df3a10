"""The tree grower: binned rows in, nodes out, in the layout of `nodes`."""

from typing import NamedTuple

import numpy as np

from ballast.arrays import Array, Floats, Ints
from ballast.kernels import entropy, gini, random_cuts
from ballast.kernels.growth import GINI, RANDOM_CUTS, UNMET, Bins, Growth, Node, Scratch, Split, no_split, scratch_for
from ballast.kernels.jit import inlined, kernel, lean
from ballast.kernels.lanes import LANES, to_cache_line
from ballast.kernels.nodes import EVERY_BRANCH, LEAF, NODE
from ballast.kernels.partition import (
    ITEM,
    Sorting,
    count_classes,
    distinct,
    partition,
    sort_by_class,
    sorting_for,
    with_room,
)
from ballast.kernels.tree_codes import TILE, copy_to_columns, copy_to_runs, gather

NODES, LEVELS, WAITING = range(3)
FIRST_CELLS = 2**21
"""The most class weights that there is room for at first."""
ROWS_IN_CACHE, GATHERED_SHARE = 2**17, 16
"""In a tree of more rows, a node with at most one in so many of them has its rows gathered."""


class Growing(NamedTuple):
    nodes: Array
    class_weights: Floats
    levels: Array
    waiting: Array
    """The nodes still to be split: each one's place, its depth, and where its rows start and end on the stack."""
    counts: Ints
    """How many NODES, LEVELS and WAITING there are."""
    widest: int
    """The most nodes or levels that one split can add."""
    spare: int
    """Where the room for gathered rows begins, in each column of the tree's own codes. Runs have none."""


@kernel
def grow(
    codes: Array,
    bins: Bins,
    rows: Ints,
    labels: Ints,
    weights: Floats,
    classes: int,
    places: Ints,
    growth: Growth,
    seed: int,
) -> tuple[Array, Floats, Array, Ints]:
    """A tree for each row of `places`, which index `rows`: nodes, their class weights, the level table, and roots.

    `codes` has at least LANES spare cells after its last row.
    """
    scratch, cuts = scratch_for(bins, classes, seed), random_cuts.cuts_for(bins, classes)
    most, in_runs, widest = min(places.shape[1], len(codes)), growth.criterion == RANDOM_CUTS, 2
    for feature in range(codes.shape[1]):
        widest = max(widest, bins.categorical[feature] * (bins.starts[feature + 1] - bins.starts[feature] + 1))
    by_row, stack = np.zeros(len(codes), ITEM), np.empty(2 * most + 1, ITEM)
    abreast = LANES if in_runs else 1  # features side by side in each strip of the tree's own codes
    sorting, strips = sorting_for(most, max(widest, classes)), -(-codes.shape[1] // abreast)
    memory = np.empty(LANES + 2 * TILE + strips * (LANES * most if in_runs else _with_spare(most)), np.uint16)
    tiles, cells = memory[to_cache_line(memory) :], memory[to_cache_line(memory) + 2 * TILE :]
    room = 1 + widest + min(2 * most * len(places), FIRST_CELLS // classes)
    nodes, class_weights, waiting = np.empty(room, NODE), np.empty((room, classes)), np.empty((room, 4), np.int32)
    levels, roots = np.empty((widest, 2), np.int32), np.zeros(len(places), np.int64)
    counts = np.zeros(3, np.int64)
    for tree in range(len(places)):
        count = distinct(rows, labels, weights, places[tree], by_row, stack)
        width = LANES * count if in_runs else _with_spare(count)
        own_codes = cells[: strips * width].reshape(strips, width)
        if in_runs:
            copy_to_runs(codes, stack[:count], own_codes)
        else:
            copy_to_columns(codes, stack[:count], own_codes, tiles)
        sort_by_class(stack, count, classes, sorting)
        roots[tree] = counts[NODES]
        add_node(waiting, counts, 0, 0, count)
        while counts[WAITING]:
            if counts[NODES] + widest >= len(nodes):
                room = counts[NODES] + widest
                nodes, class_weights = with_room(nodes, room), with_room(class_weights, room)
                waiting = with_room(waiting, room)
            if counts[LEVELS] + widest > len(levels):
                levels = with_room(levels, counts[LEVELS] + widest)
            growing = Growing(nodes, class_weights, levels, waiting, counts, widest, abreast * count)
            if not split_nodes(own_codes, stack, growing, bins, growth, scratch, cuts, sorting):
                stack = with_room(stack, len(stack))
    nodes, class_weights = nodes[: counts[NODES]].copy(), class_weights[: counts[NODES]]
    send_unmet_blanks_with_most(nodes, class_weights)
    return nodes, class_weights, levels[: counts[LEVELS]].copy(), roots


@inlined
def _with_spare(rows: int) -> int:
    return rows + rows // GATHERED_SHARE * (rows > ROWS_IN_CACHE)


@lean
def split_nodes(
    codes: Array,
    stack: Array,
    growing: Growing,
    bins: Bins,
    growth: Growth,
    scratch: Scratch,
    cuts: random_cuts.Cuts,
    sorting: Sorting,
) -> bool:
    """Go on until no node waits or a table is full. Returns False if it was the stack of rows.

    `codes` is the tree's own copy: in runs of features for random cuts, else in columns.
    """
    nodes, class_weights, levels, waiting, counts, widest, spare = growing
    in_runs = growth.criterion == RANDOM_CUTS
    while counts[WAITING] and counts[NODES] + widest < len(nodes) and counts[LEVELS] + widest <= len(levels):
        top = waiting[counts[WAITING] - 1]
        index, depth, start, end = top[0], top[1], top[2] + 0, top[3] + 0
        node = node_of(stack[start:end], class_weights[index], scratch.labels)
        is_leaf = len(node.labels) < 2 or depth >= growth.max_depth
        # A subtree is finished before the next is begun, so one at a time needs the room.
        if not is_leaf and end - start <= codes.shape[1] - spare and stack[start]["row"] < spare:
            gather(codes, node.items, spare)
        if is_leaf:
            split = no_split()
        elif in_runs:
            split = random_cuts.choose_split(codes, node, bins, growth, scratch, cuts)
        elif growth.criterion == GINI:
            split = gini.choose_split(codes, node, bins, growth, scratch)
        else:
            split = entropy.choose_split(codes, node, bins, growth, scratch)
        if split.feature != LEAF:
            column = codes[split.feature // LANES, split.feature % LANES :] if in_runs else codes[split.feature]
            route(column, node.items, split, bins, scratch, sorting.ways)
            if not partition(stack, start, end, split.branches, sorting):
                return False
        counts[LEVELS] = record(split, nodes[index], counts[NODES], levels, counts[LEVELS], bins, scratch)
        counts[WAITING] -= 1
        for branch in range(split.branches):
            add_node(waiting, counts, depth + 1, sorting.starts[branch], sorting.starts[branch + 1])
    return True


@inlined
def node_of(items: Array, totals: Floats, labels: Array) -> Node:
    count_classes(items, totals)
    count = 0
    for label in range(len(totals)):
        labels[np.uint64(count)] = label
        count += totals[label] > 0
    return Node(items, totals, labels[:count])


@inlined
def add_node(waiting: Array, counts: Ints, depth: int, start: int, end: int) -> None:
    top = waiting[counts[WAITING]]
    top[0], top[1], top[2], top[3] = counts[NODES], depth, start, end
    counts[NODES] += 1
    counts[WAITING] += 1


@inlined
def route(column: Array, items: Array, split: Split, bins: Bins, scratch: Scratch, ways: Array) -> None:
    if split.listed:
        for i in range(len(items)):
            ways[i] = scratch.branch_of[column[items[i]["row"]]]
        return
    blank = bins.starts[split.feature + 1] - bins.starts[split.feature]
    of_blanks = split.branches if split.blank == EVERY_BRANCH else split.blank
    for i in range(len(items)):
        ways[i] = column[items[i]["row"]]
    for i in range(len(items)):
        ways[i] = of_blanks if ways[i] == blank else ways[i] >= split.cut


@inlined
def record(split: Split, node: Array, child: int, levels: Array, first: int, bins: Bins, scratch: Scratch) -> int:
    """Fill in a node. Its levels go in the table from `first` on; returns where they end."""
    node["feature"], node["threshold"], node["blank"] = split.feature, split.threshold, split.blank
    node["child"], node["branches"], end = child, split.branches, first
    for code in scratch.best_used[: split.listed]:
        if code == bins.starts[split.feature + 1] - bins.starts[split.feature]:
            node["blank"] = scratch.branch_of[code]
        else:
            levels[end, 0], levels[end, 1], end = code, scratch.branch_of[code], end + 1
    node["start"], node["count"] = first, end - first
    return end


@inlined
def send_unmet_blanks_with_most(nodes: Array, class_weights: Floats) -> None:
    for node in nodes:
        if node["blank"] == UNMET:
            left = right = 0.0
            for label in range(class_weights.shape[1]):
                left += class_weights[node["child"], label]
                right += class_weights[node["child"] + 1, label]
            node["blank"] = right > left
