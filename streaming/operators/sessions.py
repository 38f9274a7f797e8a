"""Aggregation by session: a batch's spans are merged with the stored sessions of the same keys."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ...catalyst import plans
from ...catalyst.analysis.sessions import Sessions, ends_of, merged
from ...catalyst.context import Context
from ...catalyst.expressions import (
    AggregateCall,
    SortKey,
    WindowCall,
    alias,
    new_column,
)
from ...catalyst.plans import Plan
from ...catalyst.types import LONG
from ..protocols import is_streaming
from ..state.aggregation import Buffers, grouped
from ..state.event_time import end_of, event_times
from ..state.operators import Clock, Keyed, Operator, Query, given, types_of
from ..state.per_batch import for_batch
from ..state.refusals import cannot_stream, wrong_mode
from ..state.updates import Batch

if TYPE_CHECKING:
    from ..state.tasks import StateTask


@dataclass(frozen=True, eq=False, repr=False)
class SessionAggregate(plans.Aggregate):
    """Its last key is each row's own span. Spans that overlap or touch are one group."""


def with_session_aggregates(plan: Plan) -> Plan:
    """The plan with one node in place of the windows and the aggregation of a stream's sessions."""
    if not is_streaming(plan):
        return plan
    if not (isinstance(plan, plans.Aggregate) and isinstance(plan.child, Sessions)):
        return plan.map_children(with_session_aggregates)
    span = plan.child.output[-1]
    keys = (*[key for key in plan.keys if key != span], span)
    rows = with_session_aggregates(plan.child.apart)
    return plans.Project(plan.output, SessionAggregate(keys, plan.aggregates, rows))


def operator_for(node: Plan, mode: str, context: Context) -> Operator | None:
    """The operator of a `SessionAggregate`."""
    return SessionAggregation(node, mode, context) if isinstance(node, SessionAggregate) else None


class SessionAggregation(Operator):
    """Its state has a row of keys, a span and buffers for each session, by the hash of the keys."""

    name = "sessionWindowStateStoreSaveExec"
    is_aggregation = True
    node: SessionAggregate

    def __init__(self, node: SessionAggregate, mode: str, context: Context) -> None:
        super().__init__(node, mode, context)
        self._keys = node.output[: len(node.keys)]
        self._span = len(self._keys) - 1
        has_watermark = self._keys[self._span].id in event_times(node)
        if mode == "update":
            raise wrong_mode(mode, "session windows, since a session's key changes as it grows")
        if mode == "append" and not has_watermark:
            raise wrong_mode(mode, "session windows without a watermark: none would ever be final")
        if all(key.is_constant for key in node.keys[: self._span]):
            raise cannot_stream("Session windows of a stream need another key to be grouped by.")
        self._buffers = Buffers(node.aggregates)
        self.tables = [[*types_of(self._keys), *self._buffers.types]]
        self._step = _Merge(Query.of(self._merging()), self._span, has_watermark, mode)

    def meaning(self) -> Any:
        return {"aggregates": self._buffers.functions}

    def needs_batch(self, clock: Clock, next_watermark_ms: int) -> bool:
        return self.mode == "append" and super().needs_batch(clock, next_watermark_ms)

    def run(self, batch: Batch, inputs: Sequence[Plan]) -> Plan:
        count, buffers = len(self._keys), self._buffers
        rows = plans.Project((*self.node.keys, *buffers.arguments), inputs[0])
        start = functools.partial(buffers.start, count)
        columns = [*self._keys, *[new_column("buffer", kind) for kind in buffers.types]]
        keyed = Keyed(for_batch(rows, batch.clock), self._span, start)
        output = batch.update(self._step, [keyed], columns)
        return plans.Project((*self._keys, *buffers.finish(columns[count:])), output)

    def _merging(self) -> Plan:
        """Of numbered rows of the state and of the input: the sessions, each with its hash."""
        columns = [new_column("", kind) for kind in (*self.tables[0], LONG, LONG)]
        keys, (span, *buffers, hashes, number) = columns[: self._span], columns[self._span :]
        rows, session = merged(given(0, columns), span, keys)
        # As in Spark, `first` and `collect_list` see the parts of a session in the order of time.
        order = (SortKey(ends_of(span)[0]), SortKey(number))
        counter = AggregateCall("row_number", (), LONG, needs_window=True)
        place, whole = alias(WindowCall(counter, tuple(keys), order, None)), alias(session)
        rows = plans.Project((*columns, place.attribute, whole), plans.Window((place,), rows))
        values = self._buffers.merge(buffers, SortKey(place.attribute))
        values.append(AggregateCall("min", (hashes,), LONG))
        return grouped([*keys, whole.attribute], values, rows)


class _Merge(NamedTuple):
    query: Query
    # The position of the span.
    span: int
    has_watermark: bool
    mode: str

    def __call__(self, task: "StateTask") -> Iterator[Any]:
        import pyarrow as pa

        from ..state.runs import HASH, numbered

        (rows,), (state,) = task.inputs, task.tables
        if self.has_watermark:
            rows = task.on_time(rows, end_of(rows.column(self.span)))
        if len(rows):
            old = state.get(rows[HASH])
            both = pa.concat_tables([old.select(rows.column_names), rows])
            *columns, hashes = task.run(self.query, numbered(both, 0)).columns
            state.remove(old)
            state.add(columns, hashes, end_of(columns[self.span]))
            task.metrics["updated"] += len(hashes)
        if self.mode == "complete":
            yield state.all()
        else:
            evicted = state.evict(task.clock.eviction_ms * 1000)
            task.metrics["removed"] += len(evicted)
            yield evicted
