"""Lines up the fields of structs by name, for `unionByName` and `to`."""

from collections.abc import Callable

from ...catalyst.errors import analysis_error
from ...catalyst.types import ArrayType, DataType, MapType, StructField, StructType, as_nullable
from .. import functions as F
from ..column import Column

Key = Callable[[str], str]


def field_named(struct: StructType, name: str, key: Key) -> StructField | None:
    """The one field of a name."""
    found = [field for field in struct if key(field.name) == key(name)]
    if len(found) > 1:
        raise analysis_error("COLUMN_ALREADY_EXISTS", f"There are several columns `{name}`.")
    return found[0] if found else None


def merged(left: DataType, right: DataType, key: Key, *, allow_missing: bool) -> DataType:
    """`left`, with the fields that only `right` has at the end of each struct."""
    if isinstance(left, ArrayType) and isinstance(right, ArrayType):
        inner = merged(left.elementType, right.elementType, key, allow_missing=allow_missing)
        return ArrayType(inner)
    if not isinstance(left, StructType) or not isinstance(right, StructType):
        return left
    fields = []
    for field in left:
        other = field_named(right, field.name, key)
        if other is None and not allow_missing:
            raise analysis_error("FIELD_NOT_FOUND", f"One side has no field `{field.name}`.")
        kind = merged(field.dataType, (other or field).dataType, key, allow_missing=allow_missing)
        fields.append(StructField(field.name, kind))
    extra = [field for field in right if not field_named(left, field.name, key)]
    if extra and not allow_missing:
        message = f"Only one side has the field `{extra[0].name}`."
        raise analysis_error("INCOMPATIBLE_COLUMN_TYPE", message)
    return StructType(fields + extra)


def reshaped(
    value: Column, kind: DataType, nullable: bool, shape: DataType, key: Key, *, cast: bool = False
) -> Column:
    """A value whose structs have the fields of those in `shape`, and with `cast`, their types."""

    def part(inner: Column, inner_kind: DataType, nulls: bool, wanted: DataType) -> Column:
        return reshaped(inner, inner_kind, nulls, wanted, key, cast=cast)

    def field_value(own: StructType, field: StructField) -> Column:
        if found := field_named(own, field.name, key):
            return part(value[found.name], found.dataType, found.nullable, field.dataType)
        return F.lit(None).cast(as_nullable(field.dataType))

    outline = (lambda each: each.simpleString()) if cast else _field_names
    if outline(kind) == outline(shape):
        return value
    match kind, shape:
        case ArrayType(elementType=inner, containsNull=nulls), ArrayType(elementType=wanted):
            return F.transform(value, lambda each: part(each, inner, nulls, wanted))
        case (MapType() as given, MapType() as to):
            keyed = value
            if outline(given.keyType) != outline(to.keyType):
                keyed = F.transform_keys(
                    value, lambda k, _: part(k, given.keyType, False, to.keyType)
                )
            return F.transform_values(
                keyed, lambda _, v: part(v, given.valueType, given.valueContainsNull, to.valueType)
            )
        case (StructType() as own, StructType() as fields):
            struct = F.struct([field_value(own, field).alias(field.name) for field in fields])
            return F.when(value.isNotNull(), struct) if nullable else struct
    return value.cast(as_nullable(shape)) if cast else value


def _field_names(kind: DataType) -> object:
    match kind:
        case StructType():
            return [(field.name, _field_names(field.dataType)) for field in kind]
        case ArrayType(elementType=inner) | MapType(valueType=inner):
            return _field_names(inner)
    return None
