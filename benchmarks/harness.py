"""What the benchmarks share."""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import make_classification

from tests.server import running_server
from tests.support import frame_of


def simulated(rows, columns=30, rare=0.05, seed=0):
    """Values that float32 holds exactly, so that every peer reads the same numbers, and their labels."""
    values, labels = make_classification(
        rows, columns, n_informative=columns * 2 // 5, weights=[1 - rare], flip_y=0.01, random_state=seed
    )
    return np.ascontiguousarray(values, np.float32).astype(np.float64), labels


def timed(work, runs=1):
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds)), result


@contextmanager
def warm_server(**settings):
    with tempfile.TemporaryDirectory() as folder, running_server(Path(folder), **settings) as server:
        dataset = server.upload(frame_of(*simulated(2000)))
        for _ in range(3):  # until both fitting processes have started
            server.train(dataset, recipe={"learner": "gradient_boosting"})
        yield server


def show(title, rows):
    style = {"tbl_formatting": "MARKDOWN", "tbl_hide_column_data_types": True, "tbl_hide_dataframe_shape": True}
    with pl.Config(**style, tbl_rows=-1, tbl_cols=-1, tbl_width_chars=250, fmt_str_lengths=80, float_precision=4):
        print(f"\n{title}\n\n{pl.DataFrame(rows, infer_schema_length=None)}", flush=True)
