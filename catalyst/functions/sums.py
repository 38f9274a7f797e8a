"""Sums and averages. They are added up in a wide type, and overflow is checked at the end."""

from decimal import Decimal

from ..codegen.values import duck_type
from ..expressions import AggregateCall, Expr, Literal
from ..types import (
    DOUBLE,
    LONG,
    TIMESTAMP,
    AnsiIntervalType,
    DataType,
    DayTimeIntervalType,
    DecimalType,
    IntegralType,
    LongType,
    YearMonthIntervalType,
)
from .aggregates import DISTINCT, count_of
from .building import call, fail
from .coercion import coerce, expect
from .decimals import divide_exactly
from .numeric import MAX_PRECISION
from .registry import Invocation, function

# A sum has room for this many digits more than its values.
_SPARE_DIGITS = 10
_WIDE_INTEGER = DecimalType(MAX_PRECISION, 0)


def _added(at: Invocation, value: Expr, kind: DataType) -> AggregateCall:
    merge = None if at.distinct else "sum"
    return AggregateCall("sum", (value,), kind, merge=merge, distinct=at.distinct)


def _is_lenient(at: Invocation) -> bool:
    return at.name.startswith("try_")


def _summand(at: Invocation, value: Expr) -> Expr:
    if at.ansi and value.type == TIMESTAMP:
        return coerce(at.context, value, DOUBLE)
    exact = isinstance(value.type, IntegralType | DecimalType | AnsiIntervalType)
    return value if exact else expect(at, value, DOUBLE)


def _total(at: Invocation, value: Expr) -> Expr:
    """The sum in a type that holds it."""
    kind = value.type
    if isinstance(kind, DecimalType):
        digits = kind.precision + _SPARE_DIGITS
        total = DecimalType(min(digits, MAX_PRECISION), kind.scale)
        if digits > MAX_PRECISION and (_is_lenient(at) or not at.ansi) and not at.distinct:
            return _decimal_total_or_null(at, value, total)
        return _added(at, value, total)
    if isinstance(kind, LongType | DayTimeIntervalType):
        return _added(at, value, _WIDE_INTEGER)
    return _added(at, value, DOUBLE if kind == DOUBLE else LONG)


def _decimal_total_or_null(at: Invocation, value: Expr, kind: DecimalType) -> Expr:
    """DuckDB's sum raises past 38 digits, so the ten highest digits are added on their own."""
    unit = Literal(Decimal(1).scaleb(MAX_PRECISION - _SPARE_DIGITS - kind.scale), kind)
    low = call(at, "CASE WHEN abs({0}) < {1} THEN {0} ELSE {0} % {1} END", [value, unit], kind)
    units = "round(CAST({0} - {1} AS DOUBLE) / CAST({2} AS DOUBLE))"
    high = call(at, units, [value, low, unit], LONG)
    total = f"try(CAST(high_ * {{2}} + low_ AS {duck_type(kind)}))"
    parts = [_added(at, high, _WIDE_INTEGER), _added(at, low, kind), unit]
    return call(at, f"invoke(lambda high_, low_: {total}, {{0}}, {{1}})", parts, kind)


def _narrowed(at: Invocation, total: Expr, kind: DataType) -> Expr:
    if _is_lenient(at):
        return call(at, f"TRY_CAST({{0}} AS {duck_type(kind)})", [total], kind, exact=True)
    is_interval = isinstance(kind, AnsiIntervalType)
    limit = 2**31 if isinstance(kind, YearMonthIntervalType) else 2**63
    if at.ansi or is_interval:
        condition = (
            "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION" if is_interval else "ARITHMETIC_OVERFLOW"
        )
        beyond = fail(condition, "The sum %s is too large. Use `try_sum` to get NULL.", "{0}")
    else:
        wrapped = f"(CAST({{0}} AS HUGEINT) + {limit}) & {2 * limit - 1}"
        beyond = f"CAST(({wrapped}) - {limit} AS BIGINT)"
    fits = f"TRY_CAST({{0}} AS {duck_type(kind)})"
    return call(
        at, f"coalesce({fits}, CASE WHEN {{0}} IS NOT NULL THEN {beyond} END)", [total], kind
    )


@function("sum", "try_sum", options=DISTINCT)
def _sum(at: Invocation, value: Expr) -> Expr:
    value = _summand(at, value)
    total = _total(at, value)
    if isinstance(value.type, LongType | AnsiIntervalType):
        return _narrowed(at, total, value.type)
    return total


@function("product")
def _product(at: Invocation, value: Expr) -> Expr:
    return AggregateCall("product", (expect(at, value, DOUBLE),), DOUBLE, merge="product")


@function("avg", "mean", "try_avg", options=DISTINCT)
def average(at: Invocation, value: Expr) -> Expr:
    """The sum divided by the count."""
    value = _summand(at, value)
    kind, total, count = value.type, _total(at, value), count_of(value, distinct=at.distinct)
    if isinstance(kind, DecimalType):
        result = DecimalType(
            min(kind.precision + 4, MAX_PRECISION), min(kind.scale + 4, MAX_PRECISION)
        )
        # Without values the sum is null, whatever it is divided by.
        divisor = call(at, "greatest({0}, 1)", [count], DecimalType(19, 0))
        return divide_exactly(at, total, divisor, result, raises=at.ansi and not _is_lenient(at))
    if isinstance(kind, AnsiIntervalType):
        # Halves round away from zero.
        sql = "sign({0}) * ((2 * abs(CAST({0} AS HUGEINT)) + {1}) // (2 * greatest({1}, 1)))"
        return call(at, sql, [total, count], type(kind)())
    return call(at, "CAST({0} AS DOUBLE) / {1}", [total, count], DOUBLE, exact=True)
