"""What a function's result becomes when it is not of the class that its type calls for."""

from typing import Any

from ...catalyst import types
from ...catalyst.types import DataType


def coerced(value: Any, kind: DataType) -> Any:
    """The value in the right class, or NotImplemented."""
    if type(value).__module__ == "numpy":
        value = value.tolist()
    match kind, value:
        case types.BooleanType(), bool():
            return value
    return NotImplemented
