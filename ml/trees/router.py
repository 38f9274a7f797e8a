"""Sends many rows down trees at once, a level at a time."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Rows


@dataclass(frozen=True)
class Router:
    """The splits of a forest, by node. A leaf's right child is itself, and nothing goes left."""

    roots: Array
    depth: int
    feature: Array
    threshold: Array
    right: Array
    """The left child comes just before it."""
    arity: Array
    members: Array

    def descend(self, matrix: Rows, rows: Array, nodes: Array) -> Array:
        """The leaf that each of the rows reaches from the node in the same place of `nodes`."""
        dense = isinstance(matrix, np.ndarray)
        cells, starts = (matrix.ravel(), rows * matrix.shape[1]) if dense else (None, None)
        for _ in range(self.depth if len(rows) else 0):
            columns = self.feature.take(nodes)
            values = matrix[rows, columns] if cells is None else cells.take(columns + starts)
            goes_left = values <= self.threshold.take(nodes)
            if self.members.size:
                at = np.flatnonzero(self.arity.take(nodes) > 0)
                goes_left[at] = self._are_members(values.take(at), nodes.take(at))
            nodes = self.right.take(nodes)
            nodes -= goes_left
        return nodes

    def _are_members(self, values: Array, nodes: Array) -> Array:
        if values.dtype.kind == "f":
            arity = self.arity.take(nodes)
            known = (values >= 0) & (values < arity) & (values == np.floor(values))
            values = np.where(known, values, arity)
        category = values.astype(np.intp)
        octets = self.members.take(nodes * self.members.shape[1] + (category >> 3))
        members: Array = (octets >> (7 - (category & 7))) & 1
        return members

    def leaves(self, matrix: Rows) -> Array:
        """The leaf that each row reaches in each tree, as an array of trees by rows."""
        trees, rows = len(self.roots), matrix.shape[0]
        found = self.descend(matrix, np.tile(np.arange(rows), trees), self.roots.repeat(rows))
        return found.reshape(trees, rows)
