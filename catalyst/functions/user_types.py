"""Functions of user-defined types. Those of `ml.functions` have names that SQL does not show."""

import dataclasses
from typing import Any

from ..expressions import Call, Expr, Literal
from ..linalg_types import DENSE, VECTOR
from ..types import DOUBLE, STRING, ArrayType, UserDefinedType
from .building import call, fail, kernel_call
from .coercion import expect
from .nested import wrong_type
from .registry import Invocation, function

_DOUBLES = ArrayType(DOUBLE, False)


def unwrapped(value: Expr) -> Expr:
    """A value of a user-defined type as what it is held as."""
    assert isinstance(value.type, UserDefinedType)
    return Call("unwrap", (value,), value.type.sqlType(), value.nullable, "{0}", text=value.text)


@function("unwrap_udt")
def _unwrap_udt(at: Invocation, value: Expr) -> Expr:
    if not isinstance(value.type, UserDefinedType):
        raise wrong_type(at, value, "a user-defined type")
    return unwrapped(value)


def as_vector(at: Invocation, value: Expr) -> Expr:
    """An argument that must be a vector."""
    return expect(at, value, VECTOR)


def _with_zeros(name: str, vectors: Any) -> Any:
    from ..vector_columns import lists_of, offsets_of, stored_of

    stored = stored_of(vectors, name)
    return lists_of(offsets_of(stored.sizes), stored.with_zeros())


@function("vector_to_array_", text="UDF({0})")
def _vector_to_array(at: Invocation, vector: Expr, element: Expr) -> Expr:
    """`element` is any value of the type that the elements get."""
    at = dataclasses.replace(at, name="vector_to_array")
    vector = as_vector(at, vector)
    filled = kernel_call(at, _with_zeros, [vector], _DOUBLES, constants=(vector.text,))
    failure = fail("INVALID_PARAMETER_VALUE.NULL", "`vector_to_array` cannot take %s.", "{1}")
    sql = (
        f"CASE WHEN struct_extract({{0}}, 'f0') = {DENSE} THEN struct_extract({{0}}, 'f3') "
        f"WHEN {{0}} IS NULL THEN {failure} ELSE {{2}} END"
    )
    what = Literal(f"the null in `{vector.text}`", STRING)
    return call(at, sql, [vector, what, filled], ArrayType(element.type, False), nullable=False)


@function("array_to_vector_", text="UDF({0})")
def _array_to_vector(at: Invocation, array: Expr) -> Expr:
    at = dataclasses.replace(at, name="array_to_vector")
    array = expect(at, array, ArrayType(DOUBLE))
    failure = fail("NOT_NULL_ASSERT_VIOLATION", "`array_to_vector` cannot take %s.", "{1}")
    sql = (
        f"CASE WHEN list_count({{0}}) < len({{0}}) THEN {failure} WHEN {{0}} IS NOT NULL "
        f"THEN struct_pack(f0 := {DENSE}, f1 := NULL, f2 := NULL, f3 := {{0}}) END"
    )
    what = Literal(f"the null element in `{array.text}`", STRING)
    return call(at, sql, [array, what], VECTOR, nullable=True)
