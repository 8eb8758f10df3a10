import pytest
from sqlalchemy import text

from ballast.errors import ConflictError, NotFoundError
from ballast.jobs import backup
from ballast.store import jobs
from ballast.store.admin_key import stored_key
from ballast.store.datasets import delete_dataset
from ballast.store.keys import Grant, active_keys, create_key
from ballast.store.models import succeed_with_model, verified_file
from ballast.store.schema import DatasetRow, JobRow, ModelRow
from tests.store.rows import add_dataset, add_job, model_holding


def fill(store):
    add_dataset(store, name="a\0b")
    with store.files.writing(store.files.result("job_1")) as draft:
        draft.write_text("predictions")
    succeed_with_model(store, add_job(store), [], model_holding("arrays"))


@pytest.mark.parametrize(
    ("source", "target"),
    [(("sqlite", "data folder"), ("postgresql", "s3")), (("postgresql", "s3"), ("sqlite", "shared folder"))],
)
def test_a_backup_restores_everything_and_queues_unfinished_jobs_again(new_store, tmp_path, source, target):
    source, target = new_store(*source), new_store(*target, migrated=False)
    fill(source)
    key, admin_key = create_key(source, Grant(scopes=["train"]))[0], stored_key(source.files)
    jobs.record_piece(source, add_job(source, "job_2").id, 0, 1.0, 1.0)
    assert backup.back_up(source.settings, tmp_path / "backup") == []
    assert backup.restore(target.settings, tmp_path / "backup") == []

    dataset = target.get(DatasetRow, "d")
    assert (dataset.name, dataset.created_at) == ("a\0b", source.get(DatasetRow, "d").created_at)
    assert target.files.place.read(target.files.dataset("d")) == b"d"
    assert target.files.place.read(target.files.result("job_1")) == b"predictions"
    verified_file(target, target.get(ModelRow, target.get(JobRow, "job_1").model))
    assert (len(active_keys(target, [key.digest])), stored_key(target.files)) == (1, admin_key)
    assert (target.get(JobRow, "job_2").status, target.get(JobRow, "job_2").progress) == ("queued", 0)
    with target.transaction() as session:
        schema = "dbos." * (target.engine.dialect.name == "postgresql")
        assert session.scalars(text(f"SELECT status FROM {schema}workflow_status")).all() == ["ENQUEUED"] * 2
    with pytest.raises(ConflictError, match="empty"):
        backup.restore(target.settings, tmp_path / "backup")


def test_a_backup_is_consistent_whatever_changes_meanwhile(store, tmp_path, monkeypatch):
    fill(store)
    add_dataset(store, "deleted")
    tables = backup._lasting_tables()

    def changing_after_each_table():
        for table in tables:
            yield table
            if table.name == "models":  # read already, while the jobs that name them are not
                succeed_with_model(store, add_job(store, "job_late"), [], model_holding("late"))
        delete_dataset(store, "deleted")

    monkeypatch.setattr(backup, "_lasting_tables", changing_after_each_table)
    assert backup.back_up(store.settings, tmp_path / "backup") == []
    copy = backup._data_folder(store.settings, tmp_path / "backup")
    assert [row.id for table in (DatasetRow, JobRow, ModelRow) for row in copy.page(table, 0, 9)[0]] == [
        "d",
        "job_1",
        "model_1",
    ]


def test_a_backup_names_damaged_files_and_overwrites_nothing(new_store, tmp_path):
    fill(store := new_store())
    store.files.place.local(store.files.model("model_1")).write_text("damaged")
    store.files.place.remove(store.files.dataset("d"))
    assert backup.back_up(store.settings, tmp_path / "backup") == ["datasets/d.parquet", "models/model_1.joblib"]
    with pytest.raises(ConflictError, match="exists"):
        backup.back_up(store.settings, tmp_path / "backup")
    with pytest.raises(NotFoundError, match=r"no ballast\.db"):
        backup.back_up(store.settings.model_copy(update={"data_dir": tmp_path / "mistyped"}), tmp_path / "other")
