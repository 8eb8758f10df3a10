"""Errors as RFC 9457 problem replies."""

import math
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import orjson
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from ballast import errors

MEDIA_TYPE = "application/problem+json"
STATUSES = {
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.InvalidInputError: 422,
    errors.BusyError: 429,
    errors.UnavailableError: 503,
}
MOST_FAULTS = 10


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause, and the cure.")


class V2Problem(BaseModel):
    error: str


V2_REFUSAL: dict[str, Any] = {
    "description": "A problem.",
    "content": {"application/json": {"schema": V2Problem.model_json_schema()}},
}
REFUSAL: dict[str, Any] = {
    "description": "A problem.",
    "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
}


def problem(scope: Scope, status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail.encode(errors="replace").decode())
    if scope["path"].split("/")[1:2] == ["v2"]:  # the Open Inference Protocol has its own form
        return Response(
            orjson.dumps({"error": body.detail}), 400 if status == 422 else status, headers, "application/json"
        )
    return Response(orjson.dumps(dict(body)), status, headers, MEDIA_TYPE)


def with_problem_replies(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except ClientDisconnect:
            pass
        except Exception as error:
            if scope["type"] != "http":
                raise
            await _reply_to(scope, error)(scope, receive, send)

    return guarded


def _reply_to(scope: Scope, error: Exception) -> Response:
    known = errors.explained("A request", error)
    wait = {"Retry-After": str(math.ceil(known.retry_after))} if isinstance(known, errors.BusyError) else None
    status = next((status for kind, status in STATUSES.items() if isinstance(known, kind)), 500)
    return problem(scope, status, str(known), wait)


async def on_http_error(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if isinstance(error.__cause__, errors.BallastError):  # FastAPI wraps whatever is raised while it reads a body
        return _reply_to(request.scope, error.__cause__)
    if error.status_code == 400:
        return problem(
            request.scope, 422, "The body could not be read. Send JSON in UTF-8, nested no deeper than it needs to be."
        )
    details = {404: "There is no such route. /docs lists them.", 405: f"This route does not take {request.method}."}
    return problem(request.scope, error.status_code, details.get(error.status_code, error.detail), error.headers)


async def on_invalid_request(request: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    if isinstance(error.body, bytes):
        return problem(
            request.scope, 422, "The body was not read as JSON. Send the header Content-Type: application/json."
        )
    return problem(request.scope, 422, describe([{**fault, "loc": fault["loc"][1:]} for fault in error.errors()]))


def describe(faults: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's faults as sentences that name each field, and never echo the input."""
    sentences = []
    for fault in faults[:MOST_FAULTS]:
        field = ".".join(str(part)[:80] for part in fault["loc"]) or "body"
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "json_invalid":
            field, message = "body", f"this is not valid JSON at character {field}: {fault['ctx']['error']}"
        elif fault["type"] == "extra_forbidden":
            message = "there is no such field"
        sentences.append(f"{field}: {message.rstrip('.')}.")
    return " ".join(sentences)
