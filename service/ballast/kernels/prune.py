"""C4.5's pruning. A child always comes after its parent, so a pass from the last node goes bottom up."""

import math

import numpy as np

from ballast.arrays import Array, Floats, Ints
from ballast.kernels.descend import branch_taken
from ballast.kernels.jit import inlined, kernel, lean
from ballast.kernels.nodes import EVERY_BRANCH, LEAF
from ballast.kernels.partition import (
    ITEM,
    Sorting,
    count_classes,
    distinct,
    move,
    partition,
    sort_by_class,
    sorting_for,
    with_room,
)

SLACK = 0.1
"""A smaller tree is preferred unless it is expected to make more than this many further errors."""


@inlined
def size_and_errors(class_weights: Floats) -> tuple[float, float]:
    size = most = 0.0
    for weight in class_weights:
        size, most = size + weight, max(most, weight)
    return size, size - most


@lean
def pessimistic_errors(class_weights: Floats, confidence: float, z: float) -> float:
    """A leaf's errors at the upper limit of its error rate: exact with no error, else by the normal approximation."""
    size, errors = size_and_errors(class_weights)
    if size < 1e-6:
        return 0.0
    whole = max(errors, 1.0)
    rate = (whole + 0.5) / size
    if rate >= 1:
        limit = max(size, whole)
    else:
        width = z * math.sqrt(rate * (1 - rate) / size + z * z / (4 * size * size))
        limit = size * (rate + z * z / (2 * size) + width) / (1 + z * z / size)
    faultless = size * (1 - confidence ** (1 / size))
    return limit if errors >= 1 else faultless + errors * (limit - faultless)


@kernel
def collapse(nodes: Array, class_weights: Floats) -> None:
    """Make a leaf of each subtree that makes no fewer training errors than a leaf would."""
    errors = np.zeros(len(nodes))
    for index in range(len(nodes) - 1, -1, -1):
        node, as_leaf = nodes[index], size_and_errors(class_weights[index])[1]
        for branch in range(node["branches"]):
            errors[index] += errors[node["child"] + branch]
        if node["feature"] == LEAF:
            errors[index] = as_leaf
        if errors[index] >= as_leaf - 1e-3:
            node["feature"] = LEAF


@lean
def send_down(
    values: Floats, nodes: Array, levels: Array, index: int, stack: Array, start: int, end: int, sorting: Sorting
) -> bool:
    """Partition the rows by a node's split, if the stack has room."""
    feature, branches = nodes[index]["feature"], nodes[index]["branches"] + 0
    for i in range(end - start):
        branch = branch_taken(nodes, index, values[stack[start + i]["row"], feature], levels)
        sorting.ways[i] = branches if branch == EVERY_BRANCH else branch
    return partition(stack, start, end, branches, sorting)


@kernel
def prune(
    values: Floats,
    rows: Ints,
    labels: Ints,
    weights: Floats,
    nodes: Array,
    class_weights: Floats,
    levels: Array,
    confidence: float,
    z: float,
    raising: bool,
) -> None:
    """Replace each subtree, bottom up, by a leaf or by its largest branch."""
    expected, trial = np.zeros(len(nodes)), np.empty(class_weights.shape[1])
    stack, sorting = np.empty(4 * len(rows), ITEM), sorting_for(len(rows), max(len(nodes), len(trial)))
    starts = sorting.starts
    count = distinct(rows, labels, weights, np.arange(len(rows)), np.zeros(len(values), ITEM), stack)
    sort_by_class(stack, count, len(trial), sorting)
    waiting, below = [(0, False, 0, count)], [(0, 0, 0)]
    while waiting:
        index, children_done, start, end = waiting.pop()
        node = nodes[index]
        count_classes(stack[start:end], class_weights[index])
        expected[index] = as_leaf = pessimistic_errors(class_weights[index], confidence, z)
        if node["feature"] == LEAF:
            continue
        # The node's rows are needed again, so a copy of them goes down.
        top = 2 * end - start
        if top > len(stack):
            stack = with_room(stack, top)
        move(stack, start, end, end)
        if not children_done:
            waiting.append((index, True, start, end))
            while not send_down(values, nodes, levels, index, stack, end, top, sorting):
                stack = with_room(stack, len(stack))
            for branch in range(node["branches"]):
                waiting.append((node["child"] + branch, False, starts[branch], starts[branch + 1]))
            continue

        as_tree, largest, most = 0.0, 0, 0.0
        for child in range(node["child"], node["child"] + node["branches"]):
            as_tree += expected[child]
            size = size_and_errors(class_weights[child])[0]
            if size > most - 1e-6:
                largest, most = child, size
        as_branch = 0.0 if raising else np.inf
        below.clear()
        below.append((largest, end, top))
        # Once it cannot win, its exact figure no longer matters.
        while below and as_branch <= max(as_tree + SLACK, as_leaf):
            place, first, last = below.pop()
            if nodes[place]["feature"] == LEAF:
                count_classes(stack[first:last], trial)
                as_branch += pessimistic_errors(trial, confidence, z)
                continue
            while not send_down(values, nodes, levels, place, stack, first, last, sorting):
                stack = with_room(stack, len(stack))
            for branch in range(nodes[place]["branches"]):
                below.append((nodes[place]["child"] + branch, starts[branch], starts[branch + 1]))

        if as_leaf <= min(as_tree, as_branch) + SLACK + 1e-6:
            node["feature"] = LEAF
        elif as_branch <= as_tree + SLACK + 1e-6:
            nodes[index] = nodes[largest]
            waiting.append((index, False, start, end))
        else:
            expected[index] = as_tree


@kernel
def still_reached(nodes: Array) -> Ints:
    """The nodes that the root still leads to, breadth first. Their `child` is changed to a place in that order."""
    order = np.zeros(len(nodes), np.int64)
    done, count = 0, 1
    while done < count:
        node = nodes[order[done]]
        done += 1
        if node["feature"] == LEAF:
            node["branches"] = node["blank"] = node["count"] = 0
        for branch in range(node["branches"]):
            order[count + branch] = node["child"] + branch
        node["child"] = count
        count += node["branches"]
    return order[:count]
