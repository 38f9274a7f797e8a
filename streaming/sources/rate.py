"""Streams of counted rows, for trying things out: so many a second, or so many a batch."""

import os
import time

from ...catalyst import plans
from ...catalyst import types as t
from ...catalyst.context import Context
from ...catalyst.errors import analysis_error
from ...catalyst.expressions import Call, alias, new_column
from ...catalyst.sources.options import (
    Options,
    bad_option,
    check_options,
    duration_s,
    positive_number,
    whole_number,
)
from ...catalyst.sources.providers import ReadRequest
from ...storage.filesystems import filesystem
from ..protocols import Offset, SourceRequest, StreamSource, StreamTable
from ..records import damaged, read_record, write_record

_SCHEMA = t.StructType([t.StructField("timestamp", t.TIMESTAMP), t.StructField("value", t.LONG)])


def stream_table(format_name: str, request: ReadRequest) -> StreamTable:
    """The stream of the format rate or rate-micro-batch."""
    if request.schema is not None:
        message = f"The source {format_name} has its own columns, and takes no schema."
        raise analysis_error("_LEGACY_ERROR_TEMP_2242", message)
    return (_BySecond if format_name == "rate" else _ByBatch)(request.options)


class _Counted(StreamTable):
    schema = _SCHEMA

    def __init__(self, options: Options) -> None:
        self._partitions = positive_number(options, "numPartitions")

    def describe(self) -> str:
        return self.identity

    def rows(self, values: range, first_ms: int, span_ms: int) -> plans.Plan:
        """Some values, with times that are spread evenly over a span."""
        value = new_column("value", t.LONG, False)
        step = span_ms / max(len(values), 1)
        since = f"CAST(floor(({{0}} - {values.start}) * CAST({step!r} AS DOUBLE) + 0.5) AS BIGINT)"
        sql = f"make_timestamptz(({first_ms} + {since}) * 1000)"
        moment = alias(Call("rate_time", (value,), t.TIMESTAMP, False, sql), "timestamp")
        return plans.Project((moment, value), plans.Range((value,), values, self._partitions))


class _BySecond(_Counted):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        check_options("rate", options, ("rowspersecond", "rampuptime", "numpartitions"))
        self._rate = positive_number(options, "rowsPerSecond") or 1
        self._ramp_s = int(duration_s(options, "rampUpTime", "s") or 0)
        # Offsets are seconds, so with another speed they would mean other values.
        self.identity = (
            f"RateStreamV2[rowsPerSecond={self._rate}, rampUpTimeSeconds={self._ramp_s}]"
        )

    def open(self, request: SourceRequest) -> StreamSource:
        return _Seconds(self, request.folder)

    def value_at(self, second: int) -> int:
        """The rows of the first seconds. The speed rises in equal steps until the ramp ends."""
        rising = min(second, self._ramp_s)
        step = self._rate // (self._ramp_s + 1)
        return step * rising * (rising + 1) // 2 + (second - rising) * self._rate


class _Seconds(StreamSource):
    def __init__(self, table: _BySecond, folder: str) -> None:
        self._table, self._path = table, os.path.join(folder, "start")
        self._began_ms: int | None = read_record(self._path)
        self._last: int | None = None

    def latest_offset(self, start: Offset) -> Offset:
        if self._began_ms is None and start is None:
            self._began_ms = time.time_ns() // 10**6
            filesystem(self._path).make_folders(os.path.dirname(self._path))
            write_record(self._path, self._began_ms)
        now = self._seconds() if self._last is None else self._last
        return max(now, start or 0)

    def stop_at_available(self, *, in_one_batch: bool) -> None:
        self._last = 0 if self._began_ms is None else self._seconds()

    def plan(self, start: Offset, end: Offset, context: Context) -> plans.Plan:
        first = start or 0
        first_ms, span_ms = self._start_ms() + first * 1000, (end - first) * 1000
        return self._table.rows(self._values(start, end), first_ms, span_ms)

    def row_count(self, start: Offset, end: Offset) -> int:
        return len(self._values(start, end))

    def _values(self, start: Offset, end: Offset) -> range:
        return range(self._table.value_at(start or 0), self._table.value_at(end))

    def _seconds(self) -> int:
        return (time.time_ns() // 10**6 - self._start_ms()) // 1000

    def _start_ms(self) -> int:
        if self._began_ms is None:
            raise damaged(self._path, "is missing, so the times of the rows are not known")
        return self._began_ms


class _ByBatch(_Counted):
    identity = "RatePerMicroBatchStream"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        known = ("rowsperbatch", "numpartitions", "starttimestamp", "advancemillisperbatch")
        check_options("rate-micro-batch", options, known)
        if (rows := positive_number(options, "rowsPerBatch")) is None:
            raise bad_option("rowsPerBatch", "", "a positive whole number")
        self.batch_rows = rows
        self.first = {"offset": 0, "timestamp": _not_negative(options, "startTimestamp", 0)}
        self.advance_ms = _not_negative(options, "advanceMillisPerBatch", 1000)

    def open(self, request: SourceRequest) -> StreamSource:
        return _Batches(self)


class _Batches(StreamSource):
    def __init__(self, table: _ByBatch) -> None:
        self._table = table
        self._gives_one = self._has_ended = False

    def latest_offset(self, start: Offset) -> Offset:
        if self._has_ended:
            return start
        self._has_ended, table = self._gives_one, self._table
        last = start or table.first
        return {
            "offset": last["offset"] + table.batch_rows,
            "timestamp": last["timestamp"] + table.advance_ms,
        }

    def stop_at_available(self, *, in_one_batch: bool) -> None:
        self._gives_one = True

    def plan(self, start: Offset, end: Offset, context: Context) -> plans.Plan:
        last = start or self._table.first
        return self._table.rows(range(last["offset"], end["offset"]), last["timestamp"], 0)

    def row_count(self, start: Offset, end: Offset) -> int:
        return int(end["offset"] - (start or self._table.first)["offset"])


def _not_negative(options: Options, name: str, default: int) -> int:
    if (number := whole_number(options, name, default)) < 0:
        raise bad_option(name, str(number), "zero or more")
    return number
