"""ORC, and Spark 2, count the days before 15 October 1582 in the Julian calendar."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..execution.layout import integers

_FIRST_GREGORIAN_DAY = -141_427
_DAYS_SINCE_MARCH_OF_YEAR_0 = 719_468
_DAYS_IN_400_YEARS = 146_097


def to_julian(dates: Any) -> Any:
    """The day numbers that have the same year, month and day in the old calendar."""
    return _mapped(dates, lambda day: min(day + _lag(day), _FIRST_GREGORIAN_DAY))


def from_julian(dates: Any) -> Any:
    """The inverse. A 29 February that the new calendar lacks becomes 1 March."""

    def gregorian(number: int) -> int:
        near = number - _lag(number)
        return next(day for day in range(near - 2, near + 3) if day + _lag(day) >= number)

    return _mapped(dates, gregorian)


def has_julian_times(moments: Any) -> bool:
    """Whether any of some timestamps in microseconds is from before the new calendar."""
    earliest: int = pc.min(moments.cast(pa.int64())).as_py() or 0
    return earliest < _FIRST_GREGORIAN_DAY * 86_400_000_000


def _lag(day: int) -> int:
    century = (4 * (day + _DAYS_SINCE_MARCH_OF_YEAR_0) + 3) // _DAYS_IN_400_YEARS
    return century - century // 4 - 2


def _mapped(dates: Any, convert: Callable[[int], int]) -> Any:
    days = dates.cast(pa.int32())
    if (pc.min(days).as_py() or 0) >= _FIRST_GREGORIAN_DAY:
        return dates
    coded = days.dictionary_encode()
    known = [
        convert(day) if day < _FIRST_GREGORIAN_DAY else day for day in coded.dictionary.to_pylist()
    ]
    return integers(known).cast(pa.int32()).cast(pa.date32()).take(coded.indices)
