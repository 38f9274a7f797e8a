"""`window(time, duration, slide, offset)`: the spans of time that a timestamp is in."""

import functools
import re
from decimal import Decimal

from ..errors import analysis_error, unsupported
from ..expressions import Expr
from ..types import (
    INT,
    LONG,
    STRING,
    ArrayType,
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

_CALENDAR_UNITS = ("DAY", "WEEK")
_PART = r"([+-]?)\s*(\d+(?:\.\d*)?)\s+([A-Z]+?)S?(?:\s+|$)"


@functools.lru_cache(maxsize=256)
def _amounts(text: str) -> list[tuple[str, int]]:
    """The units of a duration, each with its microseconds."""
    body = text.strip().upper().removeprefix("INTERVAL ").strip()
    parts = re.findall(_PART, body)
    if any(unit in ("MONTH", "YEAR") for *_, unit in parts):
        message = f"A window cannot be '{text}' long, since months differ in length."
        raise analysis_error("_LEGACY_ERROR_TEMP_3231", message)
    if not re.fullmatch(f"(?:{_PART})+", body) or any(
        unit not in UNIT_MICROS or ("." in amount and unit != "SECOND") for _, amount, unit in parts
    ):
        message = f"'{text}' is not a duration such as '10 minutes'."
        raise analysis_error("CANNOT_PARSE_INTERVAL", message)
    return [(unit, int(Decimal(sign + amount) * UNIT_MICROS[unit])) for sign, amount, unit in parts]


def _micros(at: Invocation, duration: Expr) -> int:
    text = constant_value(expect(at, duration, STRING), "The duration of a window")
    return duration_micros(str(text))


def duration_micros(text: str) -> int:
    """The length of a duration such as '10 minutes'."""
    return sum(micros for _, micros in _amounts(text))


def _gap_days(text: str) -> int:
    """These follow the calendar, so one can have 23 hours."""
    whole = sum(micros for unit, micros in _amounts(text) if unit in _CALENDAR_UNITS)
    return whole // UNIT_MICROS["DAY"]


def _gap_micros(text: str) -> int:
    return sum(micros for unit, micros in _amounts(text) if unit not in _CALENDAR_UNITS)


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
    gap = expect(at, gap, STRING)
    days = apply(at.context, "make_dt_interval", folded(by_row(at, _gap_days, [gap], INT)))
    parts = (apply(at.context, "+", time, days), folded(by_row(at, _gap_micros, [gap], LONG)))
    end = call(at, from_micros("epoch_us({0}) + {1}", time.type), parts, time.type, exact=True)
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
