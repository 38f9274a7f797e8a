"""`limit`: the first rows of the whole stream."""

import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...catalyst import plans
from ...catalyst.context import Context
from ...catalyst.plans import Plan
from ...catalyst.types import LONG
from .operators import Clock, Keyed, Operator
from .refusals import cannot_stream
from .updates import Batch

if TYPE_CHECKING:
    from .tasks import StateTask


def operator_for(node: Plan, mode: str, context: Context) -> Operator | None:
    """The operator of a `Limit`."""
    if not isinstance(node, plans.Limit):
        return None
    if node.offset or node.count is None:
        raise cannot_stream("An offset is not supported on a stream.")
    if mode == "update":
        raise cannot_stream("A limit is not supported on a stream in the update mode.")
    return Limit(node, mode, context)


class Limit(Operator):
    """Its state is one row, with the number of rows that have passed."""

    name = "globalLimit"
    tables = ((LONG,),)
    node: plans.Limit

    def needs_batch(self, clock: Clock, next_watermark_ms: int) -> bool:
        return False

    def run(self, batch: Batch, inputs: Sequence[Plan]) -> Plan:
        step = functools.partial(_take, self.node.count or 0)
        return batch.update(step, [Keyed(self.node.with_children(inputs), 0)], self.node.output)


def _take(limit: int, task: "StateTask") -> Iterator[Any]:
    from .runs import column_of, numbers

    (rows,), (state,) = task.inputs, task.tables
    old = state.all()
    passed = int(numbers(old.column(0)).sum())
    if len(rows := rows.slice(0, max(limit - passed, 0))):
        state.remove(old)
        state.add([column_of([passed + len(rows)])], column_of([0]))
        task.metrics["updated"] += 1
        yield rows
