"""Arrow columns of numbers, arrays and vectors as arrays of numpy's, and back.

Buffers are read and filled directly, because pyarrow's own conversions import pandas. The `name`
that some functions take is the column's, for errors.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..errors import InvalidRowError
from .linalg_types import DENSE, SPARSE, VECTOR

Mask = NDArray[np.bool_]
ENGINE_FIELDS = ("f0", "f1", "f2", "f3")
_FIELDS = tuple(VECTOR.sqlType().names)
_NULL = "NOT_NULL_ASSERT_VIOLATION"


def null_vector(name: str) -> Exception:
    """The error for a row without a vector."""
    return InvalidRowError(_NULL, f"The column `{name}` has a null where a vector is needed.")


def _whole(column: Any) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _bits(buffer: Any, column: pa.Array) -> Mask:
    count = column.offset + len(column)
    bits = np.unpackbits(np.frombuffer(buffer, np.uint8), count=count, bitorder="little")
    return bits[column.offset :].view(np.bool_)


def _packed(flags: Mask) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def nulls_of(column: pa.Array) -> Mask:
    """Which rows are null."""
    if column.null_count in (0, len(column)):
        return np.full(len(column), bool(column.null_count))
    return ~_bits(column.buffers()[0], column)


def _view(column: pa.Array, dtype: type) -> NDArray[Any]:
    """The numbers of a column, with anything in the place of a null."""
    if not len(column):
        return np.empty(0, dtype)
    return np.frombuffer(column.buffers()[1], dtype, column.offset + len(column))[column.offset :]


def numbers_of(column: pa.Array, name: str, *, null: float | None = None) -> NDArray[np.float64]:
    """A column of numbers as doubles, read-only. A null becomes `null`, or else is an error."""
    if (column := _whole(column)).type != pa.float64():
        column = column.cast(pa.float64(), safe=False)
    if not column.null_count:
        return _view(column, np.float64)
    if null is None:
        raise InvalidRowError(_NULL, f"The column `{name}` has a null where a number is needed.")
    return np.where(nulls_of(column), null, _view(column, np.float64))


def column_of(values: NDArray[Any], nulls: Mask | None = None) -> pa.Array:
    """A 1-D array of numbers or booleans as a column, and a 2-D one as a column of arrays."""
    if values.ndim == 2:
        return lists_of(np.arange(len(values) + 1) * values.shape[1], values.ravel(), nulls)
    data = (
        _packed(values) if values.dtype == np.bool_ else pa.py_buffer(np.ascontiguousarray(values))
    )
    buffers = [_validity(nulls), data]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _validity(nulls: Mask | None) -> pa.Buffer | None:
    return _packed(~nulls) if nulls is not None and nulls.any() else None


def lists_of(offsets: NDArray[Any], values: NDArray[Any], nulls: Mask | None = None) -> pa.Array:
    """A column of arrays: row n is `values[offsets[n]:offsets[n + 1]]`."""
    if offsets[-1] >= 2**31:
        raise InvalidRowError(
            "COLLECTION_SIZE_LIMIT_EXCEEDED",
            f"A batch of {len(offsets) - 1:,} rows would hold {offsets[-1]:,} numbers. Lower "
            "spark.sql.execution.arrow.maxRecordsPerBatch.",
        )
    child = column_of(values)
    buffers = [_validity(nulls), pa.py_buffer(offsets.astype(np.int32))]
    return pa.Array.from_buffers(pa.list_(child.type), len(offsets) - 1, buffers, children=[child])


def offsets_of(counts: NDArray[Any]) -> NDArray[np.int64]:
    """Where each of some runs starts, and where the last ends."""
    return np.concatenate([[0], counts.cumsum(dtype=np.int64)])


def flattened(lists: pa.Array) -> tuple[NDArray[Any], pa.Array]:
    """The length of each list, which is 0 for a null, and their elements."""
    if (lists := _whole(lists)).null_count == len(lists):
        return np.zeros(len(lists), np.int32), lists.values.slice(0, 0)
    counts = np.diff(_view(lists.offsets, np.int32))
    return (np.where(nulls_of(lists), 0, counts) if lists.null_count else counts), lists.flatten()


class Stored(NamedTuple):
    """A column of vectors as it lies, for work that allows nulls or vectors of several sizes."""

    # A number for each row. A null row counts as dense and empty.
    nulls: Mask
    sparse: Mask
    sizes: NDArray[Any]
    counts: NDArray[Any]
    # The indices of the sparse rows, and the values of all, end to end.
    indices: NDArray[np.int32]
    values: NDArray[np.float64]

    @staticmethod
    def dense(sizes: NDArray[Any], values: NDArray[np.float64]) -> Stored:
        """Dense vectors of some sizes."""
        none = np.zeros(len(sizes), np.bool_)
        return Stored(none, none, sizes, sizes, np.empty(0, np.int32), values)

    def with_zeros(self) -> NDArray[np.float64]:
        """All the numbers of all the vectors, end to end."""
        if not self.sparse.any():
            return self.values
        starts = offsets_of(self.sizes)
        whole = np.zeros(starts[-1])
        whole[starts[:-1].repeat(self.counts) + self.positions()] = self.values
        return whole

    def positions(self) -> NDArray[Any]:
        """The index in its vector of each of `values`."""
        if len(self.indices) == len(self.values):
            return self.indices
        within = np.arange(len(self.values)) - offsets_of(self.counts)[:-1].repeat(self.counts)
        within[self.sparse.repeat(self.counts)] = self.indices
        return within.astype(np.int32)

    def column(self, fields: Sequence[str] = _FIELDS) -> pa.Array:
        """The inverse of `stored_of`. Change `values` first, with `_replace`."""
        dense = ~self.sparse
        children = [
            column_of(np.where(dense, DENSE, SPARSE).astype(np.int8)),
            column_of(self.sizes.astype(np.int32), dense),
            lists_of(offsets_of(self.counts * self.sparse), self.indices.astype(np.int32), dense),
            lists_of(offsets_of(self.counts), self.values.astype(np.float64, copy=False)),
        ]
        mask = column_of(self.nulls) if self.nulls.any() else None
        return pa.StructArray.from_arrays(children, fields, mask=mask)


def stored_of(column: pa.Array, name: str) -> Stored:
    """The parts of a column of vectors, or of arrays of numbers, which count as dense."""
    column = _whole(column)
    nulls, is_array = nulls_of(column), not pa.types.is_struct(column.type)
    parts = [column] if is_array else column.flatten()
    counts, elements = flattened(parts[-1])
    values = numbers_of(elements, name)
    sparse = np.zeros(len(column), np.bool_)
    if not is_array:
        sparse = (_view(parts[0], np.int8) == SPARSE) & ~nulls
    if not sparse.any():
        return Stored.dense(counts, values)._replace(nulls=nulls)
    sizes = np.where(sparse, _view(parts[1], np.int32), counts)
    index_counts, elements = flattened(parts[2])
    indices = _view(elements, np.int32)
    # A file can hold anything, and scipy would read outside its arrays.
    if (index_counts != counts * sparse).any() or (
        len(indices) and (indices.min() < 0 or (indices >= sizes.repeat(index_counts)).any())
    ):
        message = f"The column `{name}` has a sparse vector whose indices do not fit it."
        raise InvalidRowError("INVALID_PARAMETER_VALUE", message)
    return Stored(nulls, sparse, sizes, counts, indices, values)
