"""Operations that keep the columns, and choose, order or move the rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...catalyst import syntax
from ...catalyst.analysis import frames, watermarks
from ...catalyst.errors import analysis_error
from ...errors import PySparkIndexError
from .. import functions as F
from ..column import Column, ColumnOrName, column_term, column_terms, flattened, value_term
from ..literals import literal
from ..refusals import value_error, wrong_type
from ..terms import as_ordering

if TYPE_CHECKING:
    from ..dataframe import DataFrame

SortItem = ColumnOrName | int | Sequence[ColumnOrName | int]


def filter(self: DataFrame, condition: Column | str) -> DataFrame:
    """The rows for which a condition, which may be SQL text, is true."""
    if not isinstance(condition, Column | str):
        raise wrong_type("condition", "a Column or a string", condition)
    column = F.expr(condition) if isinstance(condition, str) else condition
    return self._then(frames.where, column._term)


def distinct(self: DataFrame) -> DataFrame:
    """Each row once."""
    return self._then(frames.drop_duplicates, None)


def dropDuplicates(self: DataFrame, subset: Sequence[str] | None = None) -> DataFrame:
    """The first row for each combination of some columns, or of all."""
    return self._then(frames.drop_duplicates, _checked(subset))


def dropDuplicatesWithinWatermark(
    self: DataFrame, subset: Sequence[str] | None = None
) -> DataFrame:
    """`dropDuplicates` for a stream, which forgets each key once the watermark's delay is over."""
    if not self.isStreaming:
        message = "dropDuplicatesWithinWatermark is for streams. Use dropDuplicates."
        raise analysis_error("_LEGACY_ERROR_TEMP_3102", message)
    return self._then(frames.drop_duplicates, _checked(subset), True)


def _checked(subset: Sequence[str] | None) -> Sequence[str] | None:
    if subset is not None and not isinstance(subset, list | tuple):
        raise wrong_type("subset", "a list or a tuple", subset)
    return subset


def withWatermark(self: DataFrame, eventTime: str, delayThreshold: str) -> DataFrame:
    """Say how late a stream's events can come, so that state can be dropped. A table ignores it."""
    for name, value in (("eventTime", eventTime), ("delayThreshold", delayThreshold)):
        if not value or not isinstance(value, str):
            raise wrong_type(name, "a string", value)
    return self._then(watermarks.with_watermark, eventTime, delayThreshold)


def at_position(frame: DataFrame, position: int) -> Column:
    """The column that a number, counted from 1, stands for in a sort or a grouping."""
    if position < 1:
        condition = "ZERO_INDEX" if position == 0 else "INDEX_NOT_POSITIVE"
        raise PySparkIndexError(f"[{condition}] Columns are counted from 1.")
    return frame[position - 1]


def _orderings(frame: DataFrame, cols: Sequence[Any], ascending: Any) -> list[syntax.Term]:
    if not cols:
        raise value_error("CANNOT_BE_EMPTY", "A sort needs at least one column.")
    columns = []
    for item in flattened(cols):
        if isinstance(item, int) and not isinstance(item, bool):
            column = at_position(frame, abs(item))
            columns.append(column.desc() if item < 0 else column)
        else:
            columns.append(Column(column_term(item)))
    if not isinstance(ascending, int | list):
        raise wrong_type("ascending", "a bool or a list", ascending)
    directions = ascending if isinstance(ascending, list) else [ascending] * len(columns)
    pairs = zip(columns, directions, strict=False)
    return [as_ordering((column if up else column.desc())._term) for column, up in pairs]


def sort(self: DataFrame, *cols: SortItem, ascending: bool | list[bool] = True) -> DataFrame:
    """The rows in order. A number is a column's position; a negative one sorts downwards."""
    return self._then(frames.sort, _orderings(self, cols, ascending))


def sortWithinPartitions(
    self: DataFrame, *cols: SortItem, ascending: bool | list[bool] = True
) -> DataFrame:
    """The rows of each partition in order."""
    return self._then(frames.sort, _orderings(self, cols, ascending), False)


def limit(self: DataFrame, num: int) -> DataFrame:
    """The first `num` rows."""
    return self._from(syntax.Arranged(self._query, limit=literal(num)))


def offset(self: DataFrame, num: int) -> DataFrame:
    """All but the first `num` rows."""
    return self._from(syntax.Arranged(self._query, offset=literal(num)))


def _count_and_keys(first: Any, rest: Sequence[Any]) -> tuple[int | None, Sequence[syntax.Term]]:
    if isinstance(first, int):
        return first, column_terms(rest)
    if not isinstance(first, Column | str):
        raise wrong_type("numPartitions", "an int, a Column or a name", first)
    return None, column_terms((first, *rest))


def repartition(
    self: DataFrame, numPartitions: int | ColumnOrName, *cols: ColumnOrName
) -> DataFrame:
    """The rows spread evenly, or so that those that agree in some columns are together."""
    return self._then(frames.repartition, *_count_and_keys(numPartitions, cols))


def repartitionByRange(
    self: DataFrame, numPartitions: int | ColumnOrName, *cols: ColumnOrName
) -> DataFrame:
    """The rows spread so that each partition has a range of the values of some columns."""
    count, keys = _count_and_keys(numPartitions, cols)
    if not keys:
        raise value_error("CANNOT_BE_EMPTY", "Ranges need at least one column.")
    return self._then(frames.repartition, count, list(map(as_ordering, keys)))


def coalesce(self: DataFrame, numPartitions: int) -> DataFrame:
    """The rows in at most so many partitions, with no shuffle."""
    return self._then(frames.coalesce, numPartitions)


def hint(self: DataFrame, name: str, *parameters: Any) -> DataFrame:
    """With advice to the planner, such as `broadcast`. A hint that is not known has no effect."""
    if not isinstance(name, str):
        raise wrong_type("name", "a string", name)
    arguments = tuple(map(value_term, flattened(parameters)))
    return self._then(frames.hint, syntax.Hint(name.upper(), arguments))
