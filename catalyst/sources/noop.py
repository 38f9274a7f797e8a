"""The sink that computes every row and keeps none."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ...api.engine.steps import PARTITION
from ..context import Context
from ..errors import unsupported
from ..plans import Plan
from .providers import ReadRequest, WriteRequest

if TYPE_CHECKING:
    from ..execution.engine import Engine


class NoopProvider:
    """For timing a query without the cost of its output."""

    def read(self, request: ReadRequest) -> Plan:
        """Raises: there is nothing to read."""
        raise unsupported("reading the format noop")

    def write(self, request: WriteRequest) -> None:
        """Run the query."""
        discard_rows(request.engine, request.plan, request.context)


def discard_rows(engine: "Engine", plan: Plan, context: Context) -> int:
    """Compute every value of a plan. Gives the number of rows."""
    stages, batches = engine.last_stage(plan, context)
    return sum(stages.run(batches._then(PARTITION, _counted)))


def _counted(batches: Iterator[Any]) -> list[int]:
    return [sum(batch.num_rows for batch in batches)]


provider = NoopProvider()
