"""The Open Inference Protocol (KServe V2) over REST, so that its clients work as they are."""

from importlib.metadata import version
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.openapi.models import Example

from ballast.api import examples
from ballast.api.access import TheCaller, needs
from ballast.api.bodies import Batch, validated
from ballast.api.formats import WrittenJson
from ballast.api.helpers import HelpersDesk
from ballast.api.monitoring import readiness
from ballast.api.predict import SMALL_BODY, PredictRequest, predict_here, predict_rows
from ballast.api.service import TheService, View, saved_body
from ballast.api.tensors import Inference, Tensor, read_inference
from ballast.errors import InvalidInputError, NotFoundError, listed, quoted
from ballast.live.answers import Reply
from ballast.live.serving import Served
from ballast.scoring.encoder import RowsByColumn
from ballast.store.deployments import OutdatedError

router = APIRouter(prefix="/v2", tags=["open inference protocol"])
open_router = APIRouter(prefix="/v2/health", tags=["open inference protocol"])

LENGTH = "inference-header-content-length"
EVENT_IDS = "event_ids"
DATATYPES = {"number": "FP64", "boolean": "BOOL", "category": "BYTES", "datetime": "BYTES"}
FOR_PREDICT: dict[str, Any] = {"openapi_extra": needs("predict")}
VERSIONED: dict[str, Any] = FOR_PREDICT | {"include_in_schema": False}


class TensorMetadata(View):
    name: str
    """Its name."""
    datatype: str
    """The protocol's name for the type of its values."""
    shape: list[int]
    """Its length along each axis; -1 for any."""


class ModelMetadata(View):
    name: str
    """Its name."""
    versions: list[str]
    """The id of the model that scores."""
    platform: str = "ballast"
    """Always `ballast`."""
    inputs: list[TensorMetadata]
    """A tensor for each column."""
    outputs: list[TensorMetadata]
    """What `infer` gives."""
    parameters: dict[str, Any]
    """`classes` is the order of the columns of `probabilities`."""


class Inferred(View):
    model_name: str
    """The name that was called."""
    model_version: str
    """The id of the model that scored."""
    id: str | None
    """The request's own id."""
    parameters: dict[str, str]
    """`classes` and `warnings`, each as JSON text."""
    outputs: list[Tensor]
    """`probabilities`, `label` and any `action`."""


@open_router.get("/live")
async def v2_live() -> dict[str, bool]:
    """As /health/live."""
    return {"live": True}


@open_router.get("/ready", dependencies=[Depends(readiness)])
async def v2_ready() -> dict[str, bool]:
    """As /health/ready."""
    return {"ready": True}


@router.get("", **FOR_PREDICT)
async def v2_server_metadata() -> dict[str, Any]:
    """The server's name, version and extensions."""
    return {"name": "ballast", "version": version("ballast"), "extensions": ["binary_tensor_data"]}


async def _served(
    service: TheService,
    caller: TheCaller,
    request: Request,
    name: Annotated[
        str,
        Path(
            description="A model's id, or a deployment's name.",
            max_length=100,
            openapi_examples={"demo": Example(value=examples.MODEL)},
        ),
    ],
) -> Served:
    caller.require_model(name)
    served = service.serving.at_hand(name) or await run_in_threadpool(service.serving.load, name)
    return _of_asked_version(served, request)


def _of_asked_version(served: Served, request: Request) -> Served:
    if request.path_params.get("version", served.id) != served.id:
        name = request.path_params["name"]
        raise NotFoundError(f"The only version of {quoted(name)} is {served.id}. Leave the version out.")
    return served


TheServed = Annotated[Served, Depends(_served)]


@router.get("/models/{name}", **FOR_PREDICT)
@router.get("/models/{name}/versions/{version}", **VERSIONED)
async def v2_model_metadata(served: TheServed, request: Request) -> ModelMetadata:
    """A model's id or a deployment's name. The inputs are also the columns of a single matrix, in order."""
    model = served.model
    texts = [TensorMetadata(name=name, datatype="BYTES", shape=[-1]) for name in _text_outputs(served)]
    return ModelMetadata(
        name=request.path_params["name"],
        versions=[served.id],
        inputs=[TensorMetadata(name=own.name, datatype=DATATYPES[own.type], shape=[-1]) for own in model.columns],
        outputs=[TensorMetadata(name="probabilities", datatype="FP64", shape=[-1, len(model.classes)]), *texts],
        parameters={"classes": model.classes},
    )


@router.get("/models/{name}/ready", **FOR_PREDICT)
@router.get("/models/{name}/versions/{version}/ready", **VERSIONED)
async def v2_model_ready(served: TheServed, request: Request) -> dict[str, Any]:
    """Loads the model if it is not in memory."""
    return {"name": request.path_params["name"], "ready": True}


_BODY = {"application/json": {"schema": {"type": "object"}, "examples": examples.INFERENCES}}


@router.post(
    "/models/{name}/infer",
    response_model=Inferred,
    openapi_extra=needs("predict") | {"requestBody": {"required": True, "content": _BODY}},
)
@router.post("/models/{name}/versions/{version}/infer", **VERSIONED)
async def v2_infer(service: TheService, served: TheServed, request: Request) -> Response:
    """`inputs` holds a tensor for each column, or one matrix, in JSON or binary. NaN is a blank. A tensor named
    `event_ids` has the rows logged. The reply is JSON."""
    name, headers = request.path_params["name"], request.headers
    if headers.get("content-encoding", "identity") != "identity":
        raise InvalidInputError("Content-Encoding: a compressed body is not taken. Send it as it is.")
    if 0 < int(headers.get("content-length", 0)) <= SMALL_BODY:
        asked = read_inference(await request.body(), headers.get(LENGTH), service.settings)
        try:
            reply = await predict_here(service, served, _as_rows(served, name, asked))
        except OutdatedError:
            served = _of_asked_version(await run_in_threadpool(service.serving.load, name), request)
            reply = await predict_here(service, served, _as_rows(served, name, asked))
        content = _inferred(served, name, asked, reply)
    else:
        async with saved_body(service, request) as batch:
            content = await service.helpers.run(infer_batch, name, batch, headers.get(LENGTH))
    return WrittenJson(content)


def infer_batch(desk: HelpersDesk, name: str, batch: Batch, json_length: str | None) -> bytes:
    asked, served = read_inference(batch.path.read_bytes(), json_length, desk.settings), desk.served(name)
    return _inferred(served, name, asked, predict_rows(desk, _as_rows(served, name, asked), served))


def _as_rows(served: Served, name: str, asked: Inference) -> PredictRequest:
    offered = ["probabilities", *_text_outputs(served)]
    if unknown := [own.name for own in asked.outputs or () if own.name not in offered]:
        raise InvalidInputError(f"outputs: there is no {quoted(unknown[0])}. The outputs are {listed(offered)}.")
    names = [own.name for own in served.model.columns]
    columns = asked.columns(names, beside=EVENT_IDS)
    ids = None if EVENT_IDS in names else columns.pop(EVENT_IDS, None)
    rows = RowsByColumn(columns)
    if ids is None and served.model.history is None:
        return PredictRequest(model=name, rows=[]).model_copy(update={"rows": rows})
    return validated(PredictRequest, {"model": name, "rows": [*rows], "event_ids": ids})


def _text_outputs(served: Served) -> list[str]:
    return ["label"] if served.actions is None else ["label", "action"]


def _inferred(served: Served, name: str, asked: Inference, reply: Reply) -> bytes:
    predictions, classes = reply["predictions"], served.model.classes
    scores = [own["probabilities"].get(label) for own in predictions for label in classes]
    outputs = {"probabilities": {"datatype": "FP64", "shape": [len(predictions), len(classes)], "data": scores}}
    for field in _text_outputs(served):
        outputs[field] = {
            "datatype": "BYTES",
            "shape": [len(predictions)],
            "data": [own.get(field, "") for own in predictions],
        }
    # The protocol's parameters hold no lists.
    beside = {"classes": orjson.dumps(classes).decode(), "warnings": orjson.dumps(reply["warnings"]).decode()}
    wanted = [own.name for own in asked.outputs] if asked.outputs else outputs
    tensors = [{"name": own} | outputs[own] for own in dict.fromkeys(wanted)]
    return orjson.dumps(
        {"model_name": name, "model_version": reply["model"], "id": asked.id, "parameters": beside, "outputs": tensors}
    )
