"""How a deployment's answers, and its challenger's, compare with the outcomes."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal

import numpy as np
import orjson
from pydantic import BaseModel, Field
from sqlalchemy import Row

from ballast.arrays import Ints
from ballast.errors import ConflictError, InvalidInputError, listed
from ballast.live.history.recall import Recall
from ballast.live.logged import REPLAYED, Coverage, Period, Replay, log_of, outcomes_of
from ballast.live.policy import Policy
from ballast.live.serving import Served
from ballast.metrics.differences import Difference, differences
from ballast.metrics.predictions import Predictions
from ballast.metrics.report import Report, Summary, build_report, summarize
from ballast.metrics.schema import Metrics
from ballast.scoring.evaluation import in_classes_of
from ballast.scoring.model import Model
from ballast.store.database import Store
from ballast.store.events import LABELLED, Stretch
from ballast.store.models import Models
from ballast.store.schema import DeploymentRow, EventRow, ModelRow

UNLABELLED_SAMPLE = 50_000
DECIDING = {"log_loss": -1, "average_precision": 1}


class Context(BaseModel):
    coverage: Coverage = Field(description="How many of the events have an outcome.")
    validated: Metrics = Field(description="The figures from the present model's validation, to compare with.")
    warnings: list[str] = Field(description="What you should know before relying on it.")


class Performance(Report, Context):
    """The answers that were given, whichever model gave them."""

    models: dict[str, int] = Field(description="How many of the labelled events each model scored.")


class NoOutcomes(Context):
    rows: Literal[0] = Field(default=0, description="How many rows.")
    metrics: None = Field(default=None, description="Null until an event has an outcome.")


def performance(model: Model, stretch: Stretch) -> Performance | NoOutcomes:
    coverage = Coverage.of(stretch)
    events = stretch.where(LABELLED).read(EventRow.answer, EventRow.outcome, EventRow.model)
    given, places, warnings = _as_given(model, events)
    context = Context(
        coverage=coverage, validated=model.about["report"]["metrics"], warnings=coverage.cautions + warnings
    )
    if not len(places):
        return NoOutcomes(**dict(context))
    names, counts = np.unique([events[place].model for place in places], return_counts=True)
    return Performance(
        **dict(build_report(given)), **dict(context), models=dict(zip(names.tolist(), counts.tolist(), strict=True))
    )


def _as_given(model: Model, events: Sequence[Row[Any]]) -> tuple[Predictions, Ints, list[str]]:
    """The logged answers to labelled events, and which events those are."""
    labels, classes, places, predicted = outcomes_of(model, events), set(model.classes), [], []
    probabilities: list[float] = []
    for place, event in enumerate(events):
        answer = orjson.loads(event.answer)[0]
        if labels[place] >= 0 and answer["probabilities"].keys() == classes:
            places.append(place)
            probabilities += map(answer["probabilities"].get, model.classes)
            predicted.append(model.classes.index(answer["label"]))
    scores, others = np.reshape(probabilities, (-1, len(classes))), len(events) - len(places)
    given = Predictions(
        model.classes, model.rule.positive, labels[places], scores, np.array(predicted), costs=model.rule.costs
    )
    warnings = [f"{others} events were left out, as their classes were not {listed(model.classes)}."] if others else []
    return given, np.array(places, np.int64), warnings


class Traffic(BaseModel):
    """Labelled or not."""

    events: int = Field(description="How many were compared: all of them, or an even sample.")
    same_label: float = Field(description="The share of the events that both give the same label.")
    same_action: float | None = Field(description="Likewise the same action. Null with no policy.")
    actions: dict[str, dict[str, float]] = Field(description="By the action given, the challenger's, as shares of all.")


class Challenge(BaseModel):
    challenger: str = Field(description="The id of the model that is being compared.")
    since: datetime | None = Field(description="Where the period begins, if it is bounded.")
    coverage: Coverage = Field(description="How many of the events have an outcome.")
    traffic: Traffic | None = Field(description="How often the two agree. Null with no events.")
    given: Summary | None = Field(description="The answers that were given to the labelled events.")
    challenged: Summary | None = Field(description="The challenger's answers to the same events.")
    differences: dict[str, Difference | None] = Field(description="The challenger's figures minus those given.")
    verdict: str = Field(description="What the outcomes show so far.")
    warnings: list[str] = Field(description="What you should know before relying on it.")


def challenge(store: Store, models: Models, deployment: DeploymentRow, period: Period) -> Challenge:
    """The challenger scores the logged rows now, so that it costs a live request nothing."""
    if deployment.challenger is None:
        raise ConflictError(f'It has no challenger. PUT /deployments/{deployment.id} with {{"challenger": MODEL}}.')
    period = period.model_copy(update={"since": period.since or deployment.challenger_since})
    stretch, champion = log_of(store, deployment, period), models.get(deployment.model)
    rival, unfit = _as_deployed(models, deployment, deployment.challenger)
    events = stretch.where(LABELLED).read(*REPLAYED, EventRow.answer, EventRow.outcome)
    coverage = Coverage.of(stretch)
    replay = Replay.of(recall := Recall(rival.model, stretch), events)
    given, places, warnings = _as_given(champion, [events[place] for place in replay.places])
    warnings += unfit + coverage.cautions + replay.cautions(len(events))
    trained = store.get(ModelRow, rival.id, whole=False).created_at
    if earlier := stretch.where(LABELLED, EventRow.scored_at < trained).count():
        warnings.append(
            f"{earlier} labelled events predate the challenger. If it was trained on them, they flatter it."
        )
    summaries: list[Summary | None] = [None, None]
    gaps: dict[str, Difference | None] = {}
    if len(places):
        probabilities, predicted = in_classes_of(champion, rival.model, replay.values[places], "challenger")
        challenged = replace(given, probabilities=probabilities, predicted=predicted)
        summaries = [summarize(own, fitted_on_rows=False) for own in (given, challenged)]
        gaps = differences(challenged, given)
    return Challenge(
        challenger=rival.id,
        since=period.since,
        coverage=coverage,
        traffic=_traffic(rival, recall),
        given=summaries[0],
        challenged=summaries[1],
        differences=gaps,
        verdict=_verdict(gaps),
        warnings=warnings,
    )


def _as_deployed(models: Models, deployment: DeploymentRow, challenger: str) -> tuple[Served, list[str]]:
    """With the deployment's policy, or else with a warning."""
    rival = Served(challenger, models.get(challenger).taking_unlabelled(deployment.unlabelled_as_legitimate))
    if deployment.policy is not None:
        try:
            rival.actions = Policy.model_validate(deployment.policy).for_model(rival.model)
        except InvalidInputError as error:
            return rival, [f"The policy does not fit the challenger, so no actions are compared. {error}"]
    return rival, []


def _traffic(rival: Served, recall: Recall) -> Traffic | None:
    events = recall.stretch.spread(*REPLAYED, EventRow.answer, most=UNLABELLED_SAMPLE)
    if not len((replay := Replay.of(recall, events)).places):
        return None
    given = [orjson.loads(events[place].answer)[0] for place in replay.places]
    probabilities = rival.model.probabilities(replay.values)
    labels = np.array(rival.model.classes)[rival.model.rule(probabilities)]
    actions: dict[str, dict[str, float]] = {}
    if rival.actions is not None:
        for answer, action in zip(given, rival.actions(probabilities, replay.values), strict=True):
            own, name = actions.setdefault(answer.get("action", ""), {}), rival.actions.names[action]
            own[name] = own.get(name, 0) + 1 / len(given)
    return Traffic(
        events=len(given),
        same_label=np.mean(labels == [answer["label"] for answer in given]),
        same_action=sum(own.get(name, 0) for name, own in actions.items()) if actions else None,
        actions=actions,
    )


def _verdict(gaps: dict[str, Difference | None]) -> str:
    clear: dict[str, list[str]] = {"better": [], "worse": []}
    for name, sign in DECIDING.items():
        if (gap := gaps.get(name)) and gap.interval and gap.interval.low * gap.interval.high > 0:
            clear["better" if gap.difference * sign > 0 else "worse"].append(name.replace("_", " "))
    found = [f"{side} in {' and '.join(names)}" for side, names in clear.items() if names]
    if not found:
        return "The outcomes so far show no clear difference in log loss or average precision."
    return f"The challenger is clearly {', and '.join(found)}."
