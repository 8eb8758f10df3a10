from typing import Annotated

from fastapi import APIRouter, Body, Request
from fastapi.concurrency import run_in_threadpool

from ballast.api import examples
from ballast.api.jobs import Job, Wait, get_job
from ballast.api.service import TheService
from ballast.api.submission import TheSubmission
from ballast.jobs.comparison_job import comparison_job, entry_job
from ballast.training.comparison.request import Choice, ComparisonRequest

router = APIRouter(prefix="/comparisons", tags=["comparisons"])


@router.post("", status_code=202)
def submit_comparison(
    service: TheService,
    submission: TheSubmission,
    comparison: Annotated[ComparisonRequest, Body(openapi_examples=examples.COMPARISONS)],
) -> Job:
    """Run many recipes on the same folds of one or more datasets, as a job. Its report ranks them, and says which
    differences are significant. `GET /jobs/{id}/result` gives the results as a table."""
    return Job.model_validate(
        submission.of(comparison, lambda: comparison_job(service.store, comparison, service.settings.workers))
    )


@router.post("/{id}/models", status_code=202)
async def train_comparison_entry(
    service: TheService,
    submission: TheSubmission,
    request: Request,
    id: examples.AnId,
    choice: Annotated[Choice, Body(openapi_examples=examples.CHOICES)] = Choice(),  # noqa: B008
    wait: Wait = 0,
) -> Job:
    """Make a served model of one entry of a finished comparison. The reply is its training job, which has the same
    figures as the entry; with `wait`, as soon as that has its `model`."""
    job = await run_in_threadpool(submission.of, choice, lambda: entry_job(service.store, id, choice))
    return await get_job(service, request, job.id, wait)
