"""Dense and sparse matrices of doubles, stored a column at a time unless they are transposed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...catalyst.linalg_types import DENSE, MATRIX, SPARSE
from .numbers import Floats, Indices, as_array, require, rounded

_SHOWN = 16


def _listed(numbers: Any, text: Callable[[Any], str]) -> str:
    if len(numbers) <= _SHOWN:
        return f"[{', '.join(map(text, numbers))}]"
    half = _SHOWN // 2
    return f"[{', '.join([*map(text, numbers[:half]), '...', *map(text, numbers[-half:])])}]"


class Matrix:
    """A dense and a sparse matrix with the same numbers are equal."""

    __UDT__ = MATRIX

    def __init__(self, numRows: int, numCols: int, isTransposed: bool = False) -> None:
        self.numRows, self.numCols, self.isTransposed = numRows, numCols, isTransposed

    def toArray(self) -> Floats:
        """The numbers, in two dimensions."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Matrix) and np.array_equal(self.toArray(), other.toArray())

    def _position(self, indices: tuple[int, int]) -> tuple[int, int]:
        """The stored line that holds an entry, and where in it the entry is."""
        row, column = indices
        for what, index, count in (("Row", row, self.numRows), ("Column", column, self.numCols)):
            if not 0 <= index < count:
                raise IndexError(f"{what} {index} is not among the {count} of the matrix.")
        return (row, column) if self.isTransposed else (column, row)

    def _stored_as(self, kind: int, *arrays: Any) -> tuple[Any, ...]:
        return kind, int(self.numRows), int(self.numCols), *arrays, bool(self.isTransposed)

    @staticmethod
    def _from_stored(kind: int, rows: int, columns: int, *rest: Any) -> Matrix:
        if kind == SPARSE:
            return SparseMatrix(rows, columns, *rest)
        return DenseMatrix(rows, columns, *rest[2:])


class DenseMatrix(Matrix):
    """A matrix that holds every number, in `values`."""

    def __init__(self, numRows: int, numCols: int, values: Any, isTransposed: bool = False) -> None:
        super().__init__(numRows, numCols, isTransposed)
        self.values: Floats = as_array(values, np.float64)
        message = f"{numRows} x {numCols} values are needed, not {len(self.values)}."
        require(len(self.values) == numRows * numCols, message)

    def toArray(self) -> Floats:
        """The numbers, in two dimensions."""
        shape = (self.numRows, self.numCols)
        return np.asfortranarray(
            self.values.reshape(shape, order="C" if self.isTransposed else "F")
        )

    def toSparse(self) -> SparseMatrix:
        """The same matrix without its zeros."""
        by_column = self.toArray().T
        columns, rows = by_column.nonzero()
        starts = columns.searchsorted(np.arange(self.numCols + 1))
        return SparseMatrix(self.numRows, self.numCols, starts, rows, by_column[columns, rows])

    def _stored(self) -> tuple[Any, ...]:
        return self._stored_as(DENSE, None, None, self.values.tolist())

    def __getitem__(self, indices: tuple[int, int]) -> np.float64:
        line, at = self._position(indices)
        length = self.numCols if self.isTransposed else self.numRows
        return np.float64(self.values[line * length + at])

    def __str__(self) -> str:
        return repr(self.toArray()).replace("array", "DenseMatrix", 1).replace("\n", "\n      ")

    def __repr__(self) -> str:
        values = _listed(self.values, rounded)
        return f"DenseMatrix({self.numRows}, {self.numCols}, {values}, {self.isTransposed})"


class SparseMatrix(Matrix):
    """A matrix of compressed sparse columns, or of such rows if it is transposed."""

    def __init__(
        self,
        numRows: int,
        numCols: int,
        colPtrs: Any,
        rowIndices: Any,
        values: Any,
        isTransposed: bool = False,
    ) -> None:
        super().__init__(numRows, numCols, isTransposed)
        self.colPtrs: Indices = as_array(colPtrs, np.int32)
        self.rowIndices: Indices = as_array(rowIndices, np.int32)
        self.values: Floats = as_array(values, np.float64)
        if len(self.colPtrs) != (wanted := (numRows if isTransposed else numCols) + 1):
            raise ValueError(f"colPtrs has {len(self.colPtrs)} numbers, and needs {wanted}.")
        if len(self.rowIndices) != len(self.values):
            lengths = f"{len(self.rowIndices)} rowIndices for {len(self.values)} values"
            raise ValueError(f"The matrix has {lengths}.")

    def _coordinates(self) -> tuple[Any, Any]:
        lines = np.arange(len(self.colPtrs) - 1).repeat(np.diff(self.colPtrs))
        return (lines, self.rowIndices) if self.isTransposed else (self.rowIndices, lines)

    def toArray(self) -> Floats:
        """The numbers, zeros too, in two dimensions."""
        whole = np.zeros((self.numRows, self.numCols), order="F")
        whole[self._coordinates()] = self.values
        return whole

    def toDense(self) -> DenseMatrix:
        """The same matrix with its zeros."""
        return DenseMatrix(self.numRows, self.numCols, self.toArray().ravel(order="F"))

    def _stored(self) -> tuple[Any, ...]:
        arrays = self.colPtrs, self.rowIndices, self.values
        return self._stored_as(SPARSE, *[each.tolist() for each in arrays])

    def __getitem__(self, indices: tuple[int, int]) -> np.float64:
        line, at = self._position(indices)
        span = slice(self.colPtrs[line], self.colPtrs[line + 1])
        return np.float64(self.values[span][self.rowIndices[span] == at].sum())

    def __str__(self) -> str:
        entries = zip(*self._coordinates(), self.values[:_SHOWN], strict=False)
        lines = [f"({row},{column}) {rounded(value)}" for row, column, value in entries]
        more = [".."] * 2 if len(self.values) > _SHOWN else []
        layout = "CSRMatrix" if self.isTransposed else "CSCMatrix"
        return f"{self.numRows} X {self.numCols} {layout}\n" + "\n".join(lines + more)

    def __repr__(self) -> str:
        arrays = _listed(self.colPtrs, str), _listed(self.rowIndices, str)
        parts = self.numRows, self.numCols, *arrays, _listed(self.values, rounded)
        return f"SparseMatrix({', '.join(map(str, parts))}, {self.isTransposed})"


class Matrices:
    """Makes matrices."""

    @staticmethod
    def dense(numRows: int, numCols: int, values: Any) -> DenseMatrix:
        """A dense matrix of values that go down each column in turn."""
        return DenseMatrix(numRows, numCols, values)

    @staticmethod
    def sparse(
        numRows: int, numCols: int, colPtrs: Any, rowIndices: Any, values: Any
    ) -> SparseMatrix:
        """A matrix of compressed sparse columns."""
        return SparseMatrix(numRows, numCols, colPtrs, rowIndices, values)
