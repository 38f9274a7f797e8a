"""Arrow columns of vectors as matrices of numpy and scipy, and back."""

from __future__ import annotations

import importlib
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..catalyst.vector_columns import (
    Mask,
    Stored,
    column_of,
    null_vector,
    nulls_of,
    numbers_of,
    offsets_of,
    stored_of,
)
from ..errors import InvalidRowError, PySparkImportError
from .arrays import Rows
from .linalg import DenseVector, SparseVector, Vector

__all__ = [
    "Mask",
    "Stored",
    "checked_vectors",
    "column_of",
    "compressed_vector",
    "dense_rows_of",
    "finite",
    "is_smaller_sparse",
    "null_vector",
    "nulls_of",
    "numbers_of",
    "offsets_of",
    "rows_of",
    "scipy_module",
    "scipy_sparse",
    "stored_of",
    "vectors_of",
    "weights_of",
]


def scipy_module(name: str) -> Any:
    """A module of scipy, which is slow to load, and optional."""
    try:
        return importlib.import_module(f"scipy.{name}")
    except ImportError:
        message = f"[PACKAGE_NOT_INSTALLED] This needs scipy.{name}: pip install scipy"
        raise PySparkImportError(message) from None


def scipy_sparse() -> Any:
    """The module `scipy.sparse`."""
    return scipy_module("sparse")


def finite(values: NDArray[np.float64], name: str) -> NDArray[np.float64]:
    """Numbers of the column `name`, among which a NaN or an infinity is an error."""
    if not (is_finite := np.isfinite(values)).all():
        raise InvalidRowError(
            f"The column `{name}` has {values[~is_finite][0]}, and NaN or an infinity cannot be "
            "used."
        )
    return values


def weights_of(column: pa.Array, name: str) -> NDArray[np.float64]:
    """A column of finite numbers, of which none is negative."""
    weights = finite(numbers_of(column, name), name)
    if (least := weights.min(initial=0)) < 0:
        raise InvalidRowError(f"The column `{name}` has {least}, and a weight cannot be negative.")
    return weights


def rows_of(column: pa.Array, name: str, size: int | None = None) -> Rows:
    """Vectors, or arrays of numbers, as the rows of a matrix. Do not write to it.

    It is numpy's, and no copy, if all are dense; else a `csr_array` of each stored value, zeros
    too. A null, or a vector of another size than `size` or than the first, is an error.
    """
    return _rows(*checked_vectors(column, name, size))


def checked_vectors(column: pa.Array, name: str, size: int | None) -> tuple[Stored, int]:
    """The parts and the size of vectors that are all there, and of one size."""
    if column.null_count:
        raise null_vector(name)
    stored = stored_of(column, name)
    if size is None:
        size = int(stored.sizes[0]) if len(column) else 0
    if (wrong := stored.sizes != size).any():
        raise InvalidRowError(
            f"The column `{name}` has a vector of size {stored.sizes[wrong.argmax()]}, where one "
            f"of size {size} is needed."
        )
    return stored, size


def _rows(stored: Stored, size: int) -> Rows:
    shape = (len(stored.counts), size)
    if not stored.sparse.any():
        return stored.values.reshape(shape)
    parts = stored.values, stored.positions(), offsets_of(stored.counts).astype(np.int32)
    return scipy_sparse().csr_array(parts, shape)


def dense_rows_of(column: pa.Array, name: str, size: int | None = None) -> NDArray[np.float64]:
    """As `rows_of`, but always numpy's, and without scipy."""
    stored, size = checked_vectors(column, name, size)
    return stored.with_zeros().reshape(len(column), size)


def is_smaller_sparse(held: Any, size: Any) -> Any:
    """Whether Spark keeps a vector with `held` nonzeros sparse. Both are numbers or arrays."""
    return 1.5 * held + 2 < size


def compressed_vector(values: NDArray[Any]) -> Vector:
    """A copy of some numbers, as the form of vector that Spark picks."""
    held = np.flatnonzero(values)
    if is_smaller_sparse(len(held), len(values)):
        return SparseVector(len(values), held, values[held])
    return DenseVector(values.copy())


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
        sparse = is_smaller_sparse(held, size)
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
    starts, in_sparse = offsets_of(counts), sparse.repeat(held)
    ranks = np.arange(rows.nnz) - rows.indptr[:-1].repeat(held)
    values = np.zeros(starts[-1])
    values[starts[:-1].repeat(held) + np.where(in_sparse, ranks, rows.indices)] = rows.data
    return counts, rows.indices[in_sparse], values
