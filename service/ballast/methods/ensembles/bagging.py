"""The bagging engine, and plain bagging."""

from abc import abstractmethod
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from pydantic import model_validator

from ballast.arrays import Ints
from ballast.errors import InvalidInputError
from ballast.methods.ensembles.base import Ensemble, Members
from ballast.methods.learners import Learner
from ballast.methods.learners.tree import ROWS_A_BATCH, GiniTrees, batches
from ballast.methods.method import Outline
from ballast.methods.pruners import AnyPruner
from ballast.methods.resamplers import AnyResampler
from ballast.methods.run import Run
from ballast.methods.sample import Sample, noted
from ballast.scoring.combine import vote, weighted_mean
from ballast.scoring.part import Part

MEMBERS_TO_PRUNE, MOST_MEMBERS_TO_PRUNE = 100, 1000


class Bagged(Ensemble):
    members: Members = 40
    combine: Literal["mean_probability", "majority_vote"] = "mean_probability"
    """Whether members give their probabilities or one vote each."""
    prune: AnyPruner | None = None
    """Keeps only the best few members, for a smaller and faster model. `members` is then 100 unless it is given."""

    @model_validator(mode="before")
    @classmethod
    def _more_to_prune(cls, given: Any) -> Any:
        return {"members": MEMBERS_TO_PRUNE} | given if isinstance(given, dict) and given.get("prune") else given

    @abstractmethod
    def draw(self, sample: Sample, members: range, rng: Generator) -> Ints:
        """For each of these members, the places of its rows. One member at a time, unless they are `alike`."""

    def resampled(self, sample: Sample, drawn: Sample, run: Run) -> Sample:
        """What a member is given, once its rows have been drawn from the sample."""
        return noted(self.name, sample, drawn, run)

    @property
    def alike(self) -> bool:
        """Whether all members draw equally many rows, and are given just those."""
        return True

    def check(self, outline: Outline) -> None:
        if self.prune is not None and self.members > MOST_MEMBERS_TO_PRUNE:
            raise InvalidInputError(f"members: pruning chooses among at most {MOST_MEMBERS_TO_PRUNE}. Use fewer.")

    def fit(self, learner: Learner, sample: Sample, run: Run) -> Part:
        sample, parts, voting = sample.for_members(), [], self.combine == "majority_vote"
        together = isinstance(learner, GiniTrees) and self.alike and not voting and self.prune is None
        rows = int(self.counts_after(sample.class_counts).sum())
        work = batches(self.members, rows if together else ROWS_A_BATCH)
        for index, members in enumerate(work):
            if index and run.out_of_time():
                break
            own = run.member_in_turn(index, len(work))
            places = self.draw(sample, members, own.rng)
            first = self.resampled(sample, sample.take(places[0]), own)
            if isinstance(learner, GiniTrees) and len(members) > 1:
                parts.append(learner.fit_mean(sample, places, own))
            else:
                parts.append(vote(learner.fit(first, own)) if voting else learner.fit(first, own))
        if self.prune is not None:
            parts = self.prune.prune(parts, sample, run)
        sizes = [len(members) for members in work[: len(parts)]]
        run.count_members(fitted=self.members, kept=sum(sizes))
        return weighted_mean(parts, sizes)


class Bagging(Bagged):
    """Average learners fitted on bootstrap samples, which steadies an unstable one such as a tree.

    With a resampler, the bootstrap is drawn within each class, so that no member lacks the rare one.
    """

    name: Literal["bagging"] = "bagging"
    paper = "Breiman (1996), Bagging predictors"
    resampler: AnyResampler | None = None
    """Applied afresh to each member's bootstrap sample."""

    def counts_after(self, counts: Ints) -> Ints:
        return counts if self.resampler is None else self.resampler.counts_after(counts)

    def draw(self, sample: Sample, members: range, rng: Generator) -> Ints:
        if self.resampler is None:
            return rng.integers(len(sample), size=(len(members), len(sample)))
        return by_class(sample, sample.class_counts, members, rng)

    def resampled(self, sample: Sample, drawn: Sample, run: Run) -> Sample:
        return drawn if self.resampler is None else self.resampler.apply(drawn, run)

    @property
    def alike(self) -> bool:
        return self.resampler is None


def by_class(sample: Sample, counts: Ints, members: range, rng: Generator, whole_up_to: int = 0) -> Ints:
    """For each member, so many places of each class, drawn with replacement. A small enough class is taken whole."""
    drawn = [
        own[rng.integers(len(own), size=(len(members), count))]
        if len(own) > whole_up_to
        else np.tile(own, (len(members), 1))
        for own, count in zip(sample.by_class, counts, strict=True)
    ]
    return np.concatenate(drawn, axis=1)
