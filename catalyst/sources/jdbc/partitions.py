"""The conditions that cut a table into partitions. A column's ranges hold every row once."""

import datetime as dt
import itertools
import json
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from ... import types as t
from ...context import Context
from ...errors import analysis_error, suggestion
from ..options import bad_option
from .database import Column
from .settings import count, invalid

_EPOCH = dt.datetime(1970, 1, 1)
_MICROSECOND = dt.timedelta(microseconds=1)
_TOGETHER = ("partitioncolumn", "lowerbound", "upperbound")


def partition_conditions(
    context: Context, options: Mapping[str, str], columns: Sequence[Column]
) -> list[str | None]:
    """The SQL that picks the rows of each partition, or None for all."""
    if "predicates" in options:
        # A line break ends a comment, if the user's text ends with one.
        return [each and f"{each}\n" for each in json.loads(options["predicates"])]
    if not options.keys() & _TOGETHER:
        return [None]
    if not options.keys() >= {*_TOGETHER, "numpartitions"}:
        raise invalid("partitionColumn, lowerBound, upperBound and numPartitions go together.")
    if "query" in options:
        raise invalid("partitionColumn needs dbtable, not query: use dbtable='(SELECT ...) t'.")
    column = _find(context, options["partitioncolumn"], columns)
    parse, write = _notation(column)
    bounds = []
    for name in ("lowerBound", "upperBound"):
        try:
            bounds.append(parse(options[name.lower()]))
        except ValueError:
            wanted = "a whole number" if parse is int else f"a {column.type.simpleString()}"
            raise bad_option(name, options[name.lower()], wanted) from None
    lower, upper = bounds
    if lower > upper:
        raise invalid("lowerBound must not be above upperBound.")
    cuts = [write(cut) for cut in _cuts(lower, upper, count(options, "numPartitions"))]
    if not cuts:
        return [None]
    key = column.key
    return [
        f"{key} < {cuts[0]} OR {key} IS NULL",
        *[f"{key} >= {start} AND {key} < {end}" for start, end in itertools.pairwise(cuts)],
        f"{key} >= {cuts[-1]}",
    ]


def _cuts(lower: int, upper: int, wanted: int) -> range:
    """As in Spark, the strides are equal, and the ends share what is left over."""
    parts = min(wanted, upper - lower)
    if parts <= 1:
        return range(0)
    exact = round(Fraction(upper, parts), 18) - round(Fraction(lower, parts), 18)
    stride = int(exact)
    start = lower + int(((exact - stride) * parts + 1) / 2)
    return range(start + stride, start + parts * stride, stride)


def _find(context: Context, name: str, columns: Sequence[Column]) -> Column:
    for column in columns:
        if context.key(name) in map(context.key, (column.name, f'"{column.name}"')):
            return column
    near = suggestion(name, [column.name for column in columns])
    message = f"There is no partitionColumn `{name}`.{near}"
    raise analysis_error("UNRESOLVED_COLUMN.WITH_SUGGESTION", message)


def _notation(column: Column) -> tuple[Callable[[str], int], Callable[[int], str]]:
    """How a bound is read as a number, and how a number is written as SQL."""
    if isinstance(column.type, t.NumericType):
        return int, str
    if column.type == t.DATE:
        return (
            lambda text: dt.datetime.fromisoformat(text).toordinal(),
            lambda day: f"'{dt.date.fromordinal(day)}'",
        )
    if isinstance(column.type, t.DatetimeType):
        # In a zone with daylight saving, the cuts could come out of order and share rows.
        return (
            lambda text: (
                (dt.datetime.fromisoformat(text).replace(tzinfo=None) - _EPOCH) // _MICROSECOND
            ),
            lambda us: f"'{_EPOCH + us * _MICROSECOND}+00'",
        )
    raise analysis_error(
        "INVALID_PARTITION_COLUMN_DATA_TYPE",
        f"partitionColumn must be a number, a date or a timestamp, and `{column.name}` is "
        f"{column.type.simpleString()}.",
    )
