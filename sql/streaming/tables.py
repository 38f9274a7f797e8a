"""The tables of the catalog as sources and sinks: streams of the files in their folders."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ...catalyst import statements as s
from ...catalyst import syntax
from ...catalyst.catalog import folders, partitions
from ...catalyst.catalog.metastore import Contents
from ...catalyst.catalog.records import CATALOG, VIEW, Table
from ...catalyst.catalog.relation import as_pattern, lower_keys, query_schema
from ...catalyst.context import Context
from ...catalyst.errors import analysis_error, unsupported
from ...catalyst.parser.names import split_name
from ...catalyst.plans import Plan
from ...catalyst.sources.providers import ReadRequest
from ...catalyst.sources.source import no_rows, scan_of
from ...catalyst.types import StructType
from ...streaming.protocols import SinkRequest, StreamSink, stream_sink, stream_table
from ...streaming.sinks.files import FileSink
from ..dataframe import DataFrame
from ..warehouse import inserts, writing
from ..warehouse.lookup import Warehouse

if TYPE_CHECKING:
    from ..session import SparkSession


def read_table(
    session: SparkSession, name: str, options: Mapping[str, str], schema: StructType | None
) -> DataFrame:
    """`readStream.table`."""
    if schema is not None:
        raise analysis_error("_LEGACY_ERROR_TEMP_1189", "A table has a schema of its own.")
    warehouse, parts = session._warehouse(), split_name(name)
    if warehouse.temporary.get(parts):
        if not (frame := session.table(name)).isStreaming:
            message = f"{name} is not a temp view of a stream. Read it with `spark.read.table`."
            raise analysis_error("_LEGACY_ERROR_TEMP_1008", message)
        return frame
    table = warehouse.table_or_view(parts)
    paths = [as_pattern(_folder(warehouse, table))]
    columns, given = query_schema(table.columns.fields), lower_keys(table.options) | dict(options)
    request = ReadRequest(warehouse.engine, warehouse.context, paths, columns, given)
    scan = scan_of(stream_table(table.format, request))
    qualified = [column.changed(qualifier=(CATALOG, *table.key)) for column in scan.output]
    return DataFrame(session, scan.changed(columns=tuple(qualified)))


class TableSink(StreamSink):
    """`toTable`. Columns are matched by name, and converted as INSERT does."""

    def __init__(
        self, session: SparkSession, name: str, format_name: str | None, request: SinkRequest
    ) -> None:
        self._warehouse = warehouse = session._warehouse()
        parts, empty = split_name(name), no_rows(request.schema)
        if warehouse.temporary.get(parts):
            message = f"{name} is a temporary view, and a stream can only be written to a table."
            raise analysis_error("_LEGACY_ERROR_TEMP_1190", message)
        if request.mode != "append":
            message = f"A table of files does not support {request.mode} output mode."
            raise analysis_error("STREAMING_OUTPUT_MODE.UNSUPPORTED_DATASOURCE", message)
        old = warehouse.get(parts)
        statement = s.CreateTable(
            parts,
            "append",
            format=format_name,
            options={**request.options, **({"path": request.path} if request.path else {})},
            partition_by=tuple(request.partition_by or (old.partition_by if old else ())),
        )
        if old:
            inserts.check_appendable(warehouse, old, statement, empty)
        else:
            inserts.save_as_table(warehouse, statement, empty)
        self._table = table = warehouse.table_or_view(parts)
        self._root = _folder(warehouse, table)
        files = stream_sink(
            table.format,
            request._replace(
                schema=self._fitted(empty).schema,
                path=self._root,
                partition_by=table.partition_by,
                options=lower_keys(table.options) | dict(request.options),
            ),
        )
        if not isinstance(files, FileSink):
            raise unsupported(f"streams to {table!r}, whose format is {table.format}")
        self._files, self.description = files, files.description

    def add_batch(self, batch_id: int, plan: Plan, context: Context) -> None:
        store = self._warehouse.store
        writing.still_there(store.contents(), self._table)
        self._files.add_batch(batch_id, self._fitted(plan), context)
        store.change(self._note_rows)

    def close(self) -> None:
        self._files.close()

    def _fitted(self, plan: Plan) -> Plan:
        statement = s.Insert(self._table.key, syntax.Analyzed(plan), by_name=True)
        return inserts.fitted(self._warehouse, self._table, statement, {})

    def _note_rows(self, contents: Contents) -> None:
        table = writing.still_there(contents, self._table)
        written = self._files.written_folders if table.partition_by else set()
        if written is None:  # An earlier run has written this batch.
            written = set(partitions.found_in(table, self._root, folders.visible_files(self._root)))
        known = dict.fromkeys(sorted(written))
        contents.put(table._replace(partitions=known | dict(table.partitions), statistics=None))


def _folder(warehouse: Warehouse, table: Table) -> str:
    if table.kind == VIEW:
        raise unsupported(f"streams of a stored view, such as {table!r}")
    if any(table.partitions.values()):
        raise unsupported(f"streams of {table!r}, which has partitions outside its folder")
    return warehouse.folder(table)
