"""Learners, resamplers and ensembles on 30 numbers at stated sizes.

Name methods as arguments to run only those.
"""

import sys

from benchmarks.harness import show, timed
from benchmarks.methods import bench
from benchmarks.peers.estimators import SAMPLERS
from benchmarks.shapes import Shape
from tests.support import frame_of

LEARNERS = "cart", "random_forest", "extra_trees", "knn", "gradient_boosting", "mlp", "linear svm", "logistic"
ENSEMBLES = "under_bagging", "balanced_random_forest", "easy_ensemble", "rusboost"
ROWS = {
    **dict.fromkeys([*LEARNERS, "naive_bayes", "bagging of random_under"], (50_000,)),
    "svm": (30_000,),
    "bagging of smote": (20_000,),
    **dict.fromkeys([*ENSEMBLES, *SAMPLERS], (5000, 100_000)),
    **dict.fromkeys(["cnn", "svm_smote"], (5000,)),
}


def patience(ours, goal):
    """Half a minute, or what it takes to show the goal, and at least a ratio of 3."""
    return max(30, 1.1 * max(goal, 3) * ours)


def first_prediction(server, label, recipe):
    dataset = server.upload(frame_of(*Shape(1000, 30).table()))
    row = server.rows(dataset, limit=1)
    seconds, _ = timed(lambda: server.predict(server.train(dataset, recipe=recipe)["model"], row), runs=5)
    return {"recipe": label, "seconds": seconds}


def main(names):
    with bench() as own:
        recipes = {"default": {}, "smote, random_forest": {"resampler": "smote", "learner": "random_forest"}}
        small = [first_prediction(own.server, *case) for case in recipes.items()]
        show("1,000 rows, from submission to a first prediction", small)
        jobs = [
            {"method": name, "rows": rows, **own.compare(name, Shape(rows, 30), patience)}
            for name in names or ROWS
            for rows in ROWS[name]
        ]
        show("Jobs of five folds", jobs)


if __name__ == "__main__":
    main(sys.argv[1:])
