"""Adds up the rows that tasks report for the operators of one SQL execution."""

from collections import Counter, defaultdict

from .model import SqlExecution
from .records import PlanNode


class RowCounts:
    """Counts may come before the plan, since stages run while later ones are being planned."""

    def __init__(self, execution: SqlExecution) -> None:
        self._execution = execution
        self._totals: Counter[int] = Counter()
        # For each counter, a bit for each partition that it has counted.
        self._seen: defaultdict[int, int] = defaultdict(int)
        self._nodes: dict[int | None, list[int]] = {}

    def add(self, counter: int, partition: int, rows: int) -> None:
        """Count a partition, unless this is a second computation of it."""
        if not self._seen[counter] >> partition & 1:
            self._seen[counter] |= 1 << partition
            self._totals[counter] += rows
            self._show(counter)

    def plan(self, nodes: tuple[PlanNode, ...]) -> None:
        """Take the final plan."""
        self._execution.plan = nodes
        for node in nodes:
            self._nodes.setdefault(node.counter, []).append(node.id)
        for counter in self._totals:
            self._show(counter)

    def _show(self, counter: int) -> None:
        for node_id in self._nodes.get(counter, ()):
            self._execution.rows[node_id] = self._totals[counter]
