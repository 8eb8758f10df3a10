"""Score many rows with two-way trees of any size, by walking down a packed copy in which no step is a branch.

Values and thresholds become integer keys in the same order. A blank has the greatest key, so a split that sends blanks
left adds 1 to both sides of its test, which wraps a blank round to the least. A split on a category reads one bit. A
leaf leads to itself, so rows can take several steps between checks on which have arrived.

A row has a key for every feature as a number, and then one for each category. Some trees of a forest may read a feature
as a number while others read it as a category.
"""

from typing import NamedTuple

import numpy as np

from ballast.arrays import Array, Floats, Ints
from ballast.kernels.jit import inlined, kernel, lean
from ballast.kernels.nodes import LEAF, level_among, most_table_bytes

PACKED = np.dtype([("key", "<i8"), ("child", "<u4"), ("input", "<u2"), ("wrap", "u1"), ("on_levels", "i1")], align=True)
"""A split on a category has all ones in `on_levels`, and the place of its first bit in `key`. A leaf's key is above
every number's, and its lower half is the leaf's row of values."""
BLANK_KEY, LEAF_KEY = 2**63 - 1, 2**63 - 2**32
MOST_KEYS = 2**16
LANES, STEPS_A_ROUND, KEYS_A_PASS = 128, 4, 2**16


class Packed(NamedTuple):
    nodes: Array
    ways: Array
    """Words of bits: for each split on a category, the branch that each of its feature's keys takes."""
    spans: Ints
    """By feature: how many keys it has as a category, if any. The last stands for blanks and all greater levels."""
    categories: Ints


def packed(nodes: Array, levels: Array) -> Packed | None:
    """For two-way trees. None if the bits for their categories would dwarf the trees."""
    spans = np.zeros(max(nodes["feature"].max(), 0) + 1, np.int64)
    words = find_spans(nodes, levels, spans)
    # No key may pass the test of a number in a split on a category, so the bits start above them all.
    unused = -(-int(spans.max()) // 64)
    categories = np.flatnonzero(spans)
    if len(spans) + len(categories) > MOST_KEYS or 8 * words > most_table_bytes(nodes, levels):
        return None
    forest = Packed(np.empty(len(nodes), PACKED), np.zeros(unused + words, np.uint64), spans, categories)
    pack(nodes, levels, unused, len(spans) - 1 + np.cumsum(spans > 0), forest)
    return forest


@lean
def find_spans(nodes: Array, levels: Array, spans: Ints) -> int:
    """Returns the words that the splits on categories need."""
    words = 0
    if len(levels):
        for node in nodes:
            if node["count"]:
                spans[node["feature"]] = max(spans[node["feature"]], levels[node["start"] + node["count"] - 1, 0] + 2)
        for node in nodes:
            words += (spans[max(node["feature"], 0)] + 63 >> 6) * (node["count"] > 0)
    return words


@lean
def pack(nodes: Array, levels: Array, first_word: int, level_inputs: Ints, forest: Packed) -> None:
    """`level_inputs` has, by feature, the place among a row's keys of its key as a category."""
    out, ways, spans, _ = forest
    for index in range(len(nodes)):
        node, own = nodes[index], out[index]
        is_leaf = node["feature"] == LEAF
        own["wrap"], own["on_levels"] = is_leaf | (node["blank"] == 0), 0
        own["key"] = LEAF_KEY + node["start"] if is_leaf else key_of(node["threshold"]) + own["wrap"]
        own["child"], own["input"] = index if is_leaf else node["child"], max(node["feature"], 0)
        if node["count"]:
            own["key"], own["input"], own["on_levels"] = 64 * first_word, level_inputs[node["feature"]], -1
            words = spans[node["feature"]] + 63 >> 6
            for word in range(first_word, first_word + words):
                ways[word] = -node["blank"]
            for i in range(node["start"], node["start"] + node["count"]):
                level, differs = levels[i, 0], levels[i, 1] != node["blank"]
                ways[first_word + (level >> 6)] ^= np.uint64(differs << (level & 63))
            first_word += words


@inlined
def key_of(value: float) -> int:
    bits = np.float64(value).view(np.int64)
    return int(BLANK_KEY if np.isnan(value) else -(bits & BLANK_KEY) if bits < 0 else bits)


@kernel
def march(rows: Floats, forest: Packed, roots: Ints, slots: Ints, values: Floats, out: Floats) -> None:
    """Add each tree's output to `out`, from column slots[tree] on, in tree order."""
    nodes, ways, spans, categories = forest
    width = len(spans) + len(categories)
    rows_a_pass = max(1, min(len(rows), max(LANES, KEYS_A_PASS // width)))
    keys, room = np.empty(rows_a_pass * width, np.int64), np.empty((4, LANES), np.uint32)
    places, first_keys, lanes, reached = room[0], room[1], room[2], room[3]
    for first in range(0, len(rows), rows_a_pass):
        count = min(rows_a_pass, len(rows) - first)
        to_keys(rows[first : first + count], spans, categories, keys)
        trees_at_once = max(1, LANES // count)
        for first_tree in range(0, len(roots), trees_at_once):
            trees = min(trees_at_once, len(roots) - first_tree)
            for first_row in range(0, count, LANES):
                size = min(LANES, count - first_row)
                for tree in range(trees):
                    for i in range(size):
                        lane = np.uint64(tree * size + i)
                        places[lane], lanes[lane] = roots[first_tree + tree], lane
                        first_keys[lane] = (first_row + i) * width
                to_leaves(nodes, ways, keys, trees * size, places, first_keys, lanes, reached)
                for tree in range(trees):
                    for output in range(values.shape[1]):
                        column = np.uint64(slots[first_tree + tree] + output)
                        for i in range(size):
                            leaf = reached[np.uint64(tree * size + i)]
                            out[np.uint64(first + first_row + i), column] += values[leaf, output]


@inlined
def to_keys(rows: Floats, spans: Ints, categories: Ints, keys: Ints) -> None:
    for row in range(len(rows)):
        own = keys[row * (len(spans) + len(categories)) :]
        for feature in range(len(spans)):
            own[feature] = key_of(rows[row, feature])
        for i in range(len(categories)):
            own[len(spans) + i] = level_among(rows[row, categories[i]], spans[categories[i]])


@inlined
def to_leaves(
    nodes: Array, ways: Array, keys: Ints, moving: int, places: Array, first_keys: Array, lanes: Array, reached: Array
) -> None:
    """Walk from each of the first `moving` places to a leaf, and set its lane's `reached` to that leaf's values."""
    while moving:
        for _ in range(STEPS_A_ROUND):
            for i in range(moving):
                node = nodes[places[i]]
                key = keys[np.uint64(first_keys[i]) + node["input"]]
                way = np.uint64(key + node["wrap"] > node["key"])
                if len(ways):
                    bit = np.uint64((node["key"] + key) & node["on_levels"])
                    way |= ways[bit >> np.uint64(6)] >> (bit & np.uint64(63)) & np.uint64(1)
                places[i] = node["child"] + way
        still = 0
        for i in range(moving):
            place, lane, kept = places[i], lanes[i], np.uint64(still)
            reached[lane] = key = nodes[place]["key"]
            places[kept], first_keys[kept], lanes[kept] = place, first_keys[i], lane
            still += key < LEAF_KEY
        moving = still
