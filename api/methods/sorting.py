"""Sorts. All are stable, and spill when a partition does not fit in memory."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..engine import range_sort
from ..engine.sites import call_site
from ..engine.steps import OPERATOR
from ..partitioning import Partitioner, portable_hash
from .pairs import partitioner_for
from .typevars import K, S, T, V

if TYPE_CHECKING:
    from ..rdd import RDD

# Keys that one run of a map task offers, unless it takes more to find all the bounds.
_SAMPLES_PER_RUN = 400


def _itself(key: Any) -> Any:
    return key


def _sorted_partitions(rdd: RDD[Any], keyfunc: range_sort.KeyFunction, ascending: bool) -> RDD[Any]:
    return rdd._then(
        OPERATOR, functools.partial(range_sort.sort_partition, keyfunc, ascending), True
    )


def sortByKey(
    self: RDD[tuple[K, V]],
    ascending: bool = True,
    numPartitions: int | None = None,
    keyfunc: Callable[[Any], Any] = _itself,
) -> RDD[tuple[K, V]]:
    """The pairs in the order of `keyfunc(key)`. The input is computed at once, and only once."""
    key = None if keyfunc is _itself else keyfunc
    count, maps = partitioner_for([self], numPartitions).numPartitions, self.getNumPartitions()
    if not maps:
        return self
    if count == 1:
        return _sorted_partitions(self.coalesce(1) if maps > 1 else self, key, ascending)
    wanted = range_sort.SAMPLES_PER_PARTITION * count
    samples = max(_SAMPLES_PER_RUN, 3 * wanted // maps)
    shuffle = self._shuffle(functools.partial(range_sort.write_runs, key, ascending, samples))
    sampled = self.ctx._rdd(range_sort.Samples(shuffle.id), 1, shuffles=[shuffle])
    (bounds,) = sampled._gather(functools.partial(range_sort.choose_bounds, count))
    if bounds is None:
        return self
    ranges = range_sort.RangeFunction(bounds, key, ascending)
    code, references = self.ctx._session.code([("", ranges, call_site())])
    result = self.ctx._rdd(range_sort.SortedRange(shuffle.id, code), count, shuffles=[shuffle])
    result._dataset.keep_alive = references
    return result._partitioned(Partitioner(count, ranges))


def sortBy(
    self: RDD[T],
    keyfunc: Callable[[T], S],
    ascending: bool = True,
    numPartitions: int | None = None,
) -> RDD[T]:
    """The records in the order of `keyfunc(record)`."""
    keyed: RDD[tuple[Any, T]] = self.keyBy(keyfunc)
    return keyed.sortByKey(ascending, numPartitions).values()


def repartitionAndSortWithinPartitions(
    self: RDD[tuple[K, V]],
    numPartitions: int | None = None,
    partitionFunc: Callable[[Any], int] = portable_hash,
    ascending: bool = True,
    keyfunc: Callable[[Any], Any] = _itself,
) -> RDD[tuple[K, V]]:
    """`partitionBy`, and then each partition in the order of `keyfunc(key)`."""
    key = None if keyfunc is _itself else keyfunc
    return _sorted_partitions(self.partitionBy(numPartitions, partitionFunc), key, ascending)
