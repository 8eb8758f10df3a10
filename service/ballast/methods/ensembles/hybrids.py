"""Ensembles over balanced subsets that are boosted, or chosen by what earlier members found hard."""

from typing import Literal

import numpy as np
from pydantic import Field

from ballast.arrays import Floats, Ints
from ballast.methods.ensembles.base import Ensemble, Members
from ballast.methods.ensembles.boosting import Committee, boost
from ballast.methods.learners import Learner
from ballast.methods.learners.cart import Cart
from ballast.methods.resamplers.random_under import RandomUnder
from ballast.methods.run import Run
from ballast.methods.sample import Sample
from ballast.scoring.combine import weighted_mean
from ballast.scoring.part import Part

LIU_WU_AND_ZHOU = "Liu, Wu and Zhou (2009), Exploratory undersampling for class-imbalance learning"
UNDERSAMPLER = RandomUnder()


class OnSubsets(Ensemble):
    def counts_after(self, counts: Ints) -> Ints:
        return UNDERSAMPLER.counts_after(counts)


class BoostedSubsets(OnSubsets):
    usual_learner = Cart(max_depth=3)
    members: Members = Field(10, description="How many balanced subsets to boost on.")
    rounds: int = Field(10, ge=1, le=1000)
    """Rounds of AdaBoost (SAMME) on each subset."""

    def boost_subset(self, learner: Learner, sample: Sample, index: int, run: Run) -> Committee:
        own = run.member_in_turn(index, self.members)
        return boost(learner, UNDERSAMPLER.apply(sample, own), own, self.rounds, "samme")


def _together(committees: list[Committee]) -> Part:
    return Committee(
        [part for own in committees for part in own.members], [say for own in committees for say in own.says]
    ).frozen()


class EasyEnsemble(BoostedSubsets):
    """AdaBoost on each of several random balanced subsets, with all their members in one weighted vote."""

    name: Literal["easy_ensemble"] = "easy_ensemble"
    paper = LIU_WU_AND_ZHOU

    def fit(self, learner: Learner, sample: Sample, run: Run) -> Part:
        return _together([self.boost_subset(learner, sample, index, run) for index in range(self.members)])


class BalanceCascade(BoostedSubsets):
    """Like `easy_ensemble`, but each stage removes the common rows that it finds easiest, until the classes are level.

    The stages' thresholds only remove rows. The paper also adds them to the final vote's, which here is the recipe's
    `decision` to set.
    """

    name: Literal["balance_cascade"] = "balance_cascade"
    paper = LIU_WU_AND_ZHOU

    def fit(self, learner: Learner, sample: Sample, run: Run) -> Part:
        counts, level = sample.class_counts, self.counts_after(sample.class_counts)
        committees = []
        for index in range(self.members):
            committees.append(self.boost_subset(learner, sample, index, run))
            ease = _given_to_truth(committees[-1].frozen()(sample.values), sample)
            left = counts * (level / np.maximum(counts, 1)) ** ((index + 1) / max(self.members - 1, 1))
            hardest = []
            for own, size in zip(sample.by_class, np.maximum(left.round().astype(np.int64), level), strict=True):
                shuffled = run.rng.permutation(own)  # many rows tie
                hardest.append(shuffled[np.argsort(ease[shuffled], kind="stable")[:size]])
            sample = sample.take(np.sort(np.concatenate(hardest)))
        return _together(committees)


class SelfPaced(OnSubsets):
    """Undersample by hardness: at first each level of hardness adds as much of it, and at last as many rows.

    It suits very large, very skewed and noisy tables. Rows are drawn one by one with their level's weight, so that a
    small level's unused share passes to the others.
    """

    name: Literal["self_paced"] = "self_paced"
    paper = "Liu and others (2020), Self-paced ensemble for highly imbalanced massive data classification"
    members: Members = 40
    levels: int = Field(20, ge=1, le=1000)
    """How many equal ranges the hardness is cut into."""

    def fit(self, learner: Learner, sample: Sample, run: Run) -> Part:
        values, sizes, count = sample.values, self.counts_after(sample.class_counts), self.members + 1
        first = run.member(0, count)
        parts, total = [learner.fit(UNDERSAMPLER.apply(sample, first), first)], np.zeros(len(sample))
        for index in range(1, count):
            total += _given_to_truth(parts[-1](values), sample)
            own, pace = run.member(index, count), np.tan(index * np.pi / (2 * self.members))
            drawn = [
                places if len(places) == size else places[self.draw(1 - total[places] / index, size, pace, own)]
                for places, size in zip(sample.by_class, sizes, strict=True)
            ]
            parts.append(learner.fit(sample.take(np.concatenate(drawn)), own))
        # The first only starts the others off.
        run.count_members(fitted=count, kept=self.members)
        return weighted_mean(parts[1:], [1.0] * self.members)

    def draw(self, hardness: Floats, size: int, pace: float, run: Run) -> Ints:
        spread = np.ptp(hardness) or 1.0
        level = np.minimum(((hardness - hardness.min()) * (self.levels / spread)).astype(np.int64), self.levels - 1)
        # A level is drawn in proportion to 1 / (its mean hardness + pace), which its rows share.
        rarity = np.bincount(level, np.abs(hardness)) + abs(pace) * np.bincount(level)
        return np.argpartition(run.rng.standard_exponential(len(level)) * rarity[level], size)[:size]


def _given_to_truth(scores: Floats, sample: Sample) -> Floats:
    return scores[np.arange(len(sample)), sample.labels]
