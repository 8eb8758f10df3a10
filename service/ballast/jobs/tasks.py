"""What a worker's processes do. A task may run twice, so each writes its result whole or not at all."""

import time
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from ballast.logs import start_logging
from ballast.settings import Settings
from ballast.store.database import Store
from ballast.store.schema import JobRow

if TYPE_CHECKING:
    from ballast.jobs.kinds import Work


class WorkersDesk:
    def __init__(self, settings: Settings, on_progress: Callable[[float], None]) -> None:
        # The worker itself only names these tasks, and should not pay for what they import.
        from ballast.jobs.kinds import KINDS
        from ballast.training.warm_up import warm_up

        start_logging(settings.log_level)
        self.on_progress, self._store, self._kinds = on_progress, Store(settings), KINDS
        self._in_hand: dict[str, Work] = {}
        self._kept: dict[Hashable, Any] = {}
        warm_up()

    def work(self, job: str) -> "Work":
        """A table is read once for all the pieces of its job that come to this process."""
        if job not in self._in_hand:
            self._in_hand.clear()
            row = self._store.get(JobRow, job)
            self._in_hand[job] = self._kinds[row.kind](self._store, row, self._kept)
        return self._in_hand[job]

    def tidy(self) -> None:
        self._kept.clear()
        self._in_hand.clear()
        self._store.engine.dispose()


def do_piece(desk: WorkersDesk, job: str, number: int) -> float:
    """Returns the seconds that it took, which count toward the job's limit."""
    began = time.monotonic()
    desk.work(job).piece(number, desk.on_progress)
    return time.monotonic() - began


def conclude(desk: WorkersDesk, job: str, number: int) -> float:
    desk.work(job).conclude()
    return 0.0
