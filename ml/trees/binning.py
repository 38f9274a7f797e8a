"""Turns training data into blocks of bins: a survey, thresholds from a sample, then the blocks."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Final, NamedTuple

import numpy as np

from ...errors import IllegalArgumentException, InvalidRowError
from ..arrays import Array, Rows, generator
from ..blocks import Block as Examples
from ..columns import scipy_sparse
from .bins import Bins, Block
from .sampling import THRESHOLDS, subset_size
from .strategy import Strategy
from .thresholds import thresholds_of

if TYPE_CHECKING:
    from ...rdd import RDD

_LEAST_SAMPLE: Final = 10_000
_BLOCK_ROWS: Final = 1 << 16
_BLOCK_CELLS: Final = 1 << 22
_CELLS_A_TASK: Final = 1 << 19
"""Less work than this is not worth a task in every pass."""
_SPARSE_COST: Final = 5
"""About how many dense cells take the time of a sparse one."""


class Survey(NamedTuple):
    rows: int
    features: int
    stored: int
    """How many values the vectors hold."""
    weight: float
    largest_label: float
    weighted: bool

    @staticmethod
    def of(examples: RDD[Examples]) -> Survey:
        def surveyed(block: Examples) -> Survey:
            X, y, w = block
            weighted = bool((w != 1).any())
            return Survey(len(y), X.shape[1], X.size, float(w.sum()), float(y.max()), weighted)

        parts = [Survey(0, 0, 0, 0.0, 0.0, False), *examples.map(surveyed).collect()]
        rows, sizes, stored, weight, largest, weighted = zip(*parts, strict=True)
        return Survey(sum(rows), max(sizes), sum(stored), sum(weight), max(largest), any(weighted))


@dataclass(frozen=True)
class Binning:
    """What is known of the training data before a tree is grown."""

    bins: Bins
    features: int
    weight: float
    weighted: bool
    sampled: bool
    """Whether the thresholds come from only some of the rows."""
    tasks: int
    column: str

    @staticmethod
    def of(
        examples: RDD[Examples],
        survey: Survey,
        strategy: Strategy,
        column: str,
        arities: Mapping[int, int],
    ) -> Binning:
        """The bins of the features in `column`, of which those in `arities` are categorical."""
        most, features = min(strategy.max_bins, survey.rows), survey.features
        _check_arities(arities, most, column)
        share = min(max(strategy.max_bins**2, _LEAST_SAMPLE) / survey.rows, 1)
        found = _thresholds(examples, strategy.seed, share, most, features, survey.stored)
        thresholds = {f: each for f, each in found if f not in arities}
        cells = survey.rows * (len(thresholds) + len(arities) + 1)
        sparse = cells > max(_SPARSE_COST * survey.stored, _BLOCK_CELLS)
        unordered = (most // 2 + 1).bit_length() if strategy.classes > 2 else 0
        bins = Bins.of(thresholds, arities, unordered, sparse)
        work = survey.stored if sparse else cells * subset_size(strategy, features) // features
        tasks = max(work, survey.rows) * strategy.trees // _CELLS_A_TASK + 1
        return Binning(bins, features, survey.weight, survey.weighted, share < 1, tasks, column)

    def blocks(self, examples: RDD[Examples]) -> RDD[Block]:
        """The examples, binned, in no more partitions than they are worth."""
        return examples.mapPartitionsWithIndex(self._blocks).coalesce(self.tasks)

    def _blocks(self, partition: int, examples: Iterable[Examples]) -> Iterator[Block]:
        binned = (Examples(self._cells(X), y, w) for X, y, w in examples)
        for number, run in enumerate(_runs(binned)):
            cells, labels, weights = zip(*run, strict=True)
            stack = scipy_sparse().vstack if self.bins.columns.sparse else np.concatenate
            kept = np.concatenate(weights) if any((w != 1).any() for w in weights) else None
            yield Block(stack(cells), np.concatenate(labels), kept, (partition, number))

    def _cells(self, matrix: Rows) -> Rows:
        if len(columns := np.flatnonzero(self.bins.columns.arity)):
            self._check_categories(matrix, self.bins.features[columns], columns)
        return self.bins.cells(matrix)

    def _check_categories(self, matrix: Rows, features: Array, columns: Array) -> None:
        stored = scipy_sparse().csr_array(matrix[:, features])
        arity = self.bins.columns.arity[columns].take(stored.indices)
        if len(wrong := np.flatnonzero((stored.data < 0) | (stored.data >= arity))):
            at = wrong[0]
            raise InvalidRowError(
                f"Feature {features[stored.indices[at]]} of the column `{self.column}` has the "
                f"categories 0 to {arity[at] - 1}, but a row gives it {stored.data[at]}."
            )


def _runs(blocks: Iterable[Examples]) -> Iterator[list[Examples]]:
    """Neighbours that together make a block of a good size."""
    run: list[Examples] = []
    rows = cells = 0
    for block in blocks:
        run.append(block)
        rows, cells = rows + len(block.y), cells + block.X.size
        if rows >= _BLOCK_ROWS or cells >= _BLOCK_CELLS:
            yield run
            run, rows, cells = [], 0, 0
    if run:
        yield run


def _check_arities(arities: Mapping[int, int], bins: int, column: str) -> None:
    feature = max(arities, key=arities.__getitem__, default=None)
    if feature is not None and arities[feature] > bins:
        raise IllegalArgumentException(
            f"Feature {feature} of the column `{column}` has {arities[feature]} categories, more "
            f"than the {bins} bins. Raise maxBins, which counts only up to the number of rows."
        )


def _thresholds(
    examples: RDD[Examples], seed: int, share: float, bins: int, features: int, stored: int
) -> list[tuple[int, Array]]:
    """A sample of the rows is shuffled, so that each task has all of it for some features."""
    groups = min(int(stored * share) // (_CELLS_A_TASK // 2) + 1, features)
    bounds = np.linspace(0, features, groups + 1).astype(int).tolist()

    def pieces(partition: int, blocks: Iterable[Examples]) -> Iterator[tuple[int, Examples]]:
        draw = generator(seed, THRESHOLDS, partition).random
        rows = ((block, np.flatnonzero(draw(len(block.y)) < share)) for block in blocks)
        drawn = [Examples(X[at], y[at], w[at]) for (X, y, w), at in rows]
        if drawn:
            X, y, w = _stacked(drawn)
            for start, end in itertools.pairwise(bounds):
                yield start, Examples(X[:, start:end], y, w)

    grouped = examples.mapPartitionsWithIndex(pieces).groupByKey(groups, bounds.index)
    return grouped.flatMap(functools.partial(_thresholds_of_group, bins)).collect()


def _stacked(blocks: Iterable[Examples]) -> Examples:
    sparse = scipy_sparse()
    X, y, w = zip(*blocks, strict=True)
    stacked = sparse.vstack([sparse.csr_array(each) for each in X], format="csr")
    return Examples(stacked, np.concatenate(y), np.concatenate(w))


def _thresholds_of_group(
    bins: int, group: tuple[int, Iterable[Examples]]
) -> list[tuple[int, Array]]:
    first, sample = group[0], _stacked(group[1])
    return [(first + column, each) for column, each in thresholds_of(sample.X, sample.w, bins)]
