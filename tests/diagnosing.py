"""Diagnoses in this process or on a server, and tables with planted troubles. The benchmarks use these too."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

from ballast.methods.run import Run
from ballast.training.diagnosis.against import check_against
from ballast.training.diagnosis.case import Case, Source
from ballast.training.diagnosis.pieces import conclude, measure_piece
from ballast.training.diagnosis.request import Diagnosis, pieces_of
from ballast.training.diagnosis.shift import judged, shift_of_classes, shift_of_rows
from tests.server import ok
from tests.support import frame_of, stored

SHIFTS = ("prior", "covariate", "concept", "rare_class")


def source_of(table):
    """Takes a data frame or a path."""
    with tempfile.NamedTemporaryFile() as file:
        if isinstance(table, pl.DataFrame):
            table.write_csv(file.name)
        read, cells = stored(table if isinstance(table, Path) else Path(file.name))
    return Source({column.name: column for column in read.columns}, lambda names: cells[list(names)])


def case_of(table, other=None, target="y", **request):
    against = {} if other is None else {"against": "other"}
    diagnosis = Diagnosis.model_validate({"dataset": "table", "target": target, **against, **request})
    case = Case(diagnosis, source_of(table), None if other is None else source_of(other))
    check_against(case)
    return case


def diagnose(table, other=None, **request):
    return report_of(case_of(table, other, **request))


def report_of(case):
    pieces = [measure_piece(case, number, lambda done: None) for number in range(len(pieces_of(case.diagnosis)))]
    return conclude(case, pieces)[0]


def diagnosed(server, **request):
    job = server.job(ok(server.post("/diagnoses", json=request))["id"], wait=3600)
    assert job["status"] == "succeeded", job["error"]
    return job


def shift_between(table, other=None, **request):
    case = case_of(table, other, **request)
    seed = case.diagnosis.seed
    return judged(shift_of_rows(case, Run((seed, 0))) | shift_of_classes(case, Run((seed, 1))))


def kinds_found(report):
    return [finding.kind for finding in report.findings]


def overlapping(share, rows=1100, seed=0):
    """Two squares, one with a tenth of the other's rows, that have this share of their area in common."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(rows) % 11 == 0).astype(int)
    values = rng.random((rows, 2))
    values[:, 0] += labels * (1 - share)
    return frame_of(values, labels)


def easy(rows=1100, seed=0):
    """Classes far apart along the diagonal, so that no column alone gives them away."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(rows) % 11 == 0).astype(int)
    return rng.normal(size=(rows, 6)) + 2.6 * labels[:, None], labels


def flipped(share, rows=1100, seed=0):
    """An easy table with this share of its labels changed, and the rows that were."""
    values, labels = easy(rows, seed)
    wrong = np.random.default_rng([seed, 1]).choice(rows, round(share * rows), replace=False)
    labels[wrong] = 1 - labels[wrong]
    return frame_of(values, labels), set(wrong.tolist())


def shifted(kind, rows=2000, seed=0):
    """Rows whose class follows x0 and x1, with one of `SHIFTS`, or a moved `border`, or None for no change."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(4 * rows, 4))
    values[:, 3] = rng.integers(4, size=len(values))
    values[:, 0] += 0.7 * (kind == "covariate")
    slope = -1.5 if kind == "concept" else 1.5
    margins = 2 * values[:, 0] + slope * values[:, 1] - (1.5 if kind == "border" else 3.5)
    labels = (rng.random(len(values)) < expit(margins)).astype(int)
    values[:, 2] += (kind == "rare_class") * labels * 0.8
    kept = np.flatnonzero((labels == 1) | (rng.random(len(values)) < (0.3 if kind == "prior" else 1)))[:rows]
    return frame_of(values[kept], labels[kept], [0, 0, 0, 4])


def random_split(frame, share, seed):
    first = np.random.default_rng(seed).random(len(frame)) < share
    return frame.filter(first), frame.filter(~first)
