"""Answers queries of PostgreSQL's catalog, on a private DuckDB that holds only names and types.

It can reach no file, no extension and no Python object, and its settings are locked.
"""

import contextlib
import functools
import importlib.resources
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import duckdb
import pyarrow as pa

from ..catalyst import syntax
from ..catalyst.catalog.records import VIEW
from ..catalyst.types import StructType
from ..errors import PySparkException
from ..sql import SparkSession
from ..sql.views import GLOBAL_DATABASE
from . import pg_types as pg
from .parameters import PARAMETERS, Parameters
from .pg_types import Field
from .portals import Action
from .requests import Request
from .translation import TEMPORARY_SCHEMA, Translation
from .wire import LIMIT_EXCEEDED, NOT_SUPPORTED, SqlError

_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "enable_external_access": False,
    "python_enable_replacements": False,
    "memory_limit": "256MB",
    "temp_directory": "",
    "threads": 1,
}
_MAX_ROWS = 1_000_000
_FIRST_OID = 16384
_SYSTEM_OIDS = {
    "pg_type": 1247,
    "pg_attribute": 1249,
    "pg_proc": 1255,
    "pg_class": 1259,
    "pg_constraint": 2606,
    "pg_namespace": 2615,
}
_PLAIN_TYPES = {
    "BOOLEAN": pg.BOOL,
    "SMALLINT": pg.INT2,
    "INTEGER": pg.INT4,
    "BIGINT": pg.INT8,
    "DOUBLE": pg.FLOAT8,
    "VARCHAR": pg.TEXT,
}
_TYPES = _PLAIN_TYPES | {f"{name}[]": kind.array() for name, kind in _PLAIN_TYPES.items()}
# Such an array holds OIDs, and a driver must read it before it can look up any other type.
_TYPES["BIGINT[]"] = pg.OID.array()

Rows = list[tuple[object, ...]]


class Mirror:
    """That of one connection, since what it shows depends on the session."""

    def __init__(self, session: SparkSession, parameters: Parameters, process_id: int) -> None:
        self._session = session
        self._parameters = parameters
        self._process_id = process_id
        # As the client named them.
        self.user = self.database = ""
        self._oids: dict[tuple[str, ...], int] = {}
        self._loaded: dict[str, Rows] = {}
        self._lock = threading.Lock()
        self._duckdb: duckdb.DuckDBPyConnection | None = None

    def interrupt(self) -> None:
        """Stop a running query, from any thread."""
        with self._lock:
            if self._duckdb:
                self._duckdb.interrupt()

    def close(self) -> None:
        """Free its memory."""
        with self._lock:
            if self._duckdb:
                self._duckdb.close()
            self._duckdb = None

    def action(self, request: Request, values: Sequence[syntax.Term]) -> Action:
        """The action of a query of the catalog as it is now."""
        database, schema = self._current(), self._session._database
        facts = {"database": self.database, "schema": schema, "user": self.user}
        text = Translation(values, facts, self._table_oids()).of(request)
        with _explained():
            rows = database.sql(text)
            kinds = [str(kind) if str(kind) in _TYPES else "VARCHAR" for kind in rows.types]
            fields = [Field(n, _TYPES[kind]) for n, kind in zip(rows.columns, kinds, strict=True)]
        casts = ", ".join(f"#{number}::{kind}" for number, kind in enumerate(kinds, 1))

        def run() -> list[pa.RecordBatch]:
            with _explained():
                table = rows.project(casts).limit(_MAX_ROWS + 1).to_arrow_table()
            if table.num_rows > _MAX_ROWS:
                raise SqlError(LIMIT_EXCEEDED, f"A query of the catalog can give {_MAX_ROWS} rows.")
            return list(table.to_batches())

        return Action("SELECT {}", run, fields)

    def _current(self) -> duckdb.DuckDBPyConnection:
        if self._duckdb is None:
            database = duckdb.connect(config=_CONFIG)
            database.execute(_definitions())
            database.execute("SET lock_configuration = true")
            self._duckdb = database
        for name, rows in self._contents().items():
            if self._loaded.get(name) != rows:
                self._loaded.pop(name, None)  # The loading may be interrupted.
                self._duckdb.execute(f"DELETE FROM own.{name}")
                if rows:
                    columns = [pa.array(column) for column in zip(*rows, strict=True)]
                    table = pa.table(columns, [f"c{n}" for n in range(len(columns))])
                    self._duckdb.from_arrow(table).insert_into(f"own.{name}")
                self._loaded[name] = rows
        return self._duckdb

    def _oid(self, *key: str) -> int:
        return self._oids.setdefault(key, _FIRST_OID + len(self._oids))

    def _table_oids(self) -> dict[str, int]:
        tables = {key: oid for key, oid in self._oids.items() if len(key) == 2}
        visible = {key[1]: oid for key, oid in tables.items() if key[0] == self._session._database}
        return {".".join(key): oid for key, oid in tables.items()} | visible | _SYSTEM_OIDS

    def _contents(self) -> dict[str, Rows]:
        """The rows of the tables in the schema `own`, of which all else is views."""
        stored = self._session._warehouse().store.contents()
        relations = [
            (*table.key, table.kind == VIEW, table.comment, table.text, table.columns)
            for table in stored.tables.values()
        ]
        for schema, name, columns in self._temporary_views():
            relations.append((schema, name, True, None, "", columns))
        comments = {name: each.comment for name, each in stored.databases.items()}
        comments |= {schema: "" for schema, *_ in relations if schema not in comments}
        return {
            "session": [(self.user, self.database, self._session._database, self._process_id)],
            "settings": [(each.name, self._parameters[key]) for key, each in PARAMETERS.items()],
            "types": [
                (*kind[:6], kind.element.oid if kind.element else 0) for kind in pg.BY_OID.values()
            ],
            "schemas": [(self._oid(name), name, text or None) for name, text in comments.items()],
            "relations": [
                (self._oid(schema, name), self._oid(schema), name, *rest)
                for schema, name, *rest, _ in relations
            ],
            "attributes": [
                (self._oid(schema, name), *attribute)
                for schema, name, *_, columns in relations
                for attribute in _attributes(columns)
            ],
        }

    def _temporary_views(self) -> Iterator[tuple[str, str, StructType]]:
        views = self._session._views
        for schema, named in ((TEMPORARY_SCHEMA, views.own), (GLOBAL_DATABASE, views.shared)):
            for name, view in list(named.items()):
                # One whose table has gone is listed all the same, with its last columns.
                with contextlib.suppress(PySparkException):
                    view.current(views.find)
                yield schema, name, view.plan.schema if view.plan else StructType()


def _attributes(columns: StructType) -> Iterator[tuple[object, ...]]:
    for number, column in enumerate(columns, 1):
        name, kind, modifier = pg.field_of(column.name, column.dataType)
        yield number, name, kind.oid, modifier, column.metadata.get("comment")


@functools.cache
def _definitions() -> str:
    return importlib.resources.files(__package__).joinpath("pg_catalog.sql").read_text("utf-8")


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        reason = str(error).partition("\n")[0]
        hint = "Only a part of PostgreSQL's catalog is here, and it cannot be joined with tables."
        message = f"This query of PostgreSQL's catalog cannot be answered. {reason}"
        raise SqlError(NOT_SUPPORTED, message, H=hint) from None
