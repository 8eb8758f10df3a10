"""A scikit-learn forest's own trees as a frozen model, so that both sides of a timing do the same work."""

import numpy as np

from ballast.kernels.nodes import LEAF, NODE
from ballast.methods.learners.tree import Grown
from ballast.scoring.combine import weighted_mean


def frozen(forest):
    trees = [_frozen_tree(estimator.tree_) for estimator in forest.estimators_]
    return weighted_mean(trees, [1.0] * len(trees))


def _frozen_tree(tree):
    splits = np.flatnonzero(tree.children_left >= 0)
    # The children of split number i go to places 2i + 1 and 2i + 2.
    order = np.append(0, np.column_stack([tree.children_left[splits], tree.children_right[splits]]))
    nodes = np.zeros(tree.node_count, NODE)
    nodes["feature"], nodes["threshold"], nodes["blank"] = LEAF, tree.threshold, tree.missing_go_to_left == 0
    nodes["feature"][splits], nodes["branches"][splits] = tree.feature[splits], 2
    nodes["child"][splits] = 2 * np.arange(len(splits)) + 1
    class_weights = tree.value[:, 0] * tree.weighted_n_node_samples[:, None]
    return Grown(nodes[order], class_weights[order], np.zeros((0, 2), np.int32), np.array([0])).frozen()
