"""From a request to a diagnosis's job."""

from functools import partial

from ballast.store.database import Store
from ballast.store.datasets import original_dataset, profiles_by_name, read_cells, target_of
from ballast.store.schema import DatasetRow, JobRow
from ballast.training.diagnosis.against import check_against
from ballast.training.diagnosis.case import Case, Source
from ballast.training.diagnosis.request import Diagnosis, pieces_of


def diagnosis_job(store: Store, diagnosis: Diagnosis) -> JobRow:
    dataset = original_dataset(store, diagnosis.dataset)
    diagnosis = diagnosis.model_copy(update={"target": target_of(dataset, diagnosis.target)})
    case = stored_case(store, diagnosis)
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


def stored_case(store: Store, diagnosis: Diagnosis) -> Case:
    other = _source(store, diagnosis.against) if isinstance(diagnosis.against, str) else None
    return Case(diagnosis, _source(store, diagnosis.dataset), other)


def _source(store: Store, identifier: str) -> Source:
    dataset = store.get(DatasetRow, identifier)
    return Source(profiles_by_name(dataset), partial(read_cells, store, dataset))
