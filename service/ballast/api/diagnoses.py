from typing import Annotated

from fastapi import APIRouter, Body

from ballast.api import examples
from ballast.api.jobs import Job
from ballast.api.service import TheService
from ballast.api.submission import TheSubmission
from ballast.jobs.diagnosis_job import diagnosis_job
from ballast.training.diagnosis.request import Diagnosis

router = APIRouter(prefix="/diagnoses", tags=["diagnoses"])


@router.post("", status_code=202)
def submit_diagnosis(
    service: TheService,
    submission: TheSubmission,
    diagnosis: Annotated[Diagnosis, Body(openapi_examples=examples.DIAGNOSES)],
) -> Job:
    """Say why a dataset is hard, as a job: overlap, wrong labels, small disjuncts, lack of data, leaks and shift. Its
    report ends with findings in plain words, and recipes that `/comparisons` takes as they are."""
    return Job.model_validate(submission.of(diagnosis, lambda: diagnosis_job(service.store, diagnosis)))
