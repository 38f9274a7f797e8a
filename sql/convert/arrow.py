"""Arrow data as users have it, and as the engine does.

The engine calls columns c0, c1... and fields f0, f1..., and has integers for intervals and void.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ...catalyst import types
from ...catalyst.types import ArrayType, DataType, MapType, StructField, StructType
from ..refusals import lacking, type_error, value_error, wrong_type

if TYPE_CHECKING:
    import pyarrow as pa

# By the names that Arrow gives its types.
_ATOMIC: dict[str, DataType] = {
    "null": types.NULL,
    "bool": types.BOOLEAN,
    "int8": types.BYTE,
    "int16": types.SHORT,
    "int32": types.INT,
    "int64": types.LONG,
    "float": types.FLOAT,
    "double": types.DOUBLE,
    "string": types.STRING,
    "binary": types.BINARY,
    "date32[day]": types.DATE,
    "timestamp[us]": types.TIMESTAMP_NTZ,
    "time64[ns]": types.TIME,
    "duration[us]": types.DayTimeIntervalType(),
}
_ALIASES = {type(kind): name for name, kind in _ATOMIC.items()}
# By how Arrow's names start, for its types that fit into one of Spark's.
_WIDENED: dict[tuple[str, ...], DataType] = {
    ("timestamp",): types.TIMESTAMP,
    ("time32", "time64"): types.TIME,
    ("uint",): types.LONG,
    ("halffloat",): types.FLOAT,
    ("large_string", "string_view"): types.STRING,
    ("large_binary", "binary_view", "fixed_size_binary"): types.BINARY,
    ("date",): types.DATE,
    ("duration",): types.DayTimeIntervalType(),
}


def engine_schema(schema: StructType) -> pa.Schema:
    """The Arrow schema in which the engine holds rows."""
    from ...catalyst.execution.layout import arrow_schema

    return arrow_schema([field.dataType for field in schema])


def _public_type(kind: DataType, zone: str | None = "UTC") -> pa.DataType:
    import pyarrow as pa

    def field(name: str, inner: DataType, nullable: bool) -> pa.Field:
        return pa.field(name, _public_type(inner, zone), nullable or inner == types.NULL)

    match kind:
        case StructType():
            return pa.struct([field(each.name, each.dataType, each.nullable) for each in kind])
        case ArrayType():
            return pa.list_(field("element", kind.elementType, kind.containsNull))
        case MapType():
            value = field("value", kind.valueType, kind.valueContainsNull)
            return pa.map_(field("key", kind.keyType, False), value)
        case types.UserDefinedType():
            return _public_type(kind.sqlType(), zone)
        case types.DecimalType():
            return pa.decimal128(kind.precision, kind.scale)
        case types.TimestampType():
            return pa.timestamp("us", zone)
        case types.VariantType():
            raise lacking("variants in Arrow or pandas: turn them into text with `to_json`")
        case types.CalendarIntervalType():
            raise lacking("calendar intervals in Arrow or pandas: cast them to a string")
        case types.YearMonthIntervalType():
            raise lacking(
                "year-month intervals in Arrow or pandas: cast them to a string or an int"
            )
    return pa.type_for_alias(_ALIASES[type(kind)])


def schema_of(fields: Any) -> StructType:
    """The type of the rows of an Arrow schema or struct."""
    return StructType(
        [StructField(each.name, _type_of(each.type), each.nullable) for each in fields]
    )


def _type_of(kind: pa.DataType) -> DataType:
    import pyarrow as pa

    name = str(kind)
    if pa.types.is_struct(kind):
        return schema_of(kind)
    if pa.types.is_map(kind):
        return MapType(_type_of(kind.key_type), _type_of(kind.item_type), kind.item_field.nullable)
    if pa.types.is_dictionary(kind):
        return _type_of(kind.value_type)
    if hasattr(kind, "value_field"):
        return ArrayType(_type_of(kind.value_type), kind.value_field.nullable)
    if pa.types.is_decimal(kind) and 0 <= kind.scale <= kind.precision <= 38:
        return types.DecimalType(kind.precision, kind.scale)
    widened = next((wide for starts, wide in _WIDENED.items() if name.startswith(starts)), None)
    if found := widened or _ATOMIC.get(name):
        return found
    message = f"Spark has no type for Arrow's {name}."
    raise type_error("UNSUPPORTED_DATA_TYPE_FOR_ARROW_CONVERSION", message)


def _rebuilt(
    array: pa.Array,
    kind: DataType,
    target: pa.DataType,
    convert: Callable[[pa.Array, DataType, pa.DataType], pa.Array],
) -> pa.Array:
    """An array as another Arrow type of the same shape. `convert` makes its atomic parts."""
    import pyarrow as pa

    from ...catalyst.execution.layout import with_fields, with_items

    if isinstance(kind, types.UserDefinedType):
        kind = types.as_stored(kind)
    if array.null_count == len(array) and not target.num_fields:
        return pa.nulls(len(array), target)
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_null(array.type):
        return pa.nulls(len(array), target)
    if isinstance(kind, StructType) and pa.types.is_struct(array.type):
        children = [
            _rebuilt(array.field(n), field.dataType, target.field(n).type, convert)
            for n, field in enumerate(kind)
        ]
        return with_fields(array, target, children)
    if isinstance(kind, MapType) and pa.types.is_map(array.type):
        keys = _rebuilt(array.values.field(0), kind.keyType, target.key_type, convert)
        items = _rebuilt(array.values.field(1), kind.valueType, target.item_type, convert)
        fields = [target.key_field, target.item_field]
        child = pa.StructArray.from_arrays([keys, items], fields=fields)
    elif isinstance(kind, ArrayType) and hasattr(array.type, "value_field"):
        if not pa.types.is_list(array.type):
            array = array.cast(pa.list_(array.type.value_field))
        child = _rebuilt(array.values, kind.elementType, target.value_type, convert)
    else:
        return convert(array, kind, target)
    return with_items(array, target, child)


def _table(
    table: pa.Table,
    schema: StructType,
    target: pa.Schema,
    convert: Callable[[pa.Array, DataType, pa.DataType], pa.Array],
) -> pa.Table:
    import pyarrow as pa

    columns = [
        pa.chunked_array(
            [_rebuilt(chunk, field.dataType, wanted, convert) for chunk in column.chunks], wanted
        )
        for column, field, wanted in zip(table.columns, schema, target.types, strict=False)
    ]
    return pa.Table.from_arrays(columns, schema=target) if columns else table.select([])


def public_table(
    table: pa.Table, schema: StructType, zone: str = "UTC", *, naive: bool = False
) -> pa.Table:
    """The engine's table with the names and types of its schema, and timestamps in a zone."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def convert(array: pa.Array, kind: DataType, target: pa.DataType) -> pa.Array:
        if kind == types.TIMESTAMP and naive and zone != "UTC":
            return pc.local_timestamp(array.cast(pa.timestamp("us", zone)))
        return array.cast(target)

    target = pa.schema(_public_type(schema, None if naive else zone))
    return _table(table, schema, target, convert)


def engine_table(table: pa.Table, schema: StructType, zone: str) -> pa.Table:
    """A user's table as the engine holds it. Naive timestamps are taken to be in `zone`."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def convert(array: pa.Array, kind: DataType, target: pa.DataType) -> pa.Array:
        if pa.types.is_timestamp(array.type):
            array = array.cast(pa.timestamp("us", array.type.tz), safe=array.type.unit != "ns")
            if kind == types.TIMESTAMP and not array.type.tz and zone != "UTC":
                array = pc.assume_timezone(array, zone, ambiguous="latest")
        elif pa.types.is_duration(array.type):
            array = array.cast(pa.duration("us"), safe=array.type.unit != "ns")
        return array.cast(target)

    for column, field in zip(table.columns, schema, strict=True):
        if column.null_count and not field.nullable:
            message = f"`{field.name}` cannot be null, and is."
            raise value_error("FIELD_NOT_NULLABLE_WITH_NAME", message)
    return _table(table, schema, engine_schema(schema), convert)


def public_batches(
    schema: StructType, zone: str, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """`public_table` for each batch that has rows."""
    import pyarrow as pa

    for batch in batches:
        if batch.num_rows:
            yield from public_table(pa.Table.from_batches([batch]), schema, zone).to_batches()


def engine_batches(
    schema: StructType, zone: str, parts: Iterable[pa.RecordBatch | pa.Table]
) -> Iterator[pa.RecordBatch]:
    """`engine_table` for each of a user's batches or tables, whose columns go by position."""
    import pyarrow as pa

    for part in parts:
        if not isinstance(part, pa.RecordBatch | pa.Table):
            raise wrong_type("rdd", "made of pyarrow RecordBatches or Tables", part)
        if part.num_columns != len(schema):
            message = f"The schema has {len(schema)} columns, and the data {part.num_columns}."
            raise value_error("AXIS_LENGTH_MISMATCH", message)
        # Not `pa.table`, which imports pandas.
        table = part if isinstance(part, pa.Table) else pa.Table.from_batches([part])
        yield from engine_table(table, schema, zone).to_batches()


def of_series(series: Any, kind: DataType | None) -> pa.Array:
    """A column of pandas, where NaN is null, as some type or as the one that Arrow finds."""
    import pyarrow as pa

    infers = kind is None or isinstance(kind, types.DatetimeType) or series.dtype == "category"
    target = None if kind is None or infers else _public_type(types.as_nullable(kind), None)
    return pa.array(series, target, from_pandas=True)


def of_values(values: list[Any], kind: DataType) -> pa.Array:
    """Python's values as some type."""
    import pyarrow as pa

    infers = isinstance(kind, types.DatetimeType)
    return pa.array(values, None if infers else _public_type(types.as_nullable(kind), None))
