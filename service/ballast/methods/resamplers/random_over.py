from typing import Literal

import numpy as np

from ballast.methods.resamplers.base import BATISTA, Oversampler
from ballast.methods.run import Run
from ballast.methods.sample import Sample


class RandomOver(Oversampler):
    """Repeat rows of the rare classes at random. It loses nothing, but a flexible learner may memorise the copies."""

    name: Literal["random_over"] = "random_over"
    paper = BATISTA

    def resample(self, sample: Sample, run: Run) -> Sample:
        copies = map(run.rng.choice, sample.by_class, self.shortfalls(sample))
        return sample.take(np.concatenate([np.arange(len(sample)), *copies]))
