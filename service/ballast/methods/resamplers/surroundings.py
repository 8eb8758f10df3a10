"""The nearest neighbours of any class."""

from dataclasses import dataclass

import numpy as np

from ballast.arrays import Floats, Ints
from ballast.kernels.neighbours import nearest, nearest_others, tiled
from ballast.methods.distances import MISMATCH, require_quick_search, space_of
from ballast.methods.method import Outline
from ballast.methods.sample import Sample, once

MOST_COMPARISONS = 4e12
LARGEST_SHARED_K = 10
GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True, eq=False)
class Distinct:
    """A sample's rows without their copies, in a fixed scrambled order.

    The search prefers the earlier of tied rows, which in a sorted file would always favour one class.
    """

    places: Ints
    """The first place in the sample of each."""
    of_place: Ints
    """Which of them each place in the sample holds."""


def distinct_rows(sample: Sample) -> Distinct:
    def find() -> Distinct:
        _, places, of_place = np.unique(sample.rows * GOLDEN_RATIO % 1, return_index=True, return_inverse=True)
        return Distinct(places, of_place)

    return once(sample, "distinct rows", find)


def points_of(sample: Sample, places: Ints) -> tuple[Floats, Floats]:
    """The numbers and levels of some places. The members of an ensemble share one scale."""
    return space_of(sample.source or sample).coordinates(sample.pool.values[sample.rows[places]])


def nearest_rows(sample: Sample, k: int, of: Ints | None = None) -> Ints:
    """For each of the places `of` (by default all), the places of its k nearest other rows, nearest first.

    A repeated row is not its own neighbour, and is another's only once, at its first place. k is lowered, even to 0,
    if there are too few rows.
    """
    if sample.source is not None and np.array_equal(sample.rows, sample.source.rows):
        return nearest_rows(sample.source, k, of)
    distinct = distinct_rows(sample)
    k = min(k, len(distinct.places) - 1)
    asked = distinct.of_place if of is None else distinct.of_place[of]
    if k < 1:
        return np.empty((len(asked), 0), np.int64)
    known = once(sample, ("nearest rows", k), lambda: _inherited(sample, k))
    missing = np.unique(asked[known[asked, 0] < 0])
    if len(missing):
        numbers, levels = points_of(sample, distinct.places)
        # A search of all rows measures each pair once, and so costs no more than one for half of them.
        if 2 * len(missing) >= len(known):
            known[:] = distinct.places[nearest_others(numbers, levels, MISMATCH, k)]
        else:
            tiles = tiled(numbers, levels)
            found, _ = nearest(numbers[missing], levels[missing], tiles, len(known), MISMATCH, k, skipped=missing)
            known[missing] = distinct.places[found]
    return known[asked]


def _inherited(sample: Sample, k: int) -> Ints:
    """The neighbours of a member's distinct rows that one deeper search of its source settles; -1 for the rest."""
    places, source = distinct_rows(sample).places, sample.source
    known = np.full((len(places), k), -1)
    if source is None or source.pool is not sample.pool or k > LARGEST_SHARED_K:
        return known
    here, there = np.full((2, len(sample.pool)), -1)
    here[sample.rows[places]], there[source.rows] = places, np.arange(len(source))
    candidates = here[source.rows[nearest_rows(source, 2 * k + 8, there[sample.rows[places]])]]
    drawn = candidates >= 0
    ranks = drawn.cumsum(axis=1)
    settled = ranks[:, -1] >= k
    known[settled] = candidates[drawn & (ranks <= k) & settled[:, None]].reshape(-1, k)
    return known


def check_search(name: str, outline: Outline, queries: int, rows: int) -> None:
    require_quick_search(name, outline, queries, rows, MOST_COMPARISONS, "the resampler random_under, or class_weights")
