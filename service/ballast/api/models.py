from datetime import datetime
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from ballast.api import examples
from ballast.api.access import TheCaller, needs
from ballast.api.examples import ModelId, TreeId
from ballast.api.formats import WrittenJson
from ballast.api.helpers import HelpersDesk
from ballast.api.service import Limit, Offset, Page, TheService, View, page
from ballast.errors import ConflictError, listed
from ballast.live.serving import model_row
from ballast.scoring.history.spec import HistorySpec
from ballast.scoring.tree_rules import Rules, rules_of
from ballast.store.models import verified_file
from ballast.store.schema import DeploymentRow, ModelRow
from ballast.training.reports import JobReport

router = APIRouter(prefix="/models", tags=["models"])

BINARY = "application/octet-stream"


class ModelSummary(View):
    id: str
    """Its id."""
    job: str
    """The id of the job that trained it."""
    dataset: str
    """The dataset's id."""
    target: str
    """The column that holds the class."""
    created_at: datetime
    """When it was made."""
    bytes: int
    """The size of the model's file."""
    sha256: str
    """The checksum of the model's file."""


class InputColumn(View):
    name: str
    """Its name."""
    type: str
    """`number`, `category`, `boolean` or `datetime`."""
    levels: list[str] | None
    """The levels of a category that the model knows."""


class ColumnShare(View):
    column: str
    """The column's name."""
    share: float
    """Of the mean absolute contribution. The shares add up to 1, unless the model is a constant."""


class Importance(View):
    rows: int
    """How many training rows were explained, with the classes as even as they can be. Few rows give rough shares."""
    columns: list[ColumnShare]
    """The largest share first."""


class Model(ModelSummary):
    format: int
    """The version of the stored format."""
    columns: list[InputColumn]
    """What each row sent to `/predict` must hold."""
    derived: list[str] = []
    """The features that history derives from those. Callers do not send them."""
    history: HistorySpec | None = None
    """As its job gave it. Null for a model without history features."""
    classes: list[str]
    """As they were spelled in the dataset."""
    holds_training_rows: bool
    """If so, the model's file is as confidential as its dataset."""
    recipe: dict[str, Any]
    """With every default spelled out."""
    report: JobReport
    """Its validation."""
    warnings: list[str]
    """What you should know before relying on it."""
    lineage: dict[str, Any]
    """The job, dataset, request and library versions that made the model."""
    distributions: dict[str, Any]
    """A summary of the training rows: classes, columns and held-out probabilities. It quotes cells, so a `predict`
    key gets it empty."""
    importance: Importance | None = None
    """How much each column moves the score. Null for a model that was stored without it."""


@router.get("", openapi_extra=needs("predict"))
def list_models(service: TheService, caller: TheCaller, offset: Offset = 0, limit: Limit = 100) -> Page[ModelSummary]:
    """Those that the key may use, newest first."""
    return page(service.store, ModelRow, ModelSummary, offset, limit, caller.models)


@router.get("/{id}", openapi_extra=needs("predict"))
def get_model(service: TheService, caller: TheCaller, id: ModelId) -> Model:
    """Its columns, classes, recipe and report. A deployment's name gives its present model."""
    caller.require_model(id)
    row = model_row(service.store, id)
    hidden: dict[str, Any] = {"distributions": {}} if caller.scope == "predict" else {}
    return Model.model_validate(dict(ModelSummary.model_validate(row)) | row.details | hidden)


@router.get("/{id}/file", response_class=FileResponse, responses={200: {"content": {BINARY: {}}}})
def download_model(service: TheService, id: ModelId) -> FileResponse:
    """The joblib file: arrays, numbers and text, with no class of Ballast's or of any learning library's."""
    path = verified_file(service.store, model_row(service.store, id, whole=False))
    return FileResponse(path, media_type=BINARY, filename=path.name)


@router.get("/{id}/rules", response_model=Rules)
async def get_model_rules(service: TheService, id: TreeId, offset: Offset = 0, limit: Limit = 100) -> Response:
    """A single tree as if-then rules in the table's own columns and units, those with most support first."""
    return WrittenJson(await service.helpers.run(read_rules, id, offset, limit))


def read_rules(desk: HelpersDesk, identifier: str, offset: int, limit: int) -> str:
    return rules_of(desk.served(identifier).model, offset, limit).model_dump_json()


@router.delete("/{id}", status_code=204)
def delete_model(service: TheService, id: examples.AnId) -> None:
    """Refused while a deployment uses it."""
    try:
        service.models.delete(id)
    except IntegrityError:
        using = select(DeploymentRow.id).where((DeploymentRow.model == id) | (DeploymentRow.challenger == id))
        with service.store.transaction() as session:
            raise ConflictError(
                f"The model is deployed as {listed(session.scalars(using))}. Change that first."
            ) from None
