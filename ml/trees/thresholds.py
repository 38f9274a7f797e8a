"""Where a continuous feature may be split: about at the quantiles of a sample of its values."""

import bisect
from collections.abc import Iterator

import numpy as np

from ..arrays import Array, Rows
from .strategy import EPSILON


def thresholds_of(sample: Rows, weights: Array, bins: int) -> Iterator[tuple[int, Array]]:
    """The number and thresholds of each column that has any, from a sparse sample of rows."""
    by_column = sample.tocsc()
    by_column.eliminate_zeros()
    starts, total = by_column.indptr, float(weights.sum())
    for column in np.flatnonzero(np.diff(starts)).tolist():
        stored = slice(starts[column], starts[column + 1])
        values, shares = by_column.data[stored], weights.take(by_column.indices[stored])
        zeros = total - shares.sum()
        if len(values) < len(weights) and zeros > EPSILON * len(values) * 100:
            values, shares = np.append(values, 0.0), np.append(shares, zeros)
        distinct = np.unique(values)
        # Halved first, so that the largest doubles do not overflow.
        between = distinct[:-1] / 2 + distinct[1:] / 2
        if len(distinct) > bins:
            reached = np.bincount(distinct.searchsorted(values), shares).cumsum()
            between = between[_evenly_spaced(reached.tolist(), total / bins)[: bins - 1]]
        if len(between):
            yield column, between


def _evenly_spaced(reached: list[float], stride: float) -> list[int]:
    """The positions at which a running weight comes nearest to each multiple of the stride."""
    chosen: list[int] = []
    target, at = stride, 0
    while True:
        at = max(at, bisect.bisect_left(reached, target) - 1)
        while at + 1 < len(reached) and abs(reached[at] - target) >= abs(reached[at + 1] - target):
            at += 1
        if at + 1 >= len(reached):
            return chosen
        chosen.append(at)
        target, at = target + stride, at + 1
