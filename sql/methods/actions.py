"""Operations that run the query."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, overload

from .. import functions as F
from ..convert import arrow, frames
from ..convert.to_python import last_rows, rows_of, table_rows
from ..row import Row

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from ...api.rdd import RDD
    from ..dataframe import DataFrame


def table(frame: DataFrame, needs: str = "pyarrow") -> pa.Table:
    """All the rows, in the engine's layout."""
    session = frame.sparkSession
    return session._engine.collect(frame._plan, session._context(), needs)


def batches(frame: DataFrame) -> RDD[pa.RecordBatch]:
    """The rows of each partition, in the engine's layout."""
    session = frame.sparkSession
    return session._engine.batches(frame._plan, session._context())


def collect(self: DataFrame) -> list[Row]:
    """All the rows, on the driver."""
    return table_rows(table(self), self.schema)


def count(self: DataFrame) -> int:
    """The number of rows."""
    return int(self.groupBy().count().collect()[0][0])


def take(self: DataFrame, num: int) -> list[Row]:
    """The first `num` rows."""
    return self.limit(num).collect()


@overload
def head(self: DataFrame) -> Row | None: ...


@overload
def head(self: DataFrame, n: int) -> list[Row]: ...


def head(self: DataFrame, n: int | None = None) -> Row | list[Row] | None:
    """The first row, or a list of the first `n`."""
    return self.first() if n is None else self.take(n)


def first(self: DataFrame) -> Row | None:
    """The first row, or None if there is none."""
    return next(iter(self.take(1)), None)


def tail(self: DataFrame, num: int) -> list[Row]:
    """The last `num` rows."""
    self.limit(num)  # Checks the number.
    ends = batches(self).mapPartitions(functools.partial(last_rows, num, self.schema)).collect()
    return ends[max(len(ends) - num, 0) :]


def isEmpty(self: DataFrame) -> bool:
    """Whether there is no row."""
    return not self.select(F.lit(1)).take(1)


def isLocal(self: DataFrame) -> bool:
    """False: every query runs as a job."""
    return False


def inputFiles(self: DataFrame) -> list[str]:
    """The URLs of the files that this DataFrame is made from."""
    from ...catalyst.sources.file_uses import file_urls

    session = self.sparkSession
    return file_urls(self._plan, session._engine.optimized(self._plan, session._context()))


def toLocalIterator(self: DataFrame, prefetchPartitions: bool = False) -> Iterator[Row]:
    """The rows in order, with one partition on the driver at a time, or two if prefetching."""
    schema = self.schema
    arriving = batches(self).toLocalIterator(prefetchPartitions)
    return (row for batch in arriving for row in rows_of(batch, schema))


def foreach(self: DataFrame, f: Callable[[Row], Any]) -> None:
    """Call a function with each row, in tasks."""
    self.rdd.foreach(f)


def foreachPartition(self: DataFrame, f: Callable[[Iterable[Row]], Any]) -> None:
    """Call a function with the rows of each partition, in tasks."""
    self.rdd.foreachPartition(f)


def toJSON(self: DataFrame, use_unicode: bool = True) -> RDD[Any]:
    """Each row as a JSON object."""
    texts = self.select(F.to_json(F.struct("*"))).rdd.map(operator.itemgetter(0))
    return texts if use_unicode else texts.map(str.encode)


def toArrow(self: DataFrame) -> pa.Table:
    """All the rows as a table of Arrow's. Timestamps are in UTC."""
    return arrow.public_table(table(self), self.schema)


def toPandas(self: DataFrame) -> pd.DataFrame:
    """All the rows as a pandas DataFrame. Timestamps are naive, in the session's zone."""
    frames.require_pandas("toPandas")
    return frames.to_frame(table(self, "pandas"), self.schema, self.sparkSession._context().zone)
