"""A book's life: begun at a switch of model, settled just after it, trimmed as time passes, and dropped."""

import secrets
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, update

from ballast.errors import BallastError
from ballast.kernels.history import NEVER
from ballast.live.history.intake import catch_up
from ballast.live.history.memory import Memory
from ballast.scoring.history.definition import LATENESS, STRAYS, History
from ballast.scoring.history.events import DAY, SECOND, Events
from ballast.scoring.model import Model
from ballast.store import books
from ballast.store.database import Store
from ballast.store.deployments import SETTLING
from ballast.store.models import Models
from ballast.store.schema import BookRow, DeploymentRow, MarkRow, OpeningRow, now

BETWEEN_TIDYINGS = timedelta(seconds=9)
LONGEST_PREPARATION = timedelta(days=1)
RETIRED = ""
FEWEST_DELETED, MOST_DELETED, PAUSE_SECONDS = 20, 2000, 0.01

_MARKS = select(MarkRow.entity, MarkRow.book, MarkRow.number)


@dataclass(frozen=True, eq=False)
class Prepared:
    """A book that is ready for a model to take over."""

    book: str
    opening: Events
    began: datetime


def prepare(store: Store, log: str, model: Model) -> Prepared | None:
    """A model that reads rows as the last one did goes on with its book. Any other gets a new one, from the log."""
    if (history := model.history) is None:
        return None
    began, held = now(), {"tidy_from": now() + LONGEST_PREPARATION}
    with store.engine.begin() as connection:
        own = BookRow.log == log, BookRow.shape == model.history_shape
        if found := connection.execute(
            update(BookRow).where(*own).values(held).returning(BookRow.id, BookRow.floor)
        ).first():
            # Longer windows bring back what had expired.
            book, floor = found.id, min(found.floor, _floor(connection, found.id, history))
            connection.execute(update(BookRow).where(*own).values(floor=floor))
        else:
            book, floor = secrets.token_hex(4), NEVER + 1
            row = {"id": book, "log": log, "shape": model.history_shape, "floor": floor}
            connection.execute(insert(BookRow), row | held | {"legitimate": model.classes[history.legitimate]})
    catch_up(store, log, book, model, None)
    with store.engine.connect() as connection:
        earlier = books.opening(connection, book, history.tail)
    return Prepared(book, history.tail.after(earlier).since(floor).in_order(), began)


def switch(connection: Connection, log: str, prepared: Prepared | None) -> None:
    """In the transaction that changes the deployment's model."""
    books.lock_all(connection, log)
    connection.execute(update(BookRow).where(BookRow.log == log).values(tidy_from=now() + SETTLING))
    if prepared is not None:
        books.set_opening(connection, prepared.book, prepared.opening)
        since = prepared.began - SETTLING
        connection.execute(update(BookRow).where(BookRow.id == prepared.book).values(catch_up_from=since))


def release(connection: Connection, log: str) -> None:
    """In the transaction that deletes the deployment. The next tidying drops its books."""
    books.lock_all(connection, log)
    connection.execute(update(BookRow).where(BookRow.log == log).values(tidy_from=now(), catch_up_from=None))


def follow(memory: Memory, model: Model) -> None:
    """So that no request has far to catch up. After a switch, also take in what was still scored the old way."""
    with memory.reading() as (_, book):
        pass
    if book.catch_up_from is not None:
        began, own = now(), (BookRow.id == book.id, BookRow.catch_up_from == book.catch_up_from)
        catch_up(memory.store, memory.log, book.id, model, book.catch_up_from)
        since = None if began > book.tidy_from else max(book.catch_up_from, began - SETTLING / 6)
        with memory.store.engine.begin() as connection:
            connection.execute(update(BookRow).where(*own).values(catch_up_from=since))


def tidy(store: Store, models: Models) -> None:
    """Any process may call this. Each book is tidied by one of them."""
    with store.engine.connect() as connection:
        settled = BookRow.tidy_from <= now(), BookRow.catch_up_from.is_(None) | (BookRow.tidy_from < now() - SETTLING)
        query = select(BookRow, DeploymentRow.model).outerjoin(DeploymentRow, DeploymentRow.log == BookRow.log)
        due = connection.execute(query.where(*settled)).all()
    for book in due:
        try:
            model, unchanged = book.model and models.get(book.model), BookRow.tidy_from == book.tidy_from
        except BallastError:  # its file is damaged, and its book waits until that is mended
            continue
        if model and model.history and model.history_shape == book.shape:
            _trim(store, book, model.history, unchanged)
        else:
            _drop(store, book.id, unchanged)


def _drop(store: Store, book: str, unchanged: ColumnElement[bool]) -> None:
    """Its row goes last, so that the work is taken up again if it is cut short."""
    retired = {"log": RETIRED, "shape": book, "tidy_from": now() + SETTLING}
    with store.engine.begin() as connection:
        if not connection.execute(update(BookRow).where(BookRow.id == book, unchanged).values(retired)).rowcount:
            return
    _delete_marks(store, _MARKS.where(MarkRow.book == book))
    with store.engine.begin() as connection:
        connection.execute(delete(BookRow).where(BookRow.id == book))
        connection.execute(delete(OpeningRow).where(OpeningRow.book == book))
        connection.execute(delete(MarkRow).where(MarkRow.book == book))


def _trim(store: Store, book: Any, history: History, unchanged: ColumnElement[bool]) -> None:
    with store.engine.connect() as connection:
        floor = max(book.floor, _floor(connection, book.id, history))
        blanked = _MARKS.where(MarkRow.event.is_(None), books.in_book(book.id), MarkRow.changed <= book.purge_next)
        purging = connection.execute(blanked.limit(1)).first()
    values = {"floor": floor, "purge_next": book.sequence, "tidy_from": now() + BETWEEN_TIDYINGS}
    with store.engine.begin() as connection:
        claim = update(BookRow).where(BookRow.id == book.id, unchanged)
        if not connection.execute(claim.values(values | ({"purged": book.purge_next} if purging else {}))).rowcount:
            return
        connection.execute(delete(OpeningRow).where(OpeningRow.book == book.id, OpeningRow.until < floor))
    if purging:
        _delete_marks(store, blanked)
    expired = MarkRow.time < select(BookRow.floor).where(BookRow.id == book.id).scalar_subquery()
    _delete_marks(store, _MARKS.where(MarkRow.book == book.id, expired).order_by(MarkRow.time))


def _floor(connection: Connection, book: str, history: History) -> int:
    """By the events' own clock, which neither a few stray times nor any in the future can move."""
    sane = MarkRow.book == book, MarkRow.time <= int(now().timestamp()) * SECOND + DAY
    latest = select(MarkRow.time).where(*sane).order_by(MarkRow.time.desc())
    clock = connection.scalar(latest.offset(STRAYS * len(history.spec.entities)).limit(1))
    return NEVER + 1 if clock is None else clock - history.horizon - LATENESS


def _delete_marks(store: Store, some: Any) -> None:
    """In small commits, with room for live events between them; but in larger ones if there is much to do."""
    size = FEWEST_DELETED
    one = [own == bindparam(f"its_{own.name}") for own in _MARKS.selected_columns]
    while True:
        with store.engine.begin() as connection:
            if not (marks := connection.execute(some.limit(size)).all()):
                return
            connection.execute(
                delete(MarkRow).where(*one),
                [{f"its_{name}": value for name, value in own._asdict().items()} for own in marks],
            )
        size = min(size + 1, MOST_DELETED)
        time.sleep(PAUSE_SECONDS)
