"""The rows of the nodes that wait their turn lie on one stack. A split replaces the topmost rows by its children's."""

from typing import NamedTuple

import numpy as np

from ballast.arrays import Array, Floats, Ints
from ballast.kernels.jit import inlined, kernel, lean

ITEM = np.dtype([("row", "<u4"), ("label", "<u4"), ("weight", "<f8")], align=True)
WHOLE_ITEM = np.complex128
"""Of the same size. Viewed as this, an item is copied in one load, where a record goes a field at a time."""


class Sorting(NamedTuple):
    ways: Array
    """Each row's branch. A row whose way is one past the last goes down every branch that has other rows, in part."""
    starts: Ints
    """After a partition, where each branch starts on the stack, and where the last one ends."""
    sizes: Floats


@kernel
def sorting_for(rows: int, branches: int) -> Sorting:
    return Sorting(np.empty(rows, np.uint32), np.zeros(branches + 2, np.int64), np.zeros(branches + 1))


@inlined
def put(items: Array, place: int, item: Array, weight: float) -> None:
    target = items[np.uint64(place)]
    target["row"], target["label"], target["weight"] = item["row"], item["label"], weight


@inlined
def move(items: Array, start: int, end: int, to: int) -> None:
    whole = items.view(WHOLE_ITEM)
    for i in range(end - start):
        whole[np.uint64(to + i)] = whole[np.uint64(start + i)]


@kernel
def with_room(array: Array, size: int) -> Array:
    larger = np.empty((2 * size,) + array.shape[1:], array.dtype)  # noqa: RUF005  (numba cannot unpack a tuple)
    old, new = array.reshape(-1), larger.reshape(-1)
    for i in range(len(old)):
        new[i] = old[i]
    return larger


@lean
def distinct(rows: Ints, labels: Ints, weights: Floats, places: Ints, by_row: Array, items: Array) -> int:
    """List the rows at these places in `items`, and return how many. `by_row` has an item of no weight for each row.

    Copies of a row become one row of greater weight. The weights add up to the number of places.
    """
    total, count = 0.0, 0
    for place in places:
        item, weight = by_row[np.uint64(rows[np.uint64(place)])], weights[np.uint64(place)]
        item["label"], item["weight"] = labels[np.uint64(place)], item["weight"] + weight
        total += weight
    scale = len(places) / total
    for row in range(len(by_row)):
        item = by_row[row]
        item["row"] = row
        put(items, count, item, item["weight"] * scale)
        count += item["weight"] > 0
        item["weight"] = 0.0
    return count


@inlined
def count_classes(items: Array, out: Floats) -> None:
    """Quickest on rows in order of class, which a partition keeps."""
    for label in range(len(out)):
        out[label] = 0.0
    i = 0
    while i < len(items):
        label, total = items[np.uint64(i)]["label"], 0.0
        while i < len(items) and items[np.uint64(i)]["label"] == label:
            total += items[np.uint64(i)]["weight"]
            i += 1
        out[label] += total


@lean
def partition(stack: Array, start: int, end: int, branches: int, sorting: Sorting) -> bool:
    """Put stack[start:end] in order of branch. Returns False, with nothing done, if there is too little room above."""
    ways, starts, sizes = sorting
    count, greatest = end - start, np.uint32(0)
    for i in range(count):
        greatest = max(greatest, ways[i])
    if branches == 2 and greatest < 2:
        # The usual case, whose counters fit in registers: through memory, each row would wait for the one before.
        if end + count > len(stack):
            return False
        left, right, whole = start, end, stack.view(WHOLE_ITEM)
        for i in range(count):
            way = int(np.int64(ways[i]))
            whole[np.uint64(left + way * (right - left))] = whole[np.uint64(start + i)]
            left, right = left + 1 - way, right + way
        move(stack, end, right, left)
        starts[0], starts[1], starts[2] = start, left, end
        return True

    # Until the rows are placed, starts[branch + 1] holds a branch's count, and then its next free place.
    for branch in range(branches + 1):
        starts[branch + 1], sizes[branch] = 0, 0.0
    for i in range(count):
        starts[ways[i] + 1] += 1
        sizes[ways[i]] += stack[np.uint64(start + i)]["weight"]
    shared, known, top = starts[branches + 1], 0.0, end
    for branch in range(branches):
        sizes[branch] += shared == count
        known += sizes[branch]
        starts[branch + 1], top = top, top + starts[branch + 1] + shared * (sizes[branch] > 0)
    if top > len(stack):
        return False
    for i in range(count):
        item, way = stack[np.uint64(start + i)], ways[i]
        if way < branches:
            put(stack, starts[way + 1], item, item["weight"])
            starts[way + 1] += 1
            continue
        for branch in range(branches):
            if sizes[branch] > 0:
                put(stack, starts[branch + 1], item, max(item["weight"] * sizes[branch] / known, 1e-300))
                starts[branch + 1] += 1
    move(stack, end, top, start)
    starts[0] = start
    for branch in range(branches):
        starts[branch + 1] -= count
    return True


@inlined
def sort_by_class(stack: Array, count: int, classes: int, sorting: Sorting) -> None:
    """The first `count` rows of a stack that has room for twice as many."""
    for i in range(count):
        sorting.ways[i] = stack[i]["label"]
    partition(stack, int(np.int64(0)), count, classes, sorting)
