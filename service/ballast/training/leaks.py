"""Find columns that give away the class on their own."""

from collections.abc import Iterator

import numpy as np

from ballast.arrays import Floats
from ballast.errors import listed
from ballast.methods.binning import binned, codes_of
from ballast.methods.learners.cart import Cart
from ballast.methods.run import Run
from ballast.methods.sample import Pool, Sample
from ballast.metrics.rows import cross_table
from ballast.scoring.features import Features

ROWS_A_CLASS = 400
LEAST_ROWS_A_CLASS = 4
SUSPECT_RECALL = 0.97
LEAST_MARKED, MARKED_SHARE, MARKED_PURITY = 20, 0.3, 0.99


def warn_of_leaks(sample: Sample, inputs: int, run: Run) -> None:
    if suspects := telling_columns(sample, inputs, run):
        run.warn(
            f"The class can be read almost exactly from one column alone: {listed(suspects)}. If such a column is "
            "filled in after the outcome is known, the scores are too good to be true: name it in ignore."
        )


def telling_columns(sample: Sample, inputs: int, run: Run) -> dict[str, float]:
    """The columns that give the class away, each with its balanced accuracy.

    A small tree on each column alone is fitted to half of a balanced draw and tested on the other half.
    """
    drawn = [
        run.rng.permutation(places)[:ROWS_A_CLASS] for places in sample.by_class if len(places) >= LEAST_ROWS_A_CLASS
    ]
    if len(drawn) < 2:
        return {}
    train, test = (sample.take(np.concatenate([places[half::2] for places in drawn])) for half in (0, 1))
    train_values, test_values = train.values, test.values
    train_weights, test_weights = (1 / half.class_counts[half.labels] for half in (train, test))
    tree, features, suspects = Cart(max_depth=len(drawn), max_bins=64 * len(drawn)), sample.features, {}
    for place in _could_tell(train, test, test_weights, inputs, tree):
        own = slice(place, place + 1)
        alone = Features(features.names[own], features.categorical[own], features.level_counts[own])
        pool = Pool(alone, train_values[:, own].copy(), train.origins, train.groups, None, train.labels)
        fitted = tree.fit(Sample(pool, np.arange(len(train)), train.labels, train_weights, sample.classes, None), run)
        right = fitted(test_values[:, own].copy()).argmax(axis=1) == test.labels
        if (recall := float(np.average(right, weights=test_weights))) >= SUSPECT_RECALL:
            suspects[features.names[place]] = recall
    return _filled_for_one_class(sample, inputs) | suspects


def _could_tell(train: Sample, test: Sample, weights: Floats, inputs: int, tree: Cart) -> Iterator[int]:
    """A tree names one class for each bin. Most columns would fall short even if it named the best for the test."""
    pool = Pool(train.features, train.values, train.origins, train.groups, None, train.labels)
    codes, classes = codes_of(test.values, binned(pool, tree.max_bins)), len(test.classes)
    for place, own in enumerate(codes.T[:inputs].astype(np.int64)):
        by_bin = cross_table(own, test.labels, weights, (own.max() + 1, classes))
        if by_bin.max(axis=1).sum() >= SUSPECT_RECALL * weights.sum():
            yield place


def _filled_for_one_class(sample: Sample, inputs: int) -> dict[str, float]:
    """The commonest real leak, such as a refund's date: it need not be there for every row of its class."""
    found, counts, is_blank = {}, sample.class_counts, np.isnan(sample.values)
    for place in np.flatnonzero(is_blank[:, :inputs].any(axis=0)):
        blank = np.bincount(sample.labels[is_blank[:, place]], minlength=len(counts))
        for side in (counts - blank, blank):
            label = int(side.argmax())
            marked, rest = side[label], len(sample) - counts[label]
            if (
                marked >= max(LEAST_MARKED, MARKED_SHARE * counts[label], MARKED_PURITY * side.sum())
                and rest >= counts[label]
            ):
                found[sample.features.names[place]] = (
                    float(marked / counts[label] + 1 - (side.sum() - marked) / rest) / 2
                )
    return found
