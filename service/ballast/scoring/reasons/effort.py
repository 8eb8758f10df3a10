"""The time that scoring takes, from a part's shape alone, so that what is planned by it is the same on any machine."""

from dataclasses import fields

import numpy as np

from ballast.scoring.curves import Curves
from ballast.scoring.forest import Forest
from ballast.scoring.linear import Linear
from ballast.scoring.neighbours import NeighbourVote
from ballast.scoring.network import Network
from ballast.scoring.normal import NormalEvidence
from ballast.scoring.part import Part
from ballast.scoring.support_vectors import SupportVectors


def scoring_seconds(part: Part) -> float:
    """Roughly, for a row of a large batch."""
    values = (getattr(part, field.name) for field in fields(part))
    inner = (own for value in values for own in (value if isinstance(value, list) else [value]))
    return 1e-9 * _nanoseconds(part) + sum(scoring_seconds(own) for own in inner if isinstance(own, Part))


def _nanoseconds(part: Part) -> float:
    match part:
        case Forest():
            return 2 * len(part.roots) * float(np.log2(len(part.nodes) / len(part.roots)))
        case Linear() | Curves():
            return len(part.categorical) * (5 + len(part.intercept) / 2)
        case NormalEvidence():
            return 3 * part.means.size
        case Network():
            return sum(own.size / 3 + 10 * len(own) for own in part.weights)
        case NeighbourVote():
            return 500 + part.tiles.size / 20
        case SupportVectors():
            return part.amounts.size / 5 + 5 * len(part.labels)
    return 30 + 30 * np.size(getattr(part, "pairs", ())) + 30 * len(getattr(part, "cuts", ()))
