"""A diagnosis's report. A row is named by its offset in its dataset, from 0."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from ballast.training.diagnosis.request import Projection

Alarm = Literal["prior_shift", "covariate_shift", "rare_class_shift", "concept_shift"]
Trouble = Literal["leak", "ids", "copies", "conflicts", "overlap", "noise", "disjuncts", "lack_of_data", "imbalance"]


class Imbalance(BaseModel):
    rows: int = Field(description="How many rows.")
    share: float = Field(description="Of all rows.")
    ratio: float = Field(description="Rows of the commonest class for each of this one.")


class Overlap(BaseModel):
    f1: float = Field(description="The greatest of Fisher's ratios. Near 0, no column alone parts it from the rest.")
    fisher_ratios: dict[str, float] = Field(description="By column, the greatest first.")
    nearest_neighbour_error: float = Field(description="N3: the share of its rows whose nearest row is not its own.")


class Kinds(BaseModel):
    """Shares of a class's rows, by how many of their 5 nearest rows are of that class."""

    examined: int = Field(description="The rows whose neighbours were sought, among all rows.")
    safe: float = Field(description="4 or 5.")
    borderline: float = Field(description="2 or 3.")
    rare: float = Field(description="1.")
    outlier: float = Field(description="None.")
    unsafe: float = Field(description="All but the safe.")
    redundant: float | None = Field(description="All 5, so that others can stand for them. For the commonest class.")


class Suspect(BaseModel):
    row: int = Field(description="The row's offset in its dataset, from 0.")
    likely_class: str = Field(description="The class that it seems to be of.")
    probability: float = Field(
        description="Of the class that the row is labelled with, from a model that never saw it."
    )


class Mislabelled(BaseModel):
    share: float = Field(description="An estimate of the share of its rows that cannot be told from the others' rows.")
    suspects: list[Suspect] = Field(description="The likeliest first.")


class Cluster(BaseModel):
    rows: int = Field(description="How many rows.")
    share: float = Field(description="Of the class's rows.")
    central_row: int = Field(description="The row that stands for it.")


class Disjuncts(BaseModel):
    count: int = Field(description="Clusters of 5 examined rows or more.")
    clusters: list[Cluster] = Field(description="The largest first.")
    scattered: float = Field(description="The share of the class's rows that are in no cluster.")


class CurvePoint(BaseModel):
    rows: int = Field(description="The rows that a fit had, of all classes.")
    class_rows: int = Field(description="Those of this class.")
    roc_auc: float = Field(description="The chance that a row of the class outranks another row.")
    average_precision: float = Field(description="The area under the class's precision-recall curve.")


class LearningCurve(BaseModel):
    points: list[CurvePoint] = Field(description="Empty if the class is too small to be both learnt and tested.")
    gain: float | None = Field(description="In average precision, from the last doubling of the rows.")
    more_rows_would_help: bool | None = Field(description="Null if unknown: still rising on a sample, or no curve.")


class Duplicates(BaseModel):
    same_label: int = Field(description="Rows that equal an earlier row of this class in every column used.")
    copies: int = Field(description="Those of them that are not equal by chance.")
    conflicting: int = Field(description="Rows that equal a row of another class.")
    conflicts: list[tuple[int, int]] = Field(description="Some of those, each with such a row.")


class Leaks(BaseModel):
    ids: list[str] = Field(description="Columns that look like ids or row numbers.")
    giveaways: dict[str, float] = Field(description="Columns that give the class away, with their balanced accuracy.")
    duplicates: dict[str, Duplicates] = Field(description="By class.")


class Tested(BaseModel):
    p_value: float = Field(description="Adjusted for all of the report's tests: compare it with `significance`.")
    alarm: bool = Field(description="Whether the difference is both significant and large enough to matter.")


class ShareShift(Tested):
    rows: tuple[int, int] = Field(description="The class's rows on each side.")
    shares: tuple[float, float] = Field(description="Its share of each side.")


class ShiftedColumn(Tested):
    column: str = Field(description="The column's name.")
    psi: float = Field(description="The population stability index.")
    distance: float = Field(description="The share of rows that would have to change bins.")


class TwoSampleTest(Tested):
    roc_auc: float = Field(description="Of a classifier that tells the two sets apart. 0.5 if it cannot.")


class RowShift(BaseModel):
    rows: tuple[int, int] = Field(description="On each side.")
    alarm: bool = Field(description="Whether any column, or the classifier, raised one.")
    columns: list[ShiftedColumn] = Field(description="Alarms first, then by psi.")
    classifier: TwoSampleTest = Field(description="A test of all the columns together.")


class ConceptShift(Tested):
    """Whether the columns point to a class in another way than before."""

    effect: float = Field(description="About the share of the class's entropy that the change accounts for.")
    roc_auc: tuple[float, float] = Field(description="On the second set, of a model of the first and of its own.")
    odds_ratio: float = Field(description="The class's odds in the second set over those of like rows in the first.")
    odds_p_value: float = Field(description="For the odds ratio.")


class DatasetShift(BaseModel):
    """Each pair is the dataset and the second one, or the earlier period and the later."""

    alarms: list[Alarm] = Field(description="The kinds of shift that were found.")
    significance: float = Field(description="The greatest adjusted p-value that counts as significant.")
    rows: tuple[int, int] = Field(description="On each side.")
    split: str | float | None = Field(description="Where the later period begins.")
    left_out: list[str] = Field(description="Columns that were not compared, as they hold times, ids or many levels.")
    missing_columns: list[str] = Field(description="Those that the second dataset lacks.")
    extra_columns: list[str] = Field(description="Those that only the second dataset has.")
    prior: dict[str, ShareShift] | None = Field(description="Null without labels on both sides.")
    all_rows: RowShift | None = Field(description="Null, like the next two, with under 10 different rows on a side.")
    equal_shares: RowShift | None = Field(description="With as many of each class on both sides, if shares differ.")
    rare_class: RowShift | None = Field(description="The rare class's rows alone.")
    concept: dict[str, ConceptShift] | None = Field(description="For classes with 10 rows on each side.")
    set_aside: list[str] = Field(
        default=[], description="Wholly shifted columns that tell nothing of the class. `concept` does without them."
    )


class Point(BaseModel):
    row: int = Field(description="The row's offset in its dataset, from 0.")
    label: str | None = Field(description="Its class.")
    x: float = Field(description="Its place across.")
    y: float = Field(description="Its place up.")


class Plot(BaseModel):
    name: Literal["dataset", "against", "earlier", "later"] = Field(description="Whose rows these are.")
    quality: float | None = Field(description="Of approximation: the share of points with no other class near them.")
    quality_by_class: dict[str, float] = Field(description="The same for each class's points.")
    points: list[Point] = Field(description="A sample of the rows.")


class Scale(BaseModel):
    mean: float = Field(description="The column's mean.")
    spread: float = Field(description="Its standard deviation.")


class Picture(BaseModel):
    method: Projection = Field(description="How the rows were put on a plane.")
    formulas: tuple[str, str] | None = Field(description="The evolved x and y.")
    scales: dict[str, Scale] = Field(description="For each z(column) in them: (value - mean) / spread, or 0 if blank.")
    evidence: dict[str, dict[str, float]] = Field(description="For each woe(column, class): by level, or else 0.")
    plots: list[Plot] = Field(description="One for each dataset or period.")


class Finding(BaseModel):
    kind: Trouble | Alarm = Field(description="What it is about.")
    weight: float = Field(description="From 0 to 1. A rule of thumb for the order, not a probability.")
    text: str = Field(description="The finding, and what to do about it.")


class Measures(BaseModel):
    """Each map is by class."""

    rows: int = Field(description="How many rows.")
    rare_class: str = Field(description="The class that the findings are chiefly about.")
    imbalance: dict[str, Imbalance] = Field(description="Counts and ratios.")
    overlap: dict[str, Overlap] = Field(description="How far it mingles with the other classes.")
    kinds: dict[str, Kinds] = Field(description="Its safe, borderline, rare and outlying rows.")
    mislabelled: dict[str, Mislabelled] = Field(description="Its rows that seem to be of another class.")
    disjuncts: dict[str, Disjuncts] = Field(description="Its clusters.")
    learning_curve: dict[str, LearningCurve] = Field(description="How the figures grow with the rows.")
    leaks: Leaks = Field(description="Ids, columns that give the class away, and duplicates.")
    shift: DatasetShift | None = Field(description="Null unless a second dataset or period was given.")
    picture: Picture = Field(description="Points to plot.")
    sampling: list[str] = Field(description="Each measure that used only some of the rows.")


class DiagnosisReport(Measures):
    findings: list[Finding] = Field(description="The weightiest first. Empty if nothing is amiss.")
    recipes: dict[str, dict[str, Any]] = Field(description="Worth trying. `/comparisons` takes them as they are.")
