"""Logged events as arrays again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Annotated, Any, Self

import numpy as np
import orjson
from pydantic import AfterValidator, BaseModel, Field, model_validator
from sqlalchemy import Row

from ballast.arrays import Floats, Ints
from ballast.errors import InvalidInputError
from ballast.live.history.recall import ROWS_A_BLOCK, Recall
from ballast.methods.method import Spec
from ballast.scoring.encoder import check_row
from ballast.scoring.model import Model
from ballast.store.database import Store
from ballast.store.events import Stretch
from ballast.store.schema import DeploymentRow, EventRow

LOW_COVERAGE = 0.9
REPLAYED = EventRow.id, EventRow.row, EventRow.derived


def _in_utc(time: datetime) -> datetime:
    if not 1970 <= time.year < 9000:
        raise ValueError("give a time between the years 1970 and 9000")
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


Time = Annotated[datetime, AfterValidator(_in_utc)]


class Period(Spec):
    since: Time | None = None
    """Only events scored from this time on. With no zone, a time is in UTC."""
    until: Time | None = None
    """Only events scored before this time."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since >= self.until:
            raise ValueError("since must be before until")
        return self


def log_of(store: Store, deployment: DeploymentRow, period: Period = Period()) -> Stretch:  # noqa: B008
    return Stretch(store, deployment.log, period.since, period.until)


class Count(BaseModel):
    events: int = Field(description="How many were logged.")
    labelled: int = Field(description="Those that have an outcome.")


class Coverage(Count):
    share: float | None = Field(description="The share of the events that are labelled. The rest are in no figure.")
    by_action: dict[str, Count] = Field(description="The same for the events that got each action.")

    @classmethod
    def of(cls, stretch: Stretch) -> "Coverage":
        counts = {action: Count(events=events, labelled=known) for action, events, known in stretch.counts_by_action()}
        events, labelled = sum(own.events for own in counts.values()), sum(own.labelled for own in counts.values())
        counts.pop(None, None)
        return cls(events=events, labelled=labelled, share=labelled / events if events else None, by_action=counts)

    @property
    def cautions(self) -> list[str]:
        if not self.labelled:
            return ["No event in this period has an outcome yet."]
        if self.labelled >= LOW_COVERAGE * self.events:
            return []
        return [
            f"{self.labelled} of {self.events} events have an outcome, and the others are left out. If an outcome is "
            "likelier to be known for an alert or a fraud, these are not typical of all traffic."
        ]


@dataclass(frozen=True, eq=False)
class Replay:
    """Logged rows as a model reads them. Some may predate a column that it needs."""

    places: Ints
    values: Floats
    fault: str | None
    """Why the first row that is left out could not be read."""

    @classmethod
    def of(cls, recall: Recall, events: Sequence[Row[Any]]) -> "Replay":
        """`events` have the columns `REPLAYED`."""
        found = cls.direct(recall.model, events)
        if recall.model.history is None:
            return found
        derived = recall([events[place] for place in found.places])
        return replace(found, values=recall.model.with_history(found.values, derived))

    @classmethod
    def direct(cls, model: Model, events: Sequence[Row[Any]]) -> "Replay":
        """Without the features that history derives."""
        places: list[int] = []
        blocks, fault = [_encoded(model, [])], None
        for first in range(0, len(events), ROWS_A_BLOCK):
            rows = dict(enumerate((orjson.loads(own.row) for own in events[first : first + ROWS_A_BLOCK]), first))
            try:
                blocks.append(_encoded(model, [*rows.values()]))
            except InvalidInputError:
                faults = {place: own for place, row in rows.items() if (own := _fault(model, row))}
                rows = {place: row for place, row in rows.items() if place not in faults}
                fault = fault or next(iter(faults.values()))
                blocks.append(_encoded(model, [*rows.values()]))
            places += rows
        return cls(np.array(places, np.int64), np.concatenate(blocks), fault)

    def cautions(self, events: int) -> list[str]:
        return [f"{events - len(self.places)} events were left out, as {self.fault}."] if self.fault else []


def _encoded(model: Model, rows: Sequence[Any]) -> Floats:
    if model.history is not None:
        model.history.reader.read_rows(rows)
    return model.direct.encode_rows(rows)[0]


def _fault(model: Model, row: object) -> str | None:
    try:
        check_row("a logged row", row, model.inputs)
        if model.history is not None:
            model.history.reader.read_rows([row], lambda _: "a logged row")
    except InvalidInputError as error:
        return str(error).partition(". ")[0].rstrip(".")
    return None


def outcomes_of(model: Model, events: Sequence[Row[Any]]) -> Ints:
    """Each event's class; -1 if it has no outcome, or one that this model does not know."""
    return np.fmax(model.target.read_many([own.outcome for own in events]), -1).astype(np.int64)


def labelled_rows(events: Sequence[Row[Any]], target: str, defaults: dict[str, Any]) -> list[dict[str, Any]]:
    return [defaults | orjson.loads(own.row) | {target: own.outcome} for own in events]
