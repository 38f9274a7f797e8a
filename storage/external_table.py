"""Combining and grouping of any amount of data.

When the table outgrows memory, it and the rest of the input are dealt into buckets on disk, and
each bucket is aggregated alone. For as many keys as fit in memory, the buckets follow the order
in which keys appear. Other rows are dealt by hash, with their positions, and the buckets'
results are merged by those, which costs a second pass over the disk. So a spill changes neither
the order of the keys nor the order in which a key's values are folded, and keys are never
compared except for equality.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, islice
from typing import Any

from .buckets import HASH_BUCKETS, Buckets, Chunk, HashBuckets, OrderedBuckets
from .spill import SpillFile, Workspace, batch_bytes_for
from .tables import Columns, Row, Table, exhaust
from .task_memory import Reservation

# Keys that still share a bucket after this many levels have the same hash.
_MAX_DEPTH = 4
# The side of a chunk whose values are whole rows of a spilled table.
_TABLE_ROWS = -1
# Rows are pickled much faster while they are still in the processor's cache.
_MAX_BUFFER_BYTES = 8 << 20


def aggregate(
    new_table: Callable[[], Table], chunks: Iterable[Chunk], workspace: Workspace
) -> Iterator[Row]:
    """The rows of a table that was given every chunk. The chunks come one side after another."""
    return chain.from_iterable(_aggregate(new_table, iter(chunks), workspace))


def _aggregate(
    new_table: Callable[[], Table], chunks: Iterator[Chunk], workspace: Workspace
) -> Iterator[Iterable[Row]]:
    with workspace.memory.reserve() as memory:
        yield from _Aggregation(new_table, workspace, memory).rows(chunks, may_order=True)


class _Aggregation:
    def __init__(
        self, new_table: Callable[[], Table], workspace: Workspace, memory: Reservation
    ) -> None:
        self._new_table = new_table
        self._workspace = workspace
        self._memory = memory

    def rows(self, chunks: Iterator[Chunk], may_order: bool) -> Iterator[Iterable[Row]]:
        """The result, in parts."""
        table = self._new_table()
        if self.fill(table, chunks, depth=0):
            yield table.rows()
            return
        if may_order:
            ordered = OrderedBuckets(self._workspace, self._memory.limit)
            self.deal(table, count(), chunks, ordered)
            ordered.buffer_of.clear()
            for bucket in ordered.read():
                self._memory.note_empty()
                yield from self.rows(bucket, may_order=False)
            ordered.file.remove()
            hashed = ordered.overflow
        else:
            hashed = HashBuckets(self._workspace, depth=0)
            self.deal(table, count(), _numbered(chunks, len(table)), hashed)
        for _, *fields in self.merged(hashed, depth=1):
            yield zip(*fields, strict=True)

    def fill(self, table: Table, chunks: Iterator[Chunk], depth: int) -> bool:
        """Add chunks until they end (True), or until the table cannot stay in memory (False)."""
        memory = self._memory
        for chunk in chunks:
            if chunk.side == _TABLE_ROWS:
                table.restore(chunk.values)
            else:
                table.add(chunk.side, chunk.keys, chunk.values)
            if not memory.fits(table.size()):
                can_split = len(table) > 1 and depth < _MAX_DEPTH
                table.shrink(memory.limit // 8 if can_split else 0)
                # Without real headroom, the table would be measured again after every chunk.
                if can_split and table.size() > memory.limit * 3 // 4:
                    return False
        return True

    def deal(
        self, table: Table, positions: Iterable[int], rest: Iterable[Chunk], buckets: Buckets
    ) -> None:
        """Move a table, and then the rest of its input, into buckets."""
        buffer_bytes = min(self._memory.limit // 4, _MAX_BUFFER_BYTES)
        numbers = iter(positions)
        own = (
            Chunk(
                _TABLE_ROWS,
                keys,
                list(zip(keys, *fields, strict=True)),
                list(islice(numbers, len(keys))),
            )
            for keys, *fields in table.batches(batch_bytes_for(self._memory.limit))
        )
        for source in (own, rest):
            for chunk in source:
                buckets.add(chunk)
                if buckets.buffered_bytes > buffer_bytes:
                    buckets.flush()
            table.clear()
        buckets.flush()

    def merged(self, buckets: HashBuckets, depth: int) -> Iterator[list[Iterable[Any]]]:
        """The rows of all the buckets in order, as columns, with their positions first."""
        results = SpillFile(self._workspace)
        runs = [results.append_each(self._bucket_batches(each, depth)) for each in buckets.read()]
        buckets.file.remove()
        yield from _merge_by_position(map(results.read, runs))
        results.remove()

    def _bucket_batches(self, chunks: Iterator[Chunk], depth: int) -> Iterator[Columns]:
        first_positions: dict[Any, int] = {}

        def noting_positions() -> Iterator[Chunk]:
            for chunk in chunks:
                exhaust(map(first_positions.setdefault, chunk.keys, chunk.positions))
                yield chunk

        table = self._new_table()
        batch_bytes = batch_bytes_for(self._memory.limit)
        self._memory.note_empty()
        fitted = self.fill(table, noting_positions(), depth)
        positions = list(first_positions.values())
        first_positions.clear()
        if fitted:
            done = 0
            for columns in table.batches(batch_bytes):
                start, done = done, done + len(columns[0])
                yield [positions[start:done], *columns]
            return
        buckets = HashBuckets(self._workspace, depth)
        self.deal(table, positions, chunks, buckets)
        for batch in self.merged(buckets, depth + 1):
            columns = list(map(list, batch))
            # A round of the merge has about one batch from each run.
            step = len(columns[0]) // HASH_BUCKETS + 1
            for start in range(0, len(columns[0]), step):
                yield [column[start : start + step] for column in columns]


def _merge_by_position(runs: Iterable[Iterator[Columns]]) -> Iterator[list[Iterable[Any]]]:
    """Merge runs of non-empty batches whose first column ascends."""
    active = [(next(batches), batches) for batches in runs]
    while active:
        # Nothing that is still on disk can come before the earliest of the buffers' last rows.
        pivot = min(buffer[0][-1] for buffer, _ in active)
        ready: Columns = [[] for _ in active[0][0]]
        for buffer, batches in active:
            if cut := bisect_right(buffer[0], pivot):
                for target, column in zip(ready, buffer, strict=True):
                    target += column[:cut]
                    del column[:cut]
                # Staying ahead lets each round take many rows from every run.
                if len(buffer[0]) < cut:
                    for column, more in zip(buffer, next(batches, ()), strict=False):
                        column += more
        active = [run for run in active if run[0][0]]
        order = sorted(range(len(ready[0])), key=ready[0].__getitem__)
        yield [map(column.__getitem__, order) for column in ready]


def _numbered(chunks: Iterable[Chunk], start: int) -> Iterator[Chunk]:
    for chunk in chunks:
        yield chunk._replace(positions=range(start, start + len(chunk.keys)))
        start += len(chunk.keys)
