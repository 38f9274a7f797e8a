"""The hashing trick: a term's element is given by its hash, so no vocabulary is needed."""

import functools
from typing import Any

import numpy as np
import pyarrow as pa

from ...sql import DataFrame
from ...sql import functions as F
from ...sql.types import (
    ArrayType,
    BooleanType,
    DoubleType,
    FloatType,
    IntegralType,
    NumericType,
    StringType,
)
from ..arrays import Array
from ..attributes import size_metadata
from ..base import Transformer
from ..blocks import with_column
from ..builtin import BuiltIn
from ..columns import nulls_of, numbers_of
from ..linalg import VectorUDT
from ..param.declare import BOOL, STRINGS, param
from ..param.shared import HasInputCol, HasInputCols, HasNumFeatures, HasOutputCol
from ..schemas import column_named, field_of, wrong_type
from .entries import owners, summed
from .murmur import murmur3
from .stages import as_double
from .terms import distinct, flattened

_HASHABLE = StringType | IntegralType | FloatType | DoubleType | BooleanType


def _positions(terms: pa.Array, size: int) -> Array:
    unique, codes = distinct(terms)
    return (murmur3(unique) % size)[codes]


class HashingTF(Transformer, HasInputCol, HasOutputCol, HasNumFeatures, BuiltIn):
    """Counts the terms of each array in a sparse vector, at the same indices as Spark."""

    binary = param(BOOL, "whether every count above 0 becomes 1.", False)

    def indexOf(self, term: Any) -> int:
        """The element that counts a term."""
        is_int = type(term) is int and -(2**31) <= term < 2**31
        return int(
            _positions(pa.array([term], pa.int32() if is_int else None), self.getNumFeatures())[0]
        )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        name, size, binary = self.getInputCol(), self.getNumFeatures(), self.getBinary()
        kind = field_of(dataset, name).dataType
        if not (isinstance(kind, ArrayType) and isinstance(kind.elementType, _HASHABLE)):
            raise wrong_type(name, "an array of strings, numbers or booleans", kind)

        def counted(column: pa.Array) -> pa.Array:
            counts, terms = flattened(column, name)
            vectors = summed(len(column), size, owners(counts), _positions(terms, size))
            return (
                vectors._replace(values=np.sign(vectors.values)) if binary else vectors
            ).column()

        return with_column(
            dataset, self.getOutputCol(), VectorUDT(), counted, [name], size_metadata(size)
        )


class FeatureHasher(Transformer, HasInputCols, HasOutputCol, HasNumFeatures, BuiltIn):
    """Puts a number at the hash of its column's name, and 1 at that of "name=category"."""

    categoricalCols = param(
        STRINGS, "the numeric columns that hold categories, as strings and booleans do."
    )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        names, size, inputs = self.getInputCols(), self.getNumFeatures(), []
        for name in names:
            kind = field_of(dataset, name).dataType
            if not isinstance(kind, NumericType | StringType | BooleanType):
                raise wrong_type(name, "a number, a string or a boolean", kind)
            if isinstance(kind, NumericType) and name not in (
                self._optional(self.categoricalCols) or ()
            ):
                inputs.append(as_double(dataset, name))
            else:
                inputs.append(
                    F.concat(F.lit(f"{name}="), column_named(dataset, name).cast("string"))
                )
        function = functools.partial(_hashed, _positions(pa.array(names), size), size)
        return with_column(
            dataset, self.getOutputCol(), VectorUDT(), function, inputs, size_metadata(size)
        )


def _hashed(name_positions: Array, size: int, *columns: pa.Array) -> pa.Array:
    entries = []
    for position, column in zip(name_positions, columns, strict=True):
        rows, present = np.flatnonzero(~nulls_of(column)), column.drop_null()
        if pa.types.is_floating(column.type):
            entries.append((rows, np.full(len(rows), position), numbers_of(present, "")))
        else:
            entries.append((rows, _positions(present, size), np.ones(len(rows))))
    return summed(len(columns[0]), size, *map(np.concatenate, zip(*entries, strict=True))).column()
