import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale

from ballast.kernels.rough_sets import in_lower_approximation
from ballast.training.diagnosis import kinds as kinds_module
from ballast.training.diagnosis.disjuncts import disjuncts
from ballast.training.diagnosis.kinds import kinds
from ballast.training.diagnosis.leaks import leaks
from ballast.training.diagnosis.learning_curve import learning_curve
from ballast.training.diagnosis.overlap import overlap
from ballast.training.diagnosis.picture import picture
from ballast.training.diagnosis.recipes import REMEDIES
from ballast.training.leaks import telling_columns
from tests.diagnosing import case_of, diagnose, easy, flipped, kinds_found, overlapping
from tests.support import blobs, frame_of, mixed, public_file, run, train


def noisy_case(name):
    return case_of(public_file(f"data/keel/noisy/{name}-BI.dat"), target="class")


def test_f1_agrees_with_a_case_worked_by_hand():
    frame = pl.DataFrame({"a": [1, 3, 1, 3, 5, 9], "b": [0, 4, 4, 0, 2, 4], "y": [*"nnnnpp"]})
    found = overlap(case_of(frame), run())["p"]
    assert found.fisher_ratios == pytest.approx({"a": (7 - 2) ** 2 / (4 + 1), "b": (3 - 2) ** 2 / (1 + 4)})
    assert found.f1 == pytest.approx(5)


def test_kinds_and_n3_agree_with_an_independent_search():
    values, labels = blobs((300, 60, 30), gap=2.5)
    alike = labels[NearestNeighbors().fit(scale(values)).kneighbors()[1]] == labels[:, None]
    case = case_of(frame_of(values, labels))
    for label, own in enumerate(kinds(case, run()).values()):
        shares = np.bincount(alike[labels == label].sum(axis=1), minlength=6) / own.examined
        expected = shares[0], shares[1], shares[2:4].sum(), shares[4:].sum()
        assert (own.outlier, own.rare, own.borderline, own.safe) == pytest.approx(expected)
        assert own.redundant == (None if label else pytest.approx(shares[5]))
    assert overlap(case, run())["c2"].nearest_neighbour_error == pytest.approx(1 - alike[labels == 2, 0].mean())


def test_neither_sampling_nor_copies_make_rare_rows_look_safer(monkeypatch):
    frame = frame_of(*blobs((3000, 60), gap=2.5))
    whole = kinds(case_of(frame), run())["c1"]
    assert kinds(case_of(pl.concat([frame] * 3)), run())["c1"] == whole
    monkeypatch.setattr(kinds_module, "MOST_COMPARISONS", 0)
    thinned = kinds(case_of(frame), sampled := run())
    assert (thinned["c0"].examined, thinned["c1"]) == (140, whole)
    assert "140 rows of 'c0'" in sampled.journal.warnings[0]


@pytest.mark.parametrize("size", ["600-5", "800-7"])
@pytest.mark.parametrize("shape", ["03subcl5", "04clover5z", "paw02a"])
def test_the_unsafe_share_rises_with_the_disturbance(shape, size):
    cases = [noisy_case(f"{shape}-{size}-{level}") for level in (0, 30, 50, 60, 70)]
    shares = [kinds(case, run())[case.classes[case.rare]].unsafe for case in cases]
    assert shares[0] < shares[1] < shares[2] < shares[4]
    assert shares[1] < shares[3]


def test_undisturbed_paw_shows_its_three_regions():
    case = noisy_case("paw02a-600-5-0")
    found = disjuncts(case, run())[case.classes[case.rare]]
    assert ([cluster.rows for cluster in found.clusters], found.scattered) == ([34, 33, 33], 0)


def test_planted_disjuncts_are_found_with_their_sizes():
    centres = np.repeat([[0, 0], [9, 0], [-9, 0], [0, 9]], [1500, 80, 30, 8], axis=0)
    values = centres + np.random.default_rng(0).normal(size=centres.shape)
    report = diagnose(frame_of(values, centres.any(axis=1).astype(int)))
    clusters = report.disjuncts["c1"].clusters
    assert [cluster.rows for cluster in clusters] == [80, 30, 8]
    assert [centres[cluster.central_row].tolist() for cluster in clusters] == [[9, 0], [-9, 0], [0, 9]]
    assert report.disjuncts["c0"].count == 1
    assert "disjuncts" in kinds_found(report)


def test_an_easy_clean_table_has_no_findings():
    report = diagnose(frame_of(*easy()))
    assert report.findings == []
    assert (report.imbalance["c1"].rows, report.imbalance["c1"].ratio) == (100, 10)


def test_planted_overlap_is_found_and_not_taken_for_noise():
    reports = [diagnose(overlapping(share)) for share in (0, 0.25, 0.5, 0.75, 1)]
    for less, more in pairwise(reports):
        assert less.kinds["c1"].unsafe < more.kinds["c1"].unsafe
        assert less.overlap["c1"].f1 > more.overlap["c1"].f1
        assert kinds_found(more)[0] == "overlap"
        assert "noise" not in kinds_found(more)
    assert "overlap" not in kinds_found(reports[0])


def test_flipped_labels_are_found_by_their_offsets():
    frame, wrong = flipped(0.03)
    report = diagnose(pl.concat([frame.head(7).with_columns(y=pl.lit(None, pl.String)), frame]))
    suspects = {suspect.row - 7 for own in report.mislabelled.values() for suspect in own.suspects}
    assert len(suspects & wrong) >= 0.9 * len(suspects | wrong)
    assert kinds_found(report)[0] == "noise"
    assert "overlap" not in kinds_found(report)


def test_more_rows_help_only_where_the_curve_still_rises():
    values = np.random.default_rng(0).normal(size=(6000, 12))
    intricate = frame_of(values[:800], (values[:800].sum(axis=1) > 3.5).astype(int))
    simple = frame_of(values[:, :1], (values[:, 0] + values[:, 1] > 1.5).astype(int))
    rising, flat = (learning_curve(case_of(frame), run())["c1"] for frame in (intricate, simple))
    assert (rising.more_rows_would_help, flat.more_rows_would_help) == (True, False)
    assert [point.rows for point in flat.points] == pytest.approx([600, 1200, 2400, 4800], abs=2)


def test_a_leak_and_an_id_are_named():
    frame = frame_of(*mixed((300, 60))).with_row_index("id").with_columns(refund=pl.col("y") == "c1")
    report = diagnose(frame)
    assert (report.leaks.ids, report.leaks.giveaways) == (["id"], {"refund": 1})
    assert report.findings[0].kind == "leak"
    assert "'refund'" in report.findings[0].text


def test_duplicates_are_counted_with_the_same_and_with_conflicting_labels():
    frame = frame_of(*blobs((300, 60))).sort("y")
    frame = pl.concat([frame, frame.tail(20), frame.head(2).with_columns(y=pl.lit("c1"))])
    rare = leaks(case_of(frame), run()).duplicates["c1"]
    assert (rare.same_label, rare.copies, rare.conflicting, rare.conflicts) == (20, 20, 2, [(380, 0), (381, 1)])


def test_the_projection_is_the_principal_components():
    values, labels = blobs((200, 40), gap=4)
    points = picture(case_of(frame_of(values, labels)), run()).plots[0].points
    assert np.abs([(point.x, point.y) for point in points]) == pytest.approx(
        np.abs(PCA(2).fit_transform(scale(values)))
    )


def test_evolved_formulas_give_the_points_and_show_a_fracture():
    def table(seed, column):
        values = np.random.default_rng(seed).uniform(-1, 1, (400, 6))
        frame = frame_of(values, (values[:, 0] * values[:, column] > 0.3).astype(int))
        return frame.rename({"x0": 'net "pay"'})

    first, second = table(0, 1), table(1, 2)
    plain, evolved = (
        picture(case_of(first, second, picture=way), run()) for way in ("principal_components", "evolved")
    )
    assert evolved.plots[0].quality > max(0.8, plain.plots[0].quality + 0.3, evolved.plots[1].quality + 0.3)
    for frame, plot in zip((first, second), evolved.plots, strict=True):
        for point in plot.points[:20]:
            scaled = {name: (frame[point.row, name] - own.mean) / own.spread for name, own in evolved.scales.items()}
            names = {"z": scaled.get, "div": lambda a, b: a / b if abs(b) >= 0.001 else 1}
            assert [eval(formula, names) for formula in evolved.formulas] == pytest.approx([point.x, point.y])


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9), st.integers(0, 2)), min_size=1, max_size=30))
def test_the_lower_approximation_follows_its_definition(points):
    x, y, labels = np.array(points).T.copy()
    similar = (abs(x - x[:, None]) <= 2) & (abs(y - y[:, None]) <= 2)
    expected = ~(similar & (labels != labels[:, None])).any(axis=1)
    assert (in_lower_approximation(x * 1.0, y * 1.0, labels, 2.0) == expected).all()


def test_every_remedy_is_a_recipe_that_fits():
    frame = frame_of(*mixed((120, 30)))
    for recipe in (recipe for remedies in REMEDIES.values() for recipe in remedies):
        assert train(frame, recipe=recipe, validation="holdout").model.about["report"]["metrics"]["roc_auc"] > 0.6


def _awkward():
    rng, (values, labels, levels) = np.random.default_rng(0), mixed((60, 25, 2, 1))
    yield "tiny classes and blanks", frame_of(values, labels, levels)
    yield "only categories", frame_of(values[:, 3:], labels % 2, levels[3:])
    yield "four rows", pl.DataFrame({"x": [0.5, 1.5, 2.5, 0.1], "y": [*"abab"]})
    yield "constant where labelled", pl.DataFrame({"x": [1.5] * 30 + [2.5], "y": [*"aab"] * 10 + [None]})
    yield "all copies", pl.DataFrame({"x": [0.5, 1.5] * 30, "on": [True, False] * 30, "y": [*"ab"] * 30})
    yield "extreme numbers", frame_of(rng.choice([-1e308, 1e308, 1e-300, 0], (80, 2)), np.arange(80) % 2)
    yield "many classes", frame_of(*blobs([12] * 25))
    yield "wide", frame_of(rng.normal(size=(30, 1000)), np.arange(30) % 2)


@pytest.mark.parametrize("frame", [pytest.param(frame, id=name) for name, frame in _awkward()])
def test_an_awkward_table_gets_a_whole_report(frame):
    report = diagnose(frame, frame.reverse())
    json.dumps(report.model_dump(), allow_nan=False)
    assert set(report.kinds) == set(report.disjuncts) == set(frame["y"].drop_nulls())
    assert report.shift.alarms == []


@settings(max_examples=4)
@given(st.lists(st.integers(2, 40), min_size=2, max_size=4), st.integers(0, 99))
def test_shares_add_up_and_a_seed_fixes_the_report(counts, seed):
    frame, other = frame_of(*mixed(counts, seed)), frame_of(*mixed(counts[::-1], seed + 1))
    report = diagnose(frame, other, seed=seed)
    json.dumps(report.model_dump(), allow_nan=False)
    assert report == diagnose(frame, other, seed=seed)
    for own in report.kinds.values():
        assert own.safe + own.borderline + own.rare + own.outlier == pytest.approx(1)
    weights = [finding.weight for finding in report.findings]
    assert weights == sorted(weights, reverse=True)


def test_an_evolved_picture_of_categories_holds_on_new_rows_and_can_be_redrawn():
    def table(seed):
        codes = np.random.default_rng(seed).integers(8, size=(500, 12))
        return frame_of(codes.astype(float), ((codes[:, :3] % 2).sum(axis=1) >= 2).astype(int), [8] * 12)

    second = table(1)
    found = picture(case_of(table(0), second, picture="evolved"), run())
    assert found.plots[1].quality > 0.6
    for point in found.plots[1].points[:20]:
        row = second.row(point.row, named=True)
        names = {
            "woe": lambda column, label, row=row: found.evidence[f'woe("{column}", "{label}")'].get(row[column], 0),
            "div": lambda a, b: a / b if abs(b) >= 0.001 else 1,
        }
        assert [eval(formula, names) for formula in found.formulas] == pytest.approx([point.x, point.y])


def test_a_leak_of_one_class_among_many_is_named():
    frame = frame_of(*blobs((300, 150, 40), gap=1)).with_columns(refund=pl.col("y") == "c2")
    assert leaks(case_of(frame), run()).giveaways == {"refund": 1}


def test_tiny_classes_are_all_named_and_do_not_hide_the_overlap_of_a_larger_one():
    frame = (
        overlapping(0.5)
        .with_row_index()
        .with_columns(y=pl.when(pl.col("index") < 6).then(pl.format("tiny {}", pl.col("index") % 2)).otherwise("y"))
    )
    texts = {finding.kind: finding.text for finding in diagnose(frame.drop("index")).findings}
    assert texts["overlap"].startswith("'c1'")
    assert "'tiny 0'" in texts["lack_of_data"]
    assert "'tiny 1'" in texts["lack_of_data"]


@pytest.mark.parametrize("counts", [(9700, 300), (5700, 4000, 300)])
def test_a_measurement_that_shades_into_a_class_is_no_leak_but_an_inexact_step_is(counts):
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(len(counts)), counts)
    rare, size = labels == len(counts) - 1, len(labels)
    checked = rare | (rng.random(size) < 0.015)
    honest = {"marker": rng.normal(4.2 * rare), "deficit": -rng.poisson(np.where(rare, 13, 2))}
    leaking = {
        "checked": checked.astype(int),
        "refund": checked * rng.lognormal(2.0 * rare),
        "status": np.where(checked, 9, rng.integers(4, size=size)),
        "score": rng.normal(9.0 * rare),
        "erased": pl.Series(np.where(rare & (rng.random(size) < 0.5), np.nan, honest["marker"]), nan_to_null=True),
    }
    case = case_of(pl.DataFrame(honest | leaking | {"y": labels}))
    against_rest = replace(case.sample, labels=(case.sample.labels == case.rare).astype(int), classes=("a", "b"))
    assert set(telling_columns(against_rest, 7, run())) == {*honest, *leaking}
    assert set(leaks(case, run()).giveaways) == set(leaking)
