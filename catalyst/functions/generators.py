"""Functions that turn one row into many."""

from ..expressions import Expr, Generator
from ..types import (
    NULL,
    ArrayType,
    IntegerType,
    MapType,
    NullType,
    StructField,
    StructType,
    as_nullable,
)
from .access import field_at
from .arrays import make_array
from .building import call, null_of
from .coercion import unify
from .constants import constant_value
from .nested import different_types, mismatch, packed, slots, wrong_type
from .registry import Invocation, apply, function

Columns = list[tuple[str, Expr]]


def _element(position: Expr, element: Expr) -> Columns:
    return [("col", element)]


def struct_columns(position: Expr, element: Expr) -> Columns:
    """A column for each field of the element."""
    assert isinstance(element.type, StructType)
    return [(name, field_at(element, n)) for n, name in enumerate(element.type.names)]


def _numbered_element(position: Expr, element: Expr) -> Columns:
    return [("pos", position), *_element(position, element)]


def _numbered_fields(position: Expr, element: Expr) -> Columns:
    return [("pos", position), *struct_columns(position, element)]


@function("explode", "explode_outer", "posexplode", "posexplode_outer")
def _explode(at: Invocation, child: Expr) -> Expr:
    numbered = at.name.startswith("pos")
    if isinstance(child.type, MapType):
        child = apply(at.context, "map_entries", child)
        columns = _numbered_fields if numbered else struct_columns
    elif isinstance(child.type, ArrayType):
        columns = _numbered_element if numbered else _element
    else:
        raise wrong_type(at, child, "an array or a map")
    return Generator(child, columns, at.name.endswith("_outer"), origin=at.origin)


@function("inline", "inline_outer")
def _inline(at: Invocation, child: Expr) -> Expr:
    kind = child.type
    if not (isinstance(kind, ArrayType) and isinstance(kind.elementType, StructType)):
        raise wrong_type(at, child, "an array of structs")
    return Generator(child, struct_columns, at.name.endswith("_outer"), origin=at.origin)


def _stacked_column(at: Invocation, values: list[Expr]) -> list[Expr]:
    types = [as_nullable(each.type) for each in values if not isinstance(each.type, NullType)]
    if len(set(types)) > 1:
        raise different_types(at, "STACK_COLUMN_DIFF_TYPES", types)
    return unify(at, values)


@function("stack")
def _stack(at: Invocation, rows: Expr, first: Expr, *rest: Expr) -> Expr:
    if not isinstance(rows.type, IntegerType):
        raise wrong_type(at, rows, "an INT as its number of rows")
    count = constant_value(rows, "The number of rows of `stack`")
    if count is None or count < 1:
        raise mismatch(at, "VALUE_OUT_OF_RANGE", f"needs one row or more, not {rows.text}")
    values = [first, *rest]
    width = -(-len(values) // count)
    values += [null_of(NULL)] * (width * count - len(values))
    columns = [_stacked_column(at, values[n::width]) for n in range(width)]
    kind = StructType([StructField(f"col{n}", cells[0].type) for n, cells in enumerate(columns)])
    structs = [
        call(at, packed(slots(width)), row, kind, nullable=False, exact=True)
        for row in zip(*columns, strict=True)
    ]
    return Generator(make_array(at, structs), struct_columns, origin=at.origin)
