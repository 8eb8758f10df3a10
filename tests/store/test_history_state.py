"""A deployment's history on each database, with a `Serving` for each API process."""

from dataclasses import replace
from datetime import timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from sqlalchemy import func, select, true, update

from ballast.api.examples import HISTORY
from ballast.demo.transactions import simulate_transactions
from ballast.errors import UnavailableError
from ballast.jobs import backup
from ballast.live.changes import Change, change, delete_deployment
from ballast.live.history import upkeep
from ballast.live.history.intake import load
from ballast.live.history.outcomes import forget, set_outcomes
from ballast.live.history.scoring import NOT_LIVE, Asked, encode_unlogged, score_together
from ballast.live.serving import Serving
from ballast.local import LocalModel
from ballast.scoring.sources import JsonSource, labelled_events
from ballast.store import books, events
from ballast.store.deployments import OutdatedError
from ballast.store.models import Models
from ballast.store.schema import BookRow, EventRow, MarkRow, ModelRow, OpeningRow, VersionRow, now
from tests.support import train

TABLE = simulate_transactions(60, seed=1).filter(pl.col("card") < 20).with_columns(card=pl.col("card") % 5)
TRAINED, LIVE = 600, 900
REQUESTS = {
    "model_first": (0, TRAINED, HISTORY),
    "model_retrained": (TRAINED - 50, LIVE - 50, HISTORY | {"windows": ["12h", "9d"]}),
    "model_other": (0, TRAINED + 50, HISTORY | {"entities": ["terminal"]}),
}


@cache
def trained(name):
    first, last, history = REQUESTS[name]
    validation = {"name": "time_series", "folds": 1}
    return train(TABLE[first:last], "outcome", history=history, validation=validation, recipe={"learner": "cart"}).model


class Process:
    def __init__(self, store):
        self.store, self.models = store, Models(store, 2**30)
        self.models.loaded = {name: trained(name) for name in REQUESTS}
        self.serving = Serving(store, self.models)

    @property
    def served(self):
        return self.serving.at_hand("d") or self.serving.load("d")

    def deploy(self, model):
        change(self.store, self.models, "d", Change(model=model, unlabelled_as_legitimate=False), "admin")
        self.log = self.serving.load("d").deployment.log

    def score(self, table):
        asked = Asked.of(self.served, table["id"].to_list(), table.drop("id", "outcome").to_dicts(), 0)
        (answered,) = score_together([asked])
        if isinstance(answered, Exception):
            raise answered
        set_outcomes(self.store, self.served.deployment.log, dict(table.select("id", "outcome").iter_rows()))

    def tidy(self):
        with self.store.engine.begin() as connection:
            connection.execute(update(BookRow).values(tidy_from=now() - timedelta(hours=1)))
        upkeep.tidy(self.store, self.models)

    def count(self, table):
        with self.store.engine.connect() as connection:
            return connection.scalar(select(func.count()).select_from(table))

    def assert_has(self, past, coming):
        """The live features of the coming rows are those that a table of them and their past gives."""
        model, rows = self.served.model, coming.drop("outcome").to_dicts()
        whole = labelled_events(JsonSource(past.to_dicts() + [row | {"outcome": None} for row in rows]), model)
        expected = model.history.derive(whole, np.arange(len(past), len(whole)))
        values, _ = encode_unlogged(self.served, JsonSource(rows))
        np.testing.assert_array_equal(values[:, len(model.direct.inputs) :], expected)


@pytest.fixture
def one(store, monkeypatch):
    monkeypatch.setattr(upkeep, "PAUSE_SECONDS", 0)
    with store.transaction() as session:
        for name in REQUESTS:
            details = trained(name).description | trained(name).about
            session.add(ModelRow(id=name, job="", dataset="", target="outcome", sha256="", bytes=1, details=details))
    (process := Process(store)).deploy("model_first")
    return process


def test_processes_agree_through_late_events_corrections_deletions_and_a_full_cache(one, store):
    other, live, coming = Process(store), TABLE[TRAINED:LIVE], TABLE[LIVE : LIVE + 30]
    for turn, part in enumerate(live.sample(fraction=1, shuffle=True, seed=0).iter_slices(50)):
        for process in (one, other)[:: 1 if turn % 2 else -1]:  # the second is a retry
            process.score(part)
    corrected = dict.fromkeys(live["id"][100:200], "fraud") | dict.fromkeys(live["id"][200:220])
    set_outcomes(store, one.log, corrected)
    assert [forget(store, one.log, own) for own in [*live["id"][-3:], "never"]] == [True, True, True, False]
    past = TABLE[: LIVE - 3].with_columns(outcome=pl.col("id").replace_strict(corrected, default=pl.col("outcome")))
    one.assert_has(past, coming)
    for _ in range(2):  # the deletions leave no trace before the other has heard of them
        one.tidy()
    assert one.count(MarkRow) == 2 * (len(live) - 3)
    other.assert_has(past, coming)
    store.settings.history_cache_bytes = 5000
    for process in (one, one, Process(store)):
        process.assert_has(past, coming)


def test_a_failed_commit_leaves_nothing_in_memory_or_in_the_database(one, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(events, "append_in", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            one.score(TABLE[TRAINED : TRAINED + 30])
    assert one.count(MarkRow) == 0
    one.assert_has(TABLE[:TRAINED], TABLE[TRAINED + 30 : TRAINED + 60])


@pytest.mark.parametrize("model", ["model_retrained", "model_other"])
def test_a_switch_keeps_the_history_and_counts_the_overlap_once(one, store, model):
    stale, loaded = Process(store), TABLE[TRAINED - 20 : TRAINED + 100]
    assert load(store, one.log, one.served.model, loaded["id"].to_list(), loaded.to_dicts(), serves=True) == 120
    stale.score(TABLE[TRAINED + 90 : LIVE - 10])
    one.deploy(model)
    stale.score(TABLE[LIVE - 10 : LIVE])
    one.serving.follow_histories()
    one.assert_has(TABLE[:LIVE], TABLE[LIVE : LIVE + 30])
    one.assert_has(TABLE[: TRAINED + 60], TABLE[TRAINED + 60 : TRAINED + 61])
    one.tidy()
    assert one.count(BookRow) == 1
    one.score(TABLE[LIVE : LIVE + 30])
    one.deploy("model_first")
    one.assert_has(TABLE[: LIVE + 30], TABLE[LIVE + 30 : LIVE + 60])


def test_a_process_long_behind_a_switch_logs_nothing_until_it_has_followed(one, store):
    (stale := Process(store)).score(TABLE[TRAINED : LIVE - 10])
    one.deploy("model_other")
    with store.engine.begin() as connection:
        connection.execute(update(VersionRow).values(created_at=now() - timedelta(minutes=1)))
    with pytest.raises(OutdatedError):
        stale.score(TABLE[LIVE - 10 : LIVE])
    assert one.count(EventRow) == LIVE - 10 - TRAINED
    stale.serving.load("d")
    stale.score(TABLE[LIVE - 10 : LIVE])
    one.assert_has(TABLE[:LIVE], TABLE[LIVE : LIVE + 30])


def test_a_process_that_missed_a_switch_and_its_undoing_does_not_write_to_the_dropped_book(one, store, monkeypatch):
    (stale := Process(store)).score(TABLE[TRAINED : LIVE - 10])
    one.deploy("model_other")
    monkeypatch.setattr(upkeep, "_delete_marks", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):  # cut short, so that the book is still there
        upkeep._drop(store, stale.served.memory.book, true())
    one.deploy("model_first")
    with pytest.raises(OutdatedError):
        stale.score(TABLE[LIVE - 10 : LIVE])


def test_entities_are_read_ahead_of_requests_and_kept_through_a_change_of_settings(one, store, monkeypatch):
    monkeypatch.setattr("ballast.live.serving.SECONDS_TO_READ_AHEAD", 60)
    seen = pl.col("terminal").is_in(TABLE[TRAINED:LIVE]["terminal"].to_list())
    Process(store).score(TABLE[TRAINED:LIVE])
    one.serving.follow_histories()
    change(store, one.models, "d", Change(retention_days=99), "admin")
    assert one.serving.load("d").deployment.retention_days == 99
    read, of_entities = [], books.of_entities
    monkeypatch.setattr(books, "of_entities", lambda *given: read.extend(given[-1]) or of_entities(*given))
    one.assert_has(TABLE[:LIVE], TABLE[LIVE : LIVE + 30].filter(seen))
    assert read == []


def test_a_restored_backup_goes_on_with_the_same_history(one, store, database, new_store, tmp_path):
    loaded = TABLE[TRAINED : TRAINED + 100]
    load(store, one.log, one.served.model, loaded["id"].to_list(), loaded.to_dicts(), serves=True)
    one.score(TABLE[TRAINED + 100 : LIVE + 1])
    forget(store, one.log, TABLE["id"][LIVE])
    target = new_store("sqlite" if database == "postgresql" else "postgresql", migrated=False)
    backup.back_up(store.settings, tmp_path / "backup")
    backup.restore(target.settings, tmp_path / "backup")
    (restored := Process(target)).score(TABLE[LIVE - 10 : LIVE + 10])  # the first are retries
    restored.assert_has(TABLE[: LIVE + 10], TABLE[LIVE + 10 : LIVE + 40])


def test_old_state_expires_and_stray_times_do_not_hasten_it(one, store):
    strays = TABLE[:150].with_columns(
        id="stray" + pl.col("id"), time=pl.Series(["2026-01-01 00:00:00"] * 5 + ["2999-01-01 00:00:00"] * 145)
    )
    one.score(pl.concat([TABLE[TRAINED:-30], strays]))
    one.tidy()
    assert one.count(OpeningRow) == 0
    assert 2 * 500 < one.count(MarkRow) < 2 * (len(TABLE) - TRAINED - 300)
    one.score(TABLE[-31].with_columns(id=pl.lit(TABLE["id"][TRAINED])))  # an id that only the log still has
    for process in (one, Process(store)):
        process.assert_has(TABLE[:-30], TABLE[-30:])
    assert "not kept" in encode_unlogged(one.served, JsonSource(TABLE[LIVE].to_dicts()))[1][1]
    delete_deployment(store, "d")
    upkeep.tidy(store, one.models)
    assert (one.count(MarkRow), one.count(BookRow)) == (0, 0)


def test_rows_without_ids_that_the_history_has_already_count_once(one):
    one.score(again := TABLE[TRAINED:LIVE])
    model = one.served.model
    expected = model.history.derive(
        labelled_events(JsonSource(TABLE[:LIVE].to_dicts()), model), np.arange(TRAINED, LIVE)
    )
    values, _ = encode_unlogged(one.served, JsonSource(again.drop("outcome").to_dicts()))
    np.testing.assert_array_equal(values[:, len(model.direct.inputs) :], expected)


def test_loading_again_mends_a_load_that_missed_the_book(one, store):
    rows = TABLE[TRAINED:LIVE]
    for serves, new in ((False, len(rows)), (True, 0)):  # as when a switch of model overtakes a long load
        assert load(store, one.log, one.served.model, rows["id"].to_list(), rows.to_dicts(), serves=serves) == new
    one.assert_has(TABLE[:LIVE], TABLE[LIVE : LIVE + 30])


def test_loading_a_scored_event_that_has_expired_keeps_its_outcome(one, store):
    one.score(TABLE[TRAINED:])
    one.tidy()
    old = TABLE[TRAINED : TRAINED + 20].drop("outcome")
    load(store, one.log, one.served.model, old["id"].to_list(), old.to_dicts(), serves=True)
    kept = events.Stretch(store, one.log).read_with_loaded(EventRow.id, EventRow.outcome)
    assert {own.id: own.outcome for own in kept} == dict(TABLE[TRAINED:].select("id", "outcome").iter_rows())


def test_a_damaged_model_does_not_keep_other_books_from_being_cleared(one, store):
    change(store, one.models, "e", Change(model="model_other", unlabelled_as_legitimate=False), "admin")
    delete_deployment(store, "e")
    del one.models.loaded["model_first"]
    with pytest.raises(UnavailableError):
        one.models.get("model_first")
    one.tidy()
    assert one.count(BookRow) == 1


def test_a_model_file_warns_that_it_has_no_live_history():
    model = trained("model_first")
    local = LocalModel(replace(model, about=model.about | {"lineage": {"job": "job_1"}}))
    for data in (TABLE[TRAINED], TABLE[TRAINED].to_dicts()):
        assert NOT_LIVE in local.predict(data)["warnings"]
