"""The work of a training job: its folds, its final fit and its conclusion."""

from collections.abc import Callable, Hashable
from functools import cache
from importlib.metadata import version
from typing import Any

from ballast.arrays import Floats
from ballast.methods.run import Run
from ballast.scoring.encoder import Encoder
from ballast.store.database import Store
from ballast.store.datasets import profiles_by_name, read_cells
from ballast.store.models import succeed_with_model
from ballast.store.schema import DatasetRow, JobRow
from ballast.training.conclusion import conclude
from ballast.training.fits import fit_final, fit_fold
from ballast.training.plan import Plan
from ballast.training.problem import pose_problem, read_inputs
from ballast.training.rows import read_rows


class TrainingWork:
    def __init__(self, store: Store, job: JobRow, kept: dict[Hashable, Any]) -> None:
        self._store, self._job, self._dataset = store, job, store.get(DatasetRow, job.dataset)
        plan = Plan.model_validate(job.plan)
        training = plan.training
        rows = read_rows(training, plan.roles, read_cells(store, self._dataset, list(plan.roles)).get_column)
        # People try one recipe after another on the same table.
        table: tuple[Hashable, ...]
        table = job.dataset, training.target, training.weight, training.copies_together, *plan.inputs
        if (history := plan.history) is not None:
            table = *table, history.spec, history.legitimate
        if table not in kept:
            kept.clear()
            names = [*(own.name for own in plan.inputs), *(plan.roles if history else ())]
            kept[table] = read_inputs(plan, rows, read_cells(store, self._dataset, names))
        adapt_to = adaptation_rows(store, training.recipe.adapt_to, kept[table].encoder)
        self._problem = pose_problem(plan, rows, kept[table], adapt_to)

    def piece(self, number: int, on_progress: Callable[[float], None]) -> None:
        files, problem, fold_pieces = self._store.files, self._problem, self._job.pieces - 1
        if number == fold_pieces:
            result: object = fit_final(problem, on_progress)
        else:
            indices, whole = range(number, problem.plan.fold_count, fold_pieces), Run((), on_progress=on_progress)
            result = {
                index: fit_fold(problem, index, whole.part(place, len(indices)).progress)
                for place, index in enumerate(indices)
            }
        files.save_piece(self._job.id, number, result)

    def conclude(self) -> None:
        store, job = self._store, self._job
        *pieces, final = (store.files.load_piece(job.id, number) for number in range(job.pieces))
        folds = [pieces[index % len(pieces)][index] for index in range(self._problem.plan.fold_count)]
        lineage = {
            "job": job.id,
            "dataset": job.dataset,
            "dataset_name": self._dataset.name,
            "dataset_fingerprint": self._dataset.fingerprint,
            "request": job.request,
            "versions": _versions(),
        }
        result = conclude(self._problem, folds, final, lineage)
        with store.files.writing(store.files.result(job.id)) as draft:
            result.held_out.write_parquet(draft)
        succeed_with_model(store, job, result.warnings, result.model)


def adaptation_rows(store: Store, identifier: str | None, encoder: Encoder) -> Floats | None:
    if identifier is None:
        return None
    dataset = store.get(DatasetRow, identifier)
    saved_as = profiles_by_name(dataset)
    return encoder.encode_table(read_cells(store, dataset, encoder.names), saved_as)[0]


@cache
def _versions() -> dict[str, str]:
    return {name: version(name) for name in ("ballast", "lightgbm", "scikit-learn", "numpy")}
