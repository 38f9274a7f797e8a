"""Finds the best split of many nodes at once, from their histogram."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .bins import Columns
from .impurity import divisor, impurity_of, prediction_of, weight_of
from .strategy import Strategy

_CONTINUOUS, _ORDERED, _UNORDERED = range(3)


class Splits(NamedTuple):
    """The best split of each node. One that is better left alone has a gain of 0."""

    stats: Array
    gain: Array
    column: Array
    threshold: Array
    members: Array
    left: Array
    right: Array

    @staticmethod
    def joined(parts: Sequence[Splits]) -> Splits:
        return Splits(*map(np.concatenate, zip(*parts, strict=True)))


class _Group(NamedTuple):
    """Candidates of one kind and about one size, with every way of splitting each."""

    kind: int
    at: Array
    """Their places among all the nodes' candidates."""
    left: Array
    """By statistic, candidate and split."""
    right: Array
    order: Array | None
    """For ordered categories, the order in which they go over to the left."""


@dataclass(frozen=True)
class Search:
    strategy: Strategy
    columns: Columns
    min_weight: float

    def best(self, histogram: Array, candidates: Array, impurity: Array | None) -> Splits:
        """Of equal splits the first wins. The impurity of roots is not known yet, and is None."""
        count, width = candidates.shape
        size, flat = self.strategy.statistics, candidates.ravel()
        ends = self.columns.counts.take(flat).cumsum()
        stats = histogram[:size, ends[width - 1 :: width] - 1]
        groups = list(self._groups(histogram, flat, ends))
        if impurity is None:
            self._total_as_spark_does(stats, groups, candidates)
            impurity = impurity_of(self.strategy, stats, weight_of(self.strategy, stats))
        gains, choices = np.zeros(len(flat)), np.zeros(len(flat), int)
        for group in groups:
            each = self._gains(group, impurity.take(group.at // width)[:, None])
            choices[group.at] = chosen = each.argmax(axis=1)
            gains[group.at] = each[np.arange(len(each)), chosen]
        best = gains.reshape(count, width).argmax(axis=1) + np.arange(count) * width
        splits = Splits(
            stats.T,
            np.where(gains[best] >= self.strategy.min_gain, gains[best], 0.0),
            flat[best],
            np.full(count, np.nan),
            np.zeros((count, self.columns.member_bytes), np.uint8),
            left=np.zeros((count, size)),
            right=np.zeros((count, size)),
        )
        for group in groups:
            won = np.flatnonzero(best.take(group.at // width) == group.at)
            self._describe(splits, group.at[won] // width, group, won, choices[group.at[won]])
        return splits

    def _groups(self, histogram: Array, candidates: Array, ends: Array) -> Iterator[_Group]:
        counts = self.columns.counts.take(candidates)
        kinds = (self.columns.arity.take(candidates) > 0) * _ORDERED
        kinds[self.columns.unordered.take(candidates)] = _UNORDERED
        # Padding to a power of two makes few groups. A split at an empty bin is never the best.
        widths = np.where(kinds == _UNORDERED, counts, 1 << np.frexp(counts - 1)[1])
        keys = widths * 3 + kinds
        padded = np.concatenate([histogram, np.zeros((len(histogram), 1))], axis=1)
        for key in np.unique(keys[counts > 1]).tolist():
            (width, kind), at = divmod(key, 3), np.flatnonzero(keys == key)
            places = (ends[at] - counts[at])[:, None] + np.arange(width)
            bins = padded.take(np.where(places < ends[at, None], places, -1), axis=1)
            yield self._group(kind, at, bins)

    def _group(self, kind: int, at: Array, bins: Array) -> _Group:
        if kind == _UNORDERED:
            arity = bins.shape[2]
            subsets = np.arange(1, 1 << arity - 1) >> np.arange(arity)[:, None] & 1
            return _Group(kind, at, bins @ subsets, bins @ (1 - subsets), None)
        order = None
        if kind == _ORDERED:
            order = self._centroids(bins[: self.strategy.statistics]).argsort(kind="stable")
            bins = np.take_along_axis(bins, order[None], axis=2)
        left = bins.cumsum(axis=2)
        return _Group(kind, at, left, left[:, :, -1:] - left, order)

    def _centroids(self, stats: Array) -> Array:
        """What categories are sorted by. Those without rows come last."""
        weight = weight_of(self.strategy, stats)
        if self.strategy.classes > 2:
            centroids = impurity_of(self.strategy, stats, weight)
        else:
            centroids = stats[-1] if self.strategy.classes else prediction_of(self.strategy, stats)
        return np.where(weight > 0, centroids, np.inf)

    def _total_as_spark_does(self, stats: Array, groups: list[_Group], candidates: Array) -> None:
        """A root's statistics are the two sides of its first split, whose rounding settles ties."""
        width = candidates.shape[1]
        first = (self.columns.counts.take(candidates) > 1).argmax(axis=1)
        for group in groups:
            own = np.flatnonzero(first.take(group.at // width) == group.at % width)
            both = group.left[:, own, 0] + group.right[:, own, 0]
            stats[:, group.at[own] // width] = both[: len(stats)]

    def _gains(self, group: _Group, impurity: Array) -> Array:
        strategy, size = self.strategy, self.strategy.statistics
        sides = group.left, group.right
        weights = [weight_of(strategy, side[:size]) for side in sides]
        total = divisor(weights[0] + weights[1])
        gains, allowed = impurity, np.ones(total.shape, bool)
        for side, weight in zip(sides, weights, strict=True):
            gains = gains - weight / total * impurity_of(strategy, side[:size], weight)
            allowed &= (weight if len(side) == size else side[-1]) >= strategy.min_rows
            allowed &= weight >= self.min_weight
        return np.where(allowed, gains, 0.0)

    def _describe(
        self, splits: Splits, nodes: Array, group: _Group, won: Array, chosen: Array
    ) -> None:
        """Fill in the splits of the nodes whose best candidates are in this group."""
        size, columns = self.strategy.statistics, splits.column[nodes]
        splits.left[nodes] = group.left[:size, won, chosen].T
        splits.right[nodes] = group.right[:size, won, chosen].T
        if group.kind == _CONTINUOUS:
            splits.threshold[nodes] = chosen - self.columns.zero[columns]
            return
        members = np.zeros((len(nodes), 8 * self.columns.member_bytes), bool)
        arity = self.columns.arity[columns]
        if group.order is None:
            bits = np.arange(arity.max(initial=0))
            goes_left = (chosen[:, None] + 1) >> bits & 1
        else:
            goes_left = group.order[won].argsort()[:, : members.shape[1]] <= chosen[:, None]
        members[:, : goes_left.shape[1]] = goes_left
        # Spark keeps the smaller set, so a value that is no category goes with the larger.
        members[np.arange(len(nodes)), arity] = members.sum(axis=1) > arity // 2
        splits.members[nodes] = np.packbits(members, axis=1)
