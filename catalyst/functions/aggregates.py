"""Aggregates that count, pick or gather values."""

from collections.abc import Sequence

from ..errors import analysis_error, unsupported
from ..expressions import FALSE, AggregateCall, Call, Expr, GroupingFlags, Literal, SortKey
from ..predicates import all_of, is_not_null
from ..types import (
    BINARY,
    BOOLEAN,
    BYTE,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    NULL,
    STRING,
    ArrayType,
    BinaryType,
    BooleanType,
    IntegralType,
    MapType,
    NullType,
    StructField,
    StructType,
    VariantType,
    as_stored,
    contains,
)
from .arrays import with_one_zero
from .building import call, in_template, null_of
from .coercion import coerce, expect, orderable, require_ordering
from .constants import constant_value
from .nested import array_type, is_nested, mismatch, packed, slots, unless_null, wrong_type
from .registry import Invocation, function

DISTINCT = ("distinct",)
_NULL = null_of(NULL)


def count_of(value: Expr, *, distinct: bool = False) -> AggregateCall:
    """How many values are not null."""
    merge = None if distinct else "sum"
    return AggregateCall("count", (value,), LONG, False, merge, distinct)


def only_if(at: Invocation, condition: Expr, value: Expr) -> Expr:
    """A value where a condition holds, and otherwise null, which aggregates skip."""
    sql = "CASE WHEN {0} THEN {1} END"
    return call(at, sql, [condition, value], value.type, nullable=True, exact=True, operator="if")


def gathered(value: Expr, *, distinct: bool = False) -> AggregateCall:
    """The values that are not null, in no order; null if there are none."""
    condition = is_not_null(value) if value.nullable else None
    kind = ArrayType(value.type, False)
    return AggregateCall("list", (value,), kind, distinct=distinct, filter=condition)


def refuse_distinct(at: Invocation) -> None:
    """For a function that Spark can run with DISTINCT and minispark cannot."""
    if at.distinct:
        raise unsupported(f"DISTINCT in `{at.name}`", at.origin)


def _with_one_zero(at: Invocation, value: Expr) -> Expr:
    if value.type not in (FLOAT, DOUBLE):
        return value
    return call(at, "{0} + 0::FLOAT", [value], value.type, operator="one_zero")


@function("count", options=DISTINCT)
def _count(at: Invocation, *values: Expr) -> Expr:
    if not values:
        message = "`count` needs an argument. To count rows, write `count(*)`."
        raise analysis_error("WRONG_NUM_ARGS.WITH_SUGGESTION", message)
    if len(values) == 1:
        return count_of(values[0], distinct=at.distinct)
    if not at.distinct:
        return count_of(only_if(at, all_of(map(is_not_null, values)), Literal(1, INT)))
    kind = StructType([StructField("", value.type) for value in values])
    row = call(at, unless_null(values, packed(slots(len(values)))), values, kind, exact=True)
    return count_of(row, distinct=True)


@function("count_if", options=DISTINCT)
def _count_if(at: Invocation, condition: Expr) -> Expr:
    matches = only_if(at, expect(at, condition, BOOLEAN), Literal(1, INT))
    return count_of(matches, distinct=at.distinct)


@function("min", "max", options=DISTINCT)
def _extreme(at: Invocation, value: Expr) -> Expr:
    require_ordering(value)
    if is_nested(as_stored(value.type)):
        return AggregateCall(f"arg_{at.name}", (value, orderable(value)), value.type)
    return AggregateCall(at.name, (value,), value.type, merge=at.name)


@function("min_by", "max_by", options=DISTINCT)
def _extreme_by(at: Invocation, value: Expr, key: Expr, count: Expr | None = None) -> Expr:
    smallest = at.name == "min_by"
    if count is not None:
        refuse_distinct(at)
        most = constant_value(expect(at, count, INT), f"The count of `{at.name}`")
        if most is None or not 1 <= most <= 100_000:
            raise mismatch(at, "VALUE_OUT_OF_RANGE", "needs a count from 1 to 100000")
        order, kind = (SortKey(orderable(key), smallest),), ArrayType(value.type)
        ranked = AggregateCall("list", (value,), kind, filter=is_not_null(key), order=order)
        return call(at, f"list_slice({{0}}, 1, {most})", [ranked], kind)
    # Of rows with equal keys, the last one wins.
    picked = only_if(at, is_not_null(key), value) if key.nullable else value
    order = (SortKey(orderable(key), not smallest),)
    return AggregateCall("last", (picked,), value.type, order=order, follows_input=True)


@function(
    "first",
    "first_value",
    "any_value",
    "last",
    "last_value",
    text=lambda at, args: f"{at.name}({'DISTINCT ' if at.distinct else ''}{args[0].text})",
    options=["ignore_nulls", "distinct"],
)
def _first(at: Invocation, value: Expr, ignore_nulls: Expr = FALSE) -> Expr:
    if not isinstance(ignore_nulls.type, BooleanType):
        raise wrong_type(at, ignore_nulls, "true or false as its second argument")
    skips = at.ignore_nulls or constant_value(ignore_nulls, "Whether to ignore nulls")
    name = "last" if at.name.startswith("last") else "first"
    return AggregateCall(name, (value,), value.type, follows_input=True, ignore_nulls=bool(skips))


@function("bool_and", "every", "bool_or", "some", "any", options=DISTINCT)
def _logical(at: Invocation, value: Expr) -> Expr:
    name = "bool_and" if at.name in ("bool_and", "every") else "bool_or"
    return AggregateCall(name, (expect(at, value, BOOLEAN),), BOOLEAN, merge=name)


@function("bit_and", "bit_or", "bit_xor", options=DISTINCT)
def _bitwise(at: Invocation, value: Expr) -> Expr:
    if isinstance(value.type, NullType):
        value = coerce(at.context, value, INT)
    if not isinstance(value.type, IntegralType):
        raise wrong_type(at, value, "a whole number")
    merge = None if at.distinct else at.name
    return AggregateCall(at.name, (value,), value.type, merge=merge, distinct=at.distinct)


def _collect_text(at: Invocation, args: Sequence[Expr]) -> str:
    name = "collect_set" if at.name == "collect_set" else "collect_list"
    nulls = " RESPECT NULLS" if at.ignore_nulls is False else ""
    return f"{name}({'DISTINCT ' if at.distinct else ''}{args[0].text}){nulls}"


@function(
    "collect_list",
    "array_agg",
    "collect_set",
    text=_collect_text,
    options=["distinct", "ignore_nulls"],
)
def _collect(at: Invocation, value: Expr) -> Expr:
    if at.name == "collect_set" and contains(value.type, (MapType, VariantType)):
        raise mismatch(
            at, "UNSUPPORTED_INPUT_TYPE", "cannot tell whether maps or variants are equal"
        )
    distinct = at.distinct or at.name == "collect_set"
    value = _with_one_zero(at, value) if distinct else value
    values = gathered(value, distinct=distinct).changed(follows_input=not distinct)
    if at.ignore_nulls is False:
        values = values.changed(filter=None, type=ArrayType(value.type))
    # Spark leaves the order of a set open. Sorted, it is the same in every run.
    elements = "list_sort({0}, 'ASC', 'NULLS FIRST')" if distinct else "{0}"
    return call(at, f"coalesce({elements}, [])", [values], values.type, nullable=False)


@function("collect_union")
def _collect_union(at: Invocation, array: Expr) -> Expr:
    element = array_type(at, array).elementType
    if contains(element, (MapType, VariantType)):
        raise mismatch(
            at, "UNSUPPORTED_INPUT_TYPE", "cannot tell whether maps or variants are equal"
        )
    sql = "coalesce(list_sort(list_distinct(flatten({0}))), [])"
    return call(
        at,
        sql,
        [gathered(with_one_zero(at, array), distinct=True)],
        ArrayType(element, False),
        nullable=False,
    )


def _listagg_text(at: Invocation, args: Sequence[Expr]) -> str:
    separator = args[1].text if args[1:] else "NULL"
    name = "listagg" if at.within_group else at.name
    text = f"{name}({'DISTINCT ' if at.distinct else ''}{args[0].text}, {separator})"
    order = ", ".join(
        f"{key.child.text} {'ASC' if key.ascending else 'DESC'} "
        f"NULLS {'FIRST' if key.nulls_first else 'LAST'}"
        for key in at.within_group
    )
    return f"{text} WITHIN GROUP (ORDER BY {order})" if order else text


@function("listagg", "string_agg", text=_listagg_text, options=["distinct", "within_group"])
def _listagg(at: Invocation, value: Expr, separator: Expr = _NULL) -> Expr:
    kind = BINARY if isinstance(value.type, BinaryType) else STRING
    between = constant_value(expect(at, separator, kind), f"The separator of `{at.name}`")
    if at.distinct and any(key.child != value for key in at.within_group):
        message = f"With DISTINCT, `{at.name}` can be ordered only by its own argument."
        raise analysis_error(
            "INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT", message
        )
    expect(at, value, kind)
    order = at.within_group or ((SortKey(value),) if at.distinct else ())
    values = gathered(value, distinct=at.distinct).changed(
        order=order, follows_input=not at.distinct
    )
    pieces = coerce(at.context, values, ArrayType(kind, False))
    if kind is BINARY:
        sql = "list_reduce({0}, lambda a_, b_: a_ || {1} || b_)"
        return call(at, sql, [pieces, Literal(between or b"", kind)], kind)
    return call(
        at, f"list_aggregate({{0}}, 'string_agg', {in_template(between or '')})", [pieces], kind
    )


def _mode_text(at: Invocation, args: Sequence[Expr]) -> str:
    # Spark's name shows the opposite of the direction that was asked for.
    if at.within_group:
        key = at.within_group[0]
        return f"mode() WITHIN GROUP (ORDER BY {key.child.text}{' DESC' if key.ascending else ''})"
    if args[1:] and constant_value(args[1], "Whether `mode` is deterministic"):
        return f"mode() WITHIN GROUP (ORDER BY {args[0].text} DESC)"
    return f"mode({args[0].text})"


def ordered_value(at: Invocation) -> SortKey:
    """The one term of WITHIN GROUP, for a function whose values come from there."""
    if len(at.within_group) != 1:
        kind = "WRONG_NUM_ORDERINGS" if at.within_group else "WITHIN_GROUP_MISSING"
        message = f"`{at.name}` needs WITHIN GROUP (ORDER BY ...) with one term."
        raise analysis_error(f"INVALID_WITHIN_GROUP_EXPRESSION.{kind}", message)
    key = at.within_group[0]
    is_wrapped = isinstance(key.child, Call) and key.child.operator == "orderable"
    return key.changed(child=key.child.children[0]) if is_wrapped else key


@function("mode", text=_mode_text, options=["within_group"])
def _mode(at: Invocation, value: Expr | None = None, deterministic: Expr = FALSE) -> Expr:
    if value is not None and at.within_group:
        message = "`mode` takes its values from an argument or from WITHIN GROUP, not from both."
        raise analysis_error("INVALID_WITHIN_GROUP_EXPRESSION.WRONG_NUM_ORDERINGS", message)
    expect(at, deterministic, BOOLEAN)
    key = ordered_value(at) if value is None else SortKey(value)
    # Of values that are equally frequent, DuckDB takes the one that it sees first.
    order = (key.changed(child=orderable(key.child)),)
    return AggregateCall("mode", (_with_one_zero(at, key.child),), key.child.type, order=order)


@function("grouping")
def _grouping(at: Invocation, column: Expr) -> Expr:
    return GroupingFlags((column,), BYTE, origin=at.origin)


@function("grouping_id")
def _grouping_id(at: Invocation, *columns: Expr) -> Expr:
    return GroupingFlags(columns, LONG, origin=at.origin)
