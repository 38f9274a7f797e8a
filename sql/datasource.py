"""The classes from which users build formats of their own, as in `pyspark.sql.datasource`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import UserDict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..errors import PySparkNotImplementedError
from .refusals import wrong_type

if TYPE_CHECKING:
    import pyarrow as pa

    from .row import Row
    from .session import SparkSession
    from .streaming.datasource import ReadLimit
    from .types import StructType

# A column's name, then those of the fields inside it.
ColumnPath = tuple[str, ...]
Offset = dict[str, Any]


class CaseInsensitiveDict(UserDict[str, str]):
    """The options of a source. Keys are kept in lower case, and found in any."""

    def __setitem__(self, key: str, value: str) -> None:
        self.data[key.lower()] = value

    def __getitem__(self, key: str) -> str:
        return self.data[key.lower()]

    def __delitem__(self, key: str) -> None:
        del self.data[key.lower()]

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and key.lower() in self.data


class DataSource(ABC):  # noqa: B024  # A source may only read, or only write.
    """A format. Override `schema` and `reader` to read it, and `writer` to write it."""

    def __init__(self, options: dict[str, str]) -> None:
        self.options = options

    @classmethod
    def name(cls) -> str:
        """What `format(...)` calls it."""
        return cls.__name__

    def schema(self) -> StructType | str:
        """The columns, for a read that names none."""
        raise self._lacks("schema")

    def reader(self, schema: StructType) -> DataSourceReader:
        """What reads rows with these columns."""
        raise self._lacks("reader")

    def writer(self, schema: StructType, overwrite: bool) -> DataSourceWriter:
        """What writes rows with these columns."""
        raise self._lacks("writer")

    def streamReader(self, schema: StructType) -> DataSourceStreamReader:
        """What reads a stream of rows with these columns."""
        raise self._lacks("streamReader")

    def simpleStreamReader(self, schema: StructType) -> SimpleDataSourceStreamReader:
        """What reads a stream on the driver, if there is no `streamReader`."""
        raise self._lacks("simpleStreamReader")

    def streamWriter(self, schema: StructType, overwrite: bool) -> DataSourceStreamWriter:
        """What writes a stream. `overwrite` is true in the complete output mode."""
        raise self._lacks("streamWriter")

    def _lacks(self, method: str) -> Exception:
        return _missing(f"The data source {self.name()}", method)


class InputPartition:
    """What one task reads. It is pickled."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


class DataSourceReader(ABC):
    """Made and cut into partitions on the driver, for each query, and then sent to tasks."""

    def pushFilters(self, filters: list[Filter]) -> Iterable[Filter]:
        """Learn conditions that all wanted rows meet, and return those that it does not use."""
        return filters

    def partitions(self) -> Sequence[InputPartition]:
        """One value for each task."""
        return [InputPartition(None)]

    @abstractmethod
    def read(
        self, partition: InputPartition
    ) -> Iterator[tuple[Any, ...]] | Iterator[pa.RecordBatch]:
        """The rows of a partition, as tuples or as Arrow batches."""


class WriterCommitMessage:
    """What a task tells the driver about its output. It is pickled."""


class DataSourceWriter(ABC):
    """A partition can be written more than once, but `commit` gets one message for each."""

    @abstractmethod
    def write(self, iterator: Iterator[Row]) -> WriterCommitMessage:
        """Write one partition, in a task."""

    def commit(self, messages: list[WriterCommitMessage | None]) -> None:  # noqa: B027
        """Publish the output, on the driver, when every partition has been written."""

    def abort(self, messages: list[WriterCommitMessage | None]) -> None:  # noqa: B027
        """Clean up after a failure. A partition that was not written has None."""


class DataSourceArrowWriter(DataSourceWriter):
    """A writer that takes Arrow batches."""

    @abstractmethod
    def write(self, iterator: Iterator[pa.RecordBatch]) -> WriterCommitMessage:
        """Write one partition, in a task."""


@dataclass(frozen=True)
class Filter:
    """A condition on one column."""


@dataclass(frozen=True)
class _OnColumn(Filter):
    attribute: ColumnPath


@dataclass(frozen=True)
class _WithValue(_OnColumn):
    value: Any


class EqualTo(_WithValue):
    """`column = value`."""


class EqualNullSafe(_WithValue):
    """`column <=> value`."""


class GreaterThan(_WithValue):
    """`column > value`."""


class GreaterThanOrEqual(_WithValue):
    """`column >= value`."""


class LessThan(_WithValue):
    """`column < value`."""


class LessThanOrEqual(_WithValue):
    """`column <= value`."""


class In(_WithValue):
    """The column is in the list `value`."""


class StringStartsWith(_WithValue):
    """The column starts with `value`."""


class StringEndsWith(_WithValue):
    """The column ends with `value`."""


class StringContains(_WithValue):
    """The column contains `value`."""


class IsNull(_OnColumn):
    """The column is null."""


class IsNotNull(_OnColumn):
    """The column is not null."""


@dataclass(frozen=True)
class Not(Filter):
    """The opposite of another filter."""

    child: Filter


class DataSourceStreamReader(ABC):
    """Finds offsets on the driver, and reads in tasks. An offset is a dict that JSON can hold."""

    def initialOffset(self) -> Offset:
        """Where a new query starts."""
        raise _missing(type(self).__name__, "initialOffset")

    def latestOffset(self, start: Offset, limit: ReadLimit) -> Offset:
        """Where the next batch ends. It may also be defined with no parameters."""
        raise _missing(type(self).__name__, "latestOffset")

    def getDefaultReadLimit(self) -> ReadLimit:
        """What `latestOffset` is given, unless the trigger is `once`."""
        from .streaming.datasource import ReadAllAvailable

        return ReadAllAvailable()

    def reportLatestOffset(self) -> Offset | None:
        """The end of the stream, for progress reports."""
        return None

    def partitions(self, start: Offset, end: Offset) -> Sequence[InputPartition]:
        """One value for each task of a batch."""
        raise _missing(type(self).__name__, "partitions")

    @abstractmethod
    def read(
        self, partition: InputPartition
    ) -> Iterator[tuple[Any, ...]] | Iterator[pa.RecordBatch]:
        """The rows of a partition, the same each time. It runs in a task, on another instance."""

    def commit(self, end: Offset) -> None:  # noqa: B027
        """Learn that the rows up to an offset will not be asked for again."""

    def stop(self) -> None:  # noqa: B027
        """Release what it holds, when the query ends."""


class SimpleDataSourceStreamReader(ABC):  # noqa: B024
    """Reads a small stream on the driver, with no partitions."""

    def initialOffset(self) -> Offset:
        """Where a new query starts."""
        raise _missing(type(self).__name__, "initialOffset")

    def read(self, start: Offset) -> tuple[Iterator[tuple[Any, ...]], Offset]:
        """The rows that there are after an offset, and the offset that follows them."""
        raise _missing(type(self).__name__, "read")

    def readBetweenOffsets(self, start: Offset, end: Offset) -> Iterator[tuple[Any, ...]]:
        """The rows that `read` gave, for a batch that is run again after a restart."""
        raise _missing(type(self).__name__, "readBetweenOffsets")

    def commit(self, end: Offset) -> None:  # noqa: B027
        """Learn that the rows up to an offset will not be asked for again."""


class DataSourceStreamWriter(ABC):
    """Writes each batch of a stream. After a restart, a batch can come again."""

    @abstractmethod
    def write(self, iterator: Iterator[Row]) -> WriterCommitMessage:
        """Write one partition, in a task."""

    def commit(self, messages: list[WriterCommitMessage | None], batchId: int) -> None:  # noqa: B027
        """Publish a batch, on the driver, when every partition has been written."""

    def abort(self, messages: list[WriterCommitMessage | None], batchId: int) -> None:  # noqa: B027
        """Clean up after a failed batch. A partition that was not written has None."""


class DataSourceStreamArrowWriter(DataSourceStreamWriter):
    """A writer of a stream that takes Arrow batches."""

    @abstractmethod
    def write(self, iterator: Iterator[pa.RecordBatch]) -> WriterCommitMessage:
        """Write one partition, in a task."""


def _missing(owner: str, method: str) -> Exception:
    return PySparkNotImplementedError(f"[NOT_IMPLEMENTED] {owner} has no `{method}` method.")


class DataSourceRegistration:
    """`spark.dataSource`."""

    def __init__(self, sparkSession: SparkSession) -> None:
        self.sparkSession = sparkSession

    def register(self, dataSource: type[DataSource]) -> None:
        """Make a class a format, in place of any other that was registered under its name."""
        from .python_source import PythonProvider

        if not (isinstance(dataSource, type) and issubclass(dataSource, DataSource)):
            raise wrong_type("dataSource", "a subclass of DataSource", dataSource)
        self.sparkSession._engine.providers[dataSource.name().lower()] = PythonProvider(dataSource)
