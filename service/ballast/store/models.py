"""Models: a joblib file of plain data, and a row with its checksum and description."""

import hashlib
import threading
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import joblib
from sqlalchemy import bindparam, delete, select, update

from ballast.errors import ConflictError, UnavailableError
from ballast.scoring.model import Model
from ballast.store import jobs, loose
from ballast.store.database import Store, not_found
from ballast.store.files import checksum
from ballast.store.schema import JobRow, ModelRow

_STORED = select(ModelRow.id).where(ModelRow.id.in_(bindparam("some", expanding=True)))


def succeed_with_model(store: Store, job: JobRow, warnings: list[str], model: Model) -> None:
    """Stores the file, then publishes it and ends the job in one transaction."""
    # Each attempt has a file of its own, or one that was only paused could overwrite the published one.
    with store.transaction() as session:
        counted = update(JobRow).where(JobRow.id == job.id).values(model_attempts=JobRow.model_attempts + 1)
        first = session.scalar(counted.returning(JobRow.model_attempts)) == 1
    details = model.description | model.about
    identifier = jobs.model_of(job.id) if first else ModelRow.new_id()
    row = ModelRow(id=identifier, job=job.id, dataset=job.dataset, target=job.target, details=details)
    with store.files.scratch() as draft:
        joblib.dump(model.to_plain(), draft)
        row.sha256, row.bytes = checksum(draft), draft.stat().st_size
        with loose.publishing(store, draft, store.files.model(row.id)) as session:
            ended = jobs.end(
                session, job.id, "succeeded", progress=1.0, report=model.about["report"], warnings=warnings
            )
            if ended is None:
                raise ConflictError("The job has ended.")
            session.add(row)
            session.flush()
            ended.model = row.id


def verified_file(store: Store, row: ModelRow) -> Path:
    _verified_content(store, row)
    return store.files.place.local(store.files.model(row.id))


def load_model(store: Store, row: ModelRow) -> Model:
    return Model.from_plain(joblib.load(BytesIO(_verified_content(store, row))))


def _verified_content(store: Store, row: ModelRow) -> bytes:
    """Loading runs pickle, so only the very bytes that were checked are loaded."""
    place, name = store.files.place, store.files.model(row.id)
    with suppress(FileNotFoundError):
        if hashlib.sha256(content := place.local(name).read_bytes()).hexdigest() == row.sha256:
            return content
    place.drop_copy(name)
    raise UnavailableError(
        f"The file of {row.id} is missing or fails its checksum. Restore it from a backup, or train again."
    )


class Models:
    """The models in memory. When they outgrow the budget, those loaded first make room."""

    def __init__(self, store: Store, budget: int) -> None:
        self.loaded: dict[str, Model] = {}
        self.store, self._budget = store, budget
        self._sizes: dict[str, int] = {}
        self._lock = threading.Lock()

    @property
    def bytes(self) -> int:
        return sum(self._sizes.copy().values())

    def get(self, identifier: str) -> Model:
        return self.loaded.get(identifier) or self._load(identifier)

    def _load(self, identifier: str) -> Model:
        self.forget_deleted()  # so that they never pile up in a process that does not watch for deletions
        with self._lock:
            if identifier not in self.loaded:
                row = self.store.get(ModelRow, identifier, whole=False)
                model = load_model(self.store, row)
                while self._sizes and self.bytes + row.bytes > self._budget:
                    self._unload(next(iter(self._sizes)))
                self.loaded[identifier], self._sizes[identifier] = model, row.bytes
            return self.loaded[identifier]

    def _unload(self, identifier: str) -> None:
        self.loaded.pop(identifier, None)
        self._sizes.pop(identifier, None)

    def forget_deleted(self) -> None:
        """Those that another process has deleted."""
        if loaded := set(self.loaded.copy()):
            with self.store.engine.connect() as connection:
                stored = set(connection.scalars(_STORED, {"some": [*loaded]}))
            for identifier in loaded - stored:
                with self._lock:
                    self._unload(identifier)

    def delete(self, identifier: str) -> None:
        with self._lock:
            with loose.deleting(self.store, self.store.files.model(identifier)) as session:
                if session.scalar(delete(ModelRow).where(ModelRow.id == identifier).returning(ModelRow.id)) is None:
                    raise not_found(ModelRow, identifier)
            self._unload(identifier)
