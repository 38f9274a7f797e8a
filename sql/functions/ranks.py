"""Functions that exist only over a window."""

from typing import Any

from ..column import Column, ColumnOrName
from .arguments import (
    call,
)
from .basics import lit


def cume_dist() -> Column:
    """The share of the rows that come no later than this one."""
    return call("cume_dist")


def dense_rank() -> Column:
    """The rank, with no gap after ties."""
    return call("dense_rank")


def lag(col: ColumnOrName, offset: int = 1, default: Any | None = None) -> Column:
    """The value some rows earlier, or `default`."""
    return call("lag", col, lit(offset), lit(default))


def lead(col: ColumnOrName, offset: int = 1, default: Any | None = None) -> Column:
    """The value some rows later, or `default`."""
    return call("lead", col, lit(offset), lit(default))


def nth_value(col: ColumnOrName, offset: int, ignoreNulls: bool | None = False) -> Column:
    """The value in the n-th row of the frame."""
    return call("nth_value", col, lit(offset), ignore_nulls=ignoreNulls or None)


def ntile(n: int) -> Column:
    """Which of `n` equal parts the row is in, counted from 1."""
    return call("ntile", lit(n))


def percent_rank() -> Column:
    """The rank as a fraction from 0 to 1."""
    return call("percent_rank")


def rank() -> Column:
    """The rank, with gaps after ties."""
    return call("rank")


def row_number() -> Column:
    """The position of the row, counted from 1."""
    return call("row_number")


def counter_diff(value: ColumnOrName, startTime: ColumnOrName | None = None) -> Column:
    """How much a counter has grown since the row before, or NULL after a reset."""
    return call("counter_diff", value, startTime)
