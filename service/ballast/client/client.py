import os
import re
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx

from ballast.client.connection import Connection
from ballast.client.failures import JobError, ServerError
from ballast.client.progress import progress_bar
from ballast.client.replies import Dataset, Deployment, Evaluation, Job, Predictions
from ballast.client.sending import Frame, Rows, Table, as_fields, as_file, as_rows, is_table, like
from ballast.errors import InvalidInputError, quoted

USUAL_URL = "http://127.0.0.1:8000"
CELLS_A_CALL, ROWS_A_CALL, OUTCOMES_A_CALL = 2_000_000, 50_000, 10_000

Data = Dataset | Table
"""A stored dataset or its id; or a path or a frame, which is uploaded."""
Model = str | Job | Deployment
"""A model's id, a deployment or its name, or the job that trained the model."""
OwnFrame = TypeVar("OwnFrame", bound=Frame)


class Client:
    """Calls a Ballast server, by default the one at BALLAST_URL with BALLAST_KEY.

    Keyword arguments that a method does not name go into the request as they are. Failures raise `ServerError` or
    `JobError`, after up to `retries` more tries of whatever is safe to repeat.
    """

    def __init__(
        self, url: str | None = None, key: str | None = None, *, retries: int = 4, timeout: float = 1000, **http: Any
    ) -> None:
        url = url or os.environ.get("BALLAST_URL") or USUAL_URL
        if not (key := (key or os.environ.get("BALLAST_KEY", "")).strip()) or not (key.isascii() and key.isprintable()):
            raise InvalidInputError("An API key is needed. Give one, or set BALLAST_KEY.")
        session = httpx.Client(
            base_url=url if "://" in url else f"http://{url}",
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            **http,
        )
        self._connection = Connection(session, retries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.http.close()

    def request(self, method: str, path: str, **request: Any) -> Any:
        """Any route's JSON, with httpx's arguments."""
        reply = self._connection.call(method, path, repeatable=method.upper() in ("GET", "PUT"), **request)
        return reply.json() if reply.content else None

    def upload(self, table: Table, **options: Any) -> Dataset:
        """Store a file, or a pandas or polars frame. A pandas index is kept only if it has a name."""
        with as_file(table) as file:
            fields = as_fields(file.options | options)
            return self._make("/datasets", files={"file": (file.name, file.content)}, data=fields)

    def train(
        self, data: Data, target: str = "", *, wait: bool = True, progress: bool | None = None, **request: Any
    ) -> Job:
        """Validate a recipe and train its model. The finished job has the `report`, and the `model`'s id."""
        return self._run("/jobs", {"dataset": self._stored(data), "target": target, **request}, wait, progress)

    def compare(
        self,
        data: Data | list[Data],
        target: str = "",
        recipes: Mapping[str, Any] | None = None,
        *,
        table: Mapping[str, Any] | None = None,
        wait: bool = True,
        progress: bool | None = None,
        **request: Any,
    ) -> Job:
        """Rank recipes, by default a usual line-up. `table` holds fields for each dataset, such as `ignore`."""
        each = data if isinstance(data, list) else [data]
        request["datasets"] = [{"dataset": self._stored(own), "target": target, **(table or {})} for own in each]
        return self._run("/comparisons", request | ({"recipes": recipes} if recipes else {}), wait, progress)

    def diagnose(
        self,
        data: Data,
        target: str = "",
        against: Data | Mapping[str, Any] | None = None,
        *,
        wait: bool = True,
        progress: bool | None = None,
        **request: Any,
    ) -> Job:
        """Say why a table is hard, and how it differs from another or between the periods of `{"column": ...}`."""
        if against is not None:
            are_periods = isinstance(against, Mapping) and _dataset_id(against) is None
            request["against"] = against if are_periods else self._stored(against)
        return self._run("/diagnoses", {"dataset": self._stored(data), "target": target, **request}, wait, progress)

    def wait(self, job: Job | str, *, progress: bool | None = None) -> Job:
        """The job once it has succeeded."""
        path = f"/jobs/{_segment(job)}"
        with progress_bar(progress) as show:
            while True:
                state: Job = self.request("GET", path, params={"wait": 0.5})
                show(state)
                if state["status"] == "succeeded":
                    return state
                if state["status"] not in ("queued", "running"):
                    raise JobError(state)

    def cancel(self, job: Job | str) -> Job:
        return self._connection.call("POST", f"/jobs/{_segment(job)}/cancel", repeatable=True).json()

    def predict(self, model: Model, data: Rows | Table, **request: Any) -> Predictions:
        """Score a row, a list of rows, a frame or a file; for instance with `explain=True`, or `event_ids`."""
        return self._score("/predict", model, data, request)

    def predict_frame(self, model: Model, frame: OwnFrame) -> OwnFrame:
        """Any number of rows to a frame of the same kind: `label`, any `action`, and `probability_CLASS`.

        The rows for a model with history must see each other, and so must fit in one request.
        """
        table: Any = frame
        step, rows = max(1, min(ROWS_A_CALL, CELLS_A_CALL // max(1, len(table.columns)))), getattr(table, "iloc", table)
        if len(table) > step and self.request("GET", f"/models/{_segment(_model(model))}").get("history"):
            return like(frame, [self._predict_together(model, frame)])
        starts = range(0, len(table), step)
        return like(frame, [self._predict_part(model, rows[first : first + step], first) for first in starts])

    def _predict_together(self, model: Model, frame: Frame) -> Predictions:
        try:
            return self.predict(model, frame)
        except ServerError as error:
            if error.status != httpx.codes.REQUEST_ENTITY_TOO_LARGE:
                raise
            message = (
                "The frame is too large for one request, and a model with history cannot score it in parts, as its "
                "rows must see each other. Use score_dataset, then download_result."
            )
            raise ServerError(message, error.status, error.request_id) from None

    def _predict_part(self, model: Model, part: Frame, first: int) -> Predictions:
        """The server counts rows from the start of the part."""
        where = f"After the first {first:,} rows: " if first else ""
        try:
            reply = self.predict(model, part)
        except ServerError as error:
            raise ServerError(f"{where}{error}", error.status, error.request_id) from None
        reply["warnings"] = [where + own for own in reply["warnings"]]
        return reply

    def score_dataset(self, model: Model, data: Data, *, progress: bool | None = None, **request: Any) -> Job:
        """Score a table of any size as a job, whose result `download_result` then fetches."""
        return self._run(
            "/scorings", {"model": _model(model), "dataset": self._stored(data), **request}, True, progress
        )

    def evaluate(self, model: Model, data: Rows | Data, **request: Any) -> Evaluation:
        """A report on labelled rows, a frame, a file or a stored dataset."""
        if "compare_with" in request:
            request["compare_with"] = _model(request["compare_with"])
        if (dataset := _dataset_id(data)) is None:
            return self._score("/evaluate", model, data, request)
        body = {"model": _model(model), "dataset": dataset, **request}
        return self._connection.call("POST", "/evaluate", repeatable=True, json=body).json()

    def deploy(self, name: str, model: Model | None = None, **change: Any) -> Deployment:
        """Point a name at a model, or change its `policy` or `challenger`."""
        change |= {} if model is None else {"model": _model(model)}
        if change.get("challenger") is not None:
            change["challenger"] = _model(change["challenger"])
        return self.request("PUT", f"/deployments/{_segment(name)}", json=change)

    def roll_back(self, deployment: Deployment | str) -> Deployment:
        return self.request("POST", f"/deployments/{_segment(deployment)}/rollback")

    def post_outcomes(self, deployment: Deployment | str, labels: Mapping[Any, Any]) -> list[str]:
        """Give the true class of logged events, by id. Returns the ids that the log does not have."""
        outcomes, unknown = as_rows([{"event_id": own, "label": label} for own, label in labels.items()]), []
        for first in range(0, len(outcomes), OUTCOMES_A_CALL):
            body = {"outcomes": outcomes[first : first + OUTCOMES_A_CALL]}
            path = f"/deployments/{_segment(deployment)}/outcomes"
            unknown += self._connection.call("POST", path, repeatable=True, json=body).json()["unknown"]
        return unknown

    def download_model(self, model: Model, path: str | os.PathLike[str]) -> Path:
        """The file that `ballast.load` reads."""
        return self._download(f"/models/{_segment(_model(model))}/file", Path(path))

    def download_result(self, job: Job | str, path: str | os.PathLike[str]) -> Path:
        """A job's table: as Parquet if the path ends so, else as CSV."""
        format = "parquet" if Path(path).suffix == ".parquet" else "csv"
        return self._download(f"/jobs/{_segment(job)}/result?format={format}", Path(path))

    def _download(self, route: str, path: Path) -> Path:
        content, draft = self._connection.call("GET", route, repeatable=True).content, Path(f"{path}.part")
        try:
            draft.write_bytes(content)
            draft.replace(path)
        except OSError as error:
            draft.unlink(missing_ok=True)
            raise InvalidInputError(f"{quoted(str(path))} could not be written: {error.strerror}.") from None
        return path

    def _stored(self, data: Any) -> str:
        return _dataset_id(data) or self.upload(data)["id"]

    def _make(self, path: str, **request: Any) -> Any:
        headers = {"Idempotency-Key": secrets.token_hex(16)}
        return self._connection.call("POST", path, repeatable=True, headers=headers, **request).json()

    def _run(self, path: str, body: dict[str, Any], wait: bool, progress: bool | None) -> Job:
        job: Job = self._make(path, json=body)
        try:
            return self.wait(job, progress=progress) if wait else job
        except KeyboardInterrupt:
            self.cancel(job)
            raise

    def _score(self, path: str, model: Model, data: Any, request: dict[str, Any]) -> Any:
        request["model"] = _model(model)
        if request.get("event_ids") is not None:
            request["event_ids"] = [str(own) for own in request["event_ids"]]
            if hasattr(data, "columns"):  # only rows in JSON are logged
                data = data.to_dicts() if hasattr(data, "to_dicts") else data.to_dict("records")
        if not is_table(data):
            return self._connection.call("POST", path, repeatable=True, json=request | {"rows": as_rows(data)}).json()
        with as_file(data) as file:
            query = as_fields({name: own for name, own in file.options.items() if name != "types"} | request)
            return self._connection.call(
                "POST", path, repeatable=True, before=lambda: file.content.seek(0), params=query, content=file.content
            ).json()


def _dataset_id(data: Any) -> str | None:
    if isinstance(data, Mapping):
        return data["id"] if data.keys() >= Dataset.__required_keys__ else None
    return data if isinstance(data, str) and re.fullmatch(r"dataset_\w+", data) and not Path(data).exists() else None


def _model(model: Any) -> str:
    if isinstance(model, str):
        return model
    if "status" in model and model["model"] is None:
        raise InvalidInputError(f"The job {model['id']} has no model. If it is still training, wait for it.")
    return model["model"] if "status" in model else model["id"]


def _segment(resource: Any) -> str:
    return quote(resource if isinstance(resource, str) else resource["id"], safe="")
