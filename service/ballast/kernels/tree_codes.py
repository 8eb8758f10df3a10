"""Copy a tree's own rows of bin numbers, which then stay in cache where the whole table would not.

Both layouts read LANES cells at a time, so `codes` has that many spare after its last row. Afterwards, an item's `row`
is its place in the copy.
"""

import numpy as np

from ballast.arrays import Array
from ballast.kernels import lanes
from ballast.kernels.jit import inlined
from ballast.kernels.lanes import LANES

TILE = LANES * LANES
INTERLEAVINGS = LANES.bit_length() - 1


@inlined
def copy_to_runs(codes: Array, items: Array, runs: Array) -> None:
    """For each run of LANES features, one row after another."""
    for i in range(len(items)):
        for run in range(len(runs)):
            lanes.store(runs[run], i * LANES, lanes.load(codes, items[i]["row"] * codes.shape[1] + run * LANES))
        items[i]["row"] = i * LANES


@inlined
def copy_to_columns(codes: Array, items: Array, columns: Array, room: Array) -> None:
    """A feature at a time. `room` holds two tiles."""
    width, whole = codes.shape[1], len(items) - len(items) % LANES
    for first_row in range(0, whole, LANES):
        for first in range(0, width, LANES):
            for i in range(LANES):
                lanes.store(room, i * LANES, lanes.load(codes, items[first_row + i]["row"] * width + first))
            start = transpose(room)
            for i in range(min(LANES, width - first)):
                lanes.store(columns[first + i], first_row, lanes.load(room, start + i * LANES))
    for feature in range(width):
        for i in range(whole, len(items)):
            columns[feature, i] = codes[items[i]["row"], feature]
    for i in range(len(items)):
        items[i]["row"] = i


@inlined
def gather(columns: Array, items: Array, first: int) -> None:
    """Copy a node's rows side by side, from place `first` on, so that its subtree stays in cache too."""
    for column in columns:
        for i in range(len(items)):
            column[np.uint64(first + i)] = column[items[i]["row"]]
    for i in range(len(items)):
        items[i]["row"] = first + i


@inlined
def transpose(room: Array) -> int:
    """Turn the first tile by interleaving its halves again and again. Returns where the result starts."""
    source, target = 0, TILE
    for _ in range(INTERLEAVINGS):
        for place in range(0, TILE // 2, LANES):
            upper, lower = lanes.load(room, source + place), lanes.load(room, source + TILE // 2 + place)
            lanes.store(room, target + 2 * place, lanes.zip_starts(upper, lower))
            lanes.store(room, target + 2 * place + LANES, lanes.zip_ends(upper, lower))
        source, target = target, source
    return source
