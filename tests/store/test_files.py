import os
import tempfile
from pathlib import Path

import joblib
import pytest
from sqlalchemy import select, update

from ballast.errors import ConflictError, OutageError, UnavailableError
from ballast.settings import Settings
from ballast.store import loose
from ballast.store.database import Store
from ballast.store.datasets import delete_dataset
from ballast.store.models import succeed_with_model, verified_file
from ballast.store.places import Bucket, Folder
from ballast.store.schema import DatasetRow, JobRow, LooseFileRow, ModelRow
from tests.backends import free_ports
from tests.store.rows import add_dataset, add_job, model_holding

everywhere = pytest.mark.parametrize("files", ["data folder", "shared folder", "s3"])


def write(store, name, content):
    with store.files.writing(name) as draft:
        draft.write_bytes(content)


def sweep_an_hour_later(store):
    with store.transaction() as session:
        session.execute(update(LooseFileRow).where(LooseFileRow.due > 0).values(due=LooseFileRow.due - 3601))
    loose.sweep(store)


@everywhere
def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(new_store, files):
    store = new_store(files=files, migrated=False)
    write(store, "models/m", b"old")

    def write_half():
        with store.files.writing("models/m") as draft:
            draft.write_text("ne")
            raise OSError

    with pytest.raises(OSError):  # noqa: PT011
        write_half()
    assert store.files.place.local("models/m").read_text() == "old"
    assert not list(store.files.root.glob("scratch/*"))


@everywhere
def test_a_jobs_pieces_go_without_those_of_a_job_whose_id_begins_the_same(new_store, files):
    files = new_store(files=files).files
    for job in ("job_1", "job_12"):
        files.save_piece(job, 0, {"of": job})
    for _ in range(2):
        files.place.remove(files.work("job_1"))
    assert (files.has_piece("job_1", 0), files.load_piece("job_12", 0)) == (False, {"of": "job_12"})
    with pytest.raises(UnavailableError, match="missing"):
        files.load_piece("job_1", 0)


@pytest.mark.parametrize("files", ["shared folder", "s3"])
def test_a_piece_that_was_changed_or_moved_in_the_store_is_not_loaded(new_store, files):
    store = new_store(files=files)
    store.files.save_piece("job_1", 0, "true")
    signed = store.files.place.read("work/job_1/0.piece")
    for number, content in enumerate([signed.replace(b"true", b"fake"), signed]):
        write(store, f"work/job_1/{number}.piece", content)
        with pytest.raises(UnavailableError, match="changed"):
            store.files.load_piece("job_1", number)


@everywhere
def test_a_damaged_model_file_is_refused_until_it_is_restored(new_store, files):
    store = new_store(files=files)
    succeed_with_model(store, add_job(store), [], model_holding("arrays"))
    own = store.files.root if files == "data folder" else store.files.root / "another machine"
    row, name = store.get(ModelRow, "model_1"), store.files.model("model_1")
    good, elsewhere = store.files.place.read(name), Store(store.settings.model_copy(update={"data_dir": own}))
    write(elsewhere, name, good + b"!")
    with pytest.raises(UnavailableError, match="checksum"):
        verified_file(store, row)
    write(elsewhere, name, good)
    assert verified_file(store, row).read_bytes() == good


def test_a_worker_that_concludes_late_leaves_the_published_model_alone(store):
    job = add_job(store)
    succeed_with_model(store, job, [], model_holding("first"))
    with pytest.raises(ConflictError):
        succeed_with_model(store, job, [], model_holding("late"))
    path = verified_file(store, store.get(ModelRow, store.get(JobRow, job.id).model))
    assert (joblib.load(path), list(path.parent.iterdir())) == ("first", [path])


def test_only_files_that_a_kill_left_are_swept_and_only_when_their_writer_is_overdue(store):
    add_dataset(store, "kept")
    write(store, store.files.dataset("unknown"), b"of another database")
    with store.files.scratch() as draft, pytest.raises(SystemExit):  # noqa: PT012
        draft.touch()
        with loose.publishing(store, draft, store.files.dataset("cut short")):
            raise SystemExit  # as with a kill, nothing is tidied
    loose.sweep(store)
    assert len(list(store.files.root.glob("datasets/*"))) == 3
    sweep_an_hour_later(store)
    assert {path.stem for path in store.files.root.glob("datasets/*")} == {"kept", "unknown"}
    with store.transaction() as session:
        assert session.scalars(select(LooseFileRow)).all() == []


def test_a_writer_that_is_overtaken_by_the_sweep_publishes_nothing(store, monkeypatch):
    put = store.files.place.put
    monkeypatch.setattr(store.files.place, "put", lambda *file: (sweep_an_hour_later(store), put(*file)))
    with pytest.raises(UnavailableError, match="more than an hour"):
        add_dataset(store)
    assert (store.find(DatasetRow, "d"), list(store.files.root.glob("datasets/*"))) == (None, [])


def test_a_bucket_that_is_away_is_an_outage_and_its_deletions_wait(new_store, monkeypatch):
    store = new_store(files="s3")
    add_dataset(store)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_ports(1)[0]}")
    away = Store(store.settings)
    with pytest.raises(OutageError, match="file store"):
        away.files.has_piece("job_1", 0)
    delete_dataset(away, "d")
    assert store.files.place.exists(store.files.dataset("d"))
    loose.sweep(store)
    assert not store.files.place.exists(store.files.dataset("d"))


def test_local_copies_keep_to_their_budget_but_for_those_in_use(bucket, tmp_path):
    place = Bucket(bucket, tmp_path / "copies", most_copied_bytes=15)
    for name, age in (("a/old", 400), ("a/newer", 200), ("a/in use", 0)):
        (tmp_path / "draft").write_bytes(bytes(20 if age == 0 else 5))
        place.put(tmp_path / "draft", name)
        os.utime(copy := place.local(name), (copy.stat().st_mtime - age,) * 2)
    place.tidy()
    assert [path.name for path in tmp_path.glob("copies/*/*")] == ["in use"]
    assert place.local("a/old").read_bytes() == bytes(5)


def test_a_shared_folder_may_be_on_another_file_system(tmp_path):
    if not Path("/dev/shm").is_dir() or Path("/dev/shm").stat().st_dev == tmp_path.stat().st_dev:
        pytest.skip("there is no second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as shared:
        (tmp_path / "draft").write_text("whole")
        Folder(Path(shared)).put(tmp_path / "draft", "work/job/0")
        assert [path.read_text() for path in Path(shared).rglob("*") if path.is_file()] == ["whole"]


def test_a_store_that_is_not_there_is_not_made(tmp_path, bucket):
    for url, words in ((str(tmp_path / "unmounted"), "no folder"), ("s3://no-such-bucket", "no such bucket")):
        with pytest.raises(UnavailableError, match=words):
            Store(Settings(data_dir=tmp_path, files_url=url)).files.place.check()
