"""Simulated tables of different shapes."""

from typing import NamedTuple

import numpy as np
from sklearn.datasets import make_classification


class Shape(NamedTuple):
    rows: int
    columns: int
    categories: int = 0
    """How many of the columns are, with 2 to 40 levels each."""
    classes: int = 2
    blank: float = 0.0

    def table(self, seed=1):
        """Values, labels, and each column's count of levels. The commonest class is 20 times the rarest."""
        sizes = np.geomspace(20, 1, self.classes)
        values, labels = make_classification(
            self.rows,
            self.columns,
            n_informative=min(max(self.columns * 2 // 5, 4), 20),
            n_classes=self.classes,
            weights=[*sizes / sizes.sum()],
            random_state=seed,
        )
        values, rng = values.round(4), np.random.default_rng(seed)
        levels = np.geomspace(2, 40, self.categories).round().astype(int).tolist()
        for column, count in zip(values.T, levels, strict=False):
            column[:] = rng.permutation(count)[column.argsort().argsort() * count // self.rows]
        values[rng.random(values.shape) < self.blank] = np.nan
        return np.ascontiguousarray(values), labels, levels + [0] * (self.columns - self.categories)


SHAPES = {
    "small": Shape(1000, 10),
    "wide": Shape(1500, 400),
    "tall": Shape(60_000, 8),
    "categories": Shape(8000, 20, categories=17),
    "classes": Shape(4000, 16, classes=10),
    "blanks": Shape(8000, 24, blank=0.3),
}
