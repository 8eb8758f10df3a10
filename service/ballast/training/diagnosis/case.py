"""The table under diagnosis, read only as far as a measure asks."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ballast.arrays import Ints
from ballast.errors import listed, unknown_column
from ballast.methods.run import Run
from ballast.methods.sample import Pool, Sample
from ballast.methods.thinning import thinned
from ballast.methods.validations.resubstitution import Resubstitution
from ballast.scoring.features import Features
from ballast.tables.table import ColumnProfile
from ballast.training.diagnosis.request import Diagnosis, Periods
from ballast.training.plan import Survey, survey_table
from ballast.training.problem import Problem, pose_problem, read_inputs
from ballast.training.request import LabelledTable, Training


class Source(NamedTuple):
    columns: dict[str, ColumnProfile]
    read: Callable[[Sequence[str]], pl.DataFrame]

    def cells(self, name: str) -> pl.Series:
        return self.read([name])[name]


@dataclass(frozen=True, eq=False)
class Case:
    diagnosis: Diagnosis
    own: Source
    other: Source | None
    memo: dict[Hashable, Any] = field(default_factory=dict)

    @cached_property
    def survey(self) -> Survey:
        use = {name: getattr(self.diagnosis, name) for name in LabelledTable.model_fields}
        if isinstance(periods := self.diagnosis.against, Periods):
            if periods.column not in self.own.columns:
                raise unknown_column("against.column", periods.column, self.own.columns)
            use["ignore"] = [*use["ignore"], periods.column]
        # The one validation that asks nothing of a table: each measure makes its own splits.
        training = Training(**use, validation=Resubstitution())
        return survey_table(training, list(self.own.columns.values()), self.own.cells)

    @cached_property
    def problem(self) -> Problem:
        plan, rows, _ = self.survey
        return pose_problem(plan, rows, read_inputs(plan, rows, self.own.read([own.name for own in plan.inputs])))

    @cached_property
    def sample(self) -> Sample:
        """Without copies, which would be each other's neighbours and make any row look safe."""
        problem = self.problem
        _, firsts = np.unique(problem.copies * len(self.classes) + problem.strata.labels, return_index=True)
        return problem.sample(np.sort(firsts))

    @property
    def classes(self) -> list[str]:
        return self.survey.plan.classes

    @property
    def class_counts(self) -> Ints:
        return np.array([*self.survey.plan.class_counts.values()])

    @property
    def rare(self) -> int:
        positive = self.survey.plan.positive
        return int(self.class_counts.argmin()) if positive is None else positive


def at_most(sample: Sample, rows: float, purpose: str, run: Run) -> Sample:
    """The sample with its largest classes thinned if need be, which the report then says."""
    fewer = thinned(sample, int(rows), run.rng)
    if cut := [sample.classes[label] for label in np.flatnonzero(fewer.class_counts < sample.class_counts)]:
        run.warn(f"{purpose}: a random {fewer.class_counts.max():,} rows{' each' * (len(cut) > 1)} of {listed(cut)}.")
    return fewer


def drawn(places: Ints, most: float, run: Run) -> Ints:
    return places if len(places) <= most else np.sort(run.rng.choice(places, int(most), replace=False))


def narrowed(pool: Pool, columns: Ints) -> Pool:
    """With only these columns."""
    own = pool.features
    features = Features([own.names[place] for place in columns], own.categorical[columns], own.level_counts[columns])
    return Pool(features, pool.values.take(columns, axis=1), pool.origins, pool.groups, None, pool.labels)
