"""Kernels that see rows as Python values, nested ones too.

A struct is a dict by f0, f1, ..., a map is a list of pairs, and dates and timestamps are integers.
"""

from collections.abc import Callable, Sequence
from typing import Any

from ..expressions import Call, Expr
from ..types import (
    DATE,
    INT,
    LONG,
    ArrayType,
    DataType,
    DatetimeType,
    MapType,
    StructField,
    StructType,
    as_stored,
    contains,
    inner_types,
)
from .building import kernel_call
from .registry import Invocation


def _with_integer_times(kind: DataType) -> DataType:
    parts = [_with_integer_times(part) for part in inner_types(kind)]
    match kind:
        case ArrayType():
            return ArrayType(parts[0])
        case MapType():
            return MapType(parts[0], parts[1])
        case StructType():
            return StructType([StructField("", part) for part in parts])
        case DatetimeType():
            return INT if kind == DATE else LONG
    return kind


def python_values(array: Any, kind: DataType) -> Any:
    """The values of an Arrow array, as a list."""
    from ..execution.layout import arrow_type

    if contains(kind, DatetimeType):
        array = array.cast(arrow_type(_with_integer_times(kind)))
    return array.to_pylist()


def _each_row(
    function: Callable[..., Any],
    constants: tuple[Any, ...],
    takes: tuple[DataType, ...],
    returns: DataType,
    *arrays: Any,
) -> Any:
    import pyarrow

    from ..execution.layout import arrow_type

    rows = zip(*map(python_values, arrays, takes), strict=True)
    results = [function(*constants, *row) for row in rows]
    return pyarrow.array(results, arrow_type(returns))


def python_call(
    at: Invocation,
    function: Callable[..., Any],
    args: Sequence[Expr],
    returns: DataType,
    *constants: Any,
    nullable: bool = True,
) -> Call:
    """A call of `function(*constants, *row)` for each row, with its nulls."""
    bound = (function, constants, tuple(as_stored(arg.type) for arg in args), as_stored(returns))
    return kernel_call(at, _each_row, args, returns, constants=bound, nullable=nullable)
