"""What holds for every method. New ones are found and tested without being listed."""

import inspect
import io

import joblib
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballast.methods.blends import Blend
from ballast.methods.decisions import Decision
from ballast.methods.decompositions import Decomposition
from ballast.methods.discretizers import Discretizer
from ballast.methods.ensembles import Ensemble
from ballast.methods.learners import Learner
from ballast.methods.method import members
from ballast.methods.pruners import Pruner
from ballast.methods.resamplers import Resampler
from ballast.methods.selectors import Selector
from ballast.methods.validations import Validation
from ballast.scoring.model import Model
from tests.support import blobs, frame_of, mixed, problem_of, run, sample_of, score, train

FAMILIES = {"resampler": Resampler, "learner": Learner, "ensemble": Ensemble, "decomposition": Decomposition}
SMALL = {"members": 6, "trees": 15, "rounds": 3, "effort": 0.01}


def small(family, name):
    if issubclass(method := members(family)[name], Blend):
        return {"name": name, "members": [{"name": "cart", "max_depth": 3}, "naive_bayes"]}
    return {"name": name} | {key: value for key, value in SMALL.items() if key in method.model_fields}


RECIPES = [
    pytest.param({"learner": {"name": "cart", "max_depth": 3}} | {role: small(family, name)}, id=name)
    for role, family in FAMILIES.items()
    for name in members(family)
]
TABLES = {
    "two classes": frame_of(*mixed((150, 40))),
    "many classes": frame_of(*mixed((90, 60, 30, 20))),
    "only categories": frame_of(*mixed((150, 40))).select("x3", "x4", "y"),
    "tiny classes": frame_of(*mixed((40, 30, 2, 1))),
    "columns that barely vary": frame_of(*mixed((150, 40))).with_columns(
        constant=1, blank=None, once=pl.when(pl.int_range(pl.len()) == 0).then(7.0)
    ),
}


def is_plain(value):
    if isinstance(value, dict):
        return all(type(key) is str and is_plain(item) for key, item in value.items())
    if isinstance(value, list):
        return all(map(is_plain, value))
    return (
        value is None
        or type(value) in (str, int, float, bool)
        or (type(value) is np.ndarray and not value.dtype.hasobject)
    )


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("table", TABLES)
def test_a_model_is_sound_repeatable_and_plain(recipe, table):
    frame = TABLES[table]
    result, again = (train(frame, recipe=recipe, validation={"name": "kfold", "folds": 3}) for _ in range(2))
    probabilities = score(result.model, frame)
    assert ((probabilities > 0) & (probabilities < 1)).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert again.report == result.report
    assert result.held_out["row"].to_list() == list(range(len(frame)))

    assert is_plain(result.model.to_plain())
    file = io.BytesIO()
    joblib.dump(again.model.to_plain(), file)
    file.seek(0)
    loaded = Model.from_plain(joblib.load(file))
    np.testing.assert_array_equal(score(loaded, frame), probabilities)
    np.testing.assert_allclose(score(loaded, frame[5]), probabilities[5:6], rtol=1e-12)


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.slow
def test_it_finds_a_real_signal_and_none_in_noise(recipe):
    assert train(frame_of(*blobs((200, 100, 60), gap=4)), recipe=recipe).report.metrics.roc_auc > 0.8
    noise = [train(frame_of(*blobs((300, 30), gap=1e-9, seed=seed)), recipe=recipe) for seed in range(3)]
    assert [len(result.held_out) for result in noise] == [330] * 3
    assert np.mean([result.report.metrics.roc_auc for result in noise]) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("resampler", members(Resampler).values())
def test_origin_weight_group_and_time_stay_with_their_rows(resampler):
    values, labels, levels = mixed((80, 30, 12))
    weights = np.random.default_rng(0).uniform(0.5, 2, len(labels))
    sample = sample_of(values, labels, levels, weights)
    result = resampler().apply(sample.regrouped(np.array([0, -1, 1]), ("a", "b")), run())
    source = result.origins - 1000
    assert result.class_counts.all()
    assert (result.weights == weights[source]).all()
    assert (result.groups == sample.groups[source]).all()
    assert (result.times == sample.times[source]).all()
    np.testing.assert_array_equal(result.values[~result.synthetic], values[source[~result.synthetic]])


@pytest.mark.parametrize("learner", members(Learner).values())
@pytest.mark.parametrize("labels", [[0, 2] * 10, [1] * 20])
def test_a_learner_copes_with_a_class_that_its_rows_lack(learner, labels):
    sample = sample_of(np.arange(20), labels, classes=3)
    scores = learner().fit(sample, run())(sample.values)
    np.testing.assert_allclose(scores[:, sorted(set(labels))].sum(axis=1), 1)


@given(st.data())
@pytest.mark.slow
def test_any_recipe_works_on_any_small_table(data):
    recipe = {
        role: small(family, name)
        for role, family in FAMILIES.items()
        if (name := data.draw(st.sampled_from([*members(family)] + [None] * (role != "learner"))))
    }
    if "ensemble" in recipe and "resampler" in members(Ensemble)[recipe["ensemble"]["name"]].model_fields:
        recipe["ensemble"]["resampler"] = data.draw(st.sampled_from([None, *members(Resampler)]))
    recipe["calibration"] = data.draw(st.sampled_from(["auto", "sigmoid", "isotonic", "none"]))
    counts = [12, *data.draw(st.lists(st.integers(2, 30), min_size=1, max_size=3))]
    frame = frame_of(*mixed(counts, seed=data.draw(st.integers(0, 100))))
    validation = data.draw(st.sampled_from(["holdout", {"name": "kfold", "folds": 2}]))
    np.testing.assert_allclose(score(train(frame, recipe=recipe, validation=validation).model, frame).sum(axis=1), 1)


@pytest.mark.parametrize("family", [*FAMILIES.values(), Validation, Decision, Discretizer, Pruner, Selector])
def test_every_method_and_parameter_is_described(family):
    for name, method in members(family).items():
        assert inspect.cleandoc(method.__dict__["__doc__"]), name
        for parameter, field in method.model_fields.items():
            assert parameter == "name" or field.description, f"{name}.{parameter}"


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_fit_leaves_the_rows_as_they_were(recipe):
    problem = problem_of(TABLES["many classes"], recipe=recipe)
    sample = problem.sample(np.arange(len(problem.values)))
    problem.plan.training.recipe.fit(sample, run())
    np.testing.assert_array_equal(sample.pool.values, problem.values)
