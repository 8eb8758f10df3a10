"""From a comparison's entries to its leaderboard, its report and its table of results."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from ballast.arrays import Floats, Ints
from ballast.errors import listed
from ballast.metrics.paired_tests import corrected_t
from ballast.metrics.rank_tests import DIGITS, aligned_ranks, ranks
from ballast.metrics.report import METRIC_NAMES
from ballast.metrics.schema import Interval
from ballast.training.comparison.entries import Outcome
from ballast.training.comparison.reports import ComparisonReport, Result, Standing
from ballast.training.comparison.request import ComparisonRequest
from ballast.training.comparison.significance import MOST_NAMED, on_one_dataset, over_datasets, untested

RANGES = {"mcc": (-1, 1), "kappa": (-1, 1), "brier": (0, 2), "brier_skill": (-np.inf, 1), "log_loss": (0, np.inf)}


def report_on(
    comparison: ComparisonRequest, labels: Sequence[str], outcomes: Sequence[Sequence[Outcome]]
) -> ComparisonReport:
    """`outcomes` are by dataset, then recipe."""
    results = [
        [
            Result(dataset=own.dataset, name=own.name or "", target=own.target, recipe=label, **outcome["result"])
            for label, outcome in zip(labels, row, strict=True)
        ]
        for own, row in zip(comparison.datasets, outcomes, strict=True)
    ]
    every = np.array([[getattr(result.metrics, comparison.metric, None) for result in row] for row in results], float)
    datasets, recipes = complete_part(every)
    figures = every[np.ix_(datasets, recipes)]
    standings = [_unranked([row[recipe] for row in results]) for recipe in range(len(labels))]
    if figures.size:
        alone = results[datasets[0]] if len(datasets) == 1 else None
        order = _rank(comparison, {int(recipe): standings[recipe] for recipe in recipes}, figures, alone)
        recipes, figures = recipes[order], figures[:, order]
    if len(recipes) < 2:
        tests = untested(comparison, f"fewer than two recipes have {comparison.metric}")
    elif len(datasets) > 1:
        tests = over_datasets(comparison, [labels[recipe] for recipe in recipes], figures)
    elif len(results) > 1:
        tests = untested(comparison, f"the recipes all have {comparison.metric} on only one of the datasets")
    else:
        tests = on_one_dataset(comparison, {labels[recipe]: outcomes[0][recipe]["replicates"] for recipe in recipes})
    names, unranked = [row[0].name for row in results], np.setdiff1d(np.arange(len(labels)), recipes)
    left_out = [labels[recipe] for recipe in unranked] + np.delete(names, datasets).tolist()
    if left_out and figures.size:
        tests.summary += f" Left out, where an entry failed or lacks the metric: {listed(left_out, MOST_NAMED)}."
    return ComparisonReport(
        metric=comparison.metric,
        higher_is_better=comparison.direction > 0,
        ranking=[standings[recipe] for recipe in [*recipes, *unranked]],
        ranked_datasets=[names[dataset] for dataset in datasets],
        tests=tests,
        results=[result for row in results for result in row],
    )


def complete_part(figures: Floats) -> tuple[Ints, Ints]:
    """Rows and columns that cross at no NaN. Whichever lacks the greatest share goes first; if tied, a column."""
    rows, columns = np.arange(len(figures)), np.arange(figures.shape[1])
    while (lacking := np.isnan(figures[np.ix_(rows, columns)])).any():
        by_row, by_column = lacking.mean(axis=1), lacking.mean(axis=0)
        if by_row.max() > by_column.max():
            rows = np.delete(rows, by_row.argmax())
        else:
            columns = np.delete(columns, by_column.argmax())
    return rows if len(columns) else rows[:0], columns


def _unranked(results: Sequence[Result]) -> Standing:
    return Standing(
        recipe=results[0].recipe,
        seconds=round(sum(result.seconds for result in results), 4),
        failures=sum(result.error is not None for result in results),
    )


def _rank(
    comparison: ComparisonRequest, standings: dict[int, Standing], figures: Floats, alone: list[Result] | None
) -> Ints:
    """Fills in the standings, and returns their order. `alone` has the results, if only one dataset is ranked."""
    scores = figures * comparison.direction
    mean_ranks, mean_aligned_ranks = ranks(scores).mean(axis=0), aligned_ranks(scores).mean(axis=0)
    for column, (recipe, standing) in enumerate(standings.items()):
        standing.rank = 1 + int((mean_ranks < mean_ranks[column]).sum())
        standing.score = float(figures[:, column].mean())
        if alone is None:
            standing.interval = _over_datasets(comparison.metric, figures[:, column])
            standing.mean_rank = float(mean_ranks[column])
            standing.mean_aligned_rank = float(mean_aligned_ranks[column])
        else:
            standing.interval = (alone[recipe].intervals or {}).get(comparison.metric)
    return np.lexsort((-scores.mean(axis=0).round(DIGITS), mean_ranks))


def _over_datasets(metric: str, figures: Floats) -> Interval | None:
    interval = corrected_t(figures, overlap=0)[1]
    if interval is None or metric == "expected_cost":
        return interval
    least, most = RANGES.get(metric, (0, 1))
    return Interval(low=max(interval.low, least), high=min(interval.high, most))


def results_table(report: ComparisonReport) -> pl.DataFrame:
    """A row an entry. `low` and `high` are the interval of the comparison's metric."""
    numbers = [name for name in METRIC_NAMES if name != "hosmer_lemeshow"]
    texts = dict.fromkeys(["dataset", "name", "target", "recipe"], pl.String)
    schema = texts | dict.fromkeys([*numbers, "hosmer_lemeshow_p_value", "low", "high", "seconds"], pl.Float64)

    def row(result: Result) -> dict[str, Any]:
        test = result.metrics and result.metrics.hosmer_lemeshow
        interval = (result.intervals or {}).get(report.metric)
        return {
            **dict(result),
            **dict(result.metrics or {}),
            **dict(interval or {}),
            "hosmer_lemeshow_p_value": test and test.p_value,
        }

    return pl.DataFrame([row(result) for result in report.results], schema | {"error": pl.String})
