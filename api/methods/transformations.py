"""Transformations of records and of partitions."""

from __future__ import annotations

import builtins
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...errors import PySparkValueError
from ..engine import recipes
from ..engine.keyed import write_dealt
from ..engine.steps import INDEXED, OPERATOR, PARTITION
from .actions import count_rows
from .typevars import K, T, U

if TYPE_CHECKING:
    from ..rdd import RDD


def map(self: RDD[T], f: Callable[[T], U], preservesPartitioning: bool = False) -> RDD[U]:
    """The result of `f` for each record."""
    return self._then("map", f, preservesPartitioning)


def flatMap(
    self: RDD[T], f: Callable[[T], Iterable[U]], preservesPartitioning: bool = False
) -> RDD[U]:
    """All the results of `f` for each record."""
    return self._then("flatMap", f, preservesPartitioning)


def filter(self: RDD[T], f: Callable[[T], bool]) -> RDD[T]:
    """The records for which `f` is true."""
    return self._then("filter", f, True)


def keyBy(self: RDD[T], f: Callable[[T], K]) -> RDD[tuple[K, T]]:
    """Each record as the value of a pair whose key is `f(record)`."""
    return self._then("keyBy", f)


def mapPartitions(
    self: RDD[T], f: Callable[[Iterable[T]], Iterable[U]], preservesPartitioning: bool = False
) -> RDD[U]:
    """All the results of `f` for the records of each partition."""
    return self._then(PARTITION, f, preservesPartitioning)


def mapPartitionsWithIndex(
    self: RDD[T], f: Callable[[int, Iterable[T]], Iterable[U]], preservesPartitioning: bool = False
) -> RDD[U]:
    """Like `mapPartitions`, with the partition's number as the first argument of `f`."""
    return self._then(INDEXED, f, preservesPartitioning)


def _as_one_list(rows: Iterator[T]) -> list[list[T]]:
    return [list(rows)]


def glom(self: RDD[T]) -> RDD[list[T]]:
    """Each partition as one list."""
    return self._then(PARTITION, _as_one_list)


def pipe(
    self: RDD[Any], command: str, env: dict[str, str] | None = None, checkCode: bool = False
) -> RDD[str]:
    """The lines that a program prints when it is fed a partition, one record a line.

    The command is split into words, with no shell, and its environment is `env` alone.
    """
    from ..engine.pipes import run_pipe

    return self._then(OPERATOR, functools.partial(run_pipe, command, env or {}, checkCode))


def union_of(rdds: Sequence[RDD[Any]]) -> RDD[Any]:
    """The union of some RDDs. If they are partitioned alike, partitions are joined by number."""
    first = rdds[0]
    first._check_peers(*rdds)
    datasets = [rdd._dataset for rdd in rdds]
    counts = [dataset.partition_count for dataset in datasets]
    if (
        first.partitioner
        and all(rdd.partitioner == first.partitioner for rdd in rdds)
        and len(set(counts)) == 1
    ):
        return first.ctx._rdd(recipes.AlignedUnion(len(rdds)), counts[0], datasets)
    return first.ctx._rdd(recipes.Union(counts), sum(counts), datasets)


def union(self: RDD[T], other: RDD[U]) -> RDD[T | U]:
    """The records of both RDDs, duplicates included."""
    result = union_of([self, other])
    if (
        self.partitioner == other.partitioner
        and result.getNumPartitions() == self.getNumPartitions()
    ):
        result.partitioner = self.partitioner
    return result


def cartesian(self: RDD[T], other: RDD[U]) -> RDD[tuple[T, U]]:
    """Every pair of one record from each RDD."""
    self._check_peers(other)
    width = other.getNumPartitions()
    return self.ctx._rdd(
        recipes.Cartesian(width), self.getNumPartitions() * width, [self._dataset, other._dataset]
    )


def zip(self: RDD[T], other: RDD[U]) -> RDD[tuple[T, U]]:
    """Records paired by position. Both RDDs need the same partitions, of the same lengths."""
    self._check_peers(other)
    ours, theirs = self.getNumPartitions(), other.getNumPartitions()
    if ours != theirs:
        raise PySparkValueError(
            f"zip() needs equal numbers of partitions, not {ours} and {theirs}."
        )
    return self.ctx._rdd(recipes.Zipped(), ours, [self._dataset, other._dataset])


def _numbered(step: int, index: int, rows: Iterator[T]) -> Iterator[tuple[T, int]]:
    return builtins.zip(rows, itertools.count(index, step), strict=False)


def _numbered_exactly(
    starts: Sequence[int], index: int, rows: Iterator[T]
) -> Iterator[tuple[T, int]]:
    number = starts[index] - 1
    for number, row in enumerate(rows, starts[index]):
        yield row, number
    if number + 1 != starts[index + 1]:
        raise PySparkValueError(
            f"zipWithIndex() counted {starts[index + 1] - starts[index]} rows in this partition "
            f"and now finds {number + 1 - starts[index]}, so numbers would be skipped or repeated. "
            "The RDD is not deterministic: checkpoint() it first."
        )


def zipWithIndex(self: RDD[T]) -> RDD[tuple[T, int]]:
    """Each record with its position. With several partitions, this runs a job to count them."""
    if self.getNumPartitions() <= 1:
        return self.zipWithUniqueId()
    starts = [0, *itertools.accumulate(self._gather(count_rows))]
    return self._then(INDEXED, functools.partial(_numbered_exactly, starts))


def zipWithUniqueId(self: RDD[T]) -> RDD[tuple[T, int]]:
    """Each record with a number of its own. The numbers have gaps, and no job is run."""
    return self._then(INDEXED, functools.partial(_numbered, self.getNumPartitions()))


def coalesce(self: RDD[T], numPartitions: int, shuffle: bool = False) -> RDD[T]:
    """At most `numPartitions` partitions, by joining neighbours; with `shuffle`, exactly so."""
    count = self._checked_partitions(numPartitions)
    if shuffle:
        batches = self._shuffled(functools.partial(write_dealt, count), count, paired=False)
        return batches._then(PARTITION, _flatten)
    before = self.getNumPartitions()
    after = min(count, before)
    return self.ctx._rdd(recipes.Coalesced(before, after), after, [self._dataset])


def _flatten(batches: Iterator[list[T]]) -> Iterator[T]:
    return itertools.chain.from_iterable(batches)


def repartition(self: RDD[T], numPartitions: int) -> RDD[T]:
    """The records, dealt out evenly over `numPartitions` partitions."""
    return self.coalesce(numPartitions, shuffle=True)
