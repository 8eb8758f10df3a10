"""Score against a deployment's history. With ids, the events join it in the commit that logs their answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ballast.arrays import Floats
from ballast.kernels.history import REMOVED
from ballast.live.answers import Reply, add_reasons, answer, as_answer, as_events, keep_first_answers, log_name
from ballast.live.history.memory import Memory
from ballast.live.history.recall import packed
from ballast.live.serving import Served
from ballast.scoring.history.events import Events, joined
from ballast.scoring.sources import JsonSource, Source
from ballast.store import books
from ballast.store import events as log

NOT_LIVE = (
    "A model's id has only its training history and these rows, and remembers nothing. To score live events, "
    "PUT /deployments/NAME and give that as model."
)
NOT_KEPT = "These rows have no event_ids, so later events will not see them in their history."


@dataclass(frozen=True, eq=False)
class Asked:
    """A request with ids, read and checked, so that it cannot fail the others in its commit."""

    served: Served
    ids: Sequence[str]
    source: JsonSource
    direct: Floats
    events: Events
    warnings: list[str]
    most_reasons: int

    @classmethod
    def of(cls, served: Served, ids: Sequence[str], rows: Sequence[Any], most_reasons: int) -> "Asked":
        assert served.model.history is not None
        log_name(served)
        source = JsonSource(rows)
        (direct, warnings), events = source.direct(served.model), source.events(served.model.history)
        for place, row in enumerate(rows):
            log.as_logged(place, row)
        return cls(served, ids, source, direct, events, warnings, most_reasons)


@dataclass(frozen=True, eq=False)
class Answered:
    reply: Reply
    values: Floats
    new: list[int]
    """The places of those that were not logged before."""


def encode_unlogged(served: Served, source: Source) -> tuple[Floats, list[str]]:
    """For any model. It changes nothing."""
    model, memory = served.model, served.memory
    if memory is None:
        values, warnings = source.encode(model)
        return values, [NOT_LIVE] * (model.history is not None) + warnings
    (direct, warnings), events = source.direct(model), source.events(memory.history)
    with memory.reading() as (connection, _):
        derived = memory.derive(connection, events, trial=True)
    missing = memory.history.on_missing_past(events, memory.floor)
    return model.with_history(direct, derived), [NOT_KEPT, *missing, *warnings]


def score_together(requests: Sequence[Asked]) -> list[Answered | Exception]:
    """One commit for each deployment."""
    by_memory: dict[Memory, list[Asked]] = {}
    for asked in requests:
        assert asked.served.memory is not None
        by_memory.setdefault(asked.served.memory, []).append(asked)
    results: dict[Asked, Answered | Exception] = {}
    for memory, own in by_memory.items():
        try:
            results.update(zip(own, _commit(memory, own), strict=True))
        except Exception as error:
            results.update(dict.fromkeys(own, error))
    return [results[asked] for asked in requests]


def score_alone(asked: Asked) -> Answered:
    """From a process that holds no ledgers. It reads them before it makes other writers wait."""
    memory = asked.served.memory
    assert memory is not None
    with memory.reading() as (connection, _):
        memory.ledgers(connection, asked.events.entities.ravel().tolist())
    return _commit(memory, [asked])[0]


def _commit(memory: Memory, requests: Sequence[Asked]) -> list[Answered]:
    events = requests[0].events if len(requests) == 1 else joined([asked.events for asked in requests])
    ids, answers, first = [own for asked in requests for own in asked.ids], [], 0
    with memory.writing(requests[0].served.id, ids, events) as (connection, sequence, known):
        new = _unseen(ids, known)
        memory.amend(connection, added := events.take(np.array([*new.values()], np.int64)))
        derived = memory.derive(connection, events)
        for asked in requests:
            own, first = derived[first : first + len(asked.ids)], first + len(asked.ids)
            answers.append(_answer(asked, own, memory))
        offered = [event for _, _, own in answers for event in own]
        logged = log.append_in(connection, offered)
        if stale := [place for place in new.values() if logged[place] is not offered[place]]:
            # The log has these and the book does not, as when they have expired. They are retries all the same.
            removed = events.take(np.array(stale))
            removed.records["label"] = REMOVED
            memory.amend(connection, removed)
            new = {own: place for own, place in new.items() if logged[place] is offered[place]}
            added = events.take(np.array([*new.values()], np.int64))
        books.add(connection, memory.book, sequence, [*new], added)
    results, each = [], iter(logged)
    for reply, values, entries in answers:
        firsts = [next(each) for _ in entries]
        keep_first_answers(reply, entries, firsts)
        results.append(Answered(reply, values, [place for place, own in enumerate(entries) if own is firsts[place]]))
    return results


def _answer(asked: Asked, derived: Floats, memory: Memory) -> tuple[Reply, Floats, list[log.Event]]:
    served = asked.served
    values = served.model.with_history(asked.direct, derived)
    warnings = memory.history.on_missing_past(asked.events, memory.floor) + asked.warnings
    reply = answer(served, values, warnings, asked.source.cell, asked.most_reasons)
    entries = as_events(served, asked.ids, asked.source.rows, reply)
    for entry, own in zip(entries, packed(served.model, derived), strict=True):
        entry["derived"] = own
    return reply, values, entries


def _unseen(ids: Sequence[str], known: set[str]) -> dict[str, int]:
    """The first place of each id that is not known."""
    places: dict[str, int] = {}
    for place, own in enumerate(ids):
        if own not in known:
            places.setdefault(own, place)
    return places


def explain_later(served: Served, rows: Sequence[Any], answered: Answered, most_reasons: int) -> Reply:
    """Reasons that are slow to find join the logged answers after the commit, so that no other event waits for them."""
    assert served.memory is not None
    reply, places = answered.reply, answered.new
    if not places:
        return reply
    predictions, source = [reply["predictions"][place] for place in places], JsonSource([rows[own] for own in places])
    add_reasons(served, predictions, answered.values[places], source.cell, most_reasons)
    answers = {own["event_id"]: as_answer(own, served) for own in predictions}
    log.set_answers(served.memory.store, served.memory.log, answers)
    return reply
