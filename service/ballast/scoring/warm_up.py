"""Load the scoring kernels, compiling them on a first start, so that no request has to wait for that."""

import numpy as np
import polars as pl

from ballast.kernels import history
from ballast.kernels.neighbours import tiled
from ballast.kernels.nodes import LEAF, NODE
from ballast.scoring.aggregation import PairwiseCoupling
from ballast.scoring.calibrators import Sigmoid
from ballast.scoring.combine import Softmax, weighted_mean
from ballast.scoring.curves import Curves
from ballast.scoring.forest import ROWS_WORTH_A_SWEEP, Forest
from ballast.scoring.linear import Linear
from ballast.scoring.neighbours import NeighbourVote
from ballast.scoring.network import Network
from ballast.scoring.normal import NormalEvidence
from ballast.scoring.reasons.addends import Addend
from ballast.scoring.reasons.additive import terms as terms_of
from ballast.scoring.reasons.trees import Trees
from ballast.scoring.space import Space
from ballast.scoring.support_vectors import SupportVectors
from ballast.scoring.sweep_plan import FEWEST_TREES
from ballast.scoring.terms import Terms
from ballast.tables.distinct import distinct


def warm_up() -> None:
    first = np.array([0])
    nodes = np.array([(0.0, 0, 1, 2, 0, 0, 0), (0.0, LEAF, 0, 0, 0, 0, 0), (0.0, LEAF, 0, 0, 0, 1, 0)], NODE)
    stump = Forest(nodes, np.zeros((0, 2), np.int32), np.ones((3, 2), np.float32), np.eye(2), first, first, 2)
    line = Linear(np.array([False]), np.zeros(1), np.ones(1), np.array([0, 2]), np.eye(2), np.zeros(2))
    forest = weighted_mean([stump] * FEWEST_TREES, [1.0] * FEWEST_TREES)
    pair, one, cell = np.array([[0, 1]]), np.ones(1), np.ones((1, 1))
    space = Space(first, one, one, first[:0], first[:0], np.zeros(0, bool))
    terms = Terms(line.categorical, one, one, line.starts, np.zeros(2, np.int32))
    curves = Curves(line.categorical, line.starts, np.zeros(2), line.effects, line.intercept)
    terms_of(curves, cell)
    _look_back()
    distinct(pl.Series(["a"]))
    Trees(Addend(stump, first, np.eye(2)), stump, 1)(cell, first)
    for part in (
        forest,
        weighted_mean([stump] * 2, [1.0] * 2),  # too few trees for a sweep, so they march
        Softmax(curves, 2),
        PairwiseCoupling(Softmax(line, 2), pair, 2),
        Softmax(NormalEvidence(line, first, np.ones((2, 1)), np.ones((2, 1))), 2),
        Softmax(Network(line, "linear", [np.eye(2)], [np.zeros(2)]), 2),
        Softmax(SupportVectors(terms, *terms.cells(cell), first, cell, pair, one, "gaussian", 1.0, 0.0, 1), 2),
        NeighbourVote(space, tiled(*space.coordinates(cell)), first, one, 2, 1, 1.0, False, False),
    ):
        for rows in (1, ROWS_WORTH_A_SWEEP):
            Sigmoid(1.0, 1.0, np.zeros(2))(part(np.zeros((rows, 1))))


def _look_back() -> None:
    first, spans, out = np.array([0]), np.array([0, history.NO_DELAY, 1]), np.empty((1, 2))
    events, ledger = history.as_events(first, first[:, None], np.ones(1), first), np.zeros(2, history.ENTRY)
    history.replay(events, first, first, first + 1, 0, spans, out, 0)
    history.look_back(ledger, history.amend(ledger, 1, events, 0), events, first, 0, spans, out, 0)
