"""The functions of the type TIME."""

from collections.abc import Sequence

from ..errors import DateTimeException
from ..expressions import Expr, Literal
from ..types import (
    INT,
    LONG,
    STRING,
    TIME,
    DayTimeIntervalType,
    DecimalType,
    IntegralType,
    NumericType,
    TimeType,
)
from .building import call, fail
from .cast_clocks import micros_of, parse_time, time_at
from .clocks import UNIT_MICROS
from .coercion import coerce, expect, mismatch
from .constants import constant_value
from .nested import exactly
from .numeric import rescaled, unscaled
from .pattern_reading import read_timestamp
from .query_clock import localtimestamp
from .registry import Invocation, function
from .text_calls import by_row, known, text_of, with_defaults
from .time_text import DAY_US, SECOND_US

_UNITS = {name: size for name, size in UNIT_MICROS.items() if size < DAY_US}
_COUNTS = {"seconds": SECOND_US, "millis": 1000, "micros": 1}
_OUT_OF_BOUNDS = "DATETIME_FIELD_OUT_OF_BOUNDS.WITHOUT_SUGGESTION"
_SECONDS = DecimalType(16, 6)


def _checked(at: Invocation, micros: str, args: list[Expr], kind: TimeType, failure: str) -> Expr:
    sql = (
        f"CASE WHEN us_ >= 0 AND us_ < {DAY_US} THEN {time_at('us_')} "
        f"WHEN us_ IS NOT NULL THEN {failure} END"
    )
    return call(at, f"invoke(lambda us_: {sql}, {micros})", args, kind, nullable=True)


@function("make_time")
def make_time(at: Invocation, hour: Expr, minute: Expr, second: Expr) -> Expr:
    args = [expect(at, hour, INT), expect(at, minute, INT), expect(at, second, _SECONDS)]
    total = (
        f"(CAST({{0}} AS HUGEINT) * 60 + {{1}}) * {60 * SECOND_US} + {unscaled('{2}', _SECONDS)}"
    )
    is_valid = "{1} BETWEEN 0 AND 59 AND {2} >= 0 AND {2} < 60 AND {0} >= 0"
    micros = f"CASE WHEN {is_valid} THEN {total} WHEN {total} IS NOT NULL THEN -1 END"
    failure = fail(_OUT_OF_BOUNDS, "%s is not a time of day.", "concat_ws(':', {0}, {1}, {2})")
    return _checked(at, micros, args, TIME, failure)


def _read_or_null(text: str, pattern: str | None = None) -> int | None:
    micros = parse_time(text) if pattern is None else read_timestamp(None, False, text, pattern)
    return None if micros is None else micros % DAY_US


def _read(text: str, pattern: str | None = None) -> int:
    if (micros := _read_or_null(text, pattern)) is None:
        message = f"'{text}' is not a time of day. Use `try_to_time` to get NULL instead."
        raise DateTimeException("CANNOT_PARSE_TIME", message)
    return micros


def _to_time_text(at: Invocation, args: Sequence[Expr]) -> str:
    text = f"to_time({', '.join(arg.text for arg in args)})"
    return text if at.name == "to_time" else f"try_to_time({text})"


@function("to_time", "try_to_time", text=_to_time_text)
def to_time(at: Invocation, text: Expr, pattern: Expr | None = None) -> Expr:
    args = [exactly(at, each, STRING) for each in (text, pattern) if each is not None]
    micros = by_row(at, _read if at.name == "to_time" else _read_or_null, args, LONG)
    return call(at, time_at("{0}"), [micros], TIME, nullable=True)


def _unit_size(at: Invocation, unit: Expr) -> Expr:
    unit = text_of(at, unit)
    if size := _UNITS.get((known(unit) or "").upper()):
        return Literal(size, LONG)
    message = f"The unit of `{at.name}` is one of {', '.join(_UNITS)}, not '%s'."
    failure = fail("INVALID_PARAMETER_VALUE.TIME_UNIT", message, "{0}")
    cases = " ".join(f"WHEN upper({{0}}) = '{name}' THEN {size}" for name, size in _UNITS.items())
    return call(at, f"CASE {cases} WHEN {{0}} IS NOT NULL THEN {failure} END", [unit], LONG)


@function("time_diff")
def time_diff(at: Invocation, unit: Expr, start: Expr, end: Expr) -> Expr:
    args = [expect(at, start, TimeType), expect(at, end, TimeType), _unit_size(at, unit)]
    distance = f"({micros_of('{1}')} - {micros_of('{0}')})"
    sql = f"CASE WHEN {distance} IS NOT NULL THEN {distance} // {{2}} END"
    return call(at, sql, args, LONG, nullable=True)


@function("time_trunc")
def time_trunc(at: Invocation, unit: Expr, time: Expr) -> Expr:
    time = expect(at, time, TimeType)
    sql = f"CASE WHEN {{0}} IS NOT NULL THEN {time_at(micros_of('{0}') + ' // {1} * {1}')} END"
    return call(at, sql, [time, _unit_size(at, unit)], time.type, nullable=True)


@function(*[f"time_from_{unit}" for unit in _COUNTS])
def time_from_count(at: Invocation, count: Expr) -> Expr:
    unit = _COUNTS[at.name.rpartition("_")[2]]
    count = expect(at, count, NumericType if unit == SECOND_US else IntegralType)
    micros = f"trunc(CAST({{0}} AS DOUBLE) * {unit})"
    if isinstance(count.type, DecimalType):
        exact = f"trunc(CAST(trunc({{0}}, 6) AS DECIMAL(18,6)) * {unit}::DECIMAL(19,0))"
        micros = f"CASE WHEN abs({micros}) > {DAY_US} THEN -1 ELSE {exact} END"
    failure = fail(_OUT_OF_BOUNDS, "%s is outside a day.", "{0}")
    return _checked(at, micros, [count], TIME, failure)


@function(*[f"time_to_{unit}" for unit in _COUNTS])
def time_to_count(at: Invocation, time: Expr) -> Expr:
    unit, args = _COUNTS[at.name.rpartition("_")[2]], [expect(at, time, TimeType)]
    if unit == SECOND_US:
        kind = DecimalType(14, 6)
        return call(at, rescaled(micros_of("{0}"), kind), args, kind, nullable=True)
    return call(at, f"{micros_of('{0}')} // {unit}", args, LONG, nullable=True)


@function("current_time", "localtime", text=with_defaults("6", name="current_time"))
def current_time(at: Invocation, precision: Expr | None = None) -> Expr:
    digits = constant_value(expect(at, precision, INT), "The precision") if precision else 6
    if digits is None or not 0 <= digits <= TIME.precision:
        raise mismatch("VALUE_OUT_OF_RANGE", f"A time has 0 to 6 places, not {digits}.", at)
    return coerce(at.context, localtimestamp(at), TimeType(digits)).changed(nullable=False)


def move_time(at: Invocation, symbol: str, time: Expr, by: Expr) -> Expr:
    """A time plus or minus an interval, which must stay within the day."""
    assert isinstance(time.type, TimeType)
    assert isinstance(by.type, DayTimeIntervalType)
    kind = TIME if by.type.endField == by.type.SECOND else time.type
    failure = fail("DATETIME_OVERFLOW", "A time of day cannot move past midnight.")
    micros = f"CAST({micros_of('{0}')} AS HUGEINT) {symbol} {{1}}"
    return _checked(at, micros, [time, by], kind, failure)


def between_times(at: Invocation, end: Expr, start: Expr) -> Expr:
    """The interval from one time to another."""
    kind = DayTimeIntervalType(DayTimeIntervalType.HOUR, DayTimeIntervalType.SECOND)
    args = [expect(at, each, TimeType) for each in (end, start)]
    return call(at, f"{micros_of('{0}')} - {micros_of('{1}')}", args, kind, nullable=True)
