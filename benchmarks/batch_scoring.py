"""Scoring in process, on one thread each: the same trees in Ballast, ONNX Runtime, and LightGBM or scikit-learn."""

from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from ballast.methods.learners.forests import RandomForest
from ballast.methods.learners.gradient_boosting import GradientBoosting
from ballast.methods.learners.lightgbm_text import frozen_margins
from ballast.scoring.combine import Softmax
from benchmarks.harness import show, timed
from benchmarks.peers import onnx, scikit_learn
from tests.support import run, sample_of

TRAINING_ROWS, SIZES = 20_000, (50_000, 1000, 100)


class Table(NamedTuple):
    columns: int = 30
    classes: int = 2
    levels: int = 0
    """If there are any, a third of the columns are categories."""
    blank: float = 0.0

    def __str__(self):
        levels = f", a third of {self.levels} levels" if self.levels else ""
        blanks = f", {self.blank:.0%} blank" if self.blank else ""
        return f"{self.columns} columns{levels}{blanks}, {self.classes} classes"

    def simulated(self):
        """The training sample and new rows, in values that float32 holds exactly, so that every peer reads the same."""
        values, labels = make_classification(
            TRAINING_ROWS + max(SIZES),
            self.columns,
            n_informative=12,
            n_classes=self.classes,
            weights=[0.95] if self.classes == 2 else None,
            random_state=0,
        )
        values, rng = np.ascontiguousarray(values, np.float32).astype(np.float64), np.random.default_rng(0)
        level_counts = [self.levels * (place < self.columns // 3) for place in range(self.columns)]
        for place in np.flatnonzero(level_counts):
            ranks = values[:, place].argsort().argsort()
            values[:, place] = rng.permutation(self.levels)[ranks * self.levels // len(values)]
        values[rng.random(values.shape) < self.blank] = np.nan
        return sample_of(values[:TRAINING_ROWS], labels[:TRAINING_ROWS], level_counts), values[TRAINING_ROWS:]


NUMBERS, MIXED, MANY_LEVELS = Table(), Table(levels=12, blank=0.1), Table(levels=300)
WIDE, MANY_CLASSES = Table(columns=300), Table(classes=9)
BOOSTED = [
    *((table, 300, 31) for table in (NUMBERS, MIXED, MANY_LEVELS, WIDE)),
    (MANY_CLASSES, 50, 31),
    (NUMBERS, 100, 255),
]
"""Each table with its rounds and leaves."""
FORESTS = [
    *((table, RandomForestClassifier) for table in (NUMBERS, MIXED, MANY_LEVELS, MANY_CLASSES)),
    (NUMBERS, ExtraTreesClassifier),
]


def milliseconds(score, rows, dtype):
    return 1000 * timed(partial(score, rows.astype(dtype)), runs=3 if len(rows) > 1000 else 25)[0]


def boosted(table, rounds, leaves):
    sample, new = table.simulated()
    booster = GradientBoosting(trees=rounds, leaves=leaves).boost(sample, run())
    ours = Softmax(frozen_margins(booster.model_to_string(), table.classes), table.classes)
    runtime, library = onnx.scorer(onnx.from_booster(booster)), partial(booster.predict, num_threads=1)
    for size in SIZES:
        rows = new[:size]
        expected = library(rows).reshape(size, -1)
        np.testing.assert_allclose(ours(rows)[:, -expected.shape[1] :], expected, atol=1e-9)
        own = milliseconds(ours, rows, np.float64)
        yield {
            "table": str(table),
            "trees": f"{booster.num_trees()} of {leaves} leaves",
            "rows": size,
            "ms": own,
            "ratio to ONNX Runtime": milliseconds(runtime, rows, np.float32) / own,
            "to LightGBM": milliseconds(library, rows, np.float64) / own,
        }


def deep(table, peer):
    """scikit-learn reads a category's codes as numbers. Where there are any, Ballast's own forest is timed too.

    The conversion to ONNX loses the way that blanks go, so the values are checked against scikit-learn's.
    """
    sample, new = table.simulated()
    forest = peer(100, random_state=0, n_jobs=-1).fit(sample.values, sample.labels).set_params(n_jobs=1)
    same = scikit_learn.frozen(forest)
    ours = {"the same": same} | ({"its own": RandomForest().fit(sample, run())} if table.levels else {})
    runtime = onnx.scorer(onnx.from_scikit_learn(forest, new[:1]))
    for size in SIZES:
        rows = new[:size]
        np.testing.assert_allclose(same(rows), forest.predict_proba(rows), atol=1e-9)
        peers = [milliseconds(score, rows, np.float32) for score in (runtime, forest.predict_proba)]
        for trees, part in ours.items():
            own = milliseconds(part, rows, np.float64)
            yield {
                "table": str(table),
                "peer": peer.__name__,
                "Ballast's trees": f"{trees}, {len(part.nodes) // len(part.roots)} nodes each",
                "rows": size,
                "ms": own,
                "ratio to ONNX Runtime": peers[0] / own,
                "to scikit-learn": peers[1] / own,
            }


if __name__ == "__main__":
    show("Boosted trees", [row for case in BOOSTED for row in boosted(*case)])
    show("100 full trees", [row for case in FORESTS for row in deep(*case)])
