"""The ledgers that this process holds for one version of a deployment, kept in step with its book."""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row

from ballast.arrays import Array, Floats, Ints
from ballast.kernels.history import NEVER, look_back
from ballast.live.history.ledger import Ledger
from ballast.scoring.history.definition import History
from ballast.scoring.history.events import BLANK, Events
from ballast.store import books
from ballast.store.database import Store
from ballast.store.deployments import OutdatedError, require_in_service
from ballast.store.events import AT_ONCE

BUSY = 500
"""An entity with so many marks is read before any request is served."""
WORTH_READING = 20
"""One with fewer is read about as quickly as a new one."""
MOST_AHEAD, AHEAD_AT_ONCE, AHEAD_SHARE = 200_000, 5, 0.9
"""How many entities may wait to be read ahead, how many are read in one go, and how much of the budget they fill."""
LULL_SECONDS = 0.01
MOST_CHANGES = 200_000
"""A process that is further behind starts afresh."""


class Memory:
    """Reads nothing until it is used. When it outgrows its budget, the ledgers that were used longest ago go."""

    def __init__(self, store: Store, log: str, shape: str, history: History) -> None:
        self.store, self.log, self.history, self._shape = store, log, history, shape
        self.book, self.floor = "", NEVER + 1
        self._sequence, self._bytes, self._lock = -1, 0, threading.RLock()
        self._ledgers: OrderedDict[int, Ledger] = OrderedDict()
        self._ahead: OrderedDict[int, None] = OrderedDict()
        self._last_used = 0.0

    def _open(self, connection: Connection) -> None:
        book = books.present(books.find(connection, self.log, self._shape)).id
        opening = books.opening(connection, book, self.history.tail)
        order = np.argsort(opening.entities, axis=None, kind="stable")
        self._opening, self._opening_entities = opening.records, opening.entities.ravel()[order]
        self._opening_rows, self.book = order // opening.entities.shape[1], book

    @contextmanager
    def _connected(self) -> Iterator[Connection]:
        with self._lock:
            with self.store.engine.begin() as connection:
                if not self.book:
                    self._open(connection)
                yield connection
            while self._bytes > self.store.settings.history_cache_bytes and self._ledgers:
                self._bytes -= self._ledgers.popitem(last=False)[1].bytes

    @contextmanager
    def reading(self) -> Iterator[tuple[Connection, Row[Any]]]:
        """With all that has been committed so far. Gives the book's row too."""
        with self._connected() as connection:
            self._follow(connection, head := books.head(connection, self.book), 0)
            yield connection, head

    @contextmanager
    def writing(self, model: str, ids: list[str], events: Events) -> Iterator[tuple[Connection, int, set[str]]]:
        """A transaction that holds the book. It numbers the events, and gives the last number and the known ids."""
        with self._lock:
            try:
                with self._connected() as connection:
                    head = books.take_numbers_for(connection, self.book, ids)
                    if head.model is None:  # the book is being dropped
                        raise OutdatedError
                    if head.model != model:
                        require_in_service(connection, self.log, model)
                    overtaken = head.sequence - len(ids) != self._sequence
                    unsure = head.knew_some or overtaken or len(ids) > AT_ONCE
                    known = books.known(connection, self.book, ids) if unsure else set()
                    self._follow(connection, head, len(events))
                    events.records["number"] = np.arange(self._sequence + 1, head.sequence + 1)
                    yield connection, head.sequence, known
                self._sequence = head.sequence
            except BaseException:  # these may hold events that were not committed
                for entity in events.entities.ravel().tolist():
                    self._bytes -= ledger.bytes if (ledger := self._ledgers.pop(entity, None)) else 0
                raise

    def _follow(self, connection: Connection, head: Row[Any], taken: int) -> None:
        self.floor, behind = head.floor, head.sequence - taken - self._sequence
        if self._sequence < head.purged or not 0 <= behind <= MOST_CHANGES:
            held, self._ledgers, self._bytes = self._ledgers, OrderedDict(), 0
            self._sequence = head.sequence - taken
            self.ledgers(connection, [entity for entity, ledger in held.items() if ledger.size >= BUSY])
            self._read_later(reversed(held))
        elif behind:
            changes = books.changed_after(connection, self.book, self._sequence)
            for entity in changes.keys() & self._ledgers.keys():
                self._amend(self._ledgers[entity], changes[entity])
            self._sequence = head.sequence - taken
            self.ledgers(connection, [entity for entity, own in changes.items() if len(own) >= WORTH_READING])
            self._read_later(changes)

    def warm(self) -> None:
        with self.reading() as (connection, _):
            entities, counts = np.unique(self._opening_entities, return_counts=True)
            busy = entities[(counts >= BUSY) & (entities != BLANK)].tolist()
            marked = books.busiest(connection, self.book, WORTH_READING, MOST_AHEAD)
            for entity in [*(entity for entity, count in marked.items() if count >= BUSY), *busy]:
                if self._has_room:
                    self.ledgers(connection, [entity])
            self._read_later(marked)

    @property
    def _has_room(self) -> bool:
        return self._bytes < AHEAD_SHARE * self.store.settings.history_cache_bytes

    def _read_later(self, entities: Iterable[int]) -> None:
        missing = (entity for entity in entities if entity not in self._ledgers)
        self._ahead |= dict.fromkeys(islice(missing, MOST_AHEAD - len(self._ahead)))

    def read_ahead(self, until: float) -> None:
        """In lulls between requests, up to a monotonic time. A first read is the dearest part of a request."""
        while self._ahead and self._has_room and time.monotonic() < until:
            if time.monotonic() < self._last_used + LULL_SECONDS:
                time.sleep(LULL_SECONDS)
                continue
            with self.reading() as (connection, _):
                self.ledgers(connection, [*islice(self._ahead, AHEAD_AT_ONCE)])
            time.sleep(LULL_SECONDS / 10)  # or a request that waits for the lock might never get it

    def ledgers(self, connection: Connection, entities: Iterable[int]) -> dict[int, Ledger]:
        found = dict.fromkeys(entities)
        found.pop(BLANK, None)
        missing = [entity for entity in found if entity not in self._ledgers]
        marks = books.of_entities(connection, self.book, missing)
        for entity in missing:
            ledger = Ledger()
            start, end = (self._opening_entities.searchsorted(entity, side) for side in ("left", "right"))
            ledger.amend(self._opening.take(self._opening_rows[start:end]), self.floor, self.history.unlabelled)
            self._bytes += ledger.bytes
            if entity in marks:
                self._amend(ledger, marks[entity])
            self._ledgers[entity] = ledger
            self._ahead.pop(entity, None)
        for entity in found:
            self._ledgers.move_to_end(entity)
        return {entity: self._ledgers[entity] for entity in found}

    def _amend(self, ledger: Ledger, events: Array) -> None:
        self._bytes -= ledger.bytes
        ledger.amend(events, self.floor, self.history.unlabelled)
        self._bytes += ledger.bytes

    def amend(self, connection: Connection, events: Events) -> None:
        """While `writing`."""
        ledgers = self.ledgers(connection, events.entities.ravel().tolist())
        for _, entity, rows in _by_entity(events):
            self._amend(ledgers[entity], events.records.take(rows))

    def derive(self, connection: Connection, events: Events, *, trial: bool = False) -> Floats:
        """Their features. In a `trial` they see each other, although they have not been added."""
        history, ledgers = self.history, self.ledgers(connection, events.entities.ravel().tolist())
        out, self._last_used = history.begun(events), time.monotonic()
        for kind, entity, rows in _by_entity(events):
            ledger, own = ledgers[entity], events.records.take(rows)
            if trial and len(rows) > 1:
                own["number"], ledger = -1 - rows, ledger.for_trial()
                ledger.amend(own, self.floor, history.unlabelled)
            look_back(ledger.entries, ledger.size, own, rows, self.floor, history.spans, out, history.block(kind).start)
        return out


def _by_entity(events: Events) -> Iterator[tuple[int, int, Ints]]:
    """Each entity's kind, the entity, and its events in a ledger's order."""
    rows: dict[tuple[int, int], list[int]] = {}
    entities = events.entities.tolist()
    for row in events.order.tolist():
        for key in enumerate(entities[row]):
            rows.setdefault(key, []).append(row)
    return ((kind, entity, np.array(own)) for (kind, entity), own in rows.items() if entity != BLANK)
