"""Shift between two sets of rows, and which kind it is.

One change shows in several tests. More rows of one class move the columns too, and a moved column changes the classes'
shares. So an alarm is raised only for what the other kinds do not explain.
"""

from typing import Any

from ballast.methods.run import Run
from ballast.training.diagnosis.case import Case
from ballast.training.diagnosis.concept import concept_shift
from ballast.training.diagnosis.differences import difference, idle_and_apart
from ballast.training.diagnosis.prior import prior_shift
from ballast.training.diagnosis.reports import Alarm, DatasetShift
from ballast.training.diagnosis.sides import FEWEST_ROWS, sides_of


def shift_of_rows(case: Case, run: Run) -> dict[str, Any]:
    sides, rate = sides_of(case), case.diagnosis.significance
    pairing, prior, equal_shares = sides.pairing, prior_shift(sides, rate) if sides.labelled else None, None
    all_rows = difference(sides, sides.by_side, "Shift of all rows", rate, run.part(0, 2))
    if prior is not None and any(own.p_value <= rate for own in prior.values()):
        matched = sides.matched(sides.class_counts().min(axis=0), run)
        equal_shares = difference(sides, matched, "Shift at equal class shares", rate, run.part(1, 2))
    theirs = case.own.columns if case.other is None else case.other.columns
    missing = [column.name for column in case.survey.plan.inputs if column.name not in theirs]
    too_few = f"against: a side has under {FEWEST_ROWS} different rows, too few to compare its columns."
    return {
        "significance": rate,
        "rows": [int((pairing.sides == side).sum()) for side in (0, 1)],
        "split": pairing.split,
        "left_out": pairing.left_out,
        "missing_columns": missing,
        "extra_columns": [name for name in theirs if name not in case.own.columns],
        "prior": prior,
        "all_rows": all_rows,
        "equal_shares": equal_shares,
        "warnings": pairing.warnings + [too_few] * (all_rows is None),
    }


def shift_of_classes(case: Case, run: Run) -> dict[str, Any]:
    sides, rate = sides_of(case), case.diagnosis.significance
    if not sides.labelled:
        return {"rare_class": None, "concept": None}
    # The concept test compares like rows, and one column in which the sides do not meet would leave it none.
    idle, names = idle_and_apart(sides, rate, run), sides.pool.features.names
    idle = idle if len(idle) < len(names) else []
    return {
        "set_aside": [names[place] for place in idle],
        "rare_class": difference(sides, sides.of_class(case.rare), "Shift of the rare class", rate, run.part(0, 2)),
        "concept": concept_shift(sides.without(idle), case.rare, rate, run.part(1, 2)),
    }


def judged(parts: dict[str, Any]) -> DatasetShift:
    shift = DatasetShift(alarms=[], **parts)
    concept, rate = (shift.concept or {}).values(), shift.significance
    covariate = bool(shift.all_rows and shift.all_rows.alarm) and (not shift.equal_shares or shift.equal_shares.alarm)
    rare = bool(shift.rare_class and shift.rare_class.alarm)
    odds_moved = any(own.odds_p_value <= rate for own in concept)
    explained = covariate and bool(concept) and not odds_moved
    raised: dict[Alarm, bool] = {
        "prior_shift": any(own.alarm for own in (shift.prior or {}).values()) and not explained,
        "covariate_shift": covariate,
        # A border that moved in parallel changes only the odds. Unlike prior shift, it changes what the class is like.
        "concept_shift": any(own.alarm for own in concept) or (odds_moved and rare and not covariate),
    }
    raised["rare_class_shift"] = rare and not (covariate or raised["concept_shift"])
    return shift.model_copy(update={"alarms": [alarm for alarm, is_raised in raised.items() if is_raised]})
