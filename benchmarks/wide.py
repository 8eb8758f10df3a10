"""Every method and every route through HTTP, on tables of six shapes, beside its peer; the worst ratio first.

Name methods, shapes or `routes` as arguments to run only those.
"""

import sys

from benchmarks.harness import show
from benchmarks.methods import bench
from benchmarks.routes import compare_routes
from benchmarks.shapes import SHAPES

LEAST_PATIENCE, MOST_PATIENCE = 1.0, 12.0


def patience(ours, goal):
    """Long enough to show that the goal is met. Some peers would need hours."""
    return max(LEAST_PATIENCE, 1.1 * ours, min(1.2 * goal * ours, MOST_PATIENCE))


def worst_first(rows):
    return sorted(rows, key=lambda row: (row["ratio"] is None, row["ratio"] or -row["seconds"]))


def main(words):
    with bench() as own:
        if unknown := set(words) - {*own.cases, *SHAPES, "routes"}:
            sys.exit(f"There is no method or shape named {', '.join(sorted(unknown))}.")
        shapes = [name for name in SHAPES if name in words] or list(SHAPES)
        named = [name for name in [*own.cases, "routes"] if name in words] or [*own.cases, "routes"]
        jobs = []
        for name in [name for name in named if name != "routes"]:
            for shape in shapes:
                if (figures := own.compare(name, SHAPES[shape], patience)) is not None:
                    jobs.append({"method": name, "shape": shape, **figures})
                    print(jobs[-1], file=sys.stderr, flush=True)
        if jobs:
            show("Jobs", worst_first(jobs))
        if "routes" in named:
            routes = [{"shape": shape, **row} for shape in shapes for row in compare_routes(own.server, SHAPES[shape])]
            show("Routes", worst_first(routes))


if __name__ == "__main__":
    main(sys.argv[1:])
