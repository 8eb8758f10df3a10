"""What a load balancer and Prometheus ask."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from sqlalchemy import func, select
from sqlalchemy.exc import SQLAlchemyError

from ballast.api.access import TheCaller, needs
from ballast.api.problems import REFUSAL
from ballast.api.service import Service, TheService
from ballast.api.traffic import request_metrics
from ballast.errors import ForbiddenError, UnavailableError
from ballast.store import workers
from ballast.store.schema import ACTIVE, JobRow, now

router = APIRouter(tags=["service"])
open_router = APIRouter(prefix="/health", tags=["service"])


@open_router.get("")
async def health() -> dict[str, str]:
    """Answers once the service has started. Needs no key."""
    return {"status": "ok"}


@open_router.get("/live")
async def liveness() -> dict[str, str]:
    """Answers while the process works, whatever the database does. Needs no key."""
    return {"status": "ok"}


@open_router.get("/ready", responses={503: REFUSAL})
def readiness(service: TheService) -> dict[str, str]:
    """503 if the database cannot be reached, or the process is stopping. Needs no key."""
    if service.stopping.is_set():
        raise UnavailableError("This process is stopping. Use another.")
    with service.store.transaction() as session:
        session.execute(select(JobRow.id).limit(1))
    return {"status": "ok"}


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}},
    openapi_extra=needs("predict"),
)
def metrics(service: TheService, caller: TheCaller) -> Response:
    """For Prometheus: this process's requests and memory, and the whole service's jobs and workers."""
    if caller.models is not None:
        raise ForbiddenError("The metrics cover every model, and this key is limited to some.")
    return Response(generate_latest() + generate_latest(Gauges(service)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass(frozen=True)
class Gauges:
    service: Service

    def collect(self) -> Iterator[Metric]:
        yield from request_metrics()
        models, stored = self.service.models, []
        yield GaugeMetricFamily("ballast_loaded_models", "Models in this process's memory.", len(models.loaded))
        yield GaugeMetricFamily("ballast_loaded_model_bytes", "The size of their files.", models.bytes)
        with suppress(SQLAlchemyError):
            stored = list(self._from_database())
        yield GaugeMetricFamily("ballast_database_up", "Whether the database answered.", bool(stored))
        yield from stored
        yield from self.service.drift.collect()

    def _from_database(self) -> Iterator[GaugeMetricFamily]:
        with self.service.store.transaction() as session:
            counts = dict(session.execute(select(JobRow.status, func.count()).group_by(JobRow.status)).all())
            oldest = session.scalar(select(func.min(JobRow.created_at)).where(JobRow.status == "queued"))
        jobs = GaugeMetricFamily("ballast_jobs", "Stored jobs.", labels=["status"])
        for status, count in (dict.fromkeys(ACTIVE, 0) | counts).items():
            jobs.add_metric([status], count)
        yield jobs
        waited = 0.0 if oldest is None else (now() - oldest).total_seconds()
        yield GaugeMetricFamily("ballast_oldest_queued_job_seconds", "How long it has waited.", waited)
        alive = workers.alive(self.service.store)
        yield GaugeMetricFamily("ballast_workers", "Workers with a recent heartbeat.", len(alive))
        yield GaugeMetricFamily("ballast_worker_slots", "Fits that they run at once.", sum(own.slots for own in alive))
