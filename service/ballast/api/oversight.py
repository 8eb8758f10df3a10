"""What a deployment's log shows. Each reads many events, so it runs in a helper."""

from typing import Annotated

from fastapi import APIRouter, Body, Query, Response

from ballast.api import examples
from ballast.api.deployments import Name
from ballast.api.formats import WrittenJson
from ballast.api.helpers import HelpersDesk
from ballast.api.service import TheService
from ballast.live.drift import Drift, DriftQuery, drift
from ballast.live.logged import Period, log_of
from ballast.live.performance import Challenge, NoOutcomes, Performance, challenge, performance
from ballast.live.serving import Served
from ballast.live.what_if import Tradeoffs, WhatIf, what_if
from ballast.methods.method import Id
from ballast.store.schema import DeploymentRow, EventRow

router = APIRouter(prefix="/deployments/{name}", tags=["oversight"])


class PerformanceQuery(Period):
    model: Annotated[Id, Query(pattern=r"^\w+$")] | None = None
    """Only events that this model scored."""


@router.get("/performance", response_model=Performance | NoOutcomes)
async def get_performance(service: TheService, name: Name, query: Annotated[PerformanceQuery, Query()]) -> Response:
    """The usual report, over the events that have an outcome. An event with none is never counted as legitimate."""
    return WrittenJson(await service.helpers.run_aside(read_performance, name, query))


def read_performance(desk: HelpersDesk, name: str, query: PerformanceQuery) -> str:
    deployment = desk.store.get(DeploymentRow, name)
    stretch = log_of(desk.store, deployment, query)
    stretch = stretch if query.model is None else stretch.where(EventRow.model == query.model)
    return performance(desk.models.get(deployment.model), stretch).model_dump_json()


@router.post("/what-if", response_model=Tradeoffs)
async def try_thresholds(
    service: TheService,
    name: Name,
    asked: Annotated[WhatIf, Body(openapi_examples=examples.WHAT_IFS)] = WhatIf(),  # noqa: B008
) -> Response:
    """Alerts, precision, recall and money saved at each threshold, and what a policy would do. It changes nothing."""
    return WrittenJson(await service.helpers.run_aside(read_what_if, name, asked))


def read_what_if(desk: HelpersDesk, name: str, asked: WhatIf) -> str:
    return what_if(desk.store, Served.of(desk.store.get(DeploymentRow, name), desk.models), asked).model_dump_json()


@router.get("/challenger", response_model=Challenge)
async def compare_challenger(service: TheService, name: Name, period: Annotated[Period, Query()]) -> Response:
    """The challenger against the answers that were given, on the same events: by default those since it was set."""
    return WrittenJson(await service.helpers.run_aside(read_challenge, name, period))


def read_challenge(desk: HelpersDesk, name: str, period: Period) -> str:
    return challenge(desk.store, desk.models, desk.store.get(DeploymentRow, name), period).model_dump_json()


@router.get("/drift", response_model=Drift)
async def get_drift(service: TheService, name: Name, query: Annotated[DriftQuery, Query()]) -> Response:
    """The logged events of each period against the model's training rows. It needs no outcomes."""
    return WrittenJson(await service.helpers.run_aside(read_drift, name, query))


def read_drift(desk: HelpersDesk, name: str, query: DriftQuery) -> str:
    deployment = desk.store.get(DeploymentRow, name)
    return drift(desk.store, deployment, desk.models.get(deployment.model), query).model_dump_json()
