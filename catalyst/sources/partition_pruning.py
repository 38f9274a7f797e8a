"""Which folders a scan's filters leave."""

import functools
from collections.abc import Mapping, Sequence

from ..codegen.scalars import Scalars
from ..codegen.values import render_literal
from ..errors import ConditionError
from ..expressions import Expr, Has, Kernel, Literal
from ..plans import Scan
from ..predicates import cannot_raise
from .partition_folders import Partitioning

_REMEMBERED = 64


def lookup_text(values: Sequence[Literal], index: str) -> str:
    """DuckDB text for the value at an index that counts from 0."""
    if len(set(values)) == 1:
        return render_literal(values[0])
    return f"[{', '.join(map(render_literal, values))}][CAST({index} AS BIGINT) + 1]"


class Pruner:
    """`slots` has, for the position of each partition column, its number among those."""

    def __init__(self, partitioning: Partitioning, slots: Mapping[int, int]) -> None:
        self._folders = list(partitioning.values)
        self._rows = list(partitioning.values.values())
        self._slots = slots
        self._passing = functools.lru_cache(_REMEMBERED)(self._evaluate)

    def filters(self, scan: Scan) -> list[Expr]:
        """The filters that have one answer for a whole folder."""
        if not self._slots:
            return []
        ids = self._names(scan).keys()
        return [
            each
            for each in scan.filters
            if each.references and each.references <= ids and not each.flags & ~Has.VARIABLE
        ]

    def folders(self, scan: Scan) -> frozenset[str] | None:
        """The folders that may have rows for a scan; None for all."""
        filters = self.filters(scan)
        # Whether a filter's error is raised depends on the rows, so that is left to the tasks.
        for chosen in (filters, list(filter(cannot_raise, filters))):
            if chosen:
                scalars, names = Scalars(), self._names(scan)
                condition = " AND ".join([scalars.render(each, names) for each in chosen])
                passing = self._passing(condition, tuple(scalars.kernels.items()))
                if passing is not None:
                    return passing
        return None

    def _names(self, scan: Scan) -> dict[int, str]:
        return {
            column.id: f"k{self._slots[position]}"
            for column, position in zip(scan.columns, scan.positions, strict=True)
            if position in self._slots
        }

    @functools.cached_property
    def _table(self) -> str:
        """Each value is in the text once, since DuckDB is slow to parse constants."""
        columns = []
        for slot, values in enumerate(zip(*self._rows, strict=True)):
            numbers = {value: n for n, value in enumerate(dict.fromkeys(values))}
            chosen = f"CAST('{[numbers[value] for value in values]}' AS INTEGER[])[range + 1]"
            columns.append(f"{lookup_text(list(numbers), chosen)} AS k{slot}")
        return f"(SELECT range AS n, {', '.join(columns)} FROM range({len(self._rows)}))"

    def _evaluate(
        self, condition: str, kernels: tuple[tuple[Kernel, str], ...]
    ) -> frozenset[str] | None:
        from ..execution.database import fetch_all

        try:
            passing = fetch_all(f"SELECT n FROM {self._table} WHERE {condition}", dict(kernels), ())
        except ConditionError:
            return None
        return frozenset([self._folders[n] for n in passing.column(0).to_pylist()])
