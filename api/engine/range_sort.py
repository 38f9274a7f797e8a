"""A total sort that computes and pickles its input once.

A map task writes sorted runs, in small batches, before any bounds are known. After the batches
come two more segments: a sample of the keys, and a directory of each batch's first and last key.
The driver picks the bounds from the samples. A reducer then reads only the batches that overlap
its range, and merges them.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, repeat
from operator import itemgetter
from typing import Any

from ...actors.shuffle_input import Segments, ShuffleInput
from ...rpc.places import Parcel
from ...storage.external_sort import sort_rows, sorted_runs
from ...storage.ordering import Order, comparable, nan_last
from ...storage.shuffle_files import SegmentWriter
from ...storage.sizes import BATCH_BYTES, batched
from .datasets import Inputs, Recipe
from .evaluation import Evaluation

KeyFunction = Callable[[Any], Any] | None

SAMPLES_PER_PARTITION = 20
_MIN_BATCH_ROWS = 64
_SAMPLE: Segments = (-2, -1, 1)
_DIRECTORY: Segments = (-1, None, 1)


def pair_key(keyfunc: KeyFunction) -> Callable[[Any], Any]:
    """What a pair is sorted by."""
    return itemgetter(0) if keyfunc is None else lambda pair: keyfunc(pair[0])


def sort_partition(
    keyfunc: KeyFunction, ascending: bool, _: int, rows: Iterator[Any], evaluation: Evaluation
) -> Iterator[Any]:
    """One partition in order."""
    return sort_rows(rows, pair_key(keyfunc), not ascending, evaluation.workspace)


def write_runs(
    keyfunc: KeyFunction,
    ascending: bool,
    samples: int,
    _: int,
    rows: Iterator[Any],
    evaluation: Evaluation,
) -> list[SegmentWriter]:
    """The map side."""
    order = Order(pair_key(keyfunc), not ascending)
    segments = SegmentWriter(evaluation.workspace)
    sample: list[tuple[Any, float]] = []
    directory: list[Any] = []
    with evaluation.workspace.memory.reserve_steady() as memory:
        for run, size, _last in sorted_runs(batched(_as_tuples(rows)), order, memory):
            if not run:
                continue
            evaluation.env.counts.shuffle_write_rows += len(run)
            stride = math.ceil(len(run) / samples)
            chosen = run[min(stride // 2, len(run) - 1) :: stride]
            sample += zip(map(order.key, chosen), repeat(len(run) / len(chosen)))
            # The square root balances the directory's length against the rows read in vain.
            step = max(2 * math.isqrt(len(run)), _MIN_BATCH_ROWS)
            step = max(min(step, len(run) * BATCH_BYTES // size), 1)
            for start in range(0, len(run), step):
                batch = run[start : start + step]
                segments.add_segment([batch])
                directory += (order.key(batch[0]), order.key(batch[-1]))
    segments.add_segment([sample])
    segments.add_segment([directory])
    return [segments]


def _as_tuples(rows: Iterator[Any]) -> Iterator[tuple[Any, Any]]:
    return ((key, value) for key, value in rows)


class Samples(Recipe):
    """One partition: the weighted keys that the map tasks have sampled."""

    def __init__(self, shuffle_id: int) -> None:
        self._shuffle_id = shuffle_id

    def compute(self, partition: int, inputs: Inputs, evaluation: Evaluation) -> Iterable[Any]:
        return chain.from_iterable(ShuffleInput(evaluation.env, self._shuffle_id).read_all(_SAMPLE))


def choose_bounds(partitions: int, sample: Iterator[tuple[Any, float]]) -> list[list[Any] | None]:
    """One row: the largest key of each partition but the last, or None if there is no key."""
    ordered = sorted(sample, key=itemgetter(0))
    below = list(accumulate(weight for _, weight in ordered))
    if not ordered:
        return [None]
    ranks = (below[-1] * number // partitions + 1 for number in range(1, partitions))
    bounds = [ordered[min(bisect_left(below, rank), len(ordered) - 1)][0] for rank in ranks]
    return [bounds]


class RangeFunction:
    """The partition of a key in a sorted RDD."""

    def __init__(self, bounds: Sequence[Any], keyfunc: KeyFunction, ascending: bool) -> None:
        self.bounds = bounds
        self.keyfunc = keyfunc
        self.ascending = ascending

    def __call__(self, key: Any) -> int:
        rank = bisect_left(
            self.bounds, nan_last(key if self.keyfunc is None else self.keyfunc(key))
        )
        return rank if self.ascending else len(self.bounds) - rank


class SortedRange(Recipe):
    """The reduce side. The bounds are fixed in the recipe, so every retry uses the same."""

    def __init__(self, shuffle_id: int, code: Parcel) -> None:
        self._shuffle_id = shuffle_id
        self._code = code

    def compute(self, partition: int, inputs: Inputs, evaluation: Evaluation) -> Iterable[Any]:
        ((_, ranges, _),) = evaluation.env.load(self._code)
        key = pair_key(ranges.keyfunc)
        rank = partition if ranges.ascending else len(ranges.bounds) - partition
        batches = _batches_of_rank(
            ShuffleInput(evaluation.env, self._shuffle_id), ranges.bounds, rank, key
        )
        rows = chain.from_iterable(map(evaluation.env.counts.shuffled_batch, batches))
        return sort_rows(rows, key, not ranges.ascending, evaluation.workspace)


def _batches_of_rank(
    shuffle: ShuffleInput, bounds: Sequence[Any], rank: int, key: Callable[[Any], Any]
) -> Iterator[list[Any]]:
    """The rows between two bounds, in map order.

    A batch belongs to the ranks from its first key's to its last key's, and each of its rows to
    exactly one of them. That holds even for keys with no true order, such as sets.
    """
    wanted: list[tuple[int, Segments]] = []
    spans: list[tuple[int, int]] = []
    for map_index, directory in enumerate(shuffle.read_all(_DIRECTORY)):
        ranks = list(map(bisect_left, repeat(bounds), directory))
        previous = None
        for number, (first, last) in enumerate(zip(ranks[0::2], ranks[1::2], strict=True)):
            if first <= rank <= last or last <= rank <= first:
                start = wanted.pop()[1][0] if previous == number - 1 else number
                wanted.append((map_index, (start, number + 1, 1)))
                spans.append((min(first, last), max(first, last)))
                previous = number
    for batch, (low, high) in zip(shuffle.read(wanted), spans, strict=True):
        if low == high:
            yield batch
        else:
            ranks = list(map(bisect_left, repeat(bounds), comparable(list(map(key, batch)))))
            # The two end ranks take whatever falls outside the span.
            lowest, highest = -1 if rank == low else rank, len(bounds) if rank == high else rank
            yield [row for row, own in zip(batch, ranks, strict=True) if lowest <= own <= highest]
