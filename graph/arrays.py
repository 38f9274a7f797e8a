"""Operations on arrays of vertex numbers, which the algorithms share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..ml.columns import scipy_sparse

Numbers = NDArray[np.integer[Any]]

# So that a number, and the end of the last block, fit in 32 bits.
MOST_VERTICES = 1_000_000_000


def numbers_in(span: range) -> Numbers:
    """A range of vertices as an array."""
    return np.arange(span.start, span.stop, dtype=np.int32)


def integers_of(column: pa.Array) -> Numbers:
    """A column of numbers of vertices. `to_numpy` would import pandas."""
    return np.asarray(column.to_tensor())


def joined(pairs: Iterable[tuple[Numbers, Numbers]]) -> tuple[Numbers, Numbers]:
    """Pairs of arrays as one pair."""
    nothing = np.empty(0, np.int32)
    firsts, seconds = zip((nothing, nothing), *pairs, strict=True)
    return np.concatenate(firsts), np.concatenate(seconds)


def run_starts(ordered: Numbers) -> Numbers:
    """The position at which each run of equal values begins."""
    begins = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=begins[1:])
    return np.flatnonzero(begins)


def distinct(values: Numbers) -> Numbers:
    """The values in order, each once. `np.unique` hashes them, which is several times slower."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def sorted_pairs(major: Numbers, minor: Numbers) -> tuple[Numbers, Numbers]:
    """Pairs in order. Sorting them packed into one integer is far faster than `np.lexsort`."""
    bits = int(minor.max(initial=0)).bit_length()
    packed = np.left_shift(major, bits, dtype=np.int64)
    packed |= minor
    packed.sort()
    minor = (packed & ((1 << bits) - 1)).astype(minor.dtype, copy=False)
    packed >>= bits
    return packed.astype(major.dtype, copy=False), minor


def smallest_in_component(
    numbers: Numbers, src: Numbers, dst: Numbers, *, strong: bool = False
) -> Numbers:
    """For each vertex, the smallest number in its component. Edges are positions in `numbers`."""
    sparse = scipy_sparse()
    links = sparse.csr_array((np.ones(len(src), bool), (src, dst)), shape=(len(numbers),) * 2)
    count, component = sparse.csgraph.connected_components(
        links, connection="strong" if strong else "weak"
    )
    smallest = np.full(count, np.iinfo(numbers.dtype).max, numbers.dtype)
    np.minimum.at(smallest, component, numbers)
    return np.asarray(smallest[component])
