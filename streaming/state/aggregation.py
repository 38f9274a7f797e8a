"""Aggregation: a batch's rows become buffers, which are merged with those of the same groups."""

import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ...catalyst import plans
from ...catalyst.analysis.aggregate_calls import aggregates_in
from ...catalyst.context import Context
from ...catalyst.expressions import (
    FALSE,
    TRUE,
    AggregateCall,
    Alias,
    Attribute,
    Expr,
    Named,
    SortKey,
    alias,
    new_column,
)
from ...catalyst.phases import call_of
from ...catalyst.plans import Plan
from ...catalyst.predicates import choose
from ...catalyst.types import BOOLEAN, LONG
from .buffers import buffer_of
from .event_time import end_of, event_time_among
from .operators import Clock, Keyed, Operator, Query, given, types_of
from .per_batch import for_batch
from .refusals import wrong_mode
from .updates import Batch

if TYPE_CHECKING:
    from .tasks import StateTask


def operator_for(node: Plan, mode: str, context: Context) -> Operator | None:
    """The operator of a GROUP BY."""
    return Aggregation(node, mode, context) if type(node) is plans.Aggregate else None


def grouped(keys: Sequence[Attribute], values: Sequence[Expr], rows: Plan) -> Plan:
    """The keys, and then some expressions over aggregates."""
    calls = {call: alias(call) for value in values for call in aggregates_in(value)}
    columns: dict[Expr, Expr] = {call: named.attribute for call, named in calls.items()}
    items = [alias(value.rewrite(columns.get)) for value in values]
    return plans.Project((*keys, *items), plans.Aggregate(tuple(keys), tuple(calls.values()), rows))


class Buffers:
    """The aggregates of a node in three steps: `start`, `merge` and `finish`.

    Their arguments are computed first, in `arguments`, which the optimizer can then treat as usual.
    """

    def __init__(self, aggregates: Sequence[Alias]) -> None:
        self._computed: dict[Expr, Alias] = {}
        self._ordinal = new_column("ordinal", LONG, False)
        calls = [self._over_columns(call_of(each)) for each in aggregates]
        self._each = [buffer_of(call, SortKey(self._ordinal)) for call in calls]
        self._results = [each.attribute for each in aggregates]
        self.functions = [call.function for call in calls]
        self.types = [buffer.start.type for buffer in self._each]

    def _over_columns(self, call: AggregateCall) -> AggregateCall:
        def column(expr: Expr) -> Expr:
            if isinstance(expr, SortKey):
                return expr.map_children(column)
            if expr.is_constant and call.function.startswith("quantile"):
                return expr
            return self._computed.setdefault(expr, alias(expr)).attribute

        if call.filter:  # An argument must not raise in a row that the filter drops.
            guarded = [arg if arg.is_constant else choose(call.filter, arg) for arg in call.args]
            call = call.changed(args=tuple(guarded))
        return call.with_children(tuple(map(column, call.children)))

    @property
    def arguments(self) -> list[Named]:
        """What the aggregates read of each input row."""
        return list(self._computed.values())

    def start(self, key_count: int, rows: Plan) -> Plan:
        """A row of keys and buffers for each group of rows of keys and `arguments`."""
        keys = rows.output[:key_count]
        named = zip(rows.output[key_count:], self.arguments, strict=True)
        rows = plans.Project((*keys, *[Alias(c, each.attribute) for c, each in named]), rows)
        starts = [buffer.start for buffer in self._each]
        if any(self._ordinal.id in start.references for start in starts):
            rows = plans.Numbered(self._ordinal, rows)
        return grouped(keys, starts, rows)

    def merge(self, buffers: Sequence[Expr], came: SortKey) -> list[Expr]:
        """Expressions over aggregates, which merge the buffers of some rows."""
        return [each.merge(own, came) for each, own in zip(self._each, buffers, strict=True)]

    def finish(self, buffers: Sequence[Expr]) -> list[Alias]:
        """The node's columns."""
        parts = zip(self._each, buffers, self._results, strict=True)
        return [Alias(each.finish(own), result) for each, own, result in parts]


class Aggregation(Operator):
    """Its state has a row of keys and buffers for each group."""

    name = "stateStoreSave"
    is_aggregation = True
    node: plans.Aggregate

    def __init__(self, node: plans.Aggregate, mode: str, context: Context) -> None:
        super().__init__(node, mode, context)
        self._keys = node.output[: len(node.keys)]
        time = None if mode == "complete" else event_time_among(self._keys, node)
        if mode == "append" and time is None:
            raise wrong_mode(
                mode,
                "an aggregation that is not grouped by a column with a watermark, or by a "
                "window of one: no group would ever be final",
            )
        self._buffers = Buffers(node.aggregates)
        self.tables = [[*types_of(self._keys), *self._buffers.types]]
        self._time = self._keys.index(time) if time else None
        self._step = _Merge(Query.of(self._merging()), self._time, mode)

    def meaning(self) -> Any:
        # The expiries that were stored depend on which key has the watermark.
        return {"aggregates": self._buffers.functions, "event time": self._time}

    def needs_batch(self, clock: Clock, next_watermark_ms: int) -> bool:
        return self.mode != "complete" and super().needs_batch(clock, next_watermark_ms)

    def run(self, batch: Batch, inputs: Sequence[Plan]) -> Plan:
        count, buffers = len(self._keys), self._buffers
        rows = for_batch(
            plans.Project((*self.node.keys, *buffers.arguments), inputs[0]), batch.clock
        )
        columns = [*self._keys, *[new_column("buffer", kind) for kind in buffers.types]]
        keyed = Keyed(rows, count, functools.partial(buffers.start, count))
        output = batch.update(self._step, [keyed], columns)
        return plans.Project((*self._keys, *buffers.finish(columns[count:])), output)

    def _merging(self) -> Plan:
        """Of the rows of the state and of the input: keys, buffers, hash, and whether it is new."""

        def columns() -> list[Attribute]:
            return [new_column("", kind) for kind in (*self.tables[0], LONG)]

        sides = []
        for position, flag in enumerate((FALSE, TRUE)):
            own, ordinal = columns(), new_column("ordinal", LONG, False)
            rows = given(position, [*own, ordinal])
            sides.append(plans.Project((*rows.output, alias(flag)), rows))
        *stored, hashes = columns()
        came, is_new = new_column("came", LONG), new_column("is_new", BOOLEAN)
        both = plans.Union((*stored, hashes, came, is_new), tuple(sides))
        count = len(self._keys)
        values = [
            *self._buffers.merge(stored[count:], SortKey(came)),
            AggregateCall("min", (hashes,), LONG),
            AggregateCall("bool_or", (is_new,), BOOLEAN),
        ]
        return grouped(stored[:count], values, both)


class _Merge(NamedTuple):
    query: Query
    # The position of the key that has a watermark.
    time: int | None
    mode: str

    def __call__(self, task: "StateTask") -> Iterator[Any]:
        from .runs import HASH, ID, numbered

        (rows,), (state,) = task.inputs, task.tables
        if self.time is not None:
            rows = task.on_time(rows, end_of(rows.column(self.time)))
        if len(rows):
            old = state.get(rows[HASH])
            before = old.select([*range(rows.num_columns), old.schema.get_field_index(ID)])
            merged = task.run(self.query, before, numbered(rows, state.next_id))
            *columns, hashes, is_new = merged.columns
            state.remove(old)
            state.add(columns, hashes, None if self.time is None else end_of(columns[self.time]))
            updated = merged.filter(is_new)
            task.metrics["updated"] += len(updated)
            if self.mode == "update":
                yield updated
        if self.mode == "complete":
            yield state.all()
        elif self.time is not None:
            evicted = state.evict(task.clock.eviction_ms * 1000)
            task.metrics["removed"] += len(evicted)
            if self.mode == "append":
                yield evicted
