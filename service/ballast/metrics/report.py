"""The report of a validation or an evaluation."""

from collections.abc import Mapping, Sequence
from math import isnan
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field
from scipy.special import chdtrc

from ballast.arrays import Ints
from ballast.metrics.averaging import average, rows_by_key
from ballast.metrics.bootstrap import Bootstrap, Draws
from ballast.metrics.curves import reliability_curve, threshold_curves
from ballast.metrics.intervals import intervals, ranges_of
from ballast.metrics.measurement import Measurement, measure
from ballast.metrics.operating_points import operating_points
from ballast.metrics.options import USUAL_OPTIONS, ReportOptions
from ballast.metrics.predictions import Predictions
from ballast.metrics.rows import Rows, cross_table
from ballast.metrics.schema import (
    ClassReport,
    Confusion,
    Curves,
    FoldReport,
    HosmerLemeshow,
    Interval,
    Metrics,
    OperatingPoint,
)

METRIC_NAMES = tuple(Metrics.model_fields)


class Summary(BaseModel):
    rows: int = Field(description="Predictions in one repeat.")
    metrics: Metrics = Field(description="The figures.")
    undefined: dict[str, str] = Field(description="Why each null metric is null.")
    left_out: dict[str, list[str]] = Field(
        description="With many classes, those that a metric's mean goes without: they have no rows or no predictions."
    )
    intervals: dict[str, Interval | None] = Field(
        description="95% bootstrap intervals. Null for a null metric, and when there is only one row or group."
    )
    alert_rate: float | None = Field(description="The share of rows predicted positive. Null with many classes.")


class Report(Summary):
    weighted: bool = Field(description="Whether a weight column or a stated prevalence weighs all but the row counts.")
    averaging: Literal["mean_over_folds", "pooled"] = Field(
        description="How `metrics` combines the folds. Pooled when there are none, or a test fold lacks a class."
    )
    pooled: list[str] = Field(description="The metrics that are pooled even though `averaging` is `mean_over_folds`.")
    at_alert_rates: dict[str, list[OperatingPoint]] = Field(description="By class name, as `curves` are. Pooled.")
    at_false_positive_rates: dict[str, list[OperatingPoint]] = Field(description="Likewise.")
    per_class: dict[str, ClassReport] = Field(description="Each class against the rest, pooled.")
    confusion: Confusion = Field(description="True class against predicted class.")
    curves: Curves = Field(description="ROC, precision-recall and reliability.")
    folds: list[FoldReport] | None = Field(description="Each test fold's own figures. Null without folds.")


def build_report(
    predictions: Predictions, *, options: ReportOptions = USUAL_OPTIONS, seed: int = 0, fitted_on_rows: bool = False
) -> Report:
    """`seed` moves only the intervals, and `fitted_on_rows` only the Hosmer-Lemeshow degrees of freedom."""
    confusion, predictions = _confusion(predictions), predictions.with_weight()
    classes, rows = list(predictions.classes), Rows.of(predictions)
    whole = measure(rows, fitted_on_rows=fitted_on_rows, every_class=True)
    repeats, folds = _measure_parts(predictions, rows, whole, fitted_on_rows)
    averages = average(whole, repeats, list(folds.values()))
    defined = [name for name in METRIC_NAMES if not isnan(averages.figures[name])]

    draws = Draws(rows, predictions.groups, len(repeats), seed, keep_prevalence=predictions.prevalence_is_stated)
    bootstrap = Bootstrap(rows, whole, draws)
    curves = Curves(roc={}, precision_recall={}, reliability={})
    at_alert_rates, at_false_positive_rates = {}, {}
    for label in rows.scored_classes:
        name, ranking = classes[label], rows.ranking(label)
        curves.roc[name], curves.precision_recall[name] = threshold_curves(ranking)
        curves.reliability[name] = reliability_curve(ranking)
        at_alert_rates[name], at_false_positive_rates[name] = operating_points(ranking, options)
        bootstrap.add_ranking(label, ranking)
    resampled = bootstrap.figures()
    resampled["log_likelihood"] /= len(repeats)
    pooled = whole.overall | {"log_likelihood": whole.overall["log_likelihood"] / len(repeats)}

    return Report(
        rows=round(sum(map(sum, confusion.counts)) / len(repeats)),
        weighted=predictions.weights is not None,
        metrics=_metrics(averages.figures),
        undefined=_reasons(averages.figures, repeats),
        left_out={name: [classes[label] for label in out] for name in defined if (out := whole.left_out(name))},
        intervals=intervals(resampled, draws.effective_bundles, pooled, averages.figures, ranges_of(rows, whole)),
        averaging="mean_over_folds" if averages.over_folds else "pooled",
        pooled=[name for name in defined if name not in averages.over_folds] if averages.over_folds else [],
        alert_rate=None if rows.positive is None else float(whole.by_class["predicted_share"][rows.positive]),
        at_alert_rates=at_alert_rates,
        at_false_positive_rates=at_false_positive_rates,
        per_class={
            name: _class_report(whole, label, sum(confusion.counts[label]) / len(repeats))
            for label, name in enumerate(classes)
        },
        confusion=confusion,
        curves=curves,
        folds=[_fold_report(repeat, fold, measured) for (repeat, fold), measured in folds.items()] or None,
    )


def summarize(predictions: Predictions, *, fitted_on_rows: bool) -> Summary:
    report = build_report(predictions, fitted_on_rows=fitted_on_rows)
    return Summary(**{name: getattr(report, name) for name in Summary.model_fields})


def bare_figures(predictions: Predictions) -> tuple[Metrics, dict[str, str]]:
    """The `metrics` and `undefined` of a report on held-out rows, without the cost of the rest."""
    predictions = predictions.with_weight()
    rows = Rows.of(predictions)
    whole = measure(rows)
    repeats, folds = _measure_parts(predictions, rows, whole, False, bare_folds=True)
    figures = average(whole, repeats, list(folds.values())).figures
    return _metrics(figures), _reasons(figures, repeats)


def _measure_parts(
    predictions: Predictions, rows: Rows, whole: Measurement, fitted_on_rows: bool, *, bare_folds: bool = False
) -> tuple[list[Measurement], dict[tuple[int, int], Measurement]]:
    """Each repeat, and each fold by its repeat and number."""
    by_repeat = {0: np.arange(len(rows))} if predictions.repeats is None else rows_by_key(predictions.repeats)
    by_fold = {
        (repeat, fold): chosen[within]
        for repeat, chosen in by_repeat.items()
        if predictions.folds is not None
        for fold, within in rows_by_key(predictions.folds[chosen]).items()
    }

    def measured(chosen: Ints, bare: bool) -> Measurement:
        if len(chosen) == len(rows):
            return whole
        return measure(rows.take(chosen), fitted_on_rows=fitted_on_rows, bare=bare)

    repeats = [measured(chosen, False) for chosen in by_repeat.values()]
    return repeats, {key: measured(chosen, bare_folds) for key, chosen in by_fold.items()}


def _confusion(predictions: Predictions) -> Confusion:
    classes, weights = list(predictions.classes), predictions.weights
    pairs = np.asarray(predictions.labels, dtype=np.int64), np.asarray(predictions.predicted, dtype=np.int64)
    shape, shares = (len(classes), len(classes)), None
    if weights is not None:
        sums = cross_table(*pairs, weights / weights.max(), shape)
        shares = (sums / sums.sum()).tolist()
    return Confusion(classes=classes, counts=cross_table(*pairs, None, shape).astype(int).tolist(), shares=shares)


def _metrics(figures: Mapping[str, float]) -> Metrics:
    statistic, test = figures["hosmer_lemeshow"], None
    if not isnan(statistic):
        df = round(figures["hosmer_lemeshow_df"])
        test = HosmerLemeshow(statistic=statistic, df=df, p_value=chdtrc(df, statistic))
    return Metrics.model_validate({name: _or_null(figures[name]) for name in METRIC_NAMES} | {"hosmer_lemeshow": test})


def _reasons(figures: Mapping[str, float], parts: Sequence[Measurement]) -> dict[str, str]:
    """For each undefined figure, the reason of the first part that lacks it."""
    return {
        name: next(part.why_undefined(name) for part in parts if isnan(part.overall[name]))
        for name in METRIC_NAMES
        if isnan(figures[name])
    }


def _class_report(whole: Measurement, label: int, rows: float) -> ClassReport:
    figures = {name: _or_null(values[label]) for name, values in whole.by_class.items()}
    return ClassReport.model_validate(figures | {"rows": round(rows)})


def _fold_report(repeat: int, fold: int, measured: Measurement) -> FoldReport:
    metrics, undefined = _metrics(measured.overall), _reasons(measured.overall, [measured])
    return FoldReport(repeat=repeat, fold=fold, rows=measured.rows, metrics=metrics, undefined=undefined)


def _or_null(figure: float) -> float | None:
    return None if isnan(figure) else float(figure)
