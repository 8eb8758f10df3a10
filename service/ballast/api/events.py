"""A deployment's log: its events and their outcomes."""

import math
from datetime import datetime
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Body, Path, Query, Response
from fastapi.openapi.models import Example
from pydantic import Field
from sqlalchemy import Row

from ballast.api import examples
from ballast.api.access import TheCaller, needs
from ballast.api.datasets import Dataset
from ballast.api.deployments import Name, deployed
from ballast.api.formats import WrittenJson
from ballast.api.helpers import HelpersDesk
from ballast.api.predict import EventId, Prediction
from ballast.api.service import Limit, Offset, Page, TheService, View
from ballast.errors import InvalidInputError, listed, quoted
from ballast.live.history.outcomes import forget, set_outcomes
from ballast.live.history.recall import unpacked
from ballast.live.labelled import write_labelled
from ballast.live.logged import Coverage, Period, log_of
from ballast.live.policy import Label
from ballast.live.policy import Name as ActionName
from ballast.methods.method import Spec
from ballast.scoring.encoder import UNKNOWN
from ballast.store import events
from ballast.store.datasets import add_dataset
from ballast.store.schema import DatasetRow, DeploymentRow, EventRow

router = APIRouter(prefix="/deployments/{name}", tags=["events"])

MOST_OUTCOMES = 10_000
AnEvent = Annotated[
    str,
    Path(
        description="The id that it was scored with.",
        pattern=r"^[^\x00-\x1f]+$",
        openapi_examples={"demo": Example(value=examples.EVENT)},
    ),
]


class Outcome(Spec):
    event_id: EventId
    """The caller's id for the event."""
    label: Label | None
    """The true class. It replaces any earlier one; null takes that back."""


class Outcomes(Spec):
    outcomes: list[Outcome] = Field(max_length=MOST_OUTCOMES)
    """Of two for one event, the later holds."""


class Joined(View):
    joined: int
    """How many events got their outcome."""
    unknown: list[str]
    """Ids that the log does not have. Their outcomes were not kept."""


class Event(View):
    event_id: str
    """The caller's id for the event."""
    scored_at: datetime
    """When it was logged."""
    row: dict[str, Any]
    """As it was sent."""
    prediction: Prediction
    """The answer that was given."""
    outcome: str | None
    """Its true class, if that is known."""
    derived: dict[str, float | None] | None = None
    """The history features that it was scored with, if the present model has the same."""


class DatasetOfEvents(Period):
    unlabelled: bool | None = None
    """Whether to include events with no outcome, and loaded ones, which history features must count. By default, if
    the deployment's model has history."""


class EventQuery(Period):
    action: ActionName | None = None
    """Only events that got this action."""
    labelled: bool | None = None
    """Only events with an outcome, or only those without."""
    offset: Offset = 0
    limit: Limit = 100


@router.post("/outcomes", openapi_extra=needs("predict"))
def post_outcomes(
    service: TheService,
    caller: TheCaller,
    name: Name,
    body: Annotated[Outcomes, Body(openapi_examples=examples.OUTCOMES)],
) -> Joined:
    """Join true classes to logged events, by id. Posting again is safe, and corrects a label."""
    caller.require_model(name)
    served, outcomes = deployed(service, name), {}
    model = served.model
    for place, outcome in enumerate(body.outcomes):
        if (code := model.target.read(outcome.label)) == UNKNOWN:
            raise InvalidInputError(
                f"outcomes[{place}].label: {quoted(outcome.label)} is not a class. They are {listed(model.classes)}."
            )
        outcomes[outcome.event_id] = model.classes[int(code)] if code >= 0 else None
    assert served.deployment is not None
    found = set_outcomes(service.store, served.deployment.log, outcomes)
    return Joined(joined=len(found), unknown=[own for own in outcomes if own not in found])


@router.get("/events", response_model_exclude_unset=True)
def list_events(service: TheService, name: Name, query: Annotated[EventQuery, Query()]) -> Page[Event]:
    """With `action=review&labelled=false`, a review team's queue."""
    stretch = log_of(service.store, service.store.get(DeploymentRow, name), query)
    if query.action is not None:
        stretch = stretch.where(EventRow.action == query.action)
    if query.labelled is not None:
        stretch = stretch.where(events.LABELLED if query.labelled else ~events.LABELLED)
    items = [*map(_shown, stretch.latest(EventRow, most=query.limit, offset=query.offset))]
    return Page(items=items, total=stretch.count(), offset=query.offset, limit=query.limit)


@router.get("/events/{event_id:path}", response_model_exclude_unset=True)
def get_event(service: TheService, name: Name, event_id: AnEvent) -> Event:
    """The row, the answer that it got, and any outcome."""
    deployment = service.store.get(DeploymentRow, name)
    if not (found := log_of(service.store, deployment).where(EventRow.id == event_id).latest(EventRow, most=1)):
        raise events.no_such_event(event_id)
    event, logged = _shown(found[0]), found[0].derived
    model = logged and service.models.get(deployment.model)
    if model and model.history and (derived := unpacked(model, logged)) is not None:
        values = (None if math.isnan(value) else value for value in derived.tolist())
        event.derived = dict(zip(model.history.names, values, strict=True))
    return event


@router.delete("/events/{event_id:path}", status_code=204)
def delete_event(service: TheService, name: Name, event_id: AnEvent) -> None:
    """From the log and from the deployment's history. A dataset that was already made from it keeps its row."""
    if not forget(service.store, service.store.get(DeploymentRow, name).log, event_id):
        raise events.no_such_event(event_id)


@router.post("/dataset", status_code=201, response_model=Dataset)
async def make_dataset_of_events(
    service: TheService,
    name: Name,
    period: Annotated[DatasetOfEvents, Body(openapi_examples=examples.NOTHING)] = DatasetOfEvents(),  # noqa: B008
) -> Response:
    """Make the labelled events a dataset, with the outcome as its target."""
    return WrittenJson(await service.helpers.run_aside(make_dataset, name, period), 201)


def make_dataset(desk: HelpersDesk, name: str, period: DatasetOfEvents) -> str:
    deployment = desk.store.get(DeploymentRow, name)
    stretch, model = log_of(desk.store, deployment, period), desk.models.get(deployment.model)
    row = DatasetRow(
        id=DatasetRow.new_id(), name=f"Events of {name}", resampled_from=None, target=model.target.column.name
    )
    unlabelled = model.history is not None if period.unlabelled is None else period.unlabelled
    row.notices = [] if unlabelled else Coverage.of(stretch).cautions
    with desk.store.files.scratch() as path:
        options = write_labelled(model, stretch, path, unlabelled=unlabelled)
        add_dataset(desk.store, row, path, options, desk.limits(desk.settings.max_upload_bytes))
    return Dataset.model_validate(row).model_dump_json()


def _shown(row: Row[Any]) -> Event:
    prediction = orjson.loads(row.answer)[0]
    return Event(
        event_id=row.id, scored_at=row.scored_at, row=orjson.loads(row.row), prediction=prediction, outcome=row.outcome
    )
