"""Fitted numbers as vectors and matrices, which are sparse where Spark's are, and as scores."""

from typing import Any

import numpy as np

from ..arrays import Rows
from ..linalg import DenseMatrix, SparseMatrix, SparseVector
from ..linalg.numbers import Floats

# Whether a matrix is stored by rows, which Spark's models print as a number.
BY_COLUMNS: Any = 0
BY_ROWS: Any = 1


def sparse_vector(values: Floats) -> SparseVector:
    """The numbers other than zero."""
    held = np.flatnonzero(values)
    return SparseVector(len(values), held, values[held])


def matrix_by_rows(table: Floats) -> DenseMatrix:
    """A dense matrix that is stored a row at a time."""
    return DenseMatrix(table.shape[0], table.shape[1], table.ravel(), BY_ROWS)


def compressed_matrix(table: Floats) -> DenseMatrix | SparseMatrix:
    """Dense, or sparse by rows or by columns, by the bytes that each takes in the JVM."""
    height, width = table.shape
    dense_bytes = 8 * table.size + 21
    sparse_bytes = 12 * np.count_nonzero(table) + 4 * (min(height, width) + 1) + 45
    if dense_bytes <= sparse_bytes:
        return matrix_by_rows(table)
    by_rows = height < width
    stored = table if by_rows else table.T
    lines, places = stored.nonzero()
    starts = lines.searchsorted(np.arange(len(stored) + 1))
    return SparseMatrix(
        height, width, starts, places, stored[lines, places], BY_ROWS if by_rows else BY_COLUMNS
    )


def margins(coefficients: Floats, intercepts: Floats | float, rows: Rows) -> Floats:
    """The score of each row; or its scores, if `coefficients` has a column for each class."""
    return rows @ coefficients + intercepts  # type: ignore[no-any-return]


def opposed_margins(coefficients: Floats, intercept: float, rows: Rows) -> Floats:
    """The raw scores of two classes: the margin for class 1, and its opposite for class 0."""
    margin = margins(coefficients, intercept, rows)
    return np.column_stack([-margin, margin])


def above(threshold: float, scores: Floats) -> Floats:
    """Class 1 where its raw score is above a threshold, and else class 0."""
    return (scores[:, 1] > threshold).astype(np.float64)
