"""What the functions of arrays, maps and structs have in common."""

from collections.abc import Sequence

from ..errors import AnalysisException, analysis_error
from ..expressions import Expr, Lambda, Variable
from ..types import (
    BYTE,
    INT,
    LONG,
    NULL,
    SHORT,
    ArrayType,
    DataType,
    MapType,
    NullType,
    StructType,
    VariantType,
    contains,
)
from .coercion import coerce, orderable, tightest_type, wider_without_strings
from .registry import Invocation

# For a lambda that a builder makes: its parameters must not hide those of a query's own lambdas.
UNUSED_DEPTH = 999


def mismatch(at: Invocation, kind: str, problem: str) -> AnalysisException:
    """A DATATYPE_MISMATCH. `problem` continues a sentence that starts with the function's name."""
    return analysis_error(f"DATATYPE_MISMATCH.{kind}", f"`{at.name}` {problem}.", at.origin)


def wrong_type(at: Invocation, expr: Expr, wanted: str) -> AnalysisException:
    """The error for an argument that is not of the kind that `wanted` describes."""
    problem = f"needs {wanted}, but `{expr.text}` is {expr.type.simpleString().upper()}"
    return mismatch(at, "UNEXPECTED_INPUT_TYPE", problem)


def different_types(at: Invocation, kind: str, types: Sequence[DataType]) -> AnalysisException:
    """The error for values that have no common type."""
    names = " and ".join(dict.fromkeys(each.simpleString().upper() for each in types))
    return mismatch(at, kind, f"cannot combine {names}")


def exactly(at: Invocation, expr: Expr, kind: DataType) -> Expr:
    """An argument that Spark does not cast, unless it is an untyped NULL."""
    if expr.type not in (kind, NULL):
        raise wrong_type(at, expr, kind.simpleString().upper())
    return coerce(at.context, expr, kind)


def as_position(at: Invocation, expr: Expr) -> Expr:
    """A position in an array, as a BIGINT so that adding to it cannot overflow."""
    if expr.type not in (BYTE, SHORT, INT):
        raise wrong_type(at, expr, "an INT as the position in an array")
    return coerce(at.context, expr, LONG)


def array_type(at: Invocation, expr: Expr) -> ArrayType:
    """The type of an argument that must be an array."""
    if not isinstance(expr.type, ArrayType):
        raise wrong_type(at, expr, "an array")
    return expr.type


def map_type(at: Invocation, expr: Expr) -> MapType:
    """The type of an argument that must be a map."""
    if not isinstance(expr.type, MapType):
        raise wrong_type(at, expr, "a map")
    return expr.type


def as_array(at: Invocation, expr: Expr, element: DataType = NULL) -> tuple[Expr, ArrayType]:
    """An array and its type. An untyped NULL counts as an array of `element`."""
    if isinstance(expr.type, NullType):
        expr = coerce(at.context, expr, ArrayType(element))
    return expr, array_type(at, expr)


def as_map(at: Invocation, expr: Expr) -> tuple[Expr, MapType]:
    """A map and its type. An untyped NULL counts as a map."""
    if isinstance(expr.type, NullType):
        expr = coerce(at.context, expr, MapType(NULL, NULL))
    return expr, map_type(at, expr)


def shared_type(
    at: Invocation, left: DataType, right: DataType, failure: str, *, widens_decimals: bool = False
) -> DataType:
    """The type in which two values meet. Text is not read as anything else."""
    find = wider_without_strings if widens_decimals else tightest_type
    common = find(at.context, left, right)
    if common is None:
        raise different_types(at, failure, [left, right])
    return common


def require_comparable(at: Invocation, data_type: DataType) -> None:
    """Refuse a type whose values cannot be told equal or put in order."""
    if contains(data_type, (MapType, VariantType)):
        problem = f"cannot compare values of {data_type.simpleString().upper()}"
        raise mismatch(at, "INVALID_ORDERING_TYPE", problem)


def is_nested(data_type: DataType) -> bool:
    """Whether it is an array, a map or a struct."""
    return isinstance(data_type, ArrayType | MapType | StructType)


def ordering_lambda(element: DataType) -> Lambda:
    """From a value to one that DuckDB orders as Spark orders the value."""
    value = Variable(UNUSED_DEPTH, 0, element)
    return Lambda((value,), orderable(value))


def slots(count: int) -> list[str]:
    """The places of the first `count` arguments in a template."""
    return [f"{{{position}}}" for position in range(count)]


def packed(values: Sequence[str]) -> str:
    """The template of a struct. One without fields holds a null, since DuckDB has no such type."""
    fields = [f"f{position} := {value}" for position, value in enumerate(values)]
    return f"struct_pack({', '.join(fields) or 'f0 := NULL::INTEGER'})"


def unless_null(args: Sequence[Expr], sql: str) -> str:
    """A template that gives null when one of its first arguments, `args`, is null."""
    known = [f"{{{position}}} IS NOT NULL" for position, arg in enumerate(args) if arg.nullable]
    return f"CASE WHEN {' AND '.join(known)} THEN {sql} END" if known else sql
