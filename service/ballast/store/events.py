"""The log of scored events, and the outcomes that join it later."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NotRequired, TypedDict, TypeVar

import orjson
from sqlalchemy import ColumnElement, Connection, Insert, Row, bindparam, delete, func, select, update
from sqlalchemy.dialects import postgresql, sqlite

from ballast.errors import InvalidInputError, NotFoundError, TooLargeError, quoted
from ballast.store.database import Store
from ballast.store.deployments import require_in_service
from ballast.store.schema import DeploymentRow, EventRow, now

AT_ONCE = 2000
"""Few enough for one statement's parameters, and for no one to wait long for SQLite's one writer."""
MOST_READ, MOST_BYTES_READ = 2_000_000, 2**30
MOST_LOGGED_BYTES = 2**20
LABELLED = EventRow.outcome.is_not(None)

Key = TypeVar("Key")


class Event(TypedDict):
    log: str
    id: str
    scored_at: datetime
    model: str
    action: str | None
    row: bytes
    answer: bytes
    outcome: NotRequired[str | None]
    derived: NotRequired[bytes]


def as_logged(place: int, row: Any) -> bytes:
    try:
        sent = orjson.dumps(row, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError as error:
        raise InvalidInputError(f"rows[{place}] cannot be logged: {error}.") from None
    if len(sent) > MOST_LOGGED_BYTES:
        raise TooLargeError(f"rows[{place}]: a logged row may have {MOST_LOGGED_BYTES} bytes. Send fewer columns.")
    return sent


def loaded_log(log: str) -> str:
    """Holds the events that were loaded into a deployment's history, unscored. No report counts them."""
    return f"{log}:loaded"


def append(store: Store, events: Sequence[Event]) -> list[Event]:
    """Returns, once it is durable, what the log holds for each: the event itself, or an earlier one with its id."""
    with store.engine.begin() as connection:
        logged = append_in(connection, events)
        for log, model in {(event["log"], event["model"]) for event in events}:
            require_in_service(connection, log, model)
    return logged


def append_in(connection: Connection, events: Sequence[Event]) -> list[Event]:
    firsts: dict[tuple[str, str], Event] = {}
    for event in events:
        firsts.setdefault((event["log"], event["id"]), event)
    # In one order, so that two processes' batches cannot deadlock.
    added = connection.execute(_adding(connection.dialect.name), [firsts[key] for key in sorted(firsts)])
    repeated = sorted(firsts.keys() - {(log, own) for log, own in added})
    for log in {log for log, _ in repeated}:
        for some in in_parts([own for its_log, own in repeated if its_log == log]):
            earlier = connection.execute(select(EventRow).where(EventRow.log == log, EventRow.id.in_(some)))
            firsts |= {(log, row.id): Event(**row._asdict()) for row in earlier}  # type: ignore[typeddict-item]
    return [firsts[event["log"], event["id"]] for event in events]


@cache
def _adding(dialect: str) -> Insert:
    insert = sqlite.insert if dialect == "sqlite" else postgresql.insert
    return insert(EventRow).on_conflict_do_nothing().returning(EventRow.log, EventRow.id)


def outcomes_in(connection: Connection, log: str, ids: list[str]) -> dict[str, str | None]:
    """Of those that the log has."""
    query = select(EventRow.id, EventRow.outcome).where(EventRow.log == log)
    return {
        own: outcome
        for some in in_parts(ids)
        for own, outcome in connection.execute(query.where(EventRow.id.in_(some)))
    }


def set_outcomes_in(connection: Connection, log: str, outcomes: Mapping[str, str | None]) -> set[str]:
    """Returns the ids that the log has."""
    if found := sorted(outcomes_in(connection, log, [*outcomes])):
        setting = update(EventRow).where(EventRow.log == log, EventRow.id == bindparam("event"))
        connection.execute(setting, [{"event": own, "outcome": outcomes[own]} for own in found])
    return set(found)


def set_answers(store: Store, log: str, answers: Mapping[str, bytes]) -> None:
    setting = update(EventRow).where(EventRow.log == log, EventRow.id == bindparam("event"))
    with store.engine.begin() as connection:
        connection.execute(setting, [{"event": own, "answer": answers[own]} for own in sorted(answers)])


def delete_in(connection: Connection, log: str, event: str) -> bool:
    found = EventRow.log.in_([log, loaded_log(log)]), EventRow.id == event
    return bool(connection.execute(delete(EventRow).where(*found)).rowcount)


@dataclass(frozen=True)
class Stretch:
    """Some of a log's events, from `since` up to but not including `until`."""

    store: Store
    log: str
    since: datetime | None = None
    until: datetime | None = None
    only: tuple[ColumnElement[bool], ...] = ()

    @property
    def conditions(self) -> list[ColumnElement[bool]]:
        starts = [] if self.since is None else [EventRow.scored_at >= self.since]
        ends = [] if self.until is None else [EventRow.scored_at < self.until]
        return [EventRow.log == self.log, *starts, *ends, *self.only]

    def where(self, *more: ColumnElement[bool]) -> "Stretch":
        return replace(self, only=self.only + more)

    def _rows(self, query: Any) -> Sequence[Row[Any]]:
        with self.store.engine.connect() as connection:
            return connection.execute(query.where(*self.conditions)).all()

    def count(self) -> int:
        return self._rows(select(func.count()))[0][0]

    def counts_by_action(self) -> Sequence[Any]:
        """Each action, its events, and those of them that are labelled."""
        return self._rows(select(EventRow.action, func.count(), func.count(EventRow.outcome)).group_by(EventRow.action))

    def read(self, *columns: Any) -> Sequence[Row[Any]]:
        """Oldest first."""
        lengths = (func.coalesce(func.length(column), 0) for column in columns)
        totals: Any = self._rows(select(func.count(), func.sum(sum(lengths))))[0]
        count, size = totals
        if count > MOST_READ or (size or 0) > MOST_BYTES_READ:
            raise TooLargeError(
                f"That is {count} events in {size} bytes, and the limits are {MOST_READ} and {MOST_BYTES_READ}. "
                "Narrow since and until."
            )
        return self._rows(select(*columns).order_by(EventRow.scored_at, EventRow.id))

    def read_with_loaded(self, *columns: Any) -> list[Row[Any]]:
        """Those that were loaded, then the others. `columns` has the id."""
        loaded = replace(self, log=loaded_log(self.log)).read(*columns)
        ids = {own.id for own in loaded}
        return [*loaded, *(own for own in self.read(*columns) if own.id not in ids)]

    def latest(self, *columns: Any, most: int, offset: int = 0) -> Sequence[Row[Any]]:
        return self._rows(select(*columns).order_by(EventRow.scored_at.desc(), EventRow.id).offset(offset).limit(most))

    def spread(self, *columns: Any, most: int) -> list[Row[Any]]:
        """At most so many, at even steps through the stretch."""
        place = func.row_number().over(order_by=EventRow.scored_at).label("place")
        numbered = select(EventRow.id, place).where(*self.conditions).subquery()
        chosen = select(numbered.c.id).where(numbered.c.place % max(1, -(-self.count() // most)) == 0)
        with self.store.engine.connect() as connection:
            return list(connection.execute(select(*columns).where(EventRow.log == self.log, EventRow.id.in_(chosen))))

    def delete(self) -> None:
        # In two statements: for one, a planner with old statistics reads the whole log, and SQLite locks out writers.
        while oldest := self._rows(select(EventRow.id).order_by(EventRow.scored_at).limit(AT_ONCE)):
            with self.store.engine.begin() as connection:
                ids = [own.id for own in oldest]
                connection.execute(delete(EventRow).where(EventRow.log == self.log, EventRow.id.in_(ids)))


def no_such_event(identifier: str) -> NotFoundError:
    return NotFoundError(
        f"The log has no event {quoted(identifier)}. It was never scored with that id, or has expired."
    )


def expire(store: Store) -> None:
    """Delete events past their retention, and any that were logged while their deployment was being deleted."""
    log = ""
    while True:
        with store.transaction() as session:
            if (log := session.scalar(select(func.min(EventRow.log)).where(EventRow.log > log)) or "") == "":
                return
            owner = DeploymentRow.log == log.removesuffix(loaded_log(""))
            days = session.scalar(select(DeploymentRow.retention_days).where(owner))
        Stretch(store, log, until=None if days is None else now() - timedelta(days=days)).delete()


def in_parts(ids: list[Key]) -> Iterator[list[Key]]:
    return (ids[first : first + AT_ONCE] for first in range(0, len(ids), AT_ONCE))
