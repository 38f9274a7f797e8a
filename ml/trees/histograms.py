"""One pass over the blocks, which sums the statistics of the labels by node, column and bin.

A histogram has a row for each statistic, and then one of row counts if rows have weights. Along a
row lie the bins of the first node's first candidate column, then those of its next, and so on.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Final

import numpy as np

from ..arrays import Array, Rows
from ..columns import scipy_sparse
from .bins import Block, Columns
from .router import Router
from .sampling import bag
from .strategy import Strategy

_CELLS_AT_ONCE: Final = 1 << 20


@dataclass(frozen=True)
class Pass:
    strategy: Strategy
    columns: Columns
    weighted: bool
    router: Router
    """The trees so far."""
    first_tree: int
    """The number, in the model, of the first of them."""
    nodes: Array
    candidates: Array
    """For each node, the columns that it may split on, and then the last column."""
    whole_rows: bool
    """Whether those are all the columns, in order."""

    def histogram(self, blocks: Iterable[Block]) -> Array:
        """The histogram of some blocks."""
        counts = self.columns.counts.take(self.candidates)
        starts = counts.cumsum().reshape(counts.shape) - counts
        histogram = np.zeros((self.strategy.statistics + self.weighted, counts.sum()))
        bounds = np.searchsorted(self.nodes, [*self.router.roots, len(self.router.right)])
        trees = []
        for tree in np.flatnonzero(np.diff(bounds)).tolist():
            own = slice(bounds[tree], bounds[tree + 1])
            first, last = starts[own][0, 0], starts[own][-1, -1]
            part = histogram[:, first : last + 1]
            trees.append(_Tree(self, tree, own, starts[own] - first, part))
        for block in blocks:
            for counted in trees:
                counted.add(block)
        if self.columns.sparse:
            self._add_zeros(histogram, starts)
        return histogram

    def _add_zeros(self, histogram: Array, starts: Array) -> None:
        """The rows that a sparse column leaves out are those that its node has beyond the rest."""
        stored = np.add.reduceat(histogram, starts.ravel(), axis=1).reshape(-1, *starts.shape)
        zeros = starts + self.columns.zero.take(self.candidates)
        histogram[:, zeros] += stored[:, :, -1:] - stored
        clear_residue(self.strategy, histogram)


def clear_residue(strategy: Strategy, histogram: Array) -> None:
    """Empty the bins that have no rows, where a subtraction has left rounding errors."""
    if len(histogram) > strategy.statistics:
        histogram *= histogram[-1] > 0
    elif not strategy.classes:
        histogram *= histogram[0] > 0
    if strategy.classes:
        np.maximum(histogram, 0, out=histogram)


class _Tree:
    """Counts rows into one tree's part of a histogram."""

    def __init__(self, of: Pass, tree: int, own: slice, starts: Array, histogram: Array) -> None:
        self._pass, self._tree, self._histogram = of, tree, histogram
        self._root, nodes = of.router.roots[tree], of.nodes[own]
        self._candidates = of.candidates[own]
        end = of.router.roots[tree + 1] if tree + 1 < len(of.router.roots) else len(of.router.right)
        self._positions = np.full(end - self._root, -1)
        self._positions[nodes - self._root] = np.arange(len(nodes))
        if of.columns.sparse:
            # Looked up by column. Cells of other columns get a place before the histogram's start.
            by_column = np.full((len(nodes), len(of.columns.counts)), -(1 << 30), np.int32)
            places = starts + of.columns.zero.take(self._candidates)
            np.put_along_axis(by_column, self._candidates, places, axis=1)
            by_column[:, -1] = starts[:, -1]
            starts = by_column
        self._starts: Array = starts.astype(np.int32 if histogram.size < 1 << 31 else np.int64)

    def add(self, block: Block) -> None:
        of = self._pass
        rows, repeats = bag(of.strategy, block, of.first_tree + self._tree)
        reached = of.router.descend(block.cells, rows, np.full(len(rows), self._root))
        positions = self._positions.take(reached - self._root)
        if positions.min(initial=0) < 0:
            kept = np.flatnonzero(positions >= 0)
            rows, positions = rows.take(kept), positions.take(kept)
            repeats = None if repeats is None else repeats.take(kept)
        repeats = np.ones(len(rows)) if repeats is None else repeats
        weights = repeats if block.weights is None else repeats * block.weights.take(rows)
        labels = block.labels.take(rows)
        for part in self._parts(len(rows)):
            places, bounds = self._places(block.cells, rows[part], positions[part])
            self._count(places, bounds, labels[part], weights[part], repeats[part])

    def _parts(self, rows: int) -> Iterator[slice]:
        most = _CELLS_AT_ONCE // self._candidates.shape[1] + 1
        step = max(rows, 1) if self._pass.columns.sparse else most
        return (slice(start, start + step) for start in range(0, rows, step))

    def _places(self, cells: Rows, rows: Array, positions: Array) -> tuple[Array, Array]:
        """The places in the histogram at which rows count, and where each row's places start."""
        if self._pass.columns.sparse:
            cells = cells if len(rows) == cells.shape[0] else cells[rows]
            wanted = (positions * cells.shape[1]).repeat(np.diff(cells.indptr)) + cells.indices
            places = self._starts.take(wanted) + cells.data
            kept = np.flatnonzero(places >= 0)
            return places.take(kept), kept.searchsorted(cells.indptr).astype(places.dtype)
        places = self._starts.take(positions, axis=0)
        if self._pass.whole_rows:
            places += cells.take(rows, axis=0)
        else:
            wanted = self._candidates.take(positions, axis=0)
            wanted += (rows * cells.shape[1])[:, None]
            places += cells.take(wanted)
        return places.ravel(), np.arange(0, places.size + 1, places.shape[1], dtype=places.dtype)

    def _count(
        self, places: Array, bounds: Array, labels: Array, weights: Array, repeats: Array
    ) -> None:
        histogram, classes = self._histogram, self._pass.strategy.classes
        if not classes:
            sums = weights * labels
            _add(histogram, places, bounds, [weights, sums, sums * labels, repeats])
            return
        if self._pass.weighted:
            _add(histogram[-1:], places, bounds, [repeats])
        if _is_vast(histogram, places):
            counts = np.diff(bounds)
            np.add.at(histogram, (labels.repeat(counts), places), weights.repeat(counts))
            return
        bins = histogram.shape[1]
        places += (labels.astype(places.dtype) * bins).repeat(np.diff(bounds))
        histogram[:classes] += (_spread(places, bounds, classes * bins) @ weights).reshape(-1, bins)


def _is_vast(histogram: Array, places: Array) -> bool:
    """Whether making another array of the histogram's size would cost more than the counting."""
    return histogram.size > max(_CELLS_AT_ONCE, 4 * len(places))


def _spread(places: Array, bounds: Array, bins: int) -> Rows:
    """The matrix of bins by rows that has a 1 at each place.

    Multiplying by it is twice as fast as `bincount`, and adds rows in their order, as Spark does.
    """
    return scipy_sparse().csc_array((np.ones(len(places)), places, bounds), (bins, len(bounds) - 1))


def _add(histogram: Array, places: Array, bounds: Array, stats: list[Array]) -> None:
    """Add each row's statistics, as many as the histogram has, at each of its places."""
    if _is_vast(histogram, places):
        for sums, stat in zip(histogram, stats, strict=False):
            np.add.at(sums, places, stat.repeat(np.diff(bounds)))
    else:
        stacked = np.column_stack(stats[: len(histogram)])
        histogram += (_spread(places, bounds, histogram.shape[1]) @ stacked).T
