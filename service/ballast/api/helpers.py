"""Heavy requests run in helper processes, so that they never hold up a one-row prediction."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

from anyio import CapacityLimiter, Semaphore, to_thread

from ballast.api.access import Caller
from ballast.errors import TooLargeError, UnavailableError
from ballast.live.serving import Served, served_now
from ballast.logs import request_id
from ballast.processes.pool import CrashError, Pool
from ballast.scoring.warm_up import warm_up
from ballast.settings import Settings
from ballast.store.database import Store
from ballast.store.models import Models
from ballast.tables.reading import Limits

MOST_SECONDS = 900

Result = TypeVar("Result")


class HelpersDesk:
    def __init__(self, settings: Settings, on_progress: Callable[[float], None]) -> None:
        self.settings, self.store = settings, Store(settings)
        self.tidy()
        import_module("ballast.api.app")  # every task's module, so that no request waits for an import
        warm_up()

    def served(self, name: str, caller: Caller | None = None) -> Served:
        """This process is not told of a switch or a deletion, so it asks the database."""
        if caller is not None:
            caller.require_model(name)
        return served_now(self.store, self.models, name)

    def limits(self, max_bytes: int) -> Limits:
        settings = self.settings
        return Limits(max_bytes, settings.max_columns, settings.max_cell_length, settings.max_json_depth)

    def tidy(self) -> None:
        self.models = Models(self.store, self.settings.model_cache_bytes)


def for_request(desk: HelpersDesk, identifier: str | None, task: Callable[..., Result], *arguments: Any) -> Result:
    request_id.set(identifier)
    return task(desk, *arguments)


class Helpers:
    def __init__(self, settings: Settings) -> None:
        self._pool = Pool(HelpersDesk, settings, settings.helpers, niceness=5, one_thread=False)
        self._threads = CapacityLimiter(settings.helpers)
        self.uploading = Semaphore(settings.helpers - 1)
        """Held while an upload or a log is read, so that one helper is always left for scoring."""

    def wait_for(self, task: Callable[..., Result], *arguments: Any) -> Result:
        """task(desk, *arguments), in a helper."""
        worked = 0.0

        def time_limit(done: float, seconds: float) -> None:
            nonlocal worked
            worked += seconds
            if worked > MOST_SECONDS:
                raise TooLargeError(f"The request was stopped after {MOST_SECONDS} seconds. Send less, or use a job.")

        try:
            return self._pool.run(for_request, request_id.get(), task, *arguments, heartbeat=time_limit)
        except CrashError as crash:
            raise UnavailableError(f"The process that had the request died, {crash}. Try less at a time.") from None

    async def run(self, task: Callable[..., Result], *arguments: Any) -> Result:
        return await to_thread.run_sync(self.wait_for, task, *arguments, limiter=self._threads)

    async def run_aside(self, task: Callable[..., Result], *arguments: Any) -> Result:
        """For long work, which must not take the last helper from live requests."""
        async with self.uploading:
            return await self.run(task, *arguments)
