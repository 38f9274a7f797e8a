"""`+ - * / %` and their relatives. DuckDB's own overflow errors serve for ANSI mode."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from ..codegen.values import duck_type
from ..expressions import Call, Expr
from ..types import (
    DOUBLE,
    FLOAT,
    LONG,
    NULL,
    STRING,
    AnsiIntervalType,
    CalendarIntervalType,
    DataType,
    DatetimeType,
    DecimalType,
    IntegralType,
    NumericType,
    TimeType,
)
from . import decimals
from .building import call, fail
from .calendar_intervals import negate_calendar_interval
from .cast_steps import Mode
from .casts import converted
from .coercion import coerce, expect, tightest_type, wider_without_strings
from .numeric import EXACT, bounds, wrapped
from .operands import decimal_types, with_strings_read, wrong_operands
from .registry import Invocation, apply, function
from .rowwise import literal_of, null_safe

_PYTHON = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_ON_TIMES = {
    "+": "datetime_plus_",
    "-": "datetime_minus_",
    "*": "interval_times_",
    "/": "interval_divide_",
}
_GUARD = re.compile(r"error\(concat\(\{origin\}.*?@@'\)\)", re.DOTALL)
_TRIED = {"try_add": "+", "try_subtract": "-", "try_multiply": "*", "try_divide": "/"}


def _on_times(symbol: str, args: Sequence[Expr]) -> bool:
    kinds = (
        AnsiIntervalType,
        CalendarIntervalType,
        *([DatetimeType, TimeType] if symbol in "+-" else []),
    )
    return any(isinstance(arg.type, kinds) for arg in args)


def _operator_text(at: Invocation, args: Sequence[Expr]) -> str:
    if at.name in _ON_TIMES and _on_times(at.name, args):
        return apply(at.context, _ON_TIMES[at.name], *args, origin=at.origin).text
    return f"({args[0].text} {at.name} {args[1].text})"


def _numbers(at: Invocation, left: Expr, right: Expr) -> tuple[Expr, Expr]:
    """Both in one type of number, or both as decimals, each of its own precision."""
    left, right = with_strings_read(at.context, left, right)
    if types := decimal_types(left, right):
        return coerce(at.context, left, types[0]), coerce(at.context, right, types[1])
    kind = wider_without_strings(at.context, left.type, right.type)
    kind = DOUBLE if kind == NULL else kind
    if not isinstance(kind, NumericType):
        raise wrong_operands(at, left, right)
    return coerce(at.context, left, kind), coerce(at.context, right, kind)


def _folder(compute: Callable[..., Any], kind: DataType) -> Callable[..., Any] | None:
    def fold(*values: Any) -> Any:
        result = compute(*values)
        if isinstance(kind, IntegralType) and not bounds(kind)[0] <= result <= bounds(kind)[1]:
            raise OverflowError
        return result

    return None if kind == FLOAT else null_safe(fold)


def _widened(position: int, kind: IntegralType) -> str:
    """An operand in a type in which no single operation overflows."""
    return f"CAST({{{position}}} AS {'HUGEINT' if kind.bits == 64 else 'BIGINT'})"


def _combine(at: Invocation, symbol: str, left: Expr, right: Expr, *, tried: bool) -> Expr:
    left, right = _numbers(at, left, right)
    kind, raises = left.type, at.ansi and not tried
    if isinstance(kind, DecimalType):
        if symbol == "*":
            return decimals.multiply(at, left, right, raises=raises)
        return decimals.add(at, symbol, left, right, raises=raises)
    sql = f"CAST({{0}} {symbol} {{1}} AS {duck_type(kind)})"
    if isinstance(kind, IntegralType) and not raises:
        wide = f"{_widened(0, kind)} {symbol} {_widened(1, kind)}"
        sql = f"TRY_CAST({wide} AS {duck_type(kind)})" if tried else wrapped(wide, kind)
    fold = _folder(_PYTHON[symbol], kind)
    return call(at, sql, (left, right), kind, nullable=tried or None, exact=True, fold=fold)


def _unless_by_zero(at: Invocation, division: Call, condition: str, *, tried: bool = False) -> Call:
    """A zero divisor gives null, or in ANSI mode an error unless the dividend is null."""
    divisor = literal_of(division.args[1])
    if divisor is not None and divisor.value != 0:
        return division
    by_zero = "NULL"
    if at.ansi and not tried:
        way_out = "try_divide" if condition == "DIVIDE_BY_ZERO" else "try_mod"
        failure = fail(condition, f"Division by zero. Use `{way_out}` to get NULL instead.")
        by_zero = f"CASE WHEN {{0}} IS NOT NULL THEN {failure} END"
    sql = f"CASE WHEN {{1}} = 0 THEN {by_zero} ELSE {division.sql} END"
    return division.changed(sql=sql, fold=None)


def _divide(at: Invocation, left: Expr, right: Expr, *, tried: bool) -> Expr:
    left, right = with_strings_read(at.context, left, right)
    types = left.type, right.type
    if not decimal_types(left, right) and all(
        isinstance(t, NumericType) or t == NULL for t in types
    ):
        left, right = coerce(at.context, left, DOUBLE), coerce(at.context, right, DOUBLE)
    left, right = _numbers(at, left, right)
    if isinstance(left.type, DecimalType) and isinstance(right.type, DecimalType):
        result = decimals.quotient_type(left.type, right.type)
        quotient = decimals.divide_exactly(at, left, right, result, raises=at.ansi and not tried)
    else:
        fold = null_safe(operator.truediv)
        quotient = call(
            at, "{0} / {1}", (left, right), DOUBLE, nullable=True, exact=True, fold=fold
        )
    return _unless_by_zero(at, quotient, "DIVIDE_BY_ZERO", tried=tried)


@function("+", "-", "*", "/", text=_operator_text)
def arithmetic(at: Invocation, left: Expr, right: Expr) -> Expr:
    if _on_times(at.name, (left, right)):
        return apply(at.context, _ON_TIMES[at.name], left, right, origin=at.origin)
    if at.name == "/":
        return _divide(at, left, right, tried=False)
    return _combine(at, at.name, left, right, tried=False)


@function(*_TRIED)
def try_arithmetic(at: Invocation, left: Expr, right: Expr) -> Expr:
    return _forgiving_text(at, _tried(at, left, right), left, right)


def _forgiving_text(at: Invocation, result: Expr, *operands: Expr) -> Expr:
    """A result that is null, too, where an operand is text that cannot be read."""
    texts = [side for side in operands if side.type == STRING]

    def lenient(node: Expr) -> Expr | None:
        if isinstance(node, Call) and node.operator == "convert" and node.args[0] in texts:
            return converted(at.context, node.args[0], node.type, Mode.TRY)
        return None

    return result.rewrite(lenient) if texts and at.ansi else result


def _tried(at: Invocation, left: Expr, right: Expr) -> Expr:
    symbol = _TRIED[at.name]
    if _on_times(symbol, (left, right)):
        return _null_on_error(apply(at.context, _ON_TIMES[symbol], left, right, origin=at.origin))
    if symbol == "/":
        return _divide(at, left, right, tried=True)
    return _combine(at, symbol, left, right, tried=True)


def _null_on_error(expr: Expr) -> Expr:
    """A call whose guards and overflows give null. Those of its arguments still raise."""
    if not isinstance(expr, Call):
        return expr
    names = [f"tried{position}_" for position in range(len(expr.args))]
    # TRY refuses a volatile function, which `error` is.
    body = _GUARD.sub("NULL", expr.sql)
    for position, name in enumerate(names):
        body = body.replace(f"{{{position}}}", name)
    values = ", ".join(f"{{{position}}}" for position in range(len(names)))
    sql = f"invoke(lambda {', '.join(names)}: TRY({body}), {values})"
    return expr.changed(operator="try", sql=sql, nullable=True)


def _remainder_text(at: Invocation, args: Sequence[Expr]) -> str:
    left, right = args[0].text, args[1].text
    return f"({left} % {right})" if at.name == "%" else f"{at.name}({left}, {right})"


@function("%", "mod", "try_mod", "pmod", text=_remainder_text)
def remainder(at: Invocation, left: Expr, right: Expr) -> Expr:
    rest = _remainder(at, *_numbers(at, left, right))
    result = _unless_by_zero(at, rest, "REMAINDER_BY_ZERO", tried=at.name == "try_mod")
    return _forgiving_text(at, result, left, right) if at.name == "try_mod" else result


def _remainder(at: Invocation, left: Expr, right: Expr) -> Call:
    if isinstance(left.type, DecimalType):
        return decimals.remainder(at, "pmod" if at.name == "pmod" else "%", left, right)
    sql = "{0} % {1}"
    if at.name == "pmod":
        raised = "({0} % {1} + {1}) % {1}"
        if isinstance(left.type, IntegralType):
            raised = "{0} % {1} + greatest({1}, 0)"
        sql = f"CASE WHEN {sql} < 0 THEN {raised} ELSE {sql} END"
    return call(at, sql, (left, right), left.type, nullable=True)


@function("div", text="({0} div {1})")
def divide_whole(at: Invocation, left: Expr, right: Expr) -> Expr:
    return _unless_by_zero(at, _whole_quotient(at, left, right), "DIVIDE_BY_ZERO")


def _whole_quotient(at: Invocation, left: Expr, right: Expr) -> Call:
    context = at.context
    left, right = with_strings_read(context, left, right)
    if decimal_types(left, right):
        left, right = _numbers(at, left, right)
        return decimals.divide_whole(at, left, right)
    left, right = (
        coerce(context, e, LONG) if isinstance(e.type, IntegralType) else e for e in (left, right)
    )
    kind = tightest_type(context, left.type, right.type)
    kind = LONG if kind == NULL else kind
    if kind is None or not (kind == LONG or isinstance(kind, AnsiIntervalType)):
        raise wrong_operands(at, left, right)
    left, right = coerce(context, left, kind), coerce(context, right, kind)
    sql = "CAST({0} AS BIGINT) // {1}" if at.ansi else wrapped("CAST({0} AS HUGEINT) // {1}", LONG)
    return call(at, sql, (left, right), LONG, nullable=True)


def _signed(at: Invocation, value: Expr) -> Expr:
    if value.type in (STRING, NULL):
        return coerce(at.context, value, DOUBLE)
    return expect(at, value, NumericType, AnsiIntervalType)


def _change_sign(at: Invocation, value: Expr, sql: str, compute: Callable[[Any], Any]) -> Expr:
    kind = value.type
    if isinstance(kind, IntegralType) and not at.ansi:
        sql = wrapped(sql.format(_widened(0, kind)), kind)
    fold = None if isinstance(kind, AnsiIntervalType) else _folder(compute, kind)
    return call(at, sql, (value,), kind, fold=fold)


def _negative_text(at: Invocation, args: Sequence[Expr]) -> str:
    return f"negative({args[0].text})" if at.name == "negative" else f"(- {args[0].text})"


@function("negative", "minus_", text=_negative_text)
def negative(at: Invocation, value: Expr) -> Expr:
    if isinstance(value.type, CalendarIntervalType):
        return negate_calendar_interval(at, value)
    value = _signed(at, value)
    compute = EXACT.minus if isinstance(value.type, DecimalType) else operator.neg
    sql = "-({0})"
    if isinstance(value.type, IntegralType):  # DuckDB would widen the least value of a constant.
        sql = "0 - {0}" if value.type.bits >= 32 else "-abs({0}) * sign({0})"
    return _change_sign(at, value, sql, compute)


@function("abs")
def absolute(at: Invocation, value: Expr) -> Expr:
    value = _signed(at, value)
    compute: Any = EXACT.abs if isinstance(value.type, DecimalType) else abs
    return _change_sign(at, value, "abs({0})", compute)


@function("positive", text="(+ {0})")
def positive(at: Invocation, value: Expr) -> Expr:
    value = value if isinstance(value.type, CalendarIntervalType) else _signed(at, value)
    return call(at, "{0}", (value,), value.type, exact=True, fold=lambda same: same)
