"""Grows trees side by side, a level at a time, in as few passes as the memory allows."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Final, NamedTuple

import numpy as np

from ..arrays import Array
from .forest import Forest
from .histograms import Pass, clear_residue
from .sampling import Subsets, subset_size
from .splits import Search, Splits
from .strategy import EPSILON, Strategy

if TYPE_CHECKING:
    from ...rdd import RDD
    from .binning import Binning
    from .bins import Block

_DRIVER_BYTES: Final = 32 << 20
"""The most that the tasks of a pass send to the driver. Larger histograms are shuffled."""
_BINS_A_SEARCH: Final = 1 << 15


class _Batch(NamedTuple):
    """Nodes whose splits are searched together."""

    bins: slice
    candidates: Array
    impurity: Array | None


def grow(data: Binning, blocks: RDD[Block], strategy: Strategy, first_tree: int = 0) -> Forest:
    """Trees over the cells of the blocks, which were binned as `data` says."""
    return _Growth(data, blocks, strategy, first_tree).finished()


class _Growth:
    def __init__(self, data: Binning, blocks: RDD[Block], strategy: Strategy, first: int) -> None:
        self._data, self._blocks, self._strategy, self._first_tree = data, blocks, strategy, first
        self._columns = columns = data.bins.columns
        self._search = Search(strategy, columns, strategy.min_weight_fraction * data.weight)
        self._subset = subset_size(strategy, data.features)
        self._whole_rows = self._subset == data.features
        self._bin_bytes = 8 * (strategy.statistics + data.weighted)
        self._forest = self._roots(np.zeros((strategy.statistics, strategy.trees)))
        self._parents: Array | None = None
        """The histograms of the nodes that were split last, by statistic, node and bin."""

    def _roots(self, stats: Array) -> Forest:
        trees, size = np.arange(self._strategy.trees), self._columns.member_bytes
        return Forest.of_leaves(self._strategy, trees, np.ones_like(trees), stats, size)

    def finished(self) -> Forest:
        nodes = self._forest.roots
        for level in range(max(self._strategy.max_depth, 1)):
            splits = Splits.joined(list(self._best_splits(nodes, level)))
            if not level:
                self._forest = self._roots(splits.stats.T)
            if self._strategy.max_depth:
                self._split(nodes, splits)
            mixed = np.abs(self._forest.impurity) >= EPSILON
            nodes = np.flatnonzero((self._forest.level == level + 1) & mixed)
            if not len(nodes):
                break
        return self._forest.pruned() if self._strategy.prune else self._forest

    def _split(self, nodes: Array, splits: Splits) -> None:
        forest, useful = self._forest, splits.gain > 0
        nodes, splits = nodes[useful], Splits(*(part[useful] for part in splits))
        forest.feature[nodes], forest.threshold[nodes] = splits.column, splits.threshold
        forest.arity[nodes] = self._columns.arity[splits.column]
        forest.gain[nodes], forest.members[nodes] = splits.gain, splits.members
        children = Forest.of_leaves(
            self._strategy,
            np.tile(forest.tree[nodes], 2),
            np.concatenate([2 * forest.place[nodes], 2 * forest.place[nodes] + 1]),
            np.concatenate([splits.left, splits.right]).T,
            self._columns.member_bytes,
        )
        self._forest = Forest.joined([forest, children])
        if self._parents is not None:
            self._parents = self._parents[:, useful]

    def _best_splits(self, nodes: Array, level: int) -> Iterator[Splits]:
        parents, self._parents = self._parents, None
        for some, candidates in self._passes(nodes, level):
            batches = self._batches(candidates, self._forest.impurity[some] if level else None)
            size = batches[-1].bins.stop * self._bin_bytes
            if size * self._blocks.getNumPartitions() > _DRIVER_BYTES:
                yield from self._searched_in_tasks(self._pass(some, candidates), batches)
                continue
            # Subtraction rounds otherwise than Spark, which shows only where nothing is sampled.
            if self._whole_rows and self._data.sampled and len(some) == len(nodes):
                self._parents = self._by_subtraction(nodes, candidates, level, parents)
                histogram = self._parents.reshape(len(self._parents), -1)
            else:
                histogram = self._collected(self._pass(some, candidates))
            for bins, columns, impurity in batches:
                yield self._search.best(histogram[:, bins], columns, impurity)

    def _passes(self, nodes: Array, level: int) -> Iterator[tuple[Array, Array]]:
        """As many nodes at a time as fit the memory, with the columns that each may split on."""
        counts, features = self._columns.counts, self._data.features
        width = min(self._subset, len(counts) - 1)
        most_bins = int(np.sort(counts)[::-1][:width].sum()) + 1
        tables = 4 * len(counts) * self._columns.sparse + 32 * self._subset * (not self._whole_rows)
        step = max(self._strategy.memory_bytes // (most_bins * self._bin_bytes + tables), 1)
        subsets = Subsets(self._strategy.seed, self._first_tree, level, features, self._subset)
        for start in range(0, len(nodes), step):
            some = nodes[start : start + step]
            if self._whole_rows:
                yield some, np.tile(np.arange(len(counts)), (len(some), 1))
            else:
                yield some, self._data.bins.candidates(subsets.draw(len(some)))

    def _batches(self, candidates: Array, impurity: Array | None) -> list[_Batch]:
        starts = np.append(0, self._columns.counts.take(candidates).sum(axis=1).cumsum())
        firsts = np.unique(starts[:-1] // _BINS_A_SEARCH, return_index=True)[1]
        return [
            _Batch(
                slice(int(starts[first]), int(starts[end])),
                candidates[first:end],
                None if impurity is None else impurity[first:end],
            )
            for first, end in itertools.pairwise([*firsts, len(candidates)])
        ]

    def _pass(self, nodes: Array, candidates: Array) -> Pass:
        return Pass(
            self._strategy,
            self._columns,
            self._data.weighted,
            self._forest.router(),
            self._first_tree,
            nodes,
            candidates,
            self._whole_rows,
        )

    def _collected(self, one: Pass) -> Array:
        parts = self._blocks.mapPartitions(lambda blocks: [one.histogram(blocks)]).collect()
        return functools.reduce(np.add, parts)

    def _by_subtraction(
        self, nodes: Array, candidates: Array, level: int, parents: Array | None
    ) -> Array:
        """Count only the lighter of two siblings: the other has the rest of their parent's rows."""
        forest = self._forest
        derived = np.zeros(len(nodes), bool)
        if parents is not None:
            born = np.searchsorted(np.flatnonzero(forest.level == level), nodes)
            lefts = np.flatnonzero(born[:-1] // 2 == born[1:] // 2)
            heavier = forest.weight[nodes[lefts + 1]] > forest.weight[nodes[lefts]]
            derived[lefts + heavier] = True
        counted = self._collected(self._pass(nodes[~derived], candidates[~derived]))
        histogram = np.zeros((len(counted), len(nodes), self._columns.counts.sum()))
        histogram[:, ~derived] = counted.reshape(len(counted), -1, histogram.shape[2])
        if parents is not None:
            histogram[:, derived] = parents[:, born[lefts] // 2] - histogram[:, lefts + ~heavier]
            clear_residue(self._strategy, histogram)
        return histogram

    def _searched_in_tasks(self, one: Pass, batches: list[_Batch]) -> list[Splits]:
        search, tasks = self._search, self._blocks.getNumPartitions()

        def pieces(blocks: Iterable[Block]) -> Iterator[tuple[int, Array]]:
            histogram = one.histogram(blocks)
            return ((at, histogram[:, batch.bins]) for at, batch in enumerate(batches))

        def searched(piece: tuple[int, Array]) -> tuple[int, Splits]:
            at, histogram = piece
            return at, search.best(histogram, batches[at].candidates, batches[at].impurity)

        summed = self._blocks.mapPartitions(pieces)
        if tasks > 1:
            summed = summed.reduceByKey(np.add, tasks)
        found = summed.map(searched).collectAsMap()
        return [found[at] for at in range(len(batches))]
