"""The first centres: random points, or those of k-means||."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Array, Rows, dense, generator
from ..columns import scipy_sparse
from .centers import Centers, Points, squared_norms, summed

if TYPE_CHECKING:
    from ...api.rdd import RDD

_LOCAL_ITERATIONS = 30
_MOST_TRIES = 10
# Tries are made only while they are cheap beside a pass over the data.
_TRIES_TIMES_NUMBERS = 20_000
_LEAST_DRAWS = 20


class _Drawn(NamedTuple):
    """Each point arrives after a random time, sooner the likelier it is. The first are drawn."""

    times: Array
    rows: Rows

    def first(self, count: int) -> _Drawn:
        order = np.argpartition(self.times, min(count, len(self.times)) - 1)[:count]
        order = order[np.isfinite(self.times[order])]
        order = order[np.argsort(self.times[order])]
        return _Drawn(self.times[order], self.rows[order])


def random_start(blocks: RDD[Points], k: int, seed: int) -> Centers:
    """At most `k` distinct points."""
    return Centers(dense(_distinct(_draw(blocks, k, None, (seed, 0)))))


def parallel_start(blocks: RDD[Points], k: int, steps: int, seed: int, *, cosine: bool) -> Centers:
    """Each step draws candidates that are far from the earlier ones, and the driver clusters them.

    There are fewer than `k` centres only if there are fewer distinct points.
    """
    candidates = _draw(blocks, 1, None, (seed, 0))
    for step in itertools.count(1):
        known = candidates.shape[0]
        drawn = _draw(blocks, max(2 * k, _LEAST_DRAWS), Centers(candidates), (seed, step))
        candidates = _distinct(_stacked([candidates, drawn]))
        if candidates.shape[0] == known or (step >= steps and candidates.shape[0] >= k):
            break
    if candidates.shape[0] <= k:
        return Centers(dense(candidates))
    weights = summed(blocks, Centers(candidates).weights)
    points, random = Points(candidates, weights), generator(seed)
    tries = min(math.ceil(_TRIES_TIMES_NUMBERS / (k * max(candidates.shape[1], 50))), _MOST_TRIES)
    found = (_refined(points, _spread(points, k, random), cosine) for _ in range(tries))
    return min(found, key=lambda centers: centers.cost([points]))


def _draw(blocks: RDD[Points], count: int, known: Centers | None, seeds: tuple[int, int]) -> Rows:
    """Points without replacement, in one pass, by weight times squared distance from `known`."""
    drawn = blocks.mapPartitionsWithIndex(partial(_draw_here, count, known, seeds))
    return drawn.treeReduce(partial(_merged, count)).rows


def _draw_here(
    count: int,
    known: Centers | None,
    seeds: tuple[int, int],
    partition: int,
    blocks: Iterable[Points],
) -> Iterator[_Drawn]:
    random, drawn = generator(*seeds, partition), None
    for block in blocks:
        rates = block.weights if known is None else known.costs(block)
        with np.errstate(divide="ignore", over="ignore"):
            own = _Drawn(random.exponential(size=len(rates)) / rates, block.rows).first(count)
        drawn = own if drawn is None else _merged(count, drawn, own)
    if drawn is not None:
        yield drawn


def _merged(count: int, one: _Drawn, other: _Drawn) -> _Drawn:
    if not len(other.times):
        return one
    return _Drawn(np.append(one.times, other.times), _stacked([one.rows, other.rows])).first(count)


def _stacked(parts: Sequence[Rows]) -> Rows:
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.vstack(parts)
    sparse = scipy_sparse()
    return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")


def _distinct(rows: Rows) -> Rows:
    firsts: dict[bytes, int] = {}
    for number in range(rows.shape[0]):
        row = dense(rows[number : number + 1])[0]
        held = np.flatnonzero(row)
        firsts.setdefault(held.tobytes() + row[held].tobytes(), number)
    return rows[list(firsts.values())]


def _spread(points: Points, k: int, random: np.random.Generator) -> Centers:
    """Greedy k-means++: each centre is the best of a few draws that favour distant points."""
    rows, weights = points
    if isinstance(rows, np.ndarray):
        rows = rows - rows.mean(axis=0)
    norms, draws = squared_norms(rows), 2 + int(math.log(k))
    chosen: list[int] = []
    costs, rates = np.full(len(weights), np.inf), weights.copy()
    for _ in range(k):
        rates += np.finfo(float).tiny
        rates[chosen] = 0
        trials = random.choice(len(rates), draws if chosen else 1, p=rates / rates.sum())
        squares = norms[trials, None] - 2 * dense(rows[trials] @ rows.T) + norms
        outcomes = np.minimum(costs, weights * np.maximum(squares, 0))
        best = outcomes.sum(axis=1).argmin()
        chosen.append(trials[best])
        costs, rates = outcomes[best], outcomes[best].copy()
    return Centers(dense(points.rows[chosen]))


def _refined(points: Points, centers: Centers, cosine: bool) -> Centers:
    for _ in range(_LOCAL_ITERATIONS):
        before, centers = centers, centers.moved(centers.totals([points]), cosine=cosine)
        if np.array_equal(before.rows, centers.rows):
            break
    return centers
