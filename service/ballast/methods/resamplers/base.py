from abc import abstractmethod

import numpy as np
from pydantic import Field

from ballast.arrays import Ints
from ballast.methods.method import Method
from ballast.methods.run import Run
from ballast.methods.sample import Sample, noted

BATISTA = "Batista, Prati and Monard (2004), A study of the behavior of several methods for balancing training data"


class Resampler(Method):
    @abstractmethod
    def resample(self, sample: Sample, run: Run) -> Sample: ...

    def counts_after(self, counts: Ints) -> Ints:
        """At most how many rows of each class there will be."""
        return counts

    def apply(self, sample: Sample, run: Run) -> Sample:
        """Resample, and note the class counts for the report."""
        result = noted(self.name, sample, self.resample(sample, run), run)
        if run.subject and np.array_equal(result.rows, sample.rows) and np.array_equal(result.labels, sample.labels):
            run.warn(f"{self.name} found nothing to change in the {run.subject}.")
        return result


class Oversampler(Resampler):
    ratio: float = Field(1.0, gt=0, le=1)
    """Rows that each smaller class is raised to, for each row of the commonest."""

    def counts_after(self, counts: Ints) -> Ints:
        return np.where(counts > 0, np.maximum(round(self.ratio * counts.max()), counts), 0)

    def shortfalls(self, sample: Sample) -> Ints:
        return self.counts_after(sample.class_counts) - sample.class_counts
