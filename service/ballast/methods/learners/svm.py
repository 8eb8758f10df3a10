from itertools import combinations
from typing import Any, Literal

import numpy as np
from pydantic import Field

from ballast.errors import InvalidInputError
from ballast.methods.learners.base import EveryClassLearner
from ballast.methods.learners.convergence import fitted
from ballast.methods.learners.design import Design, design, for_each_class
from ballast.methods.method import Outline
from ballast.methods.run import Run
from ballast.methods.sample import Sample
from ballast.scoring.aggregation import PairwiseCoupling
from ballast.scoring.combine import Softmax
from ballast.scoring.part import Part
from ballast.scoring.support_vectors import SupportVectors

LIBRARY_KERNELS = {"polynomial": "poly", "gaussian": "rbf", "sigmoid": "sigmoid"}
MOST_KERNEL_ROWS = 200_000
LINEAR_TOLERANCES, KERNEL_TOLERANCE = {"hinge": 0.1, "squared_hinge": 0.0001}, 0.001
LINEAR_PASSES, KERNEL_STEPS = 100_000, 10_000_000


class Svm(EveryClassLearner):
    """The widest soft margin between classes, by scikit-learn. Strong on small and middling tables of numbers.

    Numbers are standardised; each level, and each column's blank, is an indicator. A row's weight multiplies its cost.
    Raw scores are a logistic function of the decision values, not probabilities: keep calibration on.

    The linear kernel is fitted by LIBLINEAR, which also penalises the intercept and sets each class against the rest;
    it suits any number of rows. The others are fitted by LIBSVM, on each pair of classes, and the pairs are coupled.
    Their time grows with the square of the rows or faster, and their models hold training rows.
    """

    name: Literal["svm"] = "svm"
    paper = "Cortes and Vapnik (1995), Support-vector networks"
    kernel: Literal["linear", "polynomial", "gaussian", "sigmoid"] = "gaussian"
    """For rows x and y: x.y, (gamma x.y + offset)^degree, exp(-gamma |x - y|^2) or tanh(gamma x.y + offset)."""
    cost: float = Field(1.0, ge=1e-9, le=1e9)
    """C, the price of a row on the wrong side of the margin. More fits the training rows more closely."""
    linear_loss: Literal["squared_hinge", "hinge"] = "squared_hinge"
    """How the linear kernel charges a row for its distance past the margin. `hinge` is the paper's, and that of the
    other kernels, but with an overlapping rare class its best line often ignores every column: weight the classes."""
    gamma: float | None = Field(None, ge=1e-12, le=1e6)
    """The kernel's scale. By default, 1 over the number of columns."""
    degree: int = Field(3, ge=1, le=10)
    """The power of the polynomial kernel."""
    offset: float | None = Field(None, ge=-1e6, le=1e6)
    """By default 1 in the polynomial kernel, so that it has the lower powers too, and 0 in the sigmoid one."""
    tolerance: float | None = Field(None, ge=1e-12, le=1)
    """How far from optimal the solver may stop. By default 0.001; for the linear kernel 0.0001, or 0.1 with `hinge`."""
    max_iterations: int | None = Field(None, ge=1, le=10**9)
    """By default, 100,000 passes for the linear kernel, and 10,000,000 steps for the others."""

    @property
    def keeps_rows(self) -> bool:
        return self.kernel != "linear"

    def check(self, outline: Outline) -> None:
        if self.kernel != "linear" and outline.rows_a_fit > MOST_KERNEL_ROWS:
            raise InvalidInputError(
                f"svm with the {self.kernel} kernel takes at most {MOST_KERNEL_ROWS:,} rows a fit, and this job would "
                f"give it about {outline.rows_a_fit:,}. Use the linear kernel or gradient_boosting, or keep fewer rows "
                "with the resampler random_under."
            )

    def fit_classes(self, sample: Sample, run: Run) -> Part:
        # LIBSVM drops rows of no weight, and would number its support vectors without them.
        sample = sample.take(np.flatnonzero(sample.weights > 0))
        inputs = design(sample, likes_dense=self.kernel != "linear")
        model = self.separate(inputs.matrix, sample, run)
        if self.kernel == "linear":
            return Softmax(inputs.linear(*for_each_class(model.coef_.T, model.intercept_)), len(sample.classes))
        return self._frozen_kernel(model, inputs, sample)

    def separate(self, matrix: Any, sample: Sample, run: Run) -> Any:
        model = self._linear_solver(run) if self.kernel == "linear" else self._kernel_solver(sample)
        unfinished = f"svm had not converged after {model.max_iter:,} iterations. Raise max_iterations or lower cost."
        try:
            return fitted(model, matrix, sample, run, unfinished)
        except ValueError as error:
            if "not finite" not in str(error):
                raise
            raise InvalidInputError("svm: the kernel's values overflowed. Lower gamma, offset or degree.") from None

    def _linear_solver(self, run: Run) -> Any:
        from sklearn.svm import LinearSVC  # only a fitting process pays for this import

        return LinearSVC(
            C=self.cost,
            loss=self.linear_loss,
            dual=self.linear_loss == "hinge",
            tol=self.tolerance or LINEAR_TOLERANCES[self.linear_loss],
            max_iter=self.max_iterations or LINEAR_PASSES,
            random_state=run.draw_seed(),
        )

    def _kernel_solver(self, sample: Sample) -> Any:
        from sklearn.svm import SVC

        return SVC(
            C=self.cost,
            kernel=LIBRARY_KERNELS[self.kernel],
            gamma=self.gamma or 1 / len(sample.features.names),
            degree=self.degree,
            coef0=float(self.kernel == "polynomial") if self.offset is None else self.offset,
            tol=self.tolerance or KERNEL_TOLERANCE,
            max_iter=self.max_iterations or KERNEL_STEPS,
            decision_function_shape="ovo",
        )

    def _frozen_kernel(self, model: Any, inputs: Design, sample: Sample) -> Part:
        classes, vectors = len(sample.classes), sample.take(model.support_)
        pairs = np.array(list(combinations(range(classes), 2)))
        columns, amounts = inputs.terms.cells(vectors.values)
        coefficients = model.dual_coef_ if isinstance(model.dual_coef_, np.ndarray) else model.dual_coef_.toarray()
        sign = -1 if classes == 2 else 1  # scikit-learn turns a lone pair's decision towards its second class
        margins = SupportVectors(
            inputs.terms,
            np.ascontiguousarray(columns.T),
            np.ascontiguousarray(amounts.T),
            vectors.labels,
            np.ascontiguousarray(sign * coefficients.T),
            pairs,
            sign * model.intercept_,
            self.kernel,
            model.gamma,
            model.coef0,
            self.degree,
        )
        answers = Softmax(margins, 2)
        return answers if classes == 2 else PairwiseCoupling(answers, pairs, classes)
