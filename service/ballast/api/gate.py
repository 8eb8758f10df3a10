"""The front of the service: checks the key and the body's size before anything is read."""

import re

from fastapi.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ballast.api import console
from ballast.api.access import Caller
from ballast.api.predict import SMALL_BODY, predict_small
from ballast.api.problems import problem
from ballast.api.service import Service
from ballast.api.traffic import PROBES
from ballast.errors import TooLargeError
from ballast.store.keys import digest

OPEN_PATHS = PROBES | {"/", "/docs", "/openapi.json"}
STATIC = "/static"
OPEN_FOLDERS = (f"{STATIC}/", f"{console.PATH}/")
TAKES_ROWS = re.compile(r"/v2/.*/infer|/deployments/[^/]+/events")
FORM_ALLOWANCE = 2**20
"""Room for the options and boundaries around an uploaded file."""
MOST_SMALL_BYTES = 2**20


class Gate:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self.app, self._service, self._callers = app, service, service.callers
        settings = service.settings
        self._limits = {
            "/datasets": settings.max_upload_bytes + FORM_ALLOWANCE,
            "/predict": settings.max_request_bytes,
            "/evaluate": settings.max_request_bytes,
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path, headers = scope["path"], scope["by_name"]
        if path not in OPEN_PATHS and not path.startswith(OPEN_FOLDERS):
            scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
            caller = None
            if scheme.lower() == b"bearer" and (key := key.strip()):
                own = digest(key)
                caller = self._callers.known.get(own) or await run_in_threadpool(self._callers.look_up, own)
            if caller is None:
                fault = "The key is not known, or was revoked" if key else "A key is needed"
                detail = f"{fault}. Send the header Authorization: Bearer KEY, or press Authorize in /docs."
                return await problem(scope, 401, detail, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
            scope["caller"] = caller
            caller.count_request()
        limit = self._limits.get(path) or (self._limits["/predict"] if TAKES_ROWS.fullmatch(path) else MOST_SMALL_BYTES)
        if (length := int(headers.get(b"content-length", 0))) > limit:
            raise _too_large(limit)
        body = _limited(receive, limit) if b"transfer-encoding" in headers else receive
        if path == "/predict" and scope["method"] == "POST" and 0 < length <= SMALL_BODY and not scope["query_string"]:
            # As text, in which a search takes a quarter of the time.
            formats = (headers.get(b"accept", b"") + headers.get(b"content-type", b"")).decode("latin-1")
            if "csv" not in formats and "parquet" not in formats:
                # FastAPI's routing alone costs more than scoring a row does.
                return await self._predict(scope["caller"], body, send)
        return await self.app(scope, body, send)

    async def _predict(self, caller: Caller, receive: Receive, send: Send) -> None:
        pieces, more = [], True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            pieces.append(message["body"])
            more = message.get("more_body", False)
        reply = await predict_small(self._service, caller, b"".join(pieces))
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(reply))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": reply})


def _limited(receive: Receive, limit: int) -> Receive:
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise _too_large(limit)
        return message

    return counting


def _too_large(limit: int) -> TooLargeError:
    return TooLargeError(f"The body is larger than this route's limit of {limit} bytes. Send less at a time.")
