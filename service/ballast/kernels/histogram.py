"""A node's class weights by bin of one feature.

Only the bins that hold rows are visited, and only the node's own `labels`, of which there are at least two. So small
nodes are cheap.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ballast.arrays import Array, Floats
from ballast.kernels.jit import inlined


@inlined
def fill(codes: Array, blank: int, items: Array, labels: Array, histogram: Floats, seen: Array, used: Array) -> int:
    """Add the rows to an empty histogram; list the bins they fall in, ascending, in `used`; return how many."""
    if len(items) > blank:
        for i in range(len(items)):
            item = items[i]
            histogram[codes[item["row"]], item["label"]] += item["weight"]
        count = 0
        for code in range(blank + 1):
            used[np.uint64(count)] = code
            count += weight_of(histogram, code, labels) > 0
        return count
    for i in range(len(items)):
        item = items[i]
        code = codes[item["row"]]
        histogram[code, item["label"]] += item["weight"]
        mark(seen, code)
    return list_marked(seen, blank, used)


@inlined
def mark(seen: Array, code: int) -> None:
    seen[np.uint64(code >> 6)] |= np.uint64(1) << np.uint64(code & 63)


@inlined
def list_marked(seen: Array, greatest: int, used: Array) -> int:
    """Move the marked bins into `used`, ascending; return how many."""
    count, words = 0, (greatest >> 6) + 1
    for first in range(0, words, 64):
        # A small node leaves most words empty, and a branch on each would be mispredicted.
        occupied = np.uint64(0)
        for i in range(min(64, words - first)):
            occupied |= np.uint64(seen[np.uint64(first + i)] != 0) << np.uint64(i)
        while occupied:
            word = first + lowest_bit(occupied)
            occupied &= occupied - np.uint64(1)
            count = list_bits(seen[np.uint64(word)], word << 6, used, count)
            seen[np.uint64(word)] = 0
    return count


@inlined
def lowest_bit(bits: Any) -> int:
    return int(np.int64(trailing_zeros(bits)))  # type: ignore[call-arg]


@inlined
def list_bits(bits: Any, first: int, used: Array, count: int) -> int:
    """Add `first` plus the place of each set bit to the `count` bins in `used`; return how many there are then.

    It writes one place further, as it asks whether any bits are left only after every few.
    """
    while bits:
        for _ in range(4):
            used[np.uint64(count)] = first + lowest_bit(bits)
            count += bits != 0
            bits &= bits - np.uint64(1)
    return count


@inlined
def weight_of(histogram: Floats, code: int, labels: Array) -> float:
    weight = histogram[code, labels[0]] + histogram[code, labels[1]]
    for i in range(2, len(labels)):
        weight += histogram[code, labels[i]]
    return float(weight)


@inlined
def clear(histogram: Floats, used: Array, count: int, labels: Array) -> None:
    first, second = labels[0], labels[1]
    for i in range(count):
        code = used[i]
        histogram[code, first] = histogram[code, second] = 0.0
    for label in labels[2:]:
        for i in range(count):
            histogram[used[i], label] = 0.0
