"""What a stateful operator is, and the table that finds the one for a part of a plan.

On the driver, an operator turns the plans of a batch's inputs into the plan of its output, by way
of `Batch.update`. That runs its step on each partition of its state.
"""

import importlib
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ...catalyst.codegen.statements import Statement, generate
from ...catalyst.context import Context
from ...catalyst.expressions import Attribute
from ...catalyst.physical.operators import Input, Reads
from ...catalyst.plans import Plan
from ...catalyst.types import DataType

if TYPE_CHECKING:
    from .tasks import StateTask
    from .updates import Batch

# Each has `operator_for(node, mode, context) -> Operator | None`, which is asked about every part
# of a plan that reads a stream, and raises if it is that module's to run and cannot be run. The
# first answer counts.
_MODULES = (
    "..operators.joins",
    "..operators.sessions",
    "..operators.groups",
    ".aggregation",
    ".deduplication",
    ".limit",
)


class Step(Protocol):
    """Runs in a task. It gives Arrow tables with the columns of the operator's output."""

    def __call__(self, task: "StateTask", /) -> Iterable[Any]: ...


class Clock(NamedTuple):
    """The times of a batch at one operator. A watermark is 0 until there is one."""

    batch_id: int
    time_ms: int
    # The batch before's watermark, by which input is late; and this one's, by which state expires.
    late_ms: int
    eviction_ms: int


class Keyed(NamedTuple):
    """An input of a step. Its first `key_count` columns decide a row's partition.

    `combine` may add operators that run on each part of the plan's rows before they are exchanged.
    """

    plan: Plan
    key_count: int
    combine: Callable[[Plan], Plan] | None = None


class Operator:
    """One for a whole run of a query. `node` is the part of the plan that it stands for."""

    # For progress reports.
    name: str
    # The types of the columns of each of its state tables.
    tables: Sequence[Sequence[DataType]]
    # Whether it counts as an aggregation, which the complete mode needs.
    is_aggregation = False

    def __init__(self, node: Plan, mode: str, context: Context) -> None:
        self.node = node
        self.mode = mode
        self.context = context

    def run(self, batch: "Batch", inputs: Sequence[Plan]) -> Plan:
        """The output, with the node's columns, of inputs with the columns of its children.

        It calls `batch.update` exactly once.
        """
        raise NotImplementedError

    def meaning(self) -> Any:
        """JSON of what a restart must not change, besides the name and the tables' types."""
        return None

    def output_watermark(self, input_ms: int) -> int | None:
        """The watermark of the output, if it has one."""
        return input_ms

    def needs_batch(self, clock: Clock, next_watermark_ms: int) -> bool:
        """Whether a batch without data should follow one that ran at `clock`."""
        return next_watermark_ms > clock.eviction_ms


def operator_for(node: Plan, mode: str, context: Context) -> Operator | None:
    """The operator for a part of a plan that reads a stream. None if it needs no state."""
    modules = (importlib.import_module(name, __package__) for name in _MODULES)
    return next(filter(None, (each.operator_for(node, mode, context) for each in modules)), None)


def given(position: int, columns: Sequence[Attribute]) -> Plan:
    """In the plan of a `Query`, the table at some position among those that it is run on."""
    return Input(tuple(columns), (), Reads(1), "", position)


class Query(NamedTuple):
    """A statement that a step runs with `StateTask.run`. Its plan is not optimized."""

    statement: Statement
    inputs: list[tuple[Any, list[DataType]]]
    types: list[DataType]

    @classmethod
    def of(cls, plan: Plan) -> "Query":
        """The query of a plan whose leaves are `given`."""
        statement, leaves = generate(plan)
        inputs = [(leaf.identity, types_of(leaf.columns)) for leaf in leaves]
        return cls(statement, inputs, types_of(plan.output))


def types_of(columns: Sequence[Any]) -> list[DataType]:
    """The types of some expressions."""
    return [column.type for column in columns]
