"""Triplets, and messages that are sent along them."""

from collections.abc import Sequence

from ..errors import PySparkTypeError, PySparkValueError
from ..sql import functions as F
from ..sql.column import Column
from ..sql.dataframe import DataFrame
from .numbering import stored, with_values

Expression = Column | str
Expressions = Expression | Sequence[Expression] | None

_MESSAGE = "MSG"


def as_column(expression: Expression) -> Column:
    """A Column, or SQL text as one."""
    if not isinstance(expression, Column | str):
        raise PySparkTypeError(
            f"An expression must be a Column or SQL text, not {type(expression).__name__}."
        )
    return F.expr(expression) if isinstance(expression, str) else expression


def _as_columns(expressions: Expressions) -> list[Column]:
    if isinstance(expressions, list | tuple):
        return [as_column(each) for each in expressions]
    return [] if expressions is None else [as_column(expressions)]  # type: ignore[arg-type]


def triplets(vertices: DataFrame, edges: DataFrame) -> DataFrame:
    """The structs `src`, `edge` and `dst`, for each edge whose two ends are vertices."""
    rows = vertices.select("id", F.struct("*"))
    joined = edges.select("src", "dst", F.struct("*").alias("edge"))
    for end in ("src", "dst"):
        joined = with_values(joined, end, rows, end)
    return joined.select("src", "edge", "dst")


def deliver(triplets: DataFrame, messages: Sequence[tuple[str, Column]], name: str) -> DataFrame:
    """A row for each message of each triplet: the `id` of the end that it goes to, and itself."""
    letters = [F.struct(F.col(f"{end}.id").alias("id"), text.alias(name)) for end, text in messages]
    if len(letters) == 1:
        return triplets.select(letters[0].alias("letter")).select("letter.*")
    return triplets.select(F.inline(F.array(*letters)))


def aggregate_messages(
    triplets: DataFrame, aggregates: Expressions, to_src: Expressions, to_dst: Expressions
) -> DataFrame:
    """The aggregates of the messages, for each vertex that is sent any."""
    messages = [
        (end, parts[0] if len(parts) == 1 else F.struct(*parts))
        for end, parts in (("src", _as_columns(to_src)), ("dst", _as_columns(to_dst)))
        if parts
    ]
    if not messages:
        raise PySparkValueError("aggregateMessages needs `sendToSrc`, `sendToDst` or both.")
    if not (columns := _as_columns(aggregates)):
        raise PySparkTypeError("aggregateMessages needs an aggregate as `aggCol`.")
    return deliver(triplets, messages, _MESSAGE).groupBy("id").agg(*columns)


class _Reference:
    """A column that is made anew for each use, so that its errors point at the user's line."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Column:
        return F.col(self._name)


class AggregateMessages:
    """The columns that the expressions of `GraphFrame.aggregateMessages` can use."""

    src = _Reference("src")
    dst = _Reference("dst")
    edge = _Reference("edge")
    msg = _Reference(_MESSAGE)

    @staticmethod
    def getCachedDataFrame(df: DataFrame) -> DataFrame:
        """The same rows, cached, and with no plan behind them to grow in a loop."""
        return stored(df)
