"""Every route, one call at a time, beside a service glued together from FastAPI and the usual libraries.

Where a route only stores or returns a record, the peer stores or returns the same JSON.
"""

import itertools
import sys
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import orjson
import polars as pl

from benchmarks.harness import timed
from benchmarks.peers import servers
from tests.server import ok
from tests.support import frame_of

RECIPE = {"learner": {"name": "gradient_boosting", "trees": 100}}
BATCH_CELLS, MOST_BATCH_ROWS = 200_000, 5000
RUNS, SECONDS_WORTH_ONE_RUN = 7, 0.3


@contextmanager
def glued_service():
    port = servers.free_port()
    command = [sys.executable, "-m", "uvicorn", "benchmarks.peers.glue:app", "--port", str(port), "--no-access-log"]
    with (
        TemporaryDirectory() as folder,
        servers.started(command, f"http://127.0.0.1:{port}/docs", FOLDER=folder, OMP_NUM_THREADS="2"),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as client,
    ):
        yield client


def as_json(body):
    return {"content": orjson.dumps(body), "headers": {"Content-Type": "application/json"}}


class Tour:
    def __init__(self, server, peer):
        self.server, self.peer, self.rows = server, peer, []

    def time(self, route, ours, theirs=None, *, runs=RUNS, label=""):
        """Returns our last reply."""
        seconds, reply = _steadily(ours, runs)
        peer_seconds = theirs and _steadily(theirs, runs)[0]
        figures = {"seconds": seconds, "peer seconds": peer_seconds, "ratio": theirs and peer_seconds / seconds}
        self.rows.append({"route": route, "input": label, **figures})
        return reply

    def call(self, route, theirs=None, *, runs=RUNS, label="", names=(), wait=False, **request):
        method, path = route.split()
        path = path.format_map(dict(names))

        def ours():
            reply = self.server.request(method, path, **request).raise_for_status()
            if wait:
                reply = self.server.get(f"/jobs/{reply.json()['id']}?wait=600")
                assert reply.json()["status"] == "succeeded", reply.text
            return reply

        return self.time(route, ours, theirs, runs=runs, label=label)

    def record(self, route, **names):
        """A route that returns what is stored."""
        self.peer.put("/records/one", json=self.server.get(route.split()[1].format_map(names)).json())
        self.call(route, lambda: self.peer.get("/records/one"), names=names)

    def change(self, route, *, runs=1, json=None, **names):
        """A route that stores or deletes a little."""
        serial = itertools.count()
        return self.call(
            route, lambda: self.peer.put("/records/two", json=[json, next(serial)]), runs=runs, names=names, json=json
        )


def _steadily(call, runs):
    seconds, reply = timed(call)
    if runs > 1:  # the first call may load a model, so it counts only if it is long
        seconds, reply = timed(call, 1 if seconds > SECONDS_WORTH_ONE_RUN else runs)
    return seconds, reply.raise_for_status()


def compare_routes(server, shape):
    table = frame_of(*shape.table())
    batch = table.head(min(BATCH_CELLS // shape.columns, MOST_BATCH_ROWS))
    with glued_service() as peer:
        tour = Tour(server, peer)
        dataset = _datasets(tour, table)
        job, tree = _jobs(tour, dataset)
        _scoring(tour, dataset, job, batch)
        _deployments(tour, job["model"], tree, batch, shape.classes)
        _service(tour)
        for resource, identifier in (("job", job["id"]), ("model", job["model"]), ("dataset", dataset)):
            tour.record(f"GET /{resource}s")
            tour.record(f"GET /{resource}s/{{id}}", id=identifier)
            tour.change(f"DELETE /{resource}s/{{id}}", id=identifier)
    paths = ok(server.get("/openapi.json"))["paths"]
    every = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert not (untimed := every - {row["route"] for row in tour.rows}), f"No timing for {sorted(untimed)}"
    return tour.rows


def _datasets(tour, table):
    peer, files = tour.peer, {"file": ("table.csv", table.write_csv().encode())}
    names = {"id": tour.call("POST /datasets", lambda: peer.post("/upload", files=files), files=files).json()["id"]}
    some = {"limit": 1000}
    tour.call("GET /datasets/{id}/rows", lambda: peer.get("/rows", params=some), names=names, params=some)
    tour.call("GET /datasets/{id}/file", lambda: peer.get("/file"), names=names)
    smote = {"target": "y", "resampler": "smote"}
    tour.call("POST /datasets/{id}/resample", lambda: peer.post("/resample"), names=names, json=smote)
    return names["id"]


def _jobs(tour, dataset):
    """Their times beside a peer's are in the table of jobs."""
    server, table = tour.server, {"dataset": dataset, "target": "y"}
    job = tour.call("POST /jobs", runs=1, wait=True, json=table | {"recipe": RECIPE}).json()
    tour.call("POST /diagnoses", runs=1, wait=True, json=table)
    recipes = {"tree": {"learner": {"name": "cart", "max_depth": 5}}, "line": {"learner": "logistic"}}
    study = tour.call("POST /comparisons", runs=1, wait=True, json={"datasets": [table], "recipes": recipes}).json()
    entry = {"dataset": dataset, "recipe": "tree"}
    tree = tour.call("POST /comparisons/{id}/models", runs=1, wait=True, names=study, json=entry).json()["model"]
    tour.call("GET /jobs/{id}/events", names=job)
    tour.change("POST /jobs/{id}/cancel", id=server.submit(dataset, recipe={"learner": "naive_bayes"}))
    tour.call("GET /models/{id}/rules", names={"id": tree})
    return job, tree


def _scoring(tour, dataset, job, batch):
    peer, model = tour.peer, {"model": job["model"]}
    peer.post("/train").raise_for_status()
    for rows in (batch.head(1), batch):
        body, label = as_json(model | {"rows": rows.drop("y").to_dicts()}), f"{len(rows)} rows"
        theirs = lambda body=body: peer.post("/predict", **body)  # noqa: E731
        tour.call("POST /predict", theirs, label=label, **body)
        tensors = [
            {
                "name": column.name,
                "shape": [len(rows)],
                "datatype": "FP64" if column.dtype.is_numeric() else "BYTES",
                "data": column.to_list(),
            }
            for column in rows.drop("y")
        ]
        names = {"name": job["model"]}
        tour.call("POST /v2/models/{name}/infer", theirs, label=label, names=names, **as_json({"inputs": tensors}))
    tour.call("POST /evaluate", lambda: peer.post("/evaluate"), json=model | {"dataset": dataset})
    tour.call("POST /scorings", lambda: peer.post("/scorings"), wait=True, json=model | {"dataset": dataset})
    some = {"limit": 1000}
    tour.call("GET /jobs/{id}/predictions", lambda: peer.get("/predictions", params=some), names=job, params=some)
    tour.call("GET /jobs/{id}/result", lambda: peer.get("/result"), names=job)
    tour.call("GET /models/{id}/file", lambda: peer.get("/model"), names={"id": job["model"]})
    for route in ("GET /v2/models/{name}", "GET /v2/models/{name}/ready"):
        tour.record(route, name=job["model"])


def _deployments(tour, model, challenger, batch, classes):
    server, peer, live, base = tour.server, tour.peer, {"name": "live"}, "/deployments/{name}"
    tour.change(f"PUT {base}", json={"model": challenger}, **live)
    ok(server.put("/deployments/live", json={"model": model, "challenger": challenger}))
    identifiers, label = [f"logged {row}" for row in range(len(batch))], f"{len(batch)} events"
    body = as_json({"model": "live", "event_ids": identifiers, "rows": batch.drop("y").to_dicts()})
    tour.call("POST /predict", lambda: peer.post("/predict", **body), runs=1, label=label, **body)
    labels = dict(zip(identifiers, batch["y"], strict=True))
    outcomes = {"outcomes": [{"event_id": name, "label": own} for name, own in labels.items()]}
    timing = {"label": label, "names": live}
    tour.call(f"POST {base}/outcomes", lambda: peer.post("/outcomes", json=labels), json=outcomes, runs=1, **timing)
    for report in ("performance", "challenger", "drift"):
        tour.call(f"GET {base}/{report}", lambda report=report: peer.get(f"/{report}"), **timing)
    what_if = {"rows": "events", "missed": 10} | ({"positive_class": "c1"} if classes > 2 else {})
    tour.call(f"POST {base}/what-if", lambda: peer.get("/performance"), json=what_if, **timing)
    tour.call(f"POST {base}/dataset", lambda: peer.post("/dataset"), **timing)
    for route in ("GET /deployments", f"GET {base}", f"GET {base}/history", f"GET {base}/events"):
        tour.record(route, **live)
    tour.record(f"GET {base}/events/{{event_id}}", event_id=identifiers[0], **live)
    tour.change(f"DELETE {base}/events/{{event_id}}", event_id=identifiers[0], **live)
    tour.change(f"POST {base}/rollback", **live)
    tour.change(f"DELETE {base}", **live)
    _history(tour, batch)


def _history(tour, batch):
    server, rows = tour.server, np.arange(len(batch))
    past = batch.with_columns(card=rows % 50, time=rows * 600)
    history = {"time": "time", "entities": ["card"]}
    job = server.train(server.upload(past), history=history, recipe={"learner": "naive_bayes"})
    ok(server.put("/deployments/past", json={"model": job["model"], "unlabelled_as_legitimate": False}))
    body = as_json({"event_ids": rows.tolist(), "rows": past.with_columns(time=pl.col("time") + 10**7).to_dicts()})
    route, label = "POST /deployments/{name}/events", f"{len(batch)} events"
    tour.call(route, lambda: tour.peer.post("/load", **body), runs=1, label=label, names={"name": "past"}, **body)
    server.delete("/deployments/past").raise_for_status()


def _service(tour):
    key = tour.change("POST /keys", runs=RUNS, json={"scopes": ["predict"]}).json()
    for path in ("/keys", "/methods", "/v2", "/health", "/health/live", "/health/ready"):
        tour.record(f"GET {path}")
    for path in ("/metrics", "/v2/health/live", "/v2/health/ready"):
        tour.call(f"GET {path}")
    tour.change("DELETE /keys/{id}", id=key["id"])
