"""Batches of vectors as their stored entries, so that the cost follows what is stored."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from ..arrays import Array
from ..columns import Mask, Stored, is_smaller_sparse, offsets_of

# 16 MiB of doubles.
_SLICE_VALUES = 2**21


def owners(counts: Array) -> Array:
    """The row of each entry, given how many each row has."""
    return np.arange(len(counts)).repeat(counts)


def starts(counts: Array) -> Array:
    """Where each row's entries start."""
    return offsets_of(counts)[:-1]


def sparse_vectors(sizes: Array, rows: Array, positions: Array, values: Array) -> Stored:
    """A vector for each of `sizes`, from entries in the order of their rows and positions."""
    count = len(sizes)
    counts = np.bincount(rows, minlength=count)
    return Stored(
        np.zeros(count, np.bool_), np.ones(count, np.bool_), sizes, counts, positions, values
    )


def summed(
    count: int, size: int, rows: Array, positions: Array, values: Array | None = None
) -> Stored:
    """Sparse vectors from entries in any order. Those at one place add up; each is 1 by default."""
    places = rows.astype(np.int64) * size + positions
    if values is None:
        places, sums = np.unique(places, return_counts=True)
    else:
        places, groups = np.unique(places, return_inverse=True)
        sums = np.bincount(groups, values, len(places))
    return sparse_vectors(np.full(count, size), *np.divmod(places, size), sums.astype(np.float64))


def only(vectors: Stored, kept: Mask) -> Stored:
    """Sparse vectors with some of the entries."""
    rows, positions = owners(vectors.counts)[kept], vectors.positions()[kept]
    return sparse_vectors(vectors.sizes, rows, positions, vectors.values[kept])


def in_forms(vectors: Stored, sparse: Mask) -> Stored:
    """Sparse vectors, of which those that are not marked become dense."""
    if sparse.all():
        return vectors
    counts, rows = np.where(sparse, vectors.counts, vectors.sizes), owners(vectors.counts)
    ranks = np.arange(len(rows)) - starts(vectors.counts)[rows]
    values = np.zeros(counts.sum())
    values[starts(counts)[rows] + np.where(sparse[rows], ranks, vectors.indices)] = vectors.values
    indices = vectors.indices[sparse[rows]]
    return vectors._replace(sparse=sparse, counts=counts, indices=indices, values=values)


def compressed(vectors: Stored) -> Stored:
    """Each vector in the form that takes less room, by Spark's measure."""
    vectors = only(vectors, vectors.values != 0)
    return in_forms(vectors, is_smaller_sparse(vectors.counts, vectors.sizes))


def in_slices(column: pa.Array, size: int, function: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Apply a function that makes dense rows of `size` to a few rows at a time."""
    step = max(_SLICE_VALUES // max(size, 1), 1)
    if len(column) <= step:
        return function(column)
    return pa.concat_arrays(
        [function(column.slice(at, step)) for at in range(0, len(column), step)]
    )
