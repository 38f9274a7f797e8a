"""One batch of a function with state, on one partition: groups with rows, then those timed out."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ...catalyst.execution.python import batch_of
from ..state.event_time import end_of
from ..state.runs import EXPIRY, HASH, chosen, column_of, numbered, numbers
from ..state.tasks import StateTask
from ..state.versions import NEVER
from .groups import Groups, Step, Timeout


def call_groups(step: Step, task: StateTask) -> Iterator[Any]:
    """What the function gives."""
    (rows,), (state,), moment = task.inputs, task.tables, step.moment
    if step.time is not None:
        rows = task.on_time(rows, end_of(rows.column(step.time)))
    if len(rows):
        yield from _with_rows(step, task, rows)
    if moment.timeout is Timeout.NONE:
        return
    now_ms = moment.time_ms if moment.timeout is Timeout.PROCESSING_TIME else task.clock.eviction_ms
    if len(due := state.evict(now_ms * 1000 - 1)):
        yield from _call(step, task, due, due, rows.slice(0, 0), [(0, 0)] * len(due))


def _with_rows(step: Step, task: StateTask, rows: Any) -> Iterator[Any]:
    state, keys = task.tables[0], range(step.key_count)
    old = state.get(rows[HASH])
    # A stored row has a negative number, so it leads its group.
    both = pa.concat_tables([numbered(old.select(keys), -len(old)), numbered(rows.select(keys), 0)])
    leaders, places = map(numbers, task.run(step.query, both).columns)
    leaders, starts = np.unique(leaders[places >= 0], return_index=True)
    rows = rows.take(column_of(places[places >= 0]))
    stored = old.take(pa.array(leaders + len(old), mask=leaders >= 0))
    state.remove(chosen(stored, leaders < 0))
    spans = list(itertools.pairwise([*starts.tolist(), len(rows)]))
    return _call(step, task, rows.take(column_of(starts)), stored, rows, spans)


def _call(
    step: Step, task: StateTask, firsts: Any, stored: Any, rows: Any, spans: list[tuple[int, int]]
) -> Iterator[Any]:
    """`firsts` has each group's keys and hash. `stored` has its removed row, or else nulls."""
    count, expiries = step.key_count, stored[EXPIRY].to_pylist()
    groups = Groups(
        _whole(firsts.columns[:count]),
        stored.column(count).combine_chunks(),
        [None if each in (None, NEVER) else each // 1000 for each in expiries],
        _whole(rows.columns[count:-1]),
        spans,
    )
    changed: list[Any] = []

    def batches() -> Iterator[Any]:
        changed.extend((yield from step.function(groups, step.moment)))

    yield from (pa.Table.from_batches([batch]) for batch in batches())
    states, timeouts_ms = changed
    ends = np.array([NEVER if ms is None else min(ms * 1000, NEVER - 1) for ms in timeouts_ms])
    kept = (ends != NEVER) | states.is_valid().to_numpy(zero_copy_only=False)
    columns = [*firsts.columns[:count], states, firsts[HASH], column_of(ends)]
    *columns, hashes, ends = chosen(pa.table(columns, [""] * len(columns)), kept).columns
    task.tables[0].add(columns, hashes, ends)
    task.metrics["updated"] += len(hashes)
    task.metrics["removed"] += sum(each is not None for each in itertools.compress(expiries, ~kept))


def _whole(columns: list[Any]) -> Any:
    return batch_of([column.combine_chunks() for column in columns])
