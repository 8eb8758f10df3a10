from abc import abstractmethod
from typing import Literal

import numpy as np
from pydantic import Field

from ballast.arrays import Ints
from ballast.kernels.growth import RANDOM_CUTS
from ballast.methods.learners.tree import ColumnsASplit, GiniTrees, batches
from ballast.methods.run import Run
from ballast.methods.sample import Sample
from ballast.scoring.combine import weighted_mean
from ballast.scoring.part import Part


class RandomTrees(GiniTrees):
    trees: int = Field(100, ge=1, le=10_000)
    """How many trees to average."""
    columns: ColumnsASplit = "sqrt"
    """Columns tried at each split: a rule, a count (a whole number) or a share (with a decimal point)."""

    @abstractmethod
    def fit_trees(self, sample: Sample, places: Ints, run: Run) -> Part: ...

    def fit_mean(self, sample: Sample, places: Ints, run: Run) -> Part:
        work = batches(self.trees * len(places), places.shape[1])
        parts = [
            self.fit_trees(sample, places[np.array(trees) // self.trees], run.part(index, len(work)))
            for index, trees in enumerate(work)
            if not (index and run.out_of_time())
        ]
        return weighted_mean(parts, [len(trees) for trees in work[: len(parts)]])


class RandomForest(RandomTrees):
    """Full trees on bootstrap samples, each split chosen among a few random columns. Strong with no tuning.

    The trees' probabilities are averaged, where the paper counts their votes.
    """

    name: Literal["random_forest"] = "random_forest"
    paper = "Breiman (2001), Random forests"

    def fit_trees(self, sample: Sample, places: Ints, run: Run) -> Part:
        drawn = run.rng.integers(places.shape[1], size=places.shape)
        return self.grow_trees(sample, np.take_along_axis(places, drawn, axis=1), run)


class ExtraTrees(RandomTrees):
    """Full trees on all the rows, each split the best of a few drawn at random. Smoother than a random forest."""

    name: Literal["extra_trees"] = "extra_trees"
    paper = "Geurts, Ernst and Wehenkel (2006), Extremely randomized trees"

    def fit_trees(self, sample: Sample, places: Ints, run: Run) -> Part:
        return self.grow_trees(sample, places, run, RANDOM_CUTS)
