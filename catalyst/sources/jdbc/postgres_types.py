"""Which of Spark's types each of PostgreSQL's is, and the SQL that reads it as that."""

import re

from ... import types as t
from ...errors import unsupported
from .database import Column

_PLAIN: dict[str, t.DataType] = {
    "boolean": t.BOOLEAN,
    "smallint": t.SHORT,
    "integer": t.INT,
    "bigint": t.LONG,
    "real": t.FLOAT,
    "double precision": t.DOUBLE,
    "bytea": t.BINARY,
    "text": t.STRING,
    "character varying": t.STRING,
}
_NAMES: dict[type, str] = {
    **{type(kind): name for name, kind in reversed(_PLAIN.items())},
    t.ByteType: "smallint",
    t.DateType: "date",
    t.TimestampType: "timestamp with time zone",
    t.TimestampNTZType: "timestamp without time zone",
}
_MODIFIER = re.compile(r"\((\d+)(?:,(-?\d+))?\)")
_NUMBERS = ("numeric", "real", "double precision")
# What Spark gives for infinite dates and timestamps.
_FIRST_MOMENT, _LAST_MOMENT = "0001-01-03 00:00:00+00", "9999-12-31 23:59:59.999+00"


def type_name(kind: t.DataType) -> str | None:
    """The type that stores one of Spark's, if there is one."""
    if isinstance(kind, t.DecimalType):
        return f"numeric({kind.precision},{kind.scale})"
    if isinstance(kind, t.ArrayType) and not isinstance(kind.elementType, t.ArrayType):
        element = type_name(kind.elementType)
        return element and f"{element}[]"
    return _NAMES.get(type(kind))


def base_name(declared: str) -> str:
    """A type without its length or precision."""
    return _MODIFIER.sub("", declared)


def own_column(name: str, sql: str, declared: str, timestamp: t.DataType, zone: str) -> Column:
    """An expression of some type. `zone` is the SQL that follows AT TIME ZONE."""
    if declared.endswith("[]"):
        return _array(own_column(name, "e", declared[:-2], timestamp, zone), sql)
    base, modifier = base_name(declared), _MODIFIER.search(declared)
    if base in _PLAIN:
        return Column(name, _PLAIN[base], sql, sql, True)
    match base:
        case "numeric":
            return _numeric(name, sql, modifier)
        case "oid":
            return Column(name, t.DecimalType(20, 0), f"{sql}::text", sql)
        case "bit" if modifier and modifier[1] == "1":
            return Column(name, t.BOOLEAN, f"({sql} = B'1')", sql)
        case "bit" | '"bit"':
            return Column(name, t.BINARY, f"convert_to({sql}::text, 'UTF8')", sql)
        case "date":
            return Column(name, t.DATE, _finite(sql), sql, True)
        case "timestamp with time zone":
            return Column(name, t.TIMESTAMP, _finite(sql), sql, True)
        case "timestamp without time zone" if timestamp == t.TIMESTAMP_NTZ:
            return Column(name, timestamp, _finite(sql), sql, True)
        case "timestamp without time zone":
            value = _finite(f"({sql} AT TIME ZONE {zone})")
            return Column(name, timestamp, value, sql, zone == "'UTC'")
        case "time without time zone" | "time with time zone":
            has_zone = base == "time with time zone"
            value = f"(DATE '1970-01-01' + {sql})"
            if timestamp == t.TIMESTAMP and not has_zone:
                value = f"({value} AT TIME ZONE {zone})"
            return Column(name, t.TIMESTAMP if has_zone else timestamp, value, value)
    return _as_text(name, sql)


def custom_column(
    name: str, sql: str, declared: str, kind: t.DataType, timestamp: t.DataType, zone: str
) -> Column:
    """An expression of one type, as another that the user has asked for."""
    own = own_column(name, sql, declared, kind if kind == t.TIMESTAMP_NTZ else timestamp, zone)
    if own.type == kind and not isinstance(kind, t.DecimalType):
        return own
    if kind == t.STRING:
        return _as_text(name, sql)
    if (target := type_name(kind)) is None:
        raise unsupported(f"reading `{name}` from PostgreSQL as {kind.simpleString()}")
    if isinstance(kind, t.IntegralType) and base_name(declared) in _NUMBERS:
        sql = f"trunc({sql})"  # Its casts round, and Spark's do not.
    elif declared == "real":
        sql = f"{sql}::text"  # So that 1.1 stays 1.1.
    return own_column(name, f"CAST({sql} AS {target})", target, t.TIMESTAMP_NTZ, zone)._replace(
        type=kind
    )


def _as_text(name: str, sql: str) -> Column:
    """A cast to text would trim a char(n), and IS NULL would look inside a composite."""
    value = f"CASE WHEN num_nulls({sql}) = 0 THEN format('%s', {sql}) END"
    return Column(name, t.STRING, value, value)


def _finite(sql: str) -> str:
    ends = f"WHEN 'infinity' THEN '{_LAST_MOMENT}' WHEN '-infinity' THEN '{_FIRST_MOMENT}'"
    return f"CASE {sql} {ends} ELSE {sql} END"


def _numeric(name: str, sql: str, modifier: re.Match[str] | None) -> Column:
    precision, scale = (int(modifier[1]), int(modifier[2] or 0)) if modifier else (38, 18)
    precision, scale = max(precision - min(scale, 0), scale), max(scale, 0)
    if precision <= 38 and modifier:
        return Column(name, t.DecimalType(precision, scale), f"{sql}::text", sql, True)
    scale = max(scale - (precision - 38), 0)
    rounded = f"round({sql}, {scale})"
    # Arrow would let a number of more than 38 digits wrap around.
    unfit = f"({rounded} = 0 AND {sql} <> 0) OR abs({rounded}) >= 1e{38 - scale}"
    return Column(name, t.DecimalType(38, scale), f"{rounded}::text", rounded, True, unfit)


def _array(element: Column, sql: str) -> Column:
    elements = f"FROM (SELECT unnest({sql}) AS e) elements"
    value = f"CASE WHEN {sql} IS NOT NULL THEN ARRAY(SELECT {element.value} {elements}) END"
    # The driver would flatten an array of several dimensions.
    unfit = f"array_ndims({sql}) > 1"
    if element.unfit:
        unfit += f" OR EXISTS (SELECT {elements} WHERE {element.unfit})"
    value = sql if element.value == "e" else value
    return Column(element.name, t.ArrayType(element.type), value, sql, False, unfit)
