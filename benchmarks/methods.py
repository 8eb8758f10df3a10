"""Jobs through HTTP, each the first on its dataset, beside the peer on the same folds."""

import io
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.harness import timed, warm_server
from benchmarks.peers.estimators import MATCHING_SETTINGS, estimators
from benchmarks.peers.validation import Outcome, Peer
from benchmarks.shapes import Shape
from tests.server import ok
from tests.support import frame_of

QUICK = "naive_bayes"
"""The learner beside a method that is not one, so that the time is the method's own."""
SECONDS_WORTH_ONE_RUN = 0.4


class Case(NamedTuple):
    request: dict
    peer: str
    goal: float = 1.0


def every_case(server):
    """One for each method that the server lists, by name."""
    cases = {}
    for family, methods in ok(server.get("/methods")).items():
        for name in (method["name"] for method in methods):
            method = {"name": name} | MATCHING_SETTINGS.get(name, {})
            if family == "validations":
                column = {"column": "part"} if name in ("group_kfold", "predefined", "time_series") else {}
                cases[name] = Case({"recipe": {"learner": QUICK}, "validation": method | column}, QUICK)
            elif family == "learners":
                cases[name] = Case({"recipe": {"learner": method}}, name)
            elif family == "ensembles":
                goal = 1.0 if name in ("voting", "stacking") else 10.0
                cases[name] = Case({"recipe": {"ensemble": method}}, name, goal)
            elif family == "decompositions":
                cases[name] = Case({"recipe": {"decomposition": method, "learner": "cart"}}, name)
            elif family == "pruners":
                cases[name] = Case({"recipe": {"ensemble": {"name": "under_bagging", "prune": method}}}, name)
            elif family == "decisions":
                costs = {"matrix": {"c1": {"c0": 10}}} if name == "costs" else {}
                cases[name] = Case({"recipe": {"decision": method | costs, "learner": QUICK}}, name)
            else:
                field = "discretize" if family == "discretizers" else family.removesuffix("s")
                cases[name] = Case({"recipe": {field: method, "learner": QUICK}}, name)
    bagging = {"name": "bagging", "resampler": "random_under"}
    recipes = {
        "linear svm": {"learner": {"name": "svm", "kernel": "linear"}},
        "bagging of random_under": {"ensemble": bagging},
        "bagging of smote": {"ensemble": bagging | {"resampler": "smote", "members": 10}},
    }
    return cases | {
        name: Case({"recipe": own}, name, 10.0 if "ensemble" in own else 1.0) for name, own in recipes.items()
    }


class Bench:
    def __init__(self, server, peer, folder):
        self.server, self._peer, self._folder = server, peer, folder
        self.cases, self._warm = every_case(server), set()
        self._tables = {}

    def compare(self, name, shape, patience):
        """None if the method does not take such a table. `patience` gives the peer's time limit from ours."""
        case = self.cases[name]
        if "decomposition" in case.request["recipe"] and shape.classes == 2:
            return None
        if name not in self._warm:  # so that neither process is timed while it loads the method's kernels
            self._warm.add(name)
            self._time(case, Shape(300, 14, categories=2, classes=shape.classes))
        seconds, job = self._time(case, shape)
        if job is None:
            return None
        if seconds < SECONDS_WORTH_ONE_RUN:
            seconds = np.median([seconds, *(self._time(case, shape)[0] for _ in range(2))])
        peer = self._time_peer(case, shape, job, patience(seconds, case.goal))
        return {
            "seconds": seconds,
            "peer seconds": peer.seconds,
            "ratio": peer.seconds and peer.seconds / seconds,
            "goal": case.goal,
            "ROC AUC": job["report"]["metrics"]["roc_auc"],
            "peer ROC AUC": peer.roc_auc,
            "note": peer.note,
        }

    def _table(self, shape):
        if shape not in self._tables:
            values, labels, level_counts = shape.table()
            path, content = self._folder / f"{len(self._tables)}.npz", io.BytesIO()
            np.savez(path, values=values, labels=labels, level_counts=level_counts)
            frame_of(values, labels, level_counts).with_columns(part=np.arange(shape.rows) % 10).write_parquet(content)
            self._tables[shape] = path, content.getvalue(), set(estimators(values, level_counts))
        return self._tables[shape]

    def _time(self, case, shape):
        server = self.server
        dataset = server.upload(self._table(shape)[1])
        request = {"dataset": dataset, "target": "y", **case.request}
        if "column" not in request.get("validation", {}):
            request["ignore"] = ["part"]

        def run():
            reply = server.post("/jobs", json=request)
            return None if reply.status_code == 422 else server.job(ok(reply)["id"], wait=3600)

        seconds, job = timed(run)
        if job is not None:
            assert job["status"] == "succeeded", job["error"]
            server.delete(f"/models/{job['model']}").raise_for_status()
        server.delete(f"/datasets/{dataset}").raise_for_status()
        return seconds, job

    def _time_peer(self, case, shape, job, patience):
        path, _, known = self._table(shape)
        if case.peer not in known:
            return Outcome(None, note="no peer")
        result = self.server.get(f"/jobs/{job['id']}/result", params={"format": "parquet"})
        tests = pl.read_parquet(result.content).group_by("repeat", "fold").agg("row").sort("repeat", "fold")["row"]
        folds = [(_trained_on(job, test.to_numpy(), shape.rows), test.to_numpy()) for test in tests]
        outcome = self._peer.validate(path, case.peer, folds, patience)
        if outcome.seconds and outcome.seconds < min(SECONDS_WORTH_ONE_RUN, patience):
            outcome = sorted([outcome, *(self._peer.validate(path, case.peer, folds, 60) for _ in range(2))])[1]
        return outcome


def _trained_on(job, test, rows):
    """The job stores only its test rows. These are as many as it trained and calibrated on."""
    validation, others = job["request"]["validation"]["name"], np.setdiff1d(np.arange(rows), test)
    if validation == "time_series":
        return others[others % 10 < (test % 10).min()]
    return np.resize(others, rows) if validation == "bootstrap_632" else others if len(others) else test


@contextmanager
def bench():
    with warm_server() as server, TemporaryDirectory() as folder, closing(Peer()) as peer:
        yield Bench(server, peer, Path(folder))
