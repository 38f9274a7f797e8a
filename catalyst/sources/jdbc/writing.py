"""Writing: tasks only compute, and the driver stores their rows in one transaction.

No task touches the database, so a retry or a twin cannot write a row twice, and nothing is left
behind whoever dies. The rows wait on the executors' disks, and then in a temporary table, so the
target is locked only for the last statements.
"""

import contextlib
import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from ....api.storage_level import StorageLevel
from ....configs.units import MIB
from ... import types as t
from ...depth import deep_recursion
from ...errors import analysis_error, suggestion, unsupported
from ...parser.type_strings import parse_schema_or_type
from ..options import bad_option, flag
from ..providers import WriteRequest
from .connection import Connection
from .database import Database, Declared, quoted
from .settings import database_of, invalid

_STAGING = "minispark_staging"
# The driver holds two pieces at a time.
_PIECE_BYTES = 16 * MIB
# Spark's types drop these lengths.
_SIZED_TEXT = re.compile(r"(?:^|,)\s*(`[^`]*`|\w+)[\s:]+((?:var)?char\s*\(\s*\d+\s*\))", re.I)


@deep_recursion()
def write_table(request: WriteRequest) -> None:
    """Save a plan's rows. The table changes all at once, or not at all."""
    target = _Target(request)
    database = target.database
    with database.connected(creates=True) as connection:
        if not target.wants_rows(connection):
            return
    with _computed(request, database) as pieces, database.connected() as connection:
        for piece in pieces:
            connection.load(_STAGING, pa.ipc.open_stream(piece).read_all())
        connection.execute(database.begin)
        if target.wants_rows(connection):
            target.fill(connection, has_rows=database.exists(connection, _STAGING))
        connection.execute("COMMIT")


class _Target:
    def __init__(self, request: WriteRequest) -> None:
        self._options = options = request.options
        self._mode, self._key = request.mode, request.context.key
        self._schema = request.plan.schema
        self.database = database_of(options)
        self._name = options.get("dbtable", "").strip()
        if not self._name or "query" in options or request.path:
            raise invalid("A write needs the option dbtable, and takes no query and no path.")
        if request.partition_by:
            raise unsupported("partitionBy for a database")
        self._truncates = self._mode == "overwrite" and flag(options, "truncate")
        self._creation = self._create_statement()

    def wants_rows(self, connection: Connection) -> bool:
        """Whether the mode calls for a write. If that cannot succeed, the error is raised."""
        if not self.database.exists(connection, self._name):
            return True
        if self._mode == "error":
            message = f"The table {self._name} exists. Use the mode append or overwrite."
            raise analysis_error("TABLE_OR_VIEW_ALREADY_EXISTS", message)
        if self._mode == "append" or self._truncates:
            self._columns(connection)
        return self._mode != "ignore"

    def fill(self, connection: Connection, has_rows: bool) -> None:
        """Make or empty the table as the mode says, and insert the staged rows."""
        database, exists = self.database, self.database.exists(connection, self._name)
        if exists and self._truncates:
            cascade = flag(self._options, "cascadeTruncate")
            connection.execute(database.emptying(self._name, cascade))
        elif not exists or self._mode == "overwrite":
            if exists:
                connection.execute(f"DROP TABLE {self._name}")
            connection.execute(self._creation)
            if comment := self._options.get("tablecomment"):
                database.comment(connection, self._name, comment)
        if has_rows:
            columns = self._columns(connection)
            values = [
                database.stored(connection, _STAGING, f"c{n}", field.dataType, column)
                for n, (field, column) in enumerate(zip(self._schema, columns, strict=True))
            ]
            names = ", ".join(quoted(column.name) for column in columns)
            connection.execute(
                f"INSERT INTO {self._name} ({names}) SELECT {', '.join(values)} FROM {_STAGING}"
            )

    def _columns(self, connection: Connection) -> list[Declared]:
        """The table's column for each of ours."""
        declared = self.database.declared(connection, self._name)
        by_key = {self._key(column.name): column for column in declared}
        by_name = {column.name: column for column in declared}
        for name in self._schema.names:
            if self._key(name) not in by_key:
                message = f"{self._name} has no column `{name}`.{suggestion(name, by_name)}"
                raise analysis_error("COLUMN_NOT_DEFINED_IN_TABLE", message)
        return [by_name.get(name) or by_key[self._key(name)] for name in self._schema.names]

    def _create_statement(self) -> str:
        types = {self._key(field.name): self.database.column_type(field) for field in self._schema}
        if len(types) < len(self._schema):
            message = f"Two of the columns {self._schema.names} have the same name."
            raise analysis_error("COLUMN_ALREADY_EXISTS", message)
        if text := self._options.get("createtablecolumntypes"):
            given = parse_schema_or_type(text)
            if not isinstance(given, t.StructType) or not all(
                self._key(name) in types for name in given.names
            ):
                wanted = f"a list of types for some of {self._schema.names}"
                raise bad_option("createTableColumnTypes", text, wanted)
            types |= {self._key(field.name): self.database.column_type(field) for field in given}
            types |= {self._key(name.strip("`")): each for name, each in _SIZED_TEXT.findall(text)}
        columns = ", ".join(
            f"{quoted(field.name)} "
            f"{types[self._key(field.name)]}{' NOT NULL' * (not field.nullable)}"
            for field in self._schema
        )
        return (
            f"CREATE TABLE {self._name} ({columns}) {self._options.get('createtableoptions', '')}"
        )


@contextlib.contextmanager
def _computed(request: WriteRequest, database: Database) -> Iterator[Iterator[bytes]]:
    """Run the query, and then hand out its rows in order, as Arrow streams of a bounded size."""
    plan = request.plan
    stages, batches = request.engine.last_stage(plan, request.context)
    pieces = batches.mapPartitions(functools.partial(_pieces, database, plan.schema.fields))
    pieces.persist(StorageLevel.DISK_ONLY)
    try:
        counts = stages.run(pieces.mapPartitions(lambda own: [sum(1 for _ in own)]))
        starts = list(itertools.accumulate(counts, initial=0))
        # A partition for each piece. The iterator fails if a rerun has changed what it has read.
        numbered = pieces.mapPartitionsWithIndex(lambda n, own: enumerate(own, starts[n]))
        yield numbered.partitionBy(max(starts[-1], 1), int).values().toLocalIterator(True)
    finally:
        pieces.unpersist()


def _pieces(
    database: Database, fields: Sequence[t.StructField], batches: Iterator[Any]
) -> Iterator[bytes]:
    held: list[Any] = []
    size = 0
    for batch in filter(len, batches):
        arrays = list(map(database.sent, batch.columns, fields))
        sent = pa.RecordBatch.from_arrays(arrays, [f"c{n}" for n in range(len(arrays))])
        step = max(len(sent) * _PIECE_BYTES // max(sent.nbytes, 1), 1)
        for start in range(0, len(sent), step):
            held.append(sent.slice(start, step))
            size += held[-1].nbytes
            if size >= _PIECE_BYTES // 2:
                yield _stream(held)
                held, size = [], 0
    if held:
        yield _stream(held)


def _stream(batches: Sequence[Any]) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batches[0].schema) as writer:
        writer.write_table(pa.Table.from_batches(batches))
    return bytes(sink.getvalue())
