"""What vectors and matrices share: how they take numbers, and how they print them."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]


def require(condition: object, message: str) -> None:
    """PySpark reports bad sizes as failed assertions. These are checked under `-O` too."""
    if not condition:
        raise AssertionError(message)


def as_array(values: Any, dtype: type) -> NDArray[Any]:
    """Numbers, or their bytes, as an array. One of the right type is not copied."""
    if isinstance(values, bytes):
        return np.frombuffer(values, dtype)
    return np.asarray(values, dtype)


def is_scipy_sparse(value: object) -> bool:
    """Nothing can be of a class whose module has not been imported."""
    module = sys.modules.get("scipy.sparse")
    return bool(module and module.issparse(value))


def rounded(number: float) -> str:
    """A number as `repr` shows it in a vector: cut four characters after the point."""
    whole, point, rest = str(np.float64(number).round(4)).partition(".")
    return whole + point + rest[:4]


def in_brackets(numbers: Iterable[Any]) -> str:
    """Numbers as `str` shows them in a vector."""
    return f"[{','.join(map(str, numbers))}]"
