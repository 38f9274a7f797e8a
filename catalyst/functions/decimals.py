"""Exact arithmetic on decimals, with Spark's result types and its rounding, half up.

DuckDB does the work where the digits fit in 38. A kernel takes the rows where they might not.
"""

import functools
from decimal import Decimal

from ..codegen.values import duck_type, render_literal
from ..errors import ArithmeticException
from ..expressions import Call, Expr, Literal
from ..types import LONG, DecimalType
from .cast_steps import OUT_OF_RANGE
from .numeric import (
    EXACT,
    MAX_PRECISION,
    NARROW_PRECISION,
    as_decimal,
    rescaled,
    to_decimal,
    unscaled,
    whole_digits,
    wrapped,
)
from .registry import Invocation
from .rowwise import null_safe, row_kernel

_LEAST_SCALE = 6
_USUAL_SCALE = 9
_USUAL_UNIT = "'0.000000001'::DECIMAL(9,9)"


def _positive_remainder(left: Decimal, right: Decimal) -> Decimal:
    rest = EXACT.remainder(left, right)
    return EXACT.remainder(EXACT.add(rest, right), right) if rest < 0 else rest


_OPERATIONS = {
    "+": EXACT.add,
    "-": EXACT.subtract,
    "*": EXACT.multiply,
    "/": EXACT.divide,
    "%": EXACT.remainder,
    "pmod": _positive_remainder,
}


def _compute(
    operator: str, result: DecimalType, raises: bool, left: Decimal, right: Decimal
) -> Decimal | None:
    if not right and operator in ("/", "%", "pmod"):
        return None
    value = to_decimal(result, _OPERATIONS[operator](left, right))
    if value is None and raises:
        message = f"{left} {operator} {right} does not fit {result.simpleString().upper()}."
        raise ArithmeticException(OUT_OF_RANGE, message)
    return value


def _bounded(whole: int, scale: int) -> DecimalType:
    """Past 38 digits the scale gives way, down to six."""
    if whole + scale <= MAX_PRECISION:
        return DecimalType(whole + scale, scale)
    return DecimalType(MAX_PRECISION, max(MAX_PRECISION - whole, min(scale, _LEAST_SCALE)))


def _call(
    at: Invocation,
    operator: str,
    args: tuple[Expr, Expr],
    result: DecimalType,
    sql: str | None,
    *,
    too_large: str | None = None,
    raises: bool,
) -> Call:
    """`sql`, but the kernel where `too_large` holds, or everywhere if there is no `sql`."""
    kernel = None
    if sql is not None:
        sql = f"CAST({sql} AS {duck_type(result)})"
    if sql is None or too_large:
        kernel = row_kernel(
            _compute, (operator, result, raises), (args[0].type, args[1].type), result
        )
        exact = "{kernel}({0}, {1})"
        sql = f"CASE WHEN {too_large} THEN {exact} ELSE {sql} END" if sql else exact
    fold = null_safe(functools.partial(_compute, operator, result, raises))
    nullable = not raises or args[0].nullable or args[1].nullable
    return Call(operator, args, result, nullable, sql, kernel, fold, origin=at.origin)


def _size(position: int) -> str:
    return f"abs(CAST({{{position}}} AS DOUBLE))"


def add(at: Invocation, operator: str, left: Expr, right: Expr, *, raises: bool) -> Call:
    """A sum or a difference. One that is too large is null unless it `raises`."""
    one, other = as_decimal(left.type), as_decimal(right.type)
    whole, scale = max(whole_digits(one), whole_digits(other)) + 1, max(one.scale, other.scale)
    result = _bounded(whole, scale)
    sql, too_large = f"{{0}} {operator} {{1}}", None
    if whole + scale > MAX_PRECISION:
        wide = f"DECIMAL({MAX_PRECISION},{scale})"
        sql = f"CAST({{0}} AS {wide}) {operator} CAST({{1}} AS {wide})"
        if result.scale < scale or not raises:
            too_large = f"{_size(0)} + {_size(1)} > 0.99e{MAX_PRECISION - scale}"
    return _call(at, operator, (left, right), result, sql, too_large=too_large, raises=raises)


def multiply(at: Invocation, left: Expr, right: Expr, *, raises: bool) -> Call:
    """A product. One that is too large is null unless it `raises`."""
    one, other = as_decimal(left.type), as_decimal(right.type)
    digits, scale = one.precision + other.precision, one.scale + other.scale
    result = _bounded(digits + 1 - scale, scale)
    sql: str | None = "{0} * {1}"
    too_large = None
    if max(one.precision, other.precision) <= NARROW_PRECISION < digits:
        sql = _product_of_narrow(one, other, result)
    if scale > MAX_PRECISION:
        sql = None
    elif digits > MAX_PRECISION and (result.scale < scale or not raises):
        too_large = f"{_size(0)} * {_size(1)} > 0.99e{MAX_PRECISION - scale}"
    product = _call(at, "*", (left, right), result, sql, too_large=too_large, raises=raises)
    if product.kernel and scale > 2 * _USUAL_SCALE:
        shortcut = _product_without_zeros(one, other, result)
        return product.changed(sql=f"CASE {shortcut} ELSE {product.sql} END")
    return product


def _product_of_narrow(one: DecimalType, other: DecimalType, result: DecimalType) -> str:
    """DuckDB multiplies these in 64 bits, which is quick but overflows unless they are small.

    It drops the test wherever a file's statistics settle it.
    """
    half = NARROW_PRECISION // 2
    first = min(one.precision, max(half, NARROW_PRECISION - other.precision))
    tests = []
    for position, (kind, digits) in enumerate(((one, first), (other, NARROW_PRECISION - first))):
        if kind.precision > digits:
            limit = render_literal(Literal(Decimal(1).scaleb(digits - kind.scale), kind))
            tests.append(f"{{{position}}} > -{limit} AND {{{position}}} < {limit}")
    narrow = f"CAST({{0}} * {{1}} AS {duck_type(result)})"
    wide = f"CAST({{0}} AS DECIMAL({NARROW_PRECISION + 1},{one.scale})) * {{1}}"
    wide = f"CAST({wide} AS {duck_type(result)})"  # Else both branches take a third type first.
    return f"CASE WHEN {' AND '.join(tests)} THEN {narrow} ELSE {wide} END"


def _product_without_zeros(one: DecimalType, other: DecimalType, result: DecimalType) -> str:
    """A branch for values whose last places are zeros, as most in a DECIMAL(38,18) are."""
    scales = min(one.scale, _USUAL_SCALE), min(other.scale, _USUAL_SCALE)
    short = [f"CAST({{{n}}} AS DECIMAL(38,{scale}))" for n, scale in enumerate(scales)]
    limit = min(MAX_PRECISION - sum(scales), whole_digits(result))
    tests = [f"{_size(0)} * {_size(1)} < 0.99e{limit}"]
    for position, kind in enumerate((one, other)):
        if kind.scale > _USUAL_SCALE:
            tests.append(f"{{{position}}} % {_USUAL_UNIT} = 0")
    return f"WHEN {' AND '.join(tests)} THEN CAST({' * '.join(short)} AS {duck_type(result)})"


def quotient_type(one: DecimalType, other: DecimalType) -> DecimalType:
    """The type of `/`."""
    scale = max(_LEAST_SCALE, one.scale + other.precision + 1)
    return _bounded(whole_digits(one) + other.scale, scale)


def divide_exactly(
    at: Invocation, left: Expr, right: Expr, result: DecimalType, *, raises: bool | None = None
) -> Call:
    """A quotient of decimals or integers, rounded half up. The divisor must not be zero."""
    one, other = as_decimal(left.type), as_decimal(right.type)
    shift = result.scale + other.scale - one.scale
    digits = max(one.precision + shift, other.precision)
    integer = "BIGINT" if digits <= NARROW_PRECISION else "HUGEINT"
    sql, too_large = None, None
    if 0 <= shift < MAX_PRECISION:
        top = f"{unscaled('{0}', one, integer)} * {10**shift}::{integer}"
        rounded = "(top_ + sign(top_) * (abs(bottom_) >> 1)) // bottom_"
        bottom = unscaled("{1}", other, integer)
        sql = rescaled(f"invoke(lambda top_, bottom_: {rounded}, {top}, {bottom})", result)
        if one.precision + shift >= MAX_PRECISION:
            too_large = f"{_size(0)} > 0.99e{MAX_PRECISION - one.scale - shift}"
    raises = at.ansi if raises is None else raises
    quotient = _call(at, "/", (left, right), result, sql, too_large=too_large, raises=raises)
    return quotient.changed(nullable=True)


def _common(one: DecimalType, other: DecimalType) -> DecimalType:
    """What holds both, even past 38 digits."""
    scale = max(one.scale, other.scale)
    return DecimalType(max(whole_digits(one), whole_digits(other)) + scale, scale)


def remainder(at: Invocation, operator: str, left: Expr, right: Expr) -> Call:
    """`%` or `pmod`. The divisor must not be zero."""
    one, other = as_decimal(left.type), as_decimal(right.type)
    common = _common(one, other)
    result = _bounded(min(whole_digits(one), whole_digits(other)), common.scale)
    by_duckdb = operator == "%" and common.precision <= MAX_PRECISION
    sql = "{0} % {1}" if by_duckdb else None
    if (
        operator == "pmod"
        and common.precision < MAX_PRECISION
        and whole_digits(one) >= whole_digits(other)
    ):
        sql = "CASE WHEN {0} % {1} < 0 AND {1} > 0 THEN {0} % {1} + {1} ELSE {0} % {1} END"
    return _call(at, operator, (left, right), result, sql, raises=at.ansi).changed(nullable=True)


def _whole_quotient(left: Decimal, right: Decimal) -> int:
    return (int(EXACT.divide_int(left, right)) + 2**63) % 2**64 - 2**63


def divide_whole(at: Invocation, left: Expr, right: Expr) -> Call:
    """`div`, whose result wraps around. The divisor must not be zero."""
    common = _common(as_decimal(left.type), as_decimal(right.type))
    if common.precision > MAX_PRECISION:
        kernel = row_kernel(_whole_quotient, (), (left.type, right.type), LONG)
        return Call(
            "div", (left, right), LONG, True, "{kernel}({0}, {1})", kernel, origin=at.origin
        )
    top, bottom = (unscaled(f"CAST({{{n}}} AS {duck_type(common)})", common) for n in (0, 1))
    sql = wrapped(f"{top} // {bottom}", LONG)
    return Call("div", (left, right), LONG, True, sql, origin=at.origin)
