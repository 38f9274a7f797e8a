"""Pregel on DataFrames: each superstep is a query on the stored rows of the one before."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Self

from ..api.iteration import Iterations
from ..api.rdd import RDD
from ..api.storage_level import StorageLevel
from ..errors import IllegalArgumentException
from ..sql import functions as F
from ..sql.column import Column
from ..sql.dataframe import DataFrame
from .messages import Expression, as_column, deliver, triplets
from .numbering import stored, with_values

if TYPE_CHECKING:
    from .graphframe import GraphFrame

_MESSAGE, _ACTIVE = "_pregel_msg_", "_pregel_is_active"
_SENDER = {"src": "dst", "dst": "src"}
# A stage's code reaches back to the last shuffle or checkpoint, and a round may have neither.
_ROUNDS_IN_A_STAGE = 10


def _addressed(index: int, batches: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    return ((index, batch) for batch in batches)


def _shuffled(batches: RDD[Any]) -> RDD[Any]:
    """The same partitions, behind a shuffle."""
    count = max(1, batches.getNumPartitions())
    return batches.mapPartitionsWithIndex(_addressed).partitionBy(count).values()


class Pregel:
    """Describes an algorithm in which vertices exchange messages in rounds; `run` runs it."""

    def __init__(self, graph: GraphFrame) -> None:
        self._graph = graph
        self._max_iter = 10
        self._checkpoint_interval = 10
        self._first_values = {_ACTIVE: F.lit(True)}
        self._next_values = {_ACTIVE: F.lit(True)}
        self._messages: list[tuple[str, Column]] = []
        self._aggregate: Column | None = None
        self._stops_when_silent = self._stops_when_inactive = self._skips_inactive = False

    @staticmethod
    def msg() -> Column:
        """A message, in `aggMsgs`. In an update, their aggregate, or null if none came."""
        return F.col(_MESSAGE)

    @staticmethod
    def src(colName: str) -> Column:
        """A column of the edge's source, in a message."""
        return F.col(f"src.{colName}")

    @staticmethod
    def dst(colName: str) -> Column:
        """A column of the edge's destination, in a message."""
        return F.col(f"dst.{colName}")

    @staticmethod
    def edge(colName: str) -> Column:
        """A column of the edge, in a message."""
        return F.col(f"edge.{colName}")

    def setMaxIter(self, value: int) -> Self:
        """The number of rounds. The default is 10."""
        if value < 1:
            raise IllegalArgumentException(f"`maxIter` must be positive, not {value}.")
        self._max_iter = value
        return self

    def setCheckpointInterval(self, value: int) -> Self:
        """The rounds between checkpoints, or 0 for none. The default is 10."""
        if value < 0:
            raise IllegalArgumentException(f"`checkpointInterval` must be 0 or more, not {value}.")
        self._checkpoint_interval = value
        return self

    def withVertexColumn(
        self, colName: str, initialExpr: Expression, updateAfterAggMsgsExpr: Expression
    ) -> Self:
        """Add a column, with its first value and its value after each round."""
        taken = [*self._graph.vertices.columns, *self._first_values, _MESSAGE]
        if colName.lower() in map(str.lower, taken):
            raise IllegalArgumentException(f"The vertices have a column `{colName}` already.")
        self._first_values[colName] = as_column(initialExpr)
        self._next_values[colName] = as_column(updateAfterAggMsgsExpr)
        return self

    def sendMsgToSrc(self, msgExpr: Expression) -> Self:
        """Add a message to each edge's source. A null is not sent."""
        self._messages.append(("src", as_column(msgExpr)))
        return self

    def sendMsgToDst(self, msgExpr: Expression) -> Self:
        """Add a message to each edge's destination. A null is not sent."""
        self._messages.append(("dst", as_column(msgExpr)))
        return self

    def aggMsgs(self, aggExpr: Expression) -> Self:
        """How the messages to one vertex are combined."""
        self._aggregate = as_column(aggExpr)
        return self

    def setEarlyStopping(self, value: bool) -> Self:
        """Whether to stop, before the update, in a round without messages."""
        self._stops_when_silent = value
        return self

    def setInitialActiveVertexExpression(self, value: Expression) -> Self:
        """Which vertices are active at first. By default all are."""
        self._first_values[_ACTIVE] = as_column(value)
        return self

    def setUpdateActiveVertexExpression(self, value: Expression) -> Self:
        """Which vertices are active after a round. Like any update, it sees the old values."""
        self._next_values[_ACTIVE] = as_column(value)
        return self

    def setStopIfAllNonActiveVertices(self, value: bool) -> Self:
        """Whether to stop after a round that leaves no vertex active."""
        self._stops_when_inactive = value
        return self

    def setSkipMessagesFromNonActiveVertices(self, value: bool) -> Self:
        """Whether only active vertices send messages."""
        self._skips_inactive = value
        return self

    def setUseLocalCheckpoints(self, value: bool) -> Self:
        """No effect: no checkpoint folder is needed."""
        return self

    def setIntermediateStorageLevel(self, storage_level: StorageLevel) -> Self:
        """No effect: rounds are kept in memory, and on disk if they do not fit."""
        return self

    def required_src_columns(self, col_name: str, *col_names: str) -> Self:
        """No effect: the optimizer finds the columns that messages use."""
        return self

    required_dst_columns = required_edge_columns = required_src_columns

    def run(self) -> DataFrame:
        """The vertices with the added columns, after the last round."""
        if not self._messages:
            raise IllegalArgumentException("Pregel needs `sendMsgToSrc` or `sendMsgToDst`.")
        if self._aggregate is None:
            raise IllegalArgumentException("Pregel needs `aggMsgs`.")
        if len(self._first_values) == 1:
            raise IllegalArgumentException("Pregel needs `withVertexColumn`.")
        vertices, edges = self._graph.vertices, stored(self._graph.edges)
        spark = vertices.sparkSession
        with Iterations(spark.sparkContext, self._checkpoint_interval) as loop:

            def keep(frame: DataFrame, ends_stage: bool = False) -> DataFrame:
                batches = _shuffled(frame.to_arrow_rdd()) if ends_stage else frame.to_arrow_rdd()
                return spark.from_arrow_rdd(loop.keep(batches), frame.schema)

            first = [value.alias(name) for name, value in self._first_values.items()]
            state = keep(vertices.select("*", *first))
            for done in range(1, self._max_iter + 1):
                sent = self._sent(state, edges)
                if self._stops_when_silent and sent.isEmpty():
                    break
                received = sent.groupBy("id").agg(self._aggregate.alias(_MESSAGE))
                informed = with_values(state, "id", received, _MESSAGE, "left")
                updated = informed.withColumns(self._next_values).drop(_MESSAGE)
                state = keep(updated, ends_stage=done % _ROUNDS_IN_A_STAGE == 0)
                if self._stops_when_inactive and state.where(_ACTIVE).isEmpty():
                    break
        return state.drop(_ACTIVE)

    def _sent(self, state: DataFrame, edges: DataFrame) -> DataFrame:
        messages = self._messages
        if self._skips_inactive:
            messages = [
                (end, F.when(F.col(f"{_SENDER[end]}.{_ACTIVE}"), text)) for end, text in messages
            ]
        return deliver(triplets(state, edges), messages, _MESSAGE).where(self.msg().isNotNull())
