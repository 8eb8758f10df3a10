"""Fit a model's last stages, any blend's weights, its calibrator and its decision rule, to held-out scores."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ballast.arrays import Floats, Ints
from ballast.methods.decisions.base import Evidence
from ballast.methods.run import Run
from ballast.scoring.calibrators import LEAST, Sigmoid
from ballast.scoring.model import calibrated
from ballast.scoring.part import Part
from ballast.scoring.rule import Rule
from ballast.training.blending import Mix, fit_mix
from ballast.training.calibration import HeldOut, fit_calibrator
from ballast.training.fits import FoldFit
from ballast.training.problem import Problem

Scored = tuple[Ints, Floats]


class Finish(NamedTuple):
    mix: Mix | None
    calibrator: Part | None
    rule: Rule

    def probabilities(self, scores: Floats) -> Floats:
        return calibrated(self.calibrator, scores if self.mix is None else self.mix(scores))


def scored(problem: Problem, fold: FoldFit, part: Literal["test", "inner"]) -> Scored:
    """Some of a fold's held-out rows, less those that its model had no way to get right: it never met their class."""
    rows, scores = (fold["test"], fold["test_scores"]) if part == "test" else (fold["inner"], fold["inner_scores"])
    if (met := fold["prevalence"] > 0).all():
        return rows, scores
    telling = met[problem.strata.labels[rows]] & (met.sum() > 1)
    return rows[telling], scores[telling]


def finish(problem: Problem, evidence: Sequence[Scored], trained_at: Floats, run: Run) -> Finish:
    """`trained_at` is the class shares of the model's training rows."""
    plan, recipe = problem.plan, problem.plan.training.recipe
    rows, by_fold = np.concatenate([own for own, _ in evidence]), [own for _, own in evidence]
    labels, weights = problem.strata.labels[rows], problem.true_weights[rows]
    prevalence = trained_at if plan.prevalence is None else np.array(plan.prevalence)
    mix, calibrator, shares = None, None, 1 / np.bincount(rows)[rows]
    if recipe.weighs_members:
        mix = fit_mix(by_fold, labels, problem.weights[rows] * shares, run.rng)
    scores = np.concatenate(by_fold if mix is None else [*map(mix, by_fold)])
    if np.count_nonzero(np.bincount(labels)) > 1:
        held_out = HeldOut(scores, labels, weights, problem.strata.groups[rows], shares)
        calibrator = fit_calibrator(recipe.calibration, held_out, run.rng)
    elif recipe.calibration != "none":
        run.warn("Some scores were left uncalibrated, for want of held-out rows of two classes.")
    if calibrator is None and plan.prevalence is not None:
        # Bayes' rule alone: from the table's class shares to the stated ones.
        calibrator = Sigmoid(LEAST, 1.0, np.log(prevalence / np.maximum(trained_at, LEAST)) * (trained_at > 0))
    basis = Evidence(
        plan.classes, plan.positive, prevalence, lambda: calibrated(calibrator, scores), labels, weights, run.warn
    )
    return Finish(mix, calibrator, recipe.chosen_decision.rule(basis))
