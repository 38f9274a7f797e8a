"""`round`, `bround`, `ceil` and `floor`."""

import decimal
import math
from collections.abc import Sequence

from ..codegen.values import duck_type
from ..errors import analysis_error
from ..expressions import Expr
from ..types import DOUBLE, INT, LONG, DataType, DecimalType, IntegralType, NumericType
from .building import call, fail, null_of
from .cast_numbers import double_as_decimal, is_far_from_tie, saturated
from .coercion import expect
from .constants import constant_value
from .numeric import EXACT, MAX_PRECISION, as_decimal, rescaled, unscaled, whole_digits, wrapped
from .registry import Invocation, function
from .rowwise import row_kernel

# What is added to a quotient that was cut towards zero, given its `rest_` and half the divisor.
_STEPS = {
    "round": "CASE WHEN abs(rest_) >= {half} THEN sign(rest_) ELSE 0 END",
    "bround": "CASE WHEN abs(rest_) + abs(cut_ % 2) > {half} THEN sign(rest_) ELSE 0 END",
    "ceil": "CAST(rest_ > 0 AS INTEGER)",
    "floor": "-CAST(rest_ < 0 AS INTEGER)",
}
# A double has no digits after the point from here on.
_WHOLE_DOUBLES = 1e16
# Up to here a power of ten is an exact double, and 16 digits and these fit a decimal.
_MOST_PLACES = 21
# No number has digits this far from the point.
_FARTHEST = 400


def _rounded_digits(how: str, digits: str, dropped: int, zeros: int) -> str:
    """A template for an integer without its last `dropped` digits, and with `zeros` after it."""
    if dropped > MAX_PRECISION:
        cut, rest, half = "0::HUGEINT", "digits_", f"{10**MAX_PRECISION}::HUGEINT"
    else:
        unit, half = f"{10**dropped}::HUGEINT", f"{10**dropped // 2}::HUGEINT"
        cut, rest = f"digits_ // {unit}", f"digits_ % {unit}"
    step = _STEPS[how].format(half=half)
    rounded = f"(cut_ + {step}) * {10 ** min(zeros, MAX_PRECISION)}::HUGEINT"
    return f"invoke(lambda digits_: invoke(lambda cut_, rest_: {rounded}, {cut}, {rest}), {digits})"


def _round_decimal(at: Invocation, how: str, value: Expr, places: int) -> Expr:
    kind = as_decimal(value.type)
    scale = max(min(kind.scale, places), 0)
    whole = max(whole_digits(kind), -places) + 1
    result = DecimalType(min(whole + scale, MAX_PRECISION), scale)
    sql = "{0}"  # DuckDB's cast rounds half up.
    if places < kind.scale and (how != "round" or places < 0):
        digits = _rounded_digits(how, unscaled(sql, kind), kind.scale - places, max(-places, 0))
        if whole + scale > MAX_PRECISION:
            message = "%s has more than 38 digits when it is rounded."
            failure = fail("NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION", message, "{0}")
            check = f"CASE WHEN abs(all_) >= {10**MAX_PRECISION} THEN {failure} ELSE all_ END"
            digits = f"invoke(lambda all_: {check}, {digits})"
        sql = rescaled(digits, result)
    return call(at, sql, (value,), result, nullable=True)


def _round_integer(at: Invocation, value: Expr, kind: IntegralType, places: int) -> Expr:
    sql = "{0}"
    if places < 0:
        sql = _rounded_digits(at.name, "CAST({0} AS HUGEINT)", -places, -places)
        failure = fail("ARITHMETIC_OVERFLOW", "%s overflows when it is rounded.", "{0}")
        checked = f"TRY_CAST({sql} AS {duck_type(kind)})"
        checked = f"coalesce({checked}, CASE WHEN {{0}} IS NOT NULL THEN {failure} END)"
        sql = checked if at.ansi else wrapped(sql, kind)
    return call(at, sql, (value,), kind, nullable=True)


def _round_printed(how: str, places: int, value: float) -> float:
    if not math.isfinite(value):
        return value
    digits = decimal.Decimal(repr(value))
    if -int(digits.as_tuple().exponent) <= places:
        return value + 0.0
    mode = decimal.ROUND_HALF_UP if how == "round" else decimal.ROUND_HALF_EVEN
    return float(digits.quantize(decimal.Decimal(1).scaleb(-places), mode, EXACT)) + 0.0


def _round_floating(at: Invocation, value: Expr, places: int) -> Expr:
    """Spark rounds the digits that a double prints with. That matters only near a tie."""
    number, kernel = "CAST({0} AS DOUBLE)", None
    if at.name == "round" and 0 <= places <= _MOST_PLACES:
        rounded = double_as_decimal(number, DecimalType(17 + places, places))
        exact = f"CAST(CAST({rounded} AS VARCHAR) AS DOUBLE)"
        sql = f"CASE WHEN abs({number}) < {_WHOLE_DOUBLES} THEN {exact} ELSE {number} END"
    else:
        sql = f"{{kernel}}({number})"
        kernel = row_kernel(_round_printed, (at.name, places), (DOUBLE,), DOUBLE)
    if abs(places) <= _MOST_PLACES:
        there, back = "*/" if places >= 0 else "/*"
        scaled = f"({number} {there} 1e{abs(places)})"
        is_clear = is_far_from_tie(scaled)
        quick = f"round({scaled}) {back} 1e{abs(places)} + 0::DOUBLE"
        sql = f"CASE WHEN {is_clear} THEN {quick} ELSE {sql} END"
    return call(at, sql, (value,), value.type, nullable=True).changed(kernel=kernel)


def _places(at: Invocation, places: Expr) -> int | None:
    value = constant_value(expect(at, places, INT), f"The scale of `{at.name}`")
    return None if value is None else max(min(int(value), _FARTHEST), -_FARTHEST)


def _round_text(at: Invocation, args: Sequence[Expr]) -> str:
    return f"{at.name}({args[0].text}, {args[1].text if args[1:] else 0})"


@function("round", "bround", text=_round_text)
def round_to(at: Invocation, value: Expr, scale: Expr | None = None) -> Expr:
    value = expect(at, value, NumericType)
    places = 0 if scale is None else _places(at, scale)
    kind: DataType = value.type
    if isinstance(kind, DecimalType):
        result = _round_decimal(at, at.name, value, places or 0)
    elif isinstance(kind, IntegralType):
        result = _round_integer(at, value, kind, places or 0)
    else:
        result = _round_floating(at, value, places or 0)
    return null_of(result.type) if places is None else result


def _directed_text(at: Invocation, args: Sequence[Expr]) -> str:
    name = at.name if args[1:] or at.name == "ceiling" else at.name.upper()
    return f"{name}({', '.join(arg.text for arg in args)})"


@function("ceil", "ceiling", "floor", text=_directed_text)
def round_directed(at: Invocation, value: Expr, scale: Expr | None = None) -> Expr:
    how = at.name.removesuffix("ing")
    if scale is not None:
        places = _places(at, scale) if scale.type == INT and scale.is_constant else None
        if places is None:
            message = f"The scale of `{at.name}` must be a constant INT, and `{scale.text}` is not."
            raise analysis_error("NON_FOLDABLE_ARGUMENT", message, at.origin)
        return _round_decimal(at, how, expect(at, value, DecimalType), places)
    value = expect(at, value, DOUBLE, DecimalType, LONG)
    kind = value.type
    if isinstance(kind, DecimalType):
        result = DecimalType(whole_digits(kind) + bool(kind.scale), 0)
        return call(at, f"{how}({{0}})", (value,), result, nullable=True)
    return call(
        at,
        _double_to_long(at, f"{how}({{0}})") if kind == DOUBLE else "{0}",
        (value,),
        LONG,
        nullable=True,
    )


def _double_to_long(at: Invocation, whole: str) -> str:
    if not at.ansi:
        return saturated(whole, LONG)
    failure = fail("ARITHMETIC_OVERFLOW", f"`{at.name}` of %s does not fit a BIGINT.", "{0}")
    beyond = f"CASE WHEN isnan({{0}}) THEN 0 WHEN {{0}} IS NOT NULL THEN {failure} END"
    return f"coalesce(TRY_CAST({whole} AS BIGINT), {beyond})"
