from typing import Literal

import numpy as np
from pydantic import Field

from ballast.kernels.neighbours import tiled
from ballast.methods.distances import MISMATCH, require_quick_search, space_of
from ballast.methods.learners.base import Learner
from ballast.methods.method import Outline
from ballast.methods.run import Run
from ballast.methods.sample import Sample
from ballast.scoring.neighbours import NeighbourVote
from ballast.scoring.part import Part

MOST_COMPARISONS = 2e13
"""Of one cell with another, to score every row of the table once."""


class Knn(Learner):
    """The vote of the nearest training rows. It assumes no shape, but suffers from columns that do not matter.

    Numbers are standardised, and a blank one stands at its column's mean. A category that differs counts as it would
    in one-hot columns, with blank as a level. The search is exact, in single precision, and the seed settles ties in
    distance. A row's vote is multiplied by its weight. The model holds the training rows.
    """

    name: Literal["knn"] = "knn"
    paper = "Cover and Hart (1967), Nearest neighbor pattern classification"
    k: int = Field(5, ge=1, le=1000)
    """How many neighbours vote; all the training rows, if there are fewer."""
    distance: Literal["euclidean", "manhattan"] = "euclidean"
    """The root of the summed squares of the columns' differences, or the sum of their sizes."""
    votes: Literal["equal", "distance"] = "equal"
    """With `distance`, a vote is divided by the neighbour's distance, and exact matches share the whole vote."""

    @property
    def keeps_rows(self) -> bool:
        return True

    def check(self, outline: Outline) -> None:
        instead = "gradient_boosting or random_forest, or keep fewer rows with the resampler random_under"
        require_quick_search(self.name, outline, outline.rows, outline.rows_a_fit, MOST_COMPARISONS, instead)

    def fit(self, sample: Sample, run: Run) -> Part:
        # The search prefers the earlier of tied rows, which in a sorted file would always favour one class.
        voters = sample.take(run.rng.permutation(np.flatnonzero(sample.weights > 0)))
        space = space_of(voters)
        return NeighbourVote(
            space,
            tiled(*space.coordinates(voters.values)),
            voters.labels,
            voters.weights,
            classes=len(sample.classes),
            k=min(self.k, len(voters)),
            mismatch=MISMATCH,
            manhattan=self.distance == "manhattan",
            by_distance=self.votes == "distance",
        )
