"""The plan of some ranges of offsets, and the batch read that is made of one."""

import contextlib
import functools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ....api.engine.recipes import share
from ... import types as t
from ...context import Context
from ...plans import Plan, Scan
from ..options import bad_option, flag, positive_number
from ..providers import ReadRequest
from ..source import Changing, Read, Readable, no_rows, scan_of
from .clients import Cluster
from .fetching import COLUMNS, Fetcher, OffsetRange, report_loss
from .offsets import EARLIEST, LATEST, Bound, OffsetReader, Offsets, Subscription, bound_of
from .settings import invalid, note_unknown

if TYPE_CHECKING:
    from ...execution.engine import Engine
    from ...physical.exchanges import Exchanges

_OPTIONS = {
    *("subscribe", "subscribepattern", "assign", "failondataloss", "includeheaders"),
    *("startingoffsets", "startingtimestamp", "startingoffsetsbytimestamp"),
    *("endingoffsets", "endingtimestamp", "endingoffsetsbytimestamp"),
    *("startingoffsetsbytimestampstrategy", "minpartitions", "maxrecordsperpartition"),
    *("maxoffsetspertrigger", "minoffsetspertrigger", "maxtriggerdelay", "groupidprefix"),
    *("kafkaconsumer.polltimeoutms", "fetchoffset.numretries", "fetchoffset.retryintervalms"),
}
_ASSUMED_ROW_BYTES = 256


class Topics:
    """The options that batch reads and streams share, checked."""

    def __init__(self, request: ReadRequest) -> None:
        self._options = options = request.options
        if request.schema is not None or request.paths:
            raise invalid("Kafka has a fixed schema and takes no path. Use the option subscribe.")
        note_unknown(options, _OPTIONS)
        self.subscription = Subscription(options)
        self.fails_on_loss = flag(options, "failOnDataLoss", True)
        columns = COLUMNS if flag(options, "includeHeaders") else COLUMNS[:-1]
        self.schema = t.StructType([t.StructField(name, kind) for name, kind, _ in columns])
        self._cluster = Cluster("Consumer", options)
        patience_ms = positive_number(options, "kafkaConsumer.pollTimeoutMs") or 120_000
        self._fetcher = Fetcher(self._cluster, self.fails_on_loss, patience_ms / 1000)
        self._min_tasks = positive_number(options, "minPartitions") or 0
        self._max_rows = positive_number(options, "maxRecordsPerPartition") or math.inf

    def offset_reader(self) -> OffsetReader:
        """A new connection, which is the caller's to close."""
        return OffsetReader(self._cluster, self.subscription, self._options)

    def rows(self, start: Offsets, end: Offsets) -> Plan:
        """The rows between some offsets. A partition without a start is new, and begins at 0."""
        ranges = [OffsetRange(*key, start.get(key, 0), last) for key, last in sorted(end.items())]
        ranges = [each for each in ranges if each.start < each.end]
        if not ranges:
            return no_rows(self.schema)
        total = sum(each.end - each.start for each in ranges)
        tasks = self._min_tasks if self._min_tasks > len(ranges) else 0
        pieces = []
        for whole in ranges:
            size = whole.end - whole.start
            count = max(math.ceil(tasks * size / total), math.ceil(size / self._max_rows), 1)
            for first, last in (share(size, min(count, size), n) for n in range(min(count, size))):
                pieces.append(whole._replace(start=whole.start + first, end=whole.start + last))
        return scan_of(_Ranges(self, self._fetcher, pieces, total))


class _Ranges(Readable):
    is_stored = False

    def __init__(
        self, topics: Topics, fetcher: Fetcher, ranges: Sequence[OffsetRange], rows: int
    ) -> None:
        self.schema, self._name = topics.schema, topics.subscription.description
        self._fetcher, self._ranges, self._rows = fetcher, ranges, rows

    def describe(self) -> str:
        return f"KafkaScan {self._name}"

    def row_count(self, scan: Scan) -> float:
        return float(self._rows)

    def read(self, scan: Scan, exchanges: "Exchanges") -> Read:
        ranges = exchanges.stages.context.parallelize(self._ranges, len(self._ranges))
        batches = ranges.flatMap(functools.partial(self._fetcher.batches, scan.positions))
        return Read(batches, self._rows * _ASSUMED_ROW_BYTES, repeatable=False, is_one_core=True)


def read_topics(request: ReadRequest) -> Plan:
    """The plan of a batch read. Each action finds the offsets anew."""
    return scan_of(_BatchTable(request))


class _BatchTable(Changing):
    is_stored = False

    def __init__(self, request: ReadRequest) -> None:
        self._topics = Topics(request)
        self.schema = self._topics.schema
        self._start = _not_at(bound_of(request.options, "starting", EARLIEST), LATEST, "latest")
        self._end = _not_at(bound_of(request.options, "ending", LATEST), EARLIEST, "earliest")

    def describe(self) -> str:
        return f"KafkaRelation({self._topics.subscription.description})"

    def version(self) -> object:
        return None  # As in Spark, a cache keeps the rows that it has.

    def current(self, engine: "Engine", context: Context) -> Plan:
        with contextlib.closing(self._topics.offset_reader()) as reader:
            partitions = reader.partitions(must_exist=True)
            start, end = (reader.resolve(each, partitions) for each in (self._start, self._end))
        for (topic, number), first in start.items():
            if first > (last := end[topic, number]):
                what = f"{topic}-{number} is to start at offset {first}, past its end at {last}"
                report_loss(what, fails=self._topics.fails_on_loss)
        return self._topics.rows(start, end)


def _not_at(bound: Bound, place: int, word: str) -> Bound:
    values = [bound.values] if isinstance(bound.values, int) else bound.values.values()
    if place in values:
        raise bad_option(bound.option, word, f"other than {word} ({place}) in a batch query")
    return bound
