from dataclasses import replace

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ballast.methods.learners.design import design
from ballast.methods.learners.gradient_boosting import GradientBoosting
from ballast.methods.learners.logistic import Logistic
from tests.support import blobs, mixed, run, sample_of


@pytest.mark.parametrize("counts", [(1500, 500), (900, 700, 400)])
@pytest.mark.parametrize("levels", [3, 70])
@pytest.mark.parametrize("stopping", [False, True])
def test_frozen_boosting_gives_lightgbms_probabilities(counts, levels, stopping):
    values, labels, level_counts = mixed(counts, levels=levels)
    values[:, 0] = np.nan_to_num(values[:, 0])  # so that this column's blanks are first met in scoring
    sample = sample_of(values, labels, level_counts)
    if stopping:
        sample = replace(sample.take(np.arange(1500)), stopping=sample.take(np.arange(1500, 2000)))
    booster, frozen = GradientBoosting().boost(sample, run()), GradientBoosting().fit(sample, run())
    assert frozen.inner.nodes["count"].any()
    new = mixed(counts, seed=5, levels=levels)[0]
    split = frozen.inner.nodes[(frozen.inner.nodes["branches"] > 0) & (frozen.inner.nodes["count"] == 0)][:500]
    new[np.arange(len(split)), split["feature"]] = np.minimum(split["threshold"], 1e9)
    for rows in (new, new[:7]):
        expected = booster.predict(rows)
        np.testing.assert_allclose(frozen(rows)[:, 1] if expected.ndim == 1 else frozen(rows), expected, atol=1e-12)


def test_boosting_with_nothing_to_split_gives_the_prevalence():
    sample = sample_of(np.ones(40), [0] * 30 + [1] * 10)
    np.testing.assert_allclose(GradientBoosting().fit(sample, run())(np.ones((1, 1))), [[0.75, 0.25]])


def test_boosting_goes_on_only_while_the_stopping_rows_gain():
    values = np.random.default_rng(0).random((2000, 2))
    assert rounds(sample_of(*blobs((1500, 500), gap=1e-9))) == 100
    assert 100 < rounds(sample_of(values, (values // 0.25).sum(axis=1) % 2)) < 2000


def rounds(sample):
    sample = replace(sample.take(np.arange(1500)), stopping=sample.take(np.arange(1500, 2000)))
    return len(GradientBoosting().fit(sample, run()).inner.roots)


@pytest.mark.parametrize("positive", [0, 1])
def test_a_monotonic_column_moves_the_positive_class_one_way(positive):
    values = np.random.default_rng(0).uniform(-3, 3, (2000, 1))
    sample = replace(sample_of(values, np.sin(3 * values[:, 0]) > 0), positive=positive)
    grid = np.linspace(-3, 3, 200)[:, None]
    assert np.diff(GradientBoosting().fit(sample, run())(grid)[:, positive]).min() < -0.1
    steps = np.diff(GradientBoosting(monotonic={"x0": "increasing"}).fit(sample, run())(grid)[:, positive])
    assert steps.min() >= 0
    assert steps.sum() > 0.03


@pytest.mark.parametrize("counts", [(300, 100), (200, 100, 50)])
@pytest.mark.parametrize("levels", [3, 60])
def test_frozen_logistic_gives_scikit_learns_probabilities(counts, levels):
    values, labels, level_counts = mixed(counts, levels=levels)
    sample = sample_of(values, labels, level_counts)
    matrix = design(sample).matrix
    expected = Logistic().regress(matrix, sample, run()).predict_proba(matrix)
    np.testing.assert_allclose(Logistic().fit(sample, run())(values), expected, atol=1e-12)


def test_logistic_is_the_usual_scaled_one_hot_pipeline():
    values, labels = blobs((300, 100, 60))
    values[:, 0] *= 1000
    values[:, 3] = np.floor(values[:, 3]) % 4
    columns = make_column_transformer((StandardScaler(), [0, 1, 2]), (OneHotEncoder(), [3]))
    peer = make_pipeline(columns, LogisticRegression(C=0.1)).fit(values, labels)
    ours = Logistic(l2=10).fit(sample_of(values, labels, [0, 0, 0, 4]), run())
    np.testing.assert_allclose(ours(values), peer.predict_proba(values), atol=1e-6)


def test_logistic_reads_a_level_it_never_met_as_a_blank_and_survives_huge_values():
    sample = sample_of([[0, 1e-3], [0, 2e-3], [np.nan, 3e-3], [np.nan, 4e-3]], [0, 0, 1, 1], [2, 0])
    scores = Logistic().fit(sample, run())(np.array([[1, 0.0], [np.nan, 0.0], [0, 0.0], [0, 1.7e308]]))
    assert scores[0, 1] == scores[1, 1] > scores[2, 1]
    assert scores[3].tolist() == [0, 1]


def test_boosting_learns_rare_flags_in_a_large_table():
    """LightGBM drops a column that is seldom set among the rows by which it places its bins."""
    rng = np.random.default_rng(0)
    flagged = rng.permutation(40_000)[:750].reshape(30, 25)
    values = np.zeros((40_000, 30))
    values[flagged, np.arange(30)[:, None]] = 1
    model = GradientBoosting(trees=60, learning_rate=0.3).fit(sample_of(values, values.any(axis=1).astype(int)), run())
    assert (model(np.eye(30))[:, 1] > model(np.zeros((1, 30)))[0, 1]).all()
