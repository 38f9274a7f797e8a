"""Dates and timestamps to and from text, with or without a datetime pattern."""

from collections.abc import Sequence

from ..errors import IllegalArgumentException
from ..expressions import Expr, Literal
from ..types import (
    DATE,
    INT,
    LONG,
    STRING,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    DataType,
    DatetimeType,
    NumericType,
    TimeType,
)
from .building import call
from .casts import adds_nulls, cast
from .clocks import from_micros
from .coercion import coerce, expect, unexpected
from .legacy_patterns import is_unchanged, read_legacy, write_legacy
from .pattern_reading import plain_reading, read_timestamp
from .pattern_writing import moment_at, strftime_format, write_timestamp
from .patterns import pieces
from .registry import Invocation, apply, function
from .rowwise import literal_of, row_kernel
from .text_calls import by_row
from .time_text import SECOND_US
from .zones import fixed_offset_us, to_wall_clock

_DEFAULT_PATTERN = Literal("yyyy-MM-dd HH:mm:ss", STRING, text="yyyy-MM-dd HH:mm:ss")
# From the second day of the year 1 to the last but one of 9999, in microseconds.
_PLAIN_YEARS = "BETWEEN -62135510400000000 AND 253402214400000000"
_TARGETS: dict[str, DataType] = {
    "to_date": DATE,
    "try_to_date": DATE,
    "to_timestamp": TIMESTAMP,
    "try_to_timestamp": TIMESTAMP,
    "to_timestamp_ltz": TIMESTAMP,
    "to_timestamp_ntz": TIMESTAMP_NTZ,
}


def _known(pattern: Expr) -> str | None:
    literal = literal_of(pattern)
    return literal.value if literal else None


def _write_time(micros: int, pattern: str) -> str:
    if any(piece.letter not in "HhKkmsSa[]" for piece in pieces(pattern, False)):
        message = f"The pattern `{pattern}` has fields that a time of day lacks."
        raise IllegalArgumentException("INVALID_PARAMETER_VALUE.PATTERN", message)
    return write_timestamp("UTC", micros, pattern)


def _time_format(at: Invocation, time: Expr, pattern: Expr) -> Expr:
    return by_row(at, _write_time, [call(at, "epoch_us({0})", [time], LONG), pattern], STRING)


@function("date_format")
def date_format(at: Invocation, moment: Expr, pattern: Expr) -> Expr:
    if isinstance(moment.type, TimeType):
        return _time_format(at, moment, expect(at, pattern, STRING))
    moment, pattern = expect(at, moment, TIMESTAMP), expect(at, pattern, STRING)
    zone, known = at.context.zone, _known(pattern)
    sql, write = "{kernel}(epoch_us({0}), {1})", write_timestamp
    if at.context.has_legacy_patterns:
        known, write = known if known and is_unchanged(known) else None, write_legacy
    if known is not None and (codes := strftime_format(zone, known)):
        plain = f"strftime({to_wall_clock(at.context, '{0}')}, {codes})"
        sql = f"CASE WHEN epoch_us({{0}}) NOT {_PLAIN_YEARS} THEN {sql} ELSE {plain} END"
    kernel = row_kernel(write, (zone,), (LONG, STRING), STRING)
    return call(at, sql, (moment, pattern), STRING, exact=True).changed(kernel=kernel)


def _with_pattern(at: Invocation, args: Sequence[Expr]) -> str:
    value = args[0].text if args else "current_timestamp()"
    return f"{at.name}({value}, {(args[1] if len(args) > 1 else _DEFAULT_PATTERN).text})"


@function("from_unixtime", text=_with_pattern)
def from_unixtime(at: Invocation, seconds: Expr, pattern: Expr = _DEFAULT_PATTERN) -> Expr:
    moment = call(
        at, f"make_timestamptz({{0}} * {SECOND_US})", (expect(at, seconds, LONG),), TIMESTAMP
    )
    return date_format(at, moment, pattern).changed(nullable=True)


def _read(at: Invocation, value: Expr, pattern: Expr, kind: DataType, *, raises: bool) -> Expr:
    """A timestamp of some kind. Only text heeds the pattern."""
    value = expect(at, value, STRING, DATE, TIMESTAMP, TIMESTAMP_NTZ)
    pattern = expect(at, pattern, STRING)
    nullable = not raises or value.nullable or pattern.nullable
    if value.type != STRING:
        # Spark keeps the microseconds, even between the two kinds of timestamp.
        value = coerce(at.context, value, TIMESTAMP) if value.type == DATE else value
        sql = from_micros("epoch_us({0})", kind)
        return call(at, sql, (value,), kind, nullable=nullable, exact=True)
    zone, known = at.context.zone if kind == TIMESTAMP else None, _known(pattern)
    sql = from_micros("{kernel}({0}, {1})", kind)
    kernel = row_kernel(read_timestamp, (zone, raises), (STRING, STRING), LONG)
    if zone and at.context.has_legacy_patterns:
        year = moment_at(at.context.now_us, zone).year
        kernel = row_kernel(read_legacy, (zone, raises, year), (STRING, STRING), LONG)
        # The two parsers differ where a zone's clocks change.
        is_same = known and is_unchanged(known) and fixed_offset_us(zone) is not None
        known = known if is_same else None
    if known is not None and (plain := plain_reading(at.context, "{0}", known, zoned=bool(zone))):
        sql = f"coalesce({plain}, CASE WHEN {{0}} IS NOT NULL THEN {sql} END)"
    result = call(at, sql, (value, pattern), kind, nullable=nullable, exact=True)
    return result.changed(kernel=kernel)


@function(*_TARGETS)
def to_datetime(at: Invocation, value: Expr, pattern: Expr | None = None) -> Expr:
    kind, tried = _TARGETS[at.name], at.name.startswith("try_")
    if pattern is None:
        numbers = (NumericType,) if kind == TIMESTAMP else ()
        value = expect(at, value, STRING, DATE, TIMESTAMP, TIMESTAMP_NTZ, *numbers)
        result = cast(at.context, value, kind, lenient=tried, origin=at.origin)
        cannot_fail = isinstance(value.type, DatetimeType) or value.type == INT
        return (
            result.changed(nullable=value.nullable or adds_nulls(value.type, kind))
            if cannot_fail
            else result
        )
    moment = _read(
        at, value, pattern, TIMESTAMP if kind == DATE else kind, raises=at.ansi and not tried
    )
    return coerce(at.context, moment, kind)


@function("unix_timestamp", text=_with_pattern)
def unix_timestamp(
    at: Invocation, value: Expr | None = None, pattern: Expr = _DEFAULT_PATTERN
) -> Expr:
    return to_unix_timestamp(at, value or apply(at.context, "current_timestamp"), pattern)


@function("to_unix_timestamp", text=_with_pattern)
def to_unix_timestamp(at: Invocation, value: Expr, pattern: Expr = _DEFAULT_PATTERN) -> Expr:
    if isinstance(value.type, NumericType):
        raise unexpected(at, value, STRING, DATE, TIMESTAMP, TIMESTAMP_NTZ)
    moment = _read(at, value, pattern, TIMESTAMP, raises=at.ansi)
    return call(at, f"epoch_us({{0}}) // {SECOND_US}", (moment,), LONG, exact=True)
