"""What a method needs from the job around it: randomness, a way to show progress, and a place for remarks."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from time import monotonic

import numpy as np
from pydantic import BaseModel, Field


class ClassCounts(BaseModel):
    resampler: str = Field(description="The resampler.")
    applied_to: str = Field(description="The training rows, a two-class problem, or an ensemble's first member.")
    before: dict[str, int] = Field(description="Rows of each class.")
    after: dict[str, int] = Field(description="The same after resampling.")


class Members(BaseModel):
    fitted: int = Field(default=0, description="How many were fitted.")
    kept: int = Field(default=0, description="How many are in the model.")


class ColumnMerit(BaseModel):
    column: str = Field(description="The column's name.")
    merit: float = Field(description="By the filter's measure. Higher is better.")


class Selection(BaseModel):
    kept: list[str] = Field(description="The columns that the model asks for.")
    dropped: list[str] = Field(description="The others.")
    ranking: list[ColumnMerit] | None = Field(description="From `filter`: every column, the best first.")


class Journal(BaseModel):
    """What happened during one fit."""

    warnings: list[str] = []
    resampling: list[ClassCounts] = []
    members: Members = Members()
    selection: Selection | None = None


@dataclass(frozen=True)
class Run:
    stream: tuple[int, ...]
    """The seed, then the place of this work in the job (fold, member...): all that its random numbers depend on."""
    journal: Journal = field(default_factory=Journal)
    on_progress: Callable[[float], None] = lambda done: None
    span: tuple[float, float] = (0.0, 1.0)
    subject: str | None = "training rows"
    """What to call the rows in the report; None for work that only repeats an earlier entry."""
    deadline: float | None = None
    """On the monotonic clock."""

    @cached_property
    def rng(self) -> np.random.Generator:
        # The length is mixed in because seeds that differ only by trailing zeros give the same stream.
        return np.random.default_rng([len(self.stream), *self.stream])

    def draw_seed(self) -> int:
        return int(self.rng.integers(2**31 - 1))

    def part(self, index: int, count: int, subject: str | None = None) -> "Run":
        """The run for one of `count` equal pieces of this work, which begins now."""
        start, length = self.span
        piece = replace(
            self, stream=(*self.stream, index), span=(start + length * index / count, length / count), subject=subject
        )
        piece.progress(0.0)
        return piece

    def member(self, index: int, count: int) -> "Run":
        first = index == 0 and self.subject is not None
        return self.part(index, count, f"{self.subject}, first member" if first else None)

    def member_in_turn(self, index: int, count: int) -> "Run":
        """One that goes on with this run's random numbers: a new generator costs as much as a small tree."""
        member = self.member(index, count)
        vars(member)["rng"] = self.rng
        return member

    def progress(self, done: float) -> None:
        self.on_progress(self.span[0] + self.span[1] * done)

    def out_of_time(self) -> bool:
        """If so, the caller must make do with what it has fitted."""
        if late := self.deadline is not None and monotonic() > self.deadline:
            self.warn("The clock cut a fit short, so this result is not reproducible. Raise time_budget.")
        return late

    def warn(self, message: str) -> None:
        if message not in self.journal.warnings:
            self.journal.warnings.append(message)

    def count_members(self, fitted: int, kept: int) -> None:
        self.journal.members.fitted += fitted
        self.journal.members.kept += kept
