"""A stream of Kafka's topics. An offset has the next offset of each partition, as in Spark."""

import math
import os
import time

from ...catalyst.context import Context
from ...catalyst.plans import Plan
from ...catalyst.sources.kafka.fetching import report_loss
from ...catalyst.sources.kafka.offsets import (
    EARLIEST,
    LATEST,
    Offsets,
    bound_of,
    from_json,
    names,
    to_json,
)
from ...catalyst.sources.kafka.reading import Topics
from ...catalyst.sources.kafka.settings import invalid
from ...catalyst.sources.options import duration_s, positive_number
from ...catalyst.sources.providers import ReadRequest
from ...storage.filesystems import filesystem
from ..protocols import Offset, SourceRequest, StreamSource, StreamTable
from ..records import read_record, write_record

_MAX_DELAY_S = 15 * 60


def stream_table(format_name: str, request: ReadRequest) -> StreamTable:
    """The stream of the format kafka."""
    return _KafkaTable(request)


class _KafkaTable(StreamTable):
    # Offsets name their topics, so a restart may add some.
    identity = "KafkaV2"

    def __init__(self, request: ReadRequest) -> None:
        options = request.options
        if ending := [name for name in options if name.startswith("ending")]:
            raise invalid(f"A stream has no end, so it cannot take the option {ending[0]}.")
        self.topics = Topics(request)
        self.schema = self.topics.schema
        self.start = bound_of(options, "starting", LATEST)
        self.most = positive_number(options, "maxOffsetsPerTrigger")
        self.least = positive_number(options, "minOffsetsPerTrigger") or 0
        if self.most and self.least > self.most:
            raise invalid("minOffsetsPerTrigger must not be above maxOffsetsPerTrigger.")
        delay_s = duration_s(options, "maxTriggerDelay")
        self.max_delay_s = _MAX_DELAY_S if delay_s is None else delay_s

    def describe(self) -> str:
        return f"KafkaV2[{self.topics.subscription.description}]"

    def open(self, request: SourceRequest) -> StreamSource:
        return _KafkaSource(self, request.folder)


class _KafkaSource(StreamSource):
    def __init__(self, table: _KafkaTable, folder: str) -> None:
        self._table, self._most, self._least = table, table.most, table.least
        self._reader = table.topics.offset_reader()
        self._newest: Offsets | None = None
        self._is_end_fixed = False
        self._last_batch_s = time.monotonic()
        try:
            self._first = self._first_offsets(folder)
        except BaseException:
            self.close()
            raise

    def _first_offsets(self, folder: str) -> Offsets:
        """They are recorded, since `latest` would mean a later place to the next run."""
        path = os.path.join(folder, "start")
        if (recorded := read_record(path)) is not None:
            return from_json(recorded)
        first = self._reader.resolve(self._table.start, self._reader.partitions(must_exist=True))
        filesystem(folder).make_folders(folder)
        write_record(path, to_json(first))
        return first

    def stop_at_available(self, *, in_one_batch: bool) -> None:
        self._ends()
        self._is_end_fixed, self._least = True, 0
        if in_one_batch:
            self._most = None

    def latest_offset(self, start: Offset) -> Offset:
        begins, ends = self._offsets(start), self._ends()
        if start is not None and ends == begins:
            return start
        self._check(begins, ends)
        waiting = sum(max(end - begins.get(key, 0), 0) for key, end in ends.items())
        is_early = time.monotonic() - self._last_batch_s < self._table.max_delay_s
        if waiting < self._least and is_early:
            return start
        self._last_batch_s = time.monotonic()
        if self._most and waiting > self._most:
            # What Kafka no longer has must not use up the limit.
            lows = self._reader.at(ends, EARLIEST)
            ends = _limited({k: max(begins.get(k, 0), lows[k]) for k in ends}, ends, self._most)
        return to_json(ends)

    def newest_offset(self) -> Offset:
        return None if self._newest is None else to_json(self._newest)

    def plan(self, start: Offset, end: Offset, context: Context) -> Plan:
        return self._table.topics.rows(self._offsets(start), from_json(end))

    def close(self) -> None:
        self._reader.close()

    def _offsets(self, offset: Offset) -> Offsets:
        return self._first if offset is None else from_json(offset)

    def _ends(self) -> Offsets:
        if self._newest is None or not self._is_end_fixed:
            self._newest = self._reader.at(self._reader.partitions(must_exist=False), LATEST)
        return self._newest

    def _check(self, begins: Offsets, ends: Offsets) -> None:
        fails = self._table.topics.fails_on_loss
        if gone := begins.keys() - ends.keys():
            report_loss(f"the partitions {names(gone)} are gone", fails=fails)
        if back := [key for key, end in ends.items() if end < begins.get(key, 0)]:
            report_loss(f"{names(back)} now end before the offsets that are due", fails=fails)


def _limited(begins: Offsets, ends: Offsets, most: int) -> Offsets:
    """Each partition's share of a limit follows its backlog, and is at least one row."""
    sizes = {key: max(end - begins[key], 0) for key, end in ends.items()}
    total = max(sum(sizes.values()), 1)
    return {
        key: min(end, begins[key] + max(math.floor(most * (sizes[key] / total)), 1))
        for key, end in ends.items()
    }
