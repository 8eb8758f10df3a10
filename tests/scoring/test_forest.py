from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballast.kernels.descend import descend
from ballast.kernels.march import march
from ballast.kernels.nodes import EVERY_BRANCH, LEAF, NODE
from ballast.kernels.ranks import bin_rows
from ballast.kernels.sweep import sweep
from ballast.methods.learners.forests import ExtraTrees
from ballast.methods.learners.quinlan import C45
from ballast.scoring.combine import vote
from ballast.scoring.forest import Forest, joined
from tests.support import mixed, run, sample_of


def leaf(value_row):
    return (0.0, LEAF, 0, 0, 0, value_row, 0)


@pytest.fixture
def multiway():
    """Three branches on feature 0, weighing 2, 3 and 5. The last splits feature 1 at 10, into weights 4 and 1."""
    nodes = [
        (0.0, 0, 1, 3, EVERY_BRANCH, 0, 3),
        leaf(0),
        leaf(1),
        (10.0, 1, 4, 2, EVERY_BRANCH, 0, 0),
        leaf(0),
        leaf(1),
    ]
    weights = np.array([[6, 4], [2, 0], [0, 3], [4, 1], [4, 0], [0, 1]], np.float32)
    levels = np.array([[0, 0], [7, 1], [300, 2]], np.int32)
    return Forest(np.array(nodes, NODE), levels, weights, np.eye(2), np.array([0]), np.array([0]), 2)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ([0, 99], 0),
        ([7, 0], 1),
        ([300, 10], 0),
        ([300, 10.5], 1),
        ([300, np.nan], 0.2),
        ([np.nan, 11], 0.3 + 0.5),
        ([5, 0], 0.3),
        ([np.nan, np.nan], 0.3 + 0.5 * 0.2),
    ],
)
def test_multiway_splits_and_shared_blanks_as_worked_by_hand(multiway, row, expected):
    pair = joined([multiway, multiway], [1.0, 2.0], [0, 2])
    for copies in (1, 600):
        out = pair(np.array([row] * copies, np.float64))
        np.testing.assert_allclose(out, [[1 - expected, expected, 2 - 2 * expected, 2 * expected]] * copies)


def test_a_tree_shares_its_vote_as_it_shares_a_blank(multiway):
    hesitant = replace(multiway, values=np.array([[0.6, 0.4], [0.3, 0.7]]))
    np.testing.assert_allclose(vote(hesitant)(np.array([[0, 0], [np.nan, 11.0]])), [[1, 0], [0.2, 0.8]])


def walked(forest, values):
    out = np.zeros((len(values), forest.outputs))
    descend(values, forest.roots, forest.slots, forest.nodes, forest.levels, forest.weights, forest.values, out)
    return out


def marched(forest, values):
    out = np.zeros((len(values), forest.outputs))
    march(values, forest.packed, forest.roots, forest.slots, forest.values, out)
    return out


def swept(forest, values):
    out = np.zeros((len(values), forest.outputs))
    sweep(values, forest.sweep_plan, forest.slots, out)
    return out


def stumps(splits, levels=()):
    """A tree for each (threshold, blank, start, count) on feature 0, whose own output is 1 down branch 1."""
    nodes = [
        node
        for tree, (threshold, *rest) in enumerate(splits)
        for node in ((threshold, 0, 3 * tree + 1, 2, *rest), leaf(0), leaf(1))
    ]
    levels, trees = np.array(levels, np.int32).reshape(-1, 2), np.arange(len(splits))
    weights = np.ones((len(nodes), 1), np.float32)
    return Forest(np.array(nodes, NODE), levels, weights, np.array([[0.0], [1.0]]), 3 * trees, trees, len(trees))


@given(st.integers(0, 1000), st.sampled_from([2, 9, 70]), st.integers(1, 2100), st.sampled_from([6, None]))
def test_the_three_kernels_agree_to_the_last_bit(seed, levels, rows, depth):
    forest = ExtraTrees(trees=60, max_depth=depth).fit(sample_of(*mixed((200, 100, 50), seed, levels)), run(seed))
    values = mixed((700, 700, 700), seed + 1, levels + 3)[0][:rows]
    on_numbers = forest.nodes[(forest.nodes["branches"] > 0) & (forest.nodes["count"] == 0)][: rows // 2]
    values[np.arange(len(on_numbers)), on_numbers["feature"]] = np.minimum(on_numbers["threshold"], 1e9)
    expected = walked(forest, values)
    np.testing.assert_allclose(expected.sum(axis=1), 1)
    np.testing.assert_array_equal(marched(forest, values), expected)
    np.testing.assert_array_equal(swept(forest, values) if depth else forest(values), expected)


@pytest.mark.parametrize("score", [walked, marched, swept])
@pytest.mark.parametrize("blank", [0, 1])
def test_extreme_numbers_and_blanks_go_the_right_way(score, blank):
    cuts = np.array([-np.inf, -1e308, -1.0, -5e-324, -0.0, 0.0, 5e-324, 1.0, 1e308, np.inf])
    values = np.append(cuts, [np.nan, -np.nan])[:, None]
    expected = np.where(np.isnan(values), blank, values > cuts)
    np.testing.assert_array_equal(score(stumps([(cut, blank, 0, 0) for cut in cuts]), values), expected)


@pytest.mark.parametrize("score", [walked, marched, swept])
@pytest.mark.parametrize("last", [8, 64])
def test_a_level_that_is_not_listed_goes_the_way_of_a_blank(score, last):
    forest = stumps([(np.nan, 0, 0, 3), (np.nan, 1, 0, 3)] * 4, [(0, 1), (last - 1, 0), (last, 1)])
    values = np.array([[0, last - 1, last, 1, last + 1, last + 2, 5000, -1, np.nan]]).T
    np.testing.assert_array_equal(score(forest, values)[:, :2], [[1, 1], [0, 0], [1, 1]] + [[0, 1]] * 6)


@pytest.mark.parametrize("score", [walked, marched, swept])
def test_a_feature_may_be_a_number_to_one_tree_and_a_category_to_another(score):
    forest = stumps([(1.5, 0, 0, 0), (np.nan, 0, 0, 1)] * 4, [(1, 1)])
    values = np.array([[0, 1, 2, 9, np.nan]]).T
    np.testing.assert_array_equal(score(forest, values)[:, :2], [[0, 0], [0, 1], [1, 0], [1, 0], [0, 0]])


def test_a_few_levels_of_a_huge_category_get_no_table_of_bits():
    forest = stumps([(np.nan, 0, 0, 1)] * 8, [(10**6, 1)])
    assert forest.sweep_plan is None
    assert forest.packed is None
    np.testing.assert_array_equal(forest(np.array([[3.0], [1e6]] * 50))[:, 0], [0, 1] * 50)


@pytest.mark.parametrize("trees", [2, 20])
def test_trees_that_never_split(trees):
    forest = ExtraTrees(trees=trees).fit(sample_of(np.zeros(4), [0, 0, 0, 1]), run())
    np.testing.assert_allclose(forest(np.ones((50, 1))), [[0.75, 0.25]] * 50)


def test_more_rows_than_one_pass_holds():
    values = np.random.default_rng(0).random((700, 300))
    forest = ExtraTrees(trees=3).fit(sample_of(values[:200], np.arange(200) % 2), run())
    np.testing.assert_array_equal(marched(forest, values), walked(forest, values))


def test_a_column_with_more_cuts_than_a_byte_holds():
    values = np.random.default_rng(0).random((2000, 1))
    forest = ExtraTrees(trees=50, max_depth=6).fit(sample_of(values, np.arange(2000) % 2), run())
    assert len(forest.sweep_plan.cuts) > 1000
    np.testing.assert_array_equal(swept(forest, values), walked(forest, values))


def test_a_batch_shares_its_blanks_as_one_row_does():
    values, labels, _ = mixed((300, 100))
    trees = [C45().fit(sample_of(values[first::2, :3], labels[first::2]), run()) for first in (0, 1)]
    forest = joined(trees, [0.5, 0.5], [0, 0])
    for rows in (values[:, :3].copy(), np.nan_to_num(values[:, :3])):
        np.testing.assert_array_equal(forest(rows), walked(forest, rows))


def test_ranks_among_any_number_of_cuts():
    values = np.arange(-1.0, 80, 0.5)[:, None]
    for count in range(70):
        cuts, ranks = np.arange(count + 1.0), np.empty(values.shape, np.uint16)
        bin_rows(values, np.array([False]), np.array([0, count + 1]), cuts, ranks)
        np.testing.assert_array_equal(ranks, np.searchsorted(cuts[:count], values))
