"""Every figure of one set of rows: a fold, a repeat or all of them."""

from dataclasses import dataclass

import numpy as np

from ballast.arrays import Bools
from ballast.metrics.calibration import HOSMER_LEMESHOW_GROUPS, hosmer_lemeshow, reliability
from ballast.metrics.formulas import MACRO_AVERAGES, Figures, Tally, areas, class_figures, overall_figures
from ballast.metrics.rows import Rows


@dataclass(frozen=True)
class Measurement:
    rows: int
    positive: int | None
    tally: Tally
    by_class: Figures
    counted: dict[str, Bools]
    """For each class figure, the classes that have it."""
    overall: dict[str, float]
    """NaN where undefined. `hosmer_lemeshow` is the statistic, beside `hosmer_lemeshow_df`."""

    def left_out(self, metric: str) -> list[int]:
        """The classes that a macro average goes without."""
        if self.positive is not None or metric not in MACRO_AVERAGES:
            return []
        return [int(label) for label in np.flatnonzero(~self.counted[MACRO_AVERAGES[metric]])]

    def why_undefined(self, metric: str) -> str:
        if metric == "hosmer_lemeshow":
            if self.rows < HOSMER_LEMESHOW_GROUPS:
                return f"The test needs at least {HOSMER_LEMESHOW_GROUPS} rows."
            return "The probabilities take too few distinct values to leave the test a degree of freedom."
        if metric == "expected_cost":
            return "The model has no cost matrix."
        if metric == "precision":
            return "No row is predicted positive."
        if metric == "recall":
            return "No row is of the positive class."
        if metric == "f1":
            return "No row is of the positive class, and none is predicted positive."
        if metric == "kappa":
            return "All rows are of one class and are predicted as it, so chance agrees as well as the model."
        if metric == "mcc" and np.count_nonzero(self.tally.actual) > 1:
            return "All rows are predicted as one class."
        return "All rows are of one class."


def measure(rows: Rows, *, fitted_on_rows: bool = False, bare: bool = False, every_class: bool = False) -> Measurement:
    """A `bare` one has only the figures that can be averaged over folds. `every_class` adds the negative's areas."""
    tally = rows.tally(np.zeros(len(rows), dtype=np.int64), 1).map(lambda sums: sums[0])
    roc_auc, average_precision = np.full((2, rows.class_count), np.nan)
    calibration_errors = []
    for label in range(rows.class_count) if every_class else rows.scored_classes:
        ranking = rows.ranking(label)
        roc_auc[label], average_precision[label] = areas(ranking.positives, ranking.negatives)
        if not bare and rows.positive in (None, label):
            calibration_errors.append(reliability(ranking).error)
    by_class = class_figures(tally, roc_auc, average_precision)
    counted = {name: ~np.isnan(values) for name, values in by_class.items()}
    overall = {name: float(value) for name, value in overall_figures(tally, by_class, counted, rows.positive).items()}
    if not bare:
        overall["calibration_error"] = float(np.mean(calibration_errors))
        test = hosmer_lemeshow(rows, fitted_on_rows=fitted_on_rows)
        overall["hosmer_lemeshow"], overall["hosmer_lemeshow_df"] = test
    return Measurement(len(rows), rows.positive, tally, by_class, counted, overall)
