"""Weighted predictions, and the counts and sums taken from them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ballast.arrays import Floats, Ints
from ballast.metrics.formulas import Tally, surprise
from ballast.metrics.predictions import Predictions
from ballast.metrics.ranking import Ranking, rank

LIGHTEST = 1e-50


@dataclass(frozen=True)
class Rows:
    labels: Ints
    probabilities: Floats
    predicted: Ints
    weights: Floats
    """All above 0, with a mean of 1 before any rows are taken."""
    positive: int | None
    costs: Floats | None

    @classmethod
    def of(cls, predictions: Predictions) -> Self:
        weights = np.ones(len(predictions.labels))
        if predictions.weights is not None:
            # The floor keeps squares and products of weights from vanishing.
            weights = np.maximum(predictions.weights / predictions.weights.max(), LIGHTEST)
            weights /= weights.mean()
        return cls(
            labels=np.asarray(predictions.labels, dtype=np.int64),
            probabilities=np.asarray(predictions.probabilities, dtype=np.float64),
            predicted=np.asarray(predictions.predicted, dtype=np.int64),
            weights=weights,
            positive=predictions.positive,
            costs=predictions.costs,
        )

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def class_count(self) -> int:
        return int(self.probabilities.shape[1])

    @property
    def scored_classes(self) -> list[int]:
        """The classes that the overall metrics and the curves speak of."""
        return list(range(self.class_count)) if self.positive is None else [self.positive]

    def take(self, chosen: Ints) -> "Rows":
        return replace(
            self,
            labels=self.labels[chosen],
            probabilities=self.probabilities.take(chosen, axis=0),
            predicted=self.predicted[chosen],
            weights=self.weights[chosen],
        )

    def ranking(self, label: int) -> Ranking:
        """Only the positive class's is kept, since each is as long as the rows."""
        return self._positive_ranking if label == self.positive else self._rank(label)

    @cached_property
    def _positive_ranking(self) -> Ranking:
        assert self.positive is not None
        return self._rank(self.positive)

    def _rank(self, label: int) -> Ranking:
        return rank(np.ascontiguousarray(self.probabilities[:, label]), self.labels == label, self.weights)

    def tally(self, parts: Ints, part_count: int) -> Tally:
        """A tally for each part of the rows, along the first axis."""
        shape = (part_count, self.class_count)
        squared_errors = np.empty(shape)
        for label in range(self.class_count):
            errors = self.probabilities[:, label] - (self.labels == label)
            squared_errors[:, label] = np.bincount(parts, self.weights * errors**2, part_count)
        given_to_truth = self.probabilities[np.arange(len(self)), self.labels]
        costs = np.full(shape, np.nan)
        if self.costs is not None:
            costs = cross_table(parts, self.labels, self.weights * self.costs[self.labels, self.predicted], shape)
        return Tally(
            actual=cross_table(parts, self.labels, self.weights, shape),
            predicted=cross_table(parts, self.predicted, self.weights, shape),
            hits=cross_table(parts, self.labels, self.weights * (self.labels == self.predicted), shape),
            squared_errors=squared_errors,
            surprises=cross_table(parts, self.labels, self.weights * surprise(given_to_truth), shape),
            costs=costs,
        )


def cross_table(down: Ints, across: Ints, weights: Floats | None, shape: tuple[int, int]) -> Floats:
    sums = np.bincount(down * shape[1] + across, weights, shape[0] * shape[1])
    return np.asarray(sums, dtype=np.float64).reshape(shape)
