"""A user's `DataSource` as the source or the sink of a stream."""

import functools
import inspect
import json
import os
from collections.abc import Iterable
from typing import Any

from ...catalyst.context import Context
from ...catalyst.plans import Plan
from ...catalyst.sources.arrow import rdd_plan, table_plan
from ...catalyst.sources.source import no_rows
from ...catalyst.types import StructType
from ...errors import PySparkNotImplementedError
from ...storage.filesystems import filesystem
from ...streaming.protocols import (
    Offset,
    SinkRequest,
    SourceRequest,
    StreamSink,
    StreamSource,
    StreamTable,
)
from ...streaming.records import read_record, write_record
from .. import datasource as api
from ..python_source import batches_of, check_class, read_partition, write_all
from ..refusals import value_error
from .datasource import ReadAllAvailable, SupportsTriggerAvailableNow


class PythonStream(StreamTable):
    def __init__(self, source: api.DataSource, schema: StructType) -> None:
        self.schema, self._source = schema, source
        self.identity = f"PythonMicroBatchStream[{source.name()}]"

    def describe(self) -> str:
        return self.identity

    def open(self, request: SourceRequest) -> StreamSource:
        source, schema = self._source, self.schema
        try:
            reader = source.streamReader(schema)
        except PySparkNotImplementedError:
            simple = source.simpleStreamReader(schema)
            check_class(
                simple, api.SimpleDataSourceStreamReader, f"{source.name()}.simpleStreamReader"
            )
            return _OnDriver(simple, schema, request)
        check_class(reader, api.DataSourceStreamReader, f"{source.name()}.streamReader")
        return _InTasks(reader, source.streamReader(schema), schema, request)


class _Source(StreamSource):
    def __init__(self, reader: Any, schema: StructType, request: SourceRequest) -> None:
        self._reader, self._schema, self._request = reader, schema, request
        self._gives_one = self._has_ended = self._takes_all = False
        # Recorded, since a first batch that is run again must start where it did.
        path = os.path.join(request.folder, "start")
        self._first = read_record(path)
        if self._first is None:
            self._first = self._stored(reader.initialOffset(), "initialOffset")
            filesystem(path).make_folders(request.folder)
            write_record(path, self._first)

    def stop_at_available(self, *, in_one_batch: bool) -> None:
        if isinstance(self._reader, SupportsTriggerAvailableNow) and not in_one_batch:
            self._reader.prepareForTriggerAvailableNow()
        else:
            self._gives_one = self._takes_all = True

    def latest_offset(self, start: Offset) -> Offset:
        if self._has_ended:
            return start
        self._has_ended = self._gives_one
        return self._end_after(self._copy(start))

    def commit(self, end: Offset) -> None:
        self._reader.commit(self._copy(end))

    def _end_after(self, start: Offset) -> Offset:
        raise NotImplementedError

    def _copy(self, offset: Offset) -> Offset:
        """An offset that the reader is free to change."""
        return json.loads(json.dumps(self._first if offset is None else offset))

    def _stored(self, offset: object, method: str) -> Offset:
        """An offset from the reader, as it will come back from the checkpoint."""
        check_class(offset, dict, f"{type(self._reader).__name__}.{method}")
        return self._copy(offset)


class _InTasks(_Source):
    """Tasks get a reader of their own, free of any connection that the driver's has opened."""

    def __init__(
        self, reader: Any, for_tasks: Any, schema: StructType, request: SourceRequest
    ) -> None:
        super().__init__(reader, schema, request)
        self._for_tasks = for_tasks
        self._takes_limit = bool(inspect.signature(reader.latestOffset).parameters)

    def _end_after(self, start: Offset) -> Offset:
        limit = ReadAllAvailable() if self._takes_all else self._reader.getDefaultReadLimit()
        arguments = (start, limit) if self._takes_limit else ()
        return self._stored(self._reader.latestOffset(*arguments), "latestOffset")

    def newest_offset(self) -> Offset:
        return self._reader.reportLatestOffset()

    def plan(self, start: Offset, end: Offset, context: Context) -> Plan:
        partitions = list(self._reader.partitions(self._copy(start), self._copy(end)))
        if not partitions:
            return no_rows(self._schema)
        inputs = self._request.engine.context.parallelize(partitions, len(partitions))
        read = functools.partial(read_partition, self._for_tasks, self._schema, context.zone)
        return rdd_plan(inputs.flatMap(read), self._schema)

    def close(self) -> None:
        self._reader.stop()


class _OnDriver(_Source):
    # The offsets of the last read, and its rows.
    _fetched: tuple[Offset, Offset, Any] | None = None

    def _end_after(self, start: Offset) -> Offset:
        rows, given = self._reader.read(self._copy(start))
        table, end = self._table(rows), self._stored(given, "read")
        if end == start and table.num_rows:
            raise value_error(
                "SIMPLE_STREAM_READER_OFFSET_DID_NOT_ADVANCE",
                f"{type(self._reader).__name__}.read gave rows, and the offset that it was given.",
            )
        self._fetched = start, end, table
        return end

    def plan(self, start: Offset, end: Offset, context: Context) -> Plan:
        between = self._copy(start), self._copy(end)
        if self._fetched and self._fetched[:2] == between:
            table = self._fetched[2]
        else:
            table = self._table(self._reader.readBetweenOffsets(*between))
        return table_plan(table, self._schema)

    def _table(self, rows: Iterable[Any]) -> Any:
        import pyarrow as pa

        from ..convert.arrow import engine_schema

        batches = batches_of(self._reader, rows, self._schema, self._request.context.zone)
        return pa.Table.from_batches(list(batches), engine_schema(self._schema))


class PythonSink(StreamSink):
    def __init__(self, source: api.DataSource, request: SinkRequest) -> None:
        self._source, self._request = source, request
        self.description = f"PythonTable[{source.name()}]"
        self._writer()

    def add_batch(self, batch_id: int, plan: Plan, context: Context) -> None:
        write_all(self._writer(), self._request.engine, plan, context, batch_id)

    def _writer(self) -> api.DataSourceStreamWriter:
        """One for each batch: what `commit` leaves in a writer may not be fit to send to tasks."""
        writer = self._source.streamWriter(self._request.schema, self._request.mode == "complete")
        check_class(writer, api.DataSourceStreamWriter, f"{self._source.name()}.streamWriter")
        return writer
