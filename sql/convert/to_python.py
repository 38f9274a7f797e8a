"""The engine's Arrow data as Python values, a column at a time."""

from __future__ import annotations

import collections
import datetime as dt
import itertools
import time
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from ...catalyst.types import (
    ArrayType,
    CalendarIntervalType,
    DataType,
    DateType,
    DayTimeIntervalType,
    DecimalType,
    MapType,
    StructType,
    TimestampNTZType,
    TimestampType,
    UserDefinedType,
    VariantType,
    YearMonthIntervalType,
)
from ...errors import PySparkValueError
from ..refusals import lacking
from ..row import Row, named_rows
from ..variant import VariantVal

if TYPE_CHECKING:
    import pyarrow as pa

_EPOCH = dt.datetime(1970, 1, 1)
_MICROSECOND = dt.timedelta(microseconds=1)


def rows_of(batch: pa.RecordBatch, schema: StructType) -> list[Row]:
    """The rows of a batch."""
    columns = [values_of(batch.column(n), field.dataType) for n, field in enumerate(schema)]
    return named_rows(schema.names, columns, batch.num_rows)


def table_rows(table: pa.Table, schema: StructType) -> list[Row]:
    """The rows of a table."""
    if not schema.fields:
        return named_rows([], [], table.num_rows)
    return list(itertools.chain.from_iterable(rows_of(each, schema) for each in table.to_batches()))


def last_rows(count: int, schema: StructType, batches: Iterable[pa.RecordBatch]) -> list[Row]:
    """The last rows of some batches."""
    kept: collections.deque[Row] = collections.deque(maxlen=count)
    for batch in batches:
        kept += rows_of(batch.slice(max(batch.num_rows - count, 0)), schema)
    return list(kept)


def process_is_in_utc() -> bool:
    """Whether naive timestamps need no conversion."""
    return not time.timezone and time.tzname in (("UTC", "UTC"), ("GMT", "GMT"))


def values_of(array: pa.Array, kind: DataType) -> list[Any]:
    """The values of a column. Timestamps are naive, in the zone of this process."""
    import pyarrow as pa

    match kind:
        case TimestampType() if not process_is_in_utc():
            return _each(_local_time, array.view(pa.int64()))
        case TimestampType() | TimestampNTZType():
            try:
                return _each(lambda us: _EPOCH + _MICROSECOND * us, array.view(pa.int64()))
            except OverflowError:
                raise PySparkValueError(
                    "A timestamp's year is out of range for Python: cast it to a string. If it "
                    "came from milliseconds, use `timestamp_millis`."
                ) from None
        case DayTimeIntervalType():
            return _each(_MICROSECOND.__mul__, array)
        case YearMonthIntervalType() if array.null_count < len(array):
            raise lacking("year-month intervals as Python values: cast them to a string or an int")
        case CalendarIntervalType() if array.null_count < len(array):
            raise lacking("calendar intervals as Python values: cast them to a string")
        case VariantType():
            return [held and VariantVal(held) for held in array.to_pylist()]
        case DateType():
            days = array.view(pa.int32()).to_pylist()
            dates = {day: dt.date.fromordinal(day + 719163) for day in set(days) - {None}}
            return list(map(dates.get, days))
        case DecimalType() if kind.scale > 6:
            return [value and _as_spark_sends(value) for value in array.to_pylist()]
        case UserDefinedType():
            stored = values_of(array, kind.sqlType())
            return [None if each is None else kind.deserialize(each) for each in stored]
        case StructType():
            columns = [
                values_of(child, field.dataType)
                for child, field in zip(array.flatten(), kind, strict=False)
            ]
            return _with_nulls(named_rows(kind.names, columns, len(array)), array)
        case ArrayType():
            elements, spans = element_spans(array)
            values = values_of(elements, kind.elementType)
            return _with_nulls([values[start:end] for start, end in spans], array)
        case MapType():
            entries, spans = element_spans(array)
            keys = values_of(entries.field(0), kind.keyType)
            if isinstance(kind.keyType, ArrayType):
                keys = list(map(tuple, keys))
            pairs = list(zip(keys, values_of(entries.field(1), kind.valueType), strict=True))
            return _with_nulls([dict(pairs[start:end]) for start, end in spans], array)
    return array.to_pylist()  # type: ignore[no-any-return]


def _as_spark_sends(value: Decimal) -> Decimal:
    """A tiny value reaches PySpark in engineering notation, which can add zeros at its end."""
    return Decimal(value.to_eng_string()) if value.adjusted() < -6 else value


def _local_time(us: int) -> dt.datetime:
    seconds, fraction = divmod(us, 1_000_000)
    return dt.datetime.fromtimestamp(seconds).replace(microsecond=fraction)


def _each(convert: Callable[[int], Any], numbers: pa.Array) -> list[Any]:
    return [None if number is None else convert(number) for number in numbers.to_pylist()]


def element_spans(lists: pa.Array) -> tuple[pa.Array, list[tuple[int, int]]]:
    """The elements that some lists cover, and where in them each list is."""
    offsets = lists.offsets.to_pylist() if len(lists) else [0]
    first = offsets[0]
    spans = list(itertools.pairwise([offset - first for offset in offsets]))
    return lists.values.slice(first, offsets[-1] - first), spans


def _with_nulls(values: list[Any], array: pa.Array) -> list[Any]:
    if not array.null_count:
        return values
    valid = array.is_valid().to_pylist()
    return [value if is_valid else None for value, is_valid in zip(values, valid, strict=True)]
