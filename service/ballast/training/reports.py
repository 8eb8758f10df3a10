"""What a report says beyond its figures."""

from pydantic import BaseModel, Field

from ballast.methods.run import ClassCounts, Members, Selection
from ballast.metrics.report import Report
from ballast.scoring.history.top_entities import TopEntities


class DecisionMade(BaseModel):
    """How labels come from probabilities. A label need not be the most probable class."""

    rule: str = Field(description="The name of the decision.")
    positive_class: str | None = Field(description="Null with more than two classes.")
    threshold: float | None = Field(description="The positive class is named from this probability up.")


class Period(BaseModel):
    """The times that a fold covers, both ends included."""

    fold: int = Field(description="From 0.")
    train_from: str | float = Field(description="The first time that it trains on.")
    train_until: str | float = Field(description="The last.")
    test_from: str | float = Field(description="The first time that it tests.")
    test_until: str | float = Field(description="The last.")


class BlendMember(BaseModel):
    name: str = Field(description="Its name.")
    description: str = Field(description="What it is.")
    weight: float = Field(description="Its share of the blend. At 0 it is not in the model.")
    share_kept: float = Field(description="The share of it that is in the model: boosting's later trees may not be.")


class JobReport(Report):
    """Figures from rows that the scoring model, its calibrator and its threshold had not seen."""

    optimistic: bool = Field(description="Whether the figures come from the model's own training rows alone.")
    periods: list[Period] | None = Field(description="Under `time_series`, each fold's times.")
    decision: DecisionMade = Field(description="The served model's. Each fold has its own, from its training rows.")
    calibration: str = Field(description="What the served model uses: `sigmoid`, `isotonic` or `none`.")
    resampling: list[ClassCounts] = Field(description="Class counts before and after, in the served model's fit.")
    members: Members | None = Field(description="Ensemble members in the served model's fit, over all subproblems.")
    blend: list[BlendMember] | None = Field(None, description="What `auto` chose for the served model.")
    selection: Selection | None = Field(None, description="The served model's columns. Each fold chose its own.")
    top_entities: list[TopEntities] | None = Field(None, description="With `history`, for each kind of entity.")
