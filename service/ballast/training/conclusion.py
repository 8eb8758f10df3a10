"""From a job's finished fits to its report, its held-out predictions and its model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from ballast.arrays import Ints
from ballast.methods.run import Journal, Run
from ballast.metrics.predictions import Predictions
from ballast.scoring.blend import reweighted
from ballast.scoring.combine import OnFeatures
from ballast.scoring.encoder import Input
from ballast.scoring.history.top_entities import TopEntities, top_entities
from ballast.scoring.model import Model
from ballast.scoring.part import Part, from_plain
from ballast.scoring.results import prediction_table
from ballast.tables.dates import iso_text
from ballast.training.assessment import assess, predict_held_out, predictions_of
from ballast.training.distributions import number_distribution
from ballast.training.finishing import Finish, finish, scored
from ballast.training.fits import FinalFit, FoldFit, Stream
from ballast.training.importance import with_importance
from ballast.training.problem import Problem
from ballast.training.reports import DecisionMade, JobReport, Period
from ballast.training.rows import role_columns


@dataclass(frozen=True, eq=False)
class Conclusion:
    model: Model
    report: JobReport
    held_out: pl.DataFrame
    warnings: list[str]


def conclude(problem: Problem, folds: Sequence[FoldFit], final: FinalFit, lineage: dict[str, Any]) -> Conclusion:
    plan, recipe, journal = problem.plan, problem.plan.training.recipe, Journal.model_validate(final["journal"])
    ending = _served_ending(problem, folds, final, journal)
    model = _served_model(problem, from_plain(final["predictor"]), ending)
    held_out = apparent = None
    if final["apparent_scores"] is not None:
        rows, probabilities = np.arange(len(problem.values)), ending.probabilities(final["apparent_scores"])
        predictions = apparent = predictions_of(problem, rows, probabilities, model.rule(probabilities), model.rule)
    if tested := [fold for fold in folds if len(fold["test"])]:
        held_out, rows = predict_held_out(problem, tested, journal)
        predictions = held_out
    report = JobReport(
        **dict(assess(problem, held_out, apparent)),
        optimistic=held_out is None,
        decision=DecisionMade(**model.decision),
        calibration="none" if model.calibrator is None or recipe.calibration == "none" else model.calibrator.kind,
        resampling=journal.resampling,
        members=journal.members if journal.members.fitted else None,
        periods=_periods(problem, folds),
        blend=ending.mix and ending.mix.members(),
        selection=journal.selection,
        top_entities=_top_entities(problem, rows, predictions),
    )
    from_folds = [warning for fold in folds for warning in fold["warnings"]]
    warnings = list(dict.fromkeys([*plan.warnings, *_on_copies(problem, folds), *journal.warnings, *from_folds]))
    scores = map(number_distribution, predictions.probabilities.T)
    about = {
        "recipe": recipe.model_dump(mode="json"),
        "holds_training_rows": recipe.keeps_rows or model.history is not None,
        "report": report.model_dump(mode="json"),
        "warnings": warnings,
        "lineage": lineage,
        "distributions": {
            "classes": plan.class_counts,
            "columns": {name: final["distributions"][name] for name in model.encoder.names},
            "probabilities": dict(zip(plan.classes, scores, strict=True)),
        },
    }
    model = with_importance(replace(model, about=about), problem, Run((plan.training.seed, Stream.IMPORTANCE)).rng)
    return Conclusion(model, report, _as_table(predictions, problem.origins[rows]), warnings)


def _served_ending(problem: Problem, folds: Sequence[FoldFit], final: FinalFit, journal: Journal) -> Finish:
    evidence = [scored(problem, fold, "test") for fold in folds]
    if len(folds) == 1:
        evidence.append(scored(problem, folds[0], "inner"))
    run = Run((problem.plan.training.seed, Stream.CALIBRATION, len(folds)), journal)
    return finish(problem, evidence, final["prevalence"], run)


def _served_model(problem: Problem, predictor: Part, ending: Finish) -> Model:
    plan, encoder, history, used = problem.plan, problem.encoder, problem.plan.history, None
    if isinstance(predictor, OnFeatures):  # so that it never asks for a column that it dropped
        chosen, predictor = predictor.features, predictor.inner
        # Callers send history's amount in any case, and a policy may go by it.
        amount = [place for place, name in enumerate(encoder.names) if history and name == history.spec.amount]
        kept = np.union1d(chosen, np.array(amount, np.int64))
        encoder, used = encoder.take(kept), np.searchsorted(kept, chosen) if len(kept) > len(chosen) else None
    if ending.mix is not None:
        predictor = reweighted(predictor, ending.mix.weights, ending.mix.offsets)
    if used is not None:
        predictor = OnFeatures(predictor, used)
    if history is not None and problem.events is not None:
        history = history.with_tail(problem.events)
    return Model(encoder, Input(plan.target, plan.classes), predictor, ending.calibrator, ending.rule, {}, history)


def _top_entities(problem: Problem, rows: Ints, predictions: Predictions) -> list[TopEntities] | None:
    if (history := problem.plan.history) is None or problem.events is None:
        return None
    return top_entities(history, problem.events.take(problem.origins[rows]), predictions, history.spec.top_k)


def _on_copies(problem: Problem, folds: Sequence[FoldFit]) -> list[str]:
    if not (copies := len(problem.copies) - int(problem.copies.max()) - 1):
        return []
    if any(fold["copies_parted"] for fold in folds):
        return [
            f"{copies} rows repeat another row, and some are tested with a copy in training. Scores may be inflated."
        ]
    return [f"{copies} rows repeat another row. Copies were kept in one fold, so they inflate no score."]


def _periods(problem: Problem, folds: Sequence[FoldFit]) -> list[Period] | None:
    if problem.strata.times is None:
        return None
    column = problem.plan.roles[role_columns(problem.plan.training)["validation.column"]]
    shown = iso_text if column.type == "datetime" else float
    ends = [name for name in Period.model_fields if name != "fold"]
    return [Period(fold=fold["number"], **dict(zip(ends, map(shown, fold["period"]), strict=True))) for fold in folds]


def _as_table(predictions: Predictions, origins: Ints) -> pl.DataFrame:
    first = np.zeros(len(origins), np.int64)
    repeats, folds = (first if own is None else own for own in (predictions.repeats, predictions.folds))
    actual = pl.Series(predictions.classes).gather(predictions.labels)
    places = pl.DataFrame({"row": origins, "repeat": repeats, "fold": folds, "actual": actual})
    table = prediction_table(predictions.classes, predictions.predicted, predictions.probabilities)
    keys = repeats, origins, folds  # as one number, which sorts several times as fast
    return places.hstack(table)[np.argsort(np.ravel_multi_index(keys, [key.max() + 1 for key in keys]))]
