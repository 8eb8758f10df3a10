"""Load events into a deployment's history without scoring them."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

from fastapi import APIRouter, Request, Response
from pydantic import TypeAdapter, ValidationError, model_validator

from ballast.api import examples
from ballast.api.access import TheCaller, needs
from ballast.api.bodies import Batch, JsonRows, read_json
from ballast.api.deployments import a_name
from ballast.api.formats import MEDIA_TYPES, WrittenJson
from ballast.api.helpers import HelpersDesk
from ballast.api.predict import EventId, check_ids
from ballast.api.service import TheService, View, saved_body
from ballast.errors import ConflictError, InvalidInputError, unknown_column
from ballast.live.history.intake import load
from ballast.methods.method import Id, Spec
from ballast.scoring.evaluation import columns_of
from ballast.scoring.model import Model
from ballast.scoring.sources import TableSource, labelled_events
from ballast.store.datasets import original_dataset, profiles, read_cells
from ballast.store.schema import DeploymentRow
from ballast.tables.table import typed_rows

router = APIRouter(prefix="/deployments/{name}", tags=["events"])

ROWS_A_BLOCK = 20_000


class Load(Spec):
    rows: JsonRows | None = None
    """Each has the history's time, entities and amount, and its outcome in the target column if that is known."""
    event_ids: list[EventId] | None = None
    """One for each row."""
    dataset: Id | None = None
    """In place of rows: a dataset that has those columns."""
    id_column: str | None = None
    """The dataset's column of event ids."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        given = {name for name, value in self if value is not None}
        if given not in ({"rows", "event_ids"}, {"dataset", "id_column"}):
            raise ValueError("give either rows and event_ids, or dataset and id_column")
        check_ids("event_ids", self.event_ids or [], len(self.rows or ()))
        return self


class Loaded(View):
    loaded: int
    """How many events were new."""
    known: int
    """How many had an id that was scored or loaded before. They were left as they are."""


_BODY = {MEDIA_TYPES["json"]: {"schema": Load.model_json_schema(), "examples": examples.LOADS}}


@router.post(
    "/events",
    response_model=Loaded,
    openapi_extra=needs("predict") | {"requestBody": {"required": True, "content": _BODY}},
)
async def load_events(
    service: TheService, caller: TheCaller, request: Request, name: Annotated[str, a_name(examples.CARDS)]
) -> Response:
    """Add events to the history without scoring them, such as those since the model was trained. Sending them again
    is safe."""
    caller.require_model(name)
    async with saved_body(service, request) as batch:
        return WrittenJson(await service.helpers.run_aside(load_batch, name, batch))


def load_batch(desk: HelpersDesk, name: str, batch: Batch) -> str:
    asked, deployment = read_json(batch.path.read_bytes(), Load, desk.settings), desk.store.get(DeploymentRow, name)
    champion = model = desk.models.get(deployment.model)
    if model.history is None and deployment.challenger is not None:
        model = desk.models.get(deployment.challenger)
    if model.history is None:
        raise ConflictError("Neither the deployment's model nor its challenger has history, so none would use these.")
    blocks: Iterator[tuple[list[str], list[Any]]] = iter([(asked.event_ids or [], asked.rows or [])])
    if asked.dataset is not None and asked.id_column is not None:
        batch.caller.require("train", "Loading a stored dataset")
        blocks = _dataset_rows(desk, model, asked.dataset, asked.id_column)
    loaded = rows = 0
    for ids, own in blocks:
        loaded += load(desk.store, deployment.log, model, ids, own, serves=model is champion)
        rows += len(ids)
    return Loaded(loaded=loaded, known=rows - loaded).model_dump_json()


def _dataset_rows(
    desk: HelpersDesk, model: Model, identifier: str, id_column: str
) -> Iterator[tuple[list[str], list[Any]]]:
    """All are checked before the first is given."""
    dataset = original_dataset(desk.store, identifier)
    cells, saved_as = read_cells(desk.store, dataset), {own.name: own.column() for own in profiles(dataset)}
    if id_column not in saved_as:
        raise unknown_column("id_column", id_column, saved_as)
    try:
        ids = TypeAdapter(list[EventId]).validate_python(cells[id_column].str.strip_chars().to_list())
        check_ids("id_column", ids, len(ids))
    except ValidationError as error:
        row = int(error.errors()[0]["loc"][0]) + 1
        raise InvalidInputError(f"id_column: row {row} needs an id, of up to 200 characters on one line.") from None
    except ValueError as error:
        raise InvalidInputError(f"{error}.") from None
    labelled_events(TableSource(cells, saved_as), model)
    known = {own.name: own.spelled_as(saved_as[own.name]) for own in columns_of(model) if own.name in saved_as}
    columns = [own for name, own in (saved_as | known).items() if name != id_column or name in known]
    for first in range(0, len(ids), ROWS_A_BLOCK):
        yield ids[first : first + ROWS_A_BLOCK], typed_rows(cells.slice(first, ROWS_A_BLOCK), columns)
