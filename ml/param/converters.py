"""From what users give for a Param to the value that it holds."""

import array
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from ...errors import PySparkTypeError

T = TypeVar("T")


def _refusal(value: object, wanted: str) -> PySparkTypeError:
    return PySparkTypeError(f"{value!r} is not {wanted}.")


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | np.integer | np.floating) and type(value) is not bool


def _list_of(value: object, convert: Callable[[Any], T], wanted: str) -> list[T]:
    try:
        return [convert(item) for item in TypeConverters.toList(value)]
    except TypeError:
        raise _refusal(value, wanted) from None


class TypeConverters:
    """Each returns the value as a plain type, or raises `TypeError`."""

    @staticmethod
    def identity(value: T) -> T:
        """Any value, as it is."""
        return value

    @staticmethod
    def toInt(value: Any) -> int:
        """A whole number."""
        if _is_number(value) and float(value).is_integer():
            return int(value)
        raise _refusal(value, "a whole number")

    @staticmethod
    def toFloat(value: Any) -> float:
        """A number."""
        if _is_number(value):
            return float(value)
        raise _refusal(value, "a number")

    @staticmethod
    def toString(value: Any) -> str:
        """Text."""
        if isinstance(value, str):
            return str(value) if isinstance(value, np.str_) else value
        raise _refusal(value, "a string")

    @staticmethod
    def toBoolean(value: Any) -> bool:
        """True or False."""
        if isinstance(value, bool):
            return value
        raise _refusal(value, "True or False")

    @staticmethod
    def toList(value: Any) -> list[Any]:
        """A list, from a tuple, a range, an array or a vector too."""
        if isinstance(value, list):
            return value
        if isinstance(value, tuple | range | array.array | np.ndarray):
            return list(value)
        from ..linalg import Vector

        if isinstance(value, Vector):
            return list(value.toArray())
        raise _refusal(value, "a list")

    @staticmethod
    def toListInt(value: Any) -> list[int]:
        """A list of whole numbers."""
        return _list_of(value, TypeConverters.toInt, "a list of whole numbers")

    @staticmethod
    def toListFloat(value: Any) -> list[float]:
        """A list of numbers."""
        return _list_of(value, TypeConverters.toFloat, "a list of numbers")

    @staticmethod
    def toListListFloat(value: Any) -> list[list[float]]:
        """A list of lists of numbers."""
        return _list_of(value, TypeConverters.toListFloat, "a list of lists of numbers")

    @staticmethod
    def toListString(value: Any) -> list[str]:
        """A list of texts."""
        return _list_of(value, TypeConverters.toString, "a list of strings")

    @staticmethod
    def toVector(value: Any) -> Any:
        """A vector. A list of numbers becomes a dense one."""
        from ..linalg import DenseVector, Vector

        if isinstance(value, Vector):
            return value
        return DenseVector(_list_of(value, TypeConverters.toFloat, "a vector"))

    @staticmethod
    def toMatrix(value: Any) -> Any:
        """A matrix."""
        from ..linalg import Matrix

        if isinstance(value, Matrix):
            return value
        raise _refusal(value, "a matrix")
