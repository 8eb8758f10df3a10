"""From a request to a comparison's job, and from one of its entries to a training job."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial

from ballast.errors import ConflictError, InvalidInputError, listed, quoted
from ballast.jobs.training_job import require_adaptation_columns, training_job
from ballast.store.database import Store
from ballast.store.datasets import original_dataset, profiles, read_column, target_of
from ballast.store.schema import JobRow
from ballast.store.workers import slots
from ballast.training.comparison.request import (
    Choice,
    ComparedDataset,
    ComparisonRequest,
    require_distinct,
    written_out,
)
from ballast.training.comparison.schedule import schedule, size_of
from ballast.training.plan import Survey, plan_recipe, survey_table
from ballast.training.recipe import Recipe


def comparison_job(store: Store, comparison: ComparisonRequest, workers: int) -> JobRow:
    """Entries are planned in the pieces. Here each recipe is checked only until some dataset takes it."""
    recipes, datasets, file_names, sizes = comparison.contenders(), [], [], []
    doubted = dict.fromkeys(recipes if comparison.recipes else [], "")  # the line-up is not the user's to mend
    for place, own in enumerate(comparison.datasets):
        try:
            dataset = original_dataset(store, own.dataset)
            datasets.append(own.model_copy(update={"target": target_of(dataset, own.target)}))
            training = comparison.training(datasets[-1], Recipe())
            survey = survey_table(training, profiles(dataset), cache(partial(read_column, store, dataset)))
            if own.history is not None:  # once stored, a default could not be told from a choice
                datasets[-1] = datasets[-1].model_copy(update={"validation": survey.plan.training.validation})
        except InvalidInputError as error:
            raise InvalidInputError(f"datasets.{place}: {error}") from None
        refusals = {label: _refusal(store, survey, recipes[label]) for label in doubted}
        doubted = {label: doubted[label] or refusal for label, refusal in refusals.items() if refusal}
        sizes.append(size_of(survey.plan))
        file_names.append(dataset.name)
    for label, refusal in doubted.items():
        raise InvalidInputError(f"recipes: {quoted(label)} suits none of the datasets. {refusal}")
    request = comparison.model_copy(update={"datasets": _named(datasets, file_names)}).model_dump(mode="json")
    # As given, since a default may depend on the dataset, or on whether it was given.
    request["recipes"] = {
        label: recipe.model_dump(mode="json", exclude_unset=True) for label, recipe in recipes.items()
    }
    used = {own.dataset for own in datasets} | {own.adapt_to for own in recipes.values() if own.adapt_to is not None}
    pieces = schedule(sizes, len(recipes), slots(store) or workers)
    return JobRow(
        kind="comparison",
        dataset=datasets[0].dataset,
        other_datasets=sorted(used - {datasets[0].dataset}),
        target=datasets[0].target,
        pieces=len(pieces),
        cells=sum(size.cost for size in sizes) * len(recipes) // len(pieces),
        time_limit=comparison.time_limit,
        request=request,
        plan={"pieces": [[block._asdict() for block in piece] for piece in pieces]},
        warnings=[],
    )


def _refusal(store: Store, survey: Survey, recipe: Recipe) -> str | None:
    try:
        require_adaptation_columns(store, plan_recipe(survey, recipe))
    except InvalidInputError as error:
        return str(error)
    return None


def _named(datasets: Sequence[ComparedDataset], file_names: Sequence[str]) -> list[ComparedDataset]:
    """One with no name takes its file's; if others have that too, then with its target, and then its place."""
    names = [own.name or name[:200] or own.dataset for own, name in zip(datasets, file_names, strict=True)]
    for suffixes in ([own.target[:200] for own in datasets], range(len(datasets))):
        counts = Counter(names)
        names = [
            name if own.name or counts[name] == 1 else f"{name}: {suffix}"
            for own, name, suffix in zip(datasets, names, suffixes, strict=True)
        ]
    require_distinct("datasets", names)
    return [own.model_copy(update={"name": name}) for own, name in zip(datasets, names, strict=True)]


def entry_job(store: Store, identifier: str, choice: Choice) -> JobRow:
    job = store.get(JobRow, identifier)
    if job.kind != "comparison" or job.report is None:
        raise ConflictError(f"Only a comparison that has succeeded has entries. This is a {job.status} {job.kind} job.")
    comparison, recipes = written_out(job.request)
    leader = job.report["ranking"][0]
    label = leader["recipe"] if choice.recipe is None and leader["rank"] else choice.recipe
    if label is None or label not in recipes:
        raise InvalidInputError(f"recipe: name one of {listed(recipes)}.")
    datasets = [own for own in comparison.datasets if own.name == choice.dataset] or [
        own for own in comparison.datasets if choice.dataset in (None, own.dataset)
    ]
    if len(datasets) != 1:
        raise InvalidInputError(f"dataset: name one of {listed(own.name or '' for own in comparison.datasets)}.")
    return training_job(store, comparison.training(datasets[0], recipes[label]))
