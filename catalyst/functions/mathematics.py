"""Functions of doubles, and numbers in other bases."""

import math
import re
from collections.abc import Sequence

from ..errors import ArithmeticException
from ..expressions import Call, Expr, Literal
from ..types import BINARY, DOUBLE, INT, LONG, STRING, AnsiIntervalType
from .building import call
from .coercion import expect, unexpected
from .registry import Invocation, function
from .rowwise import row_kernel

_SAME_IN_DUCKDB = "sqrt cbrt exp sin cos tan cot asin acos atan sinh cosh tanh asinh acosh atanh"
# Dividing by the rounded argument cancels the error that rounding makes near zero.
_EXPM1 = (
    "CASE WHEN exp({0}) = 1 THEN {0} WHEN abs({0}) < 1 THEN (exp({0}) - 1) * {0} / ln(exp({0})) "
    "ELSE exp({0}) - 1 END"
)
_LOG1P = (
    "CASE WHEN 1 + {0} = 1 THEN {0} WHEN abs({0}) < 1 THEN ln(1 + {0}) * {0} / (1 + {0} - 1) "
    "WHEN {0} > -1 THEN ln(1 + {0}) END"
)
_UNARY = {name: f"{name}({{0}})" for name in _SAME_IN_DUCKDB.split()} | {
    "sec": "1 / cos({0})",
    "csc": "1 / sin({0})",
    "degrees": f"{{0}} * '{180 / math.pi!r}'::DOUBLE",
    "radians": f"{{0}} * '{math.pi / 180!r}'::DOUBLE",
    "rint": "CASE WHEN abs({0} - trunc({0})) = 0.5 THEN 2 * round({0} / 2) ELSE round({0}) END",
    "ln": "CASE WHEN {0} > 0 THEN ln({0}) END",
    "log2": "CASE WHEN {0} > 0 THEN ln({0}) / ln(2) END",
    "log10": "CASE WHEN {0} > 0 THEN log10({0}) END",
    "expm1": _EXPM1,
    "log1p": _LOG1P,
}
_POWER = "CASE WHEN abs({0}) = 1 AND NOT isfinite({1}) THEN 'nan'::DOUBLE ELSE pow({0}, {1}) END"
_LARGER = "greatest(abs({0}), abs({1}))"
_HYPOT = (
    "CASE WHEN {0} + {1} IS NULL THEN NULL WHEN isinf({0}) OR isinf({1}) THEN 'inf'::DOUBLE "
    f"WHEN {_LARGER} = 0 OR {_LARGER} BETWEEN 1e-150 AND 1e150 THEN sqrt({{0}} * {{0}} + {{1}} * "
    f"{{1}}) "
    f"ELSE {_LARGER} * sqrt(pow({{0}} / {_LARGER}, 2) + pow({{1}} / {_LARGER}, 2)) END"
)
_BINARY = {
    "pow": _POWER,
    "power": _POWER,
    "atan2": "atan2({0} + 0::DOUBLE, {1} + 0::DOUBLE)",
    "hypot": _HYPOT,
}
_IN_LOWER_CASE = {"ln", "pow", "rint", "sign"}
_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def _text(at: Invocation, args: Sequence[Expr]) -> str:
    name = at.name if at.name in _IN_LOWER_CASE else at.name.upper()
    return f"{name}({', '.join(arg.text for arg in args)})"


def _of_doubles(at: Invocation, sql: str, *args: Expr, nullable: bool | None = True) -> Expr:
    return call(at, sql, [expect(at, arg, DOUBLE) for arg in args], DOUBLE, nullable=nullable)


@function(*_UNARY, text=_text)
def unary(at: Invocation, value: Expr) -> Expr:
    return _of_doubles(at, _UNARY[at.name], value)


@function(*_BINARY, text=_text)
def binary(at: Invocation, left: Expr, right: Expr) -> Expr:
    return _of_doubles(at, _BINARY[at.name], left, right, nullable=None)


@function("pi", "e", text=_text)
def constant(at: Invocation) -> Expr:
    return Literal(getattr(math, at.name), DOUBLE)


@function(
    "log", text=lambda at, args: f"LOG({args[0].text if args[1:] else 'E()'}, {args[-1].text})"
)
def logarithm(at: Invocation, first: Expr, second: Expr | None = None) -> Expr:
    if second is None:
        return _of_doubles(at, _UNARY["ln"], first)
    return _of_doubles(
        at, "CASE WHEN {0} > 0 AND {1} > 0 THEN ln({1}) / ln({0}) END", first, second
    )


@function("sign", "signum", text=_text)
def sign(at: Invocation, value: Expr) -> Expr:
    if isinstance(value.type, AnsiIntervalType):
        return call(at, "sign({0})", (value,), DOUBLE, nullable=True)
    return _of_doubles(at, "CASE WHEN {0} = 0 OR isnan({0}) THEN {0} ELSE sign({0}) END", value)


@function("factorial")
def factorial(at: Invocation, value: Expr) -> Expr:
    sql = "CASE WHEN {0} BETWEEN 0 AND 20 THEN factorial({0}) END"
    return call(at, sql, (expect(at, value, INT),), LONG, nullable=True)


@function("bin")
def in_binary(at: Invocation, value: Expr) -> Expr:
    return call(at, "bin({0})", (expect(at, value, LONG),), STRING)


@function("hex")
def in_hexadecimal(at: Invocation, value: Expr) -> Expr:
    return call(at, "hex({0})", (expect(at, value, LONG, BINARY, STRING),), STRING)


def _convert_base(ansi: bool, text: str, source: int, target: int) -> str | None:
    """The number is unsigned and has 64 bits; a negative `target` prints it with a sign."""
    text = text.strip(" ")
    if not text or not 2 <= source <= 36 or not 2 <= abs(target) <= 36:
        return None
    negative = text.startswith("-")
    digits = re.match(f"[{_DIGITS[:source]}]*", text[negative:], re.IGNORECASE | re.ASCII)
    value = int((digits[0] if digits else "").lstrip("0")[:65] or "0", source)
    if value >= 2**64:
        if ansi:
            raise ArithmeticException("ARITHMETIC_OVERFLOW", f"'{text}' is too large for `conv`.")
        value = 2**64 - 1
    if negative and target > 0:
        value = 2**64 - 1 if value >= 2**63 else -value % 2**64
    if target < 0 and value >= 2**63:
        value, negative = 2**64 - value, True
    printed = ""
    while value or not printed:
        value, digit = divmod(value, abs(target))
        printed = _DIGITS[digit] + printed
    return f"-{printed}" if negative and target < 0 else printed


@function("conv")
def convert_base(at: Invocation, number: Expr, source: Expr, target: Expr) -> Expr:
    args = expect(at, number, STRING), expect(at, source, INT), expect(at, target, INT)
    kernel = row_kernel(_convert_base, (at.ansi,), (STRING, INT, INT), STRING)
    return Call("conv", args, STRING, True, "{kernel}({0}, {1}, {2})", kernel, origin=at.origin)


@function("width_bucket")
def width_bucket(at: Invocation, value: Expr, low: Expr, high: Expr, count: Expr) -> Expr:
    args = [value, low, high]
    if isinstance(value.type, AnsiIntervalType):
        for bound in (low, high):
            if type(bound.type) is not type(value.type):
                raise unexpected(at, bound, value.type)
        args = [call(at, "{0}", (arg,), DOUBLE, operator="convert") for arg in args]
    args = [expect(at, arg, DOUBLE) for arg in args]
    valid = (
        f"{{3}} BETWEEN 1 AND {2**63 - 2} AND NOT isnan({{0}}) AND {{1}} <> {{2}} "
        "AND isfinite({1}) AND isfinite({2})"
    )
    bucket = (
        "CASE WHEN CASE WHEN {1} < {2} THEN {0} < {1} ELSE {0} > {1} END THEN 0 "
        "WHEN CASE WHEN {1} < {2} THEN {0} >= {2} ELSE {0} <= {2} END THEN {3} + 1 "
        "ELSE CAST(trunc({3} * ({0} - {1}) / ({2} - {1})) AS BIGINT) + 1 END"
    )
    sql = f"CASE WHEN {valid} THEN {bucket} END"
    return call(at, sql, [*args, expect(at, count, LONG)], LONG, nullable=True)
