"""A job that scores a stored dataset, in one piece."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from ballast.errors import unknown_column
from ballast.methods.method import Id, Spec
from ballast.scoring.encoder import require_columns
from ballast.scoring.evaluation import columns_of
from ballast.scoring.results import prediction_table, with_passed_through
from ballast.scoring.sources import TableSource
from ballast.store import jobs
from ballast.store.database import Store
from ballast.store.datasets import profiles_by_name, read_cells
from ballast.store.models import load_model
from ballast.store.schema import DatasetRow, JobRow, ModelRow

ROWS_A_BLOCK = 32_768


class Scoring(Spec):
    model: Id
    """A model's id."""
    dataset: Id
    """The id of a dataset that has the model's columns."""
    pass_through: list[str] = []
    """Columns to copy into the result, such as a customer's id."""
    unlabelled_as_legitimate: bool | None = None
    """For a model with history: whether a row with no label counts as legitimate after the delay. By default as the
    deployment says, or else the model's job."""


def scoring_job(store: Store, scoring: Scoring) -> JobRow:
    dataset, model = store.get(DatasetRow, scoring.dataset), store.get(ModelRow, scoring.model)
    names = dict.fromkeys(column["name"] for column in dataset.columns)
    needed = [column["name"] for column in model.details["columns"]]
    require_columns("The dataset", needed, names)
    for name in scoring.pass_through:
        if name not in names:
            raise unknown_column("pass_through", name, names)
    return JobRow(
        kind="scoring",
        dataset=dataset.id,
        target=model.target,
        model=model.id,
        pieces=1,
        cells=dataset.rows * len(needed),
        request=scoring.model_dump(),
        plan={},
        warnings=[],
    )


class ScoringWork:
    def __init__(self, store: Store, job: JobRow, kept: dict[Hashable, Any]) -> None:
        self._store, self._job = store, job

    def piece(self, number: int, on_progress: Callable[[float], None]) -> None:
        store, scoring = self._store, Scoring.model_validate(self._job.request)
        dataset, model = store.get(DatasetRow, scoring.dataset), load_model(store, store.get(ModelRow, scoring.model))
        saved_as = profiles_by_name(dataset)
        model = model.taking_unlabelled(scoring.unlabelled_as_legitimate)
        names = [own.name for own in (columns_of(model) if model.history else model.columns)]
        values, warnings = TableSource(read_cells(store, dataset, names), saved_as).encode(model)
        blocks = []
        for first in range(0, len(values), ROWS_A_BLOCK):
            on_progress(first / len(values))
            blocks.append(model.probabilities(values[first : first + ROWS_A_BLOCK]))
        probabilities = np.concatenate(blocks)
        table = prediction_table(model.classes, model.rule(probabilities), probabilities)
        passed = read_cells(store, dataset, scoring.pass_through).select(list(dict.fromkeys(scoring.pass_through)))
        with store.files.writing(store.files.result(self._job.id)) as draft:
            with_passed_through(passed, table).write_parquet(draft)
        store.files.save_piece(self._job.id, number, warnings)

    def conclude(self) -> None:
        jobs.succeed(self._store, self._job.id, self._store.files.load_piece(self._job.id, 0))
