"""Comparisons and the boolean operators. DuckDB already treats NaN and -0.0 as Spark does."""

from collections.abc import Sequence
from decimal import Decimal

from .. import predicates
from ..context import Context
from ..expressions import Call, Expr, Literal
from ..types import (
    BOOLEAN,
    DATE,
    DOUBLE,
    NULL,
    STRING,
    DataType,
    DecimalType,
    IntegralType,
    NumericType,
    inner_types,
)
from .building import call
from .casts import adds_nulls
from .clocks import day_starting_at
from .coercion import (
    coerce,
    common_type,
    different_types,
    expect,
    orderable,
    require_ordering,
    same_shape,
    string_read_as,
    tightest_type,
    wider_decimal,
    wider_without_strings,
)
from .numeric import as_decimal, bounds, to_decimal
from .operands import decimal_types, with_strings_read, wrong_operands
from .registry import Invocation, function
from .rowwise import literal_of

_EQUALITIES = ("=", "<=>")


def _comparison_type(context: Context, symbol: str, left: Expr, right: Expr) -> DataType | None:
    one, other = left.type, right.type
    if same_shape(one, other):
        return one
    if types := decimal_types(left, right):
        return wider_decimal(*types)
    if STRING in (one, other) and NULL not in (one, other):
        kind = other if one == STRING else one
        if context.ansi:
            return string_read_as(kind)
        if isinstance(kind, DecimalType):
            return DOUBLE
        return kind if string_read_as(kind) else None
    if not context.ansi and symbol in _EQUALITIES and BOOLEAN in (one, other):
        kind = other if one == BOOLEAN else one
        if isinstance(kind, NumericType):
            return kind
    widen = tightest_type if inner_types(one) else wider_without_strings
    return widen(context, one, other)


def _exactly_as(expr: Expr, kind: DataType) -> Literal | None:
    """A constant integer or decimal in another such type, if it keeps its value there."""
    literal = literal_of(expr)
    if literal is None or not isinstance(literal.value, int | Decimal):
        return None
    value = literal.value
    if isinstance(kind, IntegralType):
        fits = bounds(kind)[0] <= value <= bounds(kind)[1] and value == int(value)
        return Literal(int(value), kind, text=expr.text) if fits else None
    if isinstance(kind, DecimalType) and (exact := to_decimal(kind, value)) == value:
        return Literal(exact, kind, text=expr.text)
    return None


def _in_one_type(context: Context, exprs: Sequence[Expr], kind: DataType) -> list[Expr]:
    """All as `kind`; but constants take the type of the one column instead, where that is the same.

    A filter on a bare column can skip parts of files.
    """
    cast = [e if same_shape(e.type, kind) else coerce(context, e, kind) for e in exprs]
    columns = [expr for expr in exprs if not expr.is_constant]
    if len(columns) == 1 and columns[0].type == DATE and kind != DATE:
        days = [
            old if old is columns[0] else day_starting_at(context, new)
            for old, new in zip(exprs, cast, strict=True)
        ]
        return [each for each in days if each is not None] if all(days) else cast
    exact_types = IntegralType | DecimalType
    if len(columns) != 1 or not isinstance(kind, exact_types):
        return cast
    column = columns[0]
    if (
        not isinstance(column.type, exact_types)
        or as_decimal(column.type).scale > as_decimal(kind).scale
    ):
        return cast
    narrow = [
        column if old is column else _exactly_as(new, column.type)
        for old, new in zip(exprs, cast, strict=True)
    ]
    return [each for each in narrow if each is not None] if all(narrow) else cast


def compare(at: Invocation, symbol: str, left: Expr, right: Expr) -> Expr:
    """A comparison of values of any two types that Spark compares."""
    kind = _comparison_type(at.context, symbol, left, right)
    if kind is None:
        raise wrong_operands(at, left, right)
    steps = zip((left, right), decimal_types(left, right) or (kind, kind), strict=True)
    nullable = symbol != "<=>" and any(e.nullable or adds_nulls(e.type, to) for e, to in steps)
    left, right = _in_one_type(at.context, (left, right), kind)
    require_ordering(left)
    if symbol not in _EQUALITIES:
        left, right = orderable(left), orderable(right)
    return predicates.compare(symbol, left, right).changed(nullable=nullable)


@function(
    "=",
    "==",
    "<=>",
    "<",
    "<=",
    ">",
    ">=",
    text=lambda at, args: f"({args[0].text} {_symbol(at)} {args[1].text})",
)
def comparison(at: Invocation, left: Expr, right: Expr) -> Expr:
    return compare(at, _symbol(at), left, right)


def _symbol(at: Invocation) -> str:
    return "=" if at.name == "==" else at.name


@function("equal_null")
def equal_null(at: Invocation, left: Expr, right: Expr) -> Expr:
    return compare(at, "<=>", left, right)


@function("between")
def between(at: Invocation, value: Expr, low: Expr, high: Expr) -> Expr:
    return _connected(at, "and", compare(at, ">=", value, low), compare(at, "<=", value, high))


def _in_text(at: Invocation, args: Sequence[Expr]) -> str:
    return f"({args[0].text} IN ({', '.join(arg.text for arg in args[1:])}))"


@function("in", text=_in_text)
def is_in(at: Invocation, value: Expr, *options: Expr) -> Expr:
    if not options:
        return Literal(False, BOOLEAN)
    types = [expr.type for expr in (value, *options)]
    kind = common_type(at.context, types)
    if kind is None:
        raise different_types(at, types)
    args = _in_one_type(at.context, (value, *options), kind)
    require_ordering(args[0])
    nullable = any(e.nullable or adds_nulls(e.type, kind) for e in (value, *options))
    listed = ", ".join(f"{{{position}}}" for position in range(1, len(args)))
    return call(at, f"{{0}} IN ({listed})", args, BOOLEAN, nullable=nullable, exact=True)


def _can_fail(expr: Expr) -> bool:
    def can_raise(node: Call) -> bool:
        overflows = node.operator in ("+", "-", "*") and isinstance(node.type, IntegralType)
        return overflows or "{origin}" in node.sql or node.kernel is not None

    return any(
        isinstance(node, Call) and can_raise(node) and literal_of(node) is None
        for node in expr.walk()
    )


def _connected(at: Invocation, word: str, left: Expr, right: Expr) -> Expr:
    if not _can_fail(right):
        return (predicates.all_of if word == "and" else predicates.any_of)([left, right])
    # Outside a filter DuckDB computes both sides, even if the first is there to protect the other.
    decided = "NOT {0} THEN false" if word == "and" else "{0} THEN true"
    sql = f"CASE WHEN {decided} ELSE {{0}} {word.upper()} {{1}} END"
    return call(at, sql, (left, right), BOOLEAN, exact=True, operator=word)


@function("and", "or", text=lambda at, args: f"({args[0].text} {at.name.upper()} {args[1].text})")
def connective(at: Invocation, left: Expr, right: Expr) -> Expr:
    if at.ansi:
        left, right = with_strings_read(at.context, left, right)
    if not {left.type, right.type} <= {BOOLEAN, NULL}:
        raise wrong_operands(at, left, right)
    return _connected(at, at.name, *(coerce(at.context, side, BOOLEAN) for side in (left, right)))


@function("not", "!", text="(NOT {0})")
def negation(at: Invocation, value: Expr) -> Expr:
    return predicates.negate(expect(at, value, BOOLEAN))


@function("isnull", text="({0} IS NULL)")
def is_null(at: Invocation, value: Expr) -> Expr:
    return predicates.is_null(value)


@function("isnotnull", text="({0} IS NOT NULL)")
def is_not_null(at: Invocation, value: Expr) -> Expr:
    return predicates.is_not_null(value)
