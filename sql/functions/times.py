"""Functions of times of day."""

from ..column import Column, ColumnOrName
from .arguments import call, optional


def current_time(precision: int | None = None) -> Column:
    """The time of day at which the query started."""
    return call("current_time", optional(precision))


def make_time(hour: ColumnOrName, minute: ColumnOrName, second: ColumnOrName) -> Column:
    """A time of day from its fields."""
    return call("make_time", hour, minute, second)


def to_time(str: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """The time of day that text spells."""
    return call("to_time", str, format)


def try_to_time(str: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """`to_time`, with NULL for invalid text."""
    return call("try_to_time", str, format)


def time_diff(unit: ColumnOrName, start: ColumnOrName, end: ColumnOrName) -> Column:
    """The number of whole units from `start` to `end`."""
    return call("time_diff", unit, start, end)


def time_trunc(unit: ColumnOrName, time: ColumnOrName) -> Column:
    """The start of the hour, minute or other unit that a time is in."""
    return call("time_trunc", unit, time)


def time_from_seconds(col: ColumnOrName) -> Column:
    """The time some seconds after midnight."""
    return call("time_from_seconds", col)


def time_from_millis(col: ColumnOrName) -> Column:
    """The time some milliseconds after midnight."""
    return call("time_from_millis", col)


def time_from_micros(col: ColumnOrName) -> Column:
    """The time some microseconds after midnight."""
    return call("time_from_micros", col)


def time_to_seconds(col: ColumnOrName) -> Column:
    """The seconds since midnight."""
    return call("time_to_seconds", col)


def time_to_millis(col: ColumnOrName) -> Column:
    """The milliseconds since midnight."""
    return call("time_to_millis", col)


def time_to_micros(col: ColumnOrName) -> Column:
    """The microseconds since midnight."""
    return call("time_to_micros", col)
