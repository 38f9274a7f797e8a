"""Operations on RDDs of key-value pairs."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...storage.tables import CombiningTable
from ..engine import keyed
from ..engine.results import ResultReader
from ..engine.steps import OPERATOR, PARTITION
from ..partitioning import Partitioner, portable_hash
from ..result_iterable import ResultIterable
from .typevars import K, T, U, V

if TYPE_CHECKING:
    from ..rdd import RDD


def keys(self: RDD[tuple[K, V]]) -> RDD[K]:
    """The key of each pair."""
    return self._then("keys", None)


def values(self: RDD[tuple[K, V]]) -> RDD[V]:
    """The value of each pair."""
    return self._then("values", None)


def mapValues(self: RDD[tuple[K, V]], f: Callable[[V], U]) -> RDD[tuple[K, U]]:
    """Each key with `f(value)`. The partitioning is kept."""
    return self._then("mapValues", f, True)


def flatMapValues(self: RDD[tuple[K, V]], f: Callable[[V], Iterable[U]]) -> RDD[tuple[K, U]]:
    """Each key with each result of `f(value)`. The partitioning is kept."""
    return self._then("flatMapValues", f, True)


def partitioner_for(
    rdds: Sequence[RDD[Any]], count: int | None, function: Callable[[Any], int] = portable_hash
) -> Partitioner:
    """The partitioning of a shuffle. Without a count, it has as many partitions as its inputs."""
    first = rdds[0]
    first._check_peers(*rdds)
    if count is None:
        # As in the union of the inputs, which joins the first ones that are partitioned alike.
        unlike = itertools.dropwhile(
            lambda rdd: rdd.partitioner and rdd.partitioner == first.partitioner, rdds[1:]
        )
        inputs = sum(rdd.getNumPartitions() for rdd in (first, *unlike))
        return Partitioner(first.ctx._configured_parallelism or inputs, function)
    return Partitioner(first._checked_partitions(count), function)


def _is_partitioned(rdd: RDD[Any], partitioner: Partitioner) -> bool:
    return rdd.partitioner == partitioner and rdd.getNumPartitions() == partitioner.numPartitions


def _flat_batches(rdd: RDD[Any], partitioner: Partitioner, trims: bool = False) -> RDD[Any]:
    """The pairs of each partition as flat lists, shuffled only if they are not in place."""
    if _is_partitioned(rdd, partitioner):
        return rdd._then(PARTITION, keyed.flat_batches)
    return rdd._shuffled(
        functools.partial(keyed.write_pairs, partitioner, trims=trims), partitioner.numPartitions
    )


def partitionBy(
    self: RDD[tuple[K, V]],
    numPartitions: int | None,
    partitionFunc: Callable[[K], int] = portable_hash,
) -> RDD[tuple[K, V]]:
    """The pairs, each in partition `partitionFunc(key) % numPartitions`."""
    partitioner = partitioner_for([self], numPartitions, partitionFunc)
    if _is_partitioned(self, partitioner):
        return self
    return (
        _flat_batches(self, partitioner)._then(PARTITION, keyed.unflatten)._partitioned(partitioner)
    )


def _combined(
    rdd: RDD[Any],
    create: keyed.Create,
    merge_value: keyed.Merge,
    merge: keyed.Merge,
    partitioner: Partitioner,
) -> RDD[Any]:
    if _is_partitioned(rdd, partitioner):
        batches, combine = (
            _flat_batches(rdd, partitioner),
            functools.partial(keyed.combine, create, merge_value),
        )
    else:
        write = functools.partial(keyed.write_combined, partitioner, create, merge_value)
        batches = rdd._shuffled(write, partitioner.numPartitions)
        combine = functools.partial(keyed.combine, None, merge)
    return batches._then(OPERATOR, combine)._partitioned(partitioner)


def combineByKey(
    self: RDD[tuple[K, V]],
    createCombiner: Callable[[V], U],
    mergeValue: Callable[[U, V], U],
    mergeCombiners: Callable[[U, U], U],
    numPartitions: int | None = None,
    partitionFunc: Callable[[K], int] = portable_hash,
) -> RDD[tuple[K, U]]:
    """One pair for each key: values are combined in each partition, and the results merged."""
    partitioner = partitioner_for([self], numPartitions, partitionFunc)
    return _combined(self, createCombiner, mergeValue, mergeCombiners, partitioner)


def reduceByKey(
    self: RDD[tuple[K, V]],
    func: Callable[[V, V], V],
    numPartitions: int | None = None,
    partitionFunc: Callable[[K], int] = portable_hash,
) -> RDD[tuple[K, V]]:
    """Each key with its values merged by `func`, which should be associative and commutative."""
    return _combined(self, None, func, func, partitioner_for([self], numPartitions, partitionFunc))


def aggregateByKey(
    self: RDD[tuple[K, V]],
    zeroValue: U,
    seqFunc: Callable[[U, V], U],
    combFunc: Callable[[U, U], U],
    numPartitions: int | None = None,
    partitionFunc: Callable[[K], int] = portable_hash,
) -> RDD[tuple[K, U]]:
    """`aggregate` for each key. Every key starts from a copy of the zero in every partition."""
    create = functools.partial(keyed.from_zero, zeroValue, seqFunc)
    return self.combineByKey(create, seqFunc, combFunc, numPartitions, partitionFunc)


def foldByKey(
    self: RDD[tuple[K, V]],
    zeroValue: V,
    func: Callable[[V, V], V],
    numPartitions: int | None = None,
    partitionFunc: Callable[[K], int] = portable_hash,
) -> RDD[tuple[K, V]]:
    """`aggregateByKey` with one function for both steps."""
    return self.aggregateByKey(zeroValue, func, func, numPartitions, partitionFunc)


def grouped(
    rdds: Sequence[RDD[Any]],
    partitioner: Partitioner,
    finish: Callable[[Iterator[Any]], Iterable[Any]],
) -> RDD[Any]:
    """What `finish` makes of rows that hold a key and then its values in each of `rdds`."""
    # PySpark joins longer records by their first two items, but will not group them.
    sides = [_flat_batches(rdd, partitioner, trims=len(rdds) > 1)._dataset for rdd in rdds]
    groups = rdds[0].ctx._rdd(keyed.Grouped(len(sides)), partitioner.numPartitions, sides)
    return groups._then(PARTITION, finish)._partitioned(partitioner)


def _one_group(groups: Iterator[Any]) -> Iterator[Any]:
    return ((key, ResultIterable(values)) for key, values in groups)


def groupByKey(
    self: RDD[tuple[K, V]],
    numPartitions: int | None = None,
    partitionFunc: Callable[[K], int] = portable_hash,
) -> RDD[tuple[K, Iterable[V]]]:
    """Each key with all its values, in the order in which the RDD has them."""
    return grouped([self], partitioner_for([self], numPartitions, partitionFunc), _one_group)


def groupBy(
    self: RDD[T],
    f: Callable[[T], K],
    numPartitions: int | None = None,
    partitionFunc: Callable[[K], int] = portable_hash,
) -> RDD[tuple[K, Iterable[T]]]:
    """Each result of `f` with the records that give it."""
    return self.keyBy(f).groupByKey(numPartitions, partitionFunc)


def _merge_rows(func: keyed.Merge, pairs: Iterable[Any]) -> Iterable[Any]:
    table = CombiningTable(None, func)
    table.add_pairs(pairs, 0)
    return table.rows()


def reduceByKeyLocally(self: RDD[tuple[K, V]], func: Callable[[V, V], V]) -> dict[K, V]:
    """`reduceByKey` into a dict on the driver, with no shuffle."""
    return dict(_merge_rows(func, self._gather_some(functools.partial(_merge_rows, func))))


def countByKey(self: RDD[tuple[K, V]]) -> dict[K, int]:
    """How many pairs each key has."""
    return self.keys().countByValue()


def collectAsMap(self: RDD[tuple[K, V]]) -> dict[K, V]:
    """The pairs as a dict. The last value of a key wins."""
    return dict(self.collect())


def _values_of(key: Any, pairs: Iterator[Any]) -> Iterator[Any]:
    return (pair[1] for pair in pairs if pair[0] == key)


def lookup(self: RDD[tuple[K, V]], key: K) -> list[V]:
    """The values of one key. With a partitioner, only the key's own partition is computed."""
    matches = self._then(PARTITION, functools.partial(_values_of, key))
    if self.partitioner is None or not self.getNumPartitions():
        return matches.collect()
    # The driver's hash seed is not that of the slots.
    partition = self.ctx.parallelize([key], 1).map(self.partitioner).collect()
    return list(ResultReader(self.ctx._session, matches._dataset).read(partition))
