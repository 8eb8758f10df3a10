"""What a user asks of a comparison."""

from collections import Counter
from typing import Any, Literal

from pydantic import Field

from ballast.errors import InvalidInputError, quoted
from ballast.methods.method import Spec
from ballast.methods.validations import AnyValidation
from ballast.methods.validations.kfold import KFold
from ballast.training.comparison.grid import GridRecipe, Label
from ballast.training.recipe import Recipe
from ballast.training.request import Effort, TableUse, Training

MOST_DATASETS, MOST_RECIPES, MOST_ENTRIES = 500, 200, 10_000

Metric = Literal[
    "accuracy",
    "error_rate",
    "balanced_accuracy",
    "g_mean",
    "precision",
    "recall",
    "specificity",
    "f1",
    "mcc",
    "kappa",
    "roc_auc",
    "average_precision",
    "brier",
    "brier_skill",
    "log_loss",
    "calibration_error",
    "expected_cost",
]
LOWER_IS_BETTER = ("error_rate", "brier", "log_loss", "calibration_error", "expected_cost")

LINE_UP: dict[str, dict[str, Any]] = {
    "default": {},
    "logistic": {"learner": "logistic"},
    "gradient_boosting": {"learner": "gradient_boosting"},
    "gradient_boosting + class_weights": {"learner": "gradient_boosting", "class_weights": "balanced"},
    "gradient_boosting + random_under": {"learner": "gradient_boosting", "resampler": "random_under"},
    "gradient_boosting + smote": {"learner": "gradient_boosting", "resampler": "smote"},
    "balanced_random_forest": {"ensemble": "balanced_random_forest"},
    "easy_ensemble": {"ensemble": "easy_ensemble"},
}


class ComparedDataset(TableUse):
    name: Label | None = None
    """What the report calls it. By default its file's name."""
    validation: AnyValidation | None = None
    """In place of the comparison's."""


class ComparisonRequest(Effort):
    datasets: list[ComparedDataset] = Field(min_length=1, max_length=MOST_DATASETS)
    """Each with the fields that a training job takes for its table."""
    recipes: dict[Label, GridRecipe] = {}
    """By label. With none, a line-up of the default learner, plain learners, resampling, costs and ensembles."""
    validation: AnyValidation = KFold()
    """Every recipe meets the same folds."""
    metric: Metric = "average_precision"
    """What to rank and test by."""
    significance: float = Field(0.05, ge=0.0001, le=0.5)
    """The chance allowed of calling any pair different when it is not."""
    entry_intervals: bool = False
    """Whether each entry has its own intervals, which takes longer. With one dataset it always has."""

    @property
    def direction(self) -> int:
        return -1 if self.metric in LOWER_IS_BETTER else 1

    def contenders(self) -> dict[str, Recipe]:
        """The recipes by label, with each grid written out."""
        recipes = self.recipes or {label: GridRecipe.model_validate(recipe) for label, recipe in LINE_UP.items()}
        count = sum(recipe.combinations for recipe in recipes.values())
        if count > MOST_RECIPES or count * len(self.datasets) > MOST_ENTRIES:
            raise InvalidInputError(
                f"recipes: with their grids there are {count}, for {count * len(self.datasets)} entries. The limits "
                f"are {MOST_RECIPES} recipes and {MOST_ENTRIES} entries. Try fewer, or make several comparisons."
            )
        expanded = [contender for label, recipe in recipes.items() for contender in recipe.expanded(label)]
        require_distinct("recipes", [label for label, _ in expanded])
        if self.metric == "expected_cost":
            _require_same_costs(dict(expanded))
        return dict(expanded)

    def training(self, own: ComparedDataset, recipe: Recipe) -> Training:
        """The training job that has the same figures as this entry."""
        unstated = own.history and not own.validation and "validation" not in self.model_fields_set
        return Training(
            **{field: getattr(own, field) for field in TableUse.model_fields},
            recipe=recipe,
            validation="time_series" if unstated else own.validation or self.validation,
            seed=self.seed,
        )


class Choice(Spec):
    recipe: Label | None = None
    """An entry's label. By default the first in the ranking."""
    dataset: Label | None = None
    """Its dataset's name or id. Needed if the comparison has several."""


def written_out(request: dict[str, Any]) -> tuple[ComparisonRequest, dict[str, Recipe]]:
    """A stored request, whose recipes have no grids."""
    recipes = {label: Recipe.model_validate(recipe) for label, recipe in request["recipes"].items()}
    return ComparisonRequest.model_validate(request | {"recipes": {}}), recipes


def require_distinct(field: str, labels: list[str]) -> None:
    label, count = Counter(labels).most_common(1)[0]
    if count > 1:
        raise InvalidInputError(f"{field}: {count} are called {quoted(label)}. Each needs a name of its own.")


def _require_same_costs(recipes: dict[str, Recipe]) -> None:
    """Or the recipe that states the lowest costs would win, whatever it had learnt."""
    labels = [label for label, recipe in recipes.items() if recipe.stated_costs is not None]
    for label in labels[1:]:
        if recipes[label].stated_costs != recipes[labels[0]].stated_costs:
            raise InvalidInputError(
                f"metric: {quoted(labels[0])} and {quoted(label)} state different costs, so expected_cost cannot "
                "compare them. Give each the same costs decision."
            )
