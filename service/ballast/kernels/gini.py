"""The best two-way split by Gini impurity: put a feature's bins in an order, then cut the order in two."""

import numpy as np

from ballast.arrays import Array, Floats
from ballast.kernels.draws import draw_into
from ballast.kernels.growth import UNMET, Bins, Growth, Node, Scratch, Split, between
from ballast.kernels.histogram import clear, fill, list_marked, mark, weight_of
from ballast.kernels.jit import inlined
from ballast.kernels.nodes import LEAF


@inlined
def choose_split(columns: Array, node: Node, bins: Bins, growth: Growth, scratch: Scratch) -> Split:
    """Sets `best_used` and `branch_of`."""
    (items, totals, labels), histogram, used, features = node, scratch.histogram, scratch.used, scratch.features
    best, chosen, below, above, way, listed = -1.0, LEAF, 0, 0, 0, 0
    tried, commonest = 0, labels[0]
    for label in labels:
        commonest = label if totals[label] > totals[commonest] else commonest
    for place in range(len(features)):
        if tried >= growth.features_a_split and chosen != LEAF:
            break
        draw_into(features, place, len(features), scratch.state)
        feature = features[place]
        blank, is_category = bins.starts[feature + 1] - bins.starts[feature], bins.categorical[feature]
        count = fill(columns[feature], blank, items, labels, histogram, scratch.seen, used)
        if count > 1:
            tried += 1
            has_blanks = not is_category and used[count - 1] == blank
            if is_category:
                order_by_share(histogram, used, count, labels, commonest, scratch.shares)
            for blanks_left in range(1 + has_blanks):
                if blanks_left:
                    blank_first(used, count)
                first = 1 + blanks_left
                best, cut = purest_cut(histogram, used, first, count - 1, node, growth.min_leaf, scratch.left, best)
                if cut:
                    chosen, below, above = feature, int(np.int64(used[cut - 1])), int(np.int64(used[cut]))
                    way = 1 - blanks_left if has_blanks else UNMET
                    listed = list_levels(count, cut, blank, scratch) if is_category else 0
        clear(histogram, used, count, labels)
    threshold = np.nan if chosen == LEAF or listed else between(bins, chosen, below, above)
    return Split(chosen, 0 if chosen == LEAF else 2, threshold, above, way, listed)


@inlined
def list_levels(count: int, cut: int, blank: int, scratch: Scratch) -> int:
    """Keep the split that sends the first `cut` of `count` used levels left."""
    for i in range(count):
        scratch.branch_of[scratch.used[i]] = i >= cut
        mark(scratch.seen, scratch.used[i])
    return list_marked(scratch.seen, blank, scratch.best_used)


@inlined
def purest_cut(
    histogram: Floats, used: Array, first: int, last: int, node: Node, min_leaf: float, left: Floats, best: float
) -> tuple[float, int]:
    """The purest way to send the first `cut` used bins left, for cut from `first` to `last`; 0 if none beats `best`.

    Purity is the sum over both sides of (class weight)^2 / (side's weight); raising it lowers Gini impurity.
    """
    totals, labels, total = node.totals, node.labels, 0.0
    for label in labels:
        total += totals[label]
        left[label] = 0.0
    least = max(min_leaf, total * 1e-12)
    # Two classes stay in registers; only further ones go through memory.
    left_0 = left_1 = 0.0
    label_0, label_1 = labels[0], labels[1]
    total_0, total_1 = totals[label_0], totals[label_1]
    best_cut = 0
    for i in range(last):
        code = used[i]
        left_0 += histogram[code, label_0]
        left_1 += histogram[code, label_1]
        left_weight = left_0 + left_1
        left_squares = left_0 * left_0 + left_1 * left_1
        right_squares = (total_0 - left_0) ** 2 + (total_1 - left_1) ** 2
        for place in range(2, len(labels)):
            label = labels[place]
            left[label] += histogram[code, label]
            left_weight += left[label]
            left_squares += left[label] ** 2
            right_squares += (totals[label] - left[label]) ** 2
        right_weight = total - left_weight
        # Few cuts beat the best so far, so the test is well predicted and the division is rare.
        scaled, scale = left_squares * right_weight + right_squares * left_weight, left_weight * right_weight
        if scaled > best * scale and i + 1 >= first and min(left_weight, right_weight) >= least:
            best, best_cut = scaled / scale * (1 + 1e-14), i + 1
    return best, best_cut


@inlined
def order_by_share(histogram: Floats, used: Array, count: int, labels: Array, label: int, shares: Floats) -> None:
    """Sort levels by their share of one class. With two classes the best subset is then a prefix (Breiman 1984)."""
    for i in range(count):
        shares[used[i]] = histogram[used[i], label] / weight_of(histogram, used[i], labels)
    gap = 1
    while gap < count // 3:
        gap = 3 * gap + 1
    while gap:  # Shell sort: in place, and quick on the few levels that most nodes have
        for i in range(gap, count):
            code, place = used[i], i
            while place >= gap and shares[used[place - gap]] > shares[code]:
                used[place] = used[place - gap]
                place -= gap
            used[place] = code
        gap //= 3


@inlined
def blank_first(used: Array, count: int) -> None:
    blank = used[count - 1]
    for i in range(count - 1, 0, -1):
        used[i] = used[i - 1]
    used[0] = blank
