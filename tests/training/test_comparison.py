from collections import Counter
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ballast.errors import InvalidInputError
from ballast.methods.method import members
from ballast.methods.resamplers import Resampler
from ballast.metrics.report import METRIC_NAMES
from ballast.training.comparison.entries import judge
from ballast.training.comparison.request import ComparisonRequest, Metric
from ballast.training.comparison.schedule import MOST_PIECES, Size, schedule
from ballast.training.comparison.standings import complete_part, report_on
from ballast.training.fits import fit_fold
from tests.support import blobs, frame_of, mixed, problem_of


def comparison_of(datasets=1, **request):
    listed = [{"dataset": "d", "name": f"set {place}"} for place in range(datasets)]
    return ComparisonRequest.model_validate({"datasets": listed, **request})


def test_every_figure_can_rank_but_a_sum_and_a_test():
    assert set(METRIC_NAMES) - set(get_args(Metric)) == {"log_likelihood", "hosmer_lemeshow"}


def test_a_grid_is_every_combination_with_a_readable_label():
    grid = {"resampler.k": [3, 5], "resampler": ["smote", "adasyn"], "learner.pruned": [False]}
    recipes = comparison_of(recipes={"tree": {"learner": "c45", "grid": grid}, "plain": {}}).contenders()
    assert len(recipes) == 5
    one = recipes["tree (resampler.k=3, resampler=adasyn, learner.pruned=false)"]
    assert (one.resampler.name, one.resampler.k, one.learner.pruned) == ("adasyn", 3, False)


def test_a_grid_reaches_into_a_blend_and_leaves_defaults_free_to_follow():
    blend = {"ensemble": {"name": "voting", "members": ["knn", "cart"]}, "grid": {"ensemble.members.0.learner.k": [9]}}
    pruned = {"ensemble": "bagging", "grid": {"ensemble.prune": ["kappa"]}}
    first, second = comparison_of(recipes={"blend": blend, "pruned": pruned}).contenders().values()
    assert (first.ensemble.members[0].learner.k, second.ensemble.members) == (9, 100)


@pytest.mark.parametrize(
    ("grid", "words"),
    [
        ({"learner.prunned": [True]}, "prunned: there is no such field"),
        ({"learner.min_leaf": [2, 0]}, "learner.min_leaf=0"),
        ({"resampler.k": [3]}, "needs a 'resampler'"),
        ({"learner.min_leaf": [2, 2]}, "2 are called"),
        ({f"learner.{name}": list(range(1000)) for name in "abcde"}, "200 recipes"),
    ],
)
def test_a_bad_grid_is_refused(grid, words):
    with pytest.raises(InvalidInputError, match=words):
        comparison_of(recipes={"tree": {"learner": "c45", "grid": grid}}).contenders()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(1, 300), st.integers(4, 9)), min_size=1, max_size=20),
    st.integers(1, 40),
    st.integers(0, 64),
)
def test_every_fit_is_scheduled_once_and_workers_have_enough_pieces(shapes, recipes, workers):
    sizes = [Size(fits, fits * 10**digits) for fits, digits in shapes]
    pieces, done = schedule(sizes, recipes, workers), Counter()
    for block in (block for piece in pieces for block in piece):
        assert block.part < sizes[block.dataset].fits
        for recipe in block.recipes:
            done[block.dataset, recipe] += len(range(block.part, sizes[block.dataset].fits, block.parts))
    assert done == {(place, recipe): size.fits for place, size in enumerate(sizes) for recipe in range(recipes)}
    assert min(workers, recipes) <= len(pieces) <= 2 * MOST_PIECES


def test_sharing_a_folds_preparation_changes_no_score():
    frame, shared = frame_of(*mixed((120, 30))), {}
    recipes = [{"resampler": name, "learner": "cart"} for name in members(Resampler)]
    recipes += [{"ensemble": {"name": "bagging", "members": 2, "resampler": name}} for name in ("enn", "smote")]
    recipes += [{"learner": name, "class_weights": "balanced"} for name in ("id3", "c45", "knn", "logistic")]
    problems = [problem_of(frame, recipe=recipe) for recipe in recipes]
    alone = [fit_fold(problem, 0, lambda done: None)["test_scores"] for problem in problems]
    for problem, scores in [*zip(problems, alone, strict=True)] * 2:
        assert np.array_equal(fit_fold(replace(problem, samples=shared), 0, lambda done: None)["test_scores"], scores)
    (sample,) = shared.values()
    assert sample.memo
    assert sample.pool.memo


def on_one_table(frame, ignored, validation, metric="roc_auc"):
    """The tests between models that each go without some of the columns."""
    comparison, recipe, outcomes = comparison_of(metric=metric), {"learner": "naive_bayes", "calibration": "none"}, []
    problem = problem_of(frame, recipe=recipe, validation=validation)
    for columns in ignored:
        values = problem.values.copy()
        values[:, columns] = 0
        own = replace(problem, population=replace(problem.population, values=values))
        folds = [fit_fold(own, index, lambda done: None) for index in range(own.plan.fold_count)]
        outcomes.append(judge(comparison, own, folds))
    return report_on(comparison, list("abc"[: len(ignored)]), [outcomes]).tests


def twins(seed, counts=(120, 40), gap=1.0):
    """Two columns that are equally useful."""
    values, labels = blobs(counts, columns=2, gap=0, seed=seed)
    return frame_of(values + gap * labels[:, None], labels)


@pytest.mark.parametrize(
    ("validation", "method"),
    [({"name": "kfold", "repeats": 3}, "corrected_resampled_t"), ("holdout", "corrected_jackknife_t")],
)
def test_equally_good_recipes_are_seldom_called_different_and_a_better_one_is(validation, method):
    found = [on_one_table(twins(seed), [[0], [1]], validation) for seed in range(30)]
    assert {tests.method for tests in found} == {method}
    assert sum(tests.pairs[0].better is not None for tests in found) <= 4
    for metric in ("roc_auc", "log_loss"):
        clear = on_one_table(twins(0, (400, 150), gap=2), [[0, 1], []], validation, metric)
        assert clear.pairs[0].better == "b"
        assert "'b' ranks first and is significantly better than 'a'" in clear.summary


def test_folds_without_the_rare_class_are_tested_by_rows():
    tests = on_one_table(twins(0, (100, 4)), [[0], [1]], "kfold")
    assert (tests.method, tests.pairs[0].better) == ("corrected_jackknife_t", None)


def over_tables(figures, metric="brier"):
    """NaN is a failed entry."""
    usual = dict.fromkeys(METRIC_NAMES, 0.5) | {"hosmer_lemeshow": None}
    outcomes = [
        [{"result": {"error": "no"} if np.isnan(own) else {"metrics": usual | {metric: own}}} for own in row]
        for row in figures
    ]
    return report_on(comparison_of(len(figures), metric=metric), list("abcde"[: len(figures[0])]), outcomes)


@pytest.mark.parametrize("recipes", [2, 5])
def test_over_datasets_equally_good_recipes_are_seldom_called_different(recipes):
    rng = np.random.default_rng(0)
    reports = [over_tables(rng.random((12, recipes))) for _ in range(100)]
    assert sum(any(pair.better for pair in report.tests.pairs) for report in reports) <= 9


@pytest.mark.parametrize(("metric", "order"), [("brier", "abc"), ("roc_auc", "cba")])
def test_the_ranking_follows_the_metrics_direction(metric, order):
    report = over_tables(np.random.default_rng(0).random((20, 3)) / 10 + [0.1, 0.3, 0.5], metric)
    assert [(own.recipe, own.rank, own.mean_rank) for own in report.ranking] == [
        *zip(order, (1, 2, 3), (1, 2, 3), strict=True)
    ]
    assert all(own.interval.low < own.score < own.interval.high for own in report.ranking)
    assert [(pair.better, pair.wins) for pair in report.tests.pairs] == [(order[0], 20), (order[0], 20), (order[1], 20)]


def test_a_failure_leaves_out_as_little_as_it_can():
    figures = np.random.default_rng(0).random((10, 4))
    figures[3, 0] = figures[1:, 2] = np.nan
    report = over_tables(figures)
    assert report.ranked_datasets == [f"set {place}" for place in range(10) if place != 3]
    assert (report.ranking[-1].recipe, report.ranking[-1].rank, report.ranking[-1].failures) == ("c", None, 9)
    assert "'c', 'set 3'" in report.tests.summary
    assert [len(kept) for kept in complete_part(np.full((2, 3), np.nan))] == [0, 0]


def test_expected_cost_compares_only_by_one_matrix():
    def contenders(**recipe):
        return comparison_of(metric="expected_cost", recipes={"own": recipe}).contenders()

    weights, decision = {"class_weights": [{"c1": 2}, {"c1": 50}]}, {"name": "costs", "matrix": {"c1": {"c0": 9}}}
    assert len(contenders(decision=decision, grid=weights)) == 2
    for recipe in ({"grid": weights}, {"decision": decision, "grid": {"decision.matrix.c1.c0": [2, 50]}}):
        with pytest.raises(InvalidInputError, match="different costs"):
            contenders(**recipe)
