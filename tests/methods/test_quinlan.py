import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from ballast.kernels.nodes import LEAF
from ballast.kernels.prune import pessimistic_errors
from ballast.methods.learners.quinlan import C45, Id3
from ballast.scoring.part import from_plain
from ballast.scoring.tree_rules import rules_of
from ballast.training.fits import fit_final
from ballast.training.plan import make_plan
from ballast.training.problem import read_problem
from ballast.training.request import Training
from tests.keel import keel_frame, read_public
from tests.support import blobs, mixed, problem_of, public_file, run, sample_of, stored, train

UNCALIBRATED = {"calibration": "none"}


def leaves(tree):
    return int((tree.nodes["feature"] == LEAF).sum())


def rules(file, target, learner):
    frame = read_public(f"data/formats/arff/{file}.arff")[0]
    model = train(frame, target, recipe={"learner": learner} | UNCALIBRATED).model
    return {rule.text.lower() for rule in rules_of(model, 0, 100).rules}


def test_id3_grows_wekas_tree_for_the_weather():
    assert rules("weather.nominal", "play", "id3") == {
        "if outlook is overcast then yes",
        "if outlook is sunny and humidity is high then no",
        "if outlook is sunny and humidity is normal then yes",
        "if outlook is rainy and windy is true then no",
        "if outlook is rainy and windy is false then yes",
    }


def test_id3_grows_wekas_tree_for_contact_lenses():
    clear, astigmatic = (f"if tear-prod-rate is normal and astigmatism is {word} and" for word in ("false", "true"))
    assert rules("contact-lenses", "contact-lenses", "id3") == {
        "if tear-prod-rate is reduced then none",
        f"{clear} age is young then soft",
        f"{clear} age is pre-presbyopic then soft",
        f"{clear} age is presbyopic and spectacle-prescrip is myope then none",
        f"{clear} age is presbyopic and spectacle-prescrip is hypermetrope then soft",
        f"{astigmatic} spectacle-prescrip is myope then hard",
        f"{astigmatic} spectacle-prescrip is hypermetrope and age is young then hard",
        f"{astigmatic} spectacle-prescrip is hypermetrope and age is pre-presbyopic then none",
        f"{astigmatic} spectacle-prescrip is hypermetrope and age is presbyopic then none",
    }


def test_c45_grows_quinlans_tree_for_the_weather_with_a_threshold_that_occurs():
    assert {"if outlook is sunny and humidity is at most 75 then yes"} < rules("weather.numeric", "play", "c45")


@pytest.mark.parametrize(
    ("rival", "rival_gain", "chosen"),
    [([(6, 5), (3, 0)], 0.159, 1), ([(4, 0), (2, 2), (3, 3)], 0.226, 1), ([(5, 1), (4, 4)], 0.090, 0)],
)
def test_id3_goes_by_the_gain_worked_by_hand(rival, rival_gain, chosen):
    def column(parts):
        return np.concatenate([np.repeat(range(len(parts)), counts) for counts in zip(*parts, strict=True)])

    def gain(parts):
        return entropy([9, 5], base=2) - sum(sum(part) * entropy(part, base=2) for part in parts) / 14

    worked = [(3, 4), (6, 1)]
    assert (round(gain(worked), 3), round(gain(rival), 3)) == (0.152, rival_gain)
    sample = sample_of(np.column_stack([column(worked), column(rival)]), [0] * 9 + [1] * 5, [2, len(rival)])
    assert Id3().fit(sample, run()).nodes["feature"][0] == chosen


def test_gain_ratio_is_not_lured_by_many_levels():
    labels = np.arange(200) % 2
    nearly = np.where(np.arange(200) < 10, 1 - labels, labels)
    noise = np.random.default_rng(0).integers(2, size=200)
    sample = sample_of(np.column_stack([np.arange(200) % 40, nearly, noise]), labels, [40, 2, 2])
    assert [learner.fit(sample, run()).nodes["feature"][0] for learner in (Id3(), C45())] == [0, 1]


@pytest.mark.parametrize(("rows", "errors", "rate"), [(6, 0, 0.206), (9, 0, 0.143), (1, 0, 0.750), (16, 1, 0.155)])
def test_the_upper_limits_of_quinlans_pruning_example(rows, errors, rate):
    estimate = pessimistic_errors(np.array([rows - errors, errors], float), 0.25, 0.6745)
    assert estimate / rows == pytest.approx(rate, abs=0.001)


def test_pruning_removes_the_subtree_of_quinlans_example():
    sample = sample_of([0] * 6 + [1] * 9 + [2], [0] * 15 + [1], [3])
    assert (leaves(C45(pruned=False).fit(sample, run())), leaves(C45().fit(sample, run()))) == (3, 1)


def test_a_blank_is_shared_among_branches_in_training_and_in_scoring():
    sample = sample_of([0] * 6 + [1] * 3 + [np.nan] * 3, [0] * 6 + [1] * 6, [3])
    tree = C45(pruned=False).fit(sample, run())
    np.testing.assert_allclose(tree.weights, [[6, 6], [6, 2], [0, 4], [0, 0]])
    np.testing.assert_allclose(tree(np.array([[0], [1], [2], [np.nan]]))[:, 1], [0.25, 1, 0.5, 0.5])
    np.testing.assert_allclose(C45(pruned=False, laplace=True).fit(sample, run())(np.array([[1.0]])), [[1 / 6, 5 / 6]])


def test_a_weight_counts_as_that_many_rows():
    values, labels, levels = mixed((150, 50))
    counts = np.random.default_rng(0).choice([0, 1, 2], 200)
    counts[np.flatnonzero(counts == 1)[: abs(200 - counts.sum())]] += np.sign(200 - counts.sum())
    sample = sample_of(values, labels, levels)
    copied, weighted = sample.take(np.repeat(np.arange(200), counts)), sample.reweighted(counts)
    np.testing.assert_allclose(C45().fit(weighted, run())(values), C45().fit(copied, run())(values))
    assert np.abs(C45().fit(sample, run())(values) - C45().fit(copied, run())(values)).max() > 0.1


@given(st.integers(0, 10_000), st.sampled_from([3, 300]))
@pytest.mark.slow
def test_every_node_weighs_what_its_children_do_after_any_pruning(seed, levels):
    sample = sample_of(*mixed((300, 150, 50), seed, levels))
    for learner in (C45(), C45(subtree_raising=False), C45(pruned=False), Id3()):
        tree = learner.fit(sample, run())
        np.testing.assert_allclose(tree.weights[0], [300, 150, 50], rtol=1e-5)
        for weights, node in zip(tree.weights, tree.nodes, strict=True):
            if node["feature"] != LEAF:
                np.testing.assert_allclose(
                    tree.weights[node["child"] :][: node["branches"]].sum(axis=0), weights, rtol=1e-4
                )
        np.testing.assert_allclose(tree(sample.values).sum(axis=1), 1, rtol=1e-6)


def test_lower_confidence_prunes_more_and_raising_changes_the_tree():
    sample = sample_of(*blobs((2000, 2000), 12, gap=2.5))
    sizes = [
        leaves(learner.fit(sample, run()))
        for learner in (C45(pruned=False), C45(subtree_raising=False), C45(), C45(confidence=0.01))
    ]
    unpruned, unraised, usual, doubtful = sizes
    assert unpruned > unraised != usual > doubtful


@pytest.mark.parametrize(
    ("file", "target", "options", "wekas_leaves"),
    [
        ("vote", "Class", {}, 6),
        ("vote", "Class", {"pruned": False}, 19),
        ("labor", "class", {}, 3),
        ("labor", "class", {"subtree_raising": False}, 2),
        ("labor", "class", {"pruned": False}, 13),
        ("breast-cancer", "Class", {}, 4),
        ("soybean", "class", {}, 61 - 1),  # J48 has an empty leaf for a level that is declared but never occurs
    ],
)
def test_tables_with_blanks_get_as_many_leaves_as_j48_gives(file, target, options, wekas_leaves):
    table, cells = stored(public_file(f"data/formats/arff/{file}.arff"))
    training = Training(dataset=file, target=target, recipe={"learner": {"name": "c45"} | options})
    problem = read_problem(make_plan(training, table.columns, cells.get_column), cells)
    assert leaves(from_plain(fit_final(problem, lambda done: None)["predictor"])) == wekas_leaves


@pytest.mark.slow
def test_c45_is_j48_on_keels_folds():
    reference = pl.read_csv(public_file("reference/weka_j48_keel_folds.tsv"), separator="\t")
    close, leaf_ratios = {"pruned": [], "unpruned": []}, {"pruned": [], "unpruned": []}
    for expected in reference.to_dicts():
        frame = keel_frame(expected["file"])
        problem = problem_of(frame, keep=frame.columns, validation={"name": "predefined", "column": "fold"})
        folds = [problem.plan.training.validation.fold(index, problem.population, run()) for index in range(5)]
        for kind in close:
            trees = [C45(pruned=kind == "pruned").fit(problem.sample(fold.train), run()) for fold in folds]
            right = [
                tree(problem.values[f.test]).argmax(axis=1) == problem.strata.labels[f.test]
                for tree, f in zip(trees, folds, strict=True)
            ]
            close[kind].append(abs(np.mean([*map(np.mean, right)]) - expected[f"{kind}_accuracy"]) <= 0.01)
            leaf_ratios[kind].append((np.mean([*map(leaves, trees)]), expected[f"{kind}_leaves"]))
    for kind in close:
        ours, wekas = np.mean(leaf_ratios[kind], axis=0)
        print(f"{kind}: {sum(close[kind])} of {len(reference)} within 0.01; {ours:.2f} leaves against {wekas:.2f}")
        assert np.mean(close[kind]) >= 0.9
        assert ours == pytest.approx(wekas, rel=0.1)


def test_id3_does_not_split_parts_of_rows_without_end():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((300, 12)) < 0.4, np.nan, rng.integers(8, size=(300, 12)))
    tree = Id3().fit(sample_of(values, rng.integers(2, size=300), [8] * 12), run())
    assert (tree.weights.sum(axis=1)[tree.nodes["feature"] != LEAF] >= 2 - 1e-4).all()
    assert 1 < leaves(tree) < 300 * 8


@pytest.mark.parametrize("weight", [0.02, 50])
def test_id3_grows_the_same_tree_whatever_the_unit_of_the_weights(weight):
    rng = np.random.default_rng(0)
    table = rng.integers(4, size=(300, 8)).astype(float), rng.integers(2, size=300), [4] * 8
    plain, weighted = (Id3().fit(sample_of(*table, np.full(300, own)), run()) for own in (1.0, float(weight)))
    assert leaves(weighted) == leaves(plain) > 100
