"""Joins and set operations: each groups two or more RDDs by key."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..engine.keyed import join_groups
from ..result_iterable import ResultIterable
from .pairs import grouped, partitioner_for
from .typevars import K, T, U, V

if TYPE_CHECKING:
    from ..rdd import RDD


def _join(
    left: RDD[Any], right: RDD[Any], count: int | None, keep_left: bool, keep_right: bool
) -> RDD[Any]:
    both = [left, right]
    return grouped(
        both, partitioner_for(both, count), functools.partial(join_groups, keep_left, keep_right)
    )


def join(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None
) -> RDD[tuple[K, tuple[V, U]]]:
    """`(key, (ours, theirs))` for each two pairs with the same key."""
    return _join(self, other, numPartitions, False, False)


def leftOuterJoin(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None
) -> RDD[tuple[K, tuple[V, U | None]]]:
    """`join`, and `(key, (ours, None))` for the pairs whose key `other` lacks."""
    return _join(self, other, numPartitions, True, False)


def rightOuterJoin(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None
) -> RDD[tuple[K, tuple[V | None, U]]]:
    """`join`, and `(key, (None, theirs))` for the pairs whose key this RDD lacks."""
    return _join(self, other, numPartitions, False, True)


def fullOuterJoin(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None
) -> RDD[tuple[K, tuple[V | None, U | None]]]:
    """`join`, and the unmatched pairs of both sides, with None for what is absent."""
    return _join(self, other, numPartitions, True, True)


def _all_groups(groups: Iterator[Any]) -> Iterator[Any]:
    return ((row[0], tuple(map(ResultIterable, row[1:]))) for row in groups)


def cogroup(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None
) -> RDD[tuple[K, tuple[ResultIterable[V], ResultIterable[U]]]]:
    """Each key of either RDD, with its values in this one and its values in `other`."""
    return grouped([self, other], partitioner_for([self, other], numPartitions), _all_groups)


def groupWith(
    self: RDD[tuple[K, Any]], other: RDD[tuple[K, Any]], *others: RDD[tuple[K, Any]]
) -> RDD[tuple[K, tuple[ResultIterable[Any], ...]]]:
    """`cogroup` of any number of RDDs."""
    rdds = [self, other, *others]
    return grouped(rdds, partitioner_for(rdds, None), _all_groups)


def _only_left(groups: Iterator[Any]) -> Iterator[Any]:
    return ((key, value) for key, lefts, rights in groups if not rights for value in lefts)


def subtractByKey(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, Any]], numPartitions: int | None = None
) -> RDD[tuple[K, V]]:
    """The pairs whose key `other` lacks."""
    return grouped([self, other], partitioner_for([self, other], numPartitions), _only_left)


def _as_key(record: T) -> tuple[T, None]:
    return record, None


def subtract(self: RDD[T], other: RDD[T], numPartitions: int | None = None) -> RDD[T]:
    """The records that `other` lacks, duplicates included."""
    self._check_peers(other)
    return self.map(_as_key).subtractByKey(other.map(_as_key), numPartitions).keys()


def _in_both(groups: Iterator[Any]) -> Iterator[Any]:
    return ((key, None) for key, lefts, rights in groups if lefts and rights)


def intersection(self: RDD[T], other: RDD[T]) -> RDD[T]:
    """The records that both RDDs have, once each."""
    self._check_peers(other)
    both = [self.map(_as_key), other.map(_as_key)]
    return grouped(both, partitioner_for(both, None), _in_both).keys()


def _either(first: None, second: None) -> None:
    return first


def distinct(self: RDD[T], numPartitions: int | None = None) -> RDD[T]:
    """Each record once."""
    return self.map(_as_key).reduceByKey(_either, numPartitions).keys()
