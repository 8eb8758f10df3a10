"""The one way in which a sample's rows become points for a neighbour search."""

import numpy as np

from ballast.arrays import Floats
from ballast.errors import InvalidInputError
from ballast.methods.method import Outline
from ballast.methods.sample import Sample, once
from ballast.methods.scales import means_and_spreads
from ballast.scoring.features import Features
from ballast.scoring.space import Space

MISMATCH = 2.0
"""What a differing category adds to a Manhattan or squared Euclidean distance: the same as one-hot columns would."""
FEWEST_COLUMNS_CHARGED = 8


def space_of(sample: Sample) -> Space:
    """Numbers are standardised on the sample. One that does not vary in it is left out, as it has no scale."""
    return once(sample, "space", lambda: measure_space(sample.values, sample.features))


def measure_space(values: Floats, features: Features) -> Space:
    centres, scales = means_and_spreads(values)
    numbers, categories = np.flatnonzero(~features.categorical & (scales > 0)), np.flatnonzero(features.categorical)
    counts = features.level_counts[categories]
    starts = np.cumsum(counts) - counts
    places = starts + values[:, categories]
    met = np.bincount(places[~np.isnan(places)].astype(np.int64), minlength=counts.sum()) > 0
    return Space(numbers, centres[numbers], scales[numbers], categories, starts, met)


def require_quick_search(name: str, outline: Outline, queries: int, rows: int, most: float, instead: str) -> None:
    """Refuse a table on which finding the neighbours of `queries` among `rows` compares more than `most` cells."""
    columns = len(outline.inputs)
    if queries * rows * max(columns, FEWEST_COLUMNS_CHARGED) > most:
        raise InvalidInputError(
            f"{name} would compare each of {queries:,} rows with {rows:,} others in {columns} columns, which would "
            f"take too long. Use {instead}."
        )
