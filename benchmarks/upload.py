"""Uploading a file, beside the fastest ordinary reader of its format and polars' write_parquet."""

import argparse
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from python_calamine import CalamineWorkbook
from scipy.io import arff

from ballast.tables.reading import store_table
from benchmarks.harness import show, timed, warm_server
from tests.server import ok

MB = 10**6
RUNS = 3
ROWS_A_BLOCK = 20_000


def floats(rng, rows):
    return pl.DataFrame(rng.normal(size=(len(rows), 30)))


def short_integers(rng, rows):
    return pl.DataFrame(rng.poisson(1.5, (len(rows), 30)))


def mixed(rng, rows):
    size = len(rows)
    seen = pl.from_epoch(pl.Series(rng.integers(1_600_000_000, 1_700_000_000, size)))
    return pl.DataFrame(
        {
            "id": rows,
            "customer": "cust-" + pl.Series(rng.integers(0, 10**9, size)).cast(pl.String),
            "seen": seen.dt.strftime("%Y-%m-%d %H:%M:%S"),
            "amount": rng.lognormal(3, 1, size).round(2),
            "score": rng.normal(size=size),
            "visits": rng.integers(0, 1000, size),
            "town": rng.choice(["Oslo", "Rome", "New York", "Paris, TX"], size),
            "paid": rng.choice(["yes", "no"], size),
            "fraud": rng.binomial(1, 0.02, size),
        }
    )


def write_table(path, shape, size):
    """Returns the count of rows."""
    rng, rows = np.random.default_rng(0), 0
    with path.open("wb") as file:
        while file.tell() < size:
            file.write(shape(rng, np.arange(rows, rows + ROWS_A_BLOCK)).write_csv(include_header=not rows).encode())
            rows += ROWS_A_BLOCK
    return rows


def resident_bytes(root):
    total = 0
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


@contextmanager
def memory_samples(server):
    """The resident bytes of the server and its children, the first taken at rest."""
    root, done = psutil.Process(server.process.pid), threading.Event()
    samples = [resident_bytes(root)]

    def sample():
        while not done.wait(0.05):
            samples.append(resident_bytes(root))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()


def upload(server, path):
    with path.open("rb") as file:
        return ok(server.post("/datasets", files={"file": file}))


def measure(shape, megabytes):
    """On a server of its own, so that memory kept from one upload does not hide the next one's."""
    with tempfile.TemporaryDirectory() as name, warm_server() as server:
        path = Path(name) / "table.csv"
        write_table(path, shape, MB)
        upload(server, path)
        rows = write_table(path, shape, megabytes * MB)
        with memory_samples(server) as samples:
            seconds, dataset = timed(lambda: upload(server, path), RUNS)
        assert dataset["rows"] == rows
        peer, _ = timed(lambda: pl.read_csv(path).write_parquet(path.with_suffix(".parquet")), RUNS)
        return {
            "table": shape.__name__.replace("_", " "),
            "MB": round(path.stat().st_size / MB),
            "Ballast s": seconds,
            "polars s": peer,
            "ratio": seconds / peer,
            "peak memory / file": (max(samples) - samples[0]) / path.stat().st_size,
        }


def write_arff(frame, path):
    attributes = "".join(f"@attribute {name} numeric\n" for name in frame.columns)
    path.write_text(f"@relation table\n{attributes}@data\n{frame.write_csv(include_header=False)}")


def read_sheet(path):
    with path.open("rb") as file:
        names, *rows = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0, load_merged_cells=False).to_python()
    return pl.DataFrame(rows, names, orient="row")


WRITERS_AND_PEERS = {
    "csv": (pl.DataFrame.write_csv, pl.read_csv),
    "parquet": (pl.DataFrame.write_parquet, pl.read_parquet),
    "json": (pl.DataFrame.write_json, pl.read_json),
    "jsonl": (pl.DataFrame.write_ndjson, pl.read_ndjson),
    "xlsx": (pl.DataFrame.write_excel, read_sheet),
    "arff": (write_arff, lambda path: pl.DataFrame(arff.loadarff(path)[0])),
}


def other_tables(rng):
    def numbers(rows, columns, blank=0.0):
        values = np.where(rng.random((rows, columns)) < blank, np.nan, rng.normal(size=(rows, columns)).round(4))
        return pl.DataFrame(values, [f"x{place}" for place in range(columns)], orient="row").fill_nan(None)

    levels = {f"c{place}": pl.Series(rng.integers(0, 3 + place**2, 100_000)).cast(pl.String) for place in range(30)}
    yield "small", "csv", numbers(1000, 30)
    yield "wide", "csv", numbers(2000, 2000)
    yield "tall", "csv", numbers(2_000_000, 4)
    yield "categories", "csv", pl.DataFrame({name: "Level " + own for name, own in levels.items()})
    yield "70% blank", "csv", numbers(200_000, 30, 0.7)
    yield "numbers", "arff", numbers(30_000, 30)
    for form, rows in (("parquet", 200_000), ("json", 100_000), ("jsonl", 100_000), ("xlsx", 20_000)):
        yield "mixed", form, mixed(rng, np.arange(rows))


def measure_in_process(table, form, frame):
    write, read = WRITERS_AND_PEERS[form]
    with tempfile.TemporaryDirectory() as name:
        path, stored = Path(name) / f"table.{form}", Path(name) / "stored"
        write(frame, path)
        seconds, _ = timed(lambda: store_table(path, stored), RUNS)
        peer, _ = timed(lambda: read(path).write_parquet(stored), RUNS)
    shape = f"{frame.height:,} by {frame.width:,}"
    return {
        "table": table,
        "format": form,
        "shape": shape,
        "Ballast s": seconds,
        "peer s": peer,
        "ratio": seconds / peer,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", nargs="*", type=int, default=[100, 1000], help="the sizes of CSV file to try")
    parser.add_argument("--shapes", action="store_true", help="instead, time other shapes and formats in process")
    given = parser.parse_args()
    if given.shapes:
        show("In process", [measure_in_process(*own) for own in other_tables(np.random.default_rng(0))])
        return
    for megabytes in given.megabytes:
        results = [measure(own, megabytes) for own in (floats, mixed, short_integers)]
        show(f"A CSV file of {megabytes} MB, through HTTP", results)


if __name__ == "__main__":
    main()
