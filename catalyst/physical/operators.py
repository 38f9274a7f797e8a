"""What a planned stage has that a logical plan lacks."""

import enum
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import plans
from ..optimizer.estimates import Estimate
from ..phases import call_of
from ..plans import Plan

_ORDER_BLIND = {"count", "count_star", "sum", "avg", "min", "max", "bool_and", "bool_or"}


class Reads(NamedTuple):
    """Task `n` of a stage reads partition `n // every % total` of an input."""

    total: int
    every: int = 1

    def partition(self, task: int) -> int:
        """The partition for a task."""
        return task // self.every % self.total


@dataclass(frozen=True, eq=False, repr=False)
class Input(plans.Leaf):
    """Rows that enter a stage, with the columns c0, c1, ...

    `feed` is either the DuckDB text of each partition, or an RDD of Arrow batches.
    """

    feed: Sequence[str] | Any
    reads: Reads
    label: str
    # Equal for inputs that are sure to give the same rows.
    identity: Hashable
    # For `explain`: the stages that make the rows.
    sources: tuple[Plan, ...] = ()
    # The bytes that all its partitions read.
    size: float = 0
    # Whether a second run is sure to give the same rows.
    repeatable: bool = True
    # For the UI: whether its rows are those of a table, and count as a task's input.
    is_scan: bool = False

    def expecting(self, known: Estimate) -> "Input":
        """Itself, with what is known of its rows."""
        self.memo("estimate", lambda: known)
        return self


class Strategy(enum.Enum):
    BROADCAST_HASH = "BroadcastHashJoin"
    SHUFFLE_HASH = "ShuffledHashJoin"
    SORT_MERGE = "SortMergeJoin"
    NESTED_LOOP = "BroadcastNestedLoopJoin"
    CARTESIAN = "CartesianProduct"


class Hashed(NamedTuple):
    """Rows are in `buckets` by the hash of some keys, and each partition is a run of buckets."""

    # For each key, the ids of the columns that have its value.
    keys: tuple[frozenset[int], ...]
    buckets: int
    runs: tuple[range, ...]

    def clusters(self, ids: frozenset[int]) -> bool:
        """Whether rows that agree on some columns are in the same partition."""
        return all(key & ids for key in self.keys)


class Fragment(NamedTuple):
    """A stage as far as it has been planned."""

    plan: Plan
    partitions: int
    hashed: Hashed | None = None

    def then(self, operator: Plan) -> "Fragment":
        """With one more operator, which leaves rows in their partitions."""
        return self._replace(plan=operator.with_children([self.plan]))


def labelled(plan: Plan, label: str) -> Plan:
    """An operator with the name that `explain` shows for it."""
    return plan.changed(label=label)


def input_bytes(plan: Plan) -> float:
    """The bytes that all the tasks of a stage read."""
    return sum(node.size for node in plan.walk() if isinstance(node, Input))


def is_repeatable(plan: Plan) -> bool:
    """Whether a stage is sure to give the same rows again, if in another order."""
    for node in plan.walk():
        if isinstance(node, plans.Limit | plans.Numbered | plans.Window) or not getattr(
            node, "repeatable", True
        ):
            return False
        if isinstance(node, plans.Aggregate) and any(
            call_of(each).function not in _ORDER_BLIND for each in node.aggregates
        ):
            return False
    return True
