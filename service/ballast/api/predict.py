import json
from collections import Counter
from typing import Annotated, Self

import orjson
import polars as pl
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BeforeValidator, Field, model_validator

from ballast.api import examples
from ballast.api.access import Caller, needs
from ballast.api.bodies import Batch, JsonRows, TableQuery, documented, read_json
from ballast.api.formats import MEDIA_TYPES, Format, accepted, as_text_in_spreadsheets
from ballast.api.helpers import HelpersDesk
from ballast.api.service import Service, TheService, View, saved_body
from ballast.arrays import Floats
from ballast.errors import InvalidInputError, quoted
from ballast.live.answers import Reply, answer, as_events, check_explained, keep_first_answers
from ballast.live.history.scoring import Asked, encode_unlogged, explain_later, score_alone
from ballast.live.serving import Served
from ballast.methods.method import Id, Spec
from ballast.scoring.reasons import Explanation, Reason, cost
from ballast.scoring.results import prediction_table
from ballast.scoring.sources import JsonSource, TableSource
from ballast.store import events
from ballast.store.deployments import OutdatedError
from ballast.training.reports import DecisionMade

router = APIRouter(tags=["scoring"])

SMALL_BODY = 65_536
"""Up to this size, scoring takes less time than handing it to a helper would."""
SECONDS_ON_THE_LOOP = 0.003
WARNINGS_IN_A_HEADER = 10

EventId = Annotated[
    str,
    Field(pattern=r"^[^\x00-\x1f]+$", max_length=200),
    BeforeValidator(lambda given: str(given) if type(given) is int else given, json_schema_input_type=str | int),
]


class Explaining(Spec):
    explain: bool = False
    """Whether each prediction also gives its `reasons`."""
    reasons: int = Field(5, ge=1, le=100_000)
    """How many."""

    @property
    def most_reasons(self) -> int:
        return self.reasons if self.explain else 0


class PredictRequest(Explaining):
    model: Id
    """A model's id, or a deployment's name."""
    rows: JsonRows
    """Each gives a value, or null, for every column of the model. Other columns are ignored."""
    event_ids: list[EventId] | None = None
    """For a deployment: an id for each row. The rows are then logged before the reply, and a retry gets the first
    answer."""

    @model_validator(mode="after")
    def _an_id_a_row(self) -> Self:
        if self.event_ids is not None:
            check_ids("event_ids", self.event_ids, len(self.rows))
        return self


def check_ids(field: str, ids: list[str], rows: int) -> None:
    if len(ids) != rows:
        raise ValueError(f"{field} needs one id for each of the {rows} rows, and has {len(ids)}")
    if len(set(ids)) < len(ids):
        raise ValueError(f"{field} has {quoted(Counter(ids).most_common(1)[0][0])} twice. Give each row its own")


class PredictQuery(TableQuery, Explaining):
    pass


class Prediction(View):
    label: str
    """The class that the model's decision rule names. It need not be the most probable."""
    probabilities: dict[str, float]
    """By class. They sum to 1."""
    action: str | None = None
    """From a deployment that has a policy."""
    reasons: list[Reason] | None = None
    """With `explain`: the columns that moved the score most."""
    explanation: Explanation | None = None
    """With `explain`: what the reasons add up to."""
    event_id: str | None = None
    """The caller's id for the event."""
    model: str | None = None
    """For a logged event, the model that scored it."""


class Predictions(View):
    model: str
    """The id of the model that scored."""
    deployment: str | None = None
    """Its name, if one was called."""
    predictions: list[Prediction]
    """One for each row, in order."""
    decision: DecisionMade
    """How labels come from probabilities."""
    warnings: list[str]
    """What you should know before relying on it."""


@router.post(
    "/predict",
    response_model=Predictions,
    responses={200: {"content": {MEDIA_TYPES["csv"]: {}}}},
    openapi_extra=documented(PredictRequest, examples.PREDICTIONS, PredictQuery) | needs("predict"),
)
async def predict(service: TheService, request: Request) -> Response:
    """Each row's class probabilities and label. With `Accept: text/csv`, as a table."""
    reply_as = accepted(request.headers.get("accept", ""), ("json", "csv"))
    async with saved_body(service, request) as batch:
        content, headers = await service.helpers.run(predict_batch, batch, reply_as)
    return Response(content, headers=headers, media_type=MEDIA_TYPES[reply_as])


async def predict_small(service: Service, caller: Caller, raw: bytes) -> bytes:
    """The gate's short cut for a small JSON request."""
    body = read_json(raw, PredictRequest, service.settings)
    caller.require_model(body.model)
    served = service.serving.at_hand(body.model) or await run_in_threadpool(service.serving.load, body.model)
    try:
        reply = await predict_here(service, served, body)
    except OutdatedError:
        reply = await predict_here(service, await run_in_threadpool(service.serving.load, body.model), body)
    return orjson.dumps(reply)


async def predict_here(service: Service, served: Served, body: PredictRequest) -> Reply:
    """On the event loop, unless that would hold up other requests."""
    slow_reasons = body.explain and len(body.rows) * cost(served.model) > SECONDS_ON_THE_LOOP
    if served.model.history is not None:
        return await _predict_with_history(service, served, body, slow_reasons=slow_reasons)
    if slow_reasons or served.model.about["holds_training_rows"]:  # every row is then compared with all of those
        return await service.helpers.run(predict_rows, body)
    reply = _answer_rows(served, body)
    if body.event_ids:
        own = as_events(served, body.event_ids, body.rows, reply)
        keep_first_answers(reply, own, await service.logbook.append(own))
    return reply


async def _predict_with_history(service: Service, served: Served, body: PredictRequest, *, slow_reasons: bool) -> Reply:
    """Always in this process, which holds the ledgers."""
    if not body.event_ids:
        return await run_in_threadpool(_answer_rows, served, body)
    (answered,) = await service.history_logbook.append([_asked(served, body, later=slow_reasons)])
    if isinstance(answered, Exception):
        raise answered
    if slow_reasons:
        return await run_in_threadpool(explain_later, served, body.rows, answered, body.most_reasons)
    return answered.reply


def _asked(served: Served, body: PredictRequest, *, later: bool) -> Asked:
    """If `later`, any reasons are left for after the commit."""
    if body.explain:
        check_explained(served, len(body.rows))
    return Asked.of(served, body.event_ids or [], body.rows, 0 if later else body.most_reasons)


def predict_rows(desk: HelpersDesk, body: PredictRequest, served: Served | None = None) -> Reply:
    served = served or desk.served(body.model)
    if served.memory is not None and body.event_ids:
        answered = score_alone(_asked(served, body, later=True))
        return explain_later(served, body.rows, answered, body.most_reasons) if body.explain else answered.reply
    reply = _answer_rows(served, body)
    if body.event_ids:
        own = as_events(served, body.event_ids, body.rows, reply)
        keep_first_answers(reply, own, events.append(desk.store, own))
    return reply


def _answer_rows(served: Served, body: PredictRequest) -> Reply:
    rows = JsonSource(body.rows)
    return answer(served, *encode_unlogged(served, rows), rows.cell, body.most_reasons)


def predict_batch(desk: HelpersDesk, batch: Batch, reply_as: Format) -> tuple[bytes, dict[str, str]]:
    asked = batch.table_query(PredictQuery) or read_json(batch.path.read_bytes(), PredictRequest, desk.settings)
    served = desk.served(asked.model, batch.caller)
    if reply_as == "csv" and (asked.explain or getattr(asked, "event_ids", None)):
        raise InvalidInputError("Accept: reasons and logged events are answered in JSON alone. Ask for that.")
    if isinstance(asked, PredictRequest):
        if reply_as == "json":
            return orjson.dumps(predict_rows(desk, asked, served)), {}
        return _as_csv(served, *encode_unlogged(served, JsonSource(asked.rows)))
    cells, saved_as, notices = batch.read_table(desk, asked, served.model.columns)
    values, warnings = encode_unlogged(served, table := TableSource(cells, saved_as))
    if reply_as == "csv":
        return _as_csv(served, values, notices + warnings)
    reply = answer(served, values, notices + warnings, table.cell, asked.most_reasons)
    return orjson.dumps(reply), {}


def _as_csv(served: Served, values: Floats, warnings: list[str]) -> tuple[bytes, dict[str, str]]:
    model, actions = served.model, served.actions
    probabilities = model.probabilities(values)
    table = prediction_table(model.classes, model.rule(probabilities), probabilities)
    if actions is not None:
        table = table.with_columns(action=pl.Series(actions.names).gather(actions(probabilities, values)))
    # A table has no place for these. As ASCII JSON, no text of the user's can end a header.
    beside = {
        "Model": served.id,
        "Decision": model.decision,
        "Warnings": [w[:300] for w in warnings[:WARNINGS_IN_A_HEADER]],
    }
    headers = {f"Ballast-{name}": json.dumps(value) for name, value in beside.items()}
    return as_text_in_spreadsheets(table.lazy()).collect().write_csv().encode(), headers
