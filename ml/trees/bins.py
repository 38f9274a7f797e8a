"""The bins of each feature, and blocks of rows in which each value is replaced by its bin."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from ..arrays import Array, Rows, dense
from ..columns import scipy_sparse
from .forest import Forest

_CACHED_VALUES: Final = 1 << 15


@dataclass(frozen=True)
class Block:
    cells: Rows
    labels: Array
    weights: Array | None
    key: tuple[int, int]
    """Its partition and its place there, which seed what is drawn for its rows."""


@dataclass(frozen=True)
class Columns:
    """The columns of a block: the features that can be split, then one with a single bin.

    The histogram of that last column gives the totals of a node.
    """

    counts: Array
    """How many bins each has."""
    arity: Array
    """How many categories each has, or 0."""
    unordered: Array
    """Whether every subset of its categories is tried."""
    zero: Array
    """The bin that a cell of 0 stands for, so that a sparse block leaves out that of 0.0."""
    sparse: bool

    @property
    def member_bytes(self) -> int:
        """The size of a set of categories in a node."""
        return int(self.arity.max()) // 8 + 1 if self.arity.any() else 0


@dataclass(frozen=True)
class Bins:
    features: Array
    """The feature that each column holds."""
    columns: Columns
    edges: Array
    """The largest value of each bin, column after column."""
    starts: Array
    """Where each column's edges start."""

    @staticmethod
    def of(
        thresholds: Mapping[int, Array], arities: Mapping[int, int], unordered: int, sparse: bool
    ) -> Bins:
        """Features with at most `unordered` categories have every subset of them tried."""
        edges = dict(thresholds)
        edges |= {f: np.nextafter(np.arange(1.0, n), 0) for f, n in arities.items() if n > 1}
        features = sorted(edges)
        runs = [np.append(edges[feature], np.inf) for feature in features] + [np.array([np.inf])]
        counts, flat = np.array([len(run) for run in runs]), np.concatenate(runs)
        starts = counts.cumsum() - counts
        arity = np.array([arities.get(feature, 0) for feature in features] + [0])
        zero = np.add.reduceat(flat < 0, starts, dtype=int) if sparse else np.zeros_like(counts)
        columns = Columns(counts, arity, (arity > 0) & (arity <= unordered), zero, sparse)
        return Bins(np.array(features, int), columns, flat, starts)

    def cells(self, matrix: Rows) -> Rows:
        """The cells of a block, from rows of features."""
        return self._sparse_cells(matrix) if self.columns.sparse else self._dense_cells(matrix)

    def _dense_cells(self, matrix: Rows) -> Array:
        rows, width = matrix.shape[0], len(self.features)
        cells = np.zeros((rows, width + 1), np.min_scalar_type(self.columns.counts.max() - 1))
        usable = matrix if width == matrix.shape[1] else matrix[:, self.features]
        step = max(_CACHED_VALUES // (width + 1), 1)
        for start in range(0, rows, step):
            part = slice(start, start + step)
            values = dense(usable[part])
            cells[part, :width] = self._search(values, np.arange(width))
        return cells

    def _sparse_cells(self, matrix: Rows) -> Rows:
        csr_array, hstack = scipy_sparse().csr_array, scipy_sparse().hstack
        usable = csr_array(matrix)[:, self.features]
        bins = self._search(usable.data, usable.indices) - self.columns.zero[usable.indices]
        kind = np.min_scalar_type(-self.columns.counts.max())
        cells = csr_array((bins.astype(kind), usable.indices, usable.indptr), usable.shape)
        cells.eliminate_zeros()
        cells = hstack([cells, csr_array(np.ones((matrix.shape[0], 1), kind))], format="csr")
        # Scipy would sort them when it looks a cell up, and by then they are read-only.
        cells.sort_indices()
        # The last column has to be stored, though it is all zeros.
        cells.data[cells.indptr[1:] - 1] = 0
        return cells

    def _search(self, values: Array, columns: Array) -> Array:
        """A binary search for every value at once, each among the edges of its column."""
        first = self.starts.take(columns)
        last = first + self.columns.counts.take(columns) - 1
        found = np.broadcast_to(first, values.shape).copy()
        for bit in reversed(range(int(self.columns.counts.max() - 1).bit_length())):
            probed = self.edges.take(np.minimum(found + ((1 << bit) - 1), last))
            found += (probed < values) * (1 << bit)
        found -= first
        return found

    def candidates(self, features: Array) -> Array:
        """The columns of each row of features, and then the last column, which pads rows too."""
        last = len(self.features)
        columns = self.features.searchsorted(features)
        absent = np.append(self.features, -1).take(columns) != features
        columns[absent] = last
        if absent.any():
            columns = np.take_along_axis(columns, absent.argsort(kind="stable"), axis=1)
            columns = columns[:, : (~absent).sum(axis=1).max()]
        return np.column_stack([columns, np.full(len(columns), last)])

    def unbinned(self, forest: Forest) -> Forest:
        """Trees that split rows of features, from those that split cells."""
        feature, threshold = forest.feature.copy(), forest.threshold.copy()
        numeric = ~np.isnan(threshold)
        edges = (self.starts + self.columns.zero)[feature[numeric]] + threshold[numeric].astype(int)
        threshold[numeric] = self.edges[edges]
        feature[feature >= 0] = self.features[feature[feature >= 0]]
        return replace(forest, feature=feature, threshold=threshold)
