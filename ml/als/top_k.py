"""The best few partners of each user or item, from tiles of the matrix of all scores."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Array
from .layout import Factors

if TYPE_CHECKING:
    from ...api.rdd import RDD

_TILE_SIZE = 1 << 20
_MOST_ROWS = 1024
_GROUP_SIZE = 16


class Best(NamedTuple):
    """For each id, a row of partners and a row of their scores."""

    ids: Array
    partners: Array
    scores: Array


def best_partners(own: RDD[Factors], others: RDD[Factors], count: int, width: int) -> RDD[Best]:
    """Each task streams all of `others`, `width` at a time, past its own rows."""
    height = min(max(_TILE_SIZE // max(width, count), 1), _MOST_ROWS)
    rows = own.flatMap(partial(Factors.pieces, size=height))
    if rows.getNumPartitions() < (cores := rows.context.defaultParallelism):
        rows = rows.repartition(cores)
    columns = others.coalesce(1).mapPartitions(partial(_cut_and_ended, width))
    return rows.zipWithUniqueId().cartesian(columns).mapPartitions(partial(_ranked, count))


def _cut_and_ended(size: int, pieces: Iterable[Factors]) -> Iterator[Factors | None]:
    for factors in pieces:
        yield from factors.pieces(size)
    yield None


def _ranked(
    count: int, tiles: Iterable[tuple[tuple[Factors, int], Factors | None]]
) -> Iterator[Best]:
    so_far: dict[int, Best] = {}
    for (rows, number), columns in tiles:
        if columns is None:
            ids, partners, scores = so_far.pop(number)
            yield _picked(ids, partners, scores, np.lexsort((partners, -scores)))
            continue
        scores = rows.matrix @ columns.matrix.T
        chosen = _candidates(scores, count)
        partners, scores = columns.ids[chosen], np.take_along_axis(scores, chosen, axis=1)
        if earlier := so_far.get(number):
            partners = np.hstack([earlier.partners, partners])
            scores = np.hstack([earlier.scores, scores])
        so_far[number] = _picked(rows.ids, partners, scores, _largest(scores, count))


def _picked(ids: Array, partners: Array, scores: Array, chosen: Array) -> Best:
    return Best(ids, *(np.take_along_axis(each, chosen, axis=1) for each in (partners, scores)))


def _largest(scores: Array, count: int) -> Array:
    """The columns of the largest scores of each row, in no order."""
    first = max(scores.shape[1] - count, 0)
    return np.argpartition(scores, first, axis=1)[:, first:]


def _candidates(scores: Array, count: int) -> Array:
    """Columns that include each row's largest. They are in the groups with the largest maxima.

    A maximum costs a tenth of what a partition does.
    """
    height, width = scores.shape
    groups = width // _GROUP_SIZE
    if groups <= 2 * count:
        return _largest(scores, count)
    grouped = groups * _GROUP_SIZE
    maxima = scores[:, :grouped].reshape(height, _GROUP_SIZE, groups).max(axis=1)
    members = _largest(maxima, count)[:, :, None] + np.arange(0, grouped, groups)
    rest = np.broadcast_to(np.arange(grouped, width), (height, width - grouped))
    return np.hstack([members.reshape(height, -1), rest])
