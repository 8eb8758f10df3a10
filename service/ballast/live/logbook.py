"""Requests that wait at the same time share one commit, which costs about as much for a hundred events as for one."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from ballast.store.deployments import OutdatedError

Entry = TypeVar("Entry")
Result = TypeVar("Result")
Waiting = tuple[Sequence[Entry], asyncio.Future[list[Result]]]


class Logbook(Generic[Entry, Result]):
    def __init__(self, commit: Callable[[Sequence[Entry]], list[Result]]) -> None:
        """`commit` gives a result for each entry."""
        self._commit, self._thread = commit, ThreadPoolExecutor(1)
        self._waiting: list[Waiting[Entry, Result]] = []
        self._writing: asyncio.Task[None] | None = None

    async def append(self, own: Sequence[Entry]) -> list[Result]:
        done: asyncio.Future[list[Result]] = asyncio.get_running_loop().create_future()
        self._waiting.append((own, done))
        self._writing = self._writing or asyncio.create_task(self._write())
        return await asyncio.shield(done)

    async def _write(self) -> None:
        while batch := self._waiting:
            self._waiting = []
            await self._settle(batch)
        self._writing = None

    async def _settle(self, batch: list[Waiting[Entry, Result]]) -> None:
        together = [entry for own, _ in batch for entry in own]
        try:
            results = iter(await asyncio.get_running_loop().run_in_executor(self._thread, self._commit, together))
        except Exception as error:
            for waiting in batch:
                if isinstance(error, OutdatedError) and len(batch) > 1:  # it may concern only another's deployment
                    await self._settle([waiting])
                else:
                    waiting[1].set_exception(error)
            return
        for own, done in batch:
            done.set_result([next(results) for _ in own])
