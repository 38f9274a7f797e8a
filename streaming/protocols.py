"""What a stream's sources and sinks must offer, and the tables that find them by format.

A query calls its sources and its sink from one thread. For each batch it asks the sources for their
latest offsets, records those, runs the plan between the last offsets and these, hands the result to
the sink, and records a commit. After a crash it runs the last recorded batch again.
"""

import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from ..catalyst.context import Context
from ..catalyst.errors import analysis_error, suggestion
from ..catalyst.expressions import Alias
from ..catalyst.plans import Plan, Project, Scan
from ..catalyst.sources.providers import FILE_FORMATS, ReadRequest
from ..catalyst.sources.source import Read, Readable, parts_of
from ..catalyst.types import StructType

if TYPE_CHECKING:
    from ..catalyst.execution.engine import Engine
    from ..catalyst.physical.exchanges import Exchanges

# A place in a stream: any JSON value that comes back equal from its text. None is before the start.
Offset = Any

# Each module of `sources` has `stream_table(format_name, request: ReadRequest) -> StreamTable`.
_SOURCES = {
    **dict.fromkeys(FILE_FORMATS, "files"),
    "kafka": "kafka",
    "rate": "rate",
    "rate-micro-batch": "rate",
    "socket": "socket",
}
# Each module of `sinks` has `stream_sink(format_name, request: SinkRequest) -> StreamSink`.
_SINKS = {
    **dict.fromkeys(FILE_FORMATS, "files"),
    "console": "console",
    "kafka": "kafka",
    "memory": "memory",
    "noop": "noop",
}


class StreamSource:
    """One run's reader of a stream."""

    def latest_offset(self, start: Offset) -> Offset:
        """Where the batch after `start` ends, within the rate limit. `start` if nothing is new.

        All that `plan` needs to give the same rows after a crash is durable when this returns.
        """
        raise NotImplementedError

    def plan(self, start: Offset, end: Offset, context: Context) -> Plan:
        """The rows after `start` and up to `end`, which differ, with the table's columns."""
        raise NotImplementedError

    def row_count(self, start: Offset, end: Offset) -> int | None:
        """The number of rows that `plan` gave, if that is known without reading them."""
        return None

    def stop_at_available(self, *, in_one_batch: bool) -> None:
        """Give no offset past what exists now: under the rate limit, or `in_one_batch`."""
        raise NotImplementedError

    def newest_offset(self) -> Offset:
        """The end of the stream when it was last looked at, if known. For progress reports."""
        return None

    def commit(self, end: Offset) -> None:
        """No row up to `end` will be asked for again. A restart may repeat the call."""

    def close(self) -> None:
        """End its threads and connections."""


class SourceRequest(NamedTuple):
    engine: "Engine"
    context: Context
    # The source's own folder in the checkpoint, as a resolved path. It may not exist yet.
    folder: str


class StreamTable(Readable):
    """What `readStream.load` scans. Each query that is started on it opens a source of its own."""

    # What a restart must not change: the kind of source, and what its offsets refer to. No secret.
    identity: str

    def open(self, request: SourceRequest) -> StreamSource:
        """A reader for one run of a query."""
        raise NotImplementedError

    def check_can_run(self) -> None:
        raise batch_refusal()

    def row_count(self, scan: Scan) -> float:
        return 1.0

    def read(self, scan: Scan, exchanges: "Exchanges") -> Read:
        assert not exchanges.run
        return Read(exchanges.stages.context.range(1, numSlices=1), 1.0)  # For `explain`.


class StreamSink:
    """Where a run's output goes."""

    # For progress reports.
    description: str

    def add_batch(self, batch_id: int, plan: Plan, context: Context) -> int | None:
        """Write a batch. An id that was written before may come again, with the same rows.

        Gives the number of rows, if that is known.
        """
        raise NotImplementedError

    def close(self) -> None:
        """End its threads and connections."""


class SinkRequest(NamedTuple):
    """The names of the options are in lower case. Those of the query itself have been taken out."""

    engine: "Engine"
    context: Context
    schema: StructType
    # append, update or complete
    mode: str
    path: str | None
    partition_by: Sequence[str]
    options: Mapping[str, str]
    # The same in each run from one checkpoint.
    query_id: str
    name: str | None
    # Makes a temporary view of a plan, in the session that started the query.
    create_view: Callable[[str, Plan], None]


def batch_refusal() -> Exception:
    """The error for an action on a stream."""
    message = "Queries with streaming sources must be executed with writeStream.start()."
    return analysis_error("_LEGACY_ERROR_TEMP_3102", message)


def stream_scans(plan: Plan) -> list[Scan]:
    """The scans of streams in a plan, from left to right."""
    return [
        part
        for part in parts_of(plan)
        if isinstance(part, Scan) and isinstance(part.source, StreamTable)
    ]


def is_streaming(plan: Plan) -> bool:
    """Whether a plan reads a stream."""
    return plan.memo("is_streaming", lambda: bool(stream_scans(plan)))


def in_place_of(scan: Scan, rows: Plan) -> Plan:
    """Some rows of a scan's table, as the columns of the scan."""
    taken = [rows.output[position] for position in scan.positions]
    return Project(tuple(map(Alias, taken, scan.output)), rows)


def stream_table(format_name: str, request: ReadRequest) -> StreamTable:
    """The stream that a format and its options name."""
    name = format_name.lower()
    if registered := _registered(request.engine, name):
        return cast(StreamTable, registered.stream_table(request))
    return cast(StreamTable, _module("sources", _SOURCES, name).stream_table(name, request))


def stream_sink(format_name: str, request: SinkRequest) -> StreamSink:
    """The sink that a format and its options name."""
    name = format_name.lower()
    if registered := _registered(request.engine, name):
        return cast(StreamSink, registered.stream_sink(request))
    return cast(StreamSink, _module("sinks", _SINKS, name).stream_sink(name, request))


def _registered(engine: "Engine", name: str) -> Any:
    """The provider of a data source that the user has written in Python."""
    return engine.providers.get(name)


def _module(package: str, modules: Mapping[str, str], name: str) -> Any:
    if name not in modules:
        message = f"`{name}` is not among minispark's {package} of streams."
        raise analysis_error("DATA_SOURCE_NOT_FOUND", message + suggestion(name, modules))
    return importlib.import_module(f"{__package__}.{package}.{modules[name]}")
