"""The kinds of model that `auto` blends. Each gives margins, in stages that add up: boosting has several."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from ballast.methods.auto.network import train_network
from ballast.methods.auto.ramps import Ramps, ramps
from ballast.methods.auto.sizes import Sizes
from ballast.methods.ensembles.balanced_bagging import BalancedRandomForest
from ballast.methods.learners.design import for_each_class
from ballast.methods.learners.forests import ExtraTrees
from ballast.methods.learners.gradient_boosting import GradientBoosting
from ballast.methods.learners.lightgbm_text import frozen_margins
from ballast.methods.learners.logistic import Logistic
from ballast.methods.run import Journal, Run
from ballast.methods.sample import Sample, once
from ballast.methods.thinning import thin, thinned
from ballast.scoring.blend import Log
from ballast.scoring.combine import Constant, WeightedSum, weighted_mean
from ballast.scoring.network import Network
from ballast.scoring.part import Part

VOTE_FLOOR = 0.05
"""As a share of each class's prevalence."""


@dataclass(frozen=True)
class Member:
    name: str
    description: str
    fit: Callable[[Sample, Sizes, Run], list[Part]]
    stages: tuple[float, ...] = (1.0,)
    """The share of its trees that each stage ends at. Weighing the stages stands in for early stopping."""


GREEDY_STAGES, RANDOM_STAGES = (0.0625, 0.125, 0.25, 0.5, 1.0), (0.25, 0.5, 1.0)


def _greedy_boosting(sample: Sample, sizes: Sizes, run: Run) -> list[Part]:
    learner = GradientBoosting(
        trees=sizes.rounds,
        learning_rate=min(0.3, 26 / sizes.rounds),
        leaves=sizes.leaves,
        min_leaf=min(10, max(1, len(sample) // 20)),
        column_share=sizes.column_share,
        max_bins=sizes.bins,
    )
    # Levels are cut in their order, as numbers are: the best of all their subsets is too often a lucky one.
    ordered = replace(sample.features, categorical=np.zeros(sizes.features, bool))
    return _in_stages(
        learner, GREEDY_STAGES, replace(sample, pool=replace(sample.pool, features=ordered, memo={})), run
    )


def _randomised_boosting(sample: Sample, sizes: Sizes, run: Run) -> list[Part]:
    learner = GradientBoosting(
        trees=sizes.rounds // 4,
        learning_rate=min(0.4, 56 / sizes.rounds),
        leaves=sizes.leaves * 3 // 2,
        min_leaf=min(5, max(1, len(sample) // 20)),
        column_share=sizes.column_share * 0.75,
        max_bins=sizes.bins,
        random_cuts=True,
    )
    return _in_stages(learner, RANDOM_STAGES, sample, run)


def _in_stages(learner: GradientBoosting, stages: tuple[float, ...], sample: Sample, run: Run) -> list[Part]:
    assert learner.trees is not None
    booster, classes = learner.boost(sample, run), len(sample.classes)
    return [
        frozen_margins(booster.model_to_string(last - first, first), classes)
        if first < booster.current_iteration()
        else Constant(np.zeros(classes))
        for first, last in pairwise([0, *(round(learner.trees * stage) for stage in stages)])
    ]


def _extra_trees(sample: Sample, sizes: Sizes, run: Run) -> list[Part]:
    forest = ExtraTrees(trees=sizes.trees, columns=_columns_a_split(sizes), min_leaf=sizes.min_leaf).fit(sample, run)
    return [Log(forest, VOTE_FLOOR * sample.class_weights / sample.weights.sum())]


def _balanced_forest(sample: Sample, sizes: Sizes, run: Run) -> list[Part]:
    tree = ExtraTrees(trees=1, columns=_columns_a_split(sizes), min_leaf=sizes.min_leaf)
    forest = BalancedRandomForest(members=sizes.trees).fit(tree, sample, replace(run, journal=Journal()))
    # Each tree met equal numbers of each class, whatever they weigh.
    floors = np.full(sizes.classes, VOTE_FLOOR / sizes.classes)
    return [WeightedSum([Log(forest, floors), Constant(np.log(sample.class_counts))], [1.0, 1.0])]


def _columns_a_split(sizes: Sizes) -> int:
    return max(1, round(min(0.4 * sizes.features, 2 * sizes.features**0.5)))


def _network(sample: Sample, sizes: Sizes, run: Run) -> list[Part]:
    sample, inputs = _as_ramps(sample, sizes, run)
    networks = []
    for place in range(sizes.networks):
        if not (place and run.out_of_time()):
            own = run.part(place, sizes.networks)
            weights, biases = train_network(inputs.matrix, sample, sizes.steps, sizes.batch, own)
            networks.append(Network(inputs.curves(weights[0], biases[0]), "rectified", weights[1:], biases[1:]))
    return [weighted_mean(networks, [1.0] * len(networks))]


def _logistic(sample: Sample, sizes: Sizes, run: Run, *, bends: bool) -> list[Part]:
    sample, inputs = _as_ramps(sample, sizes, run)
    (places, factors), columns = thin(sample.labels, sizes.line_rows, run.rng), inputs.straight | bends
    # A blend has no use for the last digits, or for a warning about them.
    learner, unheard = Logistic(l2=3.0 if bends else 1.0, max_iterations=50), replace(run, journal=Journal())
    model = learner.regress(inputs.matrix[np.ix_(places, columns)], sample.take(places).reweighted(factors), unheard)
    coefficients = np.zeros((len(columns), len(model.coef_)))
    coefficients[columns] = model.coef_.T
    return [inputs.curves(*for_each_class(coefficients, model.intercept_.astype(np.float64)))]


def _as_ramps(sample: Sample, sizes: Sizes, run: Run) -> tuple[Sample, Ramps]:
    def make() -> tuple[Sample, Ramps]:
        fewer = thinned(sample, sizes.matrix_rows, run.rng)
        return fewer, ramps(fewer, sizes.ramps)

    return once(sample, "ramps", make)


MEMBERS = (
    Member("linear", "Logistic regression, with outliers drawn in.", partial(_logistic, bends=False)),
    Member("additive", "Logistic regression in which each number's line may bend.", partial(_logistic, bends=True)),
    Member("boosting", "Gradient boosting with the best cuts.", _greedy_boosting, GREEDY_STAGES),
    Member(
        "randomised_boosting",
        "Gradient boosting with random cuts, and random subsets of levels.",
        _randomised_boosting,
        RANDOM_STAGES,
    ),
    Member("extra_trees", "Extremely randomised trees.", _extra_trees),
    Member("balanced_forest", "Such trees, each on as many rows of each class as the rarest has.", _balanced_forest),
    Member("network", "A neural network with two hidden layers.", _network),
)
STAGES = [(member, stage) for member in MEMBERS for stage in member.stages]
EQUAL_WEIGHTS = np.array([1 / len(member.stages) / len(MEMBERS) for member, _ in STAGES])
