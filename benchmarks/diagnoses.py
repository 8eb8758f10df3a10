"""What diagnoses find, how often they cry wolf, and how long they take.

python -m benchmarks.diagnoses DATA_FOLDER [disturbance planted shifts masked false_alarms scale speed]
"""

import sys
from functools import partial
from pathlib import Path
from time import process_time

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from ballast.training.diagnosis.kinds import kinds
from benchmarks.harness import show, timed, warm_server
from tests.diagnosing import (
    SHIFTS,
    case_of,
    diagnose,
    diagnosed,
    easy,
    flipped,
    kinds_found,
    overlapping,
    random_split,
    report_of,
    shift_between,
    shifted,
)
from tests.support import frame_of, run

TABLES, PAIRS, SPLITS = 10, 20, 100


def disturbance(folder):
    rows = []
    for name in (f"{shape}-{size}" for shape in ("03subcl5", "04clover5z", "paw02a") for size in ("600-5", "800-7")):
        rows.append({"set": name})
        for level in (0, 30, 50, 60, 70):
            case = case_of(folder / f"keel/noisy/{name}-{level}-BI.dat", target="class")
            rows[-1][str(level)] = kinds(case, run())[case.classes[case.rare]].unsafe
    show("The rare class's unsafe share, by disturbance", rows)


def planted(folder):
    tables = {"easy": lambda seed: (frame_of(*easy(seed=seed)), None)}
    for share in (0, 0.25, 0.5, 0.75, 1):
        tables[f"overlap {share:.0%}"] = lambda seed, share=share: (overlapping(share, seed=seed), None)
    tables |= {f"flipped {share:.0%}": partial(flipped, share) for share in (0.01, 0.05)}
    rows = []
    for name, make in tables.items():
        made = [make(seed=seed) for seed in range(TABLES)]
        reports = [diagnose(frame) for frame, _ in made]
        row = {"table": name, "unsafe": np.mean([report.kinds["c1"].unsafe for report in reports])}
        row["any"] = sum(bool(report.findings) for report in reports)
        row |= {kind: sum(kind in kinds_found(report) for report in reports) for kind in ("leak", "overlap", "noise")}
        if made[0][1]:
            doubted = [{own.row for each in report.mislabelled.values() for own in each.suspects} for report in reports]
            hits = sum(len(suspects & wrong) for suspects, (_, wrong) in zip(doubted, made, strict=True))
            row |= {"precision": hits / sum(map(len, doubted)), "recall": hits / TABLES / len(made[0][1])}
        rows.append(row)
    show(f"Findings in {TABLES} tables of 1,100 rows", rows)


def shifts(folder):
    rows = []
    for size, pairs in ((2000, PAIRS), (20_000, PAIRS // 4)):
        for kind in (*SHIFTS, "border"):
            found = [
                shift_between(shifted(None, size, seed), shifted(kind, size, seed + pairs)) for seed in range(pairs)
            ]
            counts = {alarm: sum(f"{alarm}_shift" in shift.alarms for shift in found) for alarm in SHIFTS}
            rows.append({"planted": kind, "rows": size, "pairs": pairs, **counts})
    show("Alarms by planted shift", rows)


def masked(folder):
    rows = []
    for column, kind in (("x2", None), ("x2", "prior"), ("x2", "concept"), ("x0", None)):
        later = (shifted(kind, seed=seed + PAIRS).with_columns(pl.col(column) + 50) for seed in range(PAIRS))
        found = [shift_between(shifted(None, seed=seed), table) for seed, table in enumerate(later)]
        counts = {alarm: sum(f"{alarm}_shift" in shift.alarms for shift in found) for alarm in SHIFTS}
        rows.append(
            {"moved": column, "planted": kind, "set aside": sum(bool(own.set_aside) for own in found), **counts}
        )
    show(f"Alarms in {PAIRS} pairs with a wholly shifted column: x0 tells the class, and x2 does not", rows)


def false_alarms(folder):
    def read(file, target):
        return pl.read_csv(folder / "business" / file, infer_schema_length=None).rename({target: "y"})

    tables = {
        "simulated, 400 rows": (shifted(None, 400), 0.5, 1),
        "the same, each row then copied 3 times": (shifted(None, 400), 0.5, 3),
        "hmeq": (read("hmeq.csv", "BAD"), 0.5, 1),
        "carclaims, first 3,000 rows": (read("carclaims.csv", "FraudFound").head(3000), 0.8, 1),
    }
    rows = []
    for name, (frame, share, copies) in tables.items():
        pairs = ([pl.concat([side] * copies) for side in random_split(frame, share, seed)] for seed in range(SPLITS))
        alarms = sum(bool(shift_between(*pair, seed=seed).alarms) for seed, pair in enumerate(pairs))
        rows.append({"table": name, "first side": share, "splits with an alarm": alarms})
    show(f"False alarms in {SPLITS} random splits, at a stated rate of 5%", rows)


def _simulated(rows, columns, classes, categories):
    """Classes of falling sizes that differ in the first 8 columns, and a column of times."""
    rng, shares = np.random.default_rng(0), np.array([0.97, 0.03]) if classes == 2 else 1 / np.arange(1, classes + 1)
    labels = rng.choice(classes, rows, p=shares / shares.sum())
    centres = 0.8 * rng.normal(size=(classes, columns)) * (np.arange(columns) < 8)
    frame = pl.DataFrame(rng.normal(size=(rows, columns)) + centres[labels]).select(pl.all().round(3))
    levels = (pl.format("level {}", (pl.col(name) * 4).round()).alias(name) for name in frame.columns[:categories])
    return frame.with_columns(*levels, y=pl.format("c{}", pl.Series(labels)), time=rng.random(rows).round(5))


def scale(folder):
    shapes = [(rows, 12, 2, 0) for rows in (2000, 20_000, 200_000, 2_000_000)]
    shapes += [(20_000, 500, 2, 0), (20_000, 30, 50, 0), (20_000, 40, 2, 36)]
    rows = []
    with threadpool_limits(1):  # as in a worker
        for shape in [(2000, 12, 2, 3), (2000, 12, 12, 3), *shapes]:
            case, began = case_of(_simulated(*shape), against={"column": "time"}), process_time()
            report_of(case)
            rows.append(dict(zip(("rows", "columns", "classes", "categories"), shape, strict=True)))
            rows[-1]["seconds"] = process_time() - began
    show("Processor time of a diagnosis between periods, after two to warm up", rows[2:])


def speed(folder):
    claims, payments, rows = "carclaims.csv", "handbook_transactions_simulated.parquet", []
    with warm_server() as server:
        datasets = {file: server.upload(folder / "business" / file) for file in (claims, payments)}
        for file, target, request in (
            (claims, "FraudFound", {}),
            (claims, "FraudFound", {"against": {"column": "Year"}, "picture": "evolved"}),
            (payments, "TX_FRAUD", {}),
            (payments, "TX_FRAUD", {"against": {"column": "TX_DATETIME"}, "ignore": ["TX_FRAUD_SCENARIO"]}),
        ):
            seconds, job = timed(partial(diagnosed, server, dataset=datasets[file], target=target, **request))
            found = ", ".join(finding["kind"] for finding in job["report"]["findings"])
            rows.append({"table": file, "request": ", ".join(request), "seconds": seconds, "findings": found})
    show("From the request to the report, with 2 workers", rows)


if __name__ == "__main__":
    for part in (disturbance, planted, shifts, masked, false_alarms, scale, speed):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(Path(sys.argv[1]))
