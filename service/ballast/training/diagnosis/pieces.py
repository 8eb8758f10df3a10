"""A diagnosis as pieces that can run in any process and order, and their conclusion."""

from collections.abc import Callable
from typing import Any, TypedDict

from pydantic_core import to_jsonable_python

from ballast.errors import listed
from ballast.methods.run import Run
from ballast.training.diagnosis.case import Case
from ballast.training.diagnosis.disjuncts import disjuncts
from ballast.training.diagnosis.findings import findings
from ballast.training.diagnosis.imbalance import imbalance
from ballast.training.diagnosis.kinds import kinds
from ballast.training.diagnosis.leaks import leaks
from ballast.training.diagnosis.learning_curve import learning_curve
from ballast.training.diagnosis.mislabelled import mislabelled
from ballast.training.diagnosis.overlap import overlap
from ballast.training.diagnosis.picture import picture
from ballast.training.diagnosis.recipes import recipes
from ballast.training.diagnosis.reports import DiagnosisReport, Measures
from ballast.training.diagnosis.request import pieces_of
from ballast.training.diagnosis.shift import judged, shift_of_classes, shift_of_rows

MEASURES: dict[str, Callable[[Case, Run], object]] = {
    measure.__name__: measure
    for measure in (
        leaks,
        picture,
        disjuncts,
        mislabelled,
        kinds,
        overlap,
        learning_curve,
        shift_of_rows,
        shift_of_classes,
    )
}


class Measured(TypedDict):
    """Plain data, since it is stored until the job ends."""

    results: dict[str, Any]
    sampling: list[str]


def measure_piece(case: Case, number: int, on_progress: Callable[[float], None]) -> Measured:
    run = Run((case.diagnosis.seed, number), on_progress=on_progress)
    results = {name: MEASURES[name](case, run) for name in pieces_of(case.diagnosis)[number]}
    return Measured(results=to_jsonable_python(results), sampling=run.journal.warnings)


def conclude(case: Case, pieces: list[Measured]) -> tuple[DiagnosisReport, list[str]]:
    """The report, and the job's warnings."""
    results = {name: result for piece in pieces for name, result in piece["results"].items()}
    warnings, shift = list(case.survey.plan.warnings), None
    if case.diagnosis.against is not None:
        parts = results.pop("shift_of_rows") | results.pop("shift_of_classes")
        warnings += parts.pop("warnings")
        shift = judged(parts)
        if shift.missing_columns:
            warnings.append(f"against: not compared, as the dataset lacks them: {listed(shift.missing_columns)}.")
    measures = Measures(
        rows=case.class_counts.sum(),
        rare_class=case.classes[case.rare],
        imbalance=imbalance(case),
        shift=shift,
        sampling=[note for piece in pieces for note in piece["sampling"]],
        **results,
    )
    found = findings(measures)
    return DiagnosisReport(**dict(measures), findings=found, recipes=recipes(case, measures, found)), warnings
