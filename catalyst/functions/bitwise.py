"""Operators and functions on the bits of integers."""

from collections.abc import Sequence

from ..expressions import Expr
from ..types import BOOLEAN, BYTE, INT, LONG, NULL, IntegralType
from .building import call, fail
from .coercion import coerce, expect, tightest_type, unexpected
from .numeric import wrapped
from .operands import with_strings_read, wrong_operands
from .registry import Invocation, function

_OPERATORS = {"&": "{0} & {1}", "|": "{0} | {1}", "^": "xor({0}, {1})"}
_SHIFTS = {"shiftleft": "<<", "shiftright": ">>", "shiftrightunsigned": ">>>"}


def _text(at: Invocation, args: Sequence[Expr]) -> str:
    left, right = args[0].text, args[1].text
    return f"{at.name}({left}, {right})" if at.name in _SHIFTS else f"({left} {at.name} {right})"


@function(*_OPERATORS, text=_text)
def combine_bits(at: Invocation, left: Expr, right: Expr) -> Expr:
    left, right = with_strings_read(at.context, left, right)
    kind = tightest_type(at.context, left.type, right.type)
    kind = INT if kind == NULL else kind
    if not isinstance(kind, IntegralType):
        raise wrong_operands(at, left, right)
    return call(at, _OPERATORS[at.name], [coerce(at.context, e, kind) for e in (left, right)], kind)


@function("~", text="~{0}")
def invert_bits(at: Invocation, value: Expr) -> Expr:
    value = expect(at, value, IntegralType)
    return call(at, "~({0})", (value,), value.type)


@function(*_SHIFTS, *_SHIFTS.values(), text=_text)
def shift(at: Invocation, value: Expr, distance: Expr) -> Expr:
    args = expect(at, value, INT, LONG), expect(at, distance, INT)
    kind = LONG if args[0].type == LONG else INT
    wide = "HUGEINT" if kind == LONG else "BIGINT"
    count = f"({{1}} & {kind.bits - 1})"
    # DuckDB does not shift a negative number to the left.
    unsigned = f"(CAST({{0}} AS {wide}) & {2**kind.bits - 1}::{wide})"
    symbol = _SHIFTS.get(at.name, at.name)
    if symbol == ">>":
        return call(at, f"{{0}} >> {count}", args, kind)
    return call(at, wrapped(f"{unsigned} {symbol[:2]} {count}", kind), args, kind, exact=True)


@function("bit_count")
def bit_count(at: Invocation, value: Expr) -> Expr:
    if not isinstance(value.type, IntegralType) and value.type not in (BOOLEAN, NULL):
        raise unexpected(at, value, IntegralType, BOOLEAN)
    return call(at, "bit_count(CAST({0} AS BIGINT))", (value,), INT)


@function("bit_get", "getbit")
def bit_get(at: Invocation, value: Expr, position: Expr) -> Expr:
    args = expect(at, value, IntegralType), expect(at, position, INT)
    assert isinstance(args[0].type, IntegralType)
    last = args[0].type.bits - 1
    message = f"The position for `{at.name}` must be from 0 to {last}, not %s."
    failure = fail("INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE", message, "{1}")
    sql = f"CASE WHEN {{0}} IS NOT NULL AND {{1}} NOT BETWEEN 0 AND {last} THEN {failure} "
    return call(at, sql + "ELSE ({0} >> {1}) & 1 END", args, BYTE)
