"""What a model keeps of its training rows for its reasons: its terms' means, and each column's importance."""

from dataclasses import replace

import numpy as np

from ballast.arrays import Floats, Ints
from ballast.scoring.model import Model
from ballast.scoring.reasons.additive import Sums
from ballast.scoring.reasons.effort import scoring_seconds
from ballast.scoring.reasons.explainer import Explainer
from ballast.training.problem import Problem

MOST_TERMS = 2**19
FEWEST_ROWS, MOST_ROWS, SHARE_OF_JOB = 4, 500, 0.03


def with_importance(model: Model, problem: Problem, rng: np.random.Generator) -> Model:
    features = problem.encoder.features.of_columns(np.isin(problem.encoder.names, model.encoder.names))
    order, labels = rng.permutation(len(problem.values)), problem.strata.labels

    def values(rows: Ints) -> Floats:
        return problem.values[rows].take(features, axis=1)

    sums = [source for source in Explainer(model).sources if isinstance(source, Sums)]
    means = [own.mean_terms(values(order[: max(MOST_ROWS, MOST_TERMS // own.cells)])).tolist() for own in sums]
    model = replace(model, about=model.about | {"mean_terms": means})

    explainer = Explainer(model, rough=True)
    count = int(np.clip(SHARE_OF_JOB * _least_seconds(model, problem) / explainer.seconds, FEWEST_ROWS, MOST_ROWS))
    rows = _by_turns(order, labels, count)
    sizes = np.abs(explainer.contributions(values(rows), labels[rows])).mean(axis=0)
    shares, names = (sizes / (sizes.sum() or 1)).tolist(), model.encoder.names
    columns = [{"column": names[place], "share": shares[place]} for place in np.argsort(-sizes, kind="stable")]
    return replace(model, about=model.about | {"importance": {"rows": len(rows), "columns": columns}})


def _least_seconds(model: Model, problem: Problem) -> float:
    """Of the job, from shapes alone. A fit costs many times the scoring of its rows, unless it only stores them."""
    scorings = 1 if problem.plan.training.recipe.keeps_rows else 3 * (problem.plan.fold_count + 1)
    return 0.1 + 2e-7 * problem.values.size + scorings * len(problem.values) * scoring_seconds(model.predictor)


def _by_turns(order: Ints, labels: Ints, count: int) -> Ints:
    """The classes take turns, the rarest first, to give their next row."""
    sizes, ordered = np.bincount(labels), labels[order]
    own = [order[ordered == label][:count] for label in np.argsort(sizes, kind="stable")]
    turns = np.concatenate([np.arange(len(rows)) for rows in own])
    return np.concatenate(own)[np.argsort(turns, kind="stable")[:count]]
