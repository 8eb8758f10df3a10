"""Start the peers' servers on loopback. Each yields its process and the address that scores."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx
import joblib

from tests.server import KEY, eventually
from tests.support import ROOT


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def started(command, ready_url, **environment):
    def ready():
        assert process.poll() is None, f"{command[0]} ended"
        with suppress(httpx.TransportError):
            return httpx.get(ready_url, trust_env=False).is_success

    process = subprocess.Popen(
        command, env=os.environ | environment, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        eventually(ready)
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def fastapi_onnx(folder, model, columns):
    (folder / "model.onnx").write_bytes(model)
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "benchmarks.peers.fastapi_onnx:app", "--port", str(port)]
    command += ["--log-level", "warning", "--no-access-log", "--no-proxy-headers", "--no-server-header"]
    environment = {
        "MODEL_FILE": str(folder / "model.onnx"),
        "MODEL_COLUMNS": " ".join(columns),
        "AUTHORIZATION": f"Bearer {KEY}",
    }
    with started(command, f"http://127.0.0.1:{port}/docs", **environment) as process:
        yield process, f"http://127.0.0.1:{port}/predict"


@contextmanager
def mlserver(folder, model, program):
    """In one process, with its request log and metrics off."""
    joblib.dump(model, folder / "model.joblib")
    port = free_port()
    settings = {"host": "127.0.0.1", "http_port": port, "grpc_port": free_port(), "metrics_endpoint": None}
    (folder / "settings.json").write_text(json.dumps(settings | {"parallel_workers": 0, "debug": False}))
    served = {"name": "model", "implementation": "mlserver_sklearn.SKLearnModel", "parameters": {"uri": "model.joblib"}}
    (folder / "model-settings.json").write_text(json.dumps(served))
    address = f"http://127.0.0.1:{port}/v2/models/model"
    scratch = {"MLSERVER_METRICS_DIR": str(folder / "metrics"), "MLSERVER_ENVIRONMENTS_DIR": str(folder / "envs")}
    with started([program, "start", folder], f"{address}/ready", **scratch) as process:
        yield process, f"{address}/infer"


@contextmanager
def bentoml(folder, model, program):
    """One worker, with usage tracking off."""
    joblib.dump(model, folder / "model.joblib")
    # It puts the service's folder on the import path, where our own `onnx` would hide the library.
    shutil.copy(ROOT / "benchmarks" / "peers" / "bentoml_service.py", folder)
    port = free_port()
    command = [program, "serve", "bentoml_service:Classifier", "--working-dir", folder]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    environment = {
        "MODEL_FILE": str(folder / "model.joblib"),
        "BENTOML_HOME": str(folder / "bentoml"),
        "BENTOML_DO_NOT_TRACK": "true",
    }
    with started(command, f"http://127.0.0.1:{port}/readyz", **environment) as process:
        yield process, f"http://127.0.0.1:{port}/predict"
