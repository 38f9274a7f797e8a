"""SQLite, where a column's declared type is only a wish: every value is checked against it."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import pyarrow as pa
import pyarrow.compute as pc

from ....errors import PathNotFoundError
from ... import types as t
from ...errors import IllegalArgumentException, SparkRuntimeException, unsupported
from ...expressions import Literal
from ..options import flag
from .connection import Connection, DatabaseError
from .database import (
    Column,
    Database,
    Declared,
    check_properties,
    comparison_text,
    no_column_type,
    quoted,
    reference,
)

# The first pattern that is found in a declared type decides.
_TYPES: dict[str, t.DataType] = {
    r"^(BOOL|BIT\b)": t.BOOLEAN,
    r"^(TINYINT|BYTE)\b": t.BYTE,
    r"^(SMALLINT|INT2)\b": t.SHORT,
    r"^(INT|MEDIUMINT)\b": t.INT,
    r"INT(EGER|\d+)?\b": t.LONG,
    r"^DATE$": t.DATE,
    r"^(DATETIME|TIMESTAMP)": t.TIMESTAMP,
    r"CHAR|CLOB|TEXT": t.STRING,
    r"REAL|FLOA|DOUB": t.DOUBLE,
}
_DECIMAL = re.compile(r"(?:DECIMAL|NUMERIC)(?:_TEXT)?\s*(?:\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\))?")
_NAMES: dict[type, str] = {
    t.BooleanType: "BOOLEAN",
    t.ByteType: "TINYINT",
    t.ShortType: "SMALLINT",
    t.IntegerType: "INT",
    t.LongType: "BIGINT",
    t.FloatType: "REAL",
    t.DoubleType: "DOUBLE PRECISION",
    t.StringType: "TEXT",
    t.BinaryType: "BLOB",
    t.DateType: "DATE",
    t.TimestampType: "TIMESTAMP",
    t.TimestampNTZType: "TIMESTAMP",
}
# It keeps any number with a point as a double.
_EXACT_DIGITS = 15
# The Java driver stores times as milliseconds. A smaller number is more likely to be seconds.
_MIN_MILLISECONDS = 10**10
# A semicolon outside quotes and comments. Python's sqlite3 could tell, but conda's build of it
# cannot be imported after pyarrow's wheel has loaded the system's libstdc++.
_ENDS = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^]]*]|--[^\n]*|/\*.*?\*/|(;|\Z)""", re.DOTALL)
_BUSY_TIMEOUT_S = 60
_BATCH_ROWS = 32_768


class Sqlite(Database):
    driver = "org.sqlite.JDBC"
    # A transaction that reads first cannot wait for the lock when it comes to write.
    begin = "BEGIN IMMEDIATE"

    def __init__(self, url: str, options: Mapping[str, str], timeout_s: int, zone: str) -> None:
        self.label, _, query = url.partition("?")
        properties = {**options, **{name.lower(): value for name, value in parse_qsl(query)}}
        check_properties(properties, {"foreign_keys", "password", "user"})
        path = self.label.removeprefix("jdbc:sqlite:")
        path = unquote(urlsplit(path).path) if path.startswith("file:") else path
        if not path or path.startswith(":"):
            message = "A SQLite URL must name a file, so that all tasks see the same database."
            raise IllegalArgumentException("INVALID_OPTIONS", message)
        self.zone = zone
        self._path = os.path.abspath(path)
        self._timeout_s = timeout_s or _BUSY_TIMEOUT_S
        self._foreign_keys = flag(properties, "foreign_keys")

    def _open(self, creates: bool) -> Connection:
        needed = os.path.dirname(self._path) if creates else self._path
        if not os.path.exists(needed):
            raise PathNotFoundError(f"{self.label}: {needed} does not exist.")
        connection = Connection("sqlite", f"file:{quote(self._path)}", self.label)
        connection.execute(f"PRAGMA busy_timeout = {self._timeout_s * 1000}")
        connection.execute(f"PRAGMA foreign_keys = {self._foreign_keys}")
        return connection

    def _run_script(self, connection: Connection, script: str) -> None:
        # The driver would drop all but the first statement.
        start = 0
        for end in (mark for mark in _ENDS.finditer(script) if mark[1] is not None):
            try:
                if (statement := script[start : end.end()]).strip("; \t\r\n"):
                    connection.execute(statement)
                start = end.end()
            except DatabaseError as error:
                if not (end[1] and "incomplete input" in str(error)):  # As inside a trigger.
                    raise

    def declared(self, connection: Connection, source: str) -> list[Declared]:
        connection.execute(f"CREATE TEMP VIEW minispark_described AS SELECT * FROM {source}")
        rows = connection.rows("SELECT name, type FROM pragma_table_info('minispark_described')")
        connection.execute("DROP VIEW temp.minispark_described")
        return [Declared(name, declared.upper()) for name, declared in rows]

    def columns(
        self,
        connection: Connection,
        source: str,
        chosen: Sequence[tuple[Declared, t.DataType | None]],
        timestamp: t.DataType,
    ) -> list[Column]:
        kinds = {
            column: _own_type(column.type, timestamp) if kind is None else kind
            for column, kind in chosen
        }
        if unknown := [column for column, kind in kinds.items() if kind is None]:
            classes = [f"group_concat(DISTINCT typeof({reference(name)}))" for name, _ in unknown]
            [found] = connection.rows(f"SELECT {', '.join(classes)} FROM {source}")
            kinds |= zip(unknown, map(_found_type, unknown, found), strict=True)
        is_utf8 = connection.rows("PRAGMA encoding") == [("UTF-8",)]
        return [_column(own, kind, is_utf8) for own, kind in kinds.items() if kind is not None]

    def comparison(self, key: str, operator: str, values: Sequence[Literal]) -> str | None:
        if values[0].type != t.STRING:
            return comparison_text(key, operator, [str(int(each.value)) for each in values])
        if operator == "endswith" or any("\0" in each.value for each in values):
            return None
        constants = [quoted(each.value, "'") for each in values]
        if operator in ("startswith", "contains"):  # Its LIKE ignores case.
            return f"instr({key}, {constants[0]}) {'> 0' if operator == 'contains' else '= 1'}"
        return comparison_text(key, operator, constants)

    def select(
        self, connection: Connection, columns: Sequence[Column], rest: str
    ) -> Iterator[list[Any]]:
        # The driver takes its types from the first rows, so they are given by a row of ours.
        first = ", ".join(_example(column.type) for column in columns)
        sql = f"SELECT {first} UNION ALL SELECT {', '.join(c.value for c in columns)} {rest}"
        batches = connection.batches(sql, **{"adbc.sqlite.query.batch_rows": str(_BATCH_ROWS)})
        return (batch.slice(0 if n else 1).columns for n, batch in enumerate(batches))

    def received(self, array: Any, kind: t.DataType) -> Any:
        if isinstance(kind, t.DecimalType):
            return array.cast(pa.decimal256(76, kind.scale))
        if not isinstance(kind, t.DatetimeType):
            return array
        has_zone = pc.match_substring_regex(array, r":.*(Z|[+-]\d\d(:?\d\d)?)$")
        none = pa.nulls(len(array), pa.string())
        instants = pc.if_else(has_zone, array, none).cast(pa.timestamp("us", "UTC"))
        clocks = pc.if_else(has_zone, none, array).cast(pa.timestamp("us"))
        instants = instants.cast(pa.timestamp("us", self.zone))
        if kind == t.TIMESTAMP:
            return pc.coalesce(instants, pc.assume_timezone(clocks, self.zone, ambiguous="latest"))
        clocks = pc.coalesce(clocks, pc.local_timestamp(instants))
        if kind == t.DATE and not clocks.cast(pa.date32()).cast(clocks.type).equals(clocks):
            raise pa.ArrowInvalid("A value has a time of day")
        return clocks

    def exists(self, connection: Connection, table: str) -> bool:
        try:
            connection.execute(f"SELECT 1 FROM {table} LIMIT 0")
        except DatabaseError as error:
            if "no such table" not in str(error):
                raise
            return False
        return True

    def column_type(self, field: t.StructField) -> str:
        kind = field.dataType
        if isinstance(kind, t.DecimalType):
            # TEXT anywhere in a type's name makes SQLite keep the digits as they are.
            suffix = "_TEXT" * (kind.precision > _EXACT_DIGITS)
            return f"DECIMAL{suffix}({kind.precision},{kind.scale})"
        if type(kind) not in _NAMES:
            raise no_column_type(field, "SQLite")
        return _NAMES[type(kind)]

    def sent(self, array: Any, field: t.StructField) -> Any:
        kind = field.dataType
        if kind in (t.FLOAT, t.DOUBLE) and pc.any(pc.is_nan(array)).as_py():
            message = f"`{field.name}` has a NaN, which SQLite would store as NULL. Use nanvl."
            raise SparkRuntimeException("JDBC_VALUE_DOES_NOT_FIT", message)
        if not isinstance(kind, t.DecimalType | t.DatetimeType):
            return array.cast(pa.int64()) if kind == t.BOOLEAN else array
        texts = array.cast(pa.string())
        if (
            isinstance(kind, t.DatetimeType)
            and pc.any(pc.invert(pc.match_substring_regex(texts, r"^\d{4}-"))).as_py()
        ):
            message = f"`{field.name}` has a year outside 0 to 9999, which SQLite cannot read."
            raise SparkRuntimeException("JDBC_VALUE_DOES_NOT_FIT", message)
        return texts

    def stored(
        self, connection: Connection, staging: str, staged: str, kind: t.DataType, target: Declared
    ) -> str:
        keeps_text = re.search("CHAR|CLOB|TEXT", target.type) and "INT" not in target.type
        if isinstance(kind, t.DecimalType) and kind.precision > _EXACT_DIGITS and not keeps_text:
            digits = f"length(trim(replace(replace({staged}, '-', ''), '.', ''), '0'))"
            is_whole = f"CAST(CAST({staged} AS INTEGER) AS TEXT) = {staged}"
            too_long = f"{digits} > {_EXACT_DIGITS} AND NOT {is_whole}"
            for (value,) in connection.rows(
                f"SELECT {staged} FROM {staging} WHERE {too_long} LIMIT 1"
            ):
                message = f"SQLite would round {value} in the {target.type} column `{target.name}`."
                raise SparkRuntimeException("JDBC_VALUE_DOES_NOT_FIT", message)
        return staged

    def emptying(self, table: str, cascade: bool) -> str:
        return f"DELETE FROM {table}"


def _own_type(declared: str, timestamp: t.DataType) -> t.DataType | None:
    if digits := _DECIMAL.fullmatch(declared):
        precision, scale = (int(digits[1]), int(digits[2] or 0)) if digits[1] else (38, 18)
        return t.DecimalType(min(precision, 38), min(scale, precision, 38))
    kind = next((kind for name, kind in _TYPES.items() if re.search(name, declared)), None)
    return timestamp if kind == t.TIMESTAMP else kind


def _found_type(column: Declared, classes: str | None) -> t.DataType:
    """The type that holds all the values. A view calls a column that has no type a BLOB."""
    holders = {"blob": t.BINARY, "text": t.STRING, "real": t.DOUBLE, "integer": t.LONG}
    default = t.BINARY if column.type == "BLOB" else t.STRING
    return next((kind for name, kind in holders.items() if name in (classes or "")), default)


def _example(kind: t.DataType) -> str:
    if isinstance(kind, t.BooleanType | t.IntegralType):
        return "0"
    return "0.0" if kind in (t.FLOAT, t.DOUBLE) else "x'00'" if kind == t.BINARY else "''"


def _column(declared: Declared, kind: t.DataType, is_utf8: bool) -> Column:
    name, sql = declared.name, reference(declared.name)
    text, number = f"CAST({sql} AS TEXT)", f"CAST({sql} AS NUMERIC)"

    match kind:
        case t.BooleanType():
            whole = f"CAST({sql} AS INTEGER)"
            return Column(
                name, kind, whole, whole, True, f"{whole} NOT IN (0, 1) OR {whole} <> {sql}"
            )
        case t.IntegralType():
            # The comparison turns text that is a number into one, and leaves any other as it is.
            whole = f"CAST({sql} AS INTEGER)"
            key = sql if "INT" in declared.type else whole  # A cast would hide an index.
            return Column(name, kind, whole, key, True, f"{whole} <> {sql}")
        case t.FloatType() | t.DoubleType():
            real = f"CAST({sql} AS REAL)"
            return Column(name, kind, real, real, False, f"{real} <> {sql}")
        case t.DecimalType():
            value = f"iif(typeof({sql}) = 'real', printf('%.{_EXACT_DIGITS}g', {sql}), {text})"
            # Arrow would let a number of more than 76 digits wrap around.
            return Column(
                name, kind, value, number, False, f"length({sql}) > 76 OR abs({number}) > 1e38"
            )
        case t.StringType():
            key = f"{text} COLLATE BINARY"
            return Column(name, kind, text, key, is_utf8, f"typeof({sql}) = 'blob'")
        case t.BinaryType():
            return Column(name, kind, f"CAST({sql} AS BLOB)", sql)
        case t.DatetimeType():
            instant = f"strftime('%Y-%m-%d %H:%M:%fZ', {sql} / 1000.0, 'unixepoch')"
            is_instant = f"typeof({sql}) = 'integer' AND abs({sql}) >= {_MIN_MILLISECONDS}"
            value = f"iif({is_instant}, coalesce({instant}, {text}), {text})"
            return Column(name, kind, value, value)
    raise unsupported(f"reading `{name}` from SQLite as {kind.simpleString()}")
