"""Dense and sparse vectors of doubles."""

from __future__ import annotations

import array
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...catalyst.linalg_types import DENSE, SPARSE, VECTOR
from .numbers import Floats, Indices, as_array, in_brackets, is_scipy_sparse, require, rounded


class Vector:
    """A dense and a sparse vector with the same numbers are equal."""

    __UDT__ = VECTOR
    size: int

    def toArray(self) -> Floats:
        """All the numbers, zeros too."""
        raise NotImplementedError

    def _entries(self) -> tuple[Any, Floats]:
        """The positions and the values of what is not zero."""
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError

    def __iter__(self) -> Iterator[np.float64]:
        return iter(self.toArray())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.toArray(), dtype, copy=copy)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Vector)
            and len(self) == len(other)
            and all(map(np.array_equal, self._entries(), other._entries()))
        )

    def __hash__(self) -> int:
        positions, values = (part[:128] for part in self._entries())
        # A NaN hashes by its identity, which would differ between processes.
        return hash((len(self), *positions.tolist(), *np.nan_to_num(values).tolist()))

    def numNonzeros(self) -> Any:
        """How many numbers are not zero."""
        return np.count_nonzero(self._entries()[1])

    def norm(self, p: Any) -> np.float64:
        """The p-norm."""
        raise NotImplementedError

    def dot(self, other: Any) -> Any:
        """The product with a vector, a list, or an array of numpy's or scipy's."""
        raise NotImplementedError

    def squared_distance(self, other: Any) -> np.float64:
        """The square of the Euclidean distance to another vector."""
        raise NotImplementedError

    def _operand(self, other: Any) -> Any:
        """Another vector, or a matrix with a row for each of this one's numbers."""
        if not isinstance(other, Vector) and not is_scipy_sparse(other):
            other = np.asarray(other, np.float64)
        size = len(other) if isinstance(other, Vector) else other.shape[0]
        require(size == len(self), f"The dimensions differ: {len(self)} and {size}.")
        return other

    @staticmethod
    def _from_stored(kind: int, size: int, indices: Any, values: Any) -> Vector:
        require(values is not None, "A stored vector has no values.")
        return SparseVector(size, indices, values) if kind == SPARSE else DenseVector(values)


def _arithmetic(operation: Callable[[Any, Any], Any], *, reflected: bool = False) -> Any:
    def method(self: DenseVector, other: Any) -> DenseVector:
        other = other.toArray() if isinstance(other, Vector) else other
        pair = (other, self.array) if reflected else (self.array, other)
        return DenseVector(operation(*pair))

    return method


class DenseVector(Vector):
    """A vector that holds every number, in `array`, whose attributes it has too."""

    # A number of numpy's then leaves arithmetic to this class.
    __array_priority__ = 0.0

    def __init__(self, ar: Any) -> None:
        self.array: Floats = as_array(ar, np.float64)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled_dense, (self.array.tobytes(),)

    def __getattr__(self, item: str) -> Any:
        if item == "array" or item.startswith("__"):
            raise AttributeError(item)
        return getattr(self.array, item)

    @property
    def values(self) -> Floats:
        """The numbers."""
        return self.array

    def toArray(self) -> Floats:
        """The numbers, not copied."""
        return self.array

    def _entries(self) -> tuple[Any, Floats]:
        positions = np.flatnonzero(self.array)
        return positions, self.array[positions]

    def _stored(self) -> tuple[Any, ...]:
        require(self.array.ndim == 1, f"A vector has one dimension, not {self.array.ndim}.")
        return DENSE, None, None, self.array.tolist()

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, item: Any) -> Any:
        return self.array[item]

    def __str__(self) -> str:
        return in_brackets(self.array)

    def __repr__(self) -> str:
        return f"DenseVector([{', '.join(map(rounded, self.array))}])"

    def norm(self, p: Any) -> np.float64:
        """The p-norm."""
        return np.float64(np.linalg.norm(self.array, p))

    def dot(self, other: Any) -> Any:
        """The product with a vector, a list, or an array of numpy's or scipy's."""
        other = self._operand(other)
        if isinstance(other, SparseVector):
            return other.dot(self)
        return other.T @ self.array if is_scipy_sparse(other) else self.array @ np.asarray(other)

    def squared_distance(self, other: Any) -> np.float64:
        """The square of the Euclidean distance to another vector."""
        gaps = self.array - as_vector(self._operand(other)).toArray()
        return np.float64(gaps @ gaps)

    def __neg__(self) -> DenseVector:
        return DenseVector(-self.array)

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, reflected=True)
    __mod__, __rmod__ = _arithmetic(operator.mod), _arithmetic(operator.mod, reflected=True)
    __truediv__ = _arithmetic(operator.truediv)
    __rtruediv__ = _arithmetic(operator.truediv, reflected=True)


def _unpickled_dense(data: bytes) -> DenseVector:
    return DenseVector(np.frombuffer(data).copy())


class SparseVector(Vector):
    """A vector that holds only some `values`, at increasing `indices`. The rest are zero.

    After the size comes a dict, a list of (index, value) pairs, or the indices and the values.
    """

    def __init__(self, size: int, *args: Any) -> None:
        require(len(args) in (1, 2), "After the size come pairs, or indices and values.")
        if len(args) == 1:
            pairs = sorted(args[0].items() if isinstance(args[0], dict) else args[0])
            args = [index for index, _ in pairs], [value for _, value in pairs]
        self.size = int(size)
        self.indices: Indices = as_array(args[0], np.int32).copy()
        self.values: Floats = as_array(args[1], np.float64).copy()
        indices = self.indices
        require(len(indices) == len(self.values), "Each index needs one value.")
        if (wrong := indices[1:] <= indices[:-1]).any():
            one, other = indices[wrong.argmax() :][:2]
            raise TypeError(f"Indices must increase, and {other} comes after {one}.")
        if len(indices):
            message = f"A vector of size {self.size} has no index {indices[-1]}."
            require(indices[-1] < self.size, message)
            require(indices[0] >= 0, f"The index {indices[0]} is negative.")

    @classmethod
    def _of(cls, size: int, indices: Indices, values: Floats) -> SparseVector:
        """A vector of arrays that are known to be right."""
        made = cls.__new__(cls)
        made.size, made.indices, made.values = size, indices, values
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled_sparse, (self.size, self.indices.tobytes(), self.values.tobytes())

    def toArray(self) -> Floats:
        """All the numbers, zeros too."""
        whole = np.zeros(self.size)
        whole[self.indices] = self.values
        return whole

    def _entries(self) -> tuple[Any, Floats]:
        kept = self.values != 0
        return self.indices[kept], self.values[kept]

    def _stored(self) -> tuple[Any, ...]:
        return SPARSE, self.size, self.indices.tolist(), self.values.tolist()

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> np.float64:
        if not isinstance(index, int | np.integer):
            raise TypeError(f"An index is an integer, not a {type(index).__name__}.")
        if not -self.size <= index < self.size:
            raise IndexError(f"A vector of size {self.size} has no index {index}.")
        index %= self.size
        at = self.indices.searchsorted(index)
        is_held = at < len(self.indices) and self.indices[at] == index
        return np.float64(self.values[at] if is_held else 0)

    def __str__(self) -> str:
        return f"({self.size},{in_brackets(self.indices)},{in_brackets(self.values)})"

    def __repr__(self) -> str:
        pairs = zip(self.indices, map(rounded, self.values), strict=True)
        return f"SparseVector({self.size}, {{{', '.join(f'{i}: {v}' for i, v in pairs)}}})"

    def norm(self, p: Any) -> np.float64:
        """The p-norm."""
        return np.float64(np.linalg.norm(self.values, p) if len(self.values) else 0)

    def dot(self, other: Any) -> Any:
        """The product with a vector, a list, or an array of numpy's or scipy's."""
        other = self._operand(other)
        other = as_vector(other) if is_scipy_sparse(other) else other
        if not isinstance(other, SparseVector):
            return self.values @ np.asarray(other)[self.indices]
        _, own, theirs = np.intersect1d(self.indices, other.indices, True, return_indices=True)
        return self.values[own] @ other.values[theirs]

    def squared_distance(self, other: Any) -> np.float64:
        """The square of the Euclidean distance to another vector."""
        other = as_vector(self._operand(other))
        if not isinstance(other, SparseVector):
            return DenseVector(other).squared_distance(self)
        either = np.union1d(self.indices, other.indices)
        gaps = np.zeros(len(either))
        gaps[either.searchsorted(self.indices)] = self.values
        gaps[either.searchsorted(other.indices)] -= other.values
        return np.float64(gaps @ gaps)


def _unpickled_sparse(size: int, indices: bytes, values: bytes) -> SparseVector:
    arrays = np.frombuffer(indices, np.int32).copy(), np.frombuffer(values).copy()
    return SparseVector._of(size, *arrays)


def as_vector(value: Any) -> Vector:
    """A vector, a sequence of numbers or one sparse column of scipy's, as a vector."""
    if isinstance(value, Vector):
        return value
    if isinstance(value, array.array | np.ndarray | list | tuple | range):
        return DenseVector(value)
    if not is_scipy_sparse(value):
        raise TypeError(f"A {type(value).__name__} is not a vector or a sequence of numbers.")
    require(value.shape[1:] in ((), (1,)), "Only a matrix of one column is a vector.")
    column = value.reshape((value.shape[0], 1)).tocsc(copy=True)
    column.sum_duplicates()
    return SparseVector(value.shape[0], column.indices, column.data)


class Vectors:
    """Makes vectors."""

    @staticmethod
    def dense(*elements: Any) -> DenseVector:
        """A dense vector of some numbers, given one by one or in a sequence."""
        is_sequence = len(elements) == 1 and not isinstance(elements[0], int | float | np.number)
        return DenseVector(elements[0] if is_sequence else elements)

    @staticmethod
    def sparse(size: int, *args: Any) -> SparseVector:
        """A sparse vector, from a dict, (index, value) pairs, or indices and values."""
        return SparseVector(size, *args)

    @staticmethod
    def zeros(size: int) -> DenseVector:
        """A dense vector of zeros."""
        return DenseVector(np.zeros(size))

    @staticmethod
    def norm(vector: Any, p: Any) -> Any:
        """The p-norm of a vector."""
        return as_vector(vector).norm(p)

    @staticmethod
    def squared_distance(v1: Any, v2: Any) -> Any:
        """The square of the Euclidean distance between two vectors."""
        return as_vector(v1).squared_distance(as_vector(v2))
