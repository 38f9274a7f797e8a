"""PostgreSQL's types, and which of them stands for each of Spark's."""

from __future__ import annotations

from typing import NamedTuple

from ..catalyst import types as t

# Dates and timestamps count from the year 2000.
EPOCH_DAYS = 10957
DAY_US = 86_400_000_000


class PgType(NamedTuple):
    """`size` is -1 where it varies. `spark` is the type of a parameter that is null."""

    name: str
    oid: int
    array_oid: int
    size: int
    title: str
    category: str
    spark: t.DataType
    element: PgType | None = None

    def array(self) -> PgType:
        """The type of its arrays."""
        kind = t.ArrayType(self.spark)
        return PgType(f"_{self.name}", self.array_oid, 0, -1, f"{self.title}[]", "A", kind, self)


# fmt: off
BOOL = PgType("bool", 16, 1000, 1, "boolean", "B", t.BOOLEAN)
BYTEA = PgType("bytea", 17, 1001, -1, "bytea", "U", t.BINARY)
NAME = PgType("name", 19, 1003, 64, "name", "S", t.STRING)
INT8 = PgType("int8", 20, 1016, 8, "bigint", "N", t.LONG)
INT2 = PgType("int2", 21, 1005, 2, "smallint", "N", t.SHORT)
INT4 = PgType("int4", 23, 1007, 4, "integer", "N", t.INT)
TEXT = PgType("text", 25, 1009, -1, "text", "S", t.STRING)
OID = PgType("oid", 26, 1028, 4, "oid", "N", t.LONG)
JSON = PgType("json", 114, 199, -1, "json", "U", t.STRING)
FLOAT4 = PgType("float4", 700, 1021, 4, "real", "N", t.FLOAT)
FLOAT8 = PgType("float8", 701, 1022, 8, "double precision", "N", t.DOUBLE)
BPCHAR = PgType("bpchar", 1042, 1014, -1, "character", "S", t.STRING)
VARCHAR = PgType("varchar", 1043, 1015, -1, "character varying", "S", t.STRING)
DATE = PgType("date", 1082, 1182, 4, "date", "D", t.DATE)
TIME = PgType("time", 1083, 1183, 8, "time without time zone", "D", t.TIME)
TIMESTAMP = PgType("timestamp", 1114, 1115, 8, "timestamp without time zone", "D", t.TIMESTAMP_NTZ)
TIMESTAMPTZ = PgType("timestamptz", 1184, 1185, 8, "timestamp with time zone", "D", t.TIMESTAMP)
INTERVAL = PgType("interval", 1186, 1187, 16, "interval", "T", t.DayTimeIntervalType())
NUMERIC = PgType("numeric", 1700, 1231, -1, "numeric", "N", t.DecimalType(38, 18))
UUID = PgType("uuid", 2950, 2951, 16, "uuid", "U", t.STRING)
JSONB = PgType("jsonb", 3802, 3807, -1, "jsonb", "U", t.STRING)
# fmt: on

_SCALARS = [each for each in list(vars().values()) if isinstance(each, PgType)]
BY_OID = {kind.oid: kind for scalar in _SCALARS for kind in (scalar, scalar.array())}

_OF_SPARK: dict[type, PgType] = {
    t.NullType: TEXT,
    t.BooleanType: BOOL,
    t.ByteType: INT2,
    t.ShortType: INT2,
    t.IntegerType: INT4,
    t.LongType: INT8,
    t.FloatType: FLOAT4,
    t.DoubleType: FLOAT8,
    t.DecimalType: NUMERIC,
    t.StringType: TEXT,
    t.CharType: BPCHAR,
    t.VarcharType: VARCHAR,
    t.BinaryType: BYTEA,
    t.DateType: DATE,
    t.TimeType: TIME,
    t.TimestampType: TIMESTAMPTZ,
    t.TimestampNTZType: TIMESTAMP,
    t.DayTimeIntervalType: INTERVAL,
    t.YearMonthIntervalType: INTERVAL,
    t.CalendarIntervalType: INTERVAL,
}


def pg_type(kind: t.DataType) -> PgType:
    """JSON stands for all that PostgreSQL lacks, and its nested arrays cannot be ragged."""
    if isinstance(kind, t.ArrayType) and (element := _OF_SPARK.get(type(kind.elementType))):
        return element.array()
    return _OF_SPARK.get(type(kind), JSON)


class Field(NamedTuple):
    """A column of a result. `modifier` holds a length, or a precision and a scale."""

    name: str
    type: PgType
    modifier: int = -1


def field_of(name: str, kind: t.DataType) -> Field:
    """How clients see a column."""
    match kind:
        case t.DecimalType():
            return Field(name, NUMERIC, (kind.precision << 16 | kind.scale) + 4)
        case t.SizedStringType():
            return Field(name, pg_type(kind), kind.length + 4)
    return Field(name, pg_type(kind))
