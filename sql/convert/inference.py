"""The types that PySpark gives to Python values, found a column at a time."""

import array
import datetime as dt
import itertools
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from ...catalyst import types
from ...catalyst.types import ArrayType, DataType, MapType, StructField, StructType
from ..refusals import type_error, value_error
from ..variant import VariantVal

ATOMIC: dict[type, DataType] = {
    bool: types.BOOLEAN,
    int: types.LONG,
    float: types.DOUBLE,
    str: types.STRING,
    bytes: types.BINARY,
    bytearray: types.BINARY,
    Decimal: types.DecimalType(38, 18),
    VariantVal: types.VARIANT,
    dt.date: types.DATE,
    dt.datetime: types.TIMESTAMP,
    dt.time: types.TIME,
    dt.timedelta: types.DayTimeIntervalType(),
}
_BY_TYPECODE = {
    code: kind
    for codes, kind in {
        "b": types.BYTE,
        "Bh": types.SHORT,
        "Hi": types.INT,
        "Ilq": types.LONG,
        "f": types.FLOAT,
        "d": types.DOUBLE,
    }.items()
    for code in codes
}


def infer_schema(rows: list[Any]) -> StructType:
    """The type of some tuples, lists, dicts, Rows or objects."""
    if not rows:
        raise value_error("CANNOT_INFER_EMPTY_SCHEMA", "There is no row: give a schema.")
    for kind, row in dict(zip(map(type, rows), rows, strict=True)).items():
        if not isinstance(row, tuple | list | dict) and not hasattr(row, "__dict__"):
            message = f"A {kind.__name__} is not a row: put it in a tuple, or give its type."
            raise type_error("CANNOT_INFER_SCHEMA_FOR_TYPE", message)
    return _struct_of(rows, "")


def _struct_of(rows: list[Any], path: str) -> StructType:
    columns: dict[tuple[str, int], list[Any]] = {}
    for names, alike in itertools.groupby(rows, _names_of):
        group: Iterable[Any] = list(alike)
        if not all(issubclass(kind, tuple | list) for kind in set(map(type, group))):
            group = [_values_of(row, names) for row in group]
        labels = [f"_{n + 1}" for n in range(names)] if isinstance(names, int) else names
        for n, values in zip(range(len(labels)), zip(*group, strict=False), strict=False):
            columns.setdefault((labels[n], labels[:n].count(labels[n])), []).extend(values)
    return StructType(
        [StructField(name, _type_of(values, path + name)) for (name, _), values in columns.items()]
    )


def _names_of(row: Any) -> list[str] | int:
    """The names of a row's fields, or how many there are if they have none."""
    if type(row) is tuple or isinstance(row, list):
        return len(row)
    if isinstance(row, tuple):
        return list(getattr(row, "__fields__", None) or getattr(row, "_fields", ())) or len(row)
    return sorted(row if isinstance(row, dict) else vars(row))


def _values_of(row: Any, names: Any) -> Any:
    if isinstance(row, tuple | list):
        return row
    return list(map((row if isinstance(row, dict) else vars(row)).get, names))


def _type_of(values: list[Any], path: str) -> DataType:
    classes = [kind for kind in dict.fromkeys(map(type, values)) if kind is not type(None)]
    if all(kind in ATOMIC for kind in classes):
        return _common([ATOMIC[kind] for kind in classes], path)
    present = [value for value in values if value is not None]
    if any(
        hasattr(each, "__UDT__")
        for each in dict(zip(map(type, present), present, strict=True)).values()
    ):
        kinds = {getattr(each, "__UDT__", None) for each in present}
        if len(kinds) > 1:
            raise _clash(path, [kind.__name__ for kind in classes])
        return present[0].__UDT__  # type: ignore[no-any-return]
    if all(issubclass(kind, dict) for kind in classes):
        keys = list(itertools.chain.from_iterable(present))
        items = [item for value in present for item in value.values()]
        return MapType(_type_of(keys, path), _type_of(items, path))
    if all(issubclass(kind, list) for kind in classes):
        return ArrayType(_type_of(list(itertools.chain.from_iterable(present)), path))
    if classes == [array.array] and all(each.typecode in _BY_TYPECODE for each in present):
        return ArrayType(_common([_BY_TYPECODE[each.typecode] for each in present], path), False)
    odd = [
        each for each in present if not isinstance(each, tuple) and not hasattr(each, "__dict__")
    ]
    if not odd:
        return _struct_of(present, f"{path}.")
    if len(classes) > 1 and all(type(each) in ATOMIC or type(each) in (list, dict) for each in odd):
        raise _clash(path, [kind.__name__ for kind in classes])
    message = f"`{path}` has a {type(odd[0]).__name__}, for which there is no type."
    raise type_error("CANNOT_INFER_TYPE_FOR_FIELD", message)


def _common(kinds: list[DataType], path: str) -> DataType:
    """Anything can become text, but only once text has been seen, or as the second kind."""
    kinds = list(dict.fromkeys(kinds))
    if len(kinds) > 1 and types.STRING not in kinds[:2]:
        raise _clash(path, [kind.simpleString() for kind in kinds])
    return types.STRING if len(kinds) > 1 else kinds[0] if kinds else types.NULL


def _clash(path: str, names: list[str]) -> Exception:
    message = f"`{path}` has values of the types {' and '.join(names)}: make them all one."
    return type_error("CANNOT_MERGE_TYPE", message)
