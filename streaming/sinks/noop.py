"""The sink that computes every row and keeps none."""

from ...catalyst.context import Context
from ...catalyst.plans import Plan
from ...catalyst.sources.noop import discard_rows
from ..protocols import SinkRequest, StreamSink


def stream_sink(format_name: str, request: SinkRequest) -> StreamSink:
    """The sink of the format noop."""
    return _NoopSink(request)


class _NoopSink(StreamSink):
    description = "NoopTable"

    def __init__(self, request: SinkRequest) -> None:
        self._engine = request.engine

    def add_batch(self, batch_id: int, plan: Plan, context: Context) -> int:
        return discard_rows(self._engine, plan, context)
