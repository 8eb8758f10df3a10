from statistics import NormalDist
from typing import Literal

from pydantic import Field

from ballast.kernels import prune
from ballast.kernels.growth import GAIN, GAIN_RATIO
from ballast.methods.discretizers import Discretizer
from ballast.methods.discretizers.plain import EqualFrequency
from ballast.methods.learners.tree import Grown, Trees, every_place
from ballast.methods.run import Run
from ballast.methods.sample import Sample
from ballast.scoring.part import Part


class C45(Trees):
    """One tree by gain ratio, pruned by its expected errors: the base learner of the literature on imbalance.

    It follows release 8, as Weka's J48 does. A category gets a branch a level, and a blank goes down every branch in
    part. A category of more than 256 levels gets branches only for the levels that reach the node.
    """

    name: Literal["c45"] = "c45"
    paper = "Quinlan (1993), C4.5: programs for machine learning"
    min_leaf: int = Field(2, ge=1, le=10**9)
    """The rows, by weight, that at least two branches of a split must have."""
    pruned: bool = True
    """Without pruning, only the splits that remove no training error are undone."""
    confidence: float = Field(0.25, ge=1e-6, le=0.5)
    """The lower it is, the more is pruned."""
    subtree_raising: bool = True
    """Whether pruning may put a node's largest branch in its place."""
    laplace: bool = False
    """Add one row of each class to every leaf, so that small leaves are less sure."""

    def fit(self, sample: Sample, run: Run) -> Part:
        nodes, class_weights, levels, roots = self.grow(sample, every_place(sample), run, GAIN_RATIO, self.min_leaf)
        prune.collapse(nodes, class_weights)
        if self.pruned:
            rows, z = (sample.rows, sample.labels, sample.weights), NormalDist().inv_cdf(1 - self.confidence)
            tree = nodes, class_weights, levels
            prune.prune(sample.pool.values, *rows, *tree, self.confidence, z, self.subtree_raising)
        kept = prune.still_reached(nodes)
        return Grown(nodes.take(kept), class_weights.take(kept, axis=0), levels, roots).frozen(laplace=self.laplace)


class Id3(Trees):
    """One tree by information gain, with a branch a level and no pruning. Simple to read, and quick to overfit.

    Numbers are first cut into ten ranges of equal frequency, unless the recipe's `discretize` says otherwise. A blank
    goes down every branch in part, but a split needs a whole row's weight in two of its branches. A branch that no row
    took answers as its parent does.
    """

    name: Literal["id3"] = "id3"
    paper = "Quinlan (1986), Induction of decision trees"

    def usual_discretizer(self) -> Discretizer:
        return EqualFrequency()

    def fit(self, sample: Sample, run: Run) -> Part:
        # Parts of rows could be split without end, each time into as many parts as there are levels.
        weights = sample.weights / sample.weights.mean()  # as the grower scales them
        one_row = weights.min(where=weights > 0, initial=weights.max())
        return self.grow(sample, every_place(sample), run, GAIN, min_leaf=one_row).frozen()
