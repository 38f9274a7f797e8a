"""One or more trees, as a table of nodes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Final

import numpy as np

from ..arrays import Array
from .impurity import divisor, impurity_of, prediction_of, weight_of
from .router import Router
from .strategy import Strategy

DEEPEST: Final = 30


@dataclass(frozen=True, eq=False)
class Forest:
    """Each array has an element for each node, in order of tree and then of place."""

    tree: Array
    place: Array
    """1 for a root. The children of place n are at 2n and 2n + 1."""
    stats: Array
    weight: Array
    impurity: Array
    prediction: Array
    feature: Array
    """-1 for a leaf."""
    gain: Array
    threshold: Array
    """Values up to it go left. NaN for a leaf, and for a split on categories."""
    arity: Array
    """How many categories the feature has, or 0."""
    members: Array
    """A bit for each category, set if it goes left, and then one for values that are none."""

    @staticmethod
    def of_leaves(
        strategy: Strategy, tree: Array, place: Array, stats: Array, member_bytes: int
    ) -> Forest:
        """Nodes that are not split, from a column of `stats` for each."""
        count, weight = len(tree), weight_of(strategy, stats)
        return Forest(
            tree,
            place,
            stats.T.copy(),
            weight,
            impurity_of(strategy, stats, weight),
            prediction_of(strategy, stats),
            feature=np.full(count, -1),
            gain=np.zeros(count),
            threshold=np.full(count, np.nan),
            arity=np.zeros(count, np.int32),
            members=np.zeros((count, member_bytes), np.uint8),
        )

    @staticmethod
    def joined(parts: Sequence[Forest]) -> Forest:
        """The nodes of all the parts, in order."""
        columns = zip(*(part.columns().values() for part in parts), strict=True)
        forest = Forest(*map(np.concatenate, columns))
        return forest.select(np.argsort(forest._keys(forest.place), kind="stable"))

    def columns(self) -> dict[str, Array]:
        """The arrays, by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def select(self, nodes: Array) -> Forest:
        """A copy of some nodes."""
        return Forest(*(column[nodes] for column in self.columns().values()))

    def numbered(self, tree: int) -> Forest:
        """The nodes of one tree, under another number."""
        return replace(self, tree=np.full_like(self.tree, tree))

    def each_tree(self) -> list[Forest]:
        """Each tree as a forest of its own."""
        runs = np.split(np.arange(len(self.tree)), self.roots[1:])
        return [self.select(nodes).numbered(0) for nodes in runs]

    @cached_property
    def roots(self) -> Array:
        return np.flatnonzero(self.place == 1)

    @cached_property
    def level(self) -> Array:
        """How far each node is from its root."""
        level: Array = np.frexp(self.place)[1] - 1
        return level

    def _keys(self, place: Array) -> Array:
        keys: Array = (self.tree << DEEPEST + 2) | place
        return keys

    def right_children(self) -> Array:
        """Where each node's right child is. That of a leaf is itself."""
        wanted = np.where(self.feature < 0, self.place, 2 * self.place + 1)
        return np.searchsorted(self._keys(self.place), self._keys(wanted))

    def router(self) -> Router:
        """What it takes to find a row's leaves."""
        feature, right = np.maximum(self.feature, 0), self.right_children()
        members = self.members if self.arity.any() else self.members[:0]
        depth = int(self.level.max())
        return Router(self.roots, depth, feature, self.threshold, right, self.arity, members)

    def pruned(self) -> Forest:
        """Without the splits that make no difference to a prediction."""
        forest, right = Forest.joined([self]), self.right_children()
        kept = np.ones(len(right), bool)
        for level in reversed(range(self.level.max())):
            nodes = np.flatnonzero((self.level == level) & (self.feature >= 0))
            pair = right[nodes] - 1, right[nodes]
            idle = (forest.feature[pair[0]] < 0) & (forest.feature[pair[1]] < 0)
            idle &= forest.prediction[pair[0]] == forest.prediction[pair[1]]
            nodes = nodes[idle]
            forest.prediction[nodes] = forest.prediction[right[nodes]]
            forest.feature[nodes], forest.threshold[nodes] = -1, np.nan
            forest.gain[nodes] = forest.arity[nodes] = forest.members[nodes] = 0
            kept[right[nodes] - 1] = kept[right[nodes]] = False
        return forest.select(kept)

    def leaf_numbers(self) -> Array:
        """For each leaf, how many leaves of its tree are to its left."""
        leaves = np.flatnonzero(self.feature < 0)
        leaves = leaves[np.argsort(self._keys(self.place << DEEPEST - self.level)[leaves])]
        trees, numbers = self.tree[leaves], np.zeros(len(self.tree))
        numbers[leaves] = np.arange(len(leaves)) - np.searchsorted(trees, trees)
        return numbers

    def importances(self, trees_count_equally: bool) -> tuple[Array, Array]:
        """The features that are split on, and each one's share of the gain."""
        split = self.feature >= 0
        trees, gains = self.tree[split], (self.gain * self.weight)[split]
        if trees_count_equally:
            gains = gains / divisor(np.bincount(trees, gains))[trees]
        features, positions = np.unique(self.feature[split], return_inverse=True)
        return features, np.bincount(positions, gains) / divisor(gains.sum())
