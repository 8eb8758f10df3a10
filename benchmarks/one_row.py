"""One row a request, with a 100-tree forest on 30 columns. Each server has one core and `wrk` has another."""

import json
import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import show, simulated, warm_server
from benchmarks.peers import onnx, servers
from tests.server import KEY, ok
from tests.support import ROOT, frame_of

SECONDS, CONNECTIONS = 10, 8
MLSERVER = ROOT / ".venv-mlserver" / "bin" / "mlserver"
BENTOML = ROOT / ".venv-bentoml" / "bin" / "bentoml"

SCRIPT = """
local bodies, requests, sent, began = {}, {}, 0, os.time()
function init()
  for body in io.lines(os.getenv("BODIES")) do
    bodies[#bodies + 1] = body
    requests[#requests + 1] = not body:find("NUMBER") and wrk.format("POST", nil, nil, body)
  end
end
function request()
  sent = sent + 1
  local place = sent % #bodies + 1
  return requests[place] or wrk.format("POST", nil, nil, (bodies[place]:gsub("NUMBER", began .. "-" .. sent)))
end
function done(summary, latency)
  local errors = summary.errors.status + summary.errors.timeout + summary.errors.read
  print(summary.requests / summary.duration * 1e6, latency:percentile(50), latency:percentile(99), errors)
end
"""


def pin(process, core):
    """Every thread of a server, and of the processes that it started."""
    for own in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            for thread in own.threads():
                os.sched_setaffinity(thread.id, {core})


def load(folder, process, url, bodies, connections=CONNECTIONS):
    """In a body, NUMBER becomes a different one for each request."""
    server_core, client_core = sorted(os.sched_getaffinity(0))[:2]
    pin(psutil.Process(process.pid), server_core)
    (folder / "load.lua").write_text(SCRIPT)
    (folder / "bodies").write_text("\n".join(map(json.dumps, bodies)))
    command = ["taskset", "-c", str(client_core), "wrk", "-t1", f"-c{connections}", "-s", folder / "load.lua", url]
    command += ["-H", f"Authorization: Bearer {KEY}", "-H", "Content-Type: application/json"]
    for seconds in (2, SECONDS):  # the first warms the server
        output = subprocess.check_output(
            [*command, f"-d{seconds}"], env=os.environ | {"BODIES": str(folder / "bodies")}
        )
    rate, median, p99, errors = map(float, output.splitlines()[-1].split())
    assert not errors, output.decode()
    return {"requests a second": rate, "p50 ms": median / 1000, "p99 ms": p99 / 1000}


def main():
    values, labels = simulated(21_000)
    table, new = frame_of(values[:20_000], labels[:20_000]), frame_of(values[20_000:], labels[20_000:]).drop("y")
    forest = RandomForestClassifier(100, random_state=0, n_jobs=-1).fit(values[:20_000], labels[:20_000])
    forest.set_params(n_jobs=1)
    results = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with warm_server() as server:
            model = server.train(server.upload(table), recipe={"learner": "random_forest"})["model"]
            bodies = [{"model": model, "rows": [row]} for row in new.to_dicts()]
            url, policy = str(server.base_url.join("/predict")), {"actions": [{"name": "review", "capacity": 0.02}]}
            results["Ballast"] = load(folder, server.process, url, bodies)
            ok(server.put("/deployments/live", json={"model": model, "policy": policy}))
            live = [body | {"model": "live"} for body in bodies]
            results["Ballast, with a policy"] = load(folder, server.process, url, live)
            logged = [body | {"event_ids": ["NUMBER"]} for body in live]
            results["Ballast, logged, 32 connections"] = load(folder, server.process, url, logged, 32)
            assert (
                ok(server.get("/deployments/live/events"))["total"]
                > SECONDS * results["Ballast, logged, 32 connections"]["requests a second"]
            )
        with servers.fastapi_onnx(folder, onnx.from_scikit_learn(forest, values[:1]), new.columns) as peer:
            results["FastAPI + ONNX Runtime"] = load(folder, *peer, bodies)
        tensor = {"name": "x", "shape": [1, new.width], "datatype": "FP64"}
        bodies = [{"inputs": [tensor | {"data": row}], "outputs": [{"name": "predict_proba"}]} for row in new.rows()]
        with servers.mlserver(folder, forest, MLSERVER) as peer:
            results["MLServer"] = load(folder, *peer, bodies)
        with servers.bentoml(folder, forest, BENTOML) as peer:
            results["BentoML"] = load(folder, *peer, [{"rows": [row]} for row in new.rows()])
    ours = results["Ballast"]["requests a second"]
    rows = [
        {"server": name, **own, "Ballast's ratio": ours / own["requests a second"]} for name, own in results.items()
    ]
    show(f"One row a request, {CONNECTIONS} connections", rows)


if __name__ == "__main__":
    main()
