"""Python functions of single values: to fold constants, and as kernels for rare hard cases."""

import functools
from collections.abc import Callable
from typing import Any

from ..expressions import Expr, Kernel, Literal
from ..types import STRING, ArrayType, DataType, DecimalType
from .constants import folded

_ARROW_NAMES = {
    "tinyint": "int8",
    "smallint": "int16",
    "int": "int32",
    "bigint": "int64",
    "float": "float32",
}


def _unless_null(function: Callable[..., Any], *values: Any) -> Any:
    return None if any(value is None for value in values) else function(*values)


def null_safe(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that gives None if any argument is None."""
    return functools.partial(_unless_null, function)


def literal_of(expr: Expr) -> Literal | None:
    """The literal that an expression folds to, if it does."""
    if not expr.is_constant:
        return None
    value = folded(expr)
    return value if isinstance(value, Literal) else None


def _each_row(
    function: Callable[..., Any], constants: tuple[Any, ...], returns: DataType, *arrays: Any
) -> Any:
    import pyarrow

    if isinstance(returns, DecimalType):
        kind = pyarrow.decimal128(returns.precision, returns.scale)
    elif returns in (ArrayType(STRING), ArrayType(STRING, False)):
        kind = pyarrow.list_(pyarrow.string())
    else:
        kind = pyarrow.type_for_alias(_ARROW_NAMES.get(name := returns.simpleString(), name))
    rows = zip(*[array.to_pylist() for array in arrays], strict=True)
    return pyarrow.array(
        [None if None in row else function(*constants, *row) for row in rows], kind
    )


def row_kernel(
    function: Callable[..., Any],
    constants: tuple[Any, ...],
    takes: tuple[DataType, ...],
    returns: DataType,
) -> Kernel:
    """A kernel that gives `function(*constants, *row)`, a number or a string, or null for nulls."""
    return Kernel(_each_row, (function, constants, returns), takes, returns)
