"""`sequence`: the numbers, dates or timestamps from a start to a stop."""

from ..expressions import Expr
from ..types import (
    DATE,
    TIMESTAMP,
    AnsiIntervalType,
    ArrayType,
    DataType,
    DatetimeType,
    DayTimeIntervalType,
    IntegralType,
    YearMonthIntervalType,
)
from .building import call, fail
from .coercion import coerce, common_type
from .nested import mismatch, unless_null
from .registry import Invocation, function
from .time_text import DAY_US
from .zones import fixed_offset_us, from_wall_clock, to_wall_clock

_SHORTEST_MONTH_US = 28 * DAY_US
_WRONG_WAY = fail(
    "INVALID_PARAMETER_VALUE.SEQUENCE_STEP", "The step of `sequence` does not lead to its stop."
)


def _checked(series: str, start: str, stop: str, step: str) -> str:
    """A template of a series in terms of the integers `start_`, `stop_` and `step_`."""
    leads = "(start_ < stop_ AND step_ > 0) OR (start_ > stop_ AND step_ < 0)"
    sql = f"CASE WHEN start_ = stop_ THEN [start_] WHEN {leads} THEN {series} ELSE {_WRONG_WAY} END"
    values = ", ".join(f"CAST({each} AS BIGINT)" for each in (start, stop, step))
    return f"invoke(lambda start_, stop_, step_: {sql}, {values})"


def _by_calendar(at: Invocation, kind: DataType, in_months: bool) -> str:
    """Each element counts from the start: months and days on the wall clock, the rest exactly."""
    wall = "make_timestamp(start_)"
    if kind == TIMESTAMP:
        wall = to_wall_clock(at.context, "make_timestamptz(start_)")
    shift = "to_months(CAST(n_ * step_ AS INTEGER))"
    rest, least = "0", f"step_ * {_SHORTEST_MONTH_US}"
    if not in_months:
        shift = f"to_days(CAST(n_ * step_ // {DAY_US} AS INTEGER))"
        rest, least = f"n_ * step_ % {DAY_US}", "step_"
    moved = f"({wall} + {shift})"
    if kind == TIMESTAMP:
        moved = from_wall_clock(at.context, moved)
    # A change of the clocks can make room for a day's worth of steps more.
    steps = f"generate_series(0, (stop_ - start_ + sign(step_) * {DAY_US}) // ({least}))"
    series = f"list_transform({steps}, lambda n_: epoch_us({moved}) + {rest})"
    return f"list_filter({series}, lambda t_: (stop_ - t_) * sign(step_) >= 0)"


def _times(at: Invocation, kind: DataType, step: Expr | None, amount: str) -> str:
    in_months = step is not None and isinstance(step.type, YearMonthIntervalType)
    is_even = not in_months and (kind != TIMESTAMP or fixed_offset_us(at.context.zone) is not None)
    series = (
        "generate_series(start_, stop_, step_)" if is_even else _by_calendar(at, kind, in_months)
    )
    element = "make_timestamptz(t_)" if kind == TIMESTAMP else "make_timestamp(t_)"
    instants = _checked(series, "epoch_us({0})", "epoch_us({1})", amount)
    sql = f"list_transform({instants}, lambda t_: {element})"
    if kind == DATE and step is not None and isinstance(step.type, DayTimeIntervalType):
        failure = fail(
            "_LEGACY_ERROR_TEMP_3242", "A sequence of dates needs a step of a day or more."
        )
        return f"CASE WHEN abs({{2}}) < {DAY_US} THEN {failure} ELSE {sql} END"
    return sql


@function("sequence")
def _sequence(at: Invocation, start: Expr, stop: Expr, step: Expr | None = None) -> Expr:
    args = [start, stop] if step is None else [start, stop, step]
    by_interval = step is not None and isinstance(step.type, AnsiIntervalType)
    alike = args[:2] if by_interval else args
    kind = common_type(at.context, [arg.type for arg in alike])
    is_time = isinstance(kind, DatetimeType) and (by_interval or step is None)
    if kind is None or not (is_time or (isinstance(kind, IntegralType) and not by_interval)):
        problem = "needs whole numbers, or else dates or timestamps with an interval as the step"
        raise mismatch(at, "SEQUENCE_WRONG_INPUT_TYPES", problem)
    args[: len(alike)] = [coerce(at.context, arg, kind) for arg in alike]
    unit = DAY_US if is_time else 1
    amount = f"CASE WHEN {{0}} <= {{1}} THEN {unit} ELSE -{unit} END" if step is None else "{2}"
    if is_time:
        sql = _times(at, kind, step, amount)
    else:
        sql = _checked("generate_series(start_, stop_, step_)", "{0}", "{1}", amount)
    return call(at, unless_null(args, sql), args, ArrayType(kind, False))
