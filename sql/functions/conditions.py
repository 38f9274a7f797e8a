"""Functions that test values, and choose between them."""

from ..column import Column, ColumnOrName
from .arguments import (
    call,
    optional,
)
from .basics import lit


def coalesce(*cols: ColumnOrName) -> Column:
    """The first value that is not NULL."""
    return call("coalesce", *cols)


def ifnull(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """`col1`, or `col2` where that is NULL."""
    return call("ifnull", col1, col2)


def nvl(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """`col1`, or `col2` where that is NULL."""
    return call("nvl", col1, col2)


def nvl2(col1: ColumnOrName, col2: ColumnOrName, col3: ColumnOrName) -> Column:
    """`col2` where `col1` has a value, and else `col3`."""
    return call("nvl2", col1, col2, col3)


def nanvl(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """`col1`, or `col2` where that is NaN."""
    return call("nanvl", col1, col2)


def nullif(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """`col1`, or NULL where it equals `col2`."""
    return call("nullif", col1, col2)


def nullifzero(col: ColumnOrName) -> Column:
    """The value, or NULL in place of 0."""
    return call("nullifzero", col)


def zeroifnull(col: ColumnOrName) -> Column:
    """The value, or 0 in place of NULL."""
    return call("zeroifnull", col)


def equal_null(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """Equality under which NULL equals NULL."""
    return call("equal_null", col1, col2)


def isnan(col: ColumnOrName) -> Column:
    """Whether the value is NaN."""
    return call("isnan", col)


def isnull(col: ColumnOrName) -> Column:
    """Whether the value is NULL."""
    return call("isnull", col)


def isnotnull(col: ColumnOrName) -> Column:
    """Whether there is a value."""
    return call("isnotnull", col)


def greatest(*cols: ColumnOrName) -> Column:
    """The largest value that is not NULL."""
    return call("greatest", *cols)


def least(*cols: ColumnOrName) -> Column:
    """The smallest value that is not NULL."""
    return call("least", *cols)


def assert_true(col: ColumnOrName, errMsg: Column | str | None = None) -> Column:
    """NULL where a condition is true. Elsewhere it raises an error."""
    return call("assert_true", col, optional(errMsg))


def raise_error(errMsg: Column | str) -> Column:
    """Fail the query with a message."""
    return call("raise_error", lit(errMsg))
