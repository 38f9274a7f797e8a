"""Python values as the engine's Arrow data, checked against their types a column at a time.

The buffers are filled here because `pyarrow.array` imports pandas, which takes most of a second.
"""

from __future__ import annotations

import array
import datetime as dt
import decimal
import enum
import itertools
import operator
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from ...catalyst import types
from ...catalyst.errors import ArithmeticException
from ...catalyst.execution.layout import arrow_type
from ...catalyst.types import DataType, StructType
from ..refusals import lacking, type_error, value_error
from ..variant import VariantVal
from .arrow import engine_schema
from .coercion import coerced
from .to_python import process_is_in_utc

_BATCH_ROWS = 32_768
_EPOCH = dt.datetime(1970, 1, 1)
_MICROSECOND = dt.timedelta(microseconds=1)
_DIGITS = bytes.maketrans(b"\0\1", b"01")
_EXACT = decimal.Context(prec=decimal.MAX_PREC, rounding=decimal.ROUND_HALF_UP)
_INTEGER_CODES = {8: "b", 16: "h", 32: "i", 64: "q"}
_ACCEPTED: dict[type, type | tuple[type, ...]] = {
    types.NullType: (),
    types.BooleanType: bool,
    types.IntegralType: int,
    types.FloatType: float,
    types.DoubleType: float,
    types.DecimalType: decimal.Decimal,
    types.BinaryType: (bytes, bytearray),
    types.VariantType: VariantVal,
    types.DateType: dt.date,
    types.DatetimeType: dt.datetime,
    types.TimeType: dt.time,
    types.DayTimeIntervalType: dt.timedelta,
    types.ArrayType: (list, tuple, array.array),
    types.MapType: dict,
}


class Misfit(enum.Enum):
    """What becomes of a value of another type than its column's."""

    REFUSE = enum.auto()
    NULL = enum.auto()
    # As for the result of a function: converted if Spark would do so, and else refused.
    COERCE = enum.auto()


def batches_of(kind: DataType, verify: bool, records: Iterable[Any]) -> Iterator[pa.RecordBatch]:
    """Records as batches. Unless `kind` is a struct, each is the value of the one column.

    Without `verify`, a value of another type than its column's becomes NULL.
    """
    schema = kind if isinstance(kind, StructType) else StructType().add("value", kind)
    remaining, misfit = iter(records), Misfit.REFUSE if verify else Misfit.NULL
    while rows := list(itertools.islice(remaining, _BATCH_ROWS)):
        if schema is not kind:
            rows = list(zip(rows))
        elif any(map(operator.is_, rows, itertools.repeat(None))):
            raise value_error("FIELD_NOT_NULLABLE", "A row cannot be None.")
        columns = _fields(rows, schema, "", misfit) or [pa.nulls(len(rows), pa.bool_())]
        yield pa.RecordBatch.from_arrays(columns, schema=engine_schema(schema))


def _fields(rows: Sequence[Any], kind: StructType, path: str, misfit: Misfit) -> list[pa.Array]:
    absent = 0
    if not all(issubclass(each, tuple | list) for each in set(map(type, rows))):
        absent = sum(row is None for row in rows)
        names = kind.names
        rows = [_as_tuple(row, names, path) for row in rows]
    if lengths := set(map(len, rows)) - {len(kind)}:
        message = (
            f"A row{path and f' in `{path}`'} has {min(lengths)} values for {len(kind)} fields."
        )
        raise value_error("FIELD_STRUCT_LENGTH_MISMATCH", message)
    columns = []
    for n, field in enumerate(kind):
        name = f"{path}.{field.name}" if path else field.name
        columns.append(
            column_of(list(map(operator.itemgetter(n), rows)), field.dataType, name, misfit)
        )
        _check_nulls(columns[-1].null_count - absent, field.nullable, name)
    return columns


def _as_tuple(row: Any, names: list[str], path: str) -> Sequence[Any]:
    if isinstance(row, tuple | list):
        return row
    if row is not None and not isinstance(row, dict) and not hasattr(row, "__dict__"):
        condition = "FIELD_DATA_TYPE_UNACCEPTABLE" + ("_WITH_NAME" if path else "")
        raise type_error(condition, f"{row!r} cannot be a row{path and f' in `{path}`'}.")
    by_name = {} if row is None else row if isinstance(row, dict) else vars(row)
    return list(map(by_name.get, names))


def _check_nulls(count: int, allowed: bool, name: str) -> None:
    if count and not allowed:
        raise value_error("FIELD_NOT_NULLABLE_WITH_NAME", f"`{name}` cannot be None, and is.")


def _acceptable(
    values: list[Any], classes: set[type], kind: DataType, name: str, misfit: Misfit
) -> list[Any]:
    """The values, with those of the wrong classes replaced; the same list if there are none."""
    accepted = next((_ACCEPTED[each] for each in type(kind).__mro__ if each in _ACCEPTED), object)
    wrong = {
        each
        for each in classes - {type(None)}
        if not issubclass(each, accepted) or (each is bool and accepted is int)
    }

    def replaced(value: Any) -> Any:
        if misfit is Misfit.NULL:
            return _utf8(value) if kind == types.BINARY and isinstance(value, str) else None
        if misfit is Misfit.COERCE and (converted := coerced(value, kind)) is not NotImplemented:
            return converted
        message = f"`{name}` is a {kind.simpleString()}, and cannot take {reprlib.repr(value)}."
        raise type_error("FIELD_DATA_TYPE_UNACCEPTABLE_WITH_NAME", message)

    if wrong:
        values = [replaced(value) if type(value) in wrong else value for value in values]
    if isinstance(kind, types.DecimalType):
        values = [None if value is None or value.is_nan() else value for value in values]
        if misfit is Misfit.COERCE:  # Spark rounds a function's result half to even.
            unit, even = decimal.Decimal(1).scaleb(-kind.scale), decimal.ROUND_HALF_EVEN
            values = [value and value.quantize(unit, even, _EXACT) for value in values]
    return values


def column_of(values: list[Any], kind: DataType, name: str, misfit: Misfit) -> pa.Array:
    """Some values as an array. `name` is for errors."""
    if isinstance(kind, types.UserDefinedType):
        return column_of(serialized(values, kind, name), kind.sqlType(), name, Misfit.COERCE)
    classes = set(map(type, values))
    given, values = values, _acceptable(values, classes, kind, name, misfit)
    present = b"\1"
    if values is not given or type(None) in classes or not values:
        present = bytes(map(operator.is_not, values, itertools.repeat(None)))
    if 1 not in present:
        return pa.nulls(len(values), arrow_type(kind))
    buffers: list[Any] = []
    children = None
    if isinstance(kind, StructType):
        children = _fields(values, kind, name, misfit) or [pa.nulls(len(values), pa.int32())]
    elif isinstance(kind, types.ArrayType | types.MapType):
        buffers = [_offsets([() if value is None else value for value in values])]
        children = [_elements([value for value in values if value is not None], kind, name, misfit)]
    elif isinstance(kind, types.StringType) and classes <= {str, type(None)}:
        buffers = _text_buffers([value or "" for value in values] if 0 in present else values)
    else:
        buffers = _atomic_buffers(values, kind, name, has_nulls=0 in present)
    validity = pa.py_buffer(_bits(present)) if 0 in present else None
    return pa.Array.from_buffers(
        arrow_type(kind), len(values), [validity, *map(pa.py_buffer, buffers)], children=children
    )


def serialized(values: list[Any], kind: types.UserDefinedType, name: str) -> list[Any]:
    """Objects of a user-defined type as values of the type that stores them."""
    for value in values:
        if value is not None and getattr(value, "__UDT__", None) != kind:
            message = f"`{name}` is a {kind!r}, and cannot take {reprlib.repr(value)}."
            raise value_error("FIELD_TYPE_MISMATCH_WITH_NAME", message)
    return [None if value is None else kind.serialize(value) for value in values]


def _elements(
    values: list[Any], kind: types.ArrayType | types.MapType, name: str, misfit: Misfit
) -> pa.Array:
    flat = list(itertools.chain.from_iterable(values))
    if isinstance(kind, types.ArrayType):
        elements = column_of(flat, kind.elementType, f"{name}.element", misfit)
        _check_nulls(elements.null_count, kind.containsNull, f"{name}.element")
        return elements
    keys = column_of(flat, kind.keyType, f"{name}.key", misfit)
    items = [item for value in values for item in value.values()]
    entries = [keys, column_of(items, kind.valueType, f"{name}.value", misfit)]
    _check_nulls(keys.null_count, False, f"{name}.key")
    _check_nulls(entries[1].null_count, kind.valueContainsNull, f"{name}.value")
    target = arrow_type(kind)
    return pa.StructArray.from_arrays(entries, fields=[target.key_field, target.item_field])


def _text_buffers(texts: list[str]) -> list[Any]:
    if (whole := "".join(texts)).isascii():
        return [_offsets(texts), whole.encode()]
    parts = [text.encode("utf-8", "replace") for text in texts]
    return [_offsets(parts), b"".join(parts)]


def _atomic_buffers(values: list[Any], kind: DataType, name: str, has_nulls: bool) -> list[Any]:
    if has_nulls and isinstance(kind, types.IntegralType | types.FloatType | types.DoubleType):
        values = [0 if value is None else value for value in values]
    match kind:
        case types.BooleanType():
            return [_bits(bytes(map(bool, values)))]
        case types.StringType() | types.BinaryType():
            encode = _utf8 if isinstance(kind, types.StringType) else bytes
            parts = [b"" if value is None else encode(value) for value in values]
            return [_offsets(parts), b"".join(parts)]
        case types.VariantType():
            held = [value and value._held for value in values]
            return _atomic_buffers(held, types.STRING, name, has_nulls=has_nulls)
        case types.DecimalType():
            return [b"".join([_decimal_bytes(value, kind, name) for value in values])]
        case types.FloatType() | types.DoubleType():
            code = "f" if isinstance(kind, types.FloatType) else "d"
            return [array.array(code, values)]
        case types.DateType():
            return [array.array("i", [day.toordinal() - 719163 if day else 0 for day in values])]
        case types.DatetimeType():
            return [array.array("q", _timestamps(values, kind))]
        case types.TimeType():
            clocks = [dt.datetime.combine(dt.date.min, each or dt.time(), None) for each in values]
            return [array.array("q", [(each - dt.datetime.min) // _MICROSECOND for each in clocks])]
        case types.DayTimeIntervalType():
            return [array.array("q", [span // _MICROSECOND if span else 0 for span in values])]
        case types.IntegralType():
            try:
                return [array.array(_INTEGER_CODES[kind.bits], values)]
            except OverflowError:
                worst = max(filter(None, values), key=lambda value: max(value, ~value))
                message = f"`{name}` is a {kind.simpleString()}, and {worst} does not fit in one."
                raise value_error("VALUE_OUT_OF_BOUNDS", message) from None
    raise lacking(f"Python values of the type {kind.simpleString()}")


def _bits(flags: bytes) -> bytes:
    return int(flags.translate(_DIGITS)[::-1], 2).to_bytes((len(flags) + 7) // 8, "little")


def _offsets(parts: list[Any]) -> array.array[int]:
    return array.array("i", itertools.accumulate(map(len, parts), initial=0))


def _utf8(value: Any) -> bytes:
    if not isinstance(value, str):
        value = str(value).lower() if isinstance(value, bool) else str(value)
    return str.encode(value, "utf-8", "replace")


def _decimal_bytes(value: decimal.Decimal | None, kind: types.DecimalType, name: str) -> bytes:
    scaled = _EXACT.to_integral_value(_EXACT.scaleb(value or 0, kind.scale))
    if scaled.copy_abs() >= 10**kind.precision:
        message = f"`{name}` is a {kind.simpleString()}, and {value} does not fit in one."
        raise ArithmeticException("NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION", message)
    return int(scaled).to_bytes(16, "little", signed=True)


def _timestamps(values: list[dt.datetime | None], kind: DataType) -> Iterator[int]:
    """A naive instant is in the zone of this process."""
    is_instant, naive_is_utc = isinstance(kind, types.TimestampType), process_is_in_utc()
    for value in values:
        moment = value or _EPOCH
        if is_instant and (moment.tzinfo or not naive_is_utc):
            moment = dt.datetime.astimezone(moment, dt.UTC)
        yield ((moment.replace(tzinfo=None) if moment.tzinfo else moment) - _EPOCH) // _MICROSECOND
