"""What the routes work with, and the parameters that they share."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from ballast.api.access import Callers
from ballast.api.bodies import Batch
from ballast.api.drift_gauges import DriftGauges
from ballast.api.helpers import Helpers
from ballast.api.watch import watch
from ballast.jobs.queue import Queue
from ballast.live.history.scoring import Answered, Asked, score_together
from ballast.live.history.upkeep import tidy
from ballast.live.logbook import Logbook
from ballast.live.serving import Serving
from ballast.settings import Settings
from ballast.store import events
from ballast.store.database import Store
from ballast.store.models import Models
from ballast.store.schema import Resource

EXPIRY_SECONDS = 10
CHECKPOINT_SECONDS = 0.1
"""Under steady writes, a commit now and then copies all of SQLite's log since the last one, while requests wait."""


@dataclass(frozen=True)
class Service:
    settings: Settings
    store: Store
    queue: Queue
    models: Models
    helpers: Helpers
    serving: Serving
    logbook: Logbook[events.Event, events.Event]
    history_logbook: Logbook[Asked, Answered | Exception]
    drift: DriftGauges
    callers: Callers
    stopping: Event
    """Set when the process is asked to end, so that requests which only wait can be answered at once."""

    @classmethod
    def on(cls, store: Store, settings: Settings, admin_key: str) -> "Service":
        models, callers, stopping = Models(store, settings.model_cache_bytes), Callers(store, admin_key), Event()
        serving, drift = Serving(store, models), DriftGauges(helpers := Helpers(settings))
        for check in (callers.forget_revoked, models.forget_deleted, serving.refresh, drift.refresh):
            watch(check, stopping)
        watch(store.files.remove_abandoned_scratch, stopping, seconds=10)
        watch(lambda: events.expire(store), stopping, EXPIRY_SECONDS)
        watch(serving.follow_histories, stopping)
        watch(store.checkpoint, stopping, CHECKPOINT_SECONDS)
        watch(lambda: tidy(store, models), stopping, EXPIRY_SECONDS)
        logbooks = Logbook(partial(events.append, store)), Logbook(score_together)
        queue = Queue(store, settings)
        return cls(settings, store, queue, models, helpers, serving, *logbooks, drift, callers, stopping)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
Offset = Annotated[int, Query(ge=0, le=2**31, description="How many to skip.")]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most to return.")]
RowLimit = Annotated[int, Query(ge=1, le=100_000, description="The most rows to return.")]


@asynccontextmanager
async def saved_body(service: Service, request: Request) -> AsyncIterator[Batch]:
    with service.store.files.scratch() as path:
        with path.open("wb") as file:
            async for piece in request.stream():
                file.write(piece)
        yield Batch(
            path,
            request.scope["query_string"],
            request.headers.get("content-type", "").lower(),
            request.scope["caller"],
        )


class View(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


Item = TypeVar("Item", bound=View)


class Page(BaseModel, Generic[Item]):
    items: Sequence[Item] = Field(description="Newest first.")
    total: int = Field(description="How many there are in all.")
    offset: int = Field(description="How many were skipped.")
    limit: int = Field(description="The most that were asked for.")


def page(
    store: Store, table: type[Resource], view: type[Item], offset: int, limit: int, only: Collection[str] | None = None
) -> Page[Item]:
    rows, total = store.page(table, offset, limit, only)
    return Page(items=[view.model_validate(row) for row in rows], total=total, offset=offset, limit=limit)
