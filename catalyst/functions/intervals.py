"""Intervals, which count months or microseconds: their arithmetic and their constructors."""

import operator

from ..codegen.values import duck_type
from ..expressions import Expr, Literal
from ..types import (
    INT,
    AnsiIntervalType,
    CalendarIntervalType,
    DataType,
    DayTimeIntervalType,
    DecimalType,
    IntegralType,
    NumericType,
    YearMonthIntervalType,
)
from .building import call, fail
from .calendar_intervals import SECONDS, scale_calendar_interval
from .coercion import coerce, expect, tightest_type
from .numeric import unscaled
from .operands import wrong_operands
from .registry import OWN_TEXT, Invocation, function
from .rowwise import literal_of, null_safe
from .time_text import DAY_US, SECOND_US

DAY_TIME, YEAR_MONTH = DayTimeIntervalType(), YearMonthIntervalType()
_OVERFLOW = "INTERVAL_ARITHMETIC_OVERFLOW"


def _narrowed(sql: str, kind: DataType, condition: str) -> str:
    """A wide number as an interval, or an error if it does not fit."""
    failure = fail(condition, "The interval is too long.")
    checked = f"TRY_CAST(wide_ AS {duck_type(kind)})"
    checked = f"coalesce({checked}, CASE WHEN wide_ IS NOT NULL THEN {failure} END)"
    return f"invoke(lambda wide_: {checked}, {sql})"


def _fitting(value: int, kind: DataType) -> int:
    if value.bit_length() > (31 if isinstance(kind, YearMonthIntervalType) else 63):
        raise OverflowError
    return value


def combine_intervals(at: Invocation, symbol: str, left: Expr, right: Expr) -> Expr:
    """The sum or the difference of two intervals of one family."""
    kind = tightest_type(at.context, left.type, right.type)
    if not isinstance(kind, AnsiIntervalType):
        raise wrong_operands(Invocation(symbol, at.context, at.origin), left, right)
    args = [coerce(at.context, side, kind) for side in (left, right)]
    sql = _narrowed(f"CAST({{0}} AS HUGEINT) {symbol} {{1}}", kind, f"{_OVERFLOW}.WITH_SUGGESTION")
    compute = operator.add if symbol == "+" else operator.sub
    fold = null_safe(lambda one, other: _fitting(compute(one, other), kind))
    text = f"({left.text} {symbol} {right.text})"
    return call(at, sql, args, kind, exact=True, fold=fold).changed(text=text)


def _rounded_quotient(top: str, bottom: str) -> str:
    """Halves go away from zero."""
    size = "(2 * abs(top_) + abs(bottom_)) // (2 * abs(bottom_))"
    return f"invoke(lambda top_, bottom_: sign(top_) * sign(bottom_) * ({size}), {top}, {bottom})"


def _scaled(at: Invocation, symbol: str, interval: Expr, number: Expr) -> Expr:
    if isinstance(interval.type, CalendarIntervalType):
        return scale_calendar_interval(at, symbol, interval, number)
    if not isinstance(interval.type, AnsiIntervalType):
        raise wrong_operands(Invocation(symbol, at.context, at.origin), interval, number)
    kind = type(interval.type)()
    number = expect(at, number, NumericType)
    wide, by, fold = "CAST({0} AS HUGEINT)", number.type, None
    if isinstance(by, DecimalType):
        digits, unit = unscaled("{1}", by), f"{10**by.scale}::HUGEINT"
        factor, divisor = (digits, unit) if symbol == "*" else (unit, digits)
        sql = _rounded_quotient(f"{wide} * {factor}", divisor)
    elif not isinstance(by, IntegralType):
        sql = f"round(CAST({{0}} AS DOUBLE) {symbol} CAST({{1}} AS DOUBLE))"
    elif symbol == "*":
        sql, fold = f"{wide} * {{1}}", null_safe(lambda one, other: _fitting(one * other, kind))
    else:
        sql = _rounded_quotient(wide, "CAST({1} AS HUGEINT)")
    sql = _narrowed(sql, kind, "ARITHMETIC_OVERFLOW")
    known = literal_of(number)
    if symbol == "/" and (known is None or known.value == 0):
        failure = fail(
            "INTERVAL_DIVIDED_BY_ZERO", "Division by zero. Use `try_divide` to get NULL instead."
        )
        sql = f"CASE WHEN {{1}} = 0 AND {{0}} IS NOT NULL THEN {failure} ELSE {sql} END"
    text = f"({interval.text} {symbol} {number.text})"
    return call(at, sql, (interval, number), kind, exact=True, fold=fold).changed(text=text)


@function("interval_times_", text=OWN_TEXT)
def interval_times(at: Invocation, left: Expr, right: Expr) -> Expr:
    if isinstance(left.type, AnsiIntervalType | CalendarIntervalType):
        return _scaled(at, "*", left, right)
    return _scaled(at, "*", right, left)


@function("interval_divide_", text=OWN_TEXT)
def interval_divide(at: Invocation, left: Expr, right: Expr) -> Expr:
    return _scaled(at, "/", left, right)


def _with_zeros(given: tuple[Expr | None, ...]) -> list[Expr]:
    return [Literal(0, INT, text="0") if arg is None else arg for arg in given]


@function("make_ym_interval", text=OWN_TEXT)
def make_ym_interval(at: Invocation, years: Expr | None = None, months: Expr | None = None) -> Expr:
    args = [expect(at, arg, INT) for arg in _with_zeros((years, months))]
    sql = _narrowed("CAST({0} AS BIGINT) * 12 + {1}", YEAR_MONTH, f"{_OVERFLOW}.WITHOUT_SUGGESTION")
    text = f"{at.name}({args[0].text}, {args[1].text})"
    return call(at, sql, args, YEAR_MONTH, exact=True).changed(text=text)


@function("make_dt_interval", text=OWN_TEXT)
def make_dt_interval(
    at: Invocation,
    days: Expr | None = None,
    hours: Expr | None = None,
    minutes: Expr | None = None,
    seconds: Expr | None = None,
) -> Expr:
    args = [expect(at, arg, INT) for arg in _with_zeros((days, hours, minutes))]
    args.append(expect(at, seconds or Literal(0, INT, text="0.000000"), SECONDS))
    total = (
        f"CAST({{0}} AS HUGEINT) * {DAY_US} + CAST({{1}} AS HUGEINT) * {3600 * SECOND_US} "
        f"+ CAST({{2}} AS HUGEINT) * {60 * SECOND_US} + {unscaled('{3}', SECONDS)}"
    )
    sql = _narrowed(total, DAY_TIME, f"{_OVERFLOW}.WITHOUT_SUGGESTION")
    text = f"{at.name}({', '.join(arg.text for arg in args)})"
    return call(at, sql, args, DAY_TIME, exact=True).changed(text=text)
