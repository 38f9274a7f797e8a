"""Writing rows to topics. A task that is run again sends its rows again."""

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ... import types as t
from ...context import Context
from ...depth import deep_recursion
from ...errors import SparkRuntimeException, analysis_error
from ...expressions import Expr, Literal, alias
from ...functions.casts import cast
from ...plans import Plan, Project
from ..options import Options
from ..providers import WriteRequest
from ..schemas import find_field
from .clients import Cluster, library
from .fetching import HEADERS
from .settings import invalid, note_unknown

if TYPE_CHECKING:
    from ...execution.engine import Engine

# The types that each column may have. It is sent as the first.
_COLUMNS: dict[str, tuple[t.DataType, ...]] = {
    "topic": (t.STRING,),
    "value": (t.BINARY, t.STRING),
    "key": (t.BINARY, t.STRING),
    "partition": (t.INT,),
    "headers": (HEADERS,),
}
_ANY_PARTITION = -1


def write_topics(request: WriteRequest) -> None:
    """The batch write."""
    if request.mode in ("overwrite", "ignore"):
        message = f"Save mode {request.mode} is not allowed for Kafka. Use append."
        raise analysis_error("_LEGACY_ERROR_TEMP_3081", message)
    writer = TopicWriter(request.options, is_plain=not (request.path or request.partition_by))
    writer.write(request.engine, request.plan, request.context)


class TopicWriter:
    """The options of a write, checked. One that `is_plain` has no path and no partitionBy."""

    def __init__(self, options: Options, *, is_plain: bool) -> None:
        if not is_plain:
            raise invalid("Kafka takes no path and no partitionBy. Use the option topic.")
        note_unknown(options, ("topic", "includeheaders"))
        self._topic = options.get("topic", "").strip()
        self._cluster = Cluster("Producer", options)

    def records(self, plan: Plan, context: Context) -> Plan:
        """A plan of the `_COLUMNS`. Raises if the rows cannot be records."""
        return Project(tuple(alias(self._column(plan, context, name)) for name in _COLUMNS), plan)

    @deep_recursion()
    def write(self, engine: "Engine", plan: Plan, context: Context) -> int:
        """Send the rows, and wait until the brokers have them all. Gives their number."""
        batches = engine.batches(self.records(plan, context), context)
        counts = batches.mapPartitions(functools.partial(_send, self._cluster))
        return sum(engine.run(counts, context))

    def _column(self, plan: Plan, context: Context, name: str) -> Expr:
        kinds, found = _COLUMNS[name], find_field(context, plan.schema.fields, name)
        if name == "topic" and self._topic:
            return Literal(self._topic, t.STRING)
        if not found and name in ("topic", "value"):
            other = ", or the option topic" if name == "topic" else ""
            message = f"Required attribute '{name}' not found. Kafka needs that column{other}."
            raise analysis_error("KAFKA_MISSING_COLUMN", message)
        if not found:
            return Literal(None, kinds[0])
        column, allowed = plan.output[found[0]], [kind.simpleString() for kind in kinds]
        if column.type != t.NULL and column.type.simpleString() not in allowed:
            raise analysis_error(
                "KAFKA_INVALID_COLUMN_TYPE",
                f"For Kafka, `{name}` must be {' or '.join(allowed)}, not "
                f"{column.type.simpleString()}.",
            )
        return cast(context, column, kinds[0])


def _send(cluster: Cluster, batches: Iterator[Any]) -> list[int]:
    count = 0
    failures: list[str] = []

    def note(error: Any, message: Any) -> None:
        if error and not failures:
            failures.append(f"a row for {message.topic()} was not delivered: {error.str()}")

    with cluster.borrowed() as client:
        producer = client.kafka
        for batch in batches:
            count += batch.num_rows
            for topic, value, key, partition, headers in _rows(batch):
                while not failures:
                    try:
                        producer.produce(topic, value, key, partition, note, headers=headers)
                        break
                    except BufferError:
                        producer.poll(0.01)
            producer.poll(0)
            if failures:
                break
        # In steps, so that one failure does not wait for the others.
        while not failures and producer.flush(0.1):
            pass
        if failures:
            raise library.KafkaException(failures[0])
    return [count]


def _rows(batch: Any) -> Iterator[tuple[Any, ...]]:
    topics, values, keys, partitions, headers = (each.to_pylist() for each in batch.columns)
    if None in topics:
        message = "A row's topic is null. Give each row a topic, or set the option topic."
        raise SparkRuntimeException("KAFKA_NULL_TOPIC_IN_DATA", message)
    if any(number is not None and number < 0 for number in partitions):
        raise SparkRuntimeException("KAFKA_INVALID_PARTITION", "A row's partition is negative.")
    numbers = [_ANY_PARTITION if number is None else number for number in partitions]
    pairs = [own and list(map(_header, own)) for own in headers]
    return zip(topics, values, keys, numbers, pairs, strict=True)


def _header(fields: Any) -> tuple[str, bytes | None]:
    if fields is None or fields["f0"] is None:
        raise SparkRuntimeException("KAFKA_INVALID_HEADER", "The key of a row's header is null.")
    return fields["f0"], fields["f1"]
