from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from ballast.errors import InvalidInputError, quoted, unknown_column
from ballast.methods.learners.base import EveryClassLearner
from ballast.methods.learners.lightgbm_text import frozen_margins
from ballast.methods.method import Outline
from ballast.methods.run import Run
from ballast.methods.sample import Sample
from ballast.scoring.combine import Softmax
from ballast.scoring.part import Part

if TYPE_CHECKING:
    from lightgbm import Booster

STOPPING_SHARE = 0.1
RARE_ROWS_TO_STOP_ON = 1000
FEWEST_ROUNDS, MOST_ROUNDS, PATIENCE = 100, 2000, 30
LEAST_GAIN = 1e-5


class GradientBoosting(EveryClassLearner):
    """Small trees, each fitted to the errors of those before it, by LightGBM. Quick, and strong on most tables."""

    name: Literal["gradient_boosting"] = "gradient_boosting"
    paper = "Ke and others (2017), LightGBM: a highly efficient gradient boosting decision tree"
    trees: int | None = Field(None, ge=1, le=20_000)
    """Rounds of boosting. By default 100, and then, if there are 1,000 rare rows to judge by, as many more as help a
    tenth of the training rows that is set aside."""
    learning_rate: float = Field(0.05, gt=0, le=1)
    """How much of each tree is added."""
    leaves: int = Field(31, ge=2, le=4096)
    """The most leaves in a tree."""
    min_leaf: int | None = Field(None, ge=1, le=10**9)
    """The fewest rows in a leaf. By default 20, or less on a very small table."""
    l2: float = Field(1.0, ge=0, le=1e9)
    """The penalty on large leaf values."""
    column_share: float = Field(0.8, gt=0, le=1)
    """The share of the columns that each tree may use."""
    max_bins: int = Field(255, ge=2, le=65_000)
    """The most ranges that a number column is cut into."""
    random_cuts: bool = False
    """Whether a split tries one random cut of each column, not all. Smoother, and needs more trees."""
    monotonic: dict[str, Literal["increasing", "decreasing"]] = {}
    """Number columns along which the positive class may only grow, or only shrink, more probable."""

    def check(self, outline: Outline) -> None:
        if self.monotonic and len(outline.class_counts) > 2:
            raise InvalidInputError("monotonic: it needs a target with two classes. Leave it out.")
        types = {column.name: column.type for column in outline.inputs}
        for name in self.monotonic:
            if name not in types:
                raise unknown_column("monotonic", name, types)
            if types[name] != "number":
                raise InvalidInputError(f"monotonic: {quoted(name)} is not a number column. Leave it out.")

    def settled(self, outline: Outline) -> "GradientBoosting":
        counts = outline.class_counts.values()
        rare_rows = min(counts) if outline.decomposed else outline.rows - max(counts)
        stops = self.trees is None and rare_rows >= RARE_ROWS_TO_STOP_ON
        return self if stops else self.model_copy(update={"trees": self.trees or FEWEST_ROUNDS})

    def stopping_share(self) -> float:
        return STOPPING_SHARE if self.trees is None else 0.0

    def fit_classes(self, sample: Sample, run: Run) -> Part:
        classes = len(sample.classes)
        return Softmax(frozen_margins(self.boost(sample, run).model_to_string(), classes), classes)

    def boost(self, sample: Sample, run: Run) -> "Booster":
        import lightgbm  # only a fitting process pays for this import

        categorical = np.flatnonzero(sample.features.categorical).tolist()
        training = lightgbm.Dataset(
            sample.values, sample.labels, weight=sample.weights, categorical_feature=categorical
        )
        stopping, checks = sample.stopping, []
        if stopping is not None and len(stopping):
            # Judge on the class shares being trained on, or a resampled fit would seem worse with every round.
            weights = stopping.weights * sample.class_weights[stopping.labels] / stopping.class_weights[stopping.labels]
            checks.append(training.create_valid(stopping.values, stopping.labels, weight=weights))
        rounds = self.trees or (MOST_ROUNDS if checks else FEWEST_ROUNDS)
        best_round, least_loss = 0, np.inf

        def after_round(state: Any) -> None:
            nonlocal best_round, least_loss
            run.progress(state.iteration / rounds)
            if run.out_of_time():
                raise lightgbm.EarlyStopException(state.iteration, [])
            for result in state.evaluation_result_list:
                if state.iteration < FEWEST_ROUNDS or result[2] < least_loss - LEAST_GAIN:
                    best_round, least_loss = state.iteration, result[2]
                if state.iteration in (best_round + PATIENCE, rounds - 1):
                    raise lightgbm.EarlyStopException(best_round, [])

        settings = self._settings(sample, run)
        return lightgbm.train(settings, training, rounds, checks, callbacks=[after_round], keep_training_booster=True)

    def _settings(self, sample: Sample, run: Run) -> dict[str, Any]:
        classes = len(sample.classes)
        rows_a_level = len(sample) / max(1, sample.features.level_counts.max())
        settings: dict[str, Any] = {
            "objective": "binary" if classes == 2 else "multiclass",
            "num_class": 1 if classes == 2 else classes,
            "learning_rate": self.learning_rate,
            "num_leaves": self.leaves,
            "min_data_in_leaf": self.min_leaf or min(20, max(1, len(sample) // 20)),
            "min_data_in_bin": 3 if len(sample) > 200 else 1,
            # LightGBM ignores a level with fewer rows than cat_smooth.
            "cat_smooth": min(10, rows_a_level / 4),
            "min_data_per_group": min(100, max(1, len(sample) // 20)),
            "lambda_l2": self.l2,
            "feature_fraction": self.column_share,
            "max_bin": self.max_bins,
            "extra_trees": self.random_cuts,
            "seed": run.draw_seed(),
            # Folds run side by side, and the result must not depend on the machine's cores or timing.
            "num_threads": 1,
            "deterministic": True,
            "force_row_wise": True,
            "verbosity": -1,
        }
        if self.monotonic:
            toward = -1 if sample.positive == 0 else 1
            signs = {name: toward if way == "increasing" else -toward for name, way in self.monotonic.items()}
            settings["monotone_constraints"] = [signs.get(name, 0) for name in sample.features.names]
        return settings
