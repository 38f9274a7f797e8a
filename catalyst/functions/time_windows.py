"""`window(time, duration, slide, offset)`: the spans of time that a timestamp is in."""

import functools
import re
from decimal import Decimal

from ..errors import analysis_error, unsupported
from ..expressions import Expr, Literal
from ..types import (
    INT,
    LONG,
    STRING,
    ArrayType,
    CalendarIntervalType,
    StringType,
    StructField,
    StructType,
    TimestampNTZType,
    TimestampType,
)
from .building import call
from .clocks import UNIT_MICROS, any_timestamp, floor_mod, from_micros
from .coercion import expect, mismatch, unexpected
from .constants import constant_value, folded
from .registry import Invocation, apply, function
from .text_calls import by_row

# Each unit's place among months, days and microseconds, and its size there.
_UNITS = {
    **{unit: (2, size) for unit, size in UNIT_MICROS.items()},
    "YEAR": (0, 12),
    "MONTH": (0, 1),
    "WEEK": (1, 7),
    "DAY": (1, 1),
}
_PART = r"([+-]?)\s*(\d+(?:\.\d*)?)\s+([A-Z]+?)S?(?:\s+|$)"


@functools.lru_cache(maxsize=256)
def _amounts(text: str) -> tuple[int, int, int] | None:
    """The months, the days and the microseconds of a duration. None if the text is not one."""
    body = text.strip().upper().removeprefix("INTERVAL ").strip()
    if not re.fullmatch(f"(?:{_PART})+", body):
        return None
    totals = [0, 0, 0]
    for sign, amount, unit in re.findall(_PART, body):
        if unit not in _UNITS or ("." in amount and unit != "SECOND"):
            return None
        position, size = _UNITS[unit]
        totals[position] += int(Decimal(sign + amount) * size)
    return totals[0], totals[1], totals[2]


def _checked_amounts(text: str) -> tuple[int, int, int]:
    if (amounts := _amounts(text)) is None:
        message = f"'{text}' is not a duration such as '10 minutes'."
        raise analysis_error("CANNOT_PARSE_INTERVAL", message)
    return amounts


def _micros(at: Invocation, duration: Expr) -> int:
    text = constant_value(expect(at, duration, STRING), "The duration of a window")
    return duration_micros(str(text))


def duration_micros(text: str) -> int:
    """The length of a duration such as '10 minutes'."""
    months, days, micros = _checked_amounts(text)
    if months:
        message = f"A window cannot be '{text}' long, since months differ in length."
        raise analysis_error("_LEGACY_ERROR_TEMP_3231", message)
    return days * UNIT_MICROS["DAY"] + micros


def _gap_part(text: str, position: int) -> int | None:
    amounts = _amounts(text)
    return amounts[position] if amounts else None


def _gap(at: Invocation, gap: Expr) -> Expr:
    """A calendar interval, so a day can have 23 hours. A row's text that is not one gives null."""
    if isinstance(gap.type, CalendarIntervalType):
        return gap
    if not isinstance(gap.type, StringType):
        raise unexpected(at, gap, StringType)
    if isinstance(constant := folded(gap), Literal) and constant.value is not None:
        _checked_amounts(constant.value)
    parts = [
        folded(by_row(at, _gap_part, [gap, Literal(position, INT)], kind, nullable=True))
        for position, kind in enumerate((INT, INT, LONG))
    ]
    return call(at, "struct_pack(f0 := {0}, f1 := {1}, f2 := {2})", parts, CalendarIntervalType())


@function("time_windows_")
def time_windows(
    at: Invocation, time: Expr, duration: Expr, slide: Expr | None = None, start: Expr | None = None
) -> Expr:
    """The one window of a timestamp, or an array if windows overlap."""
    at = Invocation("window", at.context, at.origin)
    if isinstance(time.type, StructType):  # A window of windows.
        time = apply(at.context, "window_time", time)
    time = any_timestamp(at, time)
    length, step = _micros(at, duration), _micros(at, slide or duration)
    offset = _micros(at, start) if start else 0
    if min(length, step) <= 0:
        raise mismatch("VALUE_OUT_OF_RANGE", "A window's duration and slide must be positive.", at)
    if not abs(offset) < step <= length:
        message = "A window needs a start time below its slide, and a slide up to its duration."
        raise mismatch("PARAMETER_CONSTRAINT_VIOLATION", message, at)
    kind = StructType([StructField("start", time.type), StructField("end", time.type)])

    def span(first: str) -> str:
        last = f"{first} + {length}"
        return (
            f"struct_pack(f0 := {from_micros(first, time.type)}, f1 := "
            f"{from_micros(last, time.type)})"
        )

    latest = f"(epoch_us({{0}}) - {floor_mod(f'epoch_us({{0}}) - ({offset})', step)})"
    if step == length:
        return call(at, span(latest), (time,), kind, nullable=False, exact=True)
    starts = f"range({latest}, epoch_us({{0}}) - {length}, -{step})"
    sql = f"list_transform({starts}, lambda start_: {span('start_')})"
    return call(at, sql, (time,), ArrayType(kind, False), exact=True)


@function("session_span_")
def session_span(at: Invocation, time: Expr, gap: Expr) -> Expr:
    """The session of a row that is alone."""
    at = Invocation("session_window", at.context, at.origin)
    time = any_timestamp(at, time)
    end = apply(at.context, "+", time, _gap(at, gap))
    kind = StructType([StructField("start", time.type), StructField("end", time.type)])
    args = (time, end)
    return call(at, "struct_pack(f0 := {0}, f1 := {1})", args, kind, nullable=False, exact=True)


@function("window", "session_window")
def window(at: Invocation, *args: Expr) -> Expr:
    raise unsupported(f"`{at.name}` here. Use it in a select list or in GROUP BY")


@function("window_time")
def window_time(at: Invocation, span: Expr) -> Expr:
    kind = span.type
    if not (
        isinstance(kind, StructType)
        and kind.names == ["start", "end"]
        and isinstance(kind.fields[1].dataType, TimestampType | TimestampNTZType)
    ):
        raise unexpected(at, span, StructType)
    moment = kind.fields[1].dataType
    sql = from_micros("epoch_us(struct_extract({0}, 'f1')) - 1", moment)
    return call(at, sql, (span,), moment, nullable=True, exact=True)
