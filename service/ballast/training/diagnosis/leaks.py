"""Ids, columns that give away the class, and repeated rows."""

from dataclasses import replace

import numpy as np

from ballast.arrays import Bools, Floats
from ballast.methods.run import Run
from ballast.methods.sample import Sample
from ballast.training.copies import row_hashes
from ballast.training.diagnosis.case import Case
from ballast.training.diagnosis.probe import ranking_areas
from ballast.training.diagnosis.reports import Duplicates, Leaks
from ballast.training.leaks import MARKED_SHARE, SUSPECT_RECALL, telling_columns

MOST_CONFLICTS_LISTED = 10
MOST_CLASSES_ALONE, FEWEST_ROWS_ALONE = 5, 20
FLAG_SHARE, LEAST_MINGLED, GRADED_ROC_AUC = 0.9, 0.1, 0.75


def leaks(case: Case, run: Run) -> Leaks:
    training = case.survey.plan.training
    set_aside = {training.target, *training.ignore}
    return Leaks(
        ids=[name for name, column in case.own.columns.items() if column.identifier and name not in set_aside],
        giveaways=_giveaways(case, run),
        duplicates=_duplicates(case),
    )


def _giveaways(case: Case, run: Run) -> dict[str, float]:
    """Among many classes a leak seldom tells them all apart, so the rarest are also each set against the rest."""
    sample, inputs, counts = case.sample, len(case.problem.encoder.inputs), case.sample.class_counts
    if len(counts) == 2:
        return _giving_away(sample, case.rare, inputs, run)
    found = telling_columns(sample, inputs, run)
    rarest = [label for label in np.argsort(counts, kind="stable") if counts[label] >= FEWEST_ROWS_ALONE]
    for label in rarest[:MOST_CLASSES_ALONE]:
        alone = replace(sample, labels=(sample.labels == label).astype(np.int64), classes=("rest", "class"), positive=1)
        found = _giving_away(alone, 1, inputs, run) | found
    return found


def _giving_away(sample: Sample, label: int, inputs: int, run: Run) -> dict[str, float]:
    features, found = sample.features, {}
    for name, accuracy in telling_columns(sample, inputs, run).items():
        place = features.names.index(name)
        if features.categorical[place] or not _is_graded(
            sample.pool.values[sample.rows, place], sample.labels == label
        ):
            found[name] = accuracy
    return found


def _is_graded(values: Floats, inside: Bools) -> bool:
    """Whether a number shades from the rest into the class, as an honest measurement does. A leak is a step."""
    own, rest = values[inside & ~np.isnan(values)], values[~inside]
    if len(own) <= (1 - MARKED_SHARE) * inside.sum():  # it may be the blanks that tell
        return False
    # A flag, or an amount that is 0 or blank until the outcome, has one value for nearly all of the rest.
    if np.unique(rest, return_counts=True)[1].max() >= FLAG_SHARE * len(rest):
        return False
    if np.median(own) < np.nanmedian(rest):
        own, rest = -own, -rest
    # The other rows among which the class lies: they must be many, and thin out as the number grows.
    mingled = rest[rest >= np.quantile(own, 1 - SUSPECT_RECALL)]
    if len(mingled) < LEAST_MINGLED * len(own):
        return False
    roc_auc, _ = ranking_areas(np.append(own, mingled), np.arange(len(own) + len(mingled)) < len(own))
    return roc_auc >= GRADED_ROC_AUC


def _duplicates(case: Case) -> dict[str, Duplicates]:
    problem, labels, found = case.problem, case.problem.strata.labels, {}
    _, kind_of, repeats = np.unique(row_hashes(problem.values.T), return_inverse=True, return_counts=True)
    repeated = np.flatnonzero(repeats[kind_of] > 1)
    kind_of, labels, origins = kind_of[repeated], labels[repeated], problem.origins[repeated]
    for label, name in enumerate(case.classes):
        own = labels == label
        disputed = np.flatnonzero(own & np.isin(kind_of, kind_of[~own]))
        found[name] = Duplicates(
            same_label=own.sum() - len(np.unique(kind_of[own])),
            copies=case.class_counts[label] - case.sample.class_counts[label],
            conflicting=len(disputed),
            conflicts=[
                (origins[place], origins[(~own & (kind_of == kind_of[place])).argmax()])
                for place in disputed[:MOST_CONFLICTS_LISTED]
            ],
        )
    return found
