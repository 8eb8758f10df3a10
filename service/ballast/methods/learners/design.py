"""A sample as a matrix of plain numbers, for learners that take neither categories nor blanks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ballast.arrays import Array, Floats
from ballast.methods.sample import Sample
from ballast.methods.scales import centres_and_scales
from ballast.scoring.linear import Linear
from ballast.scoring.terms import UNUSED, Terms, term_starts

DENSE_TERMS_A_FEATURE, ROOMY_TERMS_A_FEATURE = 4, 20
MOST_ROOMY_CELLS = 2**26


@dataclass(frozen=True, eq=False)
class Design:
    """Scaled numbers, an indicator for each level, and one for the blanks of each column."""

    terms: Terms
    matrix: Any
    """A column for each term that varies in the sample; sparse if there are many."""

    def linear(self, coefficients: Floats, intercept: Floats) -> Linear:
        """The frozen form of `matrix @ coefficients + intercept`."""
        terms = self.terms
        effects = np.where((terms.columns == UNUSED)[:, None], 0.0, np.ascontiguousarray(coefficients)[terms.columns])
        return Linear(terms.categorical, terms.centres, terms.scales, terms.starts, effects, intercept)


def design(
    sample: Sample,
    scaling: Callable[[Floats], tuple[Floats, Floats]] = centres_and_scales,
    *,
    likes_dense: bool = False,
) -> Design:
    """A learner that `likes_dense` does so much with each cell that skipping the zeros pays only if nearly all are."""
    values, categorical = sample.values, sample.features.categorical
    starts = term_starts(categorical, sample.features.level_counts)
    every = Terms(categorical, *scaling(values), starts, np.arange(starts[-1], dtype=np.int32))
    places, amounts = every.places(values), every(values)
    counts = np.bincount(places.ravel(), minlength=starts[-1])
    # Nothing can be learnt of a term that never varies, so it must not sway the score of a row in which it differs.
    used = (counts > 0) & (counts < len(values))
    used[starts[:-1][~categorical] + 1] = (np.fmin.reduce(values) < np.fmax.reduce(values))[~categorical]
    columns = np.where(used, np.cumsum(used) - 1, UNUSED).astype(np.int32)
    # A level that training never met is read as a blank, just as the served model reads an unknown one.
    feature_of = np.repeat(np.arange(len(categorical)), np.diff(starts))
    unmet = (counts == 0) & categorical[feature_of]
    columns[unmet] = columns[starts[feature_of[unmet]]]
    width = int(used.sum())
    roomy = likes_dense and len(values) * width <= MOST_ROOMY_CELLS
    dense = width <= (ROOMY_TERMS_A_FEATURE if roomy else DENSE_TERMS_A_FEATURE) * len(categorical)
    return Design(replace(every, columns=columns), _matrix(columns[places], amounts, width, dense))


def _matrix(columns: Array, amounts: Floats, width: int, dense: bool) -> Any:
    from scipy.sparse import csr_array  # only a fitting process pays for this import

    rows, features = columns.shape
    if (columns == np.arange(features)).all():
        return amounts
    kept = columns != UNUSED
    row_starts = np.append(0, np.cumsum(kept.sum(axis=1))).astype(np.int32)
    # The libraries refuse a matrix with no columns.
    matrix = csr_array((amounts[kept], columns[kept], row_starts), shape=(rows, max(width, 1)))
    return matrix.toarray() if dense else matrix


def for_each_class(coefficients: Floats, intercept: Floats) -> tuple[Floats, Floats]:
    """Give the first of two classes the margin 0, where a library has only that of the second."""
    if len(intercept) > 1:
        return coefficients, intercept
    return np.insert(coefficients, 0, 0.0, axis=1), np.insert(intercept, 0, 0.0)
