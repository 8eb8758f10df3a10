from typing import Literal

import numpy as np
from pydantic import Field

from ballast.arrays import Ints
from ballast.kernels.draws import draw_per_class, kernel_seed
from ballast.methods.resamplers.base import BATISTA, Resampler
from ballast.methods.run import Run
from ballast.methods.sample import Sample


class RandomUnder(Resampler):
    """Drop rows of the common classes at random. Fast, and strongest inside an ensemble."""

    name: Literal["random_under"] = "random_under"
    paper = BATISTA
    ratio: float = Field(1.0, ge=1e-6, le=1)
    """Rows of the rarest class for each row kept of another."""

    def counts_after(self, counts: Ints) -> Ints:
        return np.minimum(counts, round(counts[counts > 0].min() / self.ratio))

    def resample(self, sample: Sample, run: Run) -> Sample:
        counts = sample.class_counts
        return sample.take(draw_per_class(sample.labels, counts, self.counts_after(counts), kernel_seed(run.rng)))
