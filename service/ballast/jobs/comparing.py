"""A comparison's work. A piece fits some recipes on some folds; the one that ends an entry's folds judges the entry."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from ballast.arrays import Floats
from ballast.errors import BallastError, OutageError, explained
from ballast.jobs import suspects
from ballast.jobs.training import adaptation_rows
from ballast.jobs.training_job import require_adaptation_columns
from ballast.methods.run import Run
from ballast.methods.sample import Sample
from ballast.store import jobs
from ballast.store.database import Store
from ballast.store.datasets import profiles, read_cells
from ballast.store.schema import DatasetRow, JobRow
from ballast.training.comparison.entries import Outcome, fit_entry, judge
from ballast.training.comparison.request import written_out
from ballast.training.comparison.schedule import Block, fit_count
from ballast.training.comparison.standings import report_on, results_table
from ballast.training.plan import plan_recipe, survey_table
from ballast.training.problem import Problem, pose_problem, read_inputs
from ballast.training.recipe import Recipe
from ballast.training.request import Training
from ballast.training.rows import role_columns


@dataclass
class Entry:
    """A recipe on a dataset, as far as it has come."""

    name: str
    error: str | None = None
    fits: dict[int, Any] = field(default_factory=dict)
    seconds: float = 0.0


class Table:
    """One dataset, read once for all the recipes."""

    def __init__(self, store: Store, training: Training) -> None:
        dataset = store.get(DatasetRow, training.dataset)
        columns, ignored = profiles(dataset), set(training.ignore).difference(role_columns(training).values())
        cells = read_cells(store, dataset, [column.name for column in columns if column.name not in ignored])
        self._store, self._survey = store, survey_table(training, columns, cells.get_column)
        plan, rows, _ = self._survey
        self._problem = pose_problem(plan, rows, read_inputs(plan, rows, cells))
        self._adaptations: dict[str | None, Floats | None] = {}

    def problem(self, recipe: Recipe) -> Problem:
        plan = plan_recipe(self._survey, recipe)
        require_adaptation_columns(self._store, plan)
        if recipe.adapt_to not in self._adaptations:
            self._adaptations[recipe.adapt_to] = adaptation_rows(self._store, recipe.adapt_to, self._problem.encoder)
        return replace(self._problem, plan=plan, adapt_to=self._adaptations[recipe.adapt_to])


class ComparingWork:
    def __init__(self, store: Store, job: JobRow, kept: dict[Hashable, Any]) -> None:
        kept.clear()
        self._store, self._files, self._job = store, store.files, job.id
        self._comparison, self._recipes = written_out(job.request)
        self._pieces = [[Block(**block) for block in piece] for piece in job.plan["pieces"]]
        self._last_read: dict[int, Table] = {}

    def piece(self, number: int, on_progress: Callable[[float], None]) -> None:
        blocks, whole = self._pieces[number], Run((), on_progress=on_progress)
        outcomes: dict[str, Outcome] = {}
        with suspects.noting(self._files, self._job) as self._note:
            for place, block in enumerate(blocks):
                entries, problems = self._pose(block)
                self._fit(block, entries, problems, whole.part(place, len(blocks)))
                if block.parts == 1 or self._join_other_parts(block, entries):
                    outcomes |= {entry.name: self._judge(entry, problems) for entry in entries}
        self._files.save_piece(self._job, number, outcomes)

    def _pose(self, block: Block) -> tuple[list[Entry], dict[str, Problem]]:
        reading, recipes = self._entry(str(block.dataset)), list(self._recipes.values())
        if reading.error is None and block.dataset not in self._last_read:
            self._last_read.clear()
            with self._trying(reading):
                training = self._comparison.training(self._comparison.datasets[block.dataset], Recipe())
                self._last_read[block.dataset] = Table(self._store, training)
        entries, problems = [self._entry(_name(block.dataset, recipe)) for recipe in block.recipes], {}
        for entry, recipe in zip(entries, block.recipes, strict=True):
            entry.error = entry.error or reading.error
            if entry.error is None:
                with self._trying(entry):
                    problems[entry.name] = self._last_read[block.dataset].problem(recipes[recipe])
        return entries, problems

    def _fit(self, block: Block, entries: list[Entry], problems: dict[str, Problem], run: Run) -> None:
        if not problems:
            return
        indices = range(block.part, fit_count(next(iter(problems.values())).plan), block.parts)
        for turn, index in enumerate(indices):
            samples: dict[bytes, Sample] = {}
            for place, entry in enumerate(entries):
                if entry.error is None:
                    progress = run.part(turn * len(entries) + place, len(indices) * len(entries)).progress
                    with self._trying(entry):
                        began = time.process_time()
                        entry.fits[index] = fit_entry(replace(problems[entry.name], samples=samples), index, progress)
                        entry.seconds += time.process_time() - began

    def _join_other_parts(self, block: Block, entries: list[Entry]) -> bool:
        """Whether they are all there. Each is saved before it looks, so the last to be saved finds the rest."""
        names = [f"fits-{entries[0].name}-{part}" for part in range(block.parts)]
        self._files.save_piece(self._job, names.pop(block.part), [vars(entry) for entry in entries])
        if not all(self._files.has_piece(self._job, name) for name in names):
            return False
        for name in names:
            for entry, other in zip(entries, self._files.load_piece(self._job, name), strict=True):
                entry.error = entry.error or other["error"]
                entry.fits |= other["fits"]
                entry.seconds += other["seconds"]
        return True

    def _judge(self, entry: Entry, problems: dict[str, Problem]) -> Outcome:
        outcome = Outcome(result={}, replicates={})
        if entry.error is None:
            with self._trying(entry):
                fits = [entry.fits[index] for index in sorted(entry.fits)]
                outcome = judge(self._comparison, problems[entry.name], fits)
        outcome["result"] |= {"seconds": round(entry.seconds, 4), "error": entry.error}
        return outcome

    def _entry(self, name: str) -> Entry:
        return Entry(name, suspects.why_given_up(self._files, self._job, name))

    @contextmanager
    def _trying(self, entry: Entry) -> Iterator[None]:
        """Whatever goes wrong inside, even the death of the process, is this entry's failure alone."""
        self._note(entry.name)
        try:
            yield
        except Exception as error:
            if isinstance(known := explained("An entry of a comparison", error), OutageError):
                raise known from None  # not the entry's fault: the piece is tried again
            entry.error = str(known)
        self._note("")

    def conclude(self) -> None:
        files, comparison = self._files, self._comparison
        found: dict[str, Outcome] = {}
        for number in range(len(self._pieces)):
            found |= files.load_piece(self._job, number)
        outcomes = [
            [found[_name(dataset, recipe)] for recipe in range(len(self._recipes))]
            for dataset in range(len(comparison.datasets))
        ]
        report = report_on(comparison, list(self._recipes), outcomes)
        errors, count = [result.error for result in report.results if result.error], len(report.results)
        if len(errors) == count:
            raise BallastError(f"Every entry failed. The first: {errors[0]}")
        with files.writing(files.result(self._job)) as draft:
            results_table(report).write_parquet(draft)
        warnings = [f"{len(errors)} of {count} entries failed. Each one's result has its error."] if errors else []
        jobs.succeed(self._store, self._job, warnings, report.model_dump(mode="json"))


def _name(dataset: int, recipe: int) -> str:
    return f"{dataset}-{recipe}"
