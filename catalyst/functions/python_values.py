"""Kernels that see rows as Python values, nested ones too.

A struct is a dict by f0, f1, ..., a map is a list of pairs, and dates and timestamps are integers.
"""

from collections.abc import Callable, Sequence
from typing import Any

from ..expressions import Call, Expr
from ..types import (
    INT,
    ArrayType,
    DataType,
    DateType,
    DayTimeIntervalType,
    DecimalType,
    FloatType,
    IntegralType,
    MapType,
    NullType,
    StructType,
    TimestampNTZType,
    TimestampType,
    YearMonthIntervalType,
    contains,
)
from .building import kernel_call
from .registry import Invocation

_TIMES = (DateType, TimestampType, TimestampNTZType)


def _arrow_type(kind: DataType, *, times_as_integers: bool) -> Any:
    import pyarrow

    def inner(part: DataType) -> Any:
        return _arrow_type(part, times_as_integers=times_as_integers)

    match kind:
        case ArrayType():
            return pyarrow.list_(inner(kind.elementType))
        case MapType():
            return pyarrow.map_(inner(kind.keyType), inner(kind.valueType))
        case StructType():
            parts = [field.dataType for field in kind] or [INT]
            return pyarrow.struct([(f"f{n}", inner(part)) for n, part in enumerate(parts)])
        case DecimalType():
            return pyarrow.decimal128(kind.precision, kind.scale)
        case DateType() if not times_as_integers:
            return pyarrow.date32()
        case TimestampType() | TimestampNTZType() if not times_as_integers:
            return pyarrow.timestamp("us", "UTC" if isinstance(kind, TimestampType) else None)
        case DateType() | YearMonthIntervalType() | NullType():
            name = "int32"
        case TimestampType() | TimestampNTZType() | DayTimeIntervalType():
            name = "int64"
        case IntegralType():
            name = f"int{kind.bits}"
        case _:
            name = "float32" if isinstance(kind, FloatType) else kind.simpleString()
    return pyarrow.type_for_alias(name)


def _each_row(
    function: Callable[..., Any],
    constants: tuple[Any, ...],
    takes: tuple[DataType, ...],
    returns: DataType,
    *arrays: Any,
) -> Any:
    import pyarrow

    columns = [
        array.cast(_arrow_type(kind, times_as_integers=True)) if contains(kind, _TIMES) else array
        for array, kind in zip(arrays, takes, strict=True)
    ]
    rows = zip(*[column.to_pylist() for column in columns], strict=True)
    results = [function(*constants, *row) for row in rows]
    return pyarrow.array(results, _arrow_type(returns, times_as_integers=False))


def python_call(
    at: Invocation,
    function: Callable[..., Any],
    args: Sequence[Expr],
    returns: DataType,
    *constants: Any,
    nullable: bool = True,
) -> Call:
    """A call of `function(*constants, *row)` for each row, with its nulls."""
    bound = (function, constants, tuple(arg.type for arg in args), returns)
    return kernel_call(at, _each_row, args, returns, constants=bound, nullable=nullable)
