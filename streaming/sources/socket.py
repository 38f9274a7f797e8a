"""The lines that a TCP server sends. Nothing can be read twice, so a restart loses what was due."""

import contextlib
import socket
import threading
import time
import uuid

from ...actors.logs import job_log
from ...catalyst import types as t
from ...catalyst.context import Context
from ...catalyst.errors import analysis_error
from ...catalyst.plans import Plan
from ...catalyst.sources.arrow import table_plan
from ...catalyst.sources.options import bad_option, check_options, flag, whole_number
from ...catalyst.sources.providers import ReadRequest
from ...catalyst.sources.source import no_rows
from ...configs.units import MIB
from ...errors import SparkException
from ..protocols import Offset, SourceRequest, StreamSource, StreamTable

_CONNECT_S = 30
# With this much waiting for a batch, the server is made to wait. No line can be longer.
_MAX_HELD_BYTES = 64 * MIB
_BYTES_BESIDE_A_LINE = 128


def stream_table(format_name: str, request: ReadRequest) -> StreamTable:
    """The stream of the format socket."""
    return _SocketTable(request)


class _SocketTable(StreamTable):
    def __init__(self, request: ReadRequest) -> None:
        options = request.options
        check_options("socket", options, ("host", "port", "includetimestamp", "numpartitions"))
        if request.schema is not None:
            message = "The source socket has its own columns, and takes no schema."
            raise analysis_error("_LEGACY_ERROR_TEMP_2242", message)
        for name in ("host", "port"):
            if not options.get(name):
                message = f'Set a {name} to read from with option("{name}", ...).'
                raise analysis_error("_LEGACY_ERROR_TEMP_1136", message)
        self.host, self.port = options["host"], whole_number(options, "port", 0)
        if not 0 < self.port < 2**16:
            raise bad_option("port", options["port"], "from 1 to 65535")
        fields = [t.StructField("value", t.STRING), t.StructField("timestamp", t.TIMESTAMP)]
        self.schema = t.StructType(fields if flag(options, "includeTimestamp") else fields[:1])
        self.identity = f"TextSocketV2[host: {self.host}, port: {self.port}]"

    def describe(self) -> str:
        return self.identity

    def open(self, request: SourceRequest) -> StreamSource:
        return _SocketSource(self)


class _SocketSource(StreamSource):
    """An offset counts the lines of one connection."""

    def __init__(self, table: _SocketTable) -> None:
        self._table, self._id = table, uuid.uuid4().hex
        try:
            self._socket = socket.create_connection((table.host, table.port), _CONNECT_S)
        except OSError as error:
            raise SparkException(f"Cannot connect to {table.host}:{table.port}: {error}.") from None
        self._socket.settimeout(None)
        # The lines that are not committed, each with its time, and how many came before them.
        self._lines: list[tuple[bytes, int]] = []
        self._dropped = self._held_bytes = 0
        self._last: int | None = None
        self._failure: str | None = None
        self._is_closed = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._receive, name=table.identity, daemon=True)
        self._thread.start()

    def latest_offset(self, start: Offset) -> Offset:
        with self._changed:
            count = self._dropped + len(self._lines) if self._last is None else self._last
            if count > self._number(start):
                return {"connection": self._id, "lines": count}
            if self._failure:
                raise SparkException(f"Cannot read {self._table.identity}: {self._failure}.")
        return start

    def stop_at_available(self, *, in_one_batch: bool) -> None:
        with self._changed:
            self._last = self._dropped + len(self._lines)

    def plan(self, start: Offset, end: Offset, context: Context) -> Plan:
        import pyarrow as pa

        from ...catalyst.execution.layout import arrow_schema

        schema = self._table.schema
        with self._changed:
            first, last = (self._number(each) - self._dropped for each in (start, end))
            lines = self._lines[first:last]
        if not lines:
            job_log.warning(
                "The lines of an unfinished batch of %s are lost.", self._table.identity
            )
            return no_rows(schema)
        columns = [[line.decode(errors="replace") for line, _ in lines], [at for _, at in lines]]
        layout = arrow_schema([field.dataType for field in schema])
        return table_plan(pa.table(columns[: len(schema)], schema=layout), schema)

    def row_count(self, start: Offset, end: Offset) -> int:
        return self._number(end) - self._number(start)

    def commit(self, end: Offset) -> None:
        with self._changed:
            count = max(self._number(end) - self._dropped, 0)
            self._held_bytes -= sum(_weight(line) for line, _ in self._lines[:count])
            del self._lines[:count]
            self._dropped += count
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._socket.close()

    def _number(self, offset: Offset) -> int:
        return int(offset["lines"]) if offset and offset["connection"] == self._id else 0

    def _receive(self) -> None:
        try:
            with self._socket.makefile("rb") as stream:
                while not self._is_closed and (line := stream.readline(_MAX_HELD_BYTES + 1)):
                    if len(line) > _MAX_HELD_BYTES:
                        raise OSError(f"a line is longer than {_MAX_HELD_BYTES // MIB} MiB")
                    self._hold(line.removesuffix(b"\n").removesuffix(b"\r"))
        except OSError as error:
            self._failure = str(error)
        else:
            if not self._is_closed:
                job_log.warning("The server of %s has closed the stream.", self._table.identity)

    def _hold(self, line: bytes) -> None:
        with self._changed:
            self._lines.append((line, time.time_ns() // 10**6 * 1000))
            self._held_bytes += _weight(line)
            self._changed.wait_for(lambda: self._held_bytes < _MAX_HELD_BYTES or self._is_closed)


def _weight(line: bytes) -> int:
    return len(line) + _BYTES_BESIDE_A_LINE
