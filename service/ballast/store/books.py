"""A book is the state behind a deployment's history features: an opening from training rows, then marks.

Whoever writes to a book first takes its next numbers, which locks it. So changes are committed in the order of their
numbers, and a process that knows the last number that it saw can ask for all that followed.
"""

from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, func, insert, literal_column, select, update

from ballast.arrays import Array
from ballast.kernels.history import EVENT, FRAUD, LEGITIMATE, REMOVED, UNLABELLED
from ballast.scoring.history.events import BLANK, Events, joined
from ballast.store.deployments import OutdatedError
from ballast.store.events import AT_ONCE, in_parts
from ballast.store.schema import BookRow, DeploymentRow, MarkRow, OpeningRow

EVENTS_A_PART = 20_000


def in_book(book: object) -> ColumnElement[bool]:
    """For a look-up by event or entity. No index serves it, or a planner with no statistics would read the book."""
    return MarkRow.book.concat(literal_column("''")) == book


_FIELDS = list(EVENT.names or ())
_MARK = np.dtype([("entity", "i8"), *((name, EVENT[name]) for name in _FIELDS)])
_MARKS = select(MarkRow.entity, *(getattr(MarkRow, name) for name in _FIELDS))
# Those that each request runs are built once.
_OF_ENTITIES = _MARKS.where(in_book(bindparam("of")), MarkRow.entity.in_(bindparam("some", expanding=True)))
_KNOWN = select(MarkRow.event).where(in_book(bindparam("of")), MarkRow.event.in_(bindparam("some", expanding=True)))
_CHANGED = _MARKS.where(MarkRow.book == bindparam("of"), MarkRow.changed > bindparam("after")).order_by(MarkRow.changed)
_HEAD = select(BookRow).where(BookRow.id == bindparam("of"))
_TAKE = (
    update(BookRow)
    .where(BookRow.id == bindparam("of"))
    .values(sequence=BookRow.sequence + bindparam("count"))
    .returning(BookRow.sequence, BookRow.floor, BookRow.purged)
)
_MODEL = select(DeploymentRow.model).where(DeploymentRow.log == literal_column("books.log"))
_TAKE_AND_ASK = _TAKE.returning(_MODEL.scalar_subquery().label("model"), _KNOWN.exists().label("knew_some"))
_ADD = insert(MarkRow)

Marks = dict[int, Array]
"""Events by entity, in a ledger's order."""


def find(connection: Connection, log: str, shape: str) -> Row[Any] | None:
    return connection.execute(select(BookRow).where(BookRow.log == log, BookRow.shape == shape)).first()


def head(connection: Connection, book: str) -> Row[Any]:
    return present(connection.execute(_HEAD, {"of": book}).first())


def take_numbers(connection: Connection, book: str, count: int) -> Row[Any]:
    """Locks the book until the commit. The last of the numbers is the new `sequence`."""
    return present(connection.execute(_TAKE, {"of": book, "count": count}).first())


def take_numbers_for(connection: Connection, book: str, ids: list[str]) -> Row[Any]:
    """As `take_numbers`. To save round trips, it adds the deployment's `model` and whether the book `knew_some` of the
    first `AT_ONCE` ids. Both are as they were before any wait for the lock."""
    return present(connection.execute(_TAKE_AND_ASK, {"of": book, "count": len(ids), "some": ids[:AT_ONCE]}).first())


def present(book: Any) -> Row[Any]:
    if book is None:
        raise OutdatedError
    return book


def known(connection: Connection, book: str, ids: list[str]) -> set[str]:
    return {own for some in in_parts(ids) for own in connection.scalars(_KNOWN, {"of": book, "some": some}) if own}


def add(connection: Connection, book: str, sequence: int, ids: Sequence[str], events: Events) -> None:
    """The events have their numbers."""
    marks = [
        dict(zip(_FIELDS, record, strict=True), book=book, entity=entity, event=event, changed=sequence)
        for event, record, entities in zip(ids, events.records.tolist(), events.entities.tolist(), strict=True)
        for entity in entities
        if entity != BLANK
    ]
    if marks:
        connection.execute(_ADD, marks)


def of_entities(connection: Connection, book: str, entities: list[int]) -> Marks:
    parts = (connection.execute(_OF_ENTITIES, {"of": book, "some": some}) for some in in_parts(entities))
    return _as_marks([row for part in parts for row in part.all()])


def changed_after(connection: Connection, book: str, sequence: int) -> Marks:
    return _as_marks(connection.execute(_CHANGED, {"of": book, "after": sequence}).all())


def busiest(connection: Connection, book: str, least: int, most: int) -> dict[int, int]:
    """Up to `most` entities that have `least` marks or more, with their counts, the highest first."""
    counts = select(MarkRow.entity, func.count()).where(MarkRow.book == book).group_by(MarkRow.entity)
    query = counts.having(func.count() >= least).order_by(func.count().desc()).limit(most)
    return dict(connection.execute(query).all())


def _as_marks(rows: Sequence[Row[Any]]) -> Marks:
    if not rows:
        return {}
    marks = np.array([*map(tuple, rows)], _MARK)
    marks = marks.take(np.lexsort([marks[name] for name in ("number", "twin", "time", "entity")]))
    entities, records = marks["entity"], marks[_FIELDS].astype(EVENT)
    ends = [*(np.flatnonzero(entities[1:] != entities[:-1]) + 1).tolist(), len(marks)]
    return {int(entities[start]): records[start:end] for start, end in zip([0, *ends], ends, strict=False)}


def relabel(connection: Connection, log: str, outcomes: Mapping[str, str | None]) -> set[str]:
    """Returns the ids that some book has."""
    found: set[str] = set()
    for book, legitimate, sequence in lock_all(connection, log):
        for outcome in set(outcomes.values()):
            label = UNLABELLED if outcome is None else LEGITIMATE if outcome == legitimate else FRAUD
            ids = [event for event, own in outcomes.items() if own == outcome]
            found |= _change(connection, book, ids, label=label, changed=sequence)
    return found


def remove(connection: Connection, log: str, ids: list[str]) -> set[str]:
    """A blanked mark stays for some seconds, so that every process learns of it. Returns the ids that were found."""
    found: set[str] = set()
    for book, _, sequence in lock_all(connection, log):
        found |= _change(connection, book, ids, event=None, amount=None, label=REMOVED, changed=sequence)
    return found


def lock_all(connection: Connection, log: str) -> list[tuple[str, str, int]]:
    """Around a switch of model, a log may have several books."""
    books = connection.execute(select(BookRow.id, BookRow.legitimate).where(BookRow.log == log).order_by(BookRow.id))
    return [(book, legitimate, take_numbers(connection, book, 1).sequence) for book, legitimate in books.all()]


def _change(connection: Connection, book: str, ids: list[str], **values: object) -> set[str]:
    for some in in_parts(sorted(found := known(connection, book, ids))):
        connection.execute(update(MarkRow).where(in_book(book), MarkRow.event.in_(some)).values(values))
    return found


def opening(connection: Connection, book: str, like: Events) -> Events:
    """In a ledger's order."""
    parts = [like.take(np.arange(0))]
    for blob in connection.scalars(select(OpeningRow.events).where(OpeningRow.book == book).order_by(OpeningRow.part)):
        file = BytesIO(blob)
        parts.append(Events(np.load(file).astype(EVENT), np.load(file)))
    return joined(parts)


def set_opening(connection: Connection, book: str, events: Events) -> None:
    connection.execute(delete(OpeningRow).where(OpeningRow.book == book))
    for part, first in enumerate(range(0, len(events), EVENTS_A_PART)):
        own, file = events.take(np.arange(first, min(first + EVENTS_A_PART, len(events)))), BytesIO()
        np.save(file, own.records)
        np.save(file, own.entities)
        row = {"book": book, "part": part, "until": int(own.times[-1]), "events": file.getvalue()}
        connection.execute(insert(OpeningRow), row)
