"""How rows lie in Arrow between tasks: columns c0, c1, ..., of the types that DuckDB gives."""

import array
import pickle
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from .. import types as t

_PLAIN = {
    t.NullType: pa.int32(),
    t.BooleanType: pa.bool_(),
    t.ByteType: pa.int8(),
    t.ShortType: pa.int16(),
    t.IntegerType: pa.int32(),
    t.LongType: pa.int64(),
    t.FloatType: pa.float32(),
    t.DoubleType: pa.float64(),
    t.StringType: pa.string(),
    t.VariantType: pa.string(),
    t.BinaryType: pa.binary(),
    t.DateType: pa.date32(),
    t.TimestampType: pa.timestamp("us", "UTC"),
    t.TimestampNTZType: pa.timestamp("us"),
    t.TimeType: pa.time64("us"),
    t.DayTimeIntervalType: pa.int64(),
    t.YearMonthIntervalType: pa.int32(),
    t.CalendarIntervalType: pa.struct({"f0": pa.int32(), "f1": pa.int32(), "f2": pa.int64()}),
}


def arrow_type(data_type: t.DataType) -> Any:
    """The Arrow type of a column."""
    inner = [arrow_type(each) for each in t.inner_types(data_type)]
    match data_type:
        case t.DecimalType():
            return pa.decimal128(data_type.precision, data_type.scale)
        case t.ArrayType():
            return pa.list_(*inner)
        case t.MapType():
            return pa.map_(*inner)
        case t.StructType():
            return pa.struct([(f"f{n}", each) for n, each in enumerate(inner or [pa.int32()])])
        case t.UserDefinedType():
            return arrow_type(data_type.sqlType())
    return _PLAIN[type(data_type)]


def arrow_schema(types: Sequence[t.DataType]) -> Any:
    """The schema of some columns.

    DuckDB has no table without columns, so one stands in for none.
    """
    return pa.schema([(f"c{n}", arrow_type(each)) for n, each in enumerate(types or [t.BOOLEAN])])


def conformed(batch: Any, schema: Any) -> Any:
    """The columns of a batch, by position, under a schema."""
    columns = batch.columns or [pa.nulls(batch.num_rows, pa.bool_())]
    exact = [
        each if each.type == kind else each.cast(kind)
        for each, kind in zip(columns, schema.types, strict=True)
    ]
    return pa.RecordBatch.from_arrays(exact, schema=schema)


def with_items(array: Any, kind: Any, items: Any) -> Any:
    """The same lists or maps, of other items."""
    buffers = array.buffers()[:2]
    return pa.Array.from_buffers(kind, len(array), buffers, offset=array.offset, children=[items])


def with_fields(array: Any, kind: Any, fields: Sequence[Any]) -> Any:
    """Structs that are null where those of an array are, of other fields."""
    mask = array.is_null() if array.null_count else None
    return pa.StructArray.from_arrays(fields, fields=list(kind), mask=mask)


def integers(numbers: Iterable[int]) -> Any:
    """An array of int64. `pyarrow.array` would import pandas."""
    packed = array.array("q", numbers)
    return pa.Array.from_buffers(pa.int64(), len(packed), [None, pa.py_buffer(packed)])


def encode(batch: Any) -> pickle.PickleBuffer:
    """A batch without its schema, as something that pickles to its bytes.

    A slice takes only its own.
    """
    return pickle.PickleBuffer(memoryview(batch.serialize()).toreadonly())


def decode(data: bytes, schema: Any) -> Any:
    """The inverse of `encode`."""
    return pa.ipc.read_record_batch(pa.py_buffer(data), schema)
