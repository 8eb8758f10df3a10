"""The peers' side of a job: the folds' fits and the final one, from arrays, on two warm one-thread processes.

That keeps both cores as busy as they can be. It does not read a table, calibrate, report or store a model.
"""

import multiprocessing
import os
import time
import warnings
from functools import cache
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from benchmarks.peers.estimators import estimators

CORES = 2


class Outcome(NamedTuple):
    seconds: float | None
    roc_auc: float | None = None
    note: str = ""


@cache
def _table(path):
    with np.load(path) as table:
        return table["values"], table["labels"], estimators(table["values"], table["level_counts"])


def _fit(path, name, train, test):
    values, labels, known = _table(path)
    with warnings.catch_warnings(action="ignore"):
        np.random.seed(len(train))  # noqa: NPY002  (what an estimator with no seed of its own draws from)
        model = clone(known[name]).fit(values[train], labels[train])
        if not len(test):
            return None
        method = next(filter(None, (getattr(model, own, None) for own in ("predict_proba", "decision_function"))), None)
        scores = method(values[test]) if method else np.eye(labels.max() + 1)[model.predict(values[test])]
    truth, scores = labels[test], scores.reshape(len(test), -1)
    if not np.ptp(truth):
        return None
    if labels.max() == 1:
        return roc_auc_score(truth, scores[:, -1])
    by_class = dict(zip(model.classes_, scores.T, strict=True))  # a resampler may have removed a class
    return np.mean([roc_auc_score(truth == label, by_class.get(label, 0 * truth)) for label in np.unique(truth)])


class Peer:
    def __init__(self):
        os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload([__name__, "benchmarks.methods"])
        self._start()

    def _start(self):
        """Waits for the processes, whose imports would otherwise take the cores from whatever is timed next."""
        ready = self._context.Barrier(CORES + 1)
        self._pool = self._context.Pool(CORES, ready.wait)
        ready.wait()

    def validate(self, path, name, folds, patience):
        """`folds` are pairs of rows to train on and to test. The work is stopped after `patience` seconds."""
        few = np.arange(200)
        self._pool.starmap(_fit, [(path, "naive_bayes", few, few)] * 2 * CORES, chunksize=1)
        every = np.arange(len(_table(path)[1]))
        began = time.perf_counter()
        work = self._pool.starmap_async(_fit, [(path, name, *fold) for fold in [(every, every[:0]), *folds]], 1)
        try:
            areas = [area for area in work.get(patience) if area is not None]
        except multiprocessing.TimeoutError:
            self.close()
            self._start()
            return Outcome(patience, note="peer stopped: the ratio is at least this")
        except (ValueError, RuntimeError):
            return Outcome(None, note="peer failed")
        return Outcome(time.perf_counter() - began, float(np.mean(areas)) if areas else None)

    def close(self):
        self._pool.terminate()
        self._pool.join()
