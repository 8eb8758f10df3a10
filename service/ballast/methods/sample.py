"""The rows that a method learns from: indices and weights over a shared pool, never a copy of the table."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np

from ballast.arrays import Bools, Floats, Ints
from ballast.methods.run import ClassCounts, Run
from ballast.methods.splits import Strata
from ballast.scoring.features import Features

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Pool:
    """A fold's training rows, or those followed by synthetic ones. What is derived from it is computed once."""

    features: Features
    own_values: Floats
    """The rows that `base` does not hold. A category is its level's number; a blank is NaN."""
    origins: Ints
    """Each row's place in the dataset. A synthetic row has that of the row it was made from, and its group and time."""
    groups: Ints
    times: Floats | None
    labels: Ints
    """The job's own classes, which a two-class subproblem does not change."""
    base: "Pool | None" = None
    gap: float = 0.0
    """The time that must pass between rows that train and rows that are held out."""
    memo: dict[Hashable, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.origins)

    @cached_property
    def values(self) -> Floats:
        return self.own_values if self.base is None else np.vstack([self.base.values, self.own_values])

    @property
    def original_rows(self) -> int:
        return len(self) if self.base is None else self.base.original_rows

    def extended(self, values: Floats, parents: Ints) -> "Pool":
        rows = np.concatenate([np.arange(len(self)), parents])
        times = None if self.times is None else self.times[rows]
        return Pool(
            self.features, values, self.origins[rows], self.groups[rows], times, self.labels[rows], self, self.gap
        )


@dataclass(frozen=True, eq=False)
class Sample:
    pool: Pool
    rows: Ints
    """Places in the pool; they may repeat."""
    labels: Ints
    weights: Floats
    classes: tuple[str, ...]
    positive: int | None
    stopping: "Sample | None" = None
    """Original rows, set aside before any resampling, on which a learner decides when to stop."""
    source: "Sample | None" = None
    """For an ensemble's member, the rows that all members draw from, so that they share one neighbour search."""
    memo: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def features(self) -> Features:
        return self.pool.features

    @property
    def values(self) -> Floats:
        """Not to be written to: for a sample of the whole pool, it is the pool's own."""
        whole = len(self) == len(self.pool) and np.array_equal(self.rows, np.arange(len(self)))
        return self.pool.values if whole else self.pool.values.take(self.rows, axis=0)

    @property
    def origins(self) -> Ints:
        return self.pool.origins[self.rows]

    @property
    def groups(self) -> Ints:
        return self.pool.groups[self.rows]

    @property
    def times(self) -> Floats | None:
        return None if self.pool.times is None else self.pool.times[self.rows]

    @property
    def strata(self) -> Strata:
        return Strata(self.labels, self.groups, self.times, self.pool.gap)

    @property
    def synthetic(self) -> Bools:
        return self.rows >= self.pool.original_rows

    @cached_property
    def class_counts(self) -> Ints:
        return np.bincount(self.labels, minlength=len(self.classes))

    @cached_property
    def class_weights(self) -> Floats:
        return np.bincount(self.labels, self.weights, len(self.classes)).astype(np.float64)

    @cached_property
    def by_class(self) -> list[Ints]:
        """The places in this sample of each class's rows."""
        return [np.flatnonzero(self.labels == label) for label in range(len(self.classes))]

    def take(self, places: Ints) -> "Sample":
        return self._of(self.rows[places], self.labels[places], self.weights[places])

    def with_weights(self, weights: Floats) -> "Sample":
        return self._of(self.rows, self.labels, weights)

    def _of(self, rows: Ints, labels: Ints, weights: Floats) -> "Sample":
        # Twice as quick as `replace`, which shows in boosting on a small table.
        return Sample(self.pool, rows, labels, weights, self.classes, self.positive, self.stopping, self.source)

    def reweighted(self, factors: Floats) -> "Sample":
        """Each weight times its factor, then all scaled to a mean of 1."""
        weights = self.weights * factors
        return self.with_weights(weights / weights.mean())

    def apart(self) -> "Sample":
        """In a pool of its own, so that nothing is derived from the rows that it lacks. For original rows only."""
        pool = Pool(
            self.features,
            self.values,
            self.origins,
            self.groups,
            self.times,
            self.pool.labels[self.rows],
            gap=self.pool.gap,
        )
        return replace(self, pool=pool, rows=np.arange(len(self)), source=None)

    def for_members(self) -> "Sample":
        return replace(self, source=self)

    def with_synthetic(self, values: Floats, parents: Ints) -> "Sample":
        """Add rows, each with the class and weight of its parent, a place in this sample."""
        return replace(
            self,
            pool=self.pool.extended(values, self.rows[parents]),
            rows=np.concatenate([self.rows, len(self.pool) + np.arange(len(parents))]),
            labels=np.concatenate([self.labels, self.labels[parents]]),
            weights=np.concatenate([self.weights, self.weights[parents]]),
        )

    def regrouped(self, new_labels: Ints, classes: tuple[str, ...]) -> "Sample":
        """Give class c the label new_labels[c], or leave it out where that is -1."""
        kept = self.take(np.flatnonzero(new_labels[self.labels] >= 0))
        stopping = None if self.stopping is None else self.stopping.regrouped(new_labels, classes)
        return replace(
            kept, labels=new_labels[kept.labels], classes=classes, positive=None, stopping=stopping, source=None
        )


class Remembers(Protocol):
    @property
    def memo(self) -> dict[Hashable, Any]: ...


def once(owner: Remembers, key: Hashable, compute: Callable[[], Result]) -> Result:
    if key not in owner.memo:
        owner.memo[key] = compute()
    result: Result = owner.memo[key]
    return result


def noted(name: str, before: Sample, after: Sample, run: Run) -> Sample:
    """`after`, once the change in class counts has been noted for the report."""
    if run.subject is not None:
        counts = [dict(zip(own.classes, own.class_counts.tolist(), strict=True)) for own in (before, after)]
        run.journal.resampling.append(
            ClassCounts(resampler=name, applied_to=run.subject, before=counts[0], after=counts[1])
        )
    return after
