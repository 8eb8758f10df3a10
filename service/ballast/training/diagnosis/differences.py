"""Whether two sets of rows differ in their columns: one by one, and together by a classifier two-sample test."""

import numpy as np
from scipy.special import ndtr

from ballast.arrays import Floats, Ints
from ballast.methods.run import Run
from ballast.methods.sample import Sample
from ballast.metrics.corrections import holm
from ballast.metrics.shift import column_shift, is_alarm
from ballast.training.diagnosis.case import drawn
from ballast.training.diagnosis.probe import affordable_rows, fit_probe, halves, ranking_areas
from ballast.training.diagnosis.reports import RowShift, ShiftedColumn, TwoSampleTest
from ballast.training.diagnosis.sides import FEWEST_ROWS, Sides, adjusted
from ballast.training.distributions import TOP_LEVELS, number_distribution

LEAST_ROC_AUC = 0.55
MOST_LISTED = 1000
WHOLLY_SHIFTED, MOST_ROWS_SCREENED = 0.8, 2000


def difference(sides: Sides, places: list[Ints], purpose: str, rate: float, run: Run) -> RowShift | None:
    """`places` has each side's rows."""
    if min(map(len, places)) < FEWEST_ROWS:
        return None
    if max(map(len, places)) > (most := affordable_rows(sides.pool.features, 2)):
        run.warn(f"{purpose}: at most a random {most:,} rows of each side.")
    sample = sides.to_tell_apart(np.concatenate([drawn(own, most, run) for own in places]))
    columns, classifier = _columns(sample, rate), _classifier(sample, rate, run)
    alarm = classifier.alarm or columns[0].alarm
    return RowShift(rows=tuple(sample.class_counts), alarm=alarm, columns=columns, classifier=classifier)


def _columns(sample: Sample, rate: float) -> list[ShiftedColumn]:
    features = sample.features
    shifts = [
        column_shift(*_counts(values, sample.labels, is_category))
        for values, is_category in zip(sample.values.T, features.categorical, strict=True)
    ]
    p_values = map(adjusted, holm(np.array([shift.p_value for shift in shifts])))
    columns = [
        ShiftedColumn(column=name, psi=psi, distance=distance, p_value=p_value, alarm=is_alarm(psi, p_value, rate))
        for name, (psi, distance, _), p_value in zip(features.names, shifts, p_values, strict=True)
    ]
    return sorted(columns, key=lambda column: (not column.alarm, -column.psi))[:MOST_LISTED]


def idle_and_apart(sides: Sides, rate: float, run: Run) -> list[int]:
    """Columns in which the sides have hardly a value in common, and which tell nothing of the class on either."""
    places = [drawn(own, MOST_ROWS_SCREENED, run) for own in sides.by_side]
    both, features, found = np.concatenate(places), sides.pool.features, []
    for place, is_category in enumerate(features.categorical):
        values = sides.pool.values[:, place]
        if column_shift(*_counts(values[both], sides.pairing.sides[both], is_category)).distance < WHOLLY_SHIFTED:
            continue
        by_class = [
            column_shift(*_counts(values[own], (sides.pairing.labels[own] == label).astype(np.int64), is_category))
            for own in sides.by_side
            for label in np.unique(sides.pairing.labels[own])
        ]
        if not any(is_alarm(psi, p_value * len(by_class), rate) for psi, _, p_value in by_class):
            found.append(place)
    return found


def _counts(values: Floats, sides: Ints, is_category: bool) -> Ints:
    """The bins come from both sides together, so that neither is special. Blanks have the last."""
    edges = np.arange(TOP_LEVELS) if is_category else number_distribution(values)["edges"]
    width = len(edges) + 2
    bins = np.where(np.isnan(values), width - 1, np.searchsorted(edges, values))
    return np.bincount(sides * width + bins, minlength=2 * width).reshape(2, width)


def _classifier(sample: Sample, rate: float, run: Run) -> TwoSampleTest:
    """Mann and Whitney's test of held-out scores. The halves are dependent, and the mean of their z allows for that."""
    areas, deviates = [], []
    for half, (kept, held) in enumerate(halves(sample.labels, run)):
        test = sample.take(held)
        scores = fit_probe(sample.take(kept), run.part(half, 2))(test.values)[:, 1]
        areas.append(ranking_areas(scores, test.labels == 1)[0])
        deviates.append((areas[-1] - 0.5) / np.sqrt((len(test) + 1) / 12 / test.class_counts.prod()))
    roc_auc, p_value = float(np.mean(areas)), adjusted(ndtr(-np.mean(deviates)))
    return TwoSampleTest(roc_auc=roc_auc, p_value=p_value, alarm=p_value <= rate and roc_auc >= LEAST_ROC_AUC)
