"""Two sets of rows made fit for tests that assume independent rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from ballast.arrays import Floats, Ints
from ballast.methods.run import Run
from ballast.methods.sample import Pool, Sample, once
from ballast.scoring.features import Features
from ballast.training.copies import group_copies, row_hashes
from ballast.training.diagnosis.against import Pairing, paired
from ballast.training.diagnosis.case import Case, drawn, narrowed

FAMILIES = 6
"""Of tests, which share the false alarm rate equally: class shares, concept, and twice columns and the classifier."""
FEWEST_ROWS = 10
MOST_LEVELS = 250
MANY_KINDS, FEW_SHARED = 30, 0.05


@dataclass(frozen=True, eq=False)
class Sides:
    pairing: Pairing
    copies: Ints
    independent: Ints
    """One row of each set of copies. It is drawn at random, so that neither side is favoured."""
    pool: Pool
    """The pairing's rows, with levels numbered from the commonest and the rarest joined."""

    @property
    def labelled(self) -> bool:
        return bool(self.pairing.labels.min() >= 0)

    @cached_property
    def by_side(self) -> list[Ints]:
        return [self.independent[self.pairing.sides[self.independent] == side] for side in (0, 1)]

    def of_class(self, label: int) -> list[Ints]:
        return [places[self.pairing.labels[places] == label] for places in self.by_side]

    def class_counts(self) -> Ints:
        """Of the independent rows, a row for each side."""
        labels, classes = self.pairing.labels, len(self.pairing.classes)
        return np.array([np.bincount(labels[places], minlength=classes) for places in self.by_side])

    def matched(self, counts: Ints, run: Run) -> list[Ints]:
        """For each side, so many rows of each class."""
        by_class = [[drawn(own, count, run) for own in self.of_class(label)] for label, count in enumerate(counts)]
        return [np.concatenate(side) for side in zip(*by_class, strict=True)]

    def without(self, columns: list[int]) -> "Sides":
        kept = np.delete(np.arange(len(self.pool.features.names)), columns)
        return replace(self, pool=narrowed(self.pool, kept)) if columns else self

    def by_label(self, places: Ints) -> Sample:
        labels, classes = self.pairing.labels[places], tuple(self.pairing.classes)
        return Sample(self.pool, places, labels, np.ones(len(places)), classes, None)

    def to_tell_apart(self, places: Ints) -> Sample:
        return replace(self.by_label(places), labels=self.pairing.sides[places], classes=("first", "second"))


def sides_of(case: Case) -> Sides:
    return once(case, "sides", lambda: _prepare(paired(case), Run((case.diagnosis.seed,)).rng))


def adjusted(p_value: float) -> float:
    """From one that holds within its family, to one that holds over the whole report."""
    return min(float(p_value) * FAMILIES, 1.0)


def _prepare(pairing: Pairing, rng: Generator) -> Sides:
    copies, shuffled = _copies(pairing.values.T, pairing.sides), rng.permutation(len(pairing.values))
    independent = np.sort(shuffled[np.unique(copies[shuffled], return_index=True)[1]])
    features, values = pairing.encoder.features, pairing.values.copy()
    for place in np.flatnonzero(features.categorical):
        codes, levels = values[:, place], features.level_counts[place]
        filled, counted = ~np.isnan(codes), codes[independent]
        counts = np.bincount(counted[~np.isnan(counted)].astype(np.int64), minlength=levels)
        # Ties are broken at random, as the first side's levels have the lower numbers.
        ranks = np.argsort(np.lexsort((rng.random(levels), -counts)))
        codes[filled] = np.minimum(ranks, MOST_LEVELS)[codes[filled].astype(np.int64)]
    features = Features(features.names, features.categorical, np.minimum(features.level_counts, MOST_LEVELS + 1))
    return Sides(pairing, copies, independent, Pool(features, values, pairing.origins, copies, None, pairing.labels))


def _copies(by_column: Floats, sides: Ints) -> Ints:
    """Rows that are equal by chance turn up on both sides. If hardly any do, all repeats are copies, however many."""
    _, kind_of = np.unique(row_hashes(by_column), return_inverse=True)
    first, second = (np.bincount(kind_of, sides == side) > 0 for side in (0, 1))
    kinds = min(first.sum(), second.sum())
    if kinds >= MANY_KINDS and (first & second).sum() <= FEW_SHARED * kinds and _mostly_repeated(kind_of):
        return kind_of
    return group_copies(by_column, np.zeros(len(sides), np.int64))


def _mostly_repeated(kind_of: Ints) -> bool:
    return bool(len(kind_of) >= 2 * (kind_of.max() + 1))
