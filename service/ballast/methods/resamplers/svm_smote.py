from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from ballast.arrays import Ints
from ballast.methods.learners.design import design
from ballast.methods.learners.svm import KERNEL_TOLERANCE, Svm
from ballast.methods.resamplers.neighbourhood import Neighbourhood
from ballast.methods.resamplers.surroundings import distinct_rows
from ballast.methods.resamplers.synthesis import BorderSynthesiser, Made, Shortfall, spaced
from ballast.methods.sample import once


class SvmSmote(BorderSynthesiser):
    """New rows from a rare class's support vectors: outwards where other classes are few, inwards where they crowd.

    The machine has a Gaussian kernel and sets the class against the rest, without row weights. Unlike the paper, it
    passes over a support vector whose neighbours are all of other classes; if none is left the class gets plain SMOTE,
    with a warning. Categories and blanks are treated as in `smote`. A new number may lie outside its column's range.
    """

    name: Literal["svm_smote"] = "svm_smote"
    paper = "Nguyen, Cooper and Kamei (2011), Borderline over-sampling for imbalanced data classification"
    m: int = Field(10, ge=1, le=100)
    """Neighbours of any class. A support vector grows outwards if fewer than half of them are of other classes."""
    reach: float = Field(1.0, ge=0, le=1)
    """The longest step outwards, as a share of the distance to the neighbour that it leads away from."""
    cost: float = Field(1.0, ge=1e-3, le=1e3)
    """The machine's C."""
    max_rows: int = Field(10_000, ge=10, le=50_000)
    """The most rows that the machine is fitted on. Above it, with a warning, they are a sample weighted to the classes'
    shares, and every rare row on or past the margin counts as a support vector."""

    def synthesise(self, short: Shortfall, near: Neighbourhood) -> Made:
        rng, key = short.run.rng, ("support vectors", short.label, self.cost, self.max_rows)
        vectors = short.places[np.isin(short.rows, once(short.source, key, lambda: self._support_vectors(short)))]
        crowding = short.foreign(short.surroundings(short.sample.rows[vectors], self.m, "m")).mean(axis=1)
        usable = np.flatnonzero(crowding < 1)
        if not len(usable):
            return short.plain_because(f"{short.subject} has no support vector with a neighbour of its class", near)
        if 2 * len(usable) < len(vectors):
            short.warn(
                f"most support vectors of {short.subject} have no neighbour of their class, and were passed over as "
                "noise; the new rows come from the others."
            )
        # Each round of the support vectors takes their next nearest neighbour.
        rounds, turns = np.divmod(np.arange(short.needed), len(usable))
        chosen = rng.permutation(usable)[turns]
        seeds = short.sample.rows[vectors[chosen]]
        partners = near.rows[near.neighbours[near.find(seeds), rounds % near.k]]
        gaps = rng.random(short.needed) * np.where(crowding[chosen] < 0.5, -self.reach, 1)
        return Made(near.towards(seeds, partners, gaps), vectors[chosen])

    def _support_vectors(self, short: Shortfall) -> Ints:
        """The class's, as places in the pool."""
        places = distinct_rows(short.source).places
        foreign = short.foreign(places)
        own, rest = places[~foreign], places[foreign]
        own_fitted = spaced(len(own), max(self.max_rows // 2, self.max_rows - len(rest)))
        rest_fitted = spaced(len(rest), self.max_rows - len(own_fitted))
        table = short.source.take(np.concatenate([own, rest[rest_fitted]]))
        matrix = design(table, likes_dense=True).matrix
        sizes = np.array([len(own_fitted), len(rest_fitted)])
        weights = np.array([len(own), len(rest)]) / len(places) * sizes.sum() / sizes
        fitted = np.concatenate([own_fitted, np.arange(len(own), len(table))])
        sides = replace(table.take(fitted), labels=np.repeat([1, 0], sizes), weights=np.repeat(weights, sizes))
        machine = Svm(cost=self.cost).separate(matrix[fitted], sides, short.run)
        if len(fitted) == len(places):
            return table.rows[machine.support_[machine.support_ < len(own)]]
        short.warn(f"the support vectors were estimated from {self.max_rows:,} of the rows, as max_rows allows.")
        return table.rows[np.flatnonzero(machine.decision_function(matrix[: len(own)]) <= 1 + KERNEL_TOLERANCE)]
