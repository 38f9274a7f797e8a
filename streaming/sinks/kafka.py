"""Kafka's topics, at least once: a batch that is run again is sent again."""

from ...catalyst.context import Context
from ...catalyst.plans import Plan
from ...catalyst.sources.kafka.writing import TopicWriter
from ...catalyst.sources.source import no_rows
from ..protocols import SinkRequest, StreamSink


def stream_sink(format_name: str, request: SinkRequest) -> StreamSink:
    """The sink of the format kafka."""
    return _KafkaSink(request)


class _KafkaSink(StreamSink):
    description = "KafkaTable"

    def __init__(self, request: SinkRequest) -> None:
        self._engine = request.engine
        is_plain = not (request.path or request.partition_by)
        self._writer = TopicWriter(request.options, is_plain=is_plain)
        self._writer.records(no_rows(request.schema), request.context)

    def add_batch(self, batch_id: int, plan: Plan, context: Context) -> int:
        return self._writer.write(self._engine, plan, context)
