"""The sink that computes every row and keeps none."""

from collections.abc import Iterator
from typing import Any

from ...api.engine.steps import PARTITION
from ..depth import deep_recursion
from ..errors import unsupported
from ..plans import Plan
from .providers import ReadRequest, WriteRequest


class NoopProvider:
    """For timing a query without the cost of its output."""

    def read(self, request: ReadRequest) -> Plan:
        """Raises: there is nothing to read."""
        raise unsupported("reading the format noop")

    @deep_recursion()
    def write(self, request: WriteRequest) -> None:
        """Run the query."""
        engine, context, plan = request[:3]
        exchanges = engine.exchanges(context)
        batches = exchanges.stages.batches(engine.planned(plan, context, exchanges))
        exchanges.stages.run(batches._then(PARTITION, _discarded))


def _discarded(batches: Iterator[Any]) -> list[Any]:
    for _ in batches:
        pass
    return []


provider = NoopProvider()
