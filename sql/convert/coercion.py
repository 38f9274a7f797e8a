"""What a function's result becomes when it is not of the class that its type calls for."""

import contextlib
import numbers
from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any

from ...catalyst import types
from ...catalyst.types import DataType

_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def coerced(value: Any, kind: DataType) -> Any:
    """The value in the right class, as Spark converts it, or NotImplemented."""
    if type(value).__module__ == "numpy":
        value = value.tolist()
    is_number = isinstance(value, numbers.Real | Decimal)
    with contextlib.suppress(ValueError, OverflowError, KeyError):
        match kind:
            case types.BooleanType() if is_number or isinstance(value, str):
                return bool(value) if is_number else _TRUTH[value.lower()]
            case types.IntegralType() if not isinstance(value, bool):
                return int(value) if is_number or isinstance(value, str) else NotImplemented
            case types.FloatType() | types.DoubleType() if is_number or isinstance(value, str):
                return float(value)
            case types.ArrayType() if isinstance(value, Collection):
                return NotImplemented if isinstance(value, str | bytes | Mapping) else list(value)
            case types.MapType() if isinstance(value, Mapping):
                return dict(value)
    return NotImplemented
