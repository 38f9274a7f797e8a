"""Which columns a watermark is about, and how far the times in them have come."""

import datetime as dt
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...api.accumulators import AccumulatorParam
from ...api.engine.evaluation import Evaluation
from ...catalyst import plans
from ...catalyst.errors import analysis_error
from ...catalyst.execution.python import batch_of
from ...catalyst.expressions import Alias, Attribute, Call, Expr, alias
from ...catalyst.plans import Plan

# The functions of an event time whose result is one too.
_KEEPING = ("window", "window_time", "session_window")


def event_times(plan: Plan) -> Mapping[int, int]:
    """For the id of each column that a watermark is about, the watermark's delay in ms."""
    return plan.memo("event_times", lambda: _event_times(plan))


def _event_times(plan: Plan) -> dict[int, int]:
    if isinstance(plan, plans.Watermarked):
        return {plan.output[plan.time_at].id: plan.delay_ms}
    if isinstance(plan, plans.Union):
        first = event_times(plan.inputs[0])
        pairs = zip(plan.columns, plan.inputs[0].output, strict=True)
        return {own.id: first[column.id] for own, column in pairs if column.id in first}
    below = {key: delay for child in plan.children for key, delay in event_times(child).items()}
    if not below:
        return below
    defined: list[tuple[Attribute, Expr]] = [(column, column) for column in plan.output]
    defined += [(e.attribute, e.child) for e in plan.expressions if isinstance(e, Alias)]
    if isinstance(plan, plans.Generate):
        defined.append((plan.element, plan.array))
    # Of the columns that a deduplication keeps, those that are no keys are aggregates in its plan.
    if isinstance(plan, plans.Deduplicate):
        defined += [(each.attribute, each.child.children[0]) for each in plan.aggregates]
    sources = {column.id: _source(value) for column, value in defined}
    return {key: below[source] for key, source in sources.items() if source in below}


def _source(value: Expr) -> int:
    while isinstance(value, Call) and value.operator in _KEEPING:
        value = value.args[0]
    return value.id if isinstance(value, Attribute) else -1


def event_time_among(columns: Sequence[Attribute], plan: Plan) -> Attribute | None:
    """The one of some columns of a plan that a watermark is about."""
    found = list(dict.fromkeys(column for column in columns if column.id in event_times(plan)))
    if len(found) > 1:
        names = " and ".join(f"`{column.name}`" for column in found)
        message = f"A stateful operator can have one event time, and this one has {names}."
        raise analysis_error("_LEGACY_ERROR_TEMP_3077", message)
    return found[0] if found else None


def end_of(times: Any) -> Any:
    """In a task: a column of event times, or the ends of its windows."""
    import pyarrow as pa
    import pyarrow.compute as pc

    return pc.struct_field(times, "f1") if pa.types.is_struct(times.type) else times


class Seen(NamedTuple):
    """Event times, in ms."""

    rows: int = 0
    total: float = 0
    least: int = 2**63
    most: int = -(2**63)

    def described(self) -> dict[str, str]:
        """Their entries in a progress report."""
        if not self.rows:
            return {}
        times = {"avg": int(self.total / self.rows), "max": self.most, "min": self.least}
        return {name: iso_time(value) for name, value in times.items()}


class AddSeen(AccumulatorParam[Seen]):
    def zero(self, value: Seen) -> Seen:
        return Seen()

    def addInPlace(self, value1: Seen, value2: Seen) -> Seen:
        least, most = min(value1.least, value2.least), max(value1.most, value2.most)
        return Seen(value1.rows + value2.rows, value1.total + value2.total, least, most)


def iso_time(time_ms: int) -> str:
    """A time as progress reports show it. One that Python cannot hold shows as its nearest."""
    epoch, step = dt.datetime(1970, 1, 1), dt.timedelta(milliseconds=1)
    held = min(max(time_ms, (dt.datetime.min - epoch) // step), (dt.datetime.max - epoch) // step)
    return (epoch + held * step).isoformat(timespec="milliseconds") + "Z"


@dataclass(frozen=True, eq=False, repr=False)
class EventTimeWatermark(plans.Python):
    """Notes the times that pass. It is kept even if nothing reads them."""

    @property
    def is_row_wise(self) -> bool:
        """As in Spark, rows that a later filter on other columns drops move no watermark."""
        return True


def noting(node: plans.Watermarked, rows: Plan, seen: Any) -> Plan:
    """The node over a batch's rows. Their times are added to an accumulator as they are read."""
    time = node.output[node.time_at]
    copy = alias(time).attribute
    passed = tuple(dict.fromkeys(column for column in node.output if column != time))
    run = functools.partial(_note, seen)
    noted = EventTimeWatermark("EventTimeWatermark", run, (time,), (copy,), rows, passed)
    return plans.Project(tuple([Alias(copy, c) if c == time else c for c in node.output]), noted)


def _note(seen: Any, batches: Iterator[Any], _: Evaluation) -> Iterator[Any]:
    from .store import micros

    for batch in batches:
        times, *passed = batch.columns
        us = micros(end_of(times), null=0)  # Spark's reports count a null so too.
        total = float(us.sum(dtype="float64")) / 1000
        seen.add(Seen(len(us), total, int(us.min()) // 1000, int(us.max()) // 1000))
        yield batch_of([*passed, times])
