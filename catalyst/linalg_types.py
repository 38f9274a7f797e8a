"""The column types of vectors and matrices. The engine stores, prints and reads them without numpy.

Their values are classes of `ml.linalg`, which is loaded when the first one is made.
"""

import importlib
from typing import Any

from .types import BOOLEAN, BYTE, DOUBLE, INT, ArrayType, StructType, UserDefinedType

# The values of the field `type`.
SPARSE, DENSE = 0, 1
_INTEGERS, _DOUBLES = ArrayType(INT, False), ArrayType(DOUBLE, False)


class _LinalgType(UserDefinedType):
    @classmethod
    def module(cls) -> str:
        return "pyspark.ml.linalg"

    @classmethod
    def scalaUDT(cls) -> str:
        return f"org.apache.spark.ml.linalg.{cls.__name__}"

    def simpleString(self) -> str:
        return self._simple

    def _value_class(self) -> Any:
        return getattr(importlib.import_module("minispark.ml.linalg"), self._simple.capitalize())

    def serialize(self, obj: Any) -> Any:
        if getattr(obj, "__UDT__", None) != self:
            raise TypeError(f"A {type(obj).__name__} is not a {self._simple}.")
        return obj._stored()

    def deserialize(self, datum: Any) -> Any:
        return self._value_class()._from_stored(*datum)


class VectorUDT(_LinalgType):
    """The type of a column of dense and sparse vectors."""

    _simple = "vector"

    @classmethod
    def sqlType(cls) -> StructType:
        fields = StructType().add("type", BYTE, False).add("size", INT)
        return fields.add("indices", _INTEGERS).add("values", _DOUBLES)


class MatrixUDT(_LinalgType):
    """The type of a column of dense and sparse matrices."""

    _simple = "matrix"

    @classmethod
    def sqlType(cls) -> StructType:
        fields = StructType().add("type", BYTE, False)
        fields.add("numRows", INT, False).add("numCols", INT, False)
        fields.add("colPtrs", _INTEGERS).add("rowIndices", _INTEGERS).add("values", _DOUBLES)
        return fields.add("isTransposed", BOOLEAN, False)


VECTOR = VectorUDT()
MATRIX = MatrixUDT()
