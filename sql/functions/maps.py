"""Functions of maps and structs."""

from collections.abc import Sequence
from typing import Any

from ..column import Column, ColumnOrName, flattened
from .arguments import (
    call,
    with_defaults,
)
from .basics import lit


def struct(*cols: ColumnOrName | Sequence[ColumnOrName]) -> Column:
    """A struct of some columns."""
    return call("struct", *flattened(cols))


def named_struct(*cols: ColumnOrName) -> Column:
    """A struct from names and values in turn."""
    return call("named_struct", *cols)


def create_map(*cols: ColumnOrName | Sequence[ColumnOrName]) -> Column:
    """A map from keys and values in turn."""
    return call("map", *flattened(cols))


def map_concat(*cols: ColumnOrName | Sequence[ColumnOrName]) -> Column:
    """The entries of several maps."""
    return call("map_concat", *flattened(cols))


def map_contains_key(col: ColumnOrName, value: Any) -> Column:
    """Whether the map has a key."""
    return call("map_contains_key", col, lit(value))


def map_entries(col: ColumnOrName) -> Column:
    """The entries as an array of structs."""
    return call("map_entries", col)


def map_from_arrays(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """A map from an array of keys and one of values."""
    return call("map_from_arrays", col1, col2)


def map_from_entries(col: ColumnOrName) -> Column:
    """A map from an array of pairs."""
    return call("map_from_entries", col)


def map_keys(col: ColumnOrName) -> Column:
    """The keys as an array."""
    return call("map_keys", col)


def map_values(col: ColumnOrName) -> Column:
    """The values as an array."""
    return call("map_values", col)


def str_to_map(
    text: ColumnOrName,
    pairDelim: ColumnOrName | None = None,
    keyValueDelim: ColumnOrName | None = None,
) -> Column:
    """A map from text such as `a:1,b:2`."""
    return call("str_to_map", text, *with_defaults((pairDelim, ","), (keyValueDelim, ":")))
