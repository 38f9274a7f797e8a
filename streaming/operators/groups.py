"""A function of each group and of its state, which is called again when the group times out."""

import enum
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...catalyst import plans
from ...catalyst.context import Context
from ...catalyst.errors import IllegalArgumentException
from ...catalyst.expressions import AggregateCall, SortKey, WindowCall, alias, new_column
from ...catalyst.plans import Plan
from ...catalyst.types import LONG, StructType
from ..protocols import is_streaming
from ..state.event_time import event_time_among, event_times
from ..state.operators import Clock, Keyed, Operator, Query, given, types_of
from ..state.per_batch import for_batch
from ..state.refusals import cannot_stream, wrong_mode
from ..state.updates import Batch


class Timeout(enum.StrEnum):
    """The clock by which groups time out."""

    NONE = "NoTimeout"
    PROCESSING_TIME = "ProcessingTimeTimeout"
    EVENT_TIME = "EventTimeTimeout"


class Moment(NamedTuple):
    """What all the calls of a batch have in common."""

    timeout: Timeout
    time_ms: int
    watermark_ms: int | None


class Groups(NamedTuple):
    """Some groups, in Arrow batches and lists with an entry for each."""

    keys: Any
    # Structs, or null for a group that has no state.
    states: Any
    timeouts_ms: list[int | None]
    # The new rows of all, and the span of each among them. Those that have timed out have none.
    rows: Any
    spans: list[tuple[int, int]]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GroupsWithState(plans.Python):
    """`run(groups, moment)` yields batches, and returns the new `states` and `timeouts_ms`."""

    state: StructType
    mode: str
    timeout: Timeout


def with_state(groups: plans.Python, state: StructType, mode: str, timeout: str) -> Plan:
    """The node of applyInPandasWithState, given one over groups whose runner is of that kind."""
    if str(mode).lower() not in ("append", "update"):
        message = f"The output mode of a function must be append or update, not {mode!r}."
        raise IllegalArgumentException("INVALID_PARAMETER_VALUE", message)
    by_name = {each.lower(): each for each in Timeout}
    if str(timeout).lower() not in by_name:
        message = f"The timeout must be one of {', '.join(Timeout)}, not {timeout!r}."
        raise IllegalArgumentException("INVALID_PARAMETER_VALUE", message)
    if not is_streaming(groups.child):
        raise cannot_stream("applyInPandasWithState is for streams. Use applyInPandas.")
    return GroupsWithState(
        *(groups.title, groups.run, groups.args, groups.made, groups.child),
        grouped=True,
        keys=groups.keys,
        state=state,
        mode=mode.lower(),
        timeout=by_name[timeout.lower()],
    )


def check_aggregations_above(plan: Plan, mode: str) -> None:
    """Refuse a function whose output mode does not suit the query's, or an aggregation of it."""
    functions = [node for node in plan.walk() if isinstance(node, GroupsWithState)]
    if not functions:
        return
    if len(functions) > 1:
        raise cannot_stream("A query can have only one applyInPandasWithState.")
    (function,) = functions
    what = f"applyInPandasWithState in the {function.mode} mode"
    if not any(map(_aggregates_stream, plan.walk())):
        if mode != function.mode:
            raise wrong_mode(mode, what)
    elif function.mode == "update":
        raise cannot_stream(f"A query with {what} cannot have an aggregation.")
    elif any(map(_aggregates_stream, function.walk())):
        raise cannot_stream("applyInPandasWithState cannot follow an aggregation of a stream.")


def _aggregates_stream(node: Plan) -> bool:
    return type(node) is plans.Aggregate and is_streaming(node)


def operator_for(node: Plan, mode: str, context: Context) -> Operator | None:
    """The operator of a `GroupsWithState`."""
    return GroupFunction(node, mode, context) if isinstance(node, GroupsWithState) else None


class GroupFunction(Operator):
    """Its state has the keys and a struct for each group. A row expires when it times out."""

    name = "applyInPandasWithState"
    node: GroupsWithState

    def __init__(self, node: GroupsWithState, mode: str, context: Context) -> None:
        super().__init__(node, mode, context)
        self._time = None
        if node.timeout is Timeout.EVENT_TIME:
            if not (time := event_time_among(node.child.output, node.child)):
                raise cannot_stream("EventTimeTimeout needs withWatermark() before the function.")
            self._time = node.args.index(time)
        self.tables = [[*types_of(node.keys), node.state]]
        self._query = Query.of(self._leaders())
        self._has_state = False

    def meaning(self) -> Any:
        return {"timeout": self.node.timeout.value}

    def output_watermark(self, input_ms: int) -> None:
        """The function may give any times."""

    def needs_batch(self, clock: Clock, next_watermark_ms: int) -> bool:
        if self.node.timeout is Timeout.EVENT_TIME:
            return super().needs_batch(clock, next_watermark_ms)
        return self.node.timeout is Timeout.PROCESSING_TIME and self._has_state

    def run(self, batch: Batch, inputs: Sequence[Plan]) -> Plan:
        node, clock, count = self.node, batch.clock, len(self.node.keys)
        watermark_ms = clock.eviction_ms if event_times(node.child) else None
        moment = Moment(node.timeout, clock.time_ms, watermark_ms)
        step = Step(self._query, node.run, count, self._time, moment)
        rows = for_batch(plans.Project(tuple(map(alias, node.args)), inputs[0]), clock)
        output = batch.update(step.run, [Keyed(rows, count)], node.output)
        self._has_state = any(report.versions[0].rows for report in batch.reports)
        return output

    def _leaders(self) -> Plan:
        """Of keys and their numbers: each number after the least of its key, in that order."""
        *keys, number = columns = [new_column("", k) for k in (*types_of(self.node.keys), LONG)]
        least = alias(WindowCall(AggregateCall("min", (number,), LONG), tuple(keys), (), None))
        rows = plans.Window((least,), given(0, columns))
        pair = (least.attribute, number)
        return plans.Sort(tuple(map(SortKey, pair)), plans.Project(pair, rows))


class Step(NamedTuple):
    query: Query
    function: Callable[[Groups, Moment], Any]
    key_count: int
    # The position of the event time, if late rows are dropped.
    time: int | None
    moment: Moment

    def run(self, task: Any) -> Iterator[Any]:
        """What the function gives for one partition."""
        from .group_step import call_groups  # The driver needs neither Arrow nor numpy.

        return call_groups(self, task)
