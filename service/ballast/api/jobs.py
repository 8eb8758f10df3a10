import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Body, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel, ValidationInfo, field_validator
from sqlalchemy.exc import SQLAlchemyError

from ballast.api import examples
from ballast.api.downloads import AS_A_TABLE, TheDownload
from ballast.api.examples import JobId
from ballast.api.formats import WrittenJson
from ballast.api.helpers import HelpersDesk
from ballast.api.service import Limit, Offset, Page, RowLimit, Service, TheService, View, page
from ballast.api.submission import TheSubmission
from ballast.errors import ConflictError
from ballast.jobs.training_job import training_job
from ballast.scoring.results import PROBABILITY
from ballast.store import jobs
from ballast.store.database import Store
from ballast.store.datasets import scanning
from ballast.store.schema import ACTIVE, WITHOUT_A_TABLE, JobRow, Kind, Status
from ballast.training.comparison.reports import ComparisonReport
from ballast.training.diagnosis.reports import DiagnosisReport
from ballast.training.reports import JobReport
from ballast.training.request import Training

router = APIRouter(prefix="/jobs", tags=["jobs"])

LONGEST_WAIT = 3600
REPORTS: dict[Kind, type[BaseModel]] = {
    "training": JobReport,
    "comparison": ComparisonReport,
    "diagnosis": DiagnosisReport,
}

Wait = Annotated[float, Query(ge=0, le=LONGEST_WAIT, description="Seconds to wait for the job to end.")]


class JobSummary(View):
    id: str
    """Its id."""
    kind: Kind
    """What it does."""
    status: Status
    """The last three are final."""
    progress: float
    """From 0 to 1."""
    dataset: str
    """The first, if it has several."""
    target: str
    """The column that holds the class."""
    model: str | None
    """The model that was trained, or that scores. Null once that model is deleted."""
    error: str | None
    """Why it failed, if it did."""
    created_at: datetime
    """When it was made."""
    started_at: datetime | None
    """When a worker took it up."""
    finished_at: datetime | None
    """When it ended."""


class Job(JobSummary):
    warnings: list[str]
    """What you should know before relying on it."""
    request: dict[str, Any]
    """The request with every default spelled out, or a comparison's with every grid. It can be posted again."""
    report: JobReport | ComparisonReport | DiagnosisReport | None
    """By the job's kind. A scoring job has none."""

    @field_validator("report", mode="before")
    @classmethod
    def _of_its_kind(cls, report: object, info: ValidationInfo) -> BaseModel | None:
        return None if report is None else REPORTS[info.data["kind"]].model_validate(report)


class HeldOutPrediction(View):
    row: int
    """The row's offset in the dataset, from 0."""
    repeat: int
    """From 0."""
    fold: int
    """From 0."""
    actual: str
    """The row's true class."""
    label: str
    """The class that the fold's rule named."""
    probabilities: dict[str, float]
    """By class. They sum to 1."""


class HeldOutPredictions(View):
    predictions: list[HeldOutPrediction]
    """By repeat, then row."""
    total: int
    """How many there are in all."""


@router.post("", status_code=202)
def submit_job(
    service: TheService, submission: TheSubmission, training: Annotated[Training, Body(openapi_examples=examples.JOBS)]
) -> Job:
    """Validate a recipe on a dataset, and train a model on all of it. Only `dataset` and `target` are needed."""
    return Job.model_validate(submission.of(training, lambda: training_job(service.store, training)))


@router.get("")
def list_jobs(service: TheService, offset: Offset = 0, limit: Limit = 100) -> Page[JobSummary]:
    """Jobs of every kind, newest first."""
    return page(service.store, JobRow, JobSummary, offset, limit)


@router.get("/{id}")
async def get_job(service: TheService, request: Request, id: JobId, wait: Wait = 0) -> Job:
    """A job's progress, and once it succeeds, its report and its model's id."""
    async for _ in _states(service, id, wait):
        if await request.is_disconnected():
            break
    return await run_in_threadpool(lambda: Job.model_validate(service.store.get(JobRow, id)))


async def _states(service: Service, job: str, seconds: float) -> AsyncIterator[JobRow]:
    """The job's row again and again, until it ends, the time is over, it is deleted, or this process stops."""
    began = time.monotonic()
    while (waited := time.monotonic() - began) < seconds and not service.stopping.is_set():
        if (row := await run_in_threadpool(service.store.find, JobRow, job, whole=False)) is None:
            return
        yield row
        if row.status not in ACTIVE:
            return
        await asyncio.sleep(min(0.01 + waited / 100, 0.25, seconds - waited))


def _known_job(service: TheService, id: JobId) -> str:
    return service.store.get(JobRow, id, whole=False).id


@router.get("/{id}/events", response_class=EventSourceResponse)
async def follow_job(service: TheService, job: Annotated[str, Depends(_known_job)]) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events: `progress` at each change, then `end`. Each holds the job as `GET /jobs` lists it."""
    last = None
    with suppress(SQLAlchemyError):  # the reply has begun, so all that can be done is to end it: the caller reconnects
        async for row in _states(service, job, math.inf):
            if (summary := JobSummary.model_validate(row)) != last:
                yield ServerSentEvent(event="progress" if row.status in ACTIVE else "end", data=(last := summary))


@router.get("/{id}/predictions", response_model=HeldOutPredictions)
async def get_job_predictions(service: TheService, id: JobId, offset: Offset = 0, limit: RowLimit = 100) -> Response:
    """The held-out predictions behind a training job's report, by repeat and row."""
    return WrittenJson(await service.helpers.run(read_predictions, id, offset, limit))


def read_predictions(desk: HelpersDesk, job: str, offset: int, limit: int) -> str:
    if _succeeded(desk.store, job).kind != "training":
        raise ConflictError(f"Only a training job has held-out predictions. See GET /jobs/{job}/result.")
    with scanning(desk.store, desk.store.files.result(job)) as frame:
        total, part = frame.select(pl.len()).collect().item(), frame.slice(offset, limit).collect()
    classes = [name for name in part.columns if name.startswith(PROBABILITY)]
    probabilities = part[classes].rename({name: name.removeprefix(PROBABILITY) for name in classes})
    rows = part.drop(classes).with_columns(probabilities.to_struct("probabilities"))
    return f'{{"predictions":{rows.write_json()},"total":{total}}}'


@router.get("/{id}/result", **AS_A_TABLE)
async def download_job_result(download: TheDownload, id: JobId) -> Response:
    """A scoring job's predictions, a training job's held-out ones, or a comparison's results, as a table."""
    return await download.of(_result_file, id)


def _result_file(store: Store, job: str) -> str:
    if (kind := _succeeded(store, job).kind) in WITHOUT_A_TABLE:
        raise ConflictError(f"A {kind} has no table of results. Its report is in GET /jobs/{job}.")
    return store.files.result(job)


def _succeeded(store: Store, job: str) -> JobRow:
    if (row := store.get(JobRow, job, whole=False)).status != "succeeded":
        raise ConflictError(f"Only a job that has succeeded has results. This one's status is {row.status}.")
    return row


@router.post("/{id}/cancel")
def cancel_job(service: TheService, id: JobId) -> Job:
    """Stop a job. One that has already ended stays as it is."""
    jobs.cancel(service.store, id)
    return Job.model_validate(service.store.get(JobRow, id))


@router.delete("/{id}", status_code=204)
def delete_job(service: TheService, id: examples.AnId) -> None:
    """Remove an ended job and its held-out predictions. Its model stays."""
    jobs.delete_job(service.store, id)
