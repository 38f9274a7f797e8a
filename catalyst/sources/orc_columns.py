"""ORC's columns as Spark's, and the reverse, as far as Arrow's reader and writer allow."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .. import types as t
from ..context import Context
from ..errors import SparkRuntimeException, unsupported
from ..execution.layout import arrow_type, integers
from ..functions.zones import from_wall_clock
from ..parser.type_strings import parse_schema_or_type
from .arrow_columns import ArrowColumns
from .julian_days import from_julian, has_julian_times, to_julian

# Spark notes here the types that ORC has no word for.
_SPARK_TYPE = b"spark.sql.catalyst.type"
_PLAIN = {
    arrow_type(kind): kind
    for kind in (
        t.BOOLEAN,
        t.BYTE,
        t.SHORT,
        t.INT,
        t.LONG,
        t.FLOAT,
        t.DOUBLE,
        t.STRING,
        t.BINARY,
        t.DATE,
    )
}
_SECOND_US = 1_000_000


def spark_type(field: Any) -> t.DataType:
    """What a field of a file is to Spark."""
    kind = field.type
    if pa.types.is_struct(kind):
        return t.StructType([t.StructField(each.name, spark_type(each)) for each in kind])
    if pa.types.is_map(kind):
        return t.MapType(spark_type(kind.key_field), spark_type(kind.item_field))
    if pa.types.is_list(kind):
        return t.ArrayType(spark_type(kind.value_field))
    if pa.types.is_integer(kind) and _SPARK_TYPE in (field.metadata or {}):
        return parse_schema_or_type(field.metadata[_SPARK_TYPE].decode())
    if pa.types.is_decimal(kind):
        return t.DecimalType(kind.precision, kind.scale)
    if pa.types.is_timestamp(kind):
        return t.TIMESTAMP
    if pa.types.is_fixed_size_binary(kind):  # CHAR
        return t.STRING
    if kind not in _PLAIN:
        raise unsupported(f"the ORC column `{field.name}`, which is {kind}")
    return _PLAIN[kind]


class OrcColumns(ArrowColumns):
    """A plain ORC timestamp is a wall clock's, and Spark reads it in the machine's zone."""

    def __init__(self, context: Context, path: str, zone: str) -> None:
        super().__init__(context, path)
        self._zone = zone

    def _prepared(self, array: Any, wanted: t.DataType) -> Any:
        kind = array.type
        if pa.types.is_date(kind):
            return from_julian(array)
        if kind == pa.int64() and wanted == t.TIMESTAMP_NTZ:
            return array.cast(arrow_type(wanted))
        if not pa.types.is_timestamp(kind):
            return array
        micros = array.cast(pa.timestamp("us", kind.tz), safe=False)
        if has_julian_times(micros):
            raise unsupported("reading a timestamp before 1583 from ORC")
        is_local = not kind.tz and wanted == t.TIMESTAMP and self._zone != "UTC"
        return self._instants(micros) if is_local else micros

    def _instants(self, clocks: Any) -> Any:
        from ..execution.database import connect

        instant = from_wall_clock(self._context, "{0}", self._zone).format("clock")
        with connect() as connection:
            rows = connection.from_arrow(pa.Table.from_arrays([clocks], ["clock"]))
            return rows.project(instant).to_arrow_table().column(0).combine_chunks()


def orc_field(name: str, kind: t.DataType, zone: str, nullable: bool = True) -> Any:
    """What Arrow is given for a column. Outside UTC, timestamps are written as instants."""
    stored, is_noted = arrow_type(kind), isinstance(kind, t.AnsiIntervalType)
    match kind:
        case t.StructType():
            stored = pa.struct([orc_field(each.name, each.dataType, zone) for each in kind])
        case t.ArrayType():
            stored = pa.list_(orc_field("item", kind.elementType, zone))
        case t.MapType():
            keys = orc_field("key", kind.keyType, zone, nullable=False)
            stored = pa.map_(keys, orc_field("value", kind.valueType, zone))
        case t.TimestampNTZType():
            stored, is_noted = pa.int64(), True
        case t.TimestampType():
            stored, is_noted = pa.timestamp("us", None if zone == "UTC" else "UTC"), True
    return pa.field(
        name, stored, nullable, {_SPARK_TYPE: kind.simpleString()} if is_noted else None
    )


def orc_values(array: Any, kind: Any) -> Any:
    """Values in the physical layout, for a leaf from `orc_field`."""
    if pa.types.is_date(kind):
        return to_julian(array)
    if pa.types.is_timestamp(kind):
        _check_writable(array)
    return array.cast(kind)


def _check_writable(moments: Any) -> None:
    """Arrow gives an early time a negative fraction, on which Spark's reader fails."""
    micros = moments.cast(pa.int64())
    early = micros.filter(pc.less(micros, integers([0])[0])).to_pylist()
    if has_julian_times(moments) or any(each % _SECOND_US for each in early):
        raise SparkRuntimeException(
            "UNSUPPORTED_FEATURE",
            "minispark cannot write to ORC a timestamp before 1583, or one before 1970 with a "
            "fraction of a second. Cast the column to TIMESTAMP_NTZ, or use Parquet.",
        )
