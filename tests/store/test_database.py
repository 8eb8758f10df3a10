import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import psycopg
import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from sqlalchemy import func, literal, select, update

from ballast.errors import ConflictError, NotFoundError, UnavailableError
from ballast.jobs.heartbeat import Heartbeat
from ballast.jobs.queue import migrate
from ballast.settings import Settings
from ballast.store import jobs, workers
from ballast.store.database import Store
from ballast.store.datasets import delete_dataset
from ballast.store.models import Models, succeed_with_model
from ballast.store.schema import AnyText, Base, DatasetRow, WorkerRow
from tests.backends import PASSWORD
from tests.server import BALLAST, environment_with
from tests.store.rows import add_dataset, add_job, model_holding
from tests.support import ROOT


def test_the_migrations_make_the_tables_and_can_run_twice(store):
    store.migrate()
    with store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_machines_that_start_together_migrate_safely(new_store, tmp_path):
    url = new_store("postgresql", migrated=False).url
    starts = [
        subprocess.Popen([BALLAST, "migrate"], env=environment_with({"database_url": url, "data_dir": tmp_path / own}))
        for own in "abc"
    ]
    assert [start.wait() for start in starts] == [0, 0, 0]


def test_a_job_queued_under_the_first_schema_still_holds_its_dataset(new_store, database):
    store, config = new_store(database, migrated=False), Config()
    config.set_main_option("script_location", str(ROOT / "alembic"))
    with store.engine.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")
        connection.exec_driver_sql(
            "INSERT INTO jobs (id, created_at, kind, status, dataset, target, pieces, cells, time_limit, progress, "
            "request, plan, warnings) "
            "VALUES ('j', '2020-01-01', 'training', 'queued', 'd', 'y', 1, 1, 1, 0, '{}', '{}', '[]')"
        )
    store.migrate()
    add_dataset(store)
    with pytest.raises(ConflictError, match="'j'"):
        delete_dataset(store, "d")
    assert store.files.place.exists(store.files.dataset("d"))


def test_any_text_is_kept_as_it_is(store):
    @given(st.text("\0\uffff01é"))
    def returns_unchanged(text):
        with store.transaction() as session:
            assert session.scalar(select(literal(text, AnyText))) == text

    returns_unchanged()
    add_dataset(store, name="a\0b", notices=["\0"])
    row = store.get(DatasetRow, "d")
    assert (row.name, row.notices, row.created_at.utcoffset()) == ("a\0b", ["\0"], timedelta(0))
    assert store.page(DatasetRow, 2**31, 1) == ([], 1)
    with pytest.raises(NotFoundError):
        store.get(DatasetRow, "d\0")


def test_a_wrong_database_url_is_explained_without_its_password(new_store, tmp_path):
    wrong = new_store("postgresql", migrated=False).url.replace(PASSWORD, "not-the-one")
    with pytest.raises(UnavailableError, match="authentication failed") as refused:
        migrate(Store(Settings(data_dir=tmp_path, database_url=wrong)))
    with pytest.raises(ValidationError, match="%40") as invalid:
        Settings(database_url=wrong.replace("not-the-one", "a@not-the-one"))
    assert "not-the-one" not in f"{refused.value}{invalid.value}"


def test_a_connection_that_the_database_ended_is_replaced_before_it_is_used(new_store):
    store = new_store("postgresql")
    with store.engine.connect() as connection:
        ended = connection.scalar(select(func.pg_backend_pid()))
    with psycopg.connect(store.url.replace("+psycopg", "")) as other:
        assert other.execute("SELECT pg_terminate_backend(%s, 60000)", [ended]).fetchone() == (True,)
    assert store.page(DatasetRow, 0, 1) == ([], 0)


def test_loading_a_model_lets_go_of_those_that_were_deleted_elsewhere(store, monkeypatch):
    monkeypatch.setattr("ballast.store.models.load_model", lambda store, row: row.id)
    for job in ("job_1", "job_2", "job_3"):
        succeed_with_model(store, add_job(store, job), [], model_holding(job))
    models = Models(store, 2**30)
    for name in ("model_1", "model_2"):
        models.get(name)
    Models(store, 0).delete("model_1")
    models.get("model_3")
    assert [*models.loaded] == ["model_2", "model_3"]


def test_of_pieces_that_finish_together_exactly_one_is_the_last(store):
    with ThreadPoolExecutor(2) as threads:
        for job in (add_job(store, f"job_{number}").id for number in range(10)):
            standings = threads.map(jobs.record_piece, [store] * 2, [job] * 2, range(2), [1.0] * 2, [0.0] * 2)
            assert sorted(standings) == [("all done", True), ("under way", True)]


def test_the_spare_lane_is_offered_only_small_jobs_that_no_one_is_on(store):
    for job, cells in (("large", 1001), ("begun", 1), ("small", 200), ("smaller", 100)):
        add_job(store, job, cells)
    jobs.record_piece(store, "begun", 0, 0.5, 1.0)
    assert [jobs.claim_waiting_piece(store, 1000) for _ in range(3)] == [("smaller", 0), ("small", 0), None]
    jobs.record_piece(store, "smaller", 0, 1.0, 5.0)
    jobs.record_piece(store, "small", 0, 1.0, 0.1)
    assert [jobs.claim_waiting_piece(store, 1000) for _ in range(3)] == [("small", 1), ("smaller", 1), None]


def test_a_silent_worker_is_given_up_only_by_one_that_has_itself_been_in_touch(store, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr("ballast.jobs.heartbeat.time", clock)
    now = 0
    workers.renew(store, "elsewhere/1/a", 8)
    heartbeat = Heartbeat(store, 2)
    assert workers.slots(store) == 10
    with store.transaction() as session:
        session.execute(update(WorkerRow).values(last_seen=WorkerRow.last_seen - 60))
    for now, enrolled in ((60, 2), (66, 2), (72, 1)):  # noqa: B007  (the clock reads it)
        heartbeat.beat()
        assert (workers.slots(store), len(workers.enrolled(store))) == (2, enrolled)
