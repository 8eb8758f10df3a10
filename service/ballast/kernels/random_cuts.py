"""The purest of a few splits drawn at random, as in extremely randomized trees.

No histogram is needed. One pass over a node's rows finds the range of a whole run of features, and once their cuts are
drawn, another weighs what goes left of each.
"""

from typing import NamedTuple

import numpy as np

from ballast.arrays import Array, Floats, Ints
from ballast.kernels import lanes
from ballast.kernels.draws import draw_into, uniform
from ballast.kernels.gini import list_levels, purest_cut
from ballast.kernels.growth import UNMET, Bins, Growth, Node, Scratch, Split, between, no_split
from ballast.kernels.histogram import clear, fill, list_bits
from ballast.kernels.jit import inlined, kernel
from ballast.kernels.lanes import LANES
from ballast.kernels.nodes import LEAF

FEW_LEVELS = 16
"""So many, the blank among them, fit in a lane as one bit each. A larger category goes through a histogram."""
MOST_COUNTED = 2**16 - 1
UNSEEN, SURVEYED, TO_WEIGH, TO_WEIGH_BLANKS = range(4)
BLANK, LEAST, GREATEST, GREATEST_KNOWN, LEVELS, CUT, LEFT_LEVELS = range(7)
SEARCH = np.dtype([("threshold", "<f8"), ("feature", "<u8"), ("below", "<u8"), ("last", "<u8")], align=True)
"""For the bin in which a threshold falls: it is from `below` to `last`."""


class Cuts(NamedTuple):
    stages: Ints
    """How far each run of features has come in this node."""
    facts: Array
    """By kind of fact, then feature. Bins below CUT go left, and so do levels whose bit is in LEFT_LEVELS."""
    thresholds: Floats
    sums: Floats
    """The weight that goes left, then that of the blanks; by class, then feature."""
    drawn: Ints
    searches: Array
    left_then_blank: Array
    any_levels: bool
    """Whether any category has so few levels that they go in a lane."""


@kernel
def cuts_for(bins: Bins, classes: int) -> Cuts:
    features = len(bins.categorical)
    runs = -(-features // LANES)
    facts, order = np.zeros((7, runs * LANES), np.uint16), np.zeros(2, np.uint32)
    order[1], any_levels = 1, False
    for feature in range(features):
        facts[BLANK, feature] = bins.starts[feature + 1] - bins.starts[feature]
        any_levels |= bins.categorical[feature] and facts[BLANK, feature] < FEW_LEVELS
    sums = np.zeros((2, classes, runs * LANES))
    drawn, searches = np.zeros(features, np.int64), np.zeros(features, SEARCH)
    return Cuts(np.zeros(runs, np.int64), facts, np.zeros(features), sums, drawn, searches, order, any_levels)


@inlined
def choose_split(runs: Array, node: Node, bins: Bins, growth: Growth, scratch: Scratch, cuts: Cuts) -> Split:
    """Sets `best_used` and `branch_of`."""
    items, histogram = node.items, scratch.histogram
    stages, facts, features, used, state = cuts.stages, cuts.facts, scratch.features, scratch.used, scratch.state
    for run in range(len(stages)):
        stages[run] = UNSEEN
    best, chosen, blanks_left, listed, place = -1.0, LEAF, False, 0, 0
    while chosen == LEAF and place < len(features):
        tried = drawn = searches = 0
        while tried < growth.features_a_split and place < len(features):
            draw_into(features, place, len(features), state)
            feature, place = features[place], place + 1
            run, blank = feature // LANES, facts[BLANK, feature]
            if stages[run] == UNSEEN:
                survey(runs[run], items, run * LANES, facts, cuts.any_levels)
                stages[run] = SURVEYED
            if facts[LEAST, feature] == facts[GREATEST, feature]:
                continue
            tried += 1
            if bins.categorical[feature] and blank >= FEW_LEVELS:
                count = fill(runs[run, feature % LANES :], blank, items, node.labels, histogram, scratch.seen, used)
                size = random_subset(used, count, state)
                best, cut = purest_cut(histogram, used, size, size, node, growth.min_leaf, scratch.left, best)
                if cut:
                    chosen, listed = feature, list_levels(count, cut, blank, scratch)
                clear(histogram, used, count, node.labels)
                continue
            if bins.categorical[feature]:
                draw_levels(facts, feature, used, state)
            elif draws_blanks_apart(facts, feature, bins, len(items), state):
                facts[CUT, feature], cuts.thresholds[feature] = blank, np.inf
            else:
                cuts.thresholds[feature] = draw_threshold(facts, feature, bins, state, cuts.searches[searches])
                searches += 1
            stages[run] = max(stages[run], TO_WEIGH + has_blank_numbers(facts, feature, bins))
            cuts.drawn[drawn], drawn = feature, drawn + 1
        set_cuts(cuts.searches[:searches], bins, facts)
        for run in range(len(stages)):
            if stages[run] >= TO_WEIGH:
                weigh(runs[run], node, run * LANES, stages[run] == TO_WEIGH_BLANKS, cuts)
                stages[run] = SURVEYED
        for feature in cuts.drawn[:drawn]:
            sums, last = cuts.sums[:, :, feature], 1 + has_blank_numbers(facts, feature, bins)
            best, cut = purest_cut(sums, cuts.left_then_blank, 1, last, node, growth.min_leaf, scratch.left, best)
            if cut:
                chosen, blanks_left, listed = feature, cut == 2, 0
    if chosen == LEAF:
        return no_split()
    if not bins.categorical[chosen]:
        way = 1 - blanks_left if has_blank_numbers(facts, chosen, bins) else UNMET
        cut = int(np.int64(facts[CUT, chosen]))
        return Split(chosen, 2, off_the_bins(cuts.thresholds[chosen], bins, chosen, cut), cut, way, 0)
    if not listed:
        listed = list_bits(np.uint64(facts[LEVELS, chosen]), 0, scratch.best_used, 0)
        for code in scratch.best_used[:listed]:
            scratch.branch_of[code] = not facts[LEFT_LEVELS, chosen] >> code & 1
    return Split(chosen, 2, np.nan, 0, UNMET, listed)


@inlined
def survey(codes: Array, items: Array, first: int, facts: Array, any_levels: bool) -> None:
    """Which bins the rows fall in, for the run of features from `first` on."""
    step = facts.shape[1]
    blank = lanes.load(facts, BLANK * step + first)
    least = greatest = lanes.load(codes, items[0]["row"])
    # Less the blank's number, the blank is 0 and the other bins wrap round to the top, still in order.
    known, levels = lanes.minus(least, blank), lanes.bit_of(least)
    for i in range(len(items)):
        own = lanes.load(codes, items[i]["row"])
        least, greatest = lanes.lesser(least, own), lanes.greater(greatest, own)
        known = lanes.greater(known, lanes.minus(own, blank))
        if any_levels:
            levels = lanes.either(levels, lanes.bit_of(own))
    lanes.store(facts, LEAST * step + first, least)
    lanes.store(facts, GREATEST * step + first, greatest)
    lanes.store(facts, GREATEST_KNOWN * step + first, lanes.plus(known, blank))
    lanes.store(facts, LEVELS * step + first, levels)


@inlined
def weigh(codes: Array, node: Node, first: int, blanks_too: bool, cuts: Cuts) -> None:
    """Set `sums` for the run of features from `first` on. Successive rows of one class and weight are counted."""
    items, facts, sums = node.items, cuts.facts, cuts.sums
    step, classes = facts.shape[1], sums.shape[1]
    blank, cut = lanes.load(facts, BLANK * step + first), lanes.load(facts, CUT * step + first)
    left_levels = lanes.load(facts, LEFT_LEVELS * step + first)
    for side in range(1 + blanks_too):
        for label in node.labels:
            for lane in range(LANES):
                sums[side, label, np.uint64(first + lane)] = 0.0
    i, none = 0, lanes.minus(blank, blank)
    while i < len(items):
        label, weight = items[np.uint64(i)]["label"], items[np.uint64(i)]["weight"]
        left, blanks, end = none, none, min(len(items), i + MOST_COUNTED)
        while i < end and items[np.uint64(i)]["label"] == label and items[np.uint64(i)]["weight"] == weight:
            own = lanes.load(codes, items[np.uint64(i)]["row"])
            left, i = lanes.minus(left, lanes.under(own, cut)), i + 1
            if cuts.any_levels or blanks_too:
                left = lanes.minus(left, lanes.under(none, lanes.both(lanes.bit_of(own), left_levels)))
                blanks = lanes.minus(blanks, lanes.same(own, blank))
        for side in range(1 + blanks_too):
            place = (side * classes + label) * step + first
            lanes.store(sums, place, lanes.add_times(lanes.load(sums, place), blanks if side else left, weight))


@inlined
def has_blank_numbers(facts: Array, feature: int, bins: Bins) -> bool:
    return bool(facts[GREATEST, feature] == facts[BLANK, feature] and not bins.categorical[feature])


@inlined
def draws_blanks_apart(facts: Array, feature: int, bins: Bins, rows: int, state: Array) -> bool:
    """Numbers against blanks is as likely as a cut between two given neighbours would be, were they evenly spread."""
    bins_spanned = facts[GREATEST_KNOWN, feature] + 1 - facts[LEAST, feature]
    return bool(has_blank_numbers(facts, feature, bins) and uniform(state) * min(rows - 1, bins_spanned) < 1)


@inlined
def draw_threshold(facts: Array, feature: int, bins: Bins, state: Array, search: Array) -> float:
    """A threshold drawn evenly over the node's range. Fills in the search for its bin."""
    start, share = bins.starts[feature], uniform(state)
    least, greatest = start + facts[LEAST, feature], start + facts[GREATEST_KNOWN, feature]
    threshold = bins.lows[least] * (1 - share) + bins.highs[greatest] * share
    search["threshold"], search["feature"], search["below"], search["last"] = threshold, feature, least, greatest - 1
    return float(threshold)


@inlined
def set_cuts(searches: Array, bins: Bins, facts: Array) -> None:
    """Set each feature's CUT to the edge of a bin that is nearest to its threshold.

    The searches go in step, so that none waits for memory. They go by quarters, and over all the bins: halves would
    compile to a branch, and the node's own range to a mispredicted exit.
    """
    step = np.uint64(0)
    for search in searches:
        step = max(step, np.uint64(facts[BLANK, search["feature"]]))
    while step > 1:
        step = (step + np.uint64(3)) >> np.uint64(2)
        for search in searches:
            below, last, passed = search["below"], search["last"], 0
            for quarter in range(1, 4):
                passed += bins.lows[min(below + np.uint64(quarter) * step, last)] <= search["threshold"]
            search["below"] = min(below + np.uint64(passed) * step, last)
    for search in searches:
        feature, below = search["feature"], search["below"]
        before_middle = search["threshold"] < bins.lows[below] / 2 + bins.highs[below] / 2
        nearest = np.int64(below) - bins.starts[feature] - before_middle
        facts[CUT, feature] = max(np.int64(facts[LEAST, feature]), nearest) + 1


@inlined
def off_the_bins(threshold: float, bins: Bins, feature: int, cut: int) -> float:
    """The threshold itself, unless it would split a bin."""
    above = bins.starts[feature] + cut
    if above < bins.starts[feature + 1] and bins.highs[above - 1] <= threshold < bins.lows[above]:
        return threshold
    return between(bins, feature, cut - 1, cut)


@inlined
def draw_levels(facts: Array, feature: int, used: Array, state: Array) -> None:
    """Sets LEFT_LEVELS."""
    left, count = 0, list_bits(np.uint64(facts[LEVELS, feature]), 0, used, 0)
    for i in range(random_subset(used, count, state)):
        left |= 1 << used[i]
    facts[LEFT_LEVELS, feature] = left


@inlined
def random_subset(used: Array, count: int, state: Array) -> int:
    """Bring some but not all of the first `count` levels to the front; return how many."""
    size = 1 + int(uniform(state) * (count - 1))
    for place in range(size):
        draw_into(used, place, count, state)
    return size
