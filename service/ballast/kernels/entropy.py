"""The best split by information gain (ID3) or gain ratio (C4.5 release 8): a branch a level, or one threshold.

Gain is measured on the rows that have a value, and spread over all rows. The tolerances are those of Quinlan's program.
"""

import math

import numpy as np

from ballast.arrays import Array, Floats
from ballast.kernels.growth import GAIN_RATIO, Bins, Growth, Node, Scratch, Split, between, no_split
from ballast.kernels.histogram import clear, fill, weight_of
from ballast.kernels.jit import inlined
from ballast.kernels.nodes import EVERY_BRANCH, LEAF

TIE, BELOW_AVERAGE = 1e-6, 1e-3
MANY_LEVELS_A_ROW = 0.3
"""A category with this many levels is left out of the average gain, which it would inflate."""
MOST_EMPTY_BRANCHES = 256
"""A category with more levels gets a branch only for those that reach the node."""
X_LOG_X: Floats = np.arange(2.0**12) * np.log2(np.maximum(np.arange(2**12), 1))


@inlined
def x_log_x(x: float) -> float:
    whole = int(x)
    if whole == x and whole < len(X_LOG_X):
        return float(X_LOG_X[np.uint64(whole)])
    return x * math.log2(x) if x > 1e-12 else 0.0


@inlined
def by_level(histogram: Floats, used: Array, count: int, labels: Array, min_leaf: float) -> tuple[float, float]:
    """The bits left after a branch a level, and the sum of x log x over the branches' weights. NaN if not allowed."""
    left, spread, large = 0.0, 0.0, 0
    for code in used[:count]:
        weight = weight_of(histogram, code, labels)
        large += weight >= min_leaf - TIE
        spread += x_log_x(weight)
        for label in labels:
            left -= x_log_x(histogram[code, label])
    return left + spread if large > 1 else np.nan, spread


@inlined
def by_threshold(
    histogram: Floats, count: int, labels: Array, least: float, tie: float, scratch: Scratch
) -> tuple[float, float, int, int]:
    """The same for the best threshold; then how many bins go left of it, and how many thresholds were allowed."""
    known, left = scratch.known, scratch.left
    total = left_weight = 0.0
    for label in labels:
        total += known[label]
        left[label] = 0.0
    best, best_spread, best_cut, allowed = np.inf, 0.0, 0, 0
    for i in range(count - 1):
        code = scratch.used[i]
        for label in labels:
            left[label] += histogram[code, label]
            left_weight += histogram[code, label]
        if min(left_weight, total - left_weight) < least - TIE:
            continue
        allowed += 1
        # Within a run of one class, a cut is never better than both ends of the run (Fayyad and Irani 1992).
        following, classes = scratch.used[i + 1], 0
        for label in labels:
            classes += histogram[code, label] + histogram[following, label] > 0
        if classes == 1 and allowed > 1 and total - left_weight - weight_of(histogram, following, labels) >= least:
            continue
        bits = spread = x_log_x(left_weight) + x_log_x(total - left_weight)
        for label in labels:
            bits -= x_log_x(left[label]) + x_log_x(known[label] - left[label])
        if bits < best - tie:
            best, best_spread, best_cut = bits, spread, i + 1
    return best if allowed else np.nan, best_spread, best_cut, allowed


@inlined
def choose_split(columns: Array, node: Node, bins: Bins, growth: Growth, scratch: Scratch) -> Split:
    """Sets `best_used` and `branch_of`."""
    items, totals, labels = node
    histogram, used, known, merits = scratch.histogram, scratch.used, scratch.known, scratch.merits
    c45, total = growth.criterion == GAIN_RATIO, 0.0
    for weight in totals:
        total += weight
    if total < 2 * growth.min_leaf - TIE:
        return no_split()
    usual_gains = all_gains = 0.0
    usual = valid = 0
    any_usual = False
    for feature in range(len(columns)):
        blank = bins.starts[feature + 1] - bins.starts[feature]
        filled = fill(columns[feature], blank, items, labels, histogram, scratch.seen, used)
        count = filled - (filled > 0 and used[filled - 1] == blank)
        known_weight = before = 0.0
        for label in labels:
            known[label] = totals[label] - histogram[blank, label]
            known_weight += known[label]
            before -= x_log_x(known[label])
        before += x_log_x(known_weight)
        if bins.categorical[feature]:
            after, spread = by_level(histogram, used, count, labels, growth.min_leaf)
            gain, cut = (before - after) / total, 0
        else:
            least = max(growth.min_leaf, min(0.1 * known_weight / len(totals), 25.0) if c45 else 0.0)
            after, spread, cut, allowed = by_threshold(histogram, count, labels, least, TIE * total, scratch)
            # Choosing among the thresholds costs bits too.
            gain = (before - after - (math.log2(max(allowed, 1)) if c45 else 0.0)) / total
            gain = gain if gain > TIE else np.nan
        clear(histogram, used, filled, labels)
        split_bits = (x_log_x(total) - spread - x_log_x(total - known_weight)) / total
        merits[feature, 0], merits[feature, 2] = gain, cut
        merits[feature, 1] = gain / split_bits if c45 and split_bits > 0 else gain
        is_usual = not bins.categorical[feature] or blank < MANY_LEVELS_A_ROW * columns.shape[1]
        any_usual |= is_usual
        if not np.isnan(gain):
            all_gains, valid = all_gains + gain, valid + 1
            usual_gains, usual = usual_gains + gain * is_usual, usual + is_usual

    average = (usual_gains / usual if any_usual else all_gains / valid) if c45 else 0.0
    best, chosen = 0.0, LEAF
    for feature in range(len(columns)):
        if merits[feature, 0] >= average - BELOW_AVERAGE and merits[feature, 1] > best + TIE:
            best, chosen = merits[feature, 1], feature
    if chosen == LEAF:
        return no_split()

    start = bins.starts[chosen]
    blank = bins.starts[chosen + 1] - start
    count = fill(columns[chosen], blank, items, labels, histogram, scratch.seen, used)
    clear(histogram, used, count, labels)
    count -= used[count - 1] == blank
    if bins.categorical[chosen]:
        branches = blank if blank <= MOST_EMPTY_BRANCHES else count
        for branch in range(branches):
            scratch.best_used[branch] = branch if blank <= MOST_EMPTY_BRANCHES else used[branch]
            scratch.branch_of[scratch.best_used[branch]] = branch
        scratch.branch_of[blank] = branches
        return Split(chosen, branches, np.nan, 0, EVERY_BRANCH + 0, branches)
    cut = int(merits[chosen, 2])
    threshold = between(bins, chosen, used[cut - 1], used[cut])
    if growth.real_thresholds:
        below = start + used[cut - 1]
        # A value that lies just halfway may exceed the computed middle by a rounding error.
        while below + 1 < start + used[cut] and bins.highs[below + 1] <= threshold + 1e-12 * abs(threshold):
            below += 1
        threshold = bins.highs[below]
    return Split(chosen, 2, threshold, int(np.int64(used[cut])), EVERY_BRANCH + 0, 0)
