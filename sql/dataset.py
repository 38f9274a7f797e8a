"""Typed Datasets: rows as instances of a dataclass, so that a type checker can follow them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ..api.rdd import RDD
from .convert import records
from .refusals import value_error

if TYPE_CHECKING:
    from .dataframe import DataFrame
    from .session import SparkSession

T = TypeVar("T")
U = TypeVar("U")


class Dataset(Generic[T]):
    """Values of one Python type, computed when an action needs them. See `DataFrame.to_dataset`."""

    _driver_only = True

    def __init__(
        self,
        session: SparkSession,
        values: Callable[[], RDD[T]],
        to_frame: Callable[[Dataset[T]], DataFrame] | None = None,
    ) -> None:
        self._session = session
        # Making the RDD of a query can run its first stages, so that waits for an action.
        self._values = functools.cache(values)
        self._to_frame = to_frame

    @property
    def rdd(self) -> RDD[T]:
        """The values as an RDD."""
        return self._values()

    def map(self, f: Callable[[T], U]) -> Dataset[U]:
        """What a function gives for each value."""
        return Dataset(self._session, lambda: self.rdd.map(f))

    def flatMap(self, f: Callable[[T], Iterable[U]]) -> Dataset[U]:
        """All that a function yields for each value."""
        return Dataset(self._session, lambda: self.rdd.flatMap(f))

    def filter(self, f: Callable[[T], bool]) -> Dataset[T]:
        """The values that pass a test."""
        return Dataset(self._session, lambda: self.rdd.filter(f), self._to_frame)

    where = filter

    def collect(self) -> list[T]:
        """All the values, on the driver."""
        return self.rdd.collect()

    def take(self, num: int) -> list[T]:
        """The first `num` values."""
        return self.rdd.take(num)

    def first(self) -> T:
        """The first value, which there must be."""
        return self.rdd.first()

    def count(self) -> int:
        """The number of values."""
        return self.rdd.count()

    def toDF(self, of: type[T] | None = None) -> DataFrame:
        """A column for each field of a dataclass; for any other type, the one column `value`.

        After `map` or `flatMap`, the type is that of the first value unless `of` gives it.
        """
        if of is None and self._to_frame:
            return self._to_frame(self)
        found = [of] if of else self.rdd.filter(_is_present).map(type).take(1)
        if not found:
            message = "There is no value to take the type from: give it, as in toDF(MyClass)."
            raise value_error("CANNOT_INFER_EMPTY_SCHEMA", message)
        return _frame(self, records.row_shape(found[0]))


def _is_present(value: object) -> bool:
    return value is not None


def _frame(dataset: Dataset[Any], shape: records.Shape) -> DataFrame:
    rows = dataset.rdd.map(functools.partial(records.as_stored, shape))
    return dataset._session.createDataFrame(rows, shape.type)


def _instances(shape: records.Shape, batches: Iterator[Any]) -> Iterator[Any]:
    for batch in batches:
        yield from records.instances(shape, batch.columns)


def to_dataset(self: DataFrame, cls: type[T]) -> Dataset[T]:
    """The rows as instances of a dataclass, whose fields are checked against the columns now."""
    from .methods.actions import batches

    context = self.sparkSession._context()
    shape = records.fitted(cls, self.schema, context.key)
    columns = self._columns()
    needed = self.select(*[columns[position] for position in shape.positions])
    shape = records.fitted(cls, needed.schema, context.key)
    return Dataset(
        self.sparkSession,
        lambda: batches(needed).mapPartitions(functools.partial(_instances, shape)),
        functools.partial(_frame, shape=shape),
    )
