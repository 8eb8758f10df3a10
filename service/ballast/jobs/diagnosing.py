"""A diagnosis's job: a piece for each measure."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from ballast.store import jobs
from ballast.store.database import Store
from ballast.store.datasets import original_dataset, profiles_by_name, read_cells, target_of
from ballast.store.schema import DatasetRow, JobRow
from ballast.training.diagnosis.against import check_against
from ballast.training.diagnosis.case import Case, Source
from ballast.training.diagnosis.pieces import conclude, measure_piece, pieces_of
from ballast.training.diagnosis.request import Diagnosis


def diagnosis_job(store: Store, diagnosis: Diagnosis) -> JobRow:
    dataset = original_dataset(store, diagnosis.dataset)
    diagnosis = diagnosis.model_copy(update={"target": target_of(dataset, diagnosis.target)})
    case = _case(store, diagnosis)
    plan = case.survey.plan
    check_against(case)
    return JobRow(
        kind="diagnosis",
        dataset=dataset.id,
        other_datasets=[diagnosis.against] if isinstance(diagnosis.against, str) else [],
        target=diagnosis.target,
        pieces=len(pieces_of(diagnosis)),
        cells=plan.cells,
        time_limit=diagnosis.time_limit,
        request=diagnosis.model_dump(mode="json") | {"positive_class": plan.training.positive_class},
        plan={},
        warnings=plan.warnings,
    )


class DiagnosingWork:
    def __init__(self, store: Store, job: JobRow, kept: dict[Hashable, Any]) -> None:
        kept.clear()
        self._store, self._job, self._case = store, job, _case(store, Diagnosis.model_validate(job.request))

    def piece(self, number: int, on_progress: Callable[[float], None]) -> None:
        self._store.files.save_piece(self._job.id, number, measure_piece(self._case, number, on_progress))

    def conclude(self) -> None:
        pieces = [self._store.files.load_piece(self._job.id, number) for number in range(self._job.pieces)]
        report, warnings = conclude(self._case, pieces)
        jobs.succeed(self._store, self._job.id, warnings, report.model_dump(mode="json"))


def _case(store: Store, diagnosis: Diagnosis) -> Case:
    other = _source(store, diagnosis.against) if isinstance(diagnosis.against, str) else None
    return Case(diagnosis, _source(store, diagnosis.dataset), other)


def _source(store: Store, identifier: str) -> Source:
    dataset = store.get(DatasetRow, identifier)
    return Source(profiles_by_name(dataset), partial(read_cells, store, dataset))
