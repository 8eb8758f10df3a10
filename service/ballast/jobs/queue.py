"""Put a job on the queue. A job is a few workflows, each a chunk of its pieces; the last to finish concludes it."""

import math

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from filelock import FileLock
from sqlalchemy import select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from ballast.errors import UnavailableError
from ballast.jobs.bell import Bell
from ballast.settings import Settings
from ballast.store import workers
from ballast.store.database import Store, not_found
from ballast.store.schema import DatasetRow, JobRow, ModelRow, Resource

APPLICATION = "ballast"
QUEUE = "chunks"
VERSION = "1"
"""Constant: DBOS would strand the jobs of any other version. A workflow whose steps change takes a new name."""
WORKFLOW = "chunk"

CELLS_A_CHUNK = 5_000_000
"""About half a second of the quickest fits, beside which a workflow's own cost is small."""


def migrate(store: Store) -> None:
    """The first use of the database and the file store, so this is where wrong settings are explained."""
    store.files.place.check()
    try:
        with FileLock(store.files.root / "migration.lock"):  # SQLite does not wait its turn to switch to WAL mode
            store.migrate()
            DBOS.migrate(store.url)
    except OperationalError as error:
        raise UnavailableError(f"The database cannot be used. Check BALLAST_DATABASE_URL. {error.orig}") from None


class Queue:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings, self.bell = store, settings, Bell()
        self._client = DBOSClient(
            system_database_url=store.url,
            system_database_engine=store.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
        )

    def submit(self, job: JobRow) -> JobRow:
        job.id, job.report, job.other_datasets = job.id or JobRow.new_id(), None, job.other_datasets or []
        job.time_limit = min(job.time_limit or math.inf, self._settings.job_time_limit)
        slots = workers.slots(self._store) or self._settings.workers
        with self._store.transaction() as session:
            self.enqueue(session, job, slots)
            # Under the lock, since any may have been deleted while the job was being planned.
            _require(session, DatasetRow, {job.dataset, *job.other_datasets})
            if job.model:
                _require(session, ModelRow, {job.model})
            session.add(job)
        self.bell.ring()
        return job

    def enqueue(self, session: Session, job: JobRow, slots: int) -> None:
        priority = job.cells.bit_length()  # small tables pass large ones; like ones go in turn
        for chunk in chunks(job.pieces, job.cells, slots):
            options = EnqueueOptions(workflow_name=WORKFLOW, queue_name=QUEUE, app_version=VERSION, priority=priority)
            self._client.enqueue_in_transaction(session, options, job.id, chunk, priority)


def _require(session: Session, table: type[Resource], identifiers: set[str]) -> None:
    """Locks the rows in one order, so that two submissions never deadlock."""
    found = session.scalars(select(table.id).where(table.id.in_(identifiers)).order_by(table.id).with_for_update())
    if missing := identifiers.difference(found):
        raise not_found(table, min(missing))


def chunks(pieces: int, cells: int, slots: int) -> list[list[int]]:
    """The last piece is a final fit, the largest, so it goes first."""
    count = min(pieces, max(slots, 2, math.ceil(pieces / max(1, CELLS_A_CHUNK // cells))))
    return [list(range(pieces - 1 - first, -1, -count)) for first in range(count)]
