"""A job's life in the database. Every change is conditional on its being active, so an end is final."""

from typing import Any, Literal

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from ballast.errors import ConflictError
from ballast.store import loose
from ballast.store.database import Store, not_found
from ballast.store.schema import ACTIVE, JobRow, ModelRow, PieceRow, Status, now

PIECES_SHARE = 0.99

Standing = Literal["under way", "all done", "ended"]


def model_of(job: str) -> str:
    """The id of a job's model, unless a first attempt to store it was cut short."""
    return job.replace("job_", "model_", 1)


def record_piece(store: Store, job: str, number: int, done: float, seconds: float) -> tuple[Standing, bool]:
    """Note how far a piece is (1 when its result is stored) and add to its time. Fails a job that is past its limit.

    Returns the job's standing, and whether the piece is finished, here or elsewhere.
    """
    with store.transaction() as session:
        if (row := _start(session, job)) is None:
            return "ended", False
        piece = session.get(PieceRow, (job, number)) or PieceRow(job=job, number=number, done=0.0, seconds=0.0)
        piece.done, piece.seconds = max(piece.done, done), piece.seconds + seconds
        session.add(piece)
        totals = select(func.sum(PieceRow.done), func.sum(PieceRow.seconds), func.count().filter(PieceRow.done == 1))
        all_done, all_seconds, finished = session.execute(totals.where(PieceRow.job == job)).one()
        if all_seconds > row.time_limit:
            message = (
                f"The job passed its time limit of {row.time_limit:g} seconds of work. "
                "Raise time_limit, or use fewer folds, fewer members or a quicker learner."
            )
            end(session, job, "failed", error=message)
            return "ended", False
        row.progress = round(PIECES_SHARE * all_done / row.pieces, 4)
        return "all done" if finished == row.pieces else "under way", piece.done == 1


def claim_waiting_piece(store: Store, most_cells: int) -> tuple[str, int] | None:
    """A piece not yet begun, of a small job with none under way. Jobs that have had least work come first."""
    waiting = (
        select(JobRow.id)
        .outerjoin(PieceRow)
        .where(JobRow.status.in_(ACTIVE), JobRow.cells <= most_cells)
        .group_by(JobRow.id)
        .having(func.count(PieceRow.job) < JobRow.pieces, func.count().filter(PieceRow.done < 1) == 0)
        .order_by(JobRow.cells * (1 + func.coalesce(func.sum(PieceRow.seconds), 0)), JobRow.created_at)
    )
    with store.transaction() as session:
        if (job := session.scalar(waiting.limit(1))) is None or (row := _start(session, job)) is None:
            return None
        begun = session.scalars(select(PieceRow.number).where(PieceRow.job == job))
        if (number := min(set(range(row.pieces)).difference(begun), default=None)) is None:
            return None
        session.add(PieceRow(job=job, number=number, done=0.0, seconds=0.0))
        return job, number


def succeed(store: Store, job: str, warnings: list[str], report: dict[str, Any] | None = None) -> None:
    with store.transaction() as session:
        end(session, job, "succeeded", progress=1.0, report=report, warnings=warnings)


def fail(store: Store, job: str, error: str) -> None:
    with store.transaction() as session:
        end(session, job, "failed", error=error)


def cancel(store: Store, job: str) -> None:
    with store.transaction() as session:
        end(session, job, "cancelled")


def clear_up(store: Store, job: str) -> None:
    """Remove the files that an ended job leaves, other than its results. A published model outlives its job."""
    row = store.find(JobRow, job, whole=False)
    if row is not None and row.status in ACTIVE:
        return
    if row is None or row.status != "succeeded":
        loose.remove(store, store.files.result(job))
    if store.find(ModelRow, model_of(job), whole=False) is None:
        loose.remove(store, store.files.model(model_of(job)))
    loose.remove(store, store.files.work(job))


def delete_job(store: Store, job: str) -> None:
    if store.get(JobRow, job, whole=False).status in ACTIVE:
        raise ConflictError(f"The job has not ended. Cancel it first: POST /jobs/{job}/cancel.")
    with loose.deleting(store, store.files.result(job)) as session:
        if session.scalar(delete(JobRow).where(JobRow.id == job).returning(JobRow.id)) is None:
            raise not_found(JobRow, job)


def _start(session: Session, job: str) -> JobRow | None:
    return _change(session, job, status="running", started_at=func.coalesce(JobRow.started_at, now()))


def _change(session: Session, job: str, **values: Any) -> JobRow | None:
    """Also locks the job's row, so that of two pieces that finish together exactly one sees itself as the last."""
    active = update(JobRow).where(JobRow.id == job, JobRow.status.in_(ACTIVE))
    return session.scalar(active.values(**values).returning(JobRow))


def end(session: Session, job: str, status: Status, **values: Any) -> JobRow | None:
    row = _change(session, job, status=status, finished_at=now(), **values)
    session.execute(delete(PieceRow).where(PieceRow.job == job))
    return row
