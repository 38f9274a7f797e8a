"""What the date and time functions share: wall clocks, and arithmetic that rounds down."""

import datetime as dt

from ..context import Context
from ..expressions import Expr, Literal
from ..types import DATE, TIMESTAMP, TIMESTAMP_NTZ, DataType
from .coercion import coerce, expect
from .registry import Invocation
from .rowwise import literal_of
from .time_text import DAY_US, EPOCH, SECOND_US
from .zones import fixed_offset_us, from_wall_clock, to_wall_clock

EPOCH_DATE = "DATE '1970-01-01'"
UNIT_MICROS = {
    "WEEK": 7 * DAY_US,
    "DAY": DAY_US,
    "HOUR": 3600 * SECOND_US,
    "MINUTE": 60 * SECOND_US,
    "SECOND": SECOND_US,
    "MILLISECOND": 1000,
    "MICROSECOND": 1,
}


def any_timestamp(at: Invocation, value: Expr) -> Expr:
    """An argument as a TIMESTAMP, unless it is a TIMESTAMP_NTZ."""
    return expect(at, value, TIMESTAMP, TIMESTAMP_NTZ)


def on_wall_clock(at: Invocation, value: Expr) -> Expr:
    """An argument as the TIMESTAMP_NTZ that the session's clocks show."""
    value = any_timestamp(at, value)
    return coerce(at.context, value, TIMESTAMP_NTZ).changed(nullable=value.nullable)


def is_steady(context: Context, kind: DataType) -> bool:
    """Whether all the days of a type of timestamp have 24 hours."""
    return kind != TIMESTAMP or fixed_offset_us(context.zone) is not None


def day_starting_at(context: Context, moment: Expr) -> Literal | None:
    """The date that compares with other dates as a constant timestamp does, if one surely does."""
    known = literal_of(moment)
    if known is None or known.value is None or known.type not in (TIMESTAMP, TIMESTAMP_NTZ):
        return None
    offset = fixed_offset_us(context.zone) if known.type == TIMESTAMP else 0
    days, rest = divmod(known.value + (offset or 0), DAY_US)
    if (
        offset is None
        or rest
        or not dt.date.min - EPOCH <= dt.timedelta(days) <= dt.date.max - EPOCH
    ):
        return None
    return Literal(EPOCH + dt.timedelta(days), DATE, text=moment.text)


def from_micros(sql: str, kind: DataType) -> str:
    """A template for the timestamp with so many microseconds since 1970."""
    return f"make_timestamp{'tz' if kind == TIMESTAMP else ''}({sql})"


def floor_mod(sql: str, unit: int) -> str:
    """A template for a remainder that is never negative."""
    return f"((({sql}) % {unit} + {unit}) % {unit})"


def floor_div(sql: str, unit: int) -> str:
    """A template for a quotient that is rounded down."""
    return f"(({sql}) // {unit} - CAST(({sql}) % {unit} < 0 AS BIGINT))"


def clock_moved(context: Context, sql: str, kind: DataType, move: str) -> str:
    """A template for a timestamp whose wall clock, `clock_`, has become `move`.

    In an hour that is repeated it keeps its offset if it can.
    """
    if kind != TIMESTAMP:
        return move.replace("clock_", sql)
    wall = to_wall_clock(context, sql)
    if is_steady(context, kind):
        return from_wall_clock(context, move.replace("clock_", wall))
    kept = f"make_timestamptz(epoch_us({sql}) + (epoch_us(moved_) - epoch_us(clock_)))"
    choice = (
        f"CASE WHEN {to_wall_clock(context, kept)} = moved_ THEN {kept} "
        f"ELSE {from_wall_clock(context, 'moved_')} END"
    )
    return f"invoke(lambda clock_: invoke(lambda moved_: {choice}, {move}), {wall})"
