"""Operations that turn groups of rows into rows, or columns into rows."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...catalyst import syntax
from ...catalyst.errors import analysis_error
from ...catalyst.functions.coercion import common_type
from ...catalyst.types import STRING, AtomicType, StringType, StructField, StructType
from ..column import Column, ColumnOrName, column_term, column_terms, flattened
from ..group import GroupedData
from ..refusals import wrong_type
from ..terms import describe
from .arranging import at_position

if TYPE_CHECKING:
    from ..dataframe import DataFrame

GroupItem = ColumnOrName | int | Sequence[ColumnOrName | int]
_MOST_TRANSPOSED_ROWS = 500


def _keys(frame: DataFrame, cols: Sequence[Any]) -> tuple[syntax.Term, ...]:
    return column_terms([at_position(frame, c) if type(c) is int else c for c in flattened(cols)])


def groupBy(self: DataFrame, *cols: GroupItem) -> GroupedData:
    """Groups of the rows that agree in some columns. A number is a column's position."""
    return GroupedData(self, syntax.Grouping(_keys(self, cols)))


def rollup(self: DataFrame, *cols: GroupItem) -> GroupedData:
    """Groups by all the columns, by all but the last, and so on down to none."""
    keys = _keys(self, cols)
    sets = tuple(tuple(range(size)) for size in range(len(keys), -1, -1))
    return GroupedData(self, syntax.Grouping(keys, sets))


def cube(self: DataFrame, *cols: GroupItem) -> GroupedData:
    """Groups by every subset of the columns."""
    keys = _keys(self, cols)
    choices = itertools.product((True, False), repeat=len(keys))
    sets = tuple(tuple(itertools.compress(range(len(keys)), choice)) for choice in choices)
    return GroupedData(self, syntax.Grouping(keys, sets))


def groupingSets(
    self: DataFrame, groupingSets: Sequence[Sequence[ColumnOrName]], *cols: ColumnOrName
) -> GroupedData:
    """Groups by each of some subsets of `cols`."""
    keys, analyzer = _keys(self, cols), self.sparkSession._analyzer()
    resolved = [analyzer.resolve(self._plan, key) for key in keys]

    def position(term: syntax.Term) -> int:
        if (value := analyzer.resolve(self._plan, term)) not in resolved:
            message = (
                f"`{describe(term)}` is in a grouping set, but not among the columns after it."
            )
            raise analysis_error("MISSING_GROUP_BY", message)
        return resolved.index(value)

    sets = tuple(tuple(map(position, column_terms(each))) for each in groupingSets)
    return GroupedData(self, syntax.Grouping(keys, sets))


def agg(self: DataFrame, *exprs: Column | dict[str, str]) -> DataFrame:
    """One row of aggregates of all the rows."""
    return self.groupBy().agg(*exprs)


def unpivot(
    self: DataFrame,
    ids: ColumnOrName | Sequence[ColumnOrName],
    values: ColumnOrName | Sequence[ColumnOrName] | None,
    variableColumnName: str,
    valueColumnName: str,
) -> DataFrame:
    """For each row, one for each of `values`: with `ids`, that column's name and its value."""
    if ids is None:
        raise wrong_type("ids", "some columns", ids)
    choices = () if values is None else tuple(((term,), None) for term in column_terms([values]))
    if values is not None and not choices:
        raise analysis_error("UNPIVOT_REQUIRES_VALUE_COLUMNS", "There is no column to unpivot.")
    kept = column_terms([ids])
    return self._from(
        syntax.Unpivot(self._query, (valueColumnName,), variableColumnName, choices, True, kept)
    )


def transpose(self: DataFrame, indexColumn: ColumnOrName | None = None) -> DataFrame:
    """Rows as columns, named by the values of `indexColumn` or of the first column."""
    session = self.sparkSession
    chosen = self[0] if indexColumn is None else Column(column_term(indexColumn))
    index = session._analyzer().resolve(self._plan, chosen._term)
    if not isinstance(index.type, AtomicType):
        message = f"`{index.text}` is nested, so its values cannot name columns."
        raise analysis_error("TRANSPOSE_INVALID_INDEX_COLUMN", message)
    others = [column for column in self._plan.output if column != index]
    kinds = [column.type for column in others] or [STRING]
    kind = common_type(session._context(), kinds)
    if kind is None or len({isinstance(each, StringType) for each in kinds}) > 1:
        message = "The columns to transpose have no type in common."
        raise analysis_error("TRANSPOSE_NO_LEAST_COMMON_TYPE", message)
    ordered = self.where(chosen.isNotNull()).sort(chosen)
    cells = ordered.select(chosen.cast(STRING), *[Column(each).cast(kind) for each in others])
    rows = cells.take(_MOST_TRANSPOSED_ROWS + 1)
    if len(rows) > _MOST_TRANSPOSED_ROWS:
        message = f"At most {_MOST_TRANSPOSED_ROWS} rows can become columns."
        raise analysis_error("TRANSPOSE_EXCEED_ROW_LIMIT", message)
    fields = [StructField("key", STRING, False), *[StructField(row[0], kind) for row in rows]]
    turned = [(each.name, *[row[n] for row in rows]) for n, each in enumerate(others, 1)]
    return session.createDataFrame(turned, StructType(fields))
