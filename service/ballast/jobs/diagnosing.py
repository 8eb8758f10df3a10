"""A diagnosis's work: a piece for each measure."""

from collections.abc import Callable, Hashable
from typing import Any

from ballast.jobs.diagnosis_job import stored_case
from ballast.store import jobs
from ballast.store.database import Store
from ballast.store.schema import JobRow
from ballast.training.diagnosis.pieces import conclude, measure_piece
from ballast.training.diagnosis.request import Diagnosis


class DiagnosingWork:
    def __init__(self, store: Store, job: JobRow, kept: dict[Hashable, Any]) -> None:
        kept.clear()
        self._store, self._job, self._case = store, job, stored_case(store, Diagnosis.model_validate(job.request))

    def piece(self, number: int, on_progress: Callable[[float], None]) -> None:
        self._store.files.save_piece(self._job.id, number, measure_piece(self._case, number, on_progress))

    def conclude(self) -> None:
        pieces = [self._store.files.load_piece(self._job.id, number) for number in range(self._job.pieces)]
        report, warnings = conclude(self._case, pieces)
        jobs.succeed(self._store, self._job.id, warnings, report.model_dump(mode="json"))
