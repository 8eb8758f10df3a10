"""From one entry's fits to its figures, and to what a test on one dataset needs."""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict

import numpy as np

from ballast.arrays import Ints
from ballast.methods.run import Journal, Run
from ballast.methods.splits import deal
from ballast.metrics.paired_tests import pseudo_values
from ballast.metrics.predictions import Predictions
from ballast.metrics.report import Report, bare_figures
from ballast.metrics.rows import Rows
from ballast.training.assessment import assess, predict_held_out
from ballast.training.comparison.request import ComparisonRequest
from ballast.training.conclusion import conclude
from ballast.training.fits import FinalFit, FoldFit, Stream, fit_final, fit_fold
from ballast.training.problem import Problem

MOST_BUNDLES = 10
LACKED_BY_SOME = ("precision", "mcc")
"""A fold may lack these under one recipe and have them under another."""


class Replicates(TypedDict):
    """Figures that pair with those of another recipe, and how far they overlap, as `corrected_t` takes it."""

    figures: list[float]
    overlap: float


class Outcome(TypedDict):
    """Plain data, since it is stored until the job ends."""

    result: dict[str, Any]
    """Fields of a `Result`."""
    replicates: dict[str, Replicates]
    """By the test that they serve."""


def fit_entry(problem: Problem, index: int, on_progress: Callable[[float], None]) -> FoldFit | FinalFit:
    if index < problem.plan.fold_count:
        return fit_fold(problem, index, on_progress)
    return fit_final(problem, on_progress)


def judge(comparison: ComparisonRequest, problem: Problem, fits: Sequence[Any]) -> Outcome:
    """`fits` has each fold's, and then the final one if the validation tests that."""
    validation, alone = problem.plan.training.validation, len(comparison.datasets) == 1
    folds, journal = fits[: problem.plan.fold_count], Journal()
    tested = [fold for fold in folds if len(fold["test"])]
    held_out, rows = predict_held_out(problem, tested, journal) if tested else (None, np.empty(0, np.int64))
    warnings = [*problem.plan.warnings, *journal.warnings, *(said for fold in folds for said in fold["warnings"])]
    result: dict[str, Any] = {"warnings": list(dict.fromkeys(warnings))}
    with_intervals = alone or comparison.entry_intervals
    if held_out is not None and not (with_intervals or validation.apparent_share or validation.single_rows):
        metrics, undefined = bare_figures(held_out)
        return Outcome(result=result | {"metrics": metrics.model_dump(), "undefined": undefined}, replicates={})
    report = (
        conclude(problem, folds, fits[-1], {}).report if validation.apparent_share else assess(problem, held_out, None)
    )
    result |= report.model_dump(include={"metrics", "undefined", *["intervals"] * with_intervals})
    replicates = _replicates(comparison.metric, problem, report, held_out, rows) if alone and held_out else {}
    return Outcome(result=result, replicates=replicates)


def _replicates(
    metric: str, problem: Problem, report: Report, held_out: Predictions, rows: Ints
) -> dict[str, Replicates]:
    found, seed, folds = {}, problem.plan.training.seed, report.folds or []
    trained = _mean_training_rows(problem)
    if len(folds) > 1 and report.averaging == "mean_over_folds" and metric not in report.pooled:
        figures = [getattr(fold.metrics, metric) for fold in folds]
        if None not in figures:
            found["corrected_resampled_t"] = Replicates(figures=figures, overlap=len(rows) / len(folds) / trained)
    if not found or metric in LACKED_BY_SOME:
        # No more bundles than rare rows, which are the real evidence.
        distinct = np.unique(rows)
        rare = len(distinct) - np.bincount(problem.strata.labels[distinct]).max()
        bundles = deal(problem.strata.take(rows), np.clip(rare, 2, MOST_BUNDLES), Run((seed, Stream.INNER_SPLIT)).rng)
        if (count := len(np.unique(bundles))) > 1:
            values = pseudo_values(Rows.of(held_out), bundles, metric)
            if np.isfinite(values).all():
                overlap = len(distinct) / count / trained
                found["corrected_jackknife_t"] = Replicates(figures=values.tolist(), overlap=overlap)
    return found


def _mean_training_rows(problem: Problem) -> float:
    """A row that a bootstrap sample repeats counts once."""
    training = problem.plan.training
    folds = (
        training.validation.fold(index, problem.population, Run((training.seed, Stream.FOLDS)))
        for index in range(problem.plan.fold_count)
    )
    return float(np.mean([np.count_nonzero(np.bincount(fold.train)) for fold in folds]))
