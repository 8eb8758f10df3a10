"""A training job's row: a piece for each fold (or for several, if there are many), and one for the final fit."""

from functools import partial

from ballast.scoring.encoder import require_columns
from ballast.store.database import Store
from ballast.store.datasets import original_dataset, profiles, read_column, target_of
from ballast.store.schema import DatasetRow, JobRow
from ballast.training.plan import Plan, make_plan
from ballast.training.request import Training

MOST_FOLD_PIECES = 50


def training_job(store: Store, training: Training) -> JobRow:
    dataset = original_dataset(store, training.dataset)
    target = target_of(dataset, training.target)
    training = training.model_copy(update={"target": target})
    plan = make_plan(training, profiles(dataset), partial(read_column, store, dataset))
    require_adaptation_columns(store, plan)
    return JobRow(
        kind="training",
        dataset=dataset.id,
        other_datasets=[] if training.recipe.adapt_to is None else [training.recipe.adapt_to],
        target=target,
        pieces=min(plan.fold_count, MOST_FOLD_PIECES) + 1,
        cells=plan.cells,
        time_limit=training.time_limit,
        request=plan.training.model_dump(mode="json"),
        plan=plan.model_dump(mode="json"),
        warnings=plan.warnings,
    )


def require_adaptation_columns(store: Store, plan: Plan) -> None:
    if (identifier := plan.training.recipe.adapt_to) is not None:
        others = {column["name"] for column in store.get(DatasetRow, identifier).columns}
        require_columns("recipe.adapt_to: the dataset", [column.name for column in plan.inputs], others)
