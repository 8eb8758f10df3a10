"""Safe, borderline, rare and outlying rows, by their 5 neighbours (Napierala and Stefanowski 2016)."""

import numpy as np

from ballast.arrays import Bools
from ballast.methods.distances import FEWEST_COLUMNS_CHARGED
from ballast.methods.resamplers.surroundings import nearest_rows
from ballast.methods.run import Run
from ballast.methods.sample import once
from ballast.training.diagnosis.case import Case, at_most
from ballast.training.diagnosis.reports import Kinds

NEIGHBOURS = 5
MOST_COMPARISONS = 2e11
FEWEST_EXAMINED = 200


def kinship(case: Case, run: Run) -> list[Bools]:
    """For each class, whether each neighbour of each examined row is of that class, nearest first.

    Only the rows examined are sampled. Their neighbours are sought among all rows, or a rare class would seem safe.
    """

    def search() -> list[Bools]:
        sample = case.sample
        affordable = MOST_COMPARISONS / len(sample) / max(len(sample.features.names), FEWEST_COLUMNS_CHARGED)
        examined = at_most(sample, max(affordable, FEWEST_EXAMINED), "Neighbours, sought among all rows", run)
        near = sample.labels[nearest_rows(sample, NEIGHBOURS, examined.rows)]
        return [near[places] == label for label, places in enumerate(examined.by_class)]

    return once(case, "kinship", search)


def kinds(case: Case, run: Run) -> dict[str, Kinds]:
    found, commonest = {}, case.class_counts.argmax()
    for label, alike in enumerate(kinship(case, run)):
        own = np.rint(alike.mean(axis=1) * NEIGHBOURS)  # a table of under 6 rows has fewer neighbours
        found[case.classes[label]] = Kinds(
            examined=len(own),
            safe=(own >= 4).mean(),
            borderline=((own == 2) | (own == 3)).mean(),
            rare=(own == 1).mean(),
            outlier=(own == 0).mean(),
            unsafe=(own < 4).mean(),
            redundant=(own == NEIGHBOURS).mean() if label == commonest else None,
        )
    return found
