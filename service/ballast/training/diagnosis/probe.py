"""The quick model behind the measures that need one. Its cost is bounded whatever the table's shape."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ballast.arrays import Bools, Floats, Ints
from ballast.methods.fisher import fisher_ratios
from ballast.methods.learners.forests import RandomForest
from ballast.methods.learners.gradient_boosting import GradientBoosting
from ballast.methods.run import Run
from ballast.methods.sample import Sample
from ballast.metrics.formulas import areas
from ballast.metrics.ranking import rank
from ballast.scoring.features import Features
from ballast.training.diagnosis.case import narrowed

FOLDS = 5
FEWEST_ROWS, MOST_ROWS, MOST_CELLS = 2000, 60_000, 2_000_000
MOST_FEATURES = 200
MOST_BOOSTED_CLASSES = 10
FLOOR = 1e-4


def affordable_rows(features: Features, classes: int) -> int:
    cells_a_row = min(len(features.names), MOST_FEATURES) * (classes - 1)
    return min(max(MOST_CELLS // cells_a_row, FEWEST_ROWS), MOST_ROWS)


def fit_probe(sample: Sample, run: Run) -> Callable[[Floats], Floats]:
    """From rows to probabilities. Weights only undo thinning: they are applied to the scores, not in the fit."""
    kept, plain = best_columns(sample, MOST_FEATURES), sample.apart()
    plain = replace(plain, pool=narrowed(plain.pool, kept), weights=np.ones(len(sample)))
    if len(sample.classes) > MOST_BOOSTED_CLASSES:
        fitted = RandomForest(trees=30).fit(plain, run)
    else:
        min_leaf = min(max(len(sample) // 20, 1), 10)
        booster = GradientBoosting(trees=40, learning_rate=0.15, leaves=12, min_leaf=min_leaf, column_share=1, l2=3)
        fitted = booster.fit(plain, run)
    factors = sample.class_weights / np.maximum(sample.class_counts, 1)

    def probabilities(values: Floats) -> Floats:
        scores = (fitted(values.take(kept, axis=1)) + FLOOR) * factors
        return scores / scores.sum(axis=1, keepdims=True)

    return probabilities


def best_columns(sample: Sample, most: int) -> Ints:
    """The places of those with the greatest Fisher ratios, in their order in the table."""
    if (columns := len(sample.features.names)) <= most:
        return np.arange(columns)
    return np.sort(np.argsort(-fisher_ratios(sample).max(axis=0), kind="stable")[:most])


def ranking_areas(scores: Floats, inside: Bools, weights: Floats | None = None) -> tuple[float, float]:
    """ROC AUC and average precision; NaN without rows of both kinds."""
    if inside.all() or not inside.any():
        return np.nan, np.nan
    ranking = rank(scores, inside, np.ones(len(scores)) if weights is None else weights)
    roc_auc, average_precision = areas(ranking.positives, ranking.negatives)
    return float(roc_auc), float(average_precision)


def halves(strata: Ints, run: Run) -> list[tuple[Ints, Ints]]:
    """Places to fit on and places to test on, both ways round, with each stratum shared evenly."""
    shuffled = run.rng.permutation(len(strata))
    order = shuffled[np.argsort(strata[shuffled], kind="stable")]
    return [(order[0::2], order[1::2]), (order[1::2], order[0::2])]
