"""Small things about arrays that several algorithms need."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# A 2-D array of numpy's, or a `csr_array` of scipy's. Both have `@`, `.T`, `.shape` and row slices.
Rows: TypeAlias = Any


def dense(rows: Rows) -> Array:
    """Rows as an array of numpy's."""
    return rows if isinstance(rows, np.ndarray) else rows.toarray()


def generator(seed: int, *purpose: int) -> np.random.Generator:
    """Random numbers that are the same whenever they are drawn again."""
    return np.random.default_rng([seed % 2**64, *purpose])
