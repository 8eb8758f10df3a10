"""Parts made of other parts. The functions fold trees into one flat forest wherever the result is the same."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeGuard

import numpy as np

from ballast.arrays import Floats, Ints
from ballast.kernels.simplex import softmax
from ballast.scoring.forest import Forest, joined
from ballast.scoring.part import Part


@dataclass(frozen=True, eq=False)
class Softmax(Part):
    """Margins to probabilities, within each run of `width` outputs."""

    kind = "softmax"
    inner: Part
    width: int

    def __call__(self, rows: Floats) -> Floats:
        margins = self.inner(rows)
        return softmax(margins.reshape(-1, self.width)).reshape(margins.shape)


@dataclass(frozen=True, eq=False)
class WeightedSum(Part):
    kind = "weighted_sum"
    parts: list[Part]
    weights: list[float]

    def __call__(self, rows: Floats) -> Floats:
        total = self.weights[0] * self.parts[0](rows)
        for weight, part in zip(self.weights[1:], self.parts[1:], strict=True):
            total += weight * part(rows)
        return total


@dataclass(frozen=True, eq=False)
class Vote(Part):
    """1 for the most probable class, 0 for the others."""

    kind = "vote"
    inner: Part

    def __call__(self, rows: Floats) -> Floats:
        return one_hot_winner(self.inner(rows))


@dataclass(frozen=True, eq=False)
class SideBySide(Part):
    kind = "side_by_side"
    parts: list[Part]

    def __call__(self, rows: Floats) -> Floats:
        return np.hstack([part(rows) for part in self.parts])


@dataclass(frozen=True, eq=False)
class Then(Part):
    kind = "then"
    first: Part
    second: Part

    def __call__(self, rows: Floats) -> Floats:
        return self.second(self.first(rows))


@dataclass(frozen=True, eq=False)
class OnFeatures(Part):
    """A model that sees only some of the features."""

    kind = "on_features"
    inner: Part
    features: Ints

    def __call__(self, rows: Floats) -> Floats:
        return self.inner(rows.take(self.features, axis=1))


@dataclass(frozen=True, eq=False)
class Widened(Part):
    """A model that met only some classes, giving 0 to the others."""

    kind = "widened"
    inner: Part
    places: Ints
    outputs: int

    def __call__(self, rows: Floats) -> Floats:
        out = np.zeros((len(rows), self.outputs))
        out[:, self.places] = self.inner(rows)
        return out


@dataclass(frozen=True, eq=False)
class Constant(Part):
    kind = "constant"
    values: Floats

    def __call__(self, rows: Floats) -> Floats:
        return np.tile(self.values, (len(rows), 1))


def one_hot_winner(scores: Floats) -> Floats:
    return np.eye(scores.shape[1]).take(scores.argmax(axis=1), axis=0)


def joinable(parts: Sequence[Part]) -> TypeGuard[Sequence[Forest]]:
    widths = {(part.values.shape[1], part.weights.shape[1]) if isinstance(part, Forest) else None for part in parts}
    return len(widths) == 1 and None not in widths


def weighted_mean(parts: Sequence[Part], weights: Sequence[float]) -> Part:
    total = sum(weights)
    shares = [float(weight / total) for weight in weights]
    return joined(parts, shares, [0] * len(parts)) if joinable(parts) else WeightedSum(list(parts), shares)


def vote(part: Part) -> Part:
    """A tree's leaves vote, so a row that it shares among branches shares its vote too."""
    if isinstance(part, Forest) and len(part.roots) == 1:
        return replace(part, values=one_hot_winner(part.values))
    return Vote(part)


def side_by_side(parts: Sequence[Part], width: int) -> Part:
    """The outputs of parts that give `width` each."""
    if joinable(parts):
        return joined(parts, [1.0] * len(parts), range(0, width * len(parts), width))
    margins = [part.inner for part in parts if isinstance(part, Softmax) and part.width == width]
    return Softmax(side_by_side(margins, width), width) if len(margins) == len(parts) else SideBySide(list(parts))
