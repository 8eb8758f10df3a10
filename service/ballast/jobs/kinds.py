"""The kinds of job."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol

from ballast.jobs.comparing import ComparingWork
from ballast.jobs.diagnosing import DiagnosingWork
from ballast.jobs.scoring import ScoringWork
from ballast.jobs.training import TrainingWork
from ballast.store.database import Store
from ballast.store.schema import JobRow, Kind


class Work(Protocol):
    """A job is numbered pieces, which may run in any process and order, and then a conclusion that ends it."""

    def __init__(self, store: Store, job: JobRow, kept: dict[Hashable, Any]) -> None:
        """`kept` lasts from one job to the next, until the process is idle."""

    def piece(self, number: int, on_progress: Callable[[float], None]) -> None: ...

    def conclude(self) -> None: ...


KINDS: dict[Kind, type[Work]] = {
    "training": TrainingWork,
    "scoring": ScoringWork,
    "comparison": ComparingWork,
    "diagnosis": DiagnosingWork,
}
