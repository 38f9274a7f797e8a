"""Local vectors and matrices, and the types of their columns."""

from ...catalyst.linalg_types import MatrixUDT, VectorUDT
from .matrices import DenseMatrix, Matrices, Matrix, SparseMatrix
from .vectors import DenseVector, SparseVector, Vector, Vectors, as_vector

# Private in PySpark, and yet what jobs turn a row of scipy's into a vector with.
_convert_to_vector = as_vector

__all__ = [
    "DenseMatrix",
    "DenseVector",
    "Matrices",
    "Matrix",
    "MatrixUDT",
    "SparseMatrix",
    "SparseVector",
    "Vector",
    "VectorUDT",
    "Vectors",
]
