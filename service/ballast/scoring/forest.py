"""Any number of trees in flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ballast.arrays import Array, Floats, Ints
from ballast.kernels.descend import descend
from ballast.kernels.march import Packed, march, packed
from ballast.kernels.nodes import EVERY_BRANCH, LEAF, NODE
from ballast.kernels.sweep import Plan, sweep
from ballast.scoring.part import Part
from ballast.scoring.sweep_plan import plan_sweep

ROWS_WORTH_A_SWEEP = 16
"""Or a march. Fewer rows descend, which needs nothing prepared."""
FEATURES_A_TREE = 10
"""With more, turning a row into keys costs more than a march saves."""


@dataclass(frozen=True, eq=False)
class Forest(Part):
    """The sum of its trees' outputs. `kernels.nodes` explains the nodes; each tree's are contiguous."""

    kind = "forest"
    nodes: Array
    levels: Array
    weights: Array
    """The training weight that reached each node: by class, or in one column for a boosted tree."""
    values: Floats
    roots: Ints
    slots: Ints
    """The first output that each tree adds to."""
    outputs: int

    def __call__(self, rows: Floats) -> Floats:
        out = np.zeros((len(rows), self.outputs))
        is_batch = len(rows) >= ROWS_WORTH_A_SWEEP and len(self.roots) > 1 and self._takes_one_of_two_ways(rows)
        if is_batch and self.sweep_plan is not None:
            sweep(rows, self.sweep_plan, self.slots, out)
        elif is_batch and rows.shape[1] <= FEATURES_A_TREE * len(self.roots) and self.packed is not None:
            march(rows, self.packed, self.roots, self.slots, self.values, out)
        else:
            descend(rows, self.roots, self.slots, self.nodes, self.levels, self.weights, self.values, out)
        return out

    def _takes_one_of_two_ways(self, rows: Floats) -> bool:
        for_blanks, for_values = self._is_two_way
        return for_blanks or (for_values and not np.isnan(rows).any())

    @cached_property
    def _is_two_way(self) -> tuple[bool, bool]:
        """Whether every split sends a row down just one of two branches: even with blanks, and with none."""
        nodes = self.nodes
        if nodes["branches"].max() > 2:
            return False, False
        sharing = nodes["blank"] == EVERY_BRANCH
        return not sharing.any(), not nodes["count"][sharing].any()

    @cached_property
    def sweep_plan(self) -> Plan | None:
        return plan_sweep(self.nodes, self.levels, self.values, self.roots)

    @cached_property
    def packed(self) -> Packed | None:
        return packed(self.nodes, self.levels)


def joined(forests: Sequence[Forest], scales: Sequence[float], first_slots: Sequence[int]) -> Forest:
    """One forest that adds each forest's outputs, times its scale, from its first slot on."""
    sizes = np.array([(len(own.nodes), len(own.levels), len(own.values), len(own.roots)) for own in forests])
    node_counts, _, value_counts, tree_counts = sizes.T
    firsts = (np.cumsum(sizes, axis=0) - sizes).astype(np.int32)
    nodes = np.concatenate([forest.nodes.view(np.uint8) for forest in forests]).view(NODE)
    first_node, first_level, first_value = (own.repeat(node_counts) for own in firsts.T[:3])
    nodes["child"] += first_node
    nodes["start"] += np.where(nodes["feature"] == LEAF, first_value, first_level)
    return Forest(
        nodes=nodes,
        levels=np.concatenate([forest.levels for forest in forests]),
        weights=np.concatenate([forest.weights for forest in forests]),
        values=np.concatenate([forest.values for forest in forests]) * np.repeat(scales, value_counts)[:, None],
        roots=np.concatenate([forest.roots for forest in forests]) + firsts[:, 0].repeat(tree_counts),
        slots=np.concatenate([forest.slots for forest in forests]) + np.repeat(first_slots, tree_counts),
        outputs=max(forest.outputs + first for forest, first in zip(forests, first_slots, strict=True)),
    )
