"""What ten times the rows costs in time, and in the peak memory of all the server's processes together.

Name cases as arguments to run only those. Each size has a server of its own.
"""

import sys
from contextlib import suppress
from threading import Event, Thread

import psutil

from benchmarks.harness import show, timed, warm_server
from benchmarks.shapes import Shape
from tests.server import ok
from tests.support import frame_of

SIZES = 200_000, 2_000_000
TABLE = Shape(SIZES[1], 12, categories=3, blank=0.02)
RECIPES = {
    "naive_bayes": {"learner": "naive_bayes"},
    "logistic": {"learner": "logistic"},
    "cart": {"learner": "cart"},
    "c45": {"learner": "c45"},
    "random_forest of 10": {"learner": {"name": "random_forest", "trees": 10}},
    "gradient_boosting of 50": {"learner": {"name": "gradient_boosting", "trees": 50}},
    "random_over, naive_bayes": {"resampler": "random_over", "learner": "naive_bayes"},
    "smote, naive_bayes": {"resampler": "smote", "learner": "naive_bayes"},
    "under_bagging": {"ensemble": "under_bagging"},
    "rusboost of 10": {"ensemble": {"name": "rusboost", "members": 10}},
    "auto": {},
}


def measured(server, work):
    """The seconds, the peak of memory in MiB, and the result."""
    parent, ended, peaks = psutil.Process(server.process.pid), Event(), [0]
    processes = [parent, *parent.children(recursive=True)]

    def follow():
        while not ended.wait(0.02):
            with suppress(psutil.Error):
                peaks.append(sum(process.memory_info().rss for process in processes))

    (follower := Thread(target=follow)).start()
    seconds, result = timed(work)
    ended.set()
    follower.join()
    return seconds, max(peaks) / 2**20, result


def costs(rows, names):
    content, found = frame_of(*TABLE.table()).head(rows).write_csv().encode(), {}
    with warm_server() as server:
        uploads = [measured(server, lambda: server.upload(content)) for _ in range(3)]
        *found["upload"], dataset = sorted(uploads)[1]
        model = server.train(dataset, recipe=RECIPES["gradient_boosting of 50"], validation="holdout")["model"]
        table = {"dataset": dataset}
        calls = {
            "evaluate": lambda: ok(server.post("/evaluate", json=table | {"model": model})),
            "scoring job": lambda: server.job(ok(server.post("/scorings", json=table | {"model": model}))["id"], 600),
            "diagnosis": lambda: server.job(ok(server.post("/diagnoses", json=table | {"target": "y"}))["id"], 600),
        }
        calls |= {name: lambda own=own: server.train(dataset, recipe=own) for name, own in RECIPES.items()}
        for name in names or calls:
            *found[name], _ = measured(server, calls[name])
            print(rows, name, found[name], file=sys.stderr, flush=True)
    return found


def main(names):
    few, many = (costs(rows, names) for rows in SIZES)
    rows = [
        {
            "work": name,
            "seconds": few[name][0],
            "seconds at 10x": seconds,
            "times the time": seconds / few[name][0],
            "MiB": round(few[name][1]),
            "MiB at 10x": round(memory),
            "times the memory": memory / few[name][1],
        }
        for name, (seconds, memory) in many.items()
    ]
    show(f"From {SIZES[0]:,} rows to {SIZES[1]:,}", rows)


if __name__ == "__main__":
    main(sys.argv[1:])
