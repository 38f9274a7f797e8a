"""`df.writeStream`."""

from __future__ import annotations

import functools
import os
import uuid
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

from ...api.files.paths import resolve_path
from ...catalyst import types as t
from ...catalyst.errors import IllegalArgumentException, ParseException, analysis_error
from ...catalyst.parser.intervals import interval_of_text
from ...catalyst.plans import Plan
from ...configs.sql_table import CHECKPOINT_LOCATION, DEFAULT_FORMAT
from ...streaming.batches import Definition
from ...streaming.checkpoint import Checkpoint
from ...streaming.protocols import SinkRequest, StreamSink, stream_sink
from ...streaming.run import Run
from ...streaming.triggers import Trigger, Until
from ..column import flattened
from ..io.options import FormatAndOptions, Path
from ..io.writer import Names
from ..refusals import lacking, refused, value_error, wrong_type
from .foreach import ForeachBatchSink, ForeachSink, checked_writer
from .query import StreamingQuery

if TYPE_CHECKING:
    from ..dataframe import DataFrame

OpenSink = Callable[[SinkRequest], StreamSink]
_MODES = ("append", "update", "complete")
# These get a temporary checkpoint if they are given none.
_WITHOUT_PROMISE = ("console", "foreach", "foreachBatch", "memory", "noop")


class DataStreamWriter(FormatAndOptions):
    """Starts a query that writes a stream's rows as they come."""

    def __init__(self, df: DataFrame) -> None:
        super().__init__(df.sparkSession)
        self._frame = df
        self._mode = "append"
        self._partition_by: Sequence[str] = ()
        self._trigger = Trigger()
        # By the names of their formats, the sinks that call a user's code.
        self._own_sinks: dict[str, OpenSink] = {}

    def outputMode(self, outputMode: str) -> Self:
        """Write the rows that are final (append), that have changed (update), or all (complete)."""
        if _not_empty("outputMode", outputMode).lower() not in _MODES:
            message = f"{outputMode!r} is not one of {', '.join(_MODES)}."
            raise IllegalArgumentException("STREAMING_OUTPUT_MODE.INVALID", message)
        self._mode = outputMode.lower()
        return self

    def partitionBy(self, *cols: str | list[str]) -> Self:
        """Put the rows in a subfolder for each value of some columns."""
        self._partition_by = flattened(cols)
        return self

    clusterBy = refused("clusterBy", "clustered tables as the sinks of streams")

    def queryName(self, queryName: str) -> Self:
        """Name the query. No two running queries of a session have one name."""
        return self.option("queryName", _not_empty("queryName", queryName))

    def trigger(
        self,
        *,
        processingTime: str | None = None,
        once: bool | None = None,
        continuous: str | None = None,
        availableNow: bool | None = None,
        realTime: str | None = None,
    ) -> Self:
        """Run a batch at an interval; or process what is there now, in one batch or in several."""
        given = [processingTime, once, continuous, availableNow, realTime]
        if sum(each is not None for each in given) != 1:
            raise value_error("ONLY_ALLOW_SINGLE_TRIGGER", "Give exactly one kind of trigger.")
        if continuous is not None or realTime is not None:
            raise lacking("continuous and real-time triggers. Use processingTime")
        if processingTime is not None:
            self._trigger = Trigger(interval_s=_seconds(processingTime))
        elif once is True or availableNow is True:
            self._trigger = Trigger(Until.ONE_BATCH if once else Until.CAUGHT_UP)
        else:
            raise value_error("VALUE_NOT_ALLOWED", "`once` and `availableNow` can only be True.")
        return self

    def foreach(self, f: Any) -> Self:
        """In tasks, give each row to a function, or to an object's `process`.

        The object may also have `open(partition_id, epoch_id)` and `close(error)`.
        """
        self._own_sinks["foreach"] = functools.partial(ForeachSink, checked_writer(f))
        return self.format("foreach")

    def foreachBatch(self, func: Callable[[DataFrame, int], object]) -> Self:
        """On the driver, call a function with each batch's rows and its id."""
        if not callable(func):
            raise wrong_type("func", "a function", func)
        self._own_sinks["foreachBatch"] = functools.partial(ForeachBatchSink, self._session, func)
        return self.format("foreachBatch")

    def start(
        self,
        path: Path | None = None,
        format: str | None = None,
        outputMode: str | None = None,
        partitionBy: Names = None,
        queryName: str | None = None,
        **options: Any,
    ) -> StreamingQuery:
        """Start the query, or continue it from its checkpoint."""
        self._choose(format, outputMode, partitionBy, queryName).options(**options)
        name = self._format or self._session._context().settings[DEFAULT_FORMAT]
        if name in self._own_sinks and self._partition_by:
            message = f"'{name}' does not support partitioning."
            raise analysis_error("_LEGACY_ERROR_TEMP_1197", message)
        open_sink = self._own_sinks.get(name) or functools.partial(stream_sink, name)
        kind = name if name in self._own_sinks else name.lower()
        return self._start(path, kind, open_sink)

    def toTable(
        self,
        tableName: str,
        format: str | None = None,
        outputMode: str | None = None,
        partitionBy: Names = None,
        queryName: str | None = None,
        **options: Any,
    ) -> StreamingQuery:
        """Start a query that appends to a table, which is made if it does not exist."""
        from .tables import TableSink

        self._choose(format, outputMode, partitionBy, queryName).options(**options)
        open_sink = functools.partial(TableSink, self._session, tableName, self._format)
        return self._start(None, "table", open_sink)

    def _choose(
        self, format: str | None, mode: str | None, partition_by: Names, name: str | None
    ) -> Self:
        self._format = format or self._format
        if mode is not None:
            self.outputMode(mode)
        if partition_by is not None:
            self.partitionBy(partition_by)
        return self if name is None else self.queryName(name)

    def _start(self, path: Path | None, kind: str, open_sink: OpenSink) -> StreamingQuery:
        session, context, mode = self._session, self._session._context(), self._mode
        plan = self._frame._plan
        paths, options = self._paths_and_options([] if path is None else [path])
        name = options.pop("queryname", None)
        location = options.pop("checkpointlocation", None)
        if location is None and (root := context.settings.get(CHECKPOINT_LOCATION)):
            location = os.path.join(root, _folder_name(name or str(uuid.uuid4())))
        if location is None and kind not in _WITHOUT_PROMISE:
            raise analysis_error(
                "_LEGACY_ERROR_TEMP_1298",
                'checkpointLocation must be specified either through option("checkpointLocation", '
                f'...) or SparkSession.conf.set("{CHECKPOINT_LOCATION.name}", ...).',
            )

        def create_view(view: str, rows: Plan) -> None:
            session._views.add((view,), rows, replace=True)

        def sink_of(checkpoint: Checkpoint) -> StreamSink:
            if kind == "memory" and mode != "complete" and checkpoint.batch:
                raise analysis_error(
                    "_LEGACY_ERROR_TEMP_1299",
                    "This query does not support recovering from checkpoint location: the memory "
                    f"sink has lost its earlier rows. Delete {checkpoint.folder} to start over.",
                )
            target, columns = next(iter(paths), None), list(self._partition_by)
            request = SinkRequest(
                session._engine,
                context,
                plan.schema,
                mode,
                target,
                columns,
                options,
                checkpoint.id,
                name,
                create_view,
            )
            return open_sink(request)

        # The driver's scratch folder goes with the driver, however that ends.
        scratch = os.path.join(session.sparkContext._session.driver.folder, f"query-{uuid.uuid4()}")
        folder = scratch if location is None else resolve_path(location)
        query = Definition(session._engine, context, plan, mode, folder, sink_of)
        prepare = functools.partial(Run, query, name, self._trigger, is_temporary=location is None)
        return session.streams._start(name, prepare)


def _folder_name(name: str) -> str:
    """Whatever a query is called, its checkpoint is one folder inside the root."""
    return quote(name, safe="").replace(".", "%2E")


def _not_empty(parameter: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        message = f"`{parameter}` must be text that is not empty, not {value!r}."
        raise value_error("VALUE_NOT_NON_EMPTY_STR", message)
    return value


def _seconds(text: str) -> float:
    try:
        interval = interval_of_text(_not_empty("processingTime", text))
    except ParseException as error:
        raise IllegalArgumentException("INVALID_INTERVAL_FORMAT", error.message) from None
    if not isinstance(interval.type, t.DayTimeIntervalType) or interval.value < 0:
        message = f"The interval of a trigger cannot be negative, or in months or years: {text}"
        raise IllegalArgumentException("INVALID_INTERVAL_FORMAT", message)
    return float(interval.value / 1e6)
