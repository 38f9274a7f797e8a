"""Functions of arrays and maps that take a lambda."""

import bisect
import functools
from collections.abc import Callable

from ..codegen.values import duck_type
from ..errors import SparkRuntimeException, analysis_error
from ..expressions import Expr, Lambda, Variable
from ..types import BOOLEAN, INT, ArrayType, DataType, MapType, NullType, as_nullable
from .arrays import distinct_of, sorted_array
from .building import call
from .coercion import coerce, same_shape
from .maps import checked_map, map_of
from .nested import (
    UNUSED_DEPTH,
    array_type,
    map_type,
    mismatch,
    packed,
    shared_type,
    unless_null,
    wrong_type,
)
from .python_values import python_call
from .registry import OWN_TEXT, Invocation, OpenLambda, function

Offer = tuple[DataType, bool]
_VARIABLE = "namedlambdavariable()"
_KEY, _VALUE = "struct_extract(e_, 'key')", "struct_extract(e_, 'value')"
# Java sorts shorter arrays by insertion.
_SHORTEST_MERGED = 32


def _bind(at: Invocation, given: Expr, *offered: Offer, fewest: int | None = None) -> Lambda:
    """The analyzed lambda. Any other expression stands for one that ignores its parameters."""
    fewest = fewest or len(offered)
    if not isinstance(given, OpenLambda):
        return Lambda(tuple(Variable(UNUSED_DEPTH, n, *offered[n]) for n in range(fewest)), given)
    if not fewest <= given.parameter_count <= len(offered):
        message = (
            f"The lambda of `{at.name}` has {given.parameter_count} parameters, "
            f"but gets {len(offered)} arguments."
        )
        raise analysis_error("INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH", message)
    return given.bind(offered)


def _named(at: Invocation, result: Expr, *args: Expr) -> Expr:
    """A result with its column name, which only now can show the bodies of the lambdas."""
    texts = [
        f"lambdafunction({arg.body.text}{f', {_VARIABLE}' * len(arg.parameters)})"
        if isinstance(arg, Lambda)
        else arg.text
        for arg in args
    ]
    return result.changed(text=f"{at.name}({', '.join(texts)})")


def _predicate(at: Invocation, test: Lambda) -> Lambda:
    if test.type != BOOLEAN and not isinstance(test.type, NullType):
        raise wrong_type(at, test.body, "a lambda that gives true or false")
    return test.changed(body=coerce(at.context, test.body, BOOLEAN))


def _element(at: Invocation, array: Expr) -> Offer:
    kind = array_type(at, array)
    return kind.elementType, kind.containsNull


def _entry(at: Invocation, mapping: Expr) -> tuple[Offer, Offer]:
    kind = map_type(at, mapping)
    return (kind.keyType, False), (kind.valueType, kind.valueContainsNull)


def _over_elements(name: str, each: Lambda) -> str:
    if len(each.parameters) == 1:
        return f"{name}({{0}}, {{1}})"
    return f"{name}({{0}}, lambda e_, i_: invoke({{1}}, e_, CAST(i_ - 1 AS INTEGER)))"


@function("transform", text=OWN_TEXT)
def _transform(at: Invocation, array: Expr, given: Expr) -> Expr:
    each = _bind(at, given, _element(at, array), (INT, False), fewest=1)
    sql, kind = _over_elements("list_transform", each), ArrayType(each.type, each.nullable)
    return _named(at, call(at, sql, [array, each], kind, nullable=array.nullable), array, each)


@function("filter", text=OWN_TEXT)
def _filter(at: Invocation, array: Expr, given: Expr) -> Expr:
    test = _predicate(at, _bind(at, given, _element(at, array), (INT, False), fewest=1))
    sql = _over_elements("list_filter", test)
    return _named(
        at, call(at, sql, [array, test], array.type, nullable=array.nullable), array, test
    )


@function("exists", "forall", text=OWN_TEXT)
def _quantified(at: Invocation, array: Expr, given: Expr) -> Expr:
    test = _predicate(at, _bind(at, given, _element(at, array)))
    decisive, word = ("true", "OR") if at.name == "exists" else ("false", "AND")
    # Elements after the one that decides are not looked at, so they cannot raise.
    step = f"CASE WHEN so_far_ = {decisive} THEN so_far_ ELSE so_far_ {word} invoke({{1}}, e_) END"
    sql = f"list_reduce({{0}}, lambda so_far_, e_: {step}, NOT {decisive})"
    return _named(at, call(at, sql, [array, test], BOOLEAN), array, test)


@function("aggregate", "reduce", text=OWN_TEXT)
def _aggregate(
    at: Invocation, array: Expr, start: Expr, step: Expr, end: Expr | None = None
) -> Expr:
    state = as_nullable(start.type)
    merge = _bind(at, step, (state, True), _element(at, array))
    if not same_shape(merge.type, state):
        raise wrong_type(at, merge.body, f"a lambda that gives {state.simpleString().upper()}")
    value = Variable(UNUSED_DEPTH, 0, state, text=_VARIABLE)
    finish = Lambda((value,), value) if end is None else _bind(at, end, (state, True))
    # DuckDB would look for a common type of the state and the elements, so a struct holds both.
    no_state = f"NULL::{duck_type(state)}"
    no_element = f"NULL::{duck_type(merge.parameters[1].type)}"
    steps = f"list_transform({{0}}, lambda e_: {packed([no_state, 'e_'])})"
    merged = "invoke({2}, struct_extract(a_, 'f0'), struct_extract(b_, 'f1'))"
    first, later = packed(["{1}", no_element]), packed([merged, no_element])
    reduced = f"struct_extract(list_reduce({steps}, lambda a_, b_: {later}, {first}), 'f0')"
    sql = unless_null([array], f"invoke({{3}}, {reduced})")
    args = (array, start, merge, finish)
    result = call(at, sql, args, finish.type, nullable=array.nullable or finish.nullable)
    return _named(at, result, *args)


@function("zip_with", text=OWN_TEXT)
def _zip_with(at: Invocation, left: Expr, right: Expr, given: Expr) -> Expr:
    each = _bind(at, given, (_element(at, left)[0], True), (_element(at, right)[0], True))
    paired = "invoke({2}, struct_extract(z_, 1), struct_extract(z_, 2))"
    sql = f"list_transform(list_zip({{0}}, {{1}}, false), lambda z_: {paired})"
    args, kind = (left, right, each), ArrayType(each.type, each.nullable)
    nullable = left.nullable or right.nullable
    return _named(at, call(at, unless_null(args[:2], sql), args, kind, nullable=nullable), *args)


def _sorted_positions(comparisons: list[list[int | None]] | None) -> list[int] | None:
    """The order that Java's sort finds. It matters for a comparator that contradicts itself."""
    if comparisons is None:
        return None

    def compare(left: int, right: int) -> int:
        result = comparisons[left][right]
        if result is None:
            message = "The comparator of `array_sort` gave NULL. It must give a number."
            raise SparkRuntimeException("COMPARATOR_RETURNS_NULL", message)
        return result

    count = len(comparisons)
    if 2 <= count < _SHORTEST_MERGED:
        order = _sorted_by_insertion(count, compare)
    else:
        order = sorted(range(count), key=functools.cmp_to_key(compare))
    return [position + 1 for position in order]


def _sorted_by_insertion(count: int, compare: Callable[[int, int], int]) -> list[int]:
    falling = compare(1, 0) < 0
    run = next((n for n in range(2, count) if (compare(n, n - 1) < 0) != falling), count)
    order = list(range(run))[:: -1 if falling else 1]
    for item in range(run, count):
        place = bisect.bisect(order, False, key=lambda other: compare(item, other) < 0)
        order.insert(place, item)
    return order


def _default_order_text() -> str:
    null = f"({_VARIABLE} IS NULL)"
    less, more = f"({_VARIABLE} < {_VARIABLE})", f"({_VARIABLE} > {_VARIABLE})"
    text = "0"
    for test, value in ((more, 1), (less, -1), (null, -1), (null, 1), (f"({null} AND {null})", 0)):
        text = f"(IF({test}, {value}, {text}))"
    return f"lambdafunction({text}, {_VARIABLE}, {_VARIABLE})"


@function("array_sort", text=OWN_TEXT)
def _array_sort(at: Invocation, array: Expr, given: Expr | None = None) -> Expr:
    element = _element(at, array)
    if given is None:
        result = sorted_array(at, array, ascending=True, nulls_first=False)
        return result.changed(text=f"array_sort({array.text}, {_default_order_text()})")
    compare = _bind(at, given, element, element)
    if compare.type != INT:
        raise mismatch(at, "UNEXPECTED_RETURN_TYPE", "needs a comparator that gives an INT")
    row = "list_transform(all_, lambda right_: invoke({1}, left_, right_))"
    sql = f"invoke(lambda all_: list_transform(all_, lambda left_: {row}), {{0}})"
    comparisons = call(at, sql, [array, compare], ArrayType(ArrayType(INT)))
    order = python_call(at, _sorted_positions, [comparisons], ArrayType(INT))
    result = call(at, "list_select({0}, {1})", [array, order], array.type, nullable=array.nullable)
    return _named(at, result, array, compare)


def _over_entries(
    at: Invocation, name: str, body: str, mapping: Expr, each: Lambda, kind: DataType
) -> Expr:
    sql = map_of(at, f"{name}(map_entries({{0}}), lambda e_: {body})")
    result = call(at, sql, [mapping, each], kind, nullable=mapping.nullable)
    return _named(at, result, mapping, each)


_APPLIED = f"invoke({{1}}, {_KEY}, {_VALUE})"


@function("map_filter", text=OWN_TEXT)
def _map_filter(at: Invocation, mapping: Expr, given: Expr) -> Expr:
    test = _predicate(at, _bind(at, given, *_entry(at, mapping)))
    return _over_entries(at, "list_filter", _APPLIED, mapping, test, mapping.type)


@function("transform_keys", text=OWN_TEXT)
def _transform_keys(at: Invocation, mapping: Expr, given: Expr) -> Expr:
    key, value = _entry(at, mapping)
    each = _bind(at, given, key, value)
    kind = checked_map(at, each.type, *value)
    return _over_entries(at, "list_transform", packed([_APPLIED, _VALUE]), mapping, each, kind)


@function("transform_values", text=OWN_TEXT)
def _transform_values(at: Invocation, mapping: Expr, given: Expr) -> Expr:
    key, value = _entry(at, mapping)
    each = _bind(at, given, key, value)
    kind = MapType(key[0], each.type, each.nullable)
    return _over_entries(at, "list_transform", packed([_KEY, _APPLIED]), mapping, each, kind)


@function("map_zip_with", text=OWN_TEXT)
def _map_zip_with(at: Invocation, left: Expr, right: Expr, given: Expr) -> Expr:
    one, other = map_type(at, left), map_type(at, right)
    key = shared_type(
        at, one.keyType, other.keyType, "MAP_ZIP_WITH_DIFF_TYPES", widens_decimals=True
    )
    each = _bind(at, given, (key, False), (one.valueType, True), (other.valueType, True))
    left = coerce(at.context, left, MapType(key, one.valueType, one.valueContainsNull))
    right = coerce(at.context, right, MapType(key, other.valueType, other.valueContainsNull))
    keys = distinct_of("map_keys(left_) || map_keys(right_)")
    value = "invoke({2}, k_, map_extract_value(left_, k_), map_extract_value(right_, k_))"
    entries = f"list_transform({keys}, lambda k_: {packed(['k_', value])})"
    sql = f"invoke(lambda left_, right_: map_from_entries({entries}), {{0}}, {{1}})"
    args, kind = (left, right, each), MapType(key, each.type, each.nullable)
    return _named(at, call(at, sql, args, kind, nullable=left.nullable or right.nullable), *args)
