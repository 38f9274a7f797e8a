"""Making, searching and rearranging arrays."""

from collections.abc import Sequence

from ..errors import unsupported
from ..expressions import TRUE, Attribute, Call, Expr
from ..types import (
    BOOLEAN,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    NULL,
    STRING,
    ArrayType,
    BooleanType,
    MapType,
    NullType,
    StructField,
    StructType,
)
from .access import ZERO_INDEX
from .building import call, fail
from .coercion import coerce, expect, unify
from .constants import constant_value
from .nested import (
    array_type,
    as_array,
    as_position,
    different_types,
    exactly,
    is_nested,
    mismatch,
    ordering_lambda,
    packed,
    require_comparable,
    shared_type,
    slots,
    unless_null,
    wrong_type,
)
from .registry import Invocation, apply, function

_HAS_NULL = "list_count({0}) < len({0})"


def make_array(at: Invocation, elements: Sequence[Expr]) -> Call:
    """An array of values of one type."""
    element = elements[0].type if elements else NULL
    kind = ArrayType(element, any(each.nullable for each in elements))
    sql = f"[{', '.join(slots(len(elements)))}]"
    return call(at, sql, elements, kind, nullable=False, exact=bool(elements), operator="array")


def distinct_of(array: str) -> str:
    """The template of an array without repeats, in the order of first appearance."""
    first = "list_filter(all_, lambda e_, i_: list_position(all_, e_) = i_)"
    return f"invoke(lambda all_: {first}, {array})"


def with_one_zero(at: Invocation, array: Expr) -> Expr:
    """Sets and the keys of maps have 0.0 in place of -0.0."""
    if array_type(at, array).elementType not in (FLOAT, DOUBLE):
        return array
    sql = "list_transform({0}, lambda e_: e_ + 0::FLOAT)"
    return call(at, sql, [array], array.type, operator="one_zero")


@function("array")
def _array(at: Invocation, *elements: Expr) -> Expr:
    return make_array(at, unify(at, elements) if elements else [])


@function("size", "cardinality", "array_size")
def _size(at: Invocation, child: Expr) -> Expr:
    if isinstance(child.type, MapType) and at.name != "array_size":
        sql = "CAST(cardinality({0}) AS INTEGER)"
    else:
        child, sql = as_array(at, child)[0], "len({0})"
    if at.ansi or at.name == "array_size":
        return call(at, sql, [child], INT)
    return call(at, f"coalesce({sql}, -1)", [child], INT, nullable=False)


def _with_element(at: Invocation, array: Expr, value: Expr) -> tuple[Expr, Expr, ArrayType]:
    """An array and a value, both with the wider of their element types."""
    kind = array_type(at, array)
    element = shared_type(
        at,
        kind.elementType,
        value.type,
        "ARRAY_FUNCTION_DIFF_TYPES",
        widens_decimals=at.name == "array_contains",
    )
    kind = ArrayType(element, kind.containsNull)
    return coerce(at.context, array, kind), coerce(at.context, value, element), kind


def _searched(at: Invocation, array: Expr, value: Expr) -> tuple[Expr, Expr, ArrayType]:
    array, value, kind = _with_element(at, array, value)
    require_comparable(at, kind)
    return array, value, kind


@function("array_contains")
def _array_contains(at: Invocation, array: Expr, value: Expr) -> Expr:
    if isinstance(array.type, NullType) or isinstance(value.type, NullType):
        raise mismatch(at, "NULL_TYPE", "cannot take a NULL that has no type")
    array, value, kind = _searched(at, array, value)
    if not kind.containsNull:
        sql = unless_null([array, value], "list_contains({0}, {1})")
        return call(at, sql, [array, value], BOOLEAN, exact=True)
    sql = f"list_contains({{0}}, {{1}}) OR CASE WHEN {_HAS_NULL} THEN NULL ELSE false END"
    args = array, value
    return call(at, unless_null(args, sql), args, BOOLEAN, nullable=True, exact=True)


@function("array_position")
def _array_position(at: Invocation, array: Expr, value: Expr) -> Expr:
    if isinstance(array.type, NullType):
        raise mismatch(at, "NULL_TYPE", "cannot take a NULL that has no type")
    args = _searched(at, array, value)[:2]
    return call(at, unless_null(args, "coalesce(list_position({0}, {1}), 0)"), args, LONG)


@function("array_remove")
def _array_remove(at: Invocation, array: Expr, value: Expr) -> Expr:
    array, value, kind = _searched(at, array, value)
    sql = "list_filter({0}, lambda e_: e_ IS DISTINCT FROM {1})"
    return call(at, unless_null([array, value], sql), [array, value], kind)


@function("array_append", "array_prepend")
def _array_append(at: Invocation, array: Expr, value: Expr) -> Expr:
    array, value, kind = _with_element(at, array, value)
    sql = "{0} || [{1}]" if at.name == "array_append" else "[{1}] || {0}"
    return call(at, sql, [array, value], ArrayType(kind.elementType), nullable=array.nullable)


@function("array_insert")
def _array_insert(at: Invocation, array: Expr, position: Expr, value: Expr) -> Expr:
    array, value, kind = _with_element(at, array, value)
    args = [array, as_position(at, position), value]
    # A position beyond either end is reached by adding nulls.
    padding = "list_resize({0}[1:0], abs({1}) - len({0}) - 1)"
    sql = (
        f"CASE WHEN {{1}} = 0 THEN {ZERO_INDEX} "
        f"WHEN {{1}} > len({{0}}) THEN {{0}} || {padding} || [{{2}}] "
        f"WHEN -{{1}} > len({{0}}) THEN [{{2}}] || {padding} || {{0}} "
        "WHEN {1} > 0 THEN {0}[1:{1} - 1] || [{2}] || {0}[{1}:] "
        "ELSE {0}[1:len({0}) + {1} + 1] || [{2}] || {0}[len({0}) + {1} + 2:] END"
    ).replace("{0}[", "({0})[")
    nullable = array.nullable or position.nullable
    return call(
        at, unless_null(args[:2], sql), args, ArrayType(kind.elementType), nullable=nullable
    )


@function("array_distinct")
def _array_distinct(at: Invocation, array: Expr) -> Expr:
    array, kind = as_array(at, array)
    require_comparable(at, kind)
    return call(at, distinct_of("{0}"), [with_one_zero(at, array)], kind)


@function("array_compact")
def _array_compact(at: Invocation, array: Expr) -> Expr:
    array, kind = as_array(at, array)
    sql = "list_filter({0}, lambda e_: e_ IS NOT NULL)"
    return call(at, sql, [array], ArrayType(kind.elementType, False))


def _two_sets(at: Invocation, left: Expr, right: Expr) -> tuple[list[Expr], ArrayType, ArrayType]:
    first, second = left.type, right.type
    if not (isinstance(first, ArrayType) and isinstance(second, ArrayType)):
        raise different_types(at, "BINARY_ARRAY_DIFF_TYPES", [first, second])
    element = shared_type(at, first.elementType, second.elementType, "BINARY_ARRAY_DIFF_TYPES")
    require_comparable(at, element)
    first, second = ArrayType(element, first.containsNull), ArrayType(element, second.containsNull)
    arrays = coerce(at.context, left, first), coerce(at.context, right, second)
    return [with_one_zero(at, array) for array in arrays], first, second


@function("array_union")
def _array_union(at: Invocation, left: Expr, right: Expr) -> Expr:
    args, first, second = _two_sets(at, left, right)
    return call(at, distinct_of("{0} || {1}"), args, first if first.containsNull else second)


@function("array_intersect", "array_except")
def _array_intersect(at: Invocation, left: Expr, right: Expr) -> Expr:
    args, first, second = _two_sets(at, left, right)
    shared = at.name == "array_intersect"
    found = f"list_position(other_, e_) IS {'NOT ' if shared else ''}NULL"
    sql = f"invoke(lambda other_: list_filter({distinct_of('{0}')}, lambda e_: {found}), {{1}})"
    return call(
        at, unless_null(args, sql), args, second if shared and first.containsNull else first
    )


@function("arrays_overlap")
def _arrays_overlap(at: Invocation, left: Expr, right: Expr) -> Expr:
    args, first, second = _two_sets(at, left, right)
    unknown = f"len({{0}}) > 0 AND len({{1}}) > 0 AND ({_HAS_NULL} OR {_HAS_NULL.format('{1}')})"
    sql = f"list_has_any({{0}}, {{1}}) OR CASE WHEN {unknown} THEN NULL ELSE false END"
    nullable = left.nullable or right.nullable or first.containsNull or second.containsNull
    return call(at, sql, args, BOOLEAN, nullable=nullable)


@function("array_concat_")
def _array_concat(at: Invocation, *arrays: Expr) -> Expr:
    args = unify(at, arrays)
    return call(at, " || ".join(slots(len(args))), args, array_type(at, args[0]))


@function("array_reverse_")
def _array_reverse(at: Invocation, array: Expr) -> Expr:
    return call(at, "list_reverse({0})", [array], array_type(at, array))


@function("flatten")
def _flatten(at: Invocation, arrays: Expr) -> Expr:
    kind = array_type(at, arrays)
    if not isinstance(kind.elementType, ArrayType):
        raise wrong_type(at, arrays, "an array of arrays")
    sql = f"CASE WHEN NOT {_HAS_NULL} THEN flatten({{0}}) END"
    return call(at, sql, [arrays], kind.elementType, nullable=arrays.nullable or kind.containsNull)


def sorted_array(at: Invocation, array: Expr, *, ascending: bool, nulls_first: bool) -> Call:
    """An array in Spark's order."""
    array, kind = as_array(at, array)
    require_comparable(at, kind)
    order = f"'{'ASC' if ascending else 'DESC'}', 'NULLS {'FIRST' if nulls_first else 'LAST'}'"
    if not is_nested(kind.elementType):
        return call(at, f"list_sort({{0}}, {order})", [array], kind)
    sql = f"list_select({{0}}, list_grade_up(list_transform({{0}}, {{1}}), {order}))"
    return call(at, sql, [array, ordering_lambda(kind.elementType)], kind, nullable=array.nullable)


def _sort_array_text(at: Invocation, args: Sequence[Expr]) -> str:
    return f"sort_array({args[0].text}, {args[1].text if args[1:] else 'true'})"


@function("sort_array", text=_sort_array_text)
def _sort_array(at: Invocation, array: Expr, ascending: Expr = TRUE) -> Expr:
    if not isinstance(ascending.type, BooleanType):
        raise wrong_type(at, ascending, "true or false as its order")
    upward = constant_value(ascending, "The order of `sort_array`")
    if upward is None:
        raise mismatch(at, "UNEXPECTED_NULL", "needs true or false as its order")
    return sorted_array(at, array, ascending=upward, nulls_first=upward)


@function("array_min", "array_max")
def _array_extreme(at: Invocation, array: Expr) -> Expr:
    array, kind = as_array(at, array)
    sql = f"list_{at.name.removeprefix('array_')}({{0}})"
    if is_nested(kind.elementType):
        array = sorted_array(at, array, ascending=at.name == "array_min", nulls_first=False)
        sql = "list_extract({0}, 1)"
    return call(at, sql, [array], kind.elementType, nullable=True)


@function("shuffle", text="shuffle({0})")
def _shuffle(at: Invocation, array: Expr, seed: Expr | None = None) -> Expr:
    if seed is not None:
        raise unsupported("`shuffle` with a seed", at.origin)
    keys = "list_transform({0}, lambda e_, i_: hash(hash({1}) // 2 + CAST(i_ AS UBIGINT)))"
    args = [array, apply(at.context, "rand")]
    return call(at, f"list_select({{0}}, list_grade_up({keys}))", args, array_type(at, array))


@function("slice")
def _slice(at: Invocation, array: Expr, start: Expr, length: Expr) -> Expr:
    array, kind = as_array(at, array)
    args = [array, *[coerce(at.context, expect(at, each, INT), LONG) for each in (start, length)]]
    bad_start = fail("INVALID_PARAMETER_VALUE.START", "`slice` starts at 1 or at -1, not at 0.")
    bad_length = fail("INVALID_PARAMETER_VALUE.LENGTH", "`slice` cannot take %s elements.", "{2}")
    sql = (
        f"CASE WHEN {{1}} = 0 THEN {bad_start} WHEN {{2}} < 0 THEN {bad_length} "
        "WHEN {1} > 0 THEN list_slice({0}, {1}, {1} + {2} - 1) "
        "WHEN -{1} > len({0}) THEN list_slice({0}, 1, 0) "
        "ELSE list_slice({0}, len({0}) + {1} + 1, len({0}) + {1} + {2}) END"
    )
    return call(at, unless_null(args, sql), args, kind)


@function("array_repeat")
def _array_repeat(at: Invocation, value: Expr, count: Expr) -> Expr:
    args = [value, exactly(at, count, INT)]
    kind = ArrayType(value.type, value.nullable)
    return call(at, "repeat([{0}], {1})", args, kind, nullable=args[1].nullable)


@function("array_join")
def _array_join(at: Invocation, array: Expr, separator: Expr, for_null: Expr | None = None) -> Expr:
    array, kind = as_array(at, array, STRING)
    if is_nested(kind.elementType):
        raise wrong_type(at, array, "an array of strings")
    args = [coerce(at.context, array, ArrayType(STRING, kind.containsNull))]
    args += [exactly(at, each, STRING) for each in (separator, for_null) if each is not None]
    # The separator of DuckDB's own function must be a constant.
    piece = "{1} || e_" if for_null is None else "{1} || coalesce(e_, {2})"
    joined = f"list_aggregate(list_transform({{0}}, lambda e_: {piece}), 'string_agg', '')"
    sql = f"coalesce(substr({joined}, length({{1}}) + 1), '')"
    return call(at, unless_null(args, sql), args, STRING)


def _zipped_name(array: Expr, position: int) -> str:
    if isinstance(array, Attribute):
        return array.name
    if isinstance(array, Call) and array.operator in ("field", "fields"):
        return array.text.removeprefix(f"{array.args[0].text}.")
    return str(position)


@function("arrays_zip")
def _arrays_zip(at: Invocation, *given: Expr) -> Expr:
    arrays = [as_array(at, each)[0] for each in given]
    fields = [
        StructField(_zipped_name(array, position), array_type(at, array).elementType)
        for position, array in enumerate(arrays)
    ]
    kind = ArrayType(StructType(fields), False)
    if not arrays:
        return call(at, "[]", [], kind)
    places = slots(len(arrays))
    row = packed([f"struct_extract(z_, {position + 1})" for position in range(len(arrays))])
    sql = f"list_transform(list_zip({', '.join(places)}, false), lambda z_: {row})"
    return call(at, unless_null(arrays, sql), arrays, kind)
