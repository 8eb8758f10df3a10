from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from ballast.errors import InvalidInputError
from ballast.methods.learners.base import EveryClassLearner
from ballast.methods.learners.convergence import fitted
from ballast.methods.learners.design import design, for_each_class
from ballast.methods.method import Outline
from ballast.methods.run import Run
from ballast.methods.sample import Sample
from ballast.methods.scales import midpoints_and_reaches
from ballast.scoring.combine import Softmax
from ballast.scoring.network import Network
from ballast.scoring.part import Part

Layer = Annotated[int, Field(ge=1, le=4096)] | Literal["i", "o", "t", "a"]

LIBRARY_ACTIVATIONS = {"linear": "identity", "sigmoid": "logistic", "tanh": "tanh", "rectified": "relu"}
MOST_PRODUCTS_AN_EPOCH = 1e12


class Mlp(EveryClassLearner):
    """A neural network trained by backpropagation, by scikit-learn. Suits smooth relations among many numbers.

    Numbers are scaled to [-1, 1]; each level, and each column's blank, is an input of 0 or 1. Where the paper descends
    on squared error with momentum, this minimises log loss by Adam, on batches of rows.
    """

    name: Literal["mlp"] = "mlp"
    paper = "Rumelhart, Hinton and Williams (1986), Learning representations by back-propagating errors"
    hidden: list[Layer] = Field(["a"], max_length=10)
    """The units of each hidden layer: a number, or Weka's `i` (columns), `o` (classes), `t` (i + o) or `a` (t / 2).
    A category counts as one column, however many levels it has. An empty list means no hidden layer."""
    activation: Literal["linear", "sigmoid", "tanh", "rectified"] = "sigmoid"
    """What a hidden unit makes of the sum of its inputs."""
    epochs: int = Field(500, ge=1, le=100_000)
    """The most passes over the training rows."""
    learning_rate: float = Field(0.02, gt=0, le=1)
    """The size of Adam's steps."""
    batch_size: int = Field(200, ge=1, le=100_000)
    """Rows for each step."""
    l2: float = Field(1e-4, ge=0, le=1e6)
    """The penalty on large weights: alpha in scikit-learn's terms."""
    tolerance: float = Field(1e-4, ge=0, le=1)
    """Training stops after more than ten epochs in a row that lower the least training loss by less than this."""

    def layer_sizes(self, columns: int, classes: int) -> list[int]:
        named = {"i": columns, "o": classes, "t": columns + classes, "a": (columns + classes) // 2}
        return [named[layer] if isinstance(layer, str) else layer for layer in self.hidden]

    def check(self, outline: Outline) -> None:
        columns, classes = len(outline.inputs), 2 if outline.decomposed else len(outline.class_counts)
        weights = sum(a * b for a, b in pairwise([columns, *self.layer_sizes(columns, classes), classes]))
        if weights * outline.rows_a_fit > MOST_PRODUCTS_AN_EPOCH:
            raise InvalidInputError(
                f"mlp would train {weights:,} weights on about {outline.rows_a_fit:,} rows, which would take too long. "
                "Use smaller hidden layers or gradient_boosting, or keep fewer rows with the resampler random_under."
            )

    def fit_classes(self, sample: Sample, run: Run) -> Part:
        # A batch in which no row had any weight would divide by zero.
        sample = sample.take(np.flatnonzero(sample.weights > 0))
        inputs = design(sample, midpoints_and_reaches, likes_dense=True)
        model = self.backpropagate(inputs.matrix, sample, run)
        weights, biases = (
            [array.astype(np.float64) for array in arrays] for arrays in (model.coefs_, model.intercepts_)
        )
        weights[-1], biases[-1] = for_each_class(weights[-1], biases[-1])
        first = inputs.linear(weights[0], biases[0])
        margins = Network(first, self.activation, weights[1:], biases[1:]) if self.hidden else first
        return Softmax(margins, len(sample.classes))

    def backpropagate(self, matrix: Any, sample: Sample, run: Run) -> Any:
        from sklearn.neural_network import MLPClassifier  # only a fitting process pays for this import

        class Reporting(MLPClassifier):  # type: ignore[misc]
            # The library has no callback, but calls this once an epoch.
            def _update_no_improvement_count(self, *arguments: Any) -> None:
                run.progress(self.n_iter_ / self.max_iter)
                super()._update_no_improvement_count(*arguments)

        model = Reporting(
            self.layer_sizes(len(sample.features.names), len(sample.classes)),
            LIBRARY_ACTIVATIONS[self.activation],
            alpha=self.l2,
            batch_size=min(self.batch_size, len(sample)),
            learning_rate_init=self.learning_rate,
            max_iter=self.epochs,
            tol=self.tolerance,
            random_state=run.draw_seed(),
        )
        unfinished = f"mlp had not converged after {self.epochs:,} epochs. Raise epochs, learning_rate or l2."
        return fitted(model, matrix, sample, run, unfinished)
