"""Datasets: a Parquet file of the original cells, and a row that says how they are read."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from sqlalchemy import delete, select

from ballast.errors import ConflictError, InvalidInputError, UnavailableError, listed
from ballast.store import loose
from ballast.store.database import Store, not_found
from ballast.store.files import checksum
from ballast.store.schema import ACTIVE, DatasetRow, JobRow
from ballast.tables.reading import Limits, ReadingOptions, store_table
from ballast.tables.table import ColumnProfile


def add_dataset(store: Store, row: DatasetRow, upload: Path, options: ReadingOptions, limits: Limits) -> None:
    """`row` has its id and name, and is completed from the file."""
    with ThreadPoolExecutor(1) as beside, store.files.scratch() as draft:
        fingerprint = beside.submit(checksum, upload)
        table = store_table(upload, draft, options, limits)
        row.rows, row.fingerprint = table.rows, fingerprint.result()
        row.target, row.reading = row.target or table.target, table.reading
        row.columns = [column.model_dump(mode="json") for column in table.columns]
        row.notices = row.notices + table.notices
        with loose.publishing(store, draft, store.files.dataset(row.id)) as session:
            session.add(row)


def original_dataset(store: Store, identifier: str) -> DatasetRow:
    dataset = store.get(DatasetRow, identifier)
    if dataset.resampled_from is not None:
        raise InvalidInputError(
            f"dataset: this one is a resampling of {dataset.resampled_from}, and any score on it would be inflated. "
            "Use that one, and name the resampler in the job's recipe, where it acts inside each fold."
        )
    return dataset


def target_of(dataset: DatasetRow, named: str) -> str:
    if (target := named or dataset.target) is None:
        raise InvalidInputError("target: name the column that holds the class.")
    return target


def profiles(dataset: DatasetRow) -> list[ColumnProfile]:
    return [ColumnProfile.model_validate(column) for column in dataset.columns]


def profiles_by_name(dataset: DatasetRow) -> dict[str, ColumnProfile]:
    return {column.name: column for column in profiles(dataset)}


def read_cells(
    store: Store, dataset: DatasetRow, names: Sequence[str] | None = None, offset: int = 0, limit: int | None = None
) -> pl.DataFrame:
    """Those of the named columns that the dataset has; by default all."""
    wanted = None if names is None else set(names)
    present = [column["name"] for column in dataset.columns if wanted is None or column["name"] in wanted]
    with scanning(store, store.files.dataset(dataset.id)) as frame:
        return frame.select(present).slice(min(offset, dataset.rows), limit).collect()


def read_column(store: Store, dataset: DatasetRow, name: str) -> pl.Series:
    return read_cells(store, dataset, [name])[name]


def read_result(store: Store, job: str) -> pl.DataFrame:
    with scanning(store, store.files.result(job)) as frame:
        return frame.collect()


@contextmanager
def scanning(store: Store, name: str) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(store.files.place.local(name), glob=False)
    except (FileNotFoundError, pl.exceptions.ComputeError) as error:
        store.files.place.drop_copy(name)
        message = f"The file of {Path(name).stem} is missing or damaged. Restore it from a backup."
        raise UnavailableError(message) from error


def delete_dataset(store: Store, identifier: str) -> None:
    with loose.deleting(store, store.files.dataset(identifier)) as session:
        if session.scalar(delete(DatasetRow).where(DatasetRow.id == identifier).returning(DatasetRow.id)) is None:
            raise not_found(DatasetRow, identifier)
        active = select(JobRow.id, JobRow.dataset, JobRow.other_datasets).where(JobRow.status.in_(ACTIVE))
        if users := [job for job, first, others in session.execute(active) if identifier in (first, *others)]:
            raise ConflictError(f"The dataset is in use by {listed(users)}. Wait for that to end, or cancel it.")
