import itertools
import re

import pytest

from ballast.demo.payments import simulate_payments
from tests.backends import INITDB
from tests.server import ok, running_server

NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def server(tmp_path_factory, request):
    """On PostgreSQL if it is installed. The demo's tests walk the same routes on SQLite."""
    settings = {} if INITDB is None else {"database_url": request.getfixturevalue("postgresql").new_database()}
    with running_server(tmp_path_factory.mktemp("live"), **settings) as server:
        yield server
        assert not re.findall(r'.*(?:Traceback|"level":"error"|"error":"\w+").*', server.log.read_text())


@pytest.fixture(scope="session")
def dataset(server):
    return server.upload(simulate_payments(20_000, seed=0))


@pytest.fixture(scope="session")
def good(server, dataset):
    return server.train(dataset, "outcome", recipe={"learner": {"name": "gradient_boosting", "leaves": 6}})["model"]


@pytest.fixture(scope="session")
def poor(server, dataset):
    """It needs only three of the columns."""
    unused = [
        name for name in simulate_payments(10, seed=0).columns if name not in ("amount", "hour", "channel", "outcome")
    ]
    return server.train(dataset, "outcome", recipe={"learner": "logistic"}, ignore=unused)["model"]


@pytest.fixture(scope="session")
def payments():
    return simulate_payments(8000, seed=1)


@pytest.fixture
def deploy(server):
    def make(model, **settings):
        return ok(server.put(f"/deployments/d{next(NUMBERS)}", json={"model": model, **settings}))["id"]

    return make


@pytest.fixture
def replay(server):
    def send(name, frame, prefix="e", labelled=True):
        ids = [f"{prefix}{number}" for number in range(len(frame))]
        reply = ok(
            server.post("/predict", json={"model": name, "rows": frame.drop("outcome").to_dicts(), "event_ids": ids})
        )
        if labelled:
            outcomes = [{"event_id": own, "label": label} for own, label in zip(ids, frame["outcome"], strict=True)]
            ok(server.post(f"/deployments/{name}/outcomes", json={"outcomes": outcomes}))
        return reply["predictions"]

    return send
