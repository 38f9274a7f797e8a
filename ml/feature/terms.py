"""Batches of strings, and of arrays of terms. Python looks at each distinct one only once."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import InvalidRowError
from ...sql import Column, DataFrame
from ...sql import functions as F
from ...sql.types import ArrayType, StringType
from ..arrays import Array
from ..columns import column_of
from ..schemas import column_named, require_type


def require_words(frame: DataFrame, name: str) -> None:
    """Raise unless a column has arrays of strings."""
    require_type(frame, name, ArrayType(StringType()))


def _null_message(name: str) -> str:
    return f"The column `{name}` has a null. Drop those rows, or fill them in, first."


def present(frame: DataFrame, name: str) -> Column:
    """A column in which a null is an error."""
    value = column_named(frame, name)
    return F.when(value.isNull(), F.raise_error(_null_message(name))).otherwise(value)


def flattened(column: pa.Array, name: str) -> tuple[Array, pa.Array]:
    """The length of each array, and their terms end to end."""
    if column.null_count:
        raise InvalidRowError(_null_message(name))
    return np.diff(np.from_dlpack(column.offsets)), column.flatten()


def arrays_of(counts: Array, terms: pa.Array) -> pa.Array:
    """The inverse of `flattened`."""
    offsets = np.append(0, counts.cumsum()).astype(np.int32)
    return pa.ListArray.from_arrays(column_of(offsets), terms)


def distinct(terms: pa.Array) -> tuple[pa.Array, Array]:
    """The distinct terms, of which null is one, and the index among them of each term."""
    coded = terms.dictionary_encode(null_encoding="encode")
    return coded.dictionary, np.from_dlpack(coded.indices)


def mapped(terms: pa.Array, function: Callable[[Any], Any], dtype: type) -> Array:
    """What a function gives for each term."""
    unique, codes = distinct(terms)
    return np.fromiter(map(function, unique.to_pylist()), dtype, len(unique))[codes]
