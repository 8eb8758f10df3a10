"""SMOTE, then a cleaning of every class."""

from abc import abstractmethod
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from ballast.arrays import Bools
from ballast.methods.method import Outline
from ballast.methods.resamplers.base import BATISTA, Oversampler
from ballast.methods.resamplers.cleaning import without
from ballast.methods.resamplers.editing import Vote, outvoted
from ballast.methods.resamplers.smote import Smote
from ballast.methods.resamplers.surroundings import check_search, nearest_rows
from ballast.methods.resamplers.tomek import in_tomek_links
from ballast.methods.run import Run
from ballast.methods.sample import Sample


class CleanedSmote(Oversampler):
    k: int = Field(5, ge=1, le=100)
    """Neighbours that SMOTE chooses among. Lowered, with a warning, for a class that has too few rows."""

    @abstractmethod
    def noise(self, grown: Sample, run: Run) -> Bools: ...

    def check(self, outline: Outline) -> None:
        rows = int(self.counts_after(np.array([*outline.class_counts.values()])).sum())
        check_search(self.name, outline, rows, rows)

    def resample(self, sample: Sample, run: Run) -> Sample:
        grown = Smote(k=self.k, ratio=self.ratio).resample(sample, run)
        # As its source, the real rows set the scale of the distances, which synthetic ones would shift.
        return without(self.name, grown, self.noise(replace(grown, source=sample.source or sample), run), run)


class SmoteTomek(CleanedSmote):
    """Oversample with SMOTE, then drop both rows of each Tomek link, which clears the border a little."""

    name: Literal["smote_tomek"] = "smote_tomek"
    paper = BATISTA

    def noise(self, grown: Sample, run: Run) -> Bools:
        return in_tomek_links(grown)


class SmoteEnn(CleanedSmote):
    """Oversample with SMOTE, then drop the rows of any class that their neighbours misclassify.

    It cleans more deeply than smote_tomek, and suits classes that overlap.
    """

    name: Literal["smote_enn"] = "smote_enn"
    paper = BATISTA
    voters: int = Field(3, ge=1, le=100)
    """Neighbours that vote on a row."""
    vote: Vote = "majority"
    """What a row needs in order to stay: `majority` as in the paper, or `unanimous` as in imbalanced-learn."""

    def noise(self, grown: Sample, run: Run) -> Bools:
        votes = grown.labels[nearest_rows(grown, self.voters)]
        if votes.shape[1] < self.voters:
            run.warn(f"smote_enn: voters was lowered to {votes.shape[1]}, as there are too few training rows.")
        return outvoted(grown.labels, votes, self.vote)
