"""Groups of rows, waiting for their aggregates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..catalyst import syntax
from ..catalyst.analysis import frames
from ..catalyst.errors import analysis_error, unsupported
from ..catalyst.types import NumericType
from ..configs.sql_table import PIVOT_MAX_VALUES
from ..errors import PySparkAssertionError
from . import functions as F
from .column import Column, ColumnOrName, apply, column_term, value_term
from .pandas import group_ops
from .refusals import refused
from .row import Row

if TYPE_CHECKING:
    from .dataframe import DataFrame

_SPELLINGS = {"average": "avg", "mean": "avg", "std": "stddev", "size": "count"}
_PROCESSORS = "stateful processors (use applyInPandasWithState)"


class _Pivoting(NamedTuple):
    column: syntax.Term
    values: tuple[syntax.Term, ...]


class GroupedData:
    """What `groupBy`, `rollup`, `cube` and `groupingSets` give."""

    def __init__(
        self, frame: DataFrame, grouping: syntax.Grouping, pivoting: _Pivoting | None = None
    ) -> None:
        self._frame = frame
        self._grouping = grouping
        self._pivoting = pivoting

    def agg(self, *exprs: Column | dict[str, str]) -> DataFrame:
        """The keys and some aggregates: columns, or a dict from names to functions' names."""
        if len(exprs) == 1 and isinstance(exprs[0], dict):
            return self._aggregate([_by_name(*pair) for pair in _in_spark_order(exprs[0])])
        columns = [column for column in exprs if isinstance(column, Column)]
        if not columns or len(columns) < len(exprs):
            raise PySparkAssertionError("`agg` takes one or more Columns, or one dict.")
        return self._aggregate(columns)

    def _aggregate(self, columns: Sequence[Column]) -> DataFrame:
        frame, keys = self._frame, self._grouping.keys
        terms = tuple(column._term for column in columns)
        if self._pivoting:
            column, values = self._pivoting
            return frame._from(syntax.Pivot(frame._query, terms, (column,), values, keys))
        plain = tuple(key.child if isinstance(key, syntax.Aliased) else key for key in keys)
        return frame._then(frames.aggregate, self._grouping._replace(keys=plain), keys + terms)

    def count(self) -> DataFrame:
        """The number of rows in each group."""
        return self.agg(F.count(F.lit(1)).alias("count"))

    def avg(self, *cols: str) -> DataFrame:
        """The average of some numeric columns, or of all."""
        return self._of_numbers("avg", cols)

    mean = avg

    def max(self, *cols: str) -> DataFrame:
        """The largest value of some numeric columns, or of all."""
        return self._of_numbers("max", cols)

    def min(self, *cols: str) -> DataFrame:
        """The smallest value of some numeric columns, or of all."""
        return self._of_numbers("min", cols)

    def sum(self, *cols: str) -> DataFrame:
        """The sum of some numeric columns, or of all."""
        return self._of_numbers("sum", cols)

    def _of_numbers(self, function: str, names: Sequence[str]) -> DataFrame:
        plan, analyzer = self._frame._plan, self._frame.sparkSession._analyzer()
        columns = [analyzer.resolve(plan, column_term(name)) for name in names]
        for column in columns:
            if not isinstance(column.type, NumericType):
                message = f"`{column.text}` is not numeric: use `agg` with the function."
                raise analysis_error("_LEGACY_ERROR_TEMP_1323", message)
        columns = columns or [each for each in plan.output if isinstance(each.type, NumericType)]
        return self._aggregate([apply(function, Column(column)) for column in columns])

    def pivot(self, pivot_col: ColumnOrName, values: Sequence[Any] | None = None) -> GroupedData:
        """Make a column of each aggregate for each of `values`, or for each value that occurs."""
        if self._pivoting or self._grouping.sets is not None:
            raise unsupported("a pivot after anything but `groupBy`")
        column = Column(column_term(pivot_col))
        terms = tuple(map(_constant, self._values_of(column) if values is None else values))
        return GroupedData(self._frame, self._grouping, _Pivoting(column._term, terms))

    def _values_of(self, column: Column) -> list[Any]:
        most = self._frame.sparkSession.conf._settings[PIVOT_MAX_VALUES]
        distinct = self._frame.select(column.alias("value")).distinct().sort("value")
        rows = distinct.select("value", distinct.value.cast("string")).take(most + 1)
        if len(rows) > most:
            message = (
                f"The pivot has over {most} values: list them, or raise {PIVOT_MAX_VALUES.name}."
            )
            raise analysis_error("_LEGACY_ERROR_TEMP_1324", message)
        return [
            Column(_constant(value)).alias("null" if text is None else text) for value, text in rows
        ]

    def __repr__(self) -> str:
        return f"GroupedData[{', '.join(repr(Column(key)) for key in self._grouping.keys)}]"

    apply = group_ops.apply
    applyInArrow = group_ops.applyInArrow
    applyInPandas = group_ops.applyInPandas
    applyInPandasWithState = group_ops.applyInPandasWithState
    cogroup = group_ops.cogroup
    transformWithState = refused("transformWithState", _PROCESSORS)
    transformWithStateInPandas = refused("transformWithStateInPandas", _PROCESSORS)


def _constant(value: Any) -> syntax.Term:
    if isinstance(value, Row):
        return syntax.Function("struct", tuple(map(_constant, value)))
    return value_term(value)


def _by_name(column: str, function: str) -> Column:
    return F.call_function(_SPELLINGS.get(function.lower(), function), column)


def _in_spark_order(functions: dict[str, str]) -> list[tuple[str, str]]:
    """Spark passes the dict through a Java HashMap, and from five keys on, a Scala one too."""
    buckets = 16
    while len(functions) > buckets * 3 // 4:
        buckets *= 2

    def java_place(pair: tuple[str, str]) -> int:
        code = _java_hash(pair[0])
        return (code ^ code >> 16) % buckets

    if len(functions) <= 4:
        return sorted(functions.items(), key=java_place)
    return _in_trie_order(list(functions.items()), 0)


def _java_hash(text: str) -> int:
    code = 0
    for character in text:
        code = (code * 31 + ord(character)) % 2**32
    return code


def _in_trie_order(pairs: list[tuple[str, str]], shift: int) -> list[tuple[str, str]]:
    """Each level of the trie gives the entries that are alone in a slot, then the other slots."""
    slots: dict[int, list[tuple[str, str]]] = {}
    for pair in pairs:
        code = _java_hash(pair[0])
        code = (code + ~(code << 9)) % 2**32
        code ^= code >> 14
        code = (code + (code << 4)) % 2**32
        slots.setdefault((code ^ code >> 10) >> shift & 31, []).append(pair)
    ordered = [slots[slot] for slot in sorted(slots, key=lambda n: (len(slots[n]) > 1, n))]
    return [
        pair
        for slot in ordered
        for pair in (_in_trie_order(slot, shift + 5) if len(slot) > 1 and shift < 30 else slot)
    ]
