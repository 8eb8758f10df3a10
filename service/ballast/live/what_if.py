"""What each threshold, or a policy, would have done to labelled rows."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from ballast.arrays import Bools, Floats
from ballast.errors import ConflictError, InvalidInputError, quoted
from ballast.live.history.recall import Recall
from ballast.live.logged import REPLAYED, Coverage, Period, Replay, labelled_rows, log_of, outcomes_of
from ballast.live.policy import Actions, ByAmount, Cost, Label, Policy, Share, scored_class, terms
from ballast.live.serving import Served
from ballast.methods.method import Id
from ballast.metrics.weights import at_prevalence
from ballast.scoring.evaluation import Scored, columns_of
from ballast.scoring.model import Model
from ballast.scoring.results import PROBABILITY
from ballast.scoring.sources import JsonSource, Source, TableSource
from ballast.store.database import Store
from ballast.store.datasets import original_dataset, profiles_by_name, read_cells, read_result
from ballast.store.events import LABELLED
from ballast.store.schema import DatasetRow, EventRow, JobRow
from ballast.tables.values import read_values
from ballast.training.plan import Plan
from ballast.training.rows import read_rows

USUAL_ALERT_RATES = np.geomspace(0.0005, 0.5, 31)


class WhatIf(Period):
    rows: Id = "validation"
    """`validation` for the model's held-out predictions, `events` for the labelled events, or a dataset's id."""
    thresholds: Annotated[list[Share], Field(min_length=1, max_length=1000)] | None = None
    """By default those that flag from 0.05% to half of the rows."""
    policy: Policy | None = None
    """One to try. By default the deployment's."""
    positive_class: Label | None = None
    """By default the policy's, or the model's."""
    amount: str | None = None
    """The number column that `per_amount` multiplies. By default the policy's. A blank counts as 0."""
    missed: Cost | None = None
    """What a positive row costs if it is not flagged. By default its amount."""
    alert: Cost = 0
    """What any flagged row costs, such as a review."""
    false_alert: Cost = 0
    """What a flagged negative row costs on top of that."""

    @model_validator(mode="after")
    def _period_of_events(self) -> Self:
        if (self.since or self.until) and self.rows != "events":
            raise ValueError('since and until choose among events, so give "rows": "events"')
        return self


class Effect(BaseModel):
    alerts: float = Field(description="Rows, weighted if the job had weights or a stated prevalence.")
    alert_rate: float = Field(description="The share of the rows that are flagged.")
    precision: float | None = Field(description="Of the flagged rows, the share that are of the class.")
    recall: float | None = Field(description="Of the class's rows, the share that are flagged.")
    false_positive_rate: float | None = Field(description="Of the other rows, the share that are flagged.")


class AtThreshold(Effect):
    threshold: float = Field(description="Rows with at least this probability are flagged.")
    money_saved: float | None = Field(description="Against flagging nothing. Null with no `amount` and no `missed`.")


class Tradeoffs(BaseModel):
    model: str = Field(description="The model's id.")
    positive_class: str = Field(description="The class that the score is the probability of.")
    rows: int = Field(description="How many rows.")
    thresholds: list[AtThreshold] = Field(description="The highest first.")
    most_saved_at: float | None = Field(description="The one of these thresholds that saves most.")
    actions: dict[str, Effect] | None = Field(description="The rows that get each of the policy's actions.")
    warnings: list[str] = Field(description="What you should know before relying on it.")


@dataclass(frozen=True, eq=False)
class Evidence:
    scores: Floats
    positive: Bools
    weights: Floats
    amounts: dict[str, Floats]
    warnings: list[str]

    def effect(self, flagged: Bools) -> Effect:
        hits, mistakes = (self.weights @ (flagged & side) for side in (self.positive, ~self.positive))
        positives, negatives = self.weights @ self.positive, self.weights @ ~self.positive
        return Effect(
            alerts=hits + mistakes,
            alert_rate=(hits + mistakes) / (positives + negatives),
            precision=hits / (hits + mistakes) if hits + mistakes else None,
            recall=hits / positives if positives else None,
            false_positive_rate=mistakes / negatives if negatives else None,
        )


@dataclass(frozen=True)
class Recalled(JsonSource):
    """Some of a log's events, whose history is more than these rows."""

    values: Floats

    def encode(self, model: Model) -> tuple[Floats, list[str]]:
        return self.values, []


def what_if(store: Store, served: Served, asked: WhatIf) -> Tradeoffs:
    model = served.model
    actions = served.actions if asked.policy is None else asked.policy.for_model(model)
    label = (
        actions.label
        if actions and asked.positive_class is None
        else scored_class(model, asked.positive_class, "positive_class")
    )
    if actions is not None and actions.label != label:
        actions = None
    policy_amount = None if actions is None or actions.amount is None else model.encoder.names[actions.amount]
    amount = asked.amount or policy_amount
    missed = ByAmount(per_amount=1) if asked.missed is None and amount else asked.missed
    if amount is None and any(terms(cost)[1] for cost in (missed or 0, asked.alert, asked.false_alert)):
        raise InvalidInputError("amount: per_amount needs the name of a column.")
    names = [name for name in dict.fromkeys([amount, policy_amount]) if name is not None]
    found = (
        _held_out(store, served, label, names)
        if asked.rows == "validation"
        else _scored(store, served, label, names, asked)
    )

    def cost(own: Cost) -> Floats:
        amounts = np.nan_to_num(found.amounts[amount]).clip(-1e100, 1e100) if amount else np.zeros(len(found.scores))
        return terms(own)[0] + terms(own)[1] * amounts

    gains = found.weights * (np.where(found.positive, cost(missed or 0), -cost(asked.false_alert)) - cost(asked.alert))
    usual = np.quantile(found.scores, 1 - USUAL_ALERT_RATES, method="inverted_cdf", weights=found.weights)
    points = [
        AtThreshold(
            **dict(found.effect(flagged := found.scores >= threshold)),
            threshold=threshold,
            money_saved=None if missed is None else gains @ flagged,
        )
        for threshold in np.unique(asked.thresholds or usual)[::-1]
    ]
    return Tradeoffs(
        model=served.id,
        positive_class=model.classes[label],
        rows=round(found.weights.sum()),
        thresholds=points,
        most_saved_at=None if missed is None else max(points, key=lambda own: own.money_saved or 0).threshold,
        actions=actions and _by_action(actions, found, policy_amount),
        warnings=found.warnings,
    )


def _by_action(actions: Actions, found: Evidence, amount: str | None) -> dict[str, Effect]:
    chosen = actions.choose(found.scores, None if amount is None else found.amounts[amount])
    return {name: found.effect(chosen == place) for place, name in enumerate(actions.names)}


def _held_out(store: Store, served: Served, label: int, amounts: list[str]) -> Evidence:
    lineage, name = served.model.about["lineage"], served.model.classes[label]
    job, dataset = store.find(JobRow, lineage["job"]), store.find(DatasetRow, lineage["dataset"])
    if job is None or dataset is None:
        raise ConflictError(
            "rows: the model's job or dataset was deleted, and its validation with it. Use events or a dataset."
        )
    plan, held_out = Plan.model_validate(job.plan), read_result(store, job.id)
    source = _table(store, dataset, [*plan.roles, *amounts])
    rows, origins = read_rows(plan.training, plan.roles, source.cells.get_column), held_out["row"].to_numpy()
    true = (
        rows.weights if plan.prevalence is None else at_prevalence(rows.labels, rows.weights, np.array(plan.prevalence))
    )
    # A row that was tested several times counts once in all.
    weights = (true / true.mean())[np.searchsorted(rows.origins, origins)] / np.bincount(origins)[origins]
    warnings = ["These predictions are of the model's own training rows, so they are optimistic."]
    return Evidence(
        held_out[PROBABILITY + name].to_numpy(),
        (held_out["actual"] == name).to_numpy(),
        weights,
        {own: _amounts(served, source, own)[origins] for own in amounts},
        warnings * served.model.about["report"]["optimistic"],
    )


def _scored(store: Store, served: Served, label: int, amounts: list[str], asked: WhatIf) -> Evidence:
    model, source, warnings = served.model, *_rows(store, served, amounts, asked)
    scored = Scored(model, source, None, None)
    return Evidence(
        scored.predictions.probabilities[:, label],
        scored.predictions.labels == label,
        np.ones(len(scored.kept)),
        {own: _amounts(served, source, own)[scored.kept] for own in amounts},
        warnings + scored.warnings[-10:],
    )


def _rows(store: Store, served: Served, amounts: list[str], asked: WhatIf) -> tuple[Source, list[str]]:
    model, lineage = served.model, served.model.about["lineage"]
    if asked.rows != "events":
        dataset = original_dataset(store, asked.rows)
        warnings = ["The model was trained on this dataset, so these figures are optimistic."]
        table = _table(store, dataset, [*(own.name for own in columns_of(model)), *amounts])
        return table, warnings * (dataset.fingerprint == lineage["dataset_fingerprint"])
    assert served.deployment is not None
    stretch = log_of(store, served.deployment, asked)
    events = stretch.where(LABELLED).read(*REPLAYED, EventRow.outcome)
    replay, labels = Replay.of(Recall(model, stretch), events), outcomes_of(model, events)
    if not (usable := [events[place] for place in replay.places if labels[place] >= 0]):
        raise ConflictError("rows: no event in this period has an outcome that the model can be judged by.")
    rows = labelled_rows(usable, model.target.column.name, dict.fromkeys(amounts))
    source = JsonSource(rows) if model.history is None else Recalled(rows, replay.values[labels[replay.places] >= 0])
    return source, Coverage.of(stretch).cautions + replay.cautions(len(events))


def _table(store: Store, dataset: DatasetRow, names: list[str]) -> TableSource:
    return TableSource(read_cells(store, dataset, names), profiles_by_name(dataset))


def _amounts(served: Served, source: Source, name: str) -> Floats:
    known = {column.name: column for column in served.model.columns}
    column, cells = source.column("amount", name, known.get(name))
    if column.type != "number":
        raise InvalidInputError(f"amount: {quoted(name)} is not a number column.")
    return read_values(column, cells)
