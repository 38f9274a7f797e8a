"""The sinks that call a user's code. After a crash, that code sees its last batch again."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ...catalyst.context import Context
from ...catalyst.plans import Plan
from ...catalyst.types import StructType
from ...errors import PySparkAttributeError, SparkRuntimeException
from ...streaming.protocols import SinkRequest, StreamSink
from ..convert.to_python import rows_of

if TYPE_CHECKING:
    from ..dataframe import DataFrame
    from ..session import SparkSession


class ForeachBatchSink(StreamSink):
    """The function gets a session of its own, so that two queries can use one name for a view."""

    description = "ForeachBatchSink"

    def __init__(
        self,
        session: SparkSession,
        function: Callable[[DataFrame, int], object],
        request: SinkRequest,
    ) -> None:
        self._session = session._copy()
        self._function = function

    def add_batch(self, batch_id: int, plan: Plan, context: Context) -> None:
        from ...streaming.run import describe
        from ..dataframe import DataFrame

        try:
            self._function(DataFrame(self._session, plan), batch_id)
        except Exception as error:
            message = f"The function given to foreachBatch has failed: {describe(error)}"
            raise SparkRuntimeException("FOREACH_BATCH_USER_FUNCTION_ERROR", message) from error


class ForeachSink(StreamSink):
    description = "ForeachWriterTable"

    def __init__(self, writer: Any, request: SinkRequest) -> None:
        self._writer = writer
        self._request = request

    def add_batch(self, batch_id: int, plan: Plan, context: Context) -> int:
        write = functools.partial(_write, self._writer, self._request.schema, batch_id)
        written = self._request.engine.batches(plan, context).mapPartitionsWithIndex(write)
        return sum(written.collect())


class _Function(NamedTuple):
    process: Callable[[Any], object]


def checked_writer(given: Any) -> Any:
    """An object with `process`, from that or from a function."""
    if callable(given):
        return _Function(given)
    for name in ("process", "open", "close"):
        if (name == "process" or hasattr(given, name)) and not callable(getattr(given, name, None)):
            message = f"`{name}` of the object given to foreach must be a method."
            raise PySparkAttributeError(f"[ATTRIBUTE_NOT_CALLABLE] {message}")
    return given


def _write(
    writer: Any, schema: StructType, batch_id: int, partition: int, batches: Iterator[Any]
) -> list[int]:
    is_open = not hasattr(writer, "open") or writer.open(partition, batch_id)
    error, count = None, 0
    try:
        for batch in batches:
            count += batch.num_rows
            for row in rows_of(batch, schema) if is_open else ():
                writer.process(row)
    except Exception as raised:
        error = raised
        raise
    finally:
        if hasattr(writer, "close"):
            writer.close(error)
    return [count]
