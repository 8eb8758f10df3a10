from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Body, Request, Response

from ballast.api import examples, multipart
from ballast.api.bodies import validated
from ballast.api.downloads import AS_A_TABLE, TheDownload
from ballast.api.examples import DatasetId
from ballast.api.formats import WrittenJson
from ballast.api.helpers import HelpersDesk
from ballast.api.service import Limit, Offset, Page, RowLimit, TheService, View, page
from ballast.api.submission import TheAttempt
from ballast.store import datasets
from ballast.store.database import Store
from ballast.store.files import checksum
from ballast.store.retries import Attempt
from ballast.store.schema import DatasetRow
from ballast.tables.reading import ReadingOptions
from ballast.tables.table import ColumnProfile, typed_rows
from ballast.training.resampling import Resampling, resample_table

router = APIRouter(prefix="/datasets", tags=["datasets"])

FILE = {"type": "string", "format": "binary", "description": "A table, with a row for each case."}
FORM = {"type": "object", "required": ["file"], "properties": {"file": FILE} | multipart.text_fields(ReadingOptions)}


class DatasetSummary(View):
    id: str
    """Its id."""
    name: str
    """The uploaded file's name."""
    rows: int
    """How many rows."""
    resampled_from: str | None
    """The dataset that this is a resampling of. If there is one, this cannot be trained or evaluated on."""
    created_at: datetime
    """When it was made."""


class Dataset(DatasetSummary):
    columns: list[ColumnProfile]
    """Each column's type and profile."""
    target: str | None
    """The class column that the file itself names, if any. A job then needs no `target`."""
    reading: dict[str, Any]
    """How the file was read. Each decision is also an option of the upload."""
    notices: list[str]
    """What was decided or noticed in reading it."""


class Rows(View):
    rows: list[dict[str, Any]]
    """Each by column name."""
    total: int
    """How many there are in all."""


@router.post(
    "",
    status_code=201,
    response_model=Dataset,
    openapi_extra={"requestBody": {"required": True, "content": {multipart.MEDIA_TYPE: {"schema": FORM}}}},
)
async def upload_dataset(service: TheService, attempt: TheAttempt, request: Request) -> Response:
    """Store a table. The reply gives each column's type and says what was decided in reading it."""
    with service.store.files.scratch() as path:
        name, fields = await multipart.receive_form(request, path)
        options = validated(ReadingOptions, fields)
        reply = await service.helpers.run_aside(ingest_and_delete, name, path, options, attempt)
    return WrittenJson(reply, 201)


def ingest_and_delete(desk: HelpersDesk, name: str, path: Path, options: ReadingOptions, attempt: Attempt) -> str:
    """Deleting a large file would hold up the API's process."""
    reply = ingest(desk, DatasetRow.new_id(), name, path, options, attempt)
    path.unlink()
    return reply


def ingest(desk: HelpersDesk, identifier: str, name: str, path: Path, options: ReadingOptions, attempt: Attempt) -> str:
    limits = desk.limits(desk.settings.max_upload_bytes)
    row = DatasetRow(id=identifier, name=name[:200], resampled_from=None, notices=[])
    if attempt.token is not None:
        attempt = attempt.of(checksum(path), options.model_dump_json())
    row = attempt.once(
        desk.store, DatasetRow, lambda: row, lambda new: datasets.add_dataset(desk.store, new, path, options, limits)
    )
    return Dataset.model_validate(row).model_dump_json()


@router.get("")
def list_datasets(service: TheService, offset: Offset = 0, limit: Limit = 100) -> Page[DatasetSummary]:
    """Newest first."""
    return page(service.store, DatasetRow, DatasetSummary, offset, limit)


@router.get("/{id}")
def get_dataset(service: TheService, id: DatasetId) -> Dataset:
    """Its columns, and how its file was read."""
    return Dataset.model_validate(service.store.get(DatasetRow, id))


@router.get("/{id}/rows", response_model=Rows)
async def get_dataset_rows(service: TheService, id: DatasetId, offset: Offset = 0, limit: RowLimit = 100) -> Response:
    """Rows as typed values, which `/predict` takes as they are."""
    return WrittenJson(await service.helpers.run(read_rows, id, offset, limit))


def read_rows(desk: HelpersDesk, identifier: str, offset: int, limit: int) -> bytes:
    dataset = desk.store.get(DatasetRow, identifier)
    cells = datasets.read_cells(desk.store, dataset, offset=offset, limit=limit)
    return orjson.dumps({"rows": typed_rows(cells, datasets.profiles(dataset)), "total": dataset.rows})


@router.get("/{id}/file", **AS_A_TABLE)
async def download_dataset(download: TheDownload, id: DatasetId) -> Response:
    """The table's cells, as the text that was stored."""
    return await download.of(_dataset_file, id)


def _dataset_file(store: Store, identifier: str) -> str:
    return store.files.dataset(store.get(DatasetRow, identifier, whole=False).id)


@router.post("/{id}/resample", status_code=201, response_model=Dataset)
async def resample_dataset(
    service: TheService, id: DatasetId, resampling: Annotated[Resampling, Body(openapi_examples=examples.RESAMPLINGS)]
) -> Response:
    """Make the resampled table a new dataset, to look at or use elsewhere. To train, name the resampler in a job."""
    return WrittenJson(await service.helpers.run_aside(resample, id, resampling), 201)


def resample(desk: HelpersDesk, identifier: str, resampling: Resampling) -> str:
    store, source = desk.store, datasets.original_dataset(desk.store, identifier)
    resampling = resampling.model_copy(update={"target": datasets.target_of(source, resampling.target)})
    columns = datasets.profiles(source)
    result = resample_table(resampling, columns, datasets.read_cells(store, source))
    types = {column.name: column.type for column in columns}
    options = ReadingOptions(types=types, missing_values=source.reading.get("missing_values"))
    row = DatasetRow(id=DatasetRow.new_id(), name=source.name, resampled_from=source.id, notices=result.notices)
    with store.files.scratch() as path:
        result.table.write_parquet(path)
        datasets.add_dataset(store, row, path, options, desk.limits(desk.settings.max_upload_bytes))
    return Dataset.model_validate(row).model_dump_json()


@router.delete("/{id}", status_code=204)
def delete_dataset(service: TheService, id: examples.AnId) -> None:
    """Refused while a job is using it. Models trained on it keep working."""
    datasets.delete_dataset(service.store, id)
