"""Tests over several datasets, from a table of scores: a row a dataset, a column a recipe, and higher is better."""

from math import factorial, prod, sqrt

import numpy as np
from scipy import stats
from scipy.special import chdtrc, fdtrc, ndtr

from ballast.arrays import Floats
from ballast.metrics.omnibus import Omnibus

DIGITS = 12
"""Scores that differ beyond this differ by rounding alone, and tie."""
MOST_SIGNS_LISTED = 13


def ranks(scores: Floats) -> Floats:
    """Within each dataset, 1 for the best. Tied scores share the mean of their ranks."""
    return stats.rankdata(-scores.round(DIGITS), axis=1)


def aligned_ranks(scores: Floats) -> Floats:
    """Over the whole table, once each dataset's mean is taken from its scores (Hodges and Lehmann 1962)."""
    return ranks((scores - scores.mean(axis=1, keepdims=True)).reshape(1, -1)).reshape(scores.shape)


def friedman(scores: Floats) -> Omnibus:
    """Friedman (1937), corrected for ties."""
    (datasets, recipes), (between, within) = scores.shape, _spreads(scores)
    statistic = datasets * (recipes - 1) * between / (between + within) if between else 0.0
    return Omnibus(statistic=statistic, df=[recipes - 1], p_value=chdtrc(recipes - 1, statistic))


def iman_davenport(scores: Floats) -> Omnibus:
    """Iman and Davenport (1980): F = (N - 1) chi2 / (N (k - 1) - chi2), of Friedman's chi2."""
    (datasets, recipes), (between, within) = scores.shape, _spreads(scores)
    df = [recipes - 1, (recipes - 1) * (datasets - 1)]
    if between and not within:
        # The exact chance that every other dataset repeats the first one's order.
        alike = prod(map(factorial, np.unique(ranks(scores)[0], return_counts=True)[1]))
        return Omnibus(statistic=None, df=df, p_value=(alike / factorial(recipes)) ** (datasets - 1))
    statistic = (datasets - 1) * between / within if between else 0.0
    return Omnibus(statistic=statistic, df=df, p_value=fdtrc(*df, statistic))


def _spreads(scores: Floats) -> tuple[float, float]:
    """The ranks' sums of squares between the recipes, and within them."""
    ranked = ranks(scores)
    means = ranked.mean(axis=0)
    return float(len(ranked) * ((means - ranked.mean()) ** 2).sum()), float(((ranked - means) ** 2).sum())


def friedman_aligned_ranks(scores: Floats) -> Omnibus:
    """In the form of García, Fernández, Luengo and Herrera (2010)."""
    ranked, recipes, size = aligned_ranks(scores), scores.shape[1], scores.size
    between = recipes * ranked.sum(axis=0).var()
    within = size * (size + 1) * (2 * size + 1) / 6 - (ranked.sum(axis=1) ** 2).sum() / recipes
    statistic = (recipes - 1) * between / within
    return Omnibus(statistic=statistic, df=[recipes - 1], p_value=chdtrc(recipes - 1, statistic))


def rank_gap_p_value(gap: float, datasets: int, recipes: int) -> float:
    """Two-sided and unadjusted, for the difference between two mean ranks (Demšar 2006)."""
    return float(2 * ndtr(-abs(gap) / _rank_gap_error(datasets, recipes)))


def critical_difference(datasets: int, recipes: int, level: float) -> float:
    """Nemenyi's: the gap between two mean ranks that is significant by itself."""
    return float(stats.studentized_range.ppf(1 - level, recipes, np.inf)) / sqrt(2) * _rank_gap_error(datasets, recipes)


def _rank_gap_error(datasets: int, recipes: int) -> float:
    return sqrt(recipes * (recipes + 1) / (6 * datasets))


def signed_ranks(gaps: Floats) -> Floats:
    """Of the gaps that are not 0, by size."""
    gaps = gaps.round(DIGITS)
    return np.sign(gaps[gaps != 0]) * stats.rankdata(np.abs(gaps[gaps != 0]))


def wilcoxon(gaps: Floats) -> float:
    """The two-sided p-value of the signed-rank test."""
    signed, sums = signed_ranks(gaps), np.zeros(1)
    if len(signed) > MOST_SIGNS_LISTED:
        return float(stats.wilcoxon(gaps.round(DIGITS)).pvalue)
    # Every choice of signs. With ties SciPy lists them too, but far too slowly for thousands of pairs.
    for rank in signed:
        sums = np.concatenate([sums + rank, sums - rank])
    return float(np.mean(np.abs(sums) >= abs(signed.sum())))
