"""Types and constants in DuckDB's words. Users' text reaches a statement only through `quote`."""

from ..expressions import Literal
from ..types import (
    ArrayType,
    BinaryType,
    BooleanType,
    ByteType,
    CalendarIntervalType,
    DataType,
    DateType,
    DayTimeIntervalType,
    DecimalType,
    DoubleType,
    FloatType,
    IntegerType,
    LongType,
    MapType,
    NullType,
    ShortType,
    StringType,
    StructType,
    TimestampNTZType,
    TimestampType,
    TimeType,
    UserDefinedType,
    VariantType,
    YearMonthIntervalType,
)

_PLAIN: dict[type, str] = {
    NullType: "INTEGER",
    BooleanType: "BOOLEAN",
    ByteType: "TINYINT",
    ShortType: "SMALLINT",
    IntegerType: "INTEGER",
    LongType: "BIGINT",
    FloatType: "FLOAT",
    DoubleType: "DOUBLE",
    StringType: "VARCHAR",
    VariantType: "VARCHAR",
    BinaryType: "BLOB",
    DateType: "DATE",
    # DuckDB's own zone is always UTC.
    TimestampType: "TIMESTAMPTZ",
    TimestampNTZType: "TIMESTAMP",
    TimeType: "TIME",
    # DuckDB's intervals come back wrong through Arrow.
    DayTimeIntervalType: "BIGINT",
    YearMonthIntervalType: "INTEGER",
    CalendarIntervalType: "STRUCT(f0 INTEGER, f1 INTEGER, f2 BIGINT)",
}


def duck_type(data_type: DataType) -> str:
    """Fields are called f0, f1, ...: DuckDB matches them by name and ignores case."""
    if isinstance(data_type, DecimalType):
        return f"DECIMAL({data_type.precision},{data_type.scale})"
    if isinstance(data_type, ArrayType):
        return f"{duck_type(data_type.elementType)}[]"
    if isinstance(data_type, MapType):
        return f"MAP({duck_type(data_type.keyType)}, {duck_type(data_type.valueType)})"
    if isinstance(data_type, StructType):
        fields = [f"f{n} {duck_type(field.dataType)}" for n, field in enumerate(data_type.fields)]
        return f"STRUCT({', '.join(fields) or 'f0 INTEGER'})"
    if isinstance(data_type, UserDefinedType):
        return duck_type(data_type.sqlType())
    return _PLAIN[type(data_type)]


def quote(text: str) -> str:
    """Text as a string constant."""
    parts = ["'" + part.replace("'", "''") + "'" for part in text.split("\0")]
    return parts[0] if len(parts) == 1 else f"({' || chr(0) || '.join(parts)})"


def render_literal(literal: Literal) -> str:
    """A constant of exactly the literal's type."""
    value, kind = literal.value, literal.type
    if value is None:
        return f"NULL::{duck_type(kind)}"
    match kind:
        case BooleanType():
            return "true" if value else "false"
        case StringType():
            return f"{quote(value)}::VARCHAR"  # Bare, it would take on the type of its neighbour.
        case IntegerType() if value >= 0:
            return str(int(value))
        case BinaryType():
            return f"unhex('{value.hex()}')"
        case TimestampType():
            return f"make_timestamptz('{int(value)}'::BIGINT)"
        case TimestampNTZType():
            return f"make_timestamp('{int(value)}'::BIGINT)"
        case DecimalType():
            value = format(value, "f")
    return f"{quote(str(value))}::{duck_type(kind)}"
