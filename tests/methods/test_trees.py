import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from ballast.kernels.grow import ROWS_IN_CACHE
from ballast.kernels.nodes import LEAF
from ballast.methods.learners.cart import Cart
from ballast.methods.learners.forests import ExtraTrees, RandomForest
from ballast.methods.run import Run
from tests.support import blobs, mixed, run, sample_of


def splits(forest):
    return forest.nodes[forest.nodes["feature"] != LEAF]


@pytest.mark.parametrize("counts", [(700, 300), (400, 300, 300)])
@pytest.mark.parametrize("blanks", [0, 0.2])
def test_cart_grows_scikit_learns_tree(counts, blanks):
    values, labels = blobs(counts)
    rng = np.random.default_rng(1)
    values = values.astype(np.float32).astype(np.float64)  # scikit-learn reads float32
    values[rng.random(values.shape) < blanks] = np.nan
    weights = rng.integers(512, 2048, len(labels)) / 1024  # exact sums, or scikit-learn splits some pure nodes
    ours = Cart(max_depth=4).fit(sample_of(values, labels, weights=weights), run())
    theirs = DecisionTreeClassifier(max_depth=4, random_state=0).fit(values, labels, sample_weight=weights)
    assert len(ours.nodes) == theirs.tree_.node_count
    np.testing.assert_allclose(ours(values), theirs.predict_proba(values), atol=1e-12)
    assert ours.nodes["threshold"][0] == pytest.approx(theirs.tree_.threshold[0])


def test_min_leaf_is_scikit_learns():
    values, labels = blobs((700, 300))
    ours = Cart(min_leaf=60).fit(sample_of(values, labels), run())
    theirs = DecisionTreeClassifier(min_samples_leaf=60).fit(values, labels)
    np.testing.assert_allclose(ours(values), theirs.predict_proba(values), atol=1e-12)


def test_thresholds_are_in_the_columns_units_and_nodes_keep_class_weights():
    tree = Cart().fit(sample_of([1e9 + 1, 1e9 + 2, 1e9 + 5, 1e9 + 6], [0, 0, 1, 1], weights=[0.5, 0.5, 1, 2]), run())
    assert tree.nodes["threshold"][0] == 1e9 + 3.5
    assert tree.weights.tolist() == [[1, 3], [1, 0], [0, 3]]


def test_neighbouring_and_huge_floats_are_told_apart():
    values = np.array([[-1.7e308], [1.0], [np.nextafter(1.0, 2)], [1.6e308], [1.7e308]])
    assert Cart().fit(sample_of(values, [1, 0, 1, 0, 1]), run())(values)[:, 1].tolist() == [1, 0, 1, 0, 1]


@given(st.integers(0, 10_000))
def test_a_category_is_split_into_the_best_subset(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(6, size=120)
    labels = (rng.random(120) < rng.uniform(0.1, 0.9, 6)[codes]).astype(int)

    def impurity(left):
        return sum(labels[side].sum() * (1 - labels[side].mean()) for side in (left, ~left) if side.any())

    best = min(impurity(np.isin(codes, subset)) for n in (1, 2, 3) for subset in itertools.combinations(range(6), n))
    scores = Cart(max_depth=1).fit(sample_of(codes, labels, [6]), run())(codes[:, None].astype(float))[:, 1]
    assert impurity(scores == scores[0]) == pytest.approx(best)


def test_more_than_255_levels_and_thresholds():
    codes = np.tile(np.arange(1000.0), 2)[:, None]
    labels = (codes[:, 0] % 2).astype(int)
    by_level = Cart().fit(sample_of(codes, labels, [1000]), run())
    by_threshold = Cart().fit(sample_of(codes, labels), run())
    assert (len(splits(by_level)), len(splits(by_threshold))) == (1, 999)
    for tree in (by_level, by_threshold):
        assert (tree(codes)[:, 1] == labels).all()


def test_a_rare_class_in_the_tail_of_a_large_table_keeps_its_own_bins():
    values = np.arange(50_000.0)[:, None]
    labels = (values[:, 0] >= 49_980).astype(int)
    assert Cart().fit(sample_of(values, labels), run())(values)[:, 1].round().tolist().count(1) in (19, 20)


def test_being_blank_can_itself_decide():
    tree = Cart().fit(sample_of([1, 2, 3, np.nan, np.nan], [0, 0, 0, 1, 1]), run())
    assert tree(np.array([[np.nan], [1e300], [-5.0]]))[:, 1].tolist() == [1, 0, 0]


@pytest.mark.parametrize("levels", [0, 3])
def test_a_blank_never_met_follows_most_rows(levels):
    tree = Cart().fit(sample_of([0, 1, 1, 1], [0, 1, 1, 1], [levels]), run())
    assert tree(np.array([[np.nan], [2.0]]))[:, 1].tolist() == [1, 1]


@given(st.integers(0, 10_000), st.sampled_from([Cart(), ExtraTrees(trees=3)]))
def test_full_trees_on_all_rows_recall_them(seed, learner):
    values, labels, levels = mixed((30, 12, 5), seed)
    values[:, 0] = np.random.default_rng(seed).normal(size=len(labels))  # so that no two rows are equal
    assert (learner.fit(sample_of(values, labels, levels), run(seed))(values).argmax(axis=1) == labels).all()


@pytest.mark.parametrize(
    ("ours", "theirs"), [(RandomForest, RandomForestClassifier), (ExtraTrees, ExtraTreesClassifier)]
)
def test_forests_are_as_good_and_as_large_as_scikit_learns(ours, theirs):
    (values, labels), (new_values, new_labels) = blobs((1200, 300), 9, 2), blobs((4000, 1000), 9, 2, seed=1)
    forest, peer = ours().fit(sample_of(values, labels), run()), theirs(random_state=0).fit(values, labels)
    for measure, allowed in ((roc_auc_score, 0.006), (brier_score_loss, 0.003)):
        expected = measure(new_labels, peer.predict_proba(new_values)[:, 1])
        assert measure(new_labels, forest(new_values)[:, 1]) == pytest.approx(expected, abs=allowed)
    assert len(forest.nodes) == pytest.approx(sum(tree.tree_.node_count for tree in peer.estimators_), rel=0.05)


def test_a_random_forest_bootstraps_and_extra_trees_draw_their_thresholds():
    sample = sample_of([0, 0, 0, 0, 0, 10, 10, 10, 10, 10], [0] * 5 + [1] * 5)
    forest, extra = RandomForest().fit(sample, run()), ExtraTrees(trees=300).fit(sample, run())
    assert set(splits(forest)["threshold"]) == {5.0}
    assert len(np.unique(forest.weights[forest.roots], axis=0)) > 3
    assert (extra.weights[extra.roots] == 5).all()
    np.testing.assert_allclose(np.quantile(splits(extra)["threshold"], [0.1, 0.5, 0.9]), [1, 5, 9], atol=0.8)


@pytest.mark.parametrize(
    ("columns", "tried"), [("all", 16), ("sqrt", 4), ("log2_plus_one", 5), (1, 1), (0.5, 8), (1.0, 16)]
)
def test_columns_a_split_sets_how_often_the_best_column_is_found(columns, tried):
    values, labels = blobs((100, 100), 16, gap=0.01)
    values[:, 7] = labels
    forest = RandomForest(columns=columns, max_depth=1, trees=2000).fit(sample_of(values, labels), run())
    assert (splits(forest)["feature"] == 7).mean() == pytest.approx(tried / 16, abs=0.025)


@given(st.integers(0, 10_000), st.sampled_from([2, 15, 16, 40]), st.sampled_from([Cart, ExtraTrees, RandomForest]))
def test_every_split_sends_rows_where_the_frozen_tree_does(seed, levels, kind):
    rng = np.random.default_rng(seed)
    values, labels, level_counts = mixed((60, 30, 10), seed, levels)
    values = np.hstack([rng.integers(4, size=(100, 30)), values])  # past one run of vector lanes
    learner = kind(min_leaf=int(rng.integers(1, 4)), max_depth=5, **{} if kind is Cart else {"trees": 1})
    tree = learner.fit(sample_of(values, labels, [0] * 30 + level_counts, rng.choice([0.5, 1, 2], 100)), run(seed))
    for node, weights in zip(tree.nodes, tree.weights, strict=True):
        if node["feature"] != LEAF:
            children = tree.weights[node["child"] : node["child"] + 2]
            np.testing.assert_allclose(children.sum(axis=0), weights, rtol=1e-5)
            assert children.sum(axis=1).min() > (learner.min_leaf - 1e-4 if learner.min_leaf > 1 else 0)
    leaves = np.flatnonzero(tree.nodes["feature"] == LEAF)
    tree.nodes["start"][leaves] = np.arange(len(leaves))
    reached = replace(tree, values=np.eye(len(leaves)), outputs=len(leaves))(values).T @ np.eye(3)[labels] > 0
    grown = tree.weights[leaves] > 0
    assert (reached >= grown).all() if kind is RandomForest else (reached == grown).all()


@pytest.mark.parametrize("levels", [0, 2, 40])
@pytest.mark.parametrize("place", [0, 34])
def test_extra_trees_keep_the_purest_of_their_random_cuts(levels, place):
    rng = np.random.default_rng(0)
    values, labels = rng.normal(size=(70_000, 35)), (np.arange(70_000) < 2000).astype(int)  # more than 16 bits count
    values[:, place] = np.where(labels, np.nan, 1.0)
    level_counts = [levels * (column == place) for column in range(35)]
    forest = ExtraTrees(trees=4, columns="all").fit(sample_of(values, labels, level_counts), run())
    assert splits(forest)["feature"].tolist() == [place] * 4


def test_extra_trees_weigh_rows_when_they_choose_a_cut():
    values, labels = [[0, 0], [1, 0], [0, 1], [1, 1]], [0, 0, 0, 1]
    for weights, best in (([1, 0.1, 5, 1], 0), ([1, 5, 0.1, 1], 1)):
        forest = ExtraTrees(trees=20, columns="all", max_depth=1).fit(sample_of(values, labels, None, weights), run())
        assert set(splits(forest)["feature"]) == {best}


@pytest.mark.parametrize("learner", [Cart(max_depth=2), ExtraTrees(trees=2, columns="all")])
def test_trees_grown_in_one_call_are_those_grown_one_by_one(learner):
    rng = np.random.default_rng(0)
    values, labels, levels = mixed((200, 100, 50))
    if isinstance(learner, ExtraTrees):  # one cut is possible, so chance decides nothing
        values, levels = values[:, :1] > 0, [0]
    sample = sample_of(values, labels, levels, rng.uniform(0.5, 2, 350))
    places = rng.integers(350, size=(6, 300))
    one_by_one = [learner.fit(sample.take(own), run())(sample.values) for own in places]
    np.testing.assert_allclose(learner.fit_mean(sample, places, run())(sample.values), np.mean(one_by_one, axis=0))


def test_a_large_forest_shows_progress_and_its_batches_weigh_by_their_trees(monkeypatch):
    monkeypatch.setattr("ballast.methods.learners.tree.ROWS_A_BATCH", 400)
    steps, sample = [], sample_of(*blobs((70, 30)))
    forest = RandomForest(trees=10).fit(sample, Run((0,), on_progress=steps.append))
    assert len(steps) == 3
    leaves = forest.nodes[forest.nodes["feature"] == LEAF]
    np.testing.assert_allclose(forest.values[leaves["start"]].sum(axis=1), 0.1)


def test_a_tree_too_large_for_the_cache_still_fits_every_row():
    values = np.random.default_rng(0).integers(40, size=(ROWS_IN_CACHE + 5000, 3)).astype(float)
    labels = (values @ [1, 2, 3] % 11 < 2).astype(int)
    np.testing.assert_array_equal(Cart().fit(sample_of(values, labels), run())(values).argmax(axis=1), labels)
