"""Searching and changing a type at every depth."""

from collections.abc import Callable
from typing import overload

from .nested import ArrayType, MapType, StructField, StructType, UserDefinedType
from .scalar import STRING, DataType, SizedStringType


def inner_types(data_type: DataType) -> list[DataType]:
    """The types directly inside an array, a map or a struct."""
    if isinstance(data_type, ArrayType):
        return [data_type.elementType]
    if isinstance(data_type, MapType):
        return [data_type.keyType, data_type.valueType]
    return (
        [field.dataType for field in data_type.fields] if isinstance(data_type, StructType) else []
    )


def contains(data_type: DataType, kind: type | tuple[type, ...]) -> bool:
    """Whether a type is of some class, or has such a type anywhere inside it."""
    if isinstance(data_type, kind):
        return True
    if isinstance(data_type, UserDefinedType):
        return contains(data_type.sqlType(), kind)
    return any(contains(inner, kind) for inner in inner_types(data_type))


def _with_inner(change: Callable[[DataType], DataType], data_type: DataType) -> DataType:
    match data_type:
        case ArrayType(elementType=element):
            return ArrayType(change(element), data_type.containsNull)
        case MapType(keyType=key, valueType=value):
            return MapType(change(key), change(value), data_type.valueContainsNull)
        case StructType():
            return StructType(
                [StructField(f.name, change(f.dataType), f.nullable, f.metadata) for f in data_type]
            )
    return data_type


def without_lengths(data_type: DataType) -> DataType:
    """The same type, with a string for each CHAR and VARCHAR."""
    if isinstance(data_type, SizedStringType):
        return STRING
    return _with_inner(without_lengths, data_type)


@overload
def as_stored(data_type: StructType) -> StructType: ...


@overload
def as_stored(data_type: DataType) -> DataType: ...


def as_stored(data_type: DataType) -> DataType:
    """The same type, with each user-defined type as the one in which its values are held."""
    if isinstance(data_type, UserDefinedType):
        return as_stored(data_type.sqlType())
    return _with_inner(as_stored, data_type)


def as_nullable(data_type: DataType) -> DataType:
    """The same type, with nulls allowed everywhere inside it."""
    if isinstance(data_type, ArrayType):
        return ArrayType(as_nullable(data_type.elementType))
    if isinstance(data_type, MapType):
        return MapType(as_nullable(data_type.keyType), as_nullable(data_type.valueType))
    if isinstance(data_type, StructType):
        return StructType(
            [
                StructField(f.name, as_nullable(f.dataType), True, f.metadata)
                for f in data_type.fields
            ]
        )
    return data_type
