"""The demo, run from a built wheel outside the checkout."""

import compileall
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import ballast
from ballast.api.predict import Predictions
from ballast.demo.payments import simulate_payments
from tests.server import BALLAST, ok, running_server
from tests.service.generated import OPERATIONS, try_generated_requests
from tests.support import ROOT


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
    # Compiling every kernel again would take a minute. numba trusts its cache if the sources have the same times.
    kernels = Path(ballast.__file__).with_name("kernels")
    if (cache := kernels / "__pycache__").exists():
        shutil.copytree(cache, folder / "site/ballast/kernels/__pycache__")
    for source in kernels.glob("*.py"):
        shutil.copystat(source, folder / "site/ballast/kernels" / source.name)
    compileall.compile_dir(folder / "site", quiet=1)  # as pip does
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder / "site"))
        with running_server(folder, "demo", admin_key="") as server:
            server.wait_for_output("Still serving")
            server.headers["Authorization"] = f"Bearer {(server.data_dir / 'admin.key').read_text()}"
            yield server


def test_the_demo_prints_its_figures_and_a_curl_that_works(demo):
    assert float(demo.wait_for_output(r"ROC AUC +(\S+)")[1]) > 0.85
    reply = subprocess.check_output(demo.wait_for_output(r"curl .*")[0], shell=True, env={"PATH": os.environ["PATH"]})
    assert json.loads(reply)["predictions"][0]["label"] == "fraud"


def test_every_example_in_the_api_docs_runs_as_it_stands(demo):
    calls, comparisons = 0, []
    # The rollback goes last, since it ends the challenge that other examples look at.
    for path, operations in sorted(
        ok(demo.get("/openapi.json"))["paths"].items(), key=lambda own: "rollback" in own[0]
    ):
        for method, operation in operations.items():
            if method == "delete" or (method, path) == ("post", "/datasets"):
                continue
            # The demo makes no comparison, so an entry is taken from the first example's.
            ids = {
                p["name"]: comparisons[0] if path.startswith("/comparisons") else p["examples"]["demo"]["value"]
                for p in operation.get("parameters", [])
                if p["in"] == "path"
            }
            body = operation.get("requestBody", {}).get("content", {}).get("application/json")
            for example in body["examples"].values() if body else [{"value": None}]:
                reply = demo.request(method, path.format(**ids), json=example["value"])
                assert reply.is_success, reply.text
                if reply.status_code == 202:
                    assert demo.job(reply.json()["id"], wait=200)["status"] == "succeeded"
                if path == "/comparisons":
                    comparisons.append(reply.json()["id"])
                calls += 1
    assert calls > 15


def test_a_later_start_compiles_no_kernel(demo):
    def compiled():
        return {path: path.stat().st_mtime_ns for path in (demo.data_dir.parent / "site").rglob("*.nbc")}

    before = compiled()
    assert len(before) > 10
    (folder := demo.data_dir.parent / "again").mkdir()
    with running_server(folder, workers=1) as again:
        dataset = again.upload(simulate_payments(1000, seed=0))
        again.predict(again.train(dataset, "outcome", validation="holdout")["model"], again.rows(dataset))
    assert compiled() == before


def run_examples(page, language, demo, **more):
    """A page's blocks in one language, in order. Those marked `console` set up machines, and are not run."""
    code = "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    url, header = str(demo.base_url).rstrip("/"), demo.headers["Authorization"]
    variables = {"URL": url, "KEY": f"Authorization: {header}", "JSON": "Content-Type: application/json"}
    variables |= {"BALLAST_URL": url, "BALLAST_KEY": header.split()[1], "BALLAST_DATA_DIR": str(demo.data_dir)}
    variables |= {"PATH": f"{BALLAST.parent}:{os.environ['PATH']}", "PYTHONPATH": str(demo.data_dir.parent / "site")}
    strictly = 'set -e; curl() { command curl --silent --fail-with-body "$@"; echo; }\n'
    command = ["bash", "-c", strictly + code] if language == "sh" else [sys.executable, "-c", code]
    ran = subprocess.run(command, env=variables | more, cwd=demo.data_dir, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout[-500:] + ran.stderr[-1500:]
    return ran.stdout


def replies_to_the_commands_of(page, demo):
    return [json.loads(line) for line in run_examples(f"docs/{page}.md", "sh", demo).splitlines() if line]


PAGES = [own.relative_to(ROOT) for own in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]]
ROUTES = {"training": "/jobs", "comparisons": "/comparisons", "diagnoses": "/diagnoses", "reports": "/evaluate"}


@pytest.mark.parametrize("page", [own for own in PAGES if own.stem not in ("history", "fraud-scoring")], ids=str)
def test_the_examples_of_every_other_page_run(demo, page):
    text, job = (ROOT / page).read_text(), ""
    for example in map(json.loads, re.findall(r"```json\n(.*?)```", text, re.DOTALL)):
        if page.stem == "api":
            Predictions.model_validate(example)
        elif job := ok(demo.post(ROUTES[page.stem], json=example)).get("id", ""):
            assert demo.job(job, wait=200)["status"] == "succeeded"
    for language in ("sh", "python"):
        if f"```{language}" in text:
            assert run_examples(page, language, demo, JOB=job)


def test_the_commands_of_the_history_page_run_in_order(demo):
    replies = replies_to_the_commands_of("history", demo)
    prediction = next(reply for reply in replies if "predictions" in reply)["predictions"][0]
    assert prediction["label"] == "fraud"
    assert prediction["reasons"][0]["column"].startswith("card: ")
    assert next(reply for reply in replies if "derived" in reply and "row" in reply)["derived"]["card: events in 1d"]
    assert demo.job(replies[0]["id"], wait=200)["status"] == "succeeded"


def test_the_commands_of_the_fraud_scoring_page_run_in_order(demo):
    replies = replies_to_the_commands_of("fraud-scoring", demo)
    prediction = next(reply for reply in replies if "predictions" in reply)["predictions"][0]
    assert prediction["action"] != "approve"
    assert len(prediction["reasons"]) == 5
    assert [own["change"] for own in replies[-2]["items"][:2]] == ["rolled back", "switched"]


# Last, since they change what the demo made.
@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.label)
def test_no_request_gets_a_server_error_or_a_reply_outside_the_schema(demo, operation):
    try_generated_requests(demo, operation)
