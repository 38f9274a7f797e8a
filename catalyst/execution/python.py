"""The runners of Python operators, and the ways to cut batches that all runners share.

The driver imports this file, so Arrow is imported only when a task runs.
"""

import collections
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ...api.engine.evaluation import Evaluation
from ...configs.units import format_size
from ..errors import SparkRuntimeException
from ..plans import Runner
from ..types import DataType

# The first row, and the one after the last.
Span = tuple[int, int]
# A group is held as Arrow data, as the function's argument, and as its result.
_COPIES_OF_A_GROUP = 3


class Caller(NamedTuple):
    """An aggregate, and the positions of its arguments."""

    evaluate: Callable[[Any, Sequence[Span]], Any]
    positions: range


def run_operator(
    run: Runner,
    positions: Sequence[int] | None,
    types: Sequence[DataType],
    _: int,
    batches: Iterator[Any],
    evaluation: Evaluation,
) -> Iterator[Any]:
    """The step of a Python operator, which reads the columns at some positions, or all."""
    from .layout import arrow_schema, conformed

    schema = arrow_schema(types)
    given = (each if positions is None else each.select(positions) for each in batches)
    for batch in run((each for each in given if each.num_rows), evaluation):
        if batch.num_rows:
            yield conformed(batch, schema)


def batch_of(columns: Sequence[Any]) -> Any:
    """Some arrays as a batch."""
    import pyarrow as pa

    return pa.RecordBatch.from_arrays(columns, [f"c{n}" for n in range(len(columns))])


def joined(batches: Sequence[Any]) -> Any:
    """Some batches as one."""
    import pyarrow as pa

    return batches[0] if len(batches) == 1 else pa.concat_batches(batches)


def resized(batches: Iterable[Any], rows: int) -> Iterator[Any]:
    """Batches of just so many rows, but for the last."""
    held: list[Any] = []
    room = rows
    for batch in batches:
        while batch.num_rows >= room:
            yield joined([*held, batch.slice(0, room)])
            batch, held, room = batch.slice(room), [], rows
        if batch.num_rows:
            held.append(batch)
            room -= batch.num_rows
    if held:
        yield joined(held)


def for_each_row(
    evaluate: Callable[[Iterator[Any]], Iterator[Any]],
    width: int,
    batches: Iterator[Any],
    evaluation: Evaluation,
) -> Iterator[Any]:
    """Each row with the value of a scalar function, which is given the first `width` columns."""
    waiting: collections.deque[Any] = collections.deque()

    def arguments() -> Iterator[Any]:
        for batch in batches:
            waiting.append(batch)
            yield batch.select(range(width))

    for values in evaluate(arguments()):
        while len(values):
            batch = waiting.popleft()
            count = min(len(values), batch.num_rows)
            if count < batch.num_rows:
                waiting.appendleft(batch.slice(count))
            yield batch_of([*batch.slice(0, count).columns[width:], values.slice(0, count)])
            values = values.slice(count)


def runs_of(batch: Any) -> tuple[list[bytes], list[Span]]:
    """The key and the span of each run of rows in a grouped operator's batch."""
    import pyarrow.compute as pc

    runs = pc.run_end_encode(batch.columns[-1])
    return runs.values.to_pylist(), list(itertools.pairwise([0, *runs.run_ends.to_pylist()]))


def group_pieces(batches: Iterable[Any]) -> Iterator[Iterator[Any]]:
    """For each group, its rows in some batches. A group may be of any size."""
    pieces = (
        (key, batch.slice(start, end - start))
        for batch in batches
        for key, (start, end) in zip(*runs_of(batch), strict=True)
    )
    for _, own in itertools.groupby(pieces, lambda piece: piece[0]):
        yield (batch for _, batch in own)


def whole_groups(
    batches: Iterable[Any], evaluation: Evaluation
) -> Iterator[tuple[Any, list[Span]]]:
    """Batches that hold whole groups, as many as come together, and the span of each."""
    limit = evaluation.workspace.memory.resident_share // _COPIES_OF_A_GROUP
    held: list[Any] = []
    held_key, held_bytes = None, 0

    def released() -> tuple[Any, list[Span]]:
        whole = joined(held)
        held.clear()
        return whole, [(0, whole.num_rows)]

    for batch in batches:
        keys, spans = runs_of(batch)
        if held and keys[0] == held_key:
            held.append(batch.slice(0, spans.pop(0)[1]))
            held_bytes += held[-1].nbytes
            if held_bytes > limit:
                raise _too_large(sum(each.num_rows for each in held), limit)
        if not spans:
            continue
        if held:
            yield released()
        first, last = spans[0][0], spans.pop()[0]
        if spans:
            yield batch.slice(first, last - first), [(a - first, b - first) for a, b in spans]
        held.append(batch.slice(last))
        held_key, held_bytes = keys[-1], held[0].nbytes
    if held:
        yield released()


def _too_large(rows: int, limit: int) -> Exception:
    return SparkRuntimeException(
        "GROUP_TOO_LARGE",
        f"A Python function needs a whole group in memory, and one has at least {rows:,} rows, "
        f"which is over {format_size(limit)}. Raise spark.executor.memory, group more finely, or "
        "give applyInPandas a function that takes an iterator of DataFrames.",
    )


def for_each_group(
    callers: Sequence[Caller], key_count: int, batches: Iterator[Any], evaluation: Evaluation
) -> Iterator[Any]:
    """A row for each group: its keys, which come first in a batch, and its aggregates."""
    from .layout import integers

    for batch, spans in whole_groups(batches, evaluation):
        starts = integers([start for start, _ in spans])
        keys = [column.take(starts) for column in batch.columns[:key_count]]
        values = [each.evaluate(batch.select(each.positions), spans) for each in callers]
        yield batch_of([*keys, *values])


def for_each_frame(
    caller: Caller, bounded: bool, batches: Iterator[Any], evaluation: Evaluation
) -> Iterator[Any]:
    """Each row with the aggregate of its frame.

    If `bounded`, the arguments are followed by the numbers of the frame's first and last rows.
    """
    from .layout import integers

    width = len(caller.positions)
    for batch, spans in whole_groups(batches, evaluation):
        frames = [span for span in spans for _ in range(*span)]
        if bounded:
            firsts, lasts = (batch.column(width + n).to_pylist() for n in range(2))
            frames = [
                (start + first - 1, start + last) if first else (0, 0)
                for (start, _), first, last in zip(frames, firsts, lasts, strict=True)
            ]
        numbers = {frame: number for number, frame in enumerate(dict.fromkeys(frames))}
        values = caller.evaluate(batch.select(caller.positions), list(numbers))
        spread = values.take(integers(map(numbers.__getitem__, frames)))
        yield batch_of([*batch.columns[width + 2 * bounded : -1], spread])
