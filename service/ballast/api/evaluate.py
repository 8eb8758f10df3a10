import json
from dataclasses import replace
from typing import Any, Self

from fastapi import APIRouter, Request, Response
from pydantic import Field, field_validator, model_validator

from ballast.api import examples
from ballast.api.access import needs
from ballast.api.bodies import Batch, JsonRows, TableQuery, documented, read_json
from ballast.api.formats import WrittenJson
from ballast.api.helpers import HelpersDesk
from ballast.api.service import TheService, saved_body
from ballast.errors import listed, quoted
from ballast.methods.method import Id
from ballast.metrics.differences import Difference, differences
from ballast.metrics.options import ReportOptions
from ballast.metrics.report import Report, Summary, build_report, summarize
from ballast.metrics.schema import Metrics
from ballast.metrics.weights import Prevalence
from ballast.scoring.evaluation import Scored, columns_of
from ballast.scoring.history.top_entities import TopEntities
from ballast.scoring.model import Model
from ballast.scoring.slices import SliceKind
from ballast.scoring.sources import JsonSource, Source, TableSource, guess_column
from ballast.store.datasets import original_dataset, profiles_by_name, read_cells
from ballast.store.files import checksum
from ballast.tables.columns import Column
from ballast.training.reports import DecisionMade

router = APIRouter(tags=["scoring"])

OPTIMISTIC = (
    "The model was trained on this dataset, so these figures are optimistic. "
    "Those under validated are from rows that it had not seen."
)
OTHER_OPTIMISTIC = "That model was trained on this dataset, so its figures are optimistic."


class EvaluationOptions(ReportOptions):
    model: Id
    """A model's id, or a deployment's name."""
    weight: str | None = None
    """A column with each row's importance: 0 or more, on any scale."""
    prevalence: Prevalence | None = None
    """The positive class's true share, or the shares by class. Rows are weighted to match."""
    slice_by: str | None = None
    """A column of any type. The reply adds the figures of each of its levels, ranges or periods."""
    compare_with: Id | None = None
    """A model with the same classes. The reply adds its figures, and the differences with paired intervals."""
    top_k: int | None = Field(None, ge=1, le=1_000_000)
    """For a model with history, the precision among so many entities a day. By default as in its job."""

    @property
    def side_columns(self) -> list[str]:
        return [name for name in (self.weight, self.slice_by) if name is not None]


class EvaluateRequest(EvaluationOptions):
    dataset: Id | None = None
    """The id of a dataset that has the model's columns and its target."""
    rows: JsonRows | None = None
    """In place of a dataset: rows as for `/predict`, each with the target column too."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.dataset is None) == (not self.rows):
            raise ValueError("give either a dataset or at least one row, and not both")
        return self


class EvaluateQuery(TableQuery, EvaluationOptions):
    @field_validator("alert_rates", "false_positive_rates", mode="before")
    @classmethod
    def _from_commas(cls, given: str) -> list[str]:
        return [rate for rate in given.strip("[] ").split(",") if rate]

    @field_validator("prevalence", mode="before")
    @classmethod
    def _from_object_text(cls, given: str) -> Any:
        try:
            return json.loads(given) if given.lstrip().startswith("{") else given
        except (ValueError, RecursionError):
            raise ValueError('give a number, or JSON such as {"fraud": 0.01}') from None


class SliceReport(Summary):
    name: str = Field(description="A level, a range with both ends included, a period, `(rest)` or `(blank)`.")
    kind: SliceKind = Field(description="What its name stands for.")


class OtherEvaluation(Summary):
    """Another model on the same rows, judged by the evaluated model's positive class and costs."""

    model: str = Field(description="The model's id.")
    decision: DecisionMade = Field(description="How labels come from probabilities.")
    optimistic: bool = Field(description="Whether that model was trained on this very table.")
    differences: dict[str, Difference | None] = Field(description="By metric. Null where either model's figure is.")


class Evaluation(Report):
    model: str = Field(description="The model's id.")
    decision: DecisionMade = Field(description="How labels come from probabilities.")
    optimistic: bool = Field(description="Whether the model was trained on this very table.")
    validated: Metrics = Field(description="The figures from the model's own validation, to compare with.")
    slices: list[SliceReport] | None = Field(description="Null without `slice_by`.")
    comparison: OtherEvaluation | None = Field(description="Null without `compare_with`.")
    top_entities: list[TopEntities] | None = Field(description="Null unless the model has history.")
    warnings: list[str] = Field(description="What you should know before relying on it.")


@router.post(
    "/evaluate",
    response_model=Evaluation,
    openapi_extra=documented(EvaluateRequest, examples.EVALUATIONS, EvaluateQuery) | needs("predict"),
)
async def evaluate(service: TheService, request: Request) -> Response:
    """How good a model is on labelled rows: AUC, Brier score and the rest, with intervals and curves."""
    async with saved_body(service, request) as batch:
        return WrittenJson(await service.helpers.run(evaluate_batch, batch))


def evaluate_batch(desk: HelpersDesk, batch: Batch) -> str:
    asked = batch.table_query(EvaluateQuery) or read_json(batch.path.read_bytes(), EvaluateRequest, desk.settings)
    served = desk.served(asked.model, batch.caller)
    rival = None if asked.compare_with is None else desk.served(asked.compare_with, batch.caller)
    model, other = served.model, rival and rival.model
    # Where both models read a column, the later entry wins.
    known = [*(other.columns if other else []), *columns_of(model)]
    source, fingerprint, warnings = _open(desk, batch, asked, known)
    scored = Scored(model, source, asked.weight, asked.prevalence)
    optimistic = _was_trained_on(model, fingerprint)
    warnings = [OPTIMISTIC] * optimistic + warnings + scored.warnings + _unrepeated(model, asked)
    slices = None if asked.slice_by is None else _slices(scored, asked.slice_by, optimistic, warnings)
    comparison = None
    if rival is not None:
        comparison = _comparison(scored, rival.id, rival.model, _was_trained_on(rival.model, fingerprint), warnings)
    return Evaluation(
        **dict(build_report(scored.predictions, options=asked, fitted_on_rows=optimistic)),
        model=served.id,
        decision=DecisionMade(**model.decision),
        optimistic=optimistic,
        validated=model.about["report"]["metrics"],
        slices=slices,
        comparison=comparison,
        top_entities=scored.top_entities(asked.top_k),
        warnings=warnings,
    ).model_dump_json()


def _open(
    desk: HelpersDesk, batch: Batch, asked: EvaluateQuery | EvaluateRequest, known: list[Column]
) -> tuple[Source, str | None, list[str]]:
    """The rows, their file's fingerprint, and notices from reading it."""
    names = [column.name for column in known]
    if isinstance(asked, EvaluateQuery):
        cells, saved_as, notices = batch.read_table(desk, asked, known)
        untyped = [name for name in asked.side_columns if name in saved_as and name not in names]
        saved_as |= {name: guess_column(cells[name], asked) for name in untyped}
        return TableSource(cells, saved_as), checksum(batch.path), notices
    if asked.dataset is None:
        return JsonSource(asked.rows or []), None, []
    batch.caller.require("train", "Evaluating on a stored dataset")
    dataset = original_dataset(desk.store, asked.dataset)
    cells = read_cells(desk.store, dataset, names + asked.side_columns)
    return TableSource(cells, profiles_by_name(dataset)), dataset.fingerprint, []


def _was_trained_on(model: Model, fingerprint: str | None) -> bool:
    return bool(fingerprint == model.about["lineage"]["dataset_fingerprint"])


def _unrepeated(model: Model, asked: EvaluationOptions) -> list[str]:
    """A job's weighting describes its own table, so it is never assumed of another."""
    job = model.about["lineage"]["request"]
    return [
        f"The model's job stated {field} {quoted(job[field])} and this call states none, so the rows were evaluated "
        f"as they are in that respect. Give {field} for figures that compare with those under validated."
        for field in ("prevalence", "weight")
        if job.get(field) is not None and getattr(asked, field) is None
    ]


def _slices(scored: Scored, column: str, optimistic: bool, warnings: list[str]) -> list[SliceReport]:
    reports, weightless = [], []
    for name, kind, rows in scored.slices(column):
        # A stated prevalence is that of all rows: a slice's own is as uncertain as ever.
        own = replace(scored.predictions.take(rows), prevalence_is_stated=False)
        if own.weights is None or own.weights.any():
            reports.append(SliceReport(**dict(summarize(own, fitted_on_rows=optimistic)), name=name, kind=kind))
        else:
            weightless.append(name)
    if weightless:
        warnings.append(f"Slices whose rows all have weight 0 were left out: {listed(weightless)}.")
    return reports


def _comparison(
    scored: Scored, identifier: str, other: Model, optimistic: bool, warnings: list[str]
) -> OtherEvaluation:
    predictions, own_warnings = scored.by_other(other)
    warnings += [f"compare_with: {warning}" for warning in [OTHER_OPTIMISTIC] * optimistic + own_warnings]
    return OtherEvaluation(
        **dict(summarize(predictions, fitted_on_rows=optimistic)),
        model=identifier,
        decision=DecisionMade(**other.decision),
        optimistic=optimistic,
        differences=differences(scored.predictions, predictions),
    )
