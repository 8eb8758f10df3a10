"""From `ballast serve` to the reply to a first prediction, on a data folder that already holds a default model."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import show, simulated
from tests.server import running_server
from tests.support import frame_of


def main():
    table, starts = frame_of(*simulated(5000)), []
    with TemporaryDirectory() as folder:
        with running_server(Path(folder)) as server:
            dataset = server.upload(table)
            model = server.train(dataset)["model"]
        for _ in range(3):
            began = time.perf_counter()
            with running_server(Path(folder)) as server:
                server.predict(model, table.head(1).to_dicts())
                predicted = time.perf_counter() - began
                server.train(dataset, recipe={"learner": "naive_bayes"})
                starts.append((predicted, time.perf_counter() - began))
    prediction, job = np.median(starts, axis=0)
    show("Seconds from the start", [{"to a first prediction": prediction, "to the end of a first, small job": job}])


if __name__ == "__main__":
    main()
