"""The part of a read that runs in tasks: a range of offsets becomes Arrow batches."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from ....actors.logs import job_log
from ... import types as t
from ...errors import SparkRuntimeException
from ...execution.layout import arrow_schema
from .clients import Cluster, library

HEADERS = t.ArrayType(
    t.StructType([t.StructField("key", t.STRING), t.StructField("value", t.BINARY)])
)
_Column = Callable[[Sequence[Any]], Sequence[Any]]
# Kafka's own numbers for no time, the producer's and the broker's are 1 less than librdkafka's.
COLUMNS: tuple[tuple[str, t.DataType, _Column], ...] = (
    ("key", t.BINARY, lambda rows: [row.key() for row in rows]),
    ("value", t.BINARY, lambda rows: [row.value() for row in rows]),
    ("topic", t.STRING, lambda rows: [rows[0].topic()] * len(rows)),
    ("partition", t.INT, lambda rows: [rows[0].partition()] * len(rows)),
    ("offset", t.LONG, lambda rows: [row.offset() for row in rows]),
    ("timestamp", t.TIMESTAMP, lambda rows: [row.timestamp()[1] * 1000 for row in rows]),
    ("timestampType", t.INT, lambda rows: [row.timestamp()[0] - 1 for row in rows]),
    ("headers", HEADERS, lambda rows: [row.headers() or None for row in rows]),
)
_ROWS_AT_ONCE = 16_384
_WAIT_S = 0.05


class OffsetRange(NamedTuple):
    topic: str
    partition: int
    start: int
    end: int


def report_loss(what: str, *, fails: bool) -> None:
    """What the option failOnDataLoss decides."""
    message = f"Some data may have been lost, as Kafka has aged it out or dropped a topic: {what}."
    if fails:
        hint = " To go on without it, set the option failOnDataLoss to false."
        raise SparkRuntimeException("KAFKA_DATA_LOSS", message + hint)
    job_log.warning("%s", message)


class Fetcher(NamedTuple):
    cluster: Cluster
    fails_on_loss: bool
    # How long a range may give nothing.
    patience_s: float

    def batches(self, positions: Sequence[int], wanted: OffsetRange) -> Iterator[Any]:
        """Some of the `COLUMNS` of a range."""
        columns = [COLUMNS[position] for position in positions]
        schema = arrow_schema([kind for _, kind, _ in columns])
        with self.cluster.borrowed() as client:
            for rows in self._messages(client.kafka, wanted):
                values = [of(rows) for _, _, of in columns] or [[True] * len(rows)]
                batch = pa.record_batch(values, schema=schema)
                yield batch if columns else batch.select([])
            client.kafka.unassign()

    def _messages(self, consumer: Any, wanted: OffsetRange) -> Iterator[list[Any]]:
        """Offsets have gaps, where a topic is compacted or has the markers of transactions."""
        topic, partition, position, end = wanted
        consumer.assign([library.TopicPartition(topic, partition, position)])
        deadline = time.monotonic() + self.patience_s
        while position < end:
            rows, before = [], position
            for message in consumer.consume(min(end - position, _ROWS_AT_ONCE), _WAIT_S):
                if error := message.error():
                    position = self._after(
                        error, message, consumer, wanted._replace(start=position)
                    )
                elif position <= (offset := message.offset()):
                    position = offset + 1
                    if offset < end:
                        rows.append(message)
                if position >= end:
                    break
            if rows:
                yield rows
            if position > before:
                deadline = time.monotonic() + self.patience_s
            elif time.monotonic() > deadline:
                raise library.KafkaException(
                    f"offset {position} of {topic}-{partition} did not come in {self.patience_s} s "
                    "(kafkaConsumer.pollTimeoutMs)"
                )

    def _after(self, error: Any, message: Any, consumer: Any, left: OffsetRange) -> int:
        """Where a read goes on after an event that is not a row."""
        topic, partition, position, end = left
        codes = library.KafkaError
        if message.topic() not in (None, topic):  # Left from the range that the client read last.
            return position
        if error.code() == codes._PARTITION_EOF and message.offset() >= end:
            return end
        if error.code() in (codes.UNKNOWN_TOPIC_OR_PART, codes._UNKNOWN_PARTITION):
            report_loss(f"{topic}-{partition} no longer exists", fails=self.fails_on_loss)
            return end
        if error.code() not in (codes._PARTITION_EOF, codes._AUTO_OFFSET_RESET):
            raise library.KafkaException(error)
        key = library.TopicPartition(topic, partition)
        low, high = consumer.get_watermark_offsets(key, self.cluster.timeout_s)
        if error.code() == codes._PARTITION_EOF:
            position = max(position, message.offset())
        if position < low or high <= position:
            report_loss(
                f"offsets {position} to {end} of {topic}-{partition} are wanted, and it has "
                f"{low} to {high}",
                fails=self.fails_on_loss,
            )
            position = low if position < low else end
        if position < end and error.code() == codes._AUTO_OFFSET_RESET:
            consumer.assign([library.TopicPartition(topic, partition, position)])
        return position
