"""PostgreSQL."""

import datetime as dt
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from ... import types as t
from ...errors import unsupported
from ...expressions import Literal
from .connection import Connection
from .database import Column, Database, Declared, comparison_text, no_column_type, quoted, reference
from .postgres_types import base_name, custom_column, own_column, type_name
from .postgres_url import connection_string, parse_url

_EPOCH = dt.datetime(1970, 1, 1)
# Beyond these, a constant could fall between an infinite value and the one that stands for it.
_DAYS = range((dt.datetime(1, 1, 5) - _EPOCH).days, (dt.datetime(9999, 12, 30) - _EPOCH).days)
_DAY_US = 86_400_000_000
_WITHOUT_COPY = {"adbc.postgresql.use_copy": "false"}
_NULL_OF = re.compile(r"(\()?NULL::(.*?)(?: COLLATE .*)?(?(1)\))", re.DOTALL)
_PATTERNS = {"startswith": "{}%", "endswith": "%{}", "contains": "%{}%"}
# An explicit cast to one of these would cut a long value short.
_SIZED = ("character", "character varying", "bit", "bit varying")


def _text(value: str) -> str:
    """A string that means the same whatever `standard_conforming_strings` is."""
    return "E" * ("\\" in value) + quoted(value.replace("\\", "\\\\"), "'")


class Postgres(Database):
    driver = "org.postgresql.Driver"

    def __init__(self, url: str, options: Mapping[str, str], timeout_s: int, zone: str) -> None:
        self.label, self._settings, self._properties = parse_url(url, options)
        self.zone = zone
        self._timeout_s = timeout_s
        self._is_utf8 = False
        # As a string, PostgreSQL would take an offset to be westward.
        self._zone_sql = (
            f"INTERVAL {_text(zone)} HOUR TO MINUTE" if zone[0] in "+-" else _text(zone)
        )

    def _open(self, creates: bool) -> Connection:
        secrets = [value for name, value in self._settings.items() if "password" in name and value]
        connection = Connection(
            "postgresql", connection_string(self._settings), self.label, secrets
        )
        connection.execute(f"SET TIME ZONE {self._zone_sql}")
        if self._timeout_s:
            connection.execute(f"SET statement_timeout = {self._timeout_s * 1000}")
        if schemas := self._properties.get("currentschema"):
            connection.rows(f"SELECT set_config('search_path', {_text(schemas)}, false)")
        return connection

    def declared(self, connection: Connection, source: str) -> list[Declared]:
        names = connection.table(f"SELECT * FROM {source} LIMIT 0").column_names
        # ADBC does not tell a numeric's precision, and a view cannot be made on a replica. But the
        # plan of a subquery has a NULL of the full type in place of each column that is not used.
        unused = (
            f"SELECT q.* FROM (SELECT) one LEFT JOIN (SELECT * FROM {source}) q ON false LIMIT 0"
        )
        [(plan,)] = connection.rows(
            f"EXPLAIN (VERBOSE, FORMAT JSON) SELECT 1 FROM ({unused}) unused", **_WITHOUT_COPY
        )
        outputs = json.loads(plan)[0]["Plan"]["Plans"][-1].get("Output", [])
        types = [found[2] for each in outputs if (found := _NULL_OF.fullmatch(each))]
        if len(types) != len(names):
            raise unsupported(
                f"the server {self.label}, whose plans do not tell the columns' types"
            )
        domains = dict(
            connection.rows(
                "SELECT format_type(oid, NULL), format_type(typbasetype, typtypmod) "
                "FROM pg_catalog.pg_type WHERE typtype = 'd'"
            )
        )
        return [
            Declared(name, _without_domains(each, domains))
            for name, each in zip(names, types, strict=True)
        ]

    def columns(
        self,
        connection: Connection,
        source: str,
        chosen: Sequence[tuple[Declared, t.DataType | None]],
        timestamp: t.DataType,
    ) -> list[Column]:
        self._is_utf8 = connection.rows("SELECT current_setting('server_encoding')") == [("UTF8",)]
        return [
            custom_column(name, reference(name), declared, kind, timestamp, self._zone_sql)
            if kind is not None
            else own_column(name, reference(name), declared, timestamp, self._zone_sql)
            for (name, declared), kind in chosen
        ]

    def comparison(self, key: str, operator: str, values: Sequence[Literal]) -> str | None:
        constants = [found for value in values if (found := self._constant(value))]
        if len(constants) < len(values):
            return None
        if values[0].type != t.STRING:
            return None if operator in _PATTERNS else comparison_text(key, operator, constants)
        # The bytes of UTF-8 are in Spark's order, whatever the column's own collation says.
        bytewise = f'{key} COLLATE "C"'
        if operator in _PATTERNS:
            pattern = _PATTERNS[operator].format(re.sub(r"[\\%_]", r"\\\g<0>", values[0].value))
            return f"{bytewise} LIKE {_text(pattern)}"
        exact = comparison_text(bytewise, operator, constants)
        if operator in ("=", "<=>", "in"):  # The first half can use an index.
            return f"({comparison_text(key, operator, constants)} AND {exact})"
        return exact

    def _constant(self, literal: Literal) -> str | None:
        value = literal.value
        match literal.type:
            case t.BooleanType() | t.IntegralType() | t.DecimalType():
                return str(value)
            case t.FractionalType():  # It too has NaN equal to itself and above all else.
                return f"'{value!r}'::float8"
            case t.StringType() if self._is_utf8 and "\0" not in value:
                return _text(value)
            case t.DateType() if isinstance(value, dt.date):
                return f"'{value}'" if (value - _EPOCH.date()).days in _DAYS else None
            case t.TimestampType() | t.TimestampNTZType() if value // _DAY_US in _DAYS:
                return f"'{_EPOCH + dt.timedelta(microseconds=value)}+00'"
        return None

    def select(
        self, connection: Connection, columns: Sequence[Column], rest: str
    ) -> Iterator[list[Any]]:
        sql = f"SELECT {', '.join(column.value for column in columns)} {rest}"
        return (batch.columns for batch in connection.batches(sql))

    def exists(self, connection: Connection, table: str) -> bool:
        return connection.rows(f"SELECT to_regclass({_text(table)}) IS NOT NULL") == [(True,)]

    def column_type(self, field: t.StructField) -> str:
        if name := type_name(field.dataType):
            return name
        raise no_column_type(field, "PostgreSQL")

    def sent(self, array: Any, field: t.StructField) -> Any:
        for kind, carrier in ((t.DecimalType, pa.string()), (t.ByteType, pa.int16())):
            if t.contains(field.dataType, kind):
                return array.cast(
                    carrier if isinstance(field.dataType, kind) else pa.list_(carrier)
                )
        return array

    def stored(
        self, connection: Connection, staging: str, staged: str, kind: t.DataType, target: Declared
    ) -> str:
        if t.contains(kind, t.DecimalType):
            return f"CAST({staged} AS {type_name(kind)})"
        read_as = own_column("", "", target.type, t.TIMESTAMP, "").type
        is_parsed = read_as == t.as_nullable(kind) or (
            self._properties.get("stringtype") == "unspecified"
        )
        is_sized = base_name(target.type).removesuffix("[]") in _SIZED
        if t.contains(kind, t.StringType) and is_parsed and not is_sized:
            return f"CAST({staged} AS {target.type})"
        return staged

    def emptying(self, table: str, cascade: bool) -> str:
        return f"TRUNCATE TABLE ONLY {table}{' CASCADE' * cascade}"

    def comment(self, connection: Connection, table: str, text: str) -> None:
        connection.execute(f"COMMENT ON TABLE {table} IS {_text(text)}")


def _without_domains(declared: str, domains: Mapping[str, str]) -> str:
    while (element := declared.removesuffix("[]")) in domains:
        declared = domains[element] + declared[len(element) :]
    return declared
