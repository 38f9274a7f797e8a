"""Dataclasses as rows: which columns fit their annotations, and the conversion both ways."""

from __future__ import annotations

import dataclasses
import datetime as dt
import itertools
import types
import typing
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from ...catalyst import types as t
from ...catalyst.errors import analysis_error, suggestion
from ..refusals import type_error
from .inference import ATOMIC
from .to_python import element_spans, values_of

# The columns whose values are of each class. A float field takes whole numbers too, as in Python.
_HOLDS: dict[type, tuple[type, ...]] = {
    bool: (t.BooleanType,),
    int: (t.IntegralType,),
    float: (t.FloatType, t.DoubleType, t.ByteType, t.ShortType, t.IntegerType),
    str: (t.StringType,),
    bytes: (t.BinaryType,),
    Decimal: (t.DecimalType,),
    dt.date: (t.DateType,),
    dt.datetime: (t.TimestampType, t.TimestampNTZType),
    dt.time: (t.TimeType,),
    dt.timedelta: (t.DayTimeIntervalType,),
}


class Shape(NamedTuple):
    """An annotation, with the type of the column that holds its values."""

    # As `Order.items[].price`.
    path: str
    cls: Any
    optional: bool
    type: t.DataType
    # Of a dataclass's fields, a list's elements, or a dict's keys and values.
    parts: tuple[Shape, ...] = ()
    # For a dataclass: the name of each field, and where it is in the column that is read.
    names: tuple[str, ...] = ()
    positions: tuple[int, ...] = ()
    # The type of the column that is read, if that is not the one that is written.
    source: t.DataType | None = None


def row_shape(hint: Any) -> Shape:
    """The shape in which values of some type are stored, when no column says otherwise."""
    shape = _shape(hint, getattr(hint, "__name__", str(hint)), ())
    return shape if dataclasses.is_dataclass(hint) else shape._replace(optional=True)


def _shape(hint: Any, path: str, outer: tuple[Any, ...]) -> Shape:
    cls, args = typing.get_origin(hint) or hint, typing.get_args(hint)
    if cls in (typing.Union, types.UnionType) and len(args) == 2 and type(None) in args:
        return _shape(args[args[0] is type(None)], path, outer)._replace(optional=True)
    if isinstance(hint, typing.NewType):
        return _shape(hint.__supertype__, path, outer)
    if cls in _HOLDS:
        return Shape(path, cls, False, ATOMIC[cls])
    if cls is list and args:
        return _nested(Shape(path, cls, False, t.NULL), [_shape(args[0], f"{path}[]", outer)])
    if cls is dict and args:
        parts = [_shape(args[0], f"{path}.key", outer), _shape(args[1], f"{path}.value", outer)]
        return _nested(Shape(path, cls, False, t.NULL), parts)
    if isinstance(cls, type) and dataclasses.is_dataclass(cls) and cls not in outer:
        hints = typing.get_type_hints(cls)
        names = tuple(field.name for field in dataclasses.fields(cls) if field.init)
        parts = [_shape(hints[name], f"{path}.{name}", (*outer, cls)) for name in names]
        if parts:
            return _nested(Shape(path, cls, False, t.NULL, names=names), parts)
    known = ", ".join(each.__name__ for each in _HOLDS)
    raise type_error(
        "ENCODER_NOT_FOUND",
        f"No column can hold `{path}`, which is {hint}. Use {known}, list[...], dict[..., ...], "
        "a dataclass that has fields and does not contain itself, or one of these | None.",
    )


def _nested(shape: Shape, parts: Sequence[Shape]) -> Shape:
    kind: t.DataType
    if shape.cls is list:
        kind = t.ArrayType(parts[0].type, parts[0].optional)
    elif shape.cls is dict:
        kind = t.MapType(parts[0].type, parts[1].type, parts[1].optional)
    else:
        fields = zip(shape.names, parts, strict=True)
        kind = t.StructType([t.StructField(name, p.type, p.optional) for name, p in fields])
    return shape._replace(type=kind, parts=tuple(parts))


def fitted(cls: type, schema: t.StructType, key: Callable[[str], str]) -> Shape:
    """The shape of a dataclass over some columns, or the error that says why they do not fit."""
    if not (isinstance(cls, type) and dataclasses.is_dataclass(cls)):
        raise type_error("NOT_EXPECTED_TYPE", f"A Dataset needs a dataclass, and {cls!r} is none.")
    return _fitted(row_shape(cls), schema, key)


def _fitted(shape: Shape, kind: t.DataType, key: Callable[[str], str]) -> Shape:
    shape = shape._replace(source=kind)
    if kind == t.NULL and shape.optional:
        return shape
    if isinstance(kind, _HOLDS.get(shape.cls, ())):
        widened = shape.cls is float and isinstance(kind, t.IntegralType)
        return shape if widened else shape._replace(type=kind)
    inner = t.inner_types(kind)
    if shape.names and isinstance(kind, t.StructType):
        positions = [_position(shape.path, name, kind, key) for name in shape.names]
        shape, inner = shape._replace(positions=tuple(positions)), [inner[n] for n in positions]
    elif (shape.cls, type(kind)) not in ((list, t.ArrayType), (dict, t.MapType)):
        raise analysis_error(
            "CANNOT_UP_CAST_DATATYPE",
            f"`{shape.path}` is annotated as {shape.cls.__name__}, but its column is "
            f"{kind.simpleString()}. Cast the column, or change the annotation.",
        )
    pairs = zip(shape.parts, inner, strict=True)
    return _nested(shape, [_fitted(part, each, key) for part, each in pairs])


def _position(path: str, name: str, struct: t.StructType, key: Callable[[str], str]) -> int:
    found = [n for n, each in enumerate(struct.names) if key(each) == key(name)]
    if not found:
        message = f"There is no column for `{path}.{name}`.{suggestion(name, struct.names)}"
        raise analysis_error("UNRESOLVED_COLUMN.WITH_SUGGESTION", message)
    if len(found) > 1:
        message = f"There are {len(found)} columns for `{path}.{name}`."
        raise analysis_error("AMBIGUOUS_REFERENCE", message)
    return found[0]


def instances(shape: Shape, columns: Sequence[Any]) -> list[Any]:
    """The instances of a dataclass, from the Arrow columns of a batch or a struct."""
    places = zip(shape.parts, shape.positions, strict=True)
    rows = zip(*[_values(part, columns[position]) for part, position in places], strict=True)
    cls, names = shape.cls, shape.names
    if cls.__dataclass_params__.init and getattr(cls, "__match_args__", ()) == names:
        return [cls(*row) for row in rows]
    return [cls(**dict(zip(names, row, strict=True))) for row in rows]


def _values(shape: Shape, array: Any) -> list[Any]:
    if array.null_count and not shape.optional:
        raise _null_error(shape)
    if array.null_count == len(array):
        return [None] * len(array)
    if not shape.parts:
        assert shape.source is not None
        values = values_of(array, shape.source)
        if shape.source == shape.type:
            return values
        return [None if value is None else float(value) for value in values]
    if array.null_count:
        # What lies under a null must not be checked, nor given to a constructor.
        present = iter(_values(shape, array.drop_null()))
        return [next(present) if valid else None for valid in array.is_valid().to_pylist()]
    if shape.names:
        return instances(shape, array.flatten())
    elements, spans = element_spans(array)
    if shape.cls is list:
        items = _values(shape.parts[0], elements)
    else:
        items = list(zip(*map(_values, shape.parts, elements.flatten()), strict=True))
    return [shape.cls(items[start:end]) for start, end in spans]


def as_stored(shape: Shape, value: Any) -> Any:
    """A value as `createDataFrame` takes it."""
    if value is None:
        if not shape.optional:
            raise _null_error(shape)
        return None
    if shape.cls is float and isinstance(value, int):
        return float(value)
    if not isinstance(value, shape.cls):
        message = f"`{shape.path}` is annotated as {shape.cls.__name__}, but is {value!r:.200}."
        raise type_error("FIELD_DATA_TYPE_UNACCEPTABLE_WITH_NAME", message)
    if shape.cls is list:
        return [as_stored(shape.parts[0], each) for each in value]
    if shape.cls is dict:
        keys, items = shape.parts
        return {as_stored(keys, key): as_stored(items, item) for key, item in value.items()}
    if shape.names:
        fields = map(getattr, itertools.repeat(value), shape.names)
        return tuple(map(as_stored, shape.parts, fields))
    return value


def _null_error(shape: Shape) -> Exception:
    return type_error(
        "NOT_NULL_ASSERT_VIOLATION",
        f"`{shape.path}` is null, but is annotated as {shape.cls.__name__}. "
        "Add `| None` to the annotation, or drop or fill the nulls first.",
    )
