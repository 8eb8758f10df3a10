"""A comparison's report."""

from typing import Literal

from pydantic import BaseModel, Field

from ballast.metrics.omnibus import Omnibus
from ballast.metrics.schema import Interval, Metrics


class Result(BaseModel):
    """One entry: a recipe on a dataset. Its figures are those of a training job with the same request."""

    dataset: str = Field(description="The dataset's id.")
    name: str = Field(description="The dataset's name in this comparison.")
    target: str = Field(description="The column that holds the class.")
    recipe: str = Field(description="The recipe's label.")
    metrics: Metrics | None = Field(None, description="Null if the entry failed.")
    undefined: dict[str, str] = Field({}, description="Why each null metric is null.")
    intervals: dict[str, Interval | None] | None = Field(None, description="With one dataset, or `entry_intervals`.")
    seconds: float = Field(
        0.0, description="Processor time to fit and score its folds. The first to need shared preparation pays for it."
    )
    warnings: list[str] = Field(default=[], description="What you should know before relying on it.")
    error: str | None = Field(default=None, description="Why it failed, if it did.")


class Standing(BaseModel):
    recipe: str = Field(description="The recipe's label.")
    rank: int | None = Field(
        None, description="From 1; ties share the better one. Null for a recipe that was left out."
    )
    score: float | None = Field(None, description="The metric, or its mean over the ranked datasets.")
    interval: Interval | None = Field(None, description="95%: the entry's own, or Student's over the datasets.")
    mean_rank: float | None = Field(None, description="Over several datasets. The recipes are then ranked by it.")
    mean_aligned_rank: float | None = Field(
        default=None, description="Likewise, with each dataset's mean taken off first."
    )
    seconds: float = Field(description="Over all its entries.")
    failures: int = Field(description="Entries that failed.")


class Pair(BaseModel):
    recipe: str = Field(description="The one that ranks higher.")
    other: str = Field(description="The one that ranks lower.")
    difference: float = Field(description="The recipe's figure minus the other's, on the folds or datasets tested.")
    interval: Interval | None = Field(None, description="With one dataset: 95%, for this pair alone.")
    p_value: float = Field(description="Two-sided and unadjusted, by the tests' `method`.")
    holm: float = Field(description="Adjusted for all the pairs.")
    shaffer: float = Field(description="Likewise, and never larger.")
    wilcoxon: float | None = Field(None, description="With several datasets: the signed-rank test's, unadjusted.")
    wins: int | None = Field(None, description="With several datasets: those on which the recipe does better.")
    losses: int | None = Field(default=None, description="Those on which it does worse.")
    better: str | None = Field(description="The one that is significantly better, if either is.")


class Tests(BaseModel):
    method: Literal["corrected_resampled_t", "corrected_jackknife_t", "friedman"] | None = Field(
        None, description="Null if nothing could be tested."
    )
    significance: float = Field(description="The greatest adjusted p-value that counts as significant.")
    summary: str = Field(description="What is and is not significant.")
    friedman: Omnibus | None = Field(
        default=None, description="With several datasets: whether the recipes differ at all."
    )
    iman_davenport: Omnibus | None = Field(default=None, description="The same, less conservatively.")
    friedman_aligned_ranks: Omnibus | None = Field(
        default=None, description="The same, with ranks across the datasets."
    )
    critical_difference: float | None = Field(None, description="Nemenyi's, between mean ranks.")
    pairs: list[Pair] = Field(default=[], description="Each two recipes.")


class ComparisonReport(BaseModel):
    metric: str = Field(description="What the recipes are ranked by.")
    higher_is_better: bool = Field(description="Which way the metric goes.")
    ranking: list[Standing] = Field(description="The leaderboard, best first.")
    ranked_datasets: list[str] = Field(description="Those on which every ranked recipe has the metric, by name.")
    tests: Tests = Field(description="Which differences are significant.")
    results: list[Result] = Field(description="By dataset, then recipe, in the request's order.")
