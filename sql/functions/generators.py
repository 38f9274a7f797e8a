"""Functions that make several rows, or several columns, of one."""

from ..column import Column, ColumnOrName
from .arguments import (
    call,
)


def explode(col: ColumnOrName) -> Column:
    """A row for each element of an array or entry of a map."""
    return call("explode", col)


def explode_outer(col: ColumnOrName) -> Column:
    """`explode`, with a row of NULL where there is no element."""
    return call("explode_outer", col)


def posexplode(col: ColumnOrName) -> Column:
    """`explode`, with each element's position."""
    return call("posexplode", col)


def posexplode_outer(col: ColumnOrName) -> Column:
    """`posexplode`, with a row of NULLs where there is no element."""
    return call("posexplode_outer", col)


def inline(col: ColumnOrName) -> Column:
    """A row for each struct of an array, with its fields as columns."""
    return call("inline", col)


def inline_outer(col: ColumnOrName) -> Column:
    """`inline`, with a row of NULLs where there is no element."""
    return call("inline_outer", col)


def stack(*cols: ColumnOrName) -> Column:
    """Some values dealt into as many rows as the first argument says."""
    return call("stack", *cols)
