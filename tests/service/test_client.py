import json
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from typer.testing import CliRunner

import ballast
from ballast.api.examples import HISTORY
from ballast.cli import app
from ballast.demo.transactions import simulate_transactions
from tests.server import KEY

QUICK = {"recipe": {"learner": "logistic"}}


@pytest.fixture(scope="module")
def client(server):
    with ballast.Client(str(server.base_url), KEY, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def frames(table):
    """The same table in both libraries."""
    times = pl.datetime_range(datetime(2024, 1, 1), datetime(2024, 12, 1), "7h", eager=True)[: len(table)].shuffle(0)
    frame = table.with_columns(when=times, flag=pl.col("x0") > 0)
    other = pd.DataFrame(frame.to_dict(as_series=False), index=range(len(frame), 0, -1))
    return frame, other.astype({"x3": "category", "flag": "boolean"})


def test_a_path_and_either_frame_give_the_same_model_and_scores(client, frames, tmp_path, capsys, monkeypatch):
    frames[0].write_csv(path := tmp_path / "table.csv")
    jobs = [client.train(own, "y", progress=True, **QUICK) for own in (path, *frames)]
    assert jobs[0]["report"] == jobs[1]["report"] == jobs[2]["report"]
    assert "training: succeeded" in capsys.readouterr().err

    local, expected = ballast.load(client.download_model(jobs[0], tmp_path / "model")), client.predict(jobs[0], path)
    for data in (str(path), *frames, frames[0].to_dicts(), frames[1].to_dict("records")):
        assert client.predict(jobs[0], data)["predictions"] == expected["predictions"]
        assert local.predict(data)["predictions"] == expected["predictions"]
    row = frames[1].iloc[3].to_dict() | {"x1": np.float32(0.5)}
    assert local.predict(frames[1].iloc[3])["predictions"] == expected["predictions"][3:4]
    assert local.predict(row, explain=True) == client.predict(jobs[0], row, explain=True)

    monkeypatch.setattr("ballast.client.client.ROWS_A_CALL", 250)
    for frame in frames:
        scores = client.predict_frame(jobs[0], frame)
        assert type(scores) is type(frame)
        assert list(scores["probability_c1"]) == [own["probabilities"]["c1"] for own in expected["predictions"]]
    assert scores.index.equals(frames[1].index)
    sent, stored = (client.evaluate(jobs[0], own, alert_rates=[0.2]) for own in (frames[1], jobs[0]["dataset"]))
    assert sent["at_alert_rates"] == stored["at_alert_rates"]


def test_a_refusal_carries_the_servers_message(client, dataset, model, table):
    with pytest.raises(ballast.ServerError, match="nearest is 'y'") as failure:
        client.train(dataset, "Y")
    assert failure.value.status == 422
    assert failure.value.request_id
    with pytest.warns(UserWarning, match="new to the model"):
        client.predict_frame(model, table[:2].with_columns(x3=pl.lit("novel")))


def test_a_fault_in_a_later_part_of_a_frame_can_be_found(client, model, table, monkeypatch):
    monkeypatch.setattr("ballast.client.client.ROWS_A_CALL", 3)
    with pytest.raises(ballast.ServerError, match="After the first 3 rows: Column 'x0', row 2"):
        client.predict_frame(model, table[:5].with_columns(x0=pl.Series(["1", "2", "3", "4", "soon"])))


def test_the_rows_for_a_model_with_history_are_not_parted(client, monkeypatch):
    table = simulate_transactions(12, seed=2)
    validation = {"name": "time_series", "folds": 2}
    job = client.train(table[:-400], "outcome", history=HISTORY, validation=validation, **QUICK)
    later = table[-400:].drop("outcome")
    expected = [own["probabilities"]["fraud"] for own in client.predict(job, later)["predictions"]]
    monkeypatch.setattr("ballast.client.client.ROWS_A_CALL", 100)
    with pytest.warns(UserWarning, match="remembers nothing"):
        assert client.predict_frame(job, later)["probability_fraud"].to_list() == expected
    with pytest.raises(ballast.ServerError, match="Use score_dataset"):
        client.predict_frame(job, pl.concat([later] * 251))


def test_a_diagnosis_takes_periods_in_place_of_a_second_table(client, dataset):
    job = client.diagnose(dataset, "y", against={"column": "x0", "split": 0})
    assert job["report"]["shift"]["split"] == 0


@pytest.fixture
def command(server):
    def run(*words):
        environment = {"BALLAST_URL": str(server.base_url), "BALLAST_KEY": KEY, "COLUMNS": "200"}
        return CliRunner().invoke(app, [str(word) for word in words], env=environment, catch_exceptions=False)

    return run


def test_the_commands_print_tables_or_json(command, server, table, tmp_path):
    awkward = "[bold]\x1b[2Jrare"
    table.with_columns(pl.col("y").replace("c1", awkward)).write_csv(path := tmp_path / "table.csv")
    shown = command("train", path, "--target", "y", "--recipe", "logistic", "--ignore", "code").stdout
    model = shown.split()[-1]
    report = json.loads(command("evaluate", path, "--model", model, "--json").stdout)
    assert f"{report['validated']['roc_auc']:.4f}" in shown
    assert "[bold] [2Jrare" in shown
    assert f"{report['metrics']['brier']:.4f}" in command("evaluate", path, "--model", model).stdout
    assert "The first 50 of 600 rows" in command("predict", path, "--model", model, "--explain").stdout

    stored = server.get("/datasets").json()["total"]
    command("predict", path, "--model", model, "--output", tmp_path / "scores.csv", "--pass-through", "code")
    assert pl.read_csv(tmp_path / "scores.csv", infer_schema=False)["code"].equals(table["code"])
    assert server.get("/datasets").json()["total"] == stored
    ranked = command(
        "compare",
        path,
        "--target",
        "y",
        "--recipe",
        "cart",
        "--recipe",
        '{"learner": "logistic", "resampler": "smote"}',
    )
    assert ranked.stdout.index("logistic + smote") < ranked.stdout.index("cart")
