from abc import abstractmethod
from typing import Annotated, ClassVar

from pydantic import Field

from ballast.arrays import Ints
from ballast.methods.learners import Learner
from ballast.methods.learners.cart import Cart
from ballast.methods.method import Method
from ballast.methods.run import Run
from ballast.methods.sample import Sample
from ballast.scoring.part import Part

Members = Annotated[int, Field(ge=1, le=10_000, description="How many learners to fit.")]


class Ensemble(Method):
    usual_learner: ClassVar[Learner] = Cart()
    members_are_recipes: ClassVar[bool] = False
    """If so, they set aside their own stopping rows."""

    @abstractmethod
    def fit(self, learner: Learner, sample: Sample, run: Run) -> Part: ...

    def learner_for(self, named: Learner | None) -> Learner:
        return named or self.usual_learner

    def counts_after(self, counts: Ints) -> Ints:
        """At most how many rows of each class a member is given."""
        return counts
