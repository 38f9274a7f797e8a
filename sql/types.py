"""Data types, and the Row."""

import json as _json
from typing import TYPE_CHECKING

from ..catalyst.types import (
    AnsiIntervalType,
    ArrayType,
    AtomicType,
    BinaryType,
    BooleanType,
    ByteType,
    CalendarIntervalType,
    CharType,
    DataType,
    DatetimeType,
    DateType,
    DayTimeIntervalType,
    DecimalType,
    DoubleType,
    FloatType,
    FractionalType,
    IntegerType,
    IntegralType,
    LongType,
    MapType,
    NullType,
    NumericType,
    ShortType,
    StringType,
    StructField,
    StructType,
    TimestampNTZType,
    TimestampType,
    TimeType,
    UserDefinedType,
    VarcharType,
    VariantType,
    YearMonthIntervalType,
)
from ..catalyst.types import as_nullable as _as_nullable
from ..catalyst.types import from_json_value as _parse_datatype_json_value
from . import internal_values as _internal_values
from . import schema_text as _schema_text
from .row import Row
from .variant import VariantVal

__all__ = [
    "AnsiIntervalType",
    "ArrayType",
    "AtomicType",
    "BinaryType",
    "BooleanType",
    "ByteType",
    "CalendarIntervalType",
    "CharType",
    "DataType",
    "DateType",
    "DatetimeType",
    "DayTimeIntervalType",
    "DecimalType",
    "DoubleType",
    "FloatType",
    "FractionalType",
    "IntegerType",
    "IntegralType",
    "LongType",
    "MapType",
    "NullType",
    "NumericType",
    "Row",
    "ShortType",
    "StringType",
    "StructField",
    "StructType",
    "TimeType",
    "TimestampNTZType",
    "TimestampType",
    "UserDefinedType",
    "VarcharType",
    "VariantType",
    "VariantVal",
    "YearMonthIntervalType",
]

# Private in PySpark, and yet what many jobs read a stored schema with.
_parse_datatype_string = DataType.fromDDL


def _parse_datatype_json_string(json_string: str) -> DataType:
    return _parse_datatype_json_value(_json.loads(json_string))


if not TYPE_CHECKING:
    DataType.needConversion = _internal_values.needConversion
    DataType.toInternal = _internal_values.toInternal
    DataType.fromInternal = _internal_values.fromInternal
    StructType.treeString = _schema_text.treeString
    StructType.toDDL = _schema_text.toDDL
    StructType.toNullable = _as_nullable

    def __getattr__(name: str) -> object:
        raise AttributeError(f"minispark has no `{name}` in sql.types.")
