"""Rows as points in a plane, with the rough-set quality of approximation (Moreno-Torres and Herrera 2010)."""

from typing import Any

import numpy as np

from ballast.arrays import Bools, Floats, Ints
from ballast.kernels.rough_sets import in_lower_approximation
from ballast.methods.run import Run
from ballast.methods.sample import Pool, Sample
from ballast.methods.thinning import thin
from ballast.scoring.features import Features
from ballast.training.diagnosis.against import Pairing
from ballast.training.diagnosis.case import Case
from ballast.training.diagnosis.evolution import branches, evaluate, evolve, written
from ballast.training.diagnosis.probe import best_columns
from ballast.training.diagnosis.reports import Picture, Plot, Point
from ballast.training.diagnosis.sides import sides_of
from ballast.training.diagnosis.terms import Term, terms_of

MOST_POINTS = 1000
MOST_PROJECTED_FEATURES, MOST_EVOLVED_FEATURES = 300, 20
NEIGHBOURS_IF_EVEN = 8
LONGEST_REACH = 0.2


def picture(case: Case, run: Run) -> Picture:
    pairing, places = _plotted(case, run)
    values, labels, first = pairing.values[places], pairing.labels[places], pairing.sides[places] == 0
    evolved, formulas = case.diagnosis.picture == "evolved", None
    most = MOST_EVOLVED_FEATURES if evolved else MOST_PROJECTED_FEATURES
    telling = _most_telling(pairing.encoder.features, values[first], labels[first], pairing.classes, most)
    terms = list(terms_of(pairing, places, telling, case.rare if evolved else None))
    matrix = np.array([term.values for term in terms])
    used: list[Term] = []
    if evolved:
        own, spelt = labels[first], [term.name for term in terms]
        pair = evolve(matrix[:, first], lambda x, y: _certain(x, y, own, np.ptp(x), np.ptp(y)).mean(), run)
        x, y = (evaluate(formula, matrix) for formula in pair)
        formulas = written(pair[0], spelt), written(pair[1], spelt)
        used = [terms[branch] for formula in pair for branch in branches(formula) if isinstance(branch, int)]
    else:
        x, y = _principal_components(matrix.T, first)
    names: list[Any] = ["dataset", "against"] if pairing.split is None else ["earlier", "later"]
    ranges, plots = (np.ptp(x[first]), np.ptp(y[first])), []
    for name, side in zip(names, (first, ~first), strict=True):
        if side.any():
            certain = _certain(x[side], y[side], labels[side], *ranges)
            plots.append(_plot(name, pairing, places[side], x[side], y[side], certain))
    return Picture(
        method=case.diagnosis.picture,
        formulas=formulas,
        scales={term.column: term.scale for term in used if term.scale},
        evidence={term.name: term.evidence for term in used if term.evidence},
        plots=plots,
    )


def _plotted(case: Case, run: Run) -> tuple[Pairing, Ints]:
    if case.diagnosis.against is None:
        sample = case.sample
        sides = np.zeros(len(sample), np.int64)
        pairing = Pairing(
            case.problem.encoder, sample.pool.values, sides, sample.labels, case.classes, sample.origins, []
        )
    else:
        pairing = sides_of(case).pairing
    by_side = [np.flatnonzero(pairing.sides == side) for side in (0, 1)]
    if max(map(len, by_side)) > MOST_POINTS:
        run.warn(f"The picture: at most {MOST_POINTS:,} points a plot, with the largest classes thinned.")
    kept = [own[thin(np.maximum(pairing.labels[own], 0), MOST_POINTS, run.rng)[0]] for own in by_side]
    return pairing, np.concatenate(kept)


def _most_telling(features: Features, values: Floats, labels: Ints, classes: list[str], most: int) -> Ints:
    rows = np.arange(len(labels))
    sample = Sample(
        Pool(features, values, rows, rows, None, labels), rows, labels, np.ones(len(rows)), (*classes,), None
    )
    return best_columns(sample, most)


def _principal_components(matrix: Floats, first: Bools) -> Floats:
    """Those of the first plot's points."""
    centred = matrix - matrix[first].mean(axis=0)
    axes = np.linalg.svd(centred[first], full_matrices=False)[2][:2]
    axes *= np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1, keepdims=True), axis=1))
    return np.pad(axes @ centred.T, ((0, 2 - len(axes)), (0, 0)))


def _certain(x: Floats, y: Floats, labels: Ints, width: float, height: float) -> Bools:
    """The reach shrinks as points are added, so that plots of different sizes can be compared."""
    reach = min(np.sqrt(NEIGHBOURS_IF_EVEN / len(labels)) / 2, LONGEST_REACH)
    return in_lower_approximation(x / (width or 1), y / (height or 1), labels, float(reach))


def _plot(name: Any, pairing: Pairing, places: Ints, x: Floats, y: Floats, certain: Bools) -> Plot:
    labels, classes = pairing.labels[places], [*pairing.classes, None]
    return Plot(
        name=name,
        quality=certain.mean() if labels[0] >= 0 else None,
        quality_by_class={classes[label]: certain[labels == label].mean() for label in np.unique(labels[labels >= 0])},
        points=[
            Point(row=row, label=classes[label], x=across, y=up)
            for row, label, across, up in zip(pairing.origins[places], labels, x, y, strict=True)
        ],
    )
