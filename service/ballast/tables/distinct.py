"""The different cells of a column, so that each is read once. Polars takes several times as long to group them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ballast.arrays import Array
from ballast.kernels.numbering import number_hashes


class Distinct(NamedTuple):
    cells: pl.Series
    """In the order of the column. One may be null."""
    counts: Array
    places: Array
    """Each row's place among `cells`."""


def distinct(cells: pl.Series, seed: int = 0) -> Distinct:
    cells = cells.rechunk()
    slots = np.zeros(2 ** (len(cells) * 3 // 2).bit_length(), np.uint32)
    places, firsts, counts = (np.empty(len(cells), np.uint32) for _ in range(3))
    found = number_hashes(cells.hash(seed).to_numpy(writable=True), slots, places, firsts, counts)
    different = cells if found == len(cells) else cells[firsts[:found]]
    if found < len(cells) and not different[places].equals(cells):  # Two cells share a hash.
        return distinct(cells, seed + 1)
    return Distinct(different, counts[:found], places)
