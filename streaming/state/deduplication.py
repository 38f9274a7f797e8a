"""`dropDuplicates` and its kin: a row passes if the state does not have its key."""

import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ...catalyst import plans
from ...catalyst.context import Context
from ...catalyst.expressions import AggregateCall, Alias, Expr, alias, new_column
from ...catalyst.plans import Plan
from ...catalyst.types import LONG
from .aggregation import grouped
from .event_time import end_of, event_time_among, event_times
from .operators import Keyed, Operator, Query, given, types_of
from .refusals import cannot_stream
from .updates import Batch

if TYPE_CHECKING:
    from .tasks import StateTask


def operator_for(node: Plan, mode: str, context: Context) -> Operator | None:
    """The operator of a `Deduplicate`."""
    return Deduplication(node, mode, context) if isinstance(node, plans.Deduplicate) else None


class Deduplication(Operator):
    """Its state has the keys that it has seen."""

    node: plans.Deduplicate

    def __init__(self, node: plans.Deduplicate, mode: str, context: Context) -> None:
        super().__init__(node, mode, context)
        within = node.within_watermark
        self.name = "dedupeWithinWatermark" if within else "dedupe"
        keys = node.output[: len(node.keys)]
        time = event_time_among(node.output, node)
        if within and time is None:
            raise cannot_stream("dropDuplicatesWithinWatermark needs withWatermark() before it.")
        self.tables = [types_of(keys)]
        lifetime_us = None
        if time and (within or time in keys):
            lifetime_us = event_times(node)[time.id] * 1000 if within else 0
        position = node.output.index(time) if time else None
        self._step = _Drop(Query.of(self._firsts()), len(keys), position, lifetime_us)

    def meaning(self) -> Any:
        return {"expires": self._step.lifetime_us is not None}

    def run(self, batch: Batch, inputs: Sequence[Plan]) -> Plan:
        node = self.node
        others = [Alias(each.child.children[0], each.attribute) for each in node.aggregates]
        rows = plans.Project((*node.keys, *others), inputs[0])
        return batch.update(self._step, [Keyed(rows, len(node.keys))], node.output)

    def _firsts(self) -> Plan:
        """Of keys and their numbers, the least number of each key."""
        columns = functools.partial(_columns, [*self.tables[0], LONG])
        both = plans.Union(columns(), (given(0, columns()), given(1, columns())))
        *keys, number = both.output
        least: Expr = AggregateCall("min", (number,), LONG)
        rows = grouped(keys, [least], both)
        return plans.Project((alias(rows.output[-1]),), rows)


def _columns(types: Sequence[Any]) -> tuple[Any, ...]:
    return tuple([new_column("", kind) for kind in types])


class _Drop(NamedTuple):
    query: Query
    key_count: int
    # The position of the event time, and how long after it a key is kept if not for ever.
    time: int | None
    lifetime_us: int | None

    def __call__(self, task: "StateTask") -> Iterator[Any]:
        from .runs import HASH, column_of, numbered, numbers

        (rows,), (state,), keys = task.inputs, task.tables, range(self.key_count)
        if self.time is not None:
            rows = task.on_time(rows, end_of(rows.column(self.time)))
        task.metrics["numDroppedDuplicateRows"] += len(rows)
        if len(rows):
            old = state.get(rows[HASH]).select(keys)
            seen, new = numbered(old, -len(old)), numbered(rows.select(keys), 0)
            firsts = numbers(task.run(self.query, seen, new).column(0))
            firsts = firsts[firsts >= 0]
            firsts.sort()
            rows = rows.take(column_of(firsts))
            state.add(rows.columns[: self.key_count], rows[HASH], self._expiries(rows))
            task.metrics["updated"] += len(rows)
            task.metrics["numDroppedDuplicateRows"] -= len(rows)
            yield rows
        if self.lifetime_us is not None:
            task.metrics["removed"] += len(state.evict(task.clock.eviction_ms * 1000))

    def _expiries(self, rows: Any) -> Any:
        from .runs import column_of
        from .store import micros
        from .versions import NEVER

        if self.time is None or self.lifetime_us is None:
            return None
        # As in Spark, a key without a time is soon forgotten, unless the time is part of it.
        times = micros(end_of(rows.column(self.time)), null=0 if self.lifetime_us else NEVER)
        return column_of(times + self.lifetime_us)
