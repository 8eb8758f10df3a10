"""What a user asks of a diagnosis, and the pieces of work that this comes to."""

from typing import Annotated, Literal

from pydantic import Discriminator, Field, StrictFloat, StrictInt, StrictStr, Tag

from ballast.methods.method import Id, Spec
from ballast.metrics.shift import FALSE_ALARM_RATE
from ballast.training.request import Effort, LabelledTable

Projection = Literal["principal_components", "evolved"]


class Periods(Spec):
    column: str
    """A datetime column, or a number that grows with time. It is then not a feature."""
    split: StrictStr | StrictInt | StrictFloat | None = None
    """The time at which the later period begins. By default the median."""


Against = Annotated[
    Annotated[Id, Tag("dataset")] | Annotated[Periods, Tag("periods")],
    Discriminator(lambda value: "periods" if isinstance(value, dict | Periods) else "dataset"),
]


class Diagnosis(Effort, LabelledTable):
    against: Against | None = None
    """Where to look for shift: the id of a second dataset, which needs no target, or two periods of this one."""
    significance: float = Field(FALSE_ALARM_RATE, ge=0.0001, le=0.5)
    """The chance allowed of any shift alarm at all when nothing has shifted."""
    picture: Projection = "principal_components"
    """`evolved` finds two formulas by genetic programming that keep the classes apart."""


def pieces_of(diagnosis: Diagnosis) -> list[list[str]]:
    """Each piece's measures, which share their costly part. Pieces that are next to each other run side by side."""
    pieces = [["leaks"], ["picture"], ["disjuncts"], ["mislabelled"], ["kinds", "overlap"], ["learning_curve"]]
    return pieces if diagnosis.against is None else [*pieces, ["shift_of_rows"], ["shift_of_classes"]]
