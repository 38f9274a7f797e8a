"""Functions of arrays."""

from collections.abc import Sequence
from typing import Any

from ..column import Column, ColumnOrName, flattened
from .arguments import (
    call,
    name_or_value,
    optional,
)
from .basics import lit


def array(*cols: ColumnOrName | Sequence[ColumnOrName]) -> Column:
    """An array of some values."""
    return call("array", *flattened(cols))


def array_append(col: ColumnOrName, value: Any) -> Column:
    """The array with a value at its end."""
    return call("array_append", col, lit(value))


def array_prepend(col: ColumnOrName, value: Any) -> Column:
    """The array with a value at its start."""
    return call("array_prepend", col, lit(value))


def array_compact(col: ColumnOrName) -> Column:
    """The array without its NULLs."""
    return call("array_compact", col)


def array_contains(col: ColumnOrName, value: Any) -> Column:
    """Whether the array has a value."""
    return call("array_contains", col, lit(value))


def array_distinct(col: ColumnOrName) -> Column:
    """The array with each element once."""
    return call("array_distinct", col)


def array_except(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The elements that only the first array has, each once."""
    return call("array_except", col1, col2)


def array_insert(arr: ColumnOrName, pos: ColumnOrName | int, value: Any) -> Column:
    """The array with a value put at a position, counted from 1."""
    return call("array_insert", arr, name_or_value(pos), lit(value))


def array_intersect(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The elements that both arrays have, each once."""
    return call("array_intersect", col1, col2)


def array_join(col: ColumnOrName, delimiter: str, null_replacement: str | None = None) -> Column:
    """The elements as one text. NULLs are left out unless they have a replacement."""
    return call("array_join", col, lit(delimiter), optional(null_replacement))


def array_max(col: ColumnOrName) -> Column:
    """The largest element."""
    return call("array_max", col)


def array_min(col: ColumnOrName) -> Column:
    """The smallest element."""
    return call("array_min", col)


def array_position(col: ColumnOrName, value: Any) -> Column:
    """The position of a value, counted from 1, or 0."""
    return call("array_position", col, lit(value))


def array_remove(col: ColumnOrName, element: Any) -> Column:
    """The array without the elements that equal a value."""
    return call("array_remove", col, lit(element))


def array_repeat(col: ColumnOrName, count: ColumnOrName | int) -> Column:
    """An array of one value `count` times."""
    return call("array_repeat", col, name_or_value(count))


def array_size(col: ColumnOrName) -> Column:
    """The number of elements."""
    return call("array_size", col)


def array_union(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The elements that either array has, each once."""
    return call("array_union", col1, col2)


def arrays_overlap(a1: ColumnOrName, a2: ColumnOrName) -> Column:
    """Whether two arrays have an element in common."""
    return call("arrays_overlap", a1, a2)


def arrays_zip(*cols: ColumnOrName) -> Column:
    """An array of structs, each with the elements at one position."""
    return call("arrays_zip", *cols)


def cardinality(col: ColumnOrName) -> Column:
    """The number of elements of an array or a map."""
    return call("cardinality", col)


def size(col: ColumnOrName) -> Column:
    """The number of elements of an array or a map."""
    return call("size", col)


def element_at(col: ColumnOrName, extraction: Any) -> Column:
    """The element at a position, counted from 1, or a map's value for a key."""
    return call("element_at", col, lit(extraction))


def try_element_at(col: ColumnOrName, extraction: ColumnOrName) -> Column:
    """`element_at`, with NULL for a position out of range."""
    return call("try_element_at", col, extraction)


def flatten(col: ColumnOrName) -> Column:
    """The arrays of an array, end to end."""
    return call("flatten", col)


def get(col: ColumnOrName, index: ColumnOrName | int) -> Column:
    """The element at a position, counted from 0, or NULL."""
    return call("get", col, name_or_value(index))


def sequence(start: ColumnOrName, stop: ColumnOrName, step: ColumnOrName | None = None) -> Column:
    """The values from `start` to `stop`, both included."""
    return call("sequence", start, stop, step)


def shuffle(col: ColumnOrName, seed: Column | int | None = None) -> Column:
    """The elements in random order."""
    return call("shuffle", col, optional(seed))


def slice(x: ColumnOrName, start: ColumnOrName | int, length: ColumnOrName | int) -> Column:
    """Some elements from a position on, counted from 1."""
    return call("slice", x, name_or_value(start), name_or_value(length))


def sort_array(col: ColumnOrName, asc: bool = True) -> Column:
    """The elements in order, with NULL as the smallest."""
    return call("sort_array", col, lit(asc))
