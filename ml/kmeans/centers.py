"""Squared distances from rows to centres. For cosine distance, both are first made unit vectors."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from ...errors import InvalidRowError
from ..arrays import Array, Rows, dense
from ..columns import scipy_sparse

if TYPE_CHECKING:
    from ...api.rdd import RDD

T = TypeVar("T")

# The most numbers in a tile of rows or of their scores. It fits the processor's cache.
_TILE_SIZE = 1 << 16
_LEAST_TILE_ROWS = 128
# Sparse rows cost more to slice, and gain nothing from the cache.
_SPARSE_TILE_SIZE = 1 << 22
_LONGEST = 1e140


class Points(NamedTuple):
    """Some rows and their weights."""

    rows: Rows
    weights: Array


def squared_norms(rows: Rows) -> Array:
    """The squared length of each row."""
    is_dense = isinstance(rows, np.ndarray)
    norms: Array = np.einsum("nd,nd->n", rows, rows) if is_dense else (rows * rows).sum(axis=1)
    return norms


def measurable(rows: Rows, column: str, cosine: bool) -> Rows:
    """Rows that have distances, or with `cosine` their directions."""
    norms = np.sqrt(squared_norms(rows))
    if not (norms < _LONGEST).all():
        raise InvalidRowError(
            f"The column `{column}` has NaN, or a vector longer than {_LONGEST}, whose squared "
            "distances could overflow."
        )
    if not cosine:
        return rows
    if not norms.all():
        raise InvalidRowError(
            f"The column `{column}` has a vector of zeros, which has no direction and so no "
            "cosine distance."
        )
    return (
        rows / norms[:, None] if isinstance(rows, np.ndarray) else (rows / norms[:, None]).tocsr()
    )


class Centers:
    """Centres, dense or sparse, made ready to be compared with many rows."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.count = rows, rows.shape[0]
        if isinstance(rows, np.ndarray):
            # Measured from their mean, centres that are far from zero lose no digits.
            self._origin = rows.mean(axis=0)
            shifted = rows - self._origin
            self._slopes = np.ascontiguousarray(-2 * shifted.T)
            self._offsets = squared_norms(shifted) + 2 * (shifted @ self._origin)
        else:
            self._origin = np.zeros(rows.shape[1])
            self._slopes, self._offsets = (-2 * rows.T).tocsr(), squared_norms(rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return Centers, (self.rows,)

    def _tiles(self, rows: Rows) -> Iterator[tuple[slice, Rows, Array]]:
        """Pieces of the rows. A score is the squared distance, less that from the origin."""
        count, size = rows.shape
        is_dense = isinstance(rows, np.ndarray)
        step = _TILE_SIZE // max(self.count, size) if is_dense else _SPARSE_TILE_SIZE // self.count
        step = max(step, _LEAST_TILE_ROWS)
        for start in range(0, count, step):
            part = slice(start, start + step)
            tile = rows[part] if step < count else rows
            scores = dense(tile @ self._slopes)
            scores += self._offsets
            yield part, tile, scores

    def nearest(self, rows: Rows) -> Array:
        """The number of each row's nearest centre."""
        labels = np.empty(rows.shape[0], np.int32)
        for part, _, scores in self._tiles(rows):
            labels[part] = scores.argmin(axis=1)
        return labels

    def costs(self, points: Points) -> Array:
        """Each point's weight, times its squared distance from the nearest centre."""
        squares, origin = np.empty(len(points.weights)), self._origin
        for part, tile, scores in self._tiles(points.rows):
            if isinstance(tile, np.ndarray):
                gaps = dense(self.rows[scores.argmin(axis=1)])
                gaps -= tile
                squares[part] = squared_norms(gaps)
            else:
                from_origin = squared_norms(tile) - 2 * (tile @ origin) + origin @ origin
                squares[part] = np.maximum(from_origin + scores.min(axis=1), 0)
        squares *= points.weights
        return squares

    def cost(self, blocks: Iterable[Points]) -> float:
        """The sum of `costs`."""
        return float(sum(self.costs(points).sum() for points in blocks))

    def weights(self, blocks: Iterable[Points]) -> Array:
        """For each centre, the weight of the points nearest to it."""
        totals = np.zeros(self.count)
        for rows, weights in blocks:
            totals += np.bincount(self.nearest(rows), weights, self.count)
        return totals

    def totals(self, blocks: Iterable[Points]) -> Array:
        """For each centre, the weighted sum of the points nearest to it, and then their weight."""
        totals = np.zeros((self.count, self.rows.shape[1] + 1))
        for rows, weights in blocks:
            labels = self.nearest(rows)
            totals[:, -1] += np.bincount(labels, weights, self.count)
            if isinstance(rows, np.ndarray):
                parts = weights, labels, np.arange(len(labels) + 1, dtype=np.int32)
                totals[:, :-1] += scipy_sparse().csc_array(parts, (self.count, len(labels))) @ rows
            else:
                held = np.diff(rows.indptr)
                cells = (labels.astype(np.int64) * totals.shape[1]).repeat(held) + rows.indices
                np.add.at(totals.ravel(), cells, rows.data * weights.repeat(held))
        return totals

    def moved(self, totals: Array, *, cosine: bool) -> Centers:
        """Each centre at the middle of its points. One that has none stays."""
        sums = totals[:, :-1]
        scales = (np.sqrt(squared_norms(sums)) if cosine else totals[:, -1])[:, None]
        return Centers(np.divide(sums, scales, out=self.rows.copy(), where=scales > 0))


def summed(blocks: RDD[Points], of_partition: Callable[[Iterable[Points]], T]) -> T:
    """The sum of what a function gives for each partition, in an order that no fault changes."""
    return blocks.mapPartitions(lambda own: [of_partition(own)]).treeReduce(operator.add)
