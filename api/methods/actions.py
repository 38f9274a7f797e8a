"""Actions: each runs a job and brings something back to the driver."""

from __future__ import annotations

import builtins
import functools
import heapq
import itertools
import math
import operator
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ...errors import PySparkValueError
from ..engine.keyed import fresh
from ..engine.results import ResultReader
from ..engine.steps import INDEXED, PARTITION
from .typevars import K, S, T, U

if TYPE_CHECKING:
    from ..rdd import RDD

_TAKE_GROWTH = 4


def collect(self: RDD[T]) -> list[T]:
    """All the records, in order."""
    return list(ResultReader(self.ctx._session, self._dataset).read())


def collectWithJobGroup(
    self: RDD[T], groupId: str, description: str, interruptOnCancel: bool = False
) -> list[T]:
    """`collect`, after putting this thread's jobs in a group."""
    self.ctx.setJobGroup(groupId, description, interruptOnCancel)
    return self.collect()


def toLocalIterator(self: RDD[T], prefetchPartitions: bool = False) -> Iterator[T]:
    """The records in order, with one partition on the driver at a time, or two if prefetching."""
    return ResultReader(self.ctx._session, self._dataset).one_by_one(prefetchPartitions)


def _first_rows(count: int, rows: Iterator[T]) -> Iterator[T]:
    return itertools.islice(rows, count)


def take(self: RDD[T], num: int) -> list[T]:
    """The first `num` records. It computes one partition, and then more only as it must."""
    taken: list[T] = []
    scanned, total = 0, self.getNumPartitions()
    reader = None
    while len(taken) < num and scanned < total:
        batch = builtins.max(scanned * _TAKE_GROWTH, 1)
        if taken:
            batch = builtins.min(
                builtins.max(int(1.5 * num * scanned / len(taken)) - scanned, 1), batch
            )
        limited = self._then(PARTITION, functools.partial(_first_rows, num - len(taken)))
        reader = ResultReader(self.ctx._session, limited._dataset, continues=reader)
        taken += reader.read(range(scanned, builtins.min(scanned + batch, total)))
        scanned += batch
    return taken[:num]


def first(self: RDD[T]) -> T:
    """The first record."""
    for record in self.take(1):
        return record
    raise PySparkValueError("The RDD is empty, so it has no first record.")


def isEmpty(self: RDD[Any]) -> bool:
    """Whether there is no record at all."""
    return not self.take(1)


def count_rows(rows: Iterator[Any]) -> list[int]:
    """The length of a partition."""
    last = deque(enumerate(rows, 1), maxlen=1)
    return [last[0][0] if last else 0]


def count(self: RDD[Any]) -> int:
    """The number of records."""
    return builtins.sum(self._gather(count_rows))


def _call_each(f: Callable[[T], object], rows: Iterator[T]) -> list[Any]:
    for row in rows:
        f(row)
    return []


def _call_once(f: Callable[[Iterator[T]], object], rows: Iterator[T]) -> list[Any]:
    if isinstance(result := f(rows), Iterator):  # A generator has not run until it is read.
        deque(result, maxlen=0)
    return []


def foreach(self: RDD[T], f: Callable[[T], None]) -> None:
    """Call `f` with each record, in the tasks."""
    self._gather(functools.partial(_call_each, f), side_effects=True)


def foreachPartition(self: RDD[T], f: Callable[[Iterable[T]], None]) -> None:
    """Call `f` with the records of each partition, in the tasks."""
    self._gather(functools.partial(_call_once, f), side_effects=True)


def _reduce_rows(f: Callable[[T, T], T], rows: Iterator[T]) -> list[T]:
    return [functools.reduce(f, rows, start) for start in itertools.islice(rows, 1)]


def merge_all(f: Callable[[T, T], T], partials: list[T]) -> T:
    """The results of the partitions as one."""
    if not partials:
        raise PySparkValueError("The RDD is empty, so there is nothing to reduce.")
    return functools.reduce(f, partials)


def reduce(self: RDD[T], f: Callable[[T, T], T]) -> T:
    """The records merged into one by `f`, which should be associative and commutative."""
    return merge_all(f, self._gather(functools.partial(_reduce_rows, f)))


def _fold_rows(zero: U, f: Callable[[U, T], U], rows: Iterator[T]) -> list[U]:
    return [functools.reduce(f, rows, zero)]


def aggregate(
    self: RDD[T], zeroValue: U, seqOp: Callable[[U, T], U], combOp: Callable[[U, U], U]
) -> U:
    """Fold each partition with `seqOp`, then the results with `combOp`, from copies of the zero."""
    partials: list[U] = self._gather(functools.partial(_fold_rows, zeroValue, seqOp))
    return functools.reduce(combOp, partials, fresh(zeroValue))


def fold(self: RDD[T], zeroValue: T, op: Callable[[T, T], T]) -> T:
    """`aggregate` with one function for both steps."""
    return self.aggregate(zeroValue, op, op)


def _to_group(groups: int, index: int, partials: Iterator[U]) -> Iterator[tuple[int, U]]:
    return ((index % groups, partial) for partial in partials)


def _merge_in_tree(partials: RDD[Any], f: Callable[[U, U], U], depth: int) -> U:
    if depth < 1:
        raise PySparkValueError(f"The depth must be at least 1, not {depth}.")
    width: float = partials.getNumPartitions()
    fan_in = builtins.max(math.ceil(width ** (1 / depth)), 2)
    # Another level pays only while it leaves the driver much less to do.
    while width > fan_in + width / fan_in:
        width /= fan_in
        keyed = partials._then(INDEXED, functools.partial(_to_group, int(width)))
        partials = keyed.reduceByKey(f, int(width)).values()
    merged: U = partials.reduce(f)
    return merged


def treeReduce(self: RDD[T], f: Callable[[T, T], T], depth: int = 2) -> T:
    """`reduce`, with the partitions' results merged by executors in up to `depth` levels."""
    return _merge_in_tree(self._then(PARTITION, functools.partial(_reduce_rows, f)), f, depth)


def treeAggregate(
    self: RDD[T],
    zeroValue: U,
    seqOp: Callable[[U, T], U],
    combOp: Callable[[U, U], U],
    depth: int = 2,
) -> U:
    """`aggregate`, with the partitions' results merged by executors in up to `depth` levels."""
    if depth >= 1 and not self.getNumPartitions():
        return zeroValue
    return _merge_in_tree(
        self._then(PARTITION, functools.partial(_fold_rows, zeroValue, seqOp)), combOp, depth
    )


def _extreme_row(choose: Any, key: Any, rows: Iterator[T]) -> list[T]:
    return [choose(itertools.chain([start], rows), key=key) for start in itertools.islice(rows, 1)]


def _extreme(rdd: RDD[T], choose: Any, key: Any) -> T:
    partials: list[T] = rdd._gather(functools.partial(_extreme_row, choose, key))
    return merge_all(functools.partial(choose, key=key), partials)


def max(self: RDD[T], key: Callable[[T], S] | None = None) -> T:
    """The largest record, by `key` if one is given."""
    return _extreme(self, builtins.max, key)


def min(self: RDD[T], key: Callable[[T], S] | None = None) -> T:
    """The smallest record, by `key` if one is given."""
    return _extreme(self, builtins.min, key)


def _sum_rows(rows: Iterator[Any]) -> list[Any]:
    return [builtins.sum(rows)]


def sum(self: RDD[T]) -> T:
    """The sum of the records; 0 if there are none."""
    return functools.reduce(operator.add, self._gather(_sum_rows), 0)  # type: ignore[return-value]


def _best_rows(choose: Any, count: int, key: Any, rows: Iterator[T]) -> list[list[T]]:
    return [choose(count, rows, key=key)]


def _best(rdd: RDD[T], choose: Any, count: int, key: Any) -> list[T]:
    partials = rdd._gather_some(functools.partial(_best_rows, choose, count, key))
    return choose(count, itertools.chain.from_iterable(partials), key=key)  # type: ignore[no-any-return]


def top(self: RDD[T], num: int, key: Callable[[T], S] | None = None) -> list[T]:
    """The `num` largest records, largest first."""
    return _best(self, heapq.nlargest, num, key)


def takeOrdered(self: RDD[T], num: int, key: Callable[[T], S] | None = None) -> list[T]:
    """The `num` smallest records, smallest first."""
    if num < 0:
        raise PySparkValueError(f"takeOrdered() cannot take {num} records.")
    return _best(self, heapq.nsmallest, num, key) if num and self.getNumPartitions() else []


def _count_each(rows: Iterator[K]) -> Iterable[tuple[K, int]]:
    return Counter(rows).items()


def countByValue(self: RDD[K]) -> dict[K, int]:
    """How often each record occurs."""
    totals: dict[K, int] = defaultdict(int)
    for value, times in self._gather_some(_count_each):
        totals[value] += times
    return totals
