"""Which recipes differ, and a plain statement of it. Recipes come in the order of the leaderboard."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ballast.arrays import Floats
from ballast.errors import listed, quoted
from ballast.metrics import rank_tests
from ballast.metrics.corrections import holm, shaffer
from ballast.metrics.paired_tests import corrected_t
from ballast.training.comparison.entries import Replicates
from ballast.training.comparison.reports import Pair, Tests
from ballast.training.comparison.request import ComparisonRequest

MOST_NAMED = 8
ON_ONE_DATASET: dict[Any, str] = {
    "corrected_resampled_t": "the corrected resampled t-test over the folds",
    "corrected_jackknife_t": "a corrected jackknife t-test over the held-out rows",
}


def untested(comparison: ComparisonRequest, reason: str) -> Tests:
    return Tests(significance=comparison.significance, summary=f"Nothing was tested: {reason}.")


def on_one_dataset(comparison: ComparisonRequest, replicates: Mapping[str, Mapping[str, Replicates]]) -> Tests:
    """By the first test that serves the most recipes."""
    served = {method: [label for label, own in replicates.items() if method in own] for method in ON_ONE_DATASET}
    method = max(served, key=lambda name: len(served[name]))
    if len(labels := served[method]) < 2:
        return untested(comparison, f"too few held-out rows give {comparison.metric}")
    overlap, found = replicates[labels[0]][method]["overlap"], []
    for ours, theirs in combinations([np.array(replicates[label][method]["figures"]) for label in labels], 2):
        p_value, interval = corrected_t(ours - theirs, overlap)
        found.append({"difference": (ours - theirs).mean(), "p_value": p_value, "interval": interval})
    pairs = _adjusted(labels, found)
    for pair in pairs:
        if pair.holm < comparison.significance:
            pair.better = pair.recipe if pair.difference * comparison.direction > 0 else pair.other
    summary = _summary(comparison, labels, pairs, f"{ON_ONE_DATASET[method]}, with Holm's correction")
    if others := [label for label in replicates if label not in labels]:
        summary += f" Too few held-out rows give the metric to test {listed(others, MOST_NAMED)}."
    return Tests(method=method, significance=comparison.significance, summary=summary, pairs=pairs)


def over_datasets(comparison: ComparisonRequest, labels: Sequence[str], figures: Floats) -> Tests:
    """`figures` has a row for each dataset and a column for each recipe."""
    scores, level = figures * comparison.direction, comparison.significance
    ranks, found = rank_tests.ranks(scores), []
    for ours, theirs in combinations(range(len(labels)), 2):
        gaps, ahead = figures[:, ours] - figures[:, theirs], ranks[:, theirs] - ranks[:, ours]
        found.append(
            {
                "difference": gaps.mean(),
                "p_value": rank_tests.rank_gap_p_value(ahead.mean(), *scores.shape),
                "wilcoxon": rank_tests.wilcoxon(gaps),
                "wins": (ahead > 0).sum(),
                "losses": (ahead < 0).sum(),
            }
        )
    pairs, overall = _adjusted(labels, found), rank_tests.iman_davenport(scores)
    if len(labels) == 2:
        # Between two, Friedman's test only counts wins. Wilcoxon's weighs them, and so may favour the other.
        (pair,) = pairs
        if pair.wilcoxon is not None and pair.wilcoxon < level:
            pair.better = labels[int(rank_tests.signed_ranks(scores[:, 0] - scores[:, 1]).sum() < 0)]
        basis = f"Wilcoxon's test over {len(scores)} datasets (p = {pair.wilcoxon:.2g})"
    else:
        for pair in pairs:
            pair.better = pair.recipe if max(overall.p_value, pair.shaffer) < level else None
        basis = f"Iman and Davenport's test over {len(scores)} datasets (p = {overall.p_value:.2g}), then Shaffer's"
    return Tests(
        method="friedman",
        significance=level,
        summary=_summary(comparison, labels, pairs, basis),
        friedman=rank_tests.friedman(scores),
        iman_davenport=overall,
        friedman_aligned_ranks=rank_tests.friedman_aligned_ranks(scores),
        critical_difference=rank_tests.critical_difference(len(scores), len(labels), level),
        pairs=pairs,
    )


def _adjusted(labels: Sequence[str], found: Sequence[dict[str, Any]]) -> list[Pair]:
    p_values = np.array([own["p_value"] for own in found])
    adjusted = zip(combinations(labels, 2), found, holm(p_values), shaffer(p_values, len(labels)), strict=True)
    return [
        Pair(recipe=recipe, other=other, holm=by_holm, shaffer=by_shaffer, better=None, **own)
        for (recipe, other), own, by_holm, by_shaffer in adjusted
    ]


def _summary(comparison: ComparisonRequest, labels: Sequence[str], pairs: Sequence[Pair], basis: str) -> str:
    leader, of_leader = labels[0], pairs[: len(labels) - 1]
    verdicts = {
        "is significantly better than": [pair.other for pair in of_leader if pair.better == leader],
        "is significantly worse than": [pair.other for pair in of_leader if pair.better == pair.other],
        "is not significantly different from": [pair.other for pair in of_leader if pair.better is None],
    }
    said = "; it ".join(f"{verdict} {listed(others, MOST_NAMED)}" for verdict, others in verdicts.items() if others)
    return (
        f"By {comparison.metric}, {quoted(leader)} ranks first and {said}. "
        f"Pairs that differ at the {comparison.significance:g} level: {sum(bool(pair.better) for pair in pairs)} of "
        f"{len(pairs)}, by {basis}."
    )
