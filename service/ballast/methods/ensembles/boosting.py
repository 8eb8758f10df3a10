"""The boosting engine, and plain AdaBoost."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from ballast.arrays import Floats, Ints
from ballast.kernels.boosting import reweigh, weigh_mistakes
from ballast.methods.ensembles.base import Ensemble, Members
from ballast.methods.learners import Learner
from ballast.methods.learners.cart import Cart
from ballast.methods.resamplers import AnyResampler
from ballast.methods.run import Run
from ballast.methods.sample import Sample
from ballast.scoring.combine import vote, weighted_mean
from ballast.scoring.part import Part

FAILED_DRAWS = 10
LEAST_ERROR = 1e-10
"""A faultless member's say would be infinite; it counts as having this error."""

Variant = Literal["samme", "m1", "m2"]
Resample = Callable[[Sample, Run], Sample]


class Round(NamedTuple):
    member: Part
    error: float
    say: float
    """The member's weight in the vote. A round whose member has none has failed."""


class Committee(NamedTuple):
    members: list[Part]
    says: list[float]

    def frozen(self) -> Part:
        return weighted_mean(self.members, self.says)


def boost(
    learner: Learner,
    sample: Sample,
    run: Run,
    rounds: int,
    variant: Variant,
    resample: Resample | None = None,
    costs: Floats | None = None,
) -> Committee:
    """`resample` gives each round its rows. `costs` multiply each row's weight once a round, as in AdaC2."""
    sample, values = sample.for_members(), sample.values
    # Over rows, or for M2 with many classes over each row's wrong labels.
    distribution = sample.weights[None].copy()
    if variant == "m2" and len(sample.classes) > 2:
        distribution = distribution * (np.arange(len(sample.classes))[:, None] != sample.labels)
    mistakes, costs = np.zeros_like(distribution), np.ones(len(sample)) if costs is None else costs
    committee, fitted = Committee([], []), 0
    for index in range(rounds):
        weighted = sample.with_weights(np.empty(len(sample)))
        reweigh(distribution, mistakes, committee.says[-1] if index else 0.0, costs, weighted.weights)
        own = run.member_in_turn(index, rounds)
        for draw in range(FAILED_DRAWS):
            attempt = own.part(draw, FAILED_DRAWS) if draw else own
            # A resampler draws anew by itself. Without one, the same rows would only give the same member again.
            rows = resample(weighted, attempt) if resample else _by_weight(weighted, attempt) if draw else weighted
            outcome = _judge(learner.fit(rows, attempt), values, sample.labels, distribution, mistakes, variant)
            fitted += 1
            if outcome.say > 1e-9:
                break
        else:
            run.warn(f"Boosting stopped early: {FAILED_DRAWS} draws in a row were no better than chance.")
            committee = committee if committee.members else Committee([outcome.member], [1.0])
            break
        committee.members.append(outcome.member)
        committee.says.append(outcome.say)
        if outcome.error < LEAST_ERROR:
            if index == 0 and rounds > 1:
                run.warn("Boosting stopped at its first member, which made no error. A weaker learner would go on.")
            break
    run.count_members(fitted=fitted, kept=len(committee.members))
    return committee


def _by_weight(weighted: Sample, run: Run) -> Sample:
    places = run.rng.choice(len(weighted), len(weighted), p=weighted.weights / weighted.weights.sum())
    return weighted.take(places).with_weights(np.ones(len(places)))


def _judge(part: Part, values: Floats, labels: Ints, distribution: Floats, mistakes: Floats, variant: Variant) -> Round:
    """Sets `mistakes`."""
    member = part if variant == "m2" else vote(part)
    scores = member(values)
    error = weigh_mistakes(scores, labels, distribution, mistakes)
    held = min(max(error, LEAST_ERROR), 1 - LEAST_ERROR)
    odds = (1 - held) / held * (scores.shape[1] - 1 if variant == "samme" else 1)
    return Round(member, error, math.log(odds))


class AdaBoost(Ensemble):
    """Fit learners in turn, each on rows weighted toward the mistakes of those before it.

    A round no better than chance is drawn again, by the resampler or as a weighted bootstrap. Boosting stops at zero
    error or after ten failed draws in a row. A class's score is its share of the weighted vote.
    """

    name: Literal["adaboost"] = "adaboost"
    paper = (
        "Freund and Schapire (1996), Experiments with a new boosting algorithm; "
        "Zhu, Zou, Rosset and Hastie (2009), Multi-class AdaBoost"
    )
    usual_learner = Cart(max_depth=3)
    members: Members = 50
    resampler: AnyResampler | None = None
    """Applied afresh in each round. The error is still measured on all the rows."""
    variant: Variant = "samme"
    """`m1` needs members right half the time; `samme`, better than a guess; `m2` weighs their probabilities."""

    def counts_after(self, counts: Ints) -> Ints:
        return counts if self.resampler is None else self.resampler.counts_after(counts)

    def fit(self, learner: Learner, sample: Sample, run: Run) -> Part:
        resample = None if self.resampler is None else self.resampler.apply
        return boost(learner, sample, run, self.members, self.variant, resample).frozen()
