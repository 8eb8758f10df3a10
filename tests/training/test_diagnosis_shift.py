from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from ballast.errors import InvalidInputError
from tests.diagnosing import SHIFTS, diagnose, random_split, shift_between, shifted
from tests.support import frame_of


@pytest.fixture(scope="module")
def first():
    return shifted(None)


def shifted_columns(difference):
    return [column.column for column in difference.columns if column.alarm]


@pytest.mark.parametrize("kind", SHIFTS)
def test_each_planted_shift_raises_its_own_alarm_alone(first, kind):
    shift = shift_between(first, shifted(kind, seed=1))
    assert shift.alarms == [f"{kind}_shift"]
    if kind == "covariate":
        assert shifted_columns(shift.all_rows) == ["x0"]
        assert shift.prior["c1"].alarm
    if kind == "rare_class":
        assert shifted_columns(shift.rare_class) == ["x2"]


@pytest.mark.parametrize("kind", [None, "prior", "concept"])
def test_a_wholly_shifted_column_that_tells_nothing_hides_no_other_shift(kind):
    shift = shift_between(shifted(None, seed=2), shifted(kind, seed=1).with_columns(pl.col("x2") + 50))
    assert shift.set_aside == ["x2"]
    assert set(shift.alarms) == {"covariate_shift", f"{kind or 'covariate'}_shift"}


def test_a_moved_border_is_concept_shift():
    assert "concept_shift" in shift_between(shifted(None, 5000), shifted("border", 5000, seed=1)).alarms


def test_random_splits_raise_alarms_no_more_often_than_stated():
    towns = np.random.default_rng(0).integers(200, size=600)
    frame = shifted(None, 600).with_columns(town=pl.Series([f"town {number}" for number in towns]))
    shifts = [shift_between(*random_split(frame, 0.7, seed), seed=seed, significance=0.1) for seed in range(20)]
    assert sum(bool(shift.alarms) for shift in shifts) <= 2


@pytest.mark.parametrize("copies", [3, 20])
def test_copies_do_not_fool_the_tests(copies):
    sides = [shifted(None, 300, seed) for seed in (0, 1)]
    plain, copied = shift_between(*sides), shift_between(*(pl.concat([side] * copies) for side in sides))
    assert copied.all_rows.columns == plain.all_rows.columns
    assert copied.all_rows.classifier.roc_auc < 0.6
    assert not copied.all_rows.alarm
    assert not copied.prior["c1"].alarm


def test_a_sure_but_trivial_shift_raises_no_alarm():
    rng = np.random.default_rng(0)
    sides = [frame_of(rng.normal(mean, size=(40_000, 1)), np.arange(40_000) % 2) for mean in (0, 0.08)]
    shift = shift_between(sides[0], sides[1].drop("y"))
    assert shift.all_rows.columns[0].p_value < 1e-6
    assert shift.alarms == []


def test_the_classifier_finds_a_shift_that_no_column_shows(first):
    shift = shift_between(first.with_columns(x2=pl.col("x1")), shifted(None, seed=1))
    assert (shift.alarms, shifted_columns(shift.all_rows)) == (["covariate_shift"], [])


def test_a_second_dataset_may_differ_in_columns_levels_and_blanks(first):
    every_third = pl.int_range(pl.len()) % 3 == 0
    other = shifted(None, seed=1).drop("y", "x0")
    other = other.with_columns(x1=pl.when(~every_third).then("x1"), x3=pl.col("x3").replace("level 0", "new"), note=1)
    shift = shift_between(first, other)
    assert (shift.missing_columns, shift.extra_columns, shift.prior, shift.concept) == (["x0"], ["note"], None, None)
    assert sorted(shifted_columns(shift.all_rows)) == ["x1", "x3"]


def test_a_new_class_is_prior_shift(first):
    other = shifted(None, seed=1).with_columns(y=pl.when(pl.int_range(pl.len()) < 60).then(pl.lit("c2")).otherwise("y"))
    shift = shift_between(first, other)
    assert (shift.alarms, shift.prior["c2"].rows) == (["prior_shift"], (0, 60))


@pytest.mark.parametrize(("kind", "split"), [(None, None), ("concept", "2024-03-24T08:00:00")])
def test_between_periods_neither_times_nor_ids_count_as_shift(first, kind, split):
    frame = pl.concat([first, shifted(kind, seed=1)]).with_row_index("id")
    times = pl.Series([datetime(2024, 1, 1) + timedelta(hours=hour) for hour in range(len(frame))])
    frame = frame.with_columns(at=times, paid=times + timedelta(days=2), day=pl.col("id") // 24)
    shift = shift_between(frame.sample(fraction=1, shuffle=True, seed=0), against={"column": "at", "split": split})
    assert (shift.rows, shift.split, shift.left_out) == ((2000, 2000), "2024-03-24T08:00:00", ["at", "paid", "day"])
    assert shift.alarms == ([] if kind is None else ["concept_shift"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.with_columns(x0=pl.lit("soon")), "against: Column 'x0', row 1"),
        (lambda frame: frame.with_columns(y=pl.col("y") + "!"), "against: column 'y' holds 'c0!'"),
        (lambda frame: frame.select("y", z="x0"), "a column in common"),
    ],
)
def test_a_second_dataset_that_cannot_be_compared_is_refused(first, change, message):
    with pytest.raises(InvalidInputError, match=message):
        shift_between(first, change(first))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (pl.col("y").replace("c1", "fraud"), "Only one of the two sets has 'c1', 'fraud'"),
        (pl.col("x0") + 50, "another kind of shift could go unseen"),
        (pl.col("x2") + 50, "Other kinds of shift were sought without 'x2'"),
    ],
)
def test_a_finding_says_when_the_sets_are_not_alike_enough_to_judge(change, words):
    findings = diagnose(shifted(None, 500), shifted(None, 500, seed=1).with_columns(change)).findings
    assert words in findings[0].text
