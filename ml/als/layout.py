"""Where each user and item lives, and how a partition's ratings are laid out for batched algebra.

Ratings are held twice: by user and by item. On each side, the ids whose factors are solved for
are *targets*, and the ids of the other side are *sources*.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array

# Rows are padded to one of eight widths between a power of two and the next.
_WIDTH_BITS = 4


class Ratings(NamedTuple):
    """Some ratings, as three arrays of one length."""

    targets: Array
    sources: Array
    values: Array

    def swapped(self) -> Ratings:
        """The same ratings, as the other side sees them."""
        return Ratings(self.sources, self.targets, self.values)


class Factors(NamedTuple):
    """Some ids, and a row of the matrix for each."""

    ids: Array
    matrix: Array

    def pieces(self, size: int) -> Iterator[Factors]:
        """The same rows, `size` at a time."""
        for start in range(0, len(self.ids), size):
            yield Factors(self.ids[start : start + size], self.matrix[start : start + size])


class Blocking(NamedTuple):
    """An id belongs to a block, as in Spark, and a partition is a run of whole blocks.

    Ids are ordered by block and then by value, so no result depends on the number of partitions.
    """

    blocks: int
    partitions: int

    def block_of(self, ids: Array) -> Array:
        """The block of each id."""
        return ids % self.blocks

    def partition_of(self, ids: Array) -> Array:
        """The partition of each id."""
        return self.block_of(ids).astype(np.int64) * self.partitions // self.blocks

    def runs(self, ids: Array) -> Iterator[tuple[int, slice]]:
        """Each block that ordered ids have, and where it is among them."""
        return _runs(self.block_of(ids))


class Batch(NamedTuple):
    """Targets with about as many ratings each. Padding names a source whose factor is zero."""

    rows: Array
    counts: Array
    sources: Array
    values: Array


class Side(NamedTuple):
    """One partition of the users, or of the items."""

    ids: Array
    batches: list[Batch]
    routes: list[tuple[int, Array]]
    """Each partition of the other side that needs some of these rows, and which."""


def split(blocking: Blocking, ratings: Ratings) -> Iterator[tuple[int, Ratings]]:
    """The ratings that belong in each partition."""
    homes, order = _sorted_stably(blocking.partition_of(ratings.targets))
    for partition, run in _runs(homes):
        yield partition, Ratings(*(column[order[run]] for column in ratings))


def lay_out(own: Blocking, other: Blocking, pieces: Iterable[Ratings]) -> Iterator[Side]:
    """The one record of a partition. It is the same in whatever order the ratings come."""
    nothing = Ratings(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))
    targets, sources, values = map(np.concatenate, zip(nothing, *pieces, strict=True))

    sources, by_source = _sorted_stably(sources)
    source_ids, _, source_counts = _distinct(sources)
    # A source is named by its place among the factors that this partition is sent.
    places = np.empty(len(source_ids), np.int32)
    places[_sorted_stably(other.block_of(source_ids))[1]] = np.arange(len(source_ids))
    homes = np.empty_like(places)
    homes[places] = other.partition_of(source_ids)

    targets, by_target = _sorted_stably(targets[by_source])
    sources, values = places.repeat(source_counts)[by_target], values[by_source[by_target]]
    _order_repeats(targets, sources, values)
    ids, starts, counts = _distinct(targets)
    by_block = _sorted_stably(own.block_of(ids))[1]
    rows = np.empty(len(ids), np.int32)
    rows[by_block] = np.arange(len(ids))

    routes = _routes(homes[sources], rows.repeat(counts))
    sources, values = np.append(sources, np.int32(len(places))), np.append(values, np.float32(0))
    batches = list(_batches(starts[by_block], counts[by_block], sources, values))
    yield Side(ids[by_block], batches, routes)


def _packed(high: Array, low: Array) -> Array:
    packed = high.astype(np.int64)
    packed <<= 32
    packed |= low
    return packed


def _sorted_stably(keys: Array) -> tuple[Array, Array]:
    """Keys of 32 bits in order, and where each was. It is several times as fast as `argsort`."""
    packed = _packed(keys, np.arange(len(keys)))
    packed.sort()
    return (packed >> 32).astype(np.int32), packed.astype(np.uint32)


def _distinct(ordered: Array) -> tuple[Array, Array, Array]:
    """The distinct values of an ordered array, with the start and the length of each one's run."""
    is_first = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    starts = np.flatnonzero(is_first)
    return ordered[starts], starts, np.diff(starts, append=len(ordered))


def _runs(ordered: Array) -> Iterator[tuple[int, slice]]:
    values, starts, _ = _distinct(ordered)
    bounds = itertools.pairwise([*starts.tolist(), len(ordered)])
    return zip(values.tolist(), itertools.starmap(slice, bounds), strict=True)


def _order_repeats(targets: Array, sources: Array, values: Array) -> None:
    """Sort the values of each pair that is rated more than once, so that sums round alike."""
    same = (targets[1:] == targets[:-1]) & (sources[1:] == sources[:-1])
    if same.any():
        follows = np.append(False, same)
        repeats = np.flatnonzero(follows | np.append(same, False))
        pairs = np.cumsum(~follows[repeats])
        values[repeats] = values[repeats[np.lexsort((values[repeats], pairs))]]


def _routes(destinations: Array, rows: Array) -> list[tuple[int, Array]]:
    needs = _packed(destinations, rows)
    needs.sort()
    needs = _distinct(needs)[0]
    return [(partition, needs[run].astype(np.int32)) for partition, run in _runs(needs >> 32)]


def _batches(starts: Array, counts: Array, sources: Array, values: Array) -> Iterator[Batch]:
    """The last of `sources` and of `values` is the padding."""
    step = 1 << np.maximum(np.frexp(counts)[1] - _WIDTH_BITS, 0)
    widths, by_width = _sorted_stably(-(-counts // step) * step)
    for width, run in _runs(widths):
        rows, columns = by_width[run], np.arange(width)
        positions = starts[rows, None] + columns
        positions[columns >= counts[rows, None]] = -1
        yield Batch(rows, counts[rows], sources[positions], values[positions])
