import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx
import numpy as np
import polars as pl
import pytest
from sqlalchemy import update

from ballast.settings import Settings
from ballast.store import events
from ballast.store.database import Store
from ballast.store.schema import DeploymentRow
from tests.server import eventually, ok, refusal, running_server

REVIEW = {"actions": [{"name": "review", "capacity": 0.05}]}


def send(server, name, rows, ids):
    return server.post("/predict", json={"model": name, "rows": rows, "event_ids": ids})


def logged(server, name, **query):
    return ok(server.get(f"/deployments/{name}/events", params=query))


def test_a_retry_gets_the_first_answer_and_only_rows_with_ids_are_kept(server, deploy, good, poor, payments):
    name, rows = deploy(good, policy=REVIEW), payments[:3].to_dicts()
    server.predict(name, rows)
    with ThreadPoolExecutor(8) as threads:
        first, *others = threads.map(lambda _: ok(send(server, name, rows[:2], ["a/b é", 7])), range(8))
    ok(server.put(f"/deployments/{name}", json={"model": poor, "policy": None}))
    assert [*others, ok(send(server, name, rows[:2], ["a/b é", "7"]))] == [first] * 8

    mixed = ok(send(server, name, [rows[2], rows[2]], ["7", "new"]))
    assert mixed["predictions"][0] == first["predictions"][1]
    assert [own["model"] for own in mixed["predictions"]] == [good, poor]
    assert "other values" in mixed["warnings"][0]
    assert logged(server, name)["total"] == 3
    event = ok(server.get(f"/deployments/{name}/events/a/b é"))
    assert (event["row"], event["prediction"], event["outcome"]) == (rows[0], first["predictions"][0], None)


@pytest.mark.parametrize(
    ("ids", "cause"),
    [(["a"], "each of the 2 rows"), (["1", 1], "twice"), (["a", ""], "event_ids.1"), (["a", "\0"], "event_ids.1")],
)
def test_bad_ids_are_refused_and_nothing_is_logged(server, deploy, good, payments, ids, cause):
    name, rows = deploy(good), payments[:2].to_dicts()
    assert cause in refusal(send(server, name, rows, ids), 422)
    assert "only a deployment" in refusal(send(server, good, rows, ["a", "b"]), 422)
    refusal(send(server, name, [rows[0], {}], ["a", "b"]), 422)
    assert logged(server, name)["total"] == 0


def test_no_acknowledged_event_is_missing_after_a_kill(server, deploy, good, payments, tmp_path):
    name, rows, acknowledged = deploy(good), payments[:1].to_dicts(), []

    def call(caller):
        for number in itertools.count():
            try:
                acknowledged.append(ok(send(doomed, name, rows, [f"{caller}-{number}"]))["predictions"][0]["event_id"])
            except httpx.TransportError:
                return

    with running_server(tmp_path, **server.settings | {"workers": 0}) as doomed, ThreadPoolExecutor(16) as threads:
        callers = threads.map(call, range(16))
        eventually(lambda: len(acknowledged) > 400)
        doomed.process.kill()
        list(callers)
    assert set(acknowledged) <= {own["event_id"] for own in logged(server, name, limit=1000)["items"]}


def test_performance_is_the_usual_report_on_the_labelled_events_alone(server, deploy, replay, good, payments):
    name = deploy(good, policy=REVIEW)
    replay(name, payments[4000:], "unlabelled", labelled=False)
    nothing = ok(server.get(f"/deployments/{name}/performance"))
    assert (nothing["metrics"], nothing["coverage"]["events"], nothing["coverage"]["share"]) == (None, 4000, 0)

    between = datetime.now(UTC).isoformat()
    replay(name, payments[:4000])
    report = ok(server.get(f"/deployments/{name}/performance"))
    direct = ok(server.post("/evaluate", json={"model": good, "rows": payments[:4000].to_dicts()}))
    for metric in ("roc_auc", "average_precision", "brier", "recall"):
        assert report["metrics"][metric] == pytest.approx(direct["metrics"][metric])
    assert (report["rows"], report["coverage"]["share"], report["models"]) == (4000, 0.5, {good: 4000})
    assert sum(own["labelled"] for own in report["coverage"]["by_action"].values()) == 4000
    assert "left out" in report["warnings"][0]
    assert ok(server.get(f"/deployments/{name}/performance", params={"since": between}))["coverage"]["share"] == 1
    assert ok(server.get(f"/deployments/{name}/performance", params={"until": between}))["metrics"] is None


def test_outcomes_are_corrected_taken_back_or_refused_whole(server, deploy, replay, good, payments):
    replay(name := deploy(good), payments[:3], labelled=False)

    def post(**labels):
        outcomes = [{"event_id": own, "label": label} for own, label in labels.items()]
        return server.post(f"/deployments/{name}/outcomes", json={"outcomes": outcomes})

    assert ok(post(e0="legitimate", e1="fraud", lost="fraud")) == {"joined": 2, "unknown": ["lost"]}
    ok(post(e0="fraud", e1=None))
    assert "outcomes[1]" in refusal(post(e2="fraud", e0="chargeback"), 422)
    assert {own["event_id"]: own["outcome"] for own in logged(server, name)["items"]} == {
        "e0": "fraud",
        "e1": None,
        "e2": None,
    }
    assert logged(server, name, labelled=False)["total"] == 2


def test_labelled_events_train_a_model_that_can_take_over(server, deploy, replay, good, payments):
    name = deploy(good)
    refusal(server.post(f"/deployments/{name}/dataset"), 409)
    replay(name, payments[:2000].with_columns(basket=pl.lit([1, 2])))
    replay(name, payments[2000:2100], "unlabelled", labelled=False)
    made = ok(server.post(f"/deployments/{name}/dataset"))
    assert sorted(map(str, server.rows(made["id"]))) == sorted(map(str, server.rows(server.upload(payments[:2000]))))
    model = server.train(made["id"], "", recipe={"learner": "logistic"})["model"]
    assert ok(server.put(f"/deployments/{name}", json={"model": model}))["model"] == model


def test_events_are_deleted_by_id_by_age_and_with_their_deployment(server, deploy, replay, good, payments):
    brief, lasting = deploy(good, retention_days=1e-9), deploy(good)
    for name in (brief, lasting):
        replay(name, payments[:2500])
    assert server.delete(f"/deployments/{lasting}/events/e0").status_code == 204
    refusal(server.get(f"/deployments/{lasting}/events/e0"), 404)
    events.expire(Store(Settings(**server.settings)))
    assert [logged(server, name)["total"] for name in (brief, lasting)] == [0, 2499]
    server.delete(f"/deployments/{lasting}")
    ok(server.put(f"/deployments/{lasting}", json={"model": good}))
    assert logged(server, lasting)["total"] == 0


@pytest.mark.parametrize("route", ["predict", "v2"])
def test_an_event_is_not_lost_to_a_deployment_that_another_process_has_made_anew(server, deploy, poor, payments, route):
    name, row = deploy(poor), payments.select("amount", "hour", "channel").row(0, named=True)
    store = Store(Settings(**server.settings))
    with store.engine.begin() as connection:  # all that deleting it and making it again leaves different
        connection.execute(update(DeploymentRow).where(DeploymentRow.id == name).values(log=f"anew-{name}"))
    store.engine.dispose()
    if route == "predict":
        ok(send(server, name, [row], ["a"]))
    else:
        cells = (row | {"event_ids": "a"}).items()
        inputs = [{"name": own, "datatype": "BYTES", "shape": [1], "data": [cell]} for own, cell in cells]
        ok(server.post(f"/v2/models/{name}/infer", json={"inputs": inputs}))
    assert logged(server, name)["total"] == 1


def test_a_challenger_is_compared_on_the_same_events(server, deploy, replay, good, poor, payments):
    name = deploy(poor, policy=REVIEW)
    refusal(server.get(f"/deployments/{name}/challenger"), 409)
    replay(name, payments[:50], "before")
    ok(server.put(f"/deployments/{name}", json={"challenger": good}))
    assert {own["model"] for own in replay(name, payments)} == {poor}
    found = ok(server.get(f"/deployments/{name}/challenger"))
    direct = ok(server.post("/evaluate", json={"model": good, "compare_with": poor, "rows": payments.to_dicts()}))
    assert found["given"]["rows"] == len(payments)
    for metric in ("log_loss", "average_precision"):
        assert found["differences"][metric]["difference"] == pytest.approx(
            direct["comparison"]["differences"][metric]["difference"]
        )
    assert found["verdict"] == "The challenger is clearly better in log loss and average precision."
    assert 0.85 < found["traffic"]["same_action"] < 0.99
    assert ok(server.put(f"/deployments/{name}", json={"model": good}))["challenger"] is None


SHIFTS = {
    None: {},
    "card_age_days": {"card_age_days": pl.col("card_age_days") // 3},
    "merchant": {"merchant": pl.when(pl.int_range(pl.len()) % 10 == 0).then(pl.lit("crypto")).otherwise("merchant")},
    "hour": {"hour": pl.when(pl.int_range(pl.len()) % 10 > 0).then("hour")},
}


@pytest.mark.parametrize("column", SHIFTS)
def test_drift_is_raised_in_the_column_that_shifted_and_no_other(server, deploy, replay, good, payments, column):
    replay(name := deploy(good), payments[:3000].with_columns(**SHIFTS[column]), labelled=False)
    (period,) = ok(server.get(f"/deployments/{name}/drift", params={"period": "all"}))["periods"]
    found = {own["column"]: own for own in period["columns"]}
    assert period["drifted"] == ([column] if column else [])
    assert (found["merchant"]["unseen"], found["hour"]["blank"]) == (
        0.1 * (column == "merchant"),
        0.1 * (column == "hour"),
    )
    assert column or not any(own["drifted"] for own in period["scores"] + period["alert_rates"])
    assert sum(own["events"] for own in ok(server.get(f"/deployments/{name}/drift"))["periods"]) == 3000


def test_a_wave_of_fraud_moves_the_score_the_alerts_and_the_metrics(server, deploy, replay, good, payments):
    wave = pl.concat([payments[:1000], *[payments.filter(outcome="fraud")] * 6])
    replay(name := deploy(good), wave, labelled=False)
    (period,) = ok(server.get(f"/deployments/{name}/drift", params={"period": "all"}))["periods"]
    assert period["scores"][0]["drifted"]
    assert period["alert_rates"][0]["drifted"]
    assert period["alert_rates"][0]["now"] == np.mean(
        [own["label"] == "fraud" for own in server.predict(good, wave.to_dicts())["predictions"]]
    )
    eventually(
        lambda: f'ballast_drifted{{deployment="{name}",name="fraud",of="score"}} 1.0' in server.get("/metrics").text
    )


def test_reusing_an_id_does_not_show_the_logged_rows_values(server, deploy, good, payments):
    asked = {"model": deploy(good), "event_ids": ["a"], "explain": True}
    first, other, again = (
        ok(server.post("/predict", json=asked | {"rows": payments[place].to_dicts()}))["predictions"][0]
        for place in (0, 1, 0)
    )
    assert again == first
    assert first.keys() - other.keys() == {"reasons", "explanation"}


def test_odd_text_and_numbers_get_an_answer_or_a_refusal(server, good, payments):
    row = payments.row(0, named=True) | {"merchant": "caf\ud83d", "amount": 10**30}
    asked = {"model": good, "rows": [row], "explain": True, "reasons": 99}
    reasons = ok(server.post("/predict", content=json.dumps(asked)))["predictions"][0]["reasons"]
    assert {"caf?", str(10**30)} < {own["value"] for own in reasons}
    tensors = [{"name": name, "datatype": "BYTES", "shape": [1], "data": [None]} for name in row]
    inference = json.dumps({"id": "\ud83d", "inputs": tensors})
    assert server.post(f"/v2/models/{good}/infer", content=inference).status_code == 400
    refusal(server.post("/keys", json={"scopes": ["predict"], "name": "\0"}), 422)
    refusal(server.put("/deployments/infer", json={"model": "m" * 2**20}), 413)


def test_an_uncalibrated_models_scores_are_set_against_its_own(server, deploy, replay, dataset, payments):
    recipe = {"learner": "c45", "resampler": "random_under", "calibration": "none"}
    job = server.train(dataset, "outcome", recipe=recipe)
    replay(name := deploy(job["model"]), payments[:500], labelled=False)
    (period,) = ok(server.get(f"/deployments/{name}/drift", params={"period": "all"}))["periods"]
    held_out = ok(server.get(f"/jobs/{job['id']}/predictions", params={"limit": 20_000}))["predictions"]
    mean = np.mean([own["probabilities"]["fraud"] for own in held_out])
    assert period["scores"][0]["validated"] == pytest.approx(mean)


def test_labelled_events_are_read_as_their_model_read_them(server, deploy, replay):
    lines = [f"{1 + n % 28}/03/2024;{n % 17},5;{'ja' if n % 4 else 'nein'}" for n in range(80)]
    dataset = server.upload("\n".join(["day;kg;outcome", *lines]), missing_values='["-999"]')
    name = deploy(server.train(dataset, "outcome", recipe={"learner": "naive_bayes"})["model"])
    live = {"day": ["01/11/2024", "02/11/2024"] * 2, "kg": [1.125, 2.375, 3.125, -999.0], "outcome": [True, False] * 2}
    replay(name, pl.DataFrame(live).with_columns(extra=pl.col("kg").abs()))
    columns = {own["name"]: own for own in ok(server.post(f"/deployments/{name}/dataset"))["columns"]}
    assert (columns["day"]["minimum"][:10], columns["kg"]["minimum"], columns["extra"]["minimum"]) == (
        "2024-11-01",
        1.125,
        1.125,
    )


def test_a_challenger_that_lacks_the_policys_amount_is_still_compared(server, deploy, replay, good, poor, payments):
    policy = {"costs": {"approve": {"positive": {"per_amount": 1}}, "block": {"negative": 9}}, "amount": "usual_amount"}
    replay(name := deploy(good, policy=policy, challenger=poor), payments[:300])
    found = ok(server.get(f"/deployments/{name}/challenger"))
    assert (found["challenged"]["rows"], found["traffic"]["same_action"]) == (300, None)
    assert "usual_amount" in found["warnings"][0]
