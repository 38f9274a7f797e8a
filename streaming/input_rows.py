"""Counts the rows that a batch takes from a source, in the tasks that read them anyway."""

import functools
from collections.abc import Iterator
from typing import Any

from ..api.accumulators import Accumulator, AccumulatorParam
from ..api.context import SparkContext
from ..api.rdd import RDD
from ..catalyst import plans
from ..catalyst.plans import Plan

# The rows of each partition of each scan.
Counts = dict[tuple[int, int], int]


class _Largest(AccumulatorParam[Counts]):
    """A partition that is read twice counts once."""

    def zero(self, value: Counts) -> Counts:
        return {}

    def addInPlace(self, value1: Counts, value2: Counts) -> Counts:
        value1.update({key: max(rows, value1.get(key, 0)) for key, rows in value2.items()})
        return value1


class InputRows:
    """`plan` has the same rows as the one that it is given, whose number may be `known`."""

    def __init__(self, context: SparkContext, plan: Plan, known: int | None) -> None:
        self._counts = context.accumulator(Counts(), _Largest())
        self._known = [known or 0]
        self.plan = self._watched(plan) if known is None else plan

    def count(self) -> int:
        """The rows that have been read so far."""
        return sum(self._known) + sum(self._counts.value.values())

    def _watched(self, plan: Plan) -> Plan:
        if not isinstance(plan, plans.Scan):
            return plan.map_children(self._watched)
        number = len(self._known)
        self._known.append(0)
        return plan.changed(watch=functools.partial(self._watch, number))

    def _watch(self, number: int, feed: Any) -> Any:
        if isinstance(feed, RDD):
            return feed.mapPartitionsWithIndex(functools.partial(_counted, self._counts, number))
        from pyarrow.parquet import read_metadata

        # DuckDB reads local Parquet by itself. The footers say how many rows there are.
        paths = {file.path for text in feed for file in text.files}
        self._known[number] = sum(read_metadata(path).num_rows for path in paths)
        return feed


def _counted(
    counts: Accumulator[Counts], scan: int, partition: int, batches: Iterator[Any]
) -> Iterator[Any]:
    rows = 0
    for batch in batches:
        rows += batch.num_rows
        yield batch
    counts.add({(scan, partition): rows})
