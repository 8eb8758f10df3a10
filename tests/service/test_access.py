import json
import re
import subprocess

import pytest

from ballast.api.app import routes
from tests.server import BALLAST, eventually, ok, refusal, running_server

OPEN = {"GET /health", "GET /health/live", "GET /health/ready", "GET /v2/health/live", "GET /v2/health/ready"}
FOR_PREDICT = {"POST /predict", "POST /evaluate", "GET /models", "GET /models/{id}", "GET /methods", "GET /metrics"}
FOR_PREDICT |= {"GET /deployments", "GET /deployments/{name}", "POST /deployments/{name}/outcomes", "GET /v2"}
FOR_PREDICT |= {"GET /v2/models/{name}", "GET /v2/models/{name}/ready", "POST /v2/models/{name}/infer"}
FOR_PREDICT |= {"POST /deployments/{name}/events"}
FOR_ADMIN = {"POST /keys", "GET /keys", "DELETE /keys/{id}"}


def new_key(server, scope, **more):
    made = ok(server.post("/keys", json={"scopes": [scope], **more}))
    return made["id"], {"Authorization": f"Bearer {made['key']}"}


def test_every_route_refuses_no_key_and_too_weak_a_key(server):
    weak = {scope: new_key(server, scope)[1] for scope in ("predict", "train")}
    paths = routes().openapi()["paths"]
    served = {f"{method.upper()} {path}": entry for path, own in paths.items() for method, entry in own.items()}
    assert served.keys() > OPEN | FOR_PREDICT | FOR_ADMIN
    assert {route for route, entry in served.items() if not entry.get("security")} == OPEN
    for route in served:
        method, path = re.sub(r"{.*?}", "nothing", route).split()

        def status(headers, method=method, path=path):
            return server.request(
                method, path, headers=headers, json={} if method in ("POST", "PUT") else None
            ).status_code

        for header in ("", "Bearer", "Bearer wrong", "Basic a-key-for-tests", "a-key-for-tests"):
            assert status({"Authorization": header}) == (200 if route in OPEN else 401), route
        assert (status(weak["predict"]) == 403) == (route not in OPEN | FOR_PREDICT), route
        assert (status(weak["train"]) == 403) == (route in FOR_ADMIN), route


def test_a_limited_key_reaches_no_other_model_by_any_way(server, dataset, model, table):
    other, rows = server.train(dataset, recipe={"learner": "naive_bayes"})["model"], server.rows(dataset, limit=20)
    _, key = new_key(server, "predict", models=[model])
    for name, status in ((model, 200), (other, 403)):
        replies = [
            server.post("/predict", json={"model": name, "rows": rows}, headers=key),
            server.post("/predict", json={"model": name, "rows": rows * 100}, headers=key),
            server.post("/predict", params={"model": name}, content=table.write_csv(), headers=key),
            server.post("/evaluate", json={"model": name, "rows": rows}, headers=key),
            server.post("/evaluate", json={"model": model, "compare_with": name, "rows": rows}, headers=key),
            server.get(f"/models/{name}", headers=key),
            server.get(f"/v2/models/{name}", headers=key),
        ]
        assert [reply.status_code for reply in replies] == [status] * len(replies)
    assert [own["id"] for own in ok(server.get("/models", headers=key))["items"]] == [model]
    assert ok(server.get(f"/models/{model}", headers=key))["distributions"] == {}
    assert "train" in refusal(server.post("/evaluate", json={"model": model, "dataset": dataset}, headers=key), 403)
    refusal(server.get("/metrics", headers=key), 403)
    assert "predict key" in refusal(server.post("/keys", json={"scopes": ["train"], "models": [model]}), 422)


def test_a_key_is_never_stored_listed_or_logged(server):
    identifier, key = new_key(server, "train", name="risk team")
    secret = key["Authorization"].split()[1]
    ok(server.get("/datasets", headers=key))
    assert identifier in server.get("/keys").text
    eventually(lambda: identifier in server.log.read_text())
    stored = [path.read_bytes() for path in server.data_dir.glob("ballast.db*")]
    assert not any(
        secret.encode() in content for content in [*stored, server.get("/keys").content, server.log.read_bytes()]
    )


def test_a_keys_rate_is_limited_and_no_one_elses(server):
    _, key = new_key(server, "predict", requests_per_second=0.01)
    ok(server.get("/models", headers=key))
    refused = server.post("/predict", json={}, headers=key)
    assert "0.01 requests a second" in refusal(refused, 429)
    assert 90 <= int(refused.headers["Retry-After"]) <= 100
    ok(server.get("/models"))


def test_revocation_and_deletion_reach_another_process(server, dataset, tmp_path):
    model, rows = server.train(dataset, recipe={"learner": "naive_bayes"})["model"], server.rows(dataset, limit=1)
    identifier, key = new_key(server, "predict")
    with running_server(tmp_path, **server.settings | {"workers": 0}) as other:
        ok(other.post("/predict", json={"model": model, "rows": rows}, headers=key))
        server.delete(f"/keys/{identifier}")
        server.delete(f"/models/{model}")
        refusal(server.get("/models", headers=key), 401)
        eventually(lambda: other.get("/models", headers=key).status_code == 401, seconds=10)
        eventually(lambda: other.post("/predict", json={"model": model, "rows": rows}).status_code == 404, seconds=10)


@pytest.mark.slow
def test_keys_are_made_listed_and_revoked_on_the_command_line(server):
    def command(*words):
        return subprocess.check_output(
            [BALLAST, "keys", *words], env=server.environment, stderr=subprocess.PIPE, text=True
        )

    key = {"Authorization": f"Bearer {command('create', '--scope', 'train', '--name', 'by hand').strip()}"}
    ok(server.get("/datasets", headers=key))
    listed = json.loads(command("list").splitlines()[0])
    assert (listed["name"], listed["scopes"], listed["revoked_at"]) == ("by hand", ["train"], None)
    command("revoke", listed["id"])
    eventually(lambda: server.get("/datasets", headers=key).status_code == 401, seconds=10)
    with pytest.raises(subprocess.CalledProcessError) as failure:
        command("create", "--scope", "everything")
    assert "Traceback" not in failure.value.stderr
