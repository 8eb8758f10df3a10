"""A worker: one DBOS executor, its fitting processes, its heartbeat and the housekeeping."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer

from ballast.errors import explained
from ballast.jobs import workflows
from ballast.jobs.bell import Bell
from ballast.jobs.heartbeat import Heartbeat
from ballast.jobs.housekeeping import Housekeeping
from ballast.jobs.pieces import Lane
from ballast.jobs.queue import APPLICATION, QUEUE, VERSION
from ballast.jobs.spare_lane import SpareLane
from ballast.logs import start_logging
from ballast.settings import Settings
from ballast.store import workers
from ballast.store.database import Store

POLL_SECONDS, IDLE_POLL_SECONDS = 0.025, 0.25
"""Polling takes a twentieth of a core, so a worker with a bell does less of it when it has had no work for a while."""
IDLE_SECONDS = 1.0
SPARE_LANE_SECONDS = 0.25
BEAT_SECONDS = 1.0
TIDY_SECONDS = 10.0

logger = logging.getLogger(__name__)


def work(
    settings: Settings, stop_on: tuple[signal.Signals, ...] = (signal.SIGTERM,), bell: Bell | None = None
) -> NoReturn:
    """A signal hands the work back at once. A kill is as safe, but other machines take longer to notice it."""
    start_logging(settings.log_level)
    signals: list[int] = []
    for number in stop_on:
        signal.signal(number, lambda number, frame: signals.append(number))
    store = Store(settings)
    lane, heartbeat = Lane(store, settings, settings.workers), Heartbeat(store, settings.workers)
    config = DBOSConfig(
        name=APPLICATION,
        system_database_url=store.url,
        system_database_engine=store.engine,
        application_version=VERSION,
        executor_id=heartbeat.worker,
        serializer=DBOSPortableJSONSerializer(),
        run_migrations=False,
        log_level="WARNING",
    )
    DBOS(config=config)
    logging.getLogger("dbos").handlers, logging.getLogger("dbos").propagate = [], True  # as JSON, like the rest
    running = workflows.register(store, lane)
    housekeeping = Housekeeping(store, heartbeat.worker, running)
    DBOS.launch()
    slots = Slots(store, settings.workers)
    spare_lane = SpareLane(store, settings, lambda seconds: lane.busy_for(seconds) >= slots.in_use)
    # A thread each, since any of them may be held up.
    _repeat(housekeeping.recover, BEAT_SECONDS)
    _repeat(housekeeping.tidy, TIDY_SECONDS)
    _repeat(slots.agree, BEAT_SECONDS)
    _repeat(spare_lane.serve, SPARE_LANE_SECONDS)
    next_beat, last_busy, is_alone, bell = 0.0, time.monotonic(), bell is None, bell or Bell()
    while not signals:
        if time.monotonic() > next_beat:
            _try(heartbeat.beat)
            next_beat = time.monotonic() + BEAT_SECONDS
        if bell.rang_within(POLL_SECONDS) or running or is_alone:
            last_busy = time.monotonic()
        if time.monotonic() < last_busy + IDLE_SECONDS:
            DBOS.wake_queue(QUEUE)
    _try(heartbeat.leave)
    os._exit(0)  # without waiting for the fits, which end with this process


class Slots:
    """DBOS gives every worker the same number of chunks at once. That is the smallest's, so that none hoards work."""

    def __init__(self, store: Store, own: int) -> None:
        self._store, self._own, self.in_use = store, own, own
        self._queue = DBOS.register_queue(
            QUEUE, worker_concurrency=own, polling_interval_sec=IDLE_POLL_SECONDS, on_conflict="never_update"
        )
        self._queue.set_polling_interval_sec(IDLE_POLL_SECONDS)  # a queue that was stored earlier keeps its own

    def agree(self) -> None:
        fewest = min([self._own, *(worker.slots for worker in workers.alive(self._store))])
        if fewest < self.in_use:
            logger.warning("This worker uses %d of its %d slots, since another has no more.", fewest, self._own)
        self.in_use = fewest
        if self._queue.worker_concurrency != fewest:
            self._queue.set_worker_concurrency(fewest)


def _repeat(chore: Callable[[], None], seconds: float) -> None:
    def loop() -> None:
        while True:
            _try(chore)
            time.sleep(seconds)

    threading.Thread(target=loop, daemon=True).start()


def _try(chore: Callable[[], None]) -> None:
    try:
        chore()
    except Exception as error:
        explained(chore.__qualname__, error)
