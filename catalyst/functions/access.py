"""Reading a field of a struct, an element of an array or a value of a map."""

from collections.abc import Mapping
from typing import Any

from ..context import Context
from ..errors import Origin, analysis_error, suggestion
from ..expressions import Attribute, Call, Expr, Literal
from ..types import (
    INT,
    LONG,
    NULL,
    ArrayType,
    IntegralType,
    MapType,
    NullType,
    StringType,
    StructType,
)
from .building import call, fail, null_of
from .coercion import coerce, expect
from .constants import folded
from .nested import array_type, as_position, shared_type, wrong_type
from .registry import Invocation, function

ZERO_INDEX = fail("INVALID_INDEX_OF_ZERO", "Positions start at 1, or at -1 from the end, not at 0.")


def field_at(child: Expr, position: int) -> Expr:
    """A field of a struct."""
    assert isinstance(child.type, StructType)
    field = child.type.fields[position]
    sql = f"struct_extract({{0}}, 'f{position}')"
    nullable = child.nullable or field.nullable
    text = f"{child.text}.{field.name}"
    return Call("field", (child,), field.dataType, nullable, sql, text=text)


def metadata_of(value: Expr) -> Mapping[str, Any] | None:
    """The metadata of a column or of a field of a struct. Nothing else has any."""
    if isinstance(value, Call) and value.operator == "field":
        struct = value.args[0].type
        for position, field in enumerate(struct if isinstance(struct, StructType) else ()):
            if field.metadata and field_at(value.args[0], position) == value:
                return field.metadata
    return value.metadata if isinstance(value, Attribute) else None


def field_position(context: Context, struct: StructType, name: str, origin: Origin | None) -> int:
    """Where the one field of some name is."""
    found = [n for n, each in enumerate(struct.names) if context.key(each) == context.key(name)]
    if not found:
        message = f"The struct has no field `{name}`.{suggestion(name, struct.names)}"
        raise analysis_error("FIELD_NOT_FOUND", message, origin)
    if len(found) > 1:
        message = f"The struct has {len(found)} fields named `{name}`."
        raise analysis_error("AMBIGUOUS_REFERENCE_TO_FIELDS", message, origin)
    return found[0]


def extract(context: Context, child: Expr, key: Expr, origin: Origin | None = None) -> Expr:
    """`child[key]` and `child.key`."""
    at = Invocation("[]", context, origin)
    kind = child.type
    name = key.value if isinstance(key, Literal) and isinstance(key.type, StringType) else None
    match kind:
        case StructType() if name is not None:
            position = field_position(context, kind, name, origin)
            return field_at(child, position).changed(text=f"{child.text}.{name}")
        case StructType():
            message = f"A field is chosen by a constant string, and `{key.text}` is not one."
            raise analysis_error("INVALID_EXTRACT_FIELD_TYPE", message, origin)
        case ArrayType(elementType=StructType() as struct) if name is not None:
            position = field_position(context, struct, name, origin)
            field = struct.fields[position]
            sql = f"list_transform({{0}}, lambda e_: struct_extract(e_, 'f{position}'))"
            returns = ArrayType(field.dataType, kind.containsNull or field.nullable)
            fields = call(at, sql, [child], returns, exact=True, operator="fields")
            return fields.changed(text=f"{child.text}.{name}")
        case ArrayType():
            result = _from_zero(at, child, key, strict=at.ansi)
        case MapType():
            result = _map_value(at, child, expect(at, key, kind.keyType))
        case NullType():
            result = null_of(NULL)
        case _:
            message = f"`{child.text}` is {kind.simpleString().upper()}, which has no parts."
            raise analysis_error("INVALID_EXTRACT_BASE_FIELD_TYPE", message, origin)
    return result.changed(text=f"{child.text}[{key.text}]")


def _out_of_bounds(condition: str, lenient: str) -> str:
    message = f"The index %s. Use `{lenient}` to get NULL instead."
    return fail(condition, message, "concat({1}, ' is outside an array of ', len({0}))")


def _from_zero(at: Invocation, array: Expr, index: Expr, *, strict: bool) -> Expr:
    if not isinstance(index.type, IntegralType | NullType):
        raise wrong_type(at, index, "a whole number as the index of an array")
    args = [array, coerce(at.context, index, LONG)]
    sql = "CASE WHEN {1} >= 0 AND {1} < len({0}) THEN list_extract({0}, {1} + 1)"
    if strict:
        failure = _out_of_bounds("INVALID_ARRAY_INDEX", "get")
        sql += f" WHEN {{0}} IS NOT NULL AND {{1}} IS NOT NULL THEN {failure}"
    kind = array_type(at, array)
    nullable = not strict or array.nullable or index.nullable or kind.containsNull
    # With a constant index, Spark trusts only an array that is written out.
    nullable |= index.is_constant and not (isinstance(array, Call) and array.operator == "array")
    return call(at, sql + " END", args, kind.elementType, nullable=nullable)


def _map_value(at: Invocation, mapping: Expr, key: Expr) -> Expr:
    assert isinstance(mapping.type, MapType)
    sql = "map_extract_value({0}, {1})"
    return call(at, sql, [mapping, key], mapping.type.valueType, nullable=True)


def with_key(
    at: Invocation, mapping: Expr, key: Expr, *, widens_decimals: bool = False
) -> tuple[Expr, Expr]:
    """A map and a key to look for, both with the wider of their key types."""
    kind = mapping.type
    assert isinstance(kind, MapType)
    common = shared_type(
        at, kind.keyType, key.type, "MAP_FUNCTION_DIFF_TYPES", widens_decimals=widens_decimals
    )
    widened = MapType(common, kind.valueType, kind.valueContainsNull)
    return coerce(at.context, mapping, widened), coerce(at.context, key, common)


@function("get")
def _get(at: Invocation, array: Expr, index: Expr) -> Expr:
    return _from_zero(at, array, expect(at, index, INT), strict=False)


@function("element_at", "try_element_at")
def _element_at(at: Invocation, child: Expr, key: Expr) -> Expr:
    if isinstance(child.type, MapType):
        return _map_value(at, *with_key(at, child, key))
    kind = array_type(at, child)
    index = folded(as_position(at, key))
    strict = at.ansi and at.name == "element_at"
    guards = ""
    if not isinstance(index, Literal) or index.value == 0:
        guards += f"WHEN {{1}} = 0 AND {{0}} IS NOT NULL THEN {ZERO_INDEX} "
    if strict:
        failure = _out_of_bounds("INVALID_ARRAY_INDEX_IN_ELEMENT_AT", "try_element_at")
        guards += f"WHEN abs({{1}}) > len({{0}}) THEN {failure} "
    sql = (
        f"CASE {guards}ELSE list_extract({{0}}, {{1}}) END" if guards else "list_extract({0}, {1})"
    )
    nullable = not strict or child.nullable or key.nullable or kind.containsNull
    return call(at, sql, [child, index], kind.elementType, nullable=nullable)
