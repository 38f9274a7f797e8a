"""Both sides of a hash shuffle, and the aggregations that read it.

Pairs travel as flat lists, `[key, value, key, value, ...]`: pickling a tuple costs more than
pickling what is in it.
"""

import copy
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, cycle
from typing import Any, TypeVar

from ...actors.shuffle_input import ShuffleInput
from ...storage.buckets import Chunk
from ...storage.external_table import aggregate
from ...storage.shuffle_files import SegmentWriter
from ...storage.sizes import BATCH_BYTES, paced
from ...storage.tables import CombiningTable, GroupingTable
from ..partitioning import SELF_HASHING, Partitioner, portable_hash
from .datasets import Inputs, Recipe
from .evaluation import Evaluation

T = TypeVar("T")
Merge = Callable[[Any, Any], Any]
Create = Callable[[Any], Any] | None

# Buffers are written out while they are still in the processor's cache, unless that would
# leave each reducer only crumbs.
_MIN_BUFFER_BYTES = 8 << 20
_BUFFER_BYTES_PER_REDUCER = 128 << 10
_IMMUTABLE = (int, float, bool, str, bytes, complex, type(None))


class _Buckets:
    """One buffer for each reducer. Each flush adds a segment for each."""

    def __init__(self, count: int, evaluation: Evaluation, *, paired: bool = True) -> None:
        self._items_per_row = 2 if paired else 1
        self._counts = evaluation.env.counts
        self.buffers: list[list[Any]] = [[] for _ in range(count)]
        self.segments = SegmentWriter(evaluation.workspace)
        self._workspace = evaluation.workspace
        self._flush_bytes = max(_MIN_BUFFER_BYTES, count * _BUFFER_BYTES_PER_REDUCER)

    def fill(self, rows: Iterable[Any], deal: Callable[[Iterable[Any]], None]) -> None:
        """Write all the rows, which `deal` puts into the buffers a piece at a time."""
        with self._workspace.memory.reserve_steady() as memory:
            total = 0
            for piece, size in paced(rows):
                deal(piece)
                total += size
                if total > self._flush_bytes or not memory.fits(total):
                    self._flush(total)
                    total = 0
            self._flush(total)

    def _flush(self, size: int) -> None:
        if items := sum(map(len, self.buffers)):
            self._counts.shuffle_write_rows += items // self._items_per_row
            step = 2 * max(items * BATCH_BYTES // (2 * size), 1)
            for buffer in self.buffers:
                self.segments.add_segment(buffer[i : i + step] for i in range(0, len(buffer), step))
                buffer.clear()


def _pair_dealer(
    partitioner: Partitioner, buffers: list[list[Any]], trims: bool = False
) -> Callable[[Iterable[Any]], None]:
    count, function = partitioner.numPartitions, partitioner.partitionFunc
    direct = SELF_HASHING if function is portable_hash else frozenset()

    def deal(pairs: Iterable[Any]) -> None:
        for pair in pairs:
            try:
                key, value = pair
            except ValueError:
                if not trims or len(pair) < 2:
                    raise
                key, value = pair[0], pair[1]
            buffer = buffers[(hash(key) if type(key) in direct else function(key)) % count]
            buffer.append(key)
            buffer.append(value)

    return deal


def write_pairs(
    partitioner: Partitioner,
    _: int,
    rows: Iterator[Any],
    evaluation: Evaluation,
    trims: bool = False,
) -> list[SegmentWriter]:
    """The map side of a shuffle by key. With `trims`, items after a record's second are dropped."""
    buckets = _Buckets(partitioner.numPartitions, evaluation)
    buckets.fill(rows, _pair_dealer(partitioner, buckets.buffers, trims))
    return [buckets.segments]


def write_combined(
    partitioner: Partitioner,
    create: Create,
    merge: Merge,
    _: int,
    rows: Iterator[Any],
    evaluation: Evaluation,
) -> list[SegmentWriter]:
    """The same, with the values of each key combined first, as far as memory allows."""
    buckets = _Buckets(partitioner.numPartitions, evaluation)
    deal = _pair_dealer(partitioner, buckets.buffers)
    table = CombiningTable(create, merge)
    with evaluation.workspace.memory.reserve_steady() as memory:
        for piece, size in paced(rows):
            table.add_pairs(piece, size)
            if not memory.fits(table.size()):
                table.shrink(0)
                if table.size() > memory.limit // 2:
                    buckets.fill(table.rows(), deal)
                    table.clear()
        buckets.fill(table.rows(), deal)
    return [buckets.segments]


def write_dealt(
    count: int, index: int, rows: Iterator[Any], evaluation: Evaluation
) -> list[SegmentWriter]:
    """The map side of `repartition`: rows are dealt in turn, from a start fixed by `index`."""
    buckets = _Buckets(count, evaluation, paired=False)
    start = hash((index, zlib.crc32(index.to_bytes(8)))) % count
    turns = cycle(buckets.buffers[start:] + buckets.buffers[:start])

    def deal(piece: Iterable[Any]) -> None:
        for row, buffer in zip(piece, turns, strict=False):
            buffer.append(row)

    buckets.fill(rows, deal)
    return [buckets.segments]


class ShuffledBatches(Recipe):
    """The reduce side. Its rows are the lists that the map side wrote."""

    def __init__(self, shuffle_id: int, reducers: int, paired: bool) -> None:
        self._shuffle_id = shuffle_id
        self._paired = paired
        self._reducers = reducers

    def compute(self, partition: int, inputs: Inputs, evaluation: Evaluation) -> Iterable[Any]:
        env = evaluation.env
        batches = ShuffleInput(env, self._shuffle_id).read_all((partition, None, self._reducers))
        return map(
            env.counts.shuffled_pairs if self._paired else env.counts.shuffled_batch, batches
        )


def flat_batches(pairs: Iterator[Any]) -> Iterator[list[Any]]:
    """Pairs that are in the right partition already, in the form in which a shuffle gives them."""
    flat: list[Any] = []
    total = 0
    for piece, size in paced(pairs):
        for key, value in piece:
            flat.append(key)
            flat.append(value)
        total += size
        if total >= BATCH_BYTES:
            yield flat
            flat, total = [], 0
    if flat:
        yield flat


def unflatten(batches: Iterator[list[Any]]) -> Iterator[tuple[Any, Any]]:
    """Flat lists as pairs."""
    items = chain.from_iterable(batches)
    return zip(items, items, strict=True)


def _chunks(side: int, batches: Iterable[Sequence[Any]]) -> Iterator[Chunk]:
    return (Chunk(side, flat[0::2], flat[1::2]) for flat in batches)


def combine(
    create: Create, merge: Merge, _: int, batches: Iterator[list[Any]], evaluation: Evaluation
) -> Iterator[Any]:
    """One pair for each key, with its values folded."""
    return aggregate(
        lambda: CombiningTable(create, merge), _chunks(0, batches), evaluation.workspace
    )


class Grouped(Recipe):
    """For each key, the key and then its values in each parent. The parents give flat lists."""

    def __init__(self, parent_count: int) -> None:
        self._sides = range(parent_count)

    def reads(self, partition: int) -> Iterable[tuple[int, int]]:
        return ((side, partition) for side in self._sides)

    def compute(self, partition: int, inputs: Inputs, evaluation: Evaluation) -> Iterable[Any]:
        workspace = evaluation.workspace
        chunks = chain.from_iterable(_chunks(side, inputs(side, partition)) for side in self._sides)
        return aggregate(lambda: GroupingTable(len(self._sides), workspace), chunks, workspace)


def join_groups(keep_left: bool, keep_right: bool, groups: Iterator[Any]) -> Iterator[Any]:
    """The rows of a join. A side that is kept meets None where the other has no values."""
    nothing = (None,)
    no_right, no_left = nothing if keep_left else (), nothing if keep_right else ()
    for key, lefts, rights in groups:
        for left in lefts or no_left:
            for right in rights or no_right:
                yield key, (left, right)


def fresh(zero: T) -> T:
    """A zero that a function may change in place."""
    return zero if type(zero) in _IMMUTABLE else copy.deepcopy(zero)


def from_zero(zero: Any, fold: Merge, value: Any) -> Any:
    """The first value of a key, folded into a zero of its own."""
    return fold(fresh(zero), value)
