"""Functions that take a Python function of Columns, which is called once, to build a term."""

from collections.abc import Callable

from ..column import Column, ColumnOrName
from .arguments import (
    as_lambda,
    call,
)


def aggregate(
    col: ColumnOrName,
    initialValue: ColumnOrName,
    merge: Callable[[Column, Column], Column],
    finish: Callable[[Column], Column] | None = None,
) -> Column:
    """Fold the elements into one value, from the left."""
    return call("aggregate", col, initialValue, as_lambda(merge), finish and as_lambda(finish))


def reduce(
    col: ColumnOrName,
    initialValue: ColumnOrName,
    merge: Callable[[Column, Column], Column],
    finish: Callable[[Column], Column] | None = None,
) -> Column:
    """Fold the elements into one value, from the left."""
    return call("reduce", col, initialValue, as_lambda(merge), finish and as_lambda(finish))


def array_sort(
    col: ColumnOrName, comparator: Callable[[Column, Column], Column] | None = None
) -> Column:
    """The elements in order, with NULL as the largest, or as a comparison says."""
    return call("array_sort", col, comparator and as_lambda(comparator))


def exists(col: ColumnOrName, f: Callable[[Column], Column]) -> Column:
    """Whether any element meets a condition."""
    return call("exists", col, as_lambda(f))


def forall(col: ColumnOrName, f: Callable[[Column], Column]) -> Column:
    """Whether every element meets a condition."""
    return call("forall", col, as_lambda(f))


def filter(
    col: ColumnOrName, f: Callable[[Column], Column] | Callable[[Column, Column], Column]
) -> Column:
    """The elements that meet a condition, which may take their position too."""
    return call("filter", col, as_lambda(f))


def transform(
    col: ColumnOrName, f: Callable[[Column], Column] | Callable[[Column, Column], Column]
) -> Column:
    """A function of each element, which may take its position too."""
    return call("transform", col, as_lambda(f))


def zip_with(
    left: ColumnOrName, right: ColumnOrName, f: Callable[[Column, Column], Column]
) -> Column:
    """A function of the elements at each position of two arrays."""
    return call("zip_with", left, right, as_lambda(f))


def map_filter(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """The entries that meet a condition on the key and the value."""
    return call("map_filter", col, as_lambda(f))


def map_zip_with(
    col1: ColumnOrName, col2: ColumnOrName, f: Callable[[Column, Column, Column], Column]
) -> Column:
    """For each key of two maps, a function of it and its two values."""
    return call("map_zip_with", col1, col2, as_lambda(f))


def transform_keys(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """The map with a function of each key and value as the key."""
    return call("transform_keys", col, as_lambda(f))


def transform_values(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """The map with a function of each key and value as the value."""
    return call("transform_values", col, as_lambda(f))
