"""A job's fits: one for each fold, and the final one on all rows. Each can run in any process, in any order."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, TypedDict

import numpy as np

from ballast.arrays import Floats, Ints
from ballast.errors import InvalidInputError, listed
from ballast.methods.run import Run
from ballast.methods.sample import Sample
from ballast.methods.splits import set_aside
from ballast.scoring.part import Part, to_plain
from ballast.training.adaptation import density_ratios
from ballast.training.blending import member_scores
from ballast.training.distributions import column_distributions
from ballast.training.leaks import warn_of_leaks
from ballast.training.problem import Problem

INNER_SHARE = 0.2


class Stream(IntEnum):
    """Keeps the random numbers of a job's stages apart."""

    FOLDS, INNER_SPLIT, FOLD_FIT, FINAL_FIT, LEAKS, CALIBRATION, ADAPTATION, IMPORTANCE = range(8)


class FoldFit(TypedDict):
    """Plain data, since it is stored until the job ends."""

    repeat: int
    number: int
    prevalence: Floats
    test: Ints
    test_scores: Floats
    """A row a row; if `auto`'s weights are still to be found, as `member_scores` gives them."""
    inner: Ints
    """Training rows that were kept out of the fit, to calibrate on."""
    inner_scores: Floats
    period: list[float]
    """If time matters, the first and last time of the training rows and of the test rows."""
    copies_parted: bool
    warnings: list[str]


class FinalFit(TypedDict):
    predictor: Any
    prevalence: Floats
    apparent_scores: Floats | None
    journal: dict[str, Any]
    distributions: dict[str, Any]


def fit_fold(problem: Problem, index: int, on_progress: Callable[[float], None]) -> FoldFit:
    plan, training = problem.plan, problem.plan.training
    fold = training.validation.fold(index, problem.population, Run((training.seed, Stream.FOLDS)))
    if not len(fold.train) or not (len(fold.test) or training.validation.apparent_share):
        raise InvalidInputError(
            f"The table has too few distinct rows for {training.validation.name}: one side of a fold would be empty."
        )
    train, inner = fold.train, fold.train[:0]
    if training.recipe.needs_held_out_scores and not plan.cross_fitted:
        rng = Run((training.seed, Stream.INNER_SPLIT, index)).rng
        train, inner = (train[side] for side in set_aside(problem.strata.take(train), INNER_SHARE, rng))
    run = Run((training.seed, Stream.FOLD_FIT, index), on_progress=on_progress)
    predictor, times = _fit(problem, problem.sample(train), run), problem.strata.times
    prevalence = _class_shares(problem, train)
    if unmet := [name for name, share in zip(plan.classes, prevalence, strict=True) if not share]:
        run.warn(
            f"A fold had no {listed(unmet)} to train on, which lowers the figures. It needs more, or spread wider."
        )
    in_training = np.zeros(len(problem.copies), bool)
    in_training[problem.copies[fold.train]] = True
    return FoldFit(
        repeat=fold.repeat,
        number=fold.number,
        prevalence=prevalence,
        test=fold.test,
        test_scores=_scores(problem, predictor, fold.test),
        inner=inner,
        inner_scores=_scores(problem, predictor, inner),
        period=[]
        if times is None
        else [float(end(times[rows])) for rows in (fold.train, fold.test) for end in (np.min, np.max)],
        copies_parted=bool(in_training[problem.copies[fold.test]].any()),
        warnings=run.journal.warnings,
    )


def fit_final(problem: Problem, on_progress: Callable[[float], None]) -> FinalFit:
    training, rows = problem.plan.training, np.arange(len(problem.values))
    sample, run = problem.sample(rows), Run((training.seed, Stream.FINAL_FIT), on_progress=on_progress)
    warn_of_leaks(sample, len(problem.encoder.inputs), Run((training.seed, Stream.LEAKS), run.journal))
    predictor = _fit(problem, sample, run)
    return FinalFit(
        predictor=to_plain(predictor),
        prevalence=_class_shares(problem, rows),
        apparent_scores=_scores(problem, predictor, rows) if training.validation.apparent_share else None,
        journal=run.journal.model_dump(),
        distributions=column_distributions(problem),
    )


def _fit(problem: Problem, sample: Sample, run: Run) -> Part:
    if problem.adapt_to is not None:
        seed, *place = run.stream
        sample = sample.reweighted(
            density_ratios(sample, problem.adapt_to, Run((seed, Stream.ADAPTATION, *place), run.journal))
        )
    return problem.plan.training.recipe.fit(sample, run)


def _scores(problem: Problem, predictor: Part, rows: Ints) -> Floats:
    values = problem.values.take(rows, axis=0)
    return member_scores(predictor, values) if problem.plan.training.recipe.weighs_members else predictor(values)


def _class_shares(problem: Problem, rows: Ints) -> Floats:
    totals = np.bincount(problem.strata.labels[rows], problem.weights[rows], len(problem.plan.classes))
    return totals / totals.sum()
