"""Functions of the session, and of where a row is."""

from ..column import Column, ColumnOrName
from .arguments import (
    call,
)


def monotonically_increasing_id() -> Column:
    """A number that grows from row to row, with gaps between partitions."""
    return call("monotonically_increasing_id")


def spark_partition_id() -> Column:
    """The number of the row's partition."""
    return call("spark_partition_id")


def typeof(col: ColumnOrName) -> Column:
    """The type of a column, as text."""
    return call("typeof", col)
