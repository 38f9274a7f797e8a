"""One batch of a join of two streams, on one partition of its state."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ...catalyst.execution.running import BATCH_ROWS
from ..state.event_time import end_of
from ..state.operators import Query
from ..state.runs import HASH, chosen, column_of, numbered, numbers
from ..state.tasks import StateTask
from .joins import MATCHED, UNFIT, UNMATCHED, Side


class _Half:
    """One side's rows in a batch: the stored ones that the other side may match, then the new."""

    def __init__(self, task: StateTask, number: int, side: Side) -> None:
        self.side = side
        self._task = task
        self._state = task.tables[number]
        rows = task.inputs[number]
        self._status = rows.num_columns - 2
        if side.event_time is not None:
            rows = task.on_time(rows, end_of(rows.column(side.event_time)))
        self.unfit = self._with_status(rows, UNFIT)
        self.new = self.old = self.rows = self._with_status(rows, UNMATCHED)

    def look_up(self, hashes: Any) -> None:
        """Fetch the stored rows that have some hashes."""
        self.old = self._state.get(hashes)
        self.rows = pa.concat_tables([self.old.select(self.new.column_names), self.new])

    def compared(self) -> Any:
        """The rows as the query takes them."""
        return numbered(self.rows.select(self.side.compared), 0)

    def store(self, matches: Any, *, drop_matched: bool) -> None:
        """Store the new rows, and what has changed for the old, given the numbers of matches."""
        is_old = np.arange(len(self.rows)) < len(self.old)
        gained = np.zeros(len(self.rows), bool)
        if self.side.is_preserved or drop_matched:
            gained[matches] = True
            gained &= numbers(self.rows.column(self._status)) == UNMATCHED
        self._state.remove(chosen(self.old, gained[is_old]))
        kept = ~is_old & ~gained if drop_matched else ~is_old | gained
        *columns, _, hashes = chosen(self.rows, kept).columns
        status = column_of(np.where(gained[kept], MATCHED, UNMATCHED))
        expiries = None if self.side.expiry is None else end_of(columns[self.side.expiry])
        self._state.add([*columns, status], hashes, expiries)
        self._task.metrics["updated"] += int((kept & ~is_old).sum())

    def evict(self) -> Any:
        """Remove the rows that can have no more matches, and give those that have had none."""
        if self.side.expiry is None:
            return self.new.slice(0, 0)
        evicted = self._state.evict((self._task.clock.eviction_ms + self.side.reach_ms) * 1000)
        self._task.metrics["removed"] += len(evicted)
        return self._with_status(evicted, UNMATCHED)

    def shown(self, places: Any) -> list[Any]:
        """The output's columns of some of the rows."""
        return list(self.rows.select(self.side.shown).take(places).columns)

    def nulls(self, count: int) -> list[Any]:
        """The output's columns where this side has no row."""
        return [pa.nulls(count, self.new.column(n).type) for n in self.side.shown]

    def _with_status(self, rows: Any, status: int) -> Any:
        return chosen(rows, numbers(rows.column(self._status)) == status)


def join_batch(
    task: StateTask, query: Query, sides: Sequence[Side], is_semi: bool
) -> Iterator[Any]:
    """The matches that the batch's rows make, and the outer rows whose time is over."""
    left, right = halves = [_Half(task, number, side) for number, side in enumerate(sides)]
    left.look_up(right.new[HASH])
    right.look_up(left.new[HASH])
    matches = [column_of(np.empty(0))] * 2
    if len(left.rows) and len(right.rows):
        ours, theirs, old = left.compared(), right.compared(), len(left.old)
        # Two stored rows have met before.
        pairs = (ours.slice(old), theirs, ours.slice(0, old), theirs.slice(len(right.old)))
        found = task.run(query, *pairs)
        matches[: found.num_columns] = found.columns
    for start in range(0, len(matches[0]), BATCH_ROWS):
        places = [each.slice(start, BATCH_ROWS) for each in matches]
        yield _table([*left.shown(places[0]), *([] if is_semi else right.shown(places[1]))])
    left.store(numbers(matches[0]), drop_matched=is_semi)
    right.store(numbers(matches[1]), drop_matched=False)
    for half in halves:
        for alone in (half.unfit, half.evict()):
            if half.side.is_preserved and len(alone):
                own, count = alone.select(half.side.shown).columns, len(alone)
                yield _table(
                    [*own, *right.nulls(count)] if half is left else [*left.nulls(count), *own]
                )


def _table(columns: Sequence[Any]) -> Any:
    return pa.table(columns, [f"c{n}" for n in range(len(columns))])
