"""The sink that keeps its rows on the driver, as a view with the query's name."""

import threading
from typing import TYPE_CHECKING, Any

from ...catalyst.context import Context
from ...catalyst.errors import analysis_error
from ...catalyst.plans import Plan
from ...catalyst.sources.arrow import table_plan
from ...catalyst.sources.source import Changing, no_rows, scan_of
from ...catalyst.types import StructType
from ..protocols import SinkRequest, StreamSink

if TYPE_CHECKING:
    from ...catalyst.execution.engine import Engine


def stream_sink(format_name: str, request: SinkRequest) -> StreamSink:
    """The sink of the format memory."""
    if not request.name:
        message = "queryName must be specified for memory sink."
        raise analysis_error("_LEGACY_ERROR_TEMP_1290", message)
    table = _MemoryTable(request.schema)
    request.create_view(request.name, scan_of(table))
    return _MemorySink(request, table)


class _MemoryTable(Changing):
    def __init__(self, schema: StructType) -> None:
        self.schema = schema
        self._parts: list[Any] = []
        self._plan: Plan | None = no_rows(schema)
        self._changes = 0
        self._lock = threading.Lock()

    def describe(self) -> str:
        return "MemoryPlan"

    def version(self) -> object:
        return self._changes

    def current(self, engine: "Engine", context: Context) -> Plan:
        import pyarrow as pa

        with self._lock:
            if self._plan is None:
                self._parts = [pa.concat_tables(self._parts).combine_chunks()]
                self._plan = table_plan(self._parts[0], self.schema)
            return self._plan

    def add(self, rows: Any, *, replace: bool) -> None:
        with self._lock:
            if replace:
                self._parts.clear()
            elif not rows.num_rows:
                return
            self._parts.append(rows)
            self._plan, self._changes = None, self._changes + 1


class _MemorySink(StreamSink):
    description = "MemorySink"

    def __init__(self, request: SinkRequest, table: _MemoryTable) -> None:
        self._engine, self._table = request.engine, table
        self._replaces = request.mode == "complete"

    def add_batch(self, batch_id: int, plan: Plan, context: Context) -> int:
        rows = self._engine.collect(plan, context)
        self._table.add(rows, replace=self._replaces)
        return int(rows.num_rows)
