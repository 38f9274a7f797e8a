"""Arrow columns as arrays of numpy and scipy, and back. `blocks` hands out these names.

Buffers are read and filled directly, because pyarrow's own conversions import pandas.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..catalyst.linalg_types import DENSE, SPARSE
from ..errors import IllegalArgumentException, PySparkImportError

# A 2-D array of numpy's, or a `csr_array` of scipy's. Both have `@`, `.T`, `.shape` and row slices.
Rows: TypeAlias = Any
Mask = NDArray[np.bool_]
_FIELDS = ["type", "size", "indices", "values"]


def scipy_sparse() -> Any:
    """The module `scipy.sparse`, which is slow to load, and optional."""
    try:
        import scipy.sparse
    except ImportError:
        message = "[PACKAGE_NOT_INSTALLED] Sparse vectors need scipy: pip install scipy"
        raise PySparkImportError(message) from None
    return scipy.sparse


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
    if column.type != pa.float64():
        column = column.cast(pa.float64(), safe=False)
    if not column.null_count:
        return _view(column, np.float64)
    if null is None:
        raise IllegalArgumentException(f"The column `{name}` has a null where a number is needed.")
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
        raise IllegalArgumentException(
            f"A batch of {len(offsets) - 1:,} rows would hold {offsets[-1]:,} numbers. Lower "
            "spark.sql.execution.arrow.maxRecordsPerBatch."
        )
    child = column_of(values)
    buffers = [_validity(nulls), pa.py_buffer(offsets.astype(np.int32))]
    return pa.Array.from_buffers(pa.list_(child.type), len(offsets) - 1, buffers, children=[child])


def _offsets(counts: NDArray[Any]) -> NDArray[np.int64]:
    return np.concatenate([[0], counts.cumsum(dtype=np.int64)])


def _flat(lists: pa.Array) -> tuple[NDArray[Any], pa.Array]:
    """The length of each list, which is 0 for a null, and their elements."""
    if lists.null_count == len(lists):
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

    def positions(self) -> NDArray[Any]:
        """The index in its vector of each of `values`."""
        if len(self.indices) == len(self.values):
            return self.indices
        within = np.arange(len(self.values)) - _offsets(self.counts)[:-1].repeat(self.counts)
        within[self.sparse.repeat(self.counts)] = self.indices
        return within.astype(np.int32)

    def column(self) -> pa.Array:
        """The inverse of `stored_of`. Change `values` first, with `_replace`."""
        dense = ~self.sparse
        children = [
            column_of(np.where(dense, DENSE, SPARSE).astype(np.int8)),
            column_of(self.sizes.astype(np.int32), dense),
            lists_of(_offsets(self.counts * self.sparse), self.indices.astype(np.int32), dense),
            lists_of(_offsets(self.counts), self.values.astype(np.float64, copy=False)),
        ]
        mask = column_of(self.nulls) if self.nulls.any() else None
        return pa.StructArray.from_arrays(children, _FIELDS, mask=mask)


def stored_of(column: pa.Array, name: str) -> Stored:
    """The parts of a column of vectors, or of arrays of numbers, which count as dense."""
    nulls, is_array = nulls_of(column), not pa.types.is_struct(column.type)
    parts = [column] if is_array else column.flatten()
    counts, elements = _flat(parts[-1])
    values = numbers_of(elements, name)
    sparse = np.zeros(len(column), np.bool_)
    if not is_array:
        sparse = (_view(parts[0], np.int8) == SPARSE) & ~nulls
    if not sparse.any():
        return Stored(nulls, sparse, counts, counts, np.empty(0, np.int32), values)
    sizes = np.where(sparse, _view(parts[1], np.int32), counts)
    index_counts, elements = _flat(parts[2])
    indices = _view(elements, np.int32)
    # A file can hold anything, and scipy would read outside its arrays.
    if (index_counts != counts * sparse).any() or (
        len(indices) and (indices.min() < 0 or (indices >= sizes.repeat(index_counts)).any())
    ):
        message = f"The column `{name}` has a sparse vector whose indices do not fit it."
        raise IllegalArgumentException(message)
    return Stored(nulls, sparse, sizes, counts, indices, values)


def rows_of(column: pa.Array, name: str, size: int | None = None) -> Rows:
    """Vectors, or arrays of numbers, as the rows of a matrix. Do not write to it.

    It is numpy's, and no copy, if all are dense; else a `csr_array` of each stored value, zeros
    too. A null, or a vector of another size than `size` or than the first, is an error.
    """
    return _rows(*_checked(column, name, size))


def _checked(column: pa.Array, name: str, size: int | None) -> tuple[Stored, int]:
    if column.null_count:
        raise IllegalArgumentException(f"The column `{name}` has a null where a vector is needed.")
    stored = stored_of(column, name)
    if size is None:
        size = int(stored.sizes[0]) if len(column) else 0
    if (wrong := stored.sizes != size).any():
        raise IllegalArgumentException(
            f"The column `{name}` has a vector of size {stored.sizes[wrong.argmax()]}, where one "
            f"of size {size} is needed."
        )
    return stored, size


def _rows(stored: Stored, size: int) -> Rows:
    shape = (len(stored.counts), size)
    if not stored.sparse.any():
        return stored.values.reshape(shape)
    parts = stored.values, stored.positions(), _offsets(stored.counts).astype(np.int32)
    return scipy_sparse().csr_array(parts, shape)


def dense_rows_of(column: pa.Array, name: str, size: int | None = None) -> NDArray[np.float64]:
    """As `rows_of`, but always numpy's, and without scipy."""
    stored, size = _checked(column, name, size)
    if not stored.sparse.any():
        return stored.values.reshape(len(column), size)
    whole = np.zeros((len(column), size))
    whole[np.arange(len(column)).repeat(stored.counts), stored.positions()] = stored.values
    return whole


def vectors_of(
    rows: Rows, sparse: bool | Mask | Literal["compressed"] | None = None, nulls: Mask | None = None
) -> pa.Array:
    """The rows of a matrix as a column of vectors.

    `sparse` says which become sparse: by default all of scipy's and none of numpy's. "compressed"
    picks the smaller form for each row, as Spark does, and drops stored zeros. Pass
    `stored_of(...).sparse` to keep the forms of an input.
    """
    count, size = rows.shape
    is_numpy = isinstance(rows, np.ndarray)
    if not is_numpy:
        rows = rows.tocsr()
        if not rows.has_canonical_format or (isinstance(sparse, str) and not rows.data.all()):
            rows = rows.copy()
            rows.sum_duplicates()
            if isinstance(sparse, str):
                rows.eliminate_zeros()
    if isinstance(sparse, str):
        held = np.count_nonzero(rows, axis=1) if is_numpy else np.diff(rows.indptr)
        sparse = 1.5 * (held + 1.0) < size
    chosen = np.broadcast_to(not is_numpy if sparse is None else sparse, count)
    counts, indices, values = (_of_numpy if is_numpy else _of_scipy)(rows, chosen)
    absent = np.zeros(count, np.bool_) if nulls is None else nulls
    return Stored(absent, chosen, np.full(count, size), counts, indices, values).column()


def _of_numpy(rows: NDArray[Any], sparse: Mask) -> tuple[Any, Any, Any]:
    if not sparse.any():
        return np.full(len(rows), rows.shape[1]), np.empty(0, np.int32), rows.ravel()
    kept = (rows != 0) | ~sparse[:, None]
    return kept.sum(axis=1), kept[sparse].nonzero()[1], rows[kept]


def _of_scipy(rows: Any, sparse: Mask) -> tuple[Any, Any, Any]:
    held = np.diff(rows.indptr)
    if sparse.all():
        return held, rows.indices[: rows.nnz], rows.data[: rows.nnz]
    counts = np.where(sparse, held, rows.shape[1])
    starts, in_sparse = _offsets(counts), sparse.repeat(held)
    ranks = np.arange(rows.nnz) - rows.indptr[:-1].repeat(held)
    values = np.zeros(starts[-1])
    values[starts[:-1].repeat(held) + np.where(in_sparse, ranks, rows.indices)] = rows.data
    return counts, rows.indices[in_sparse], values
