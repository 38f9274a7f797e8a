"""Functions of arrays of floats as vectors."""

from ..column import Column, ColumnOrName
from .arguments import call


def vector_cosine_similarity(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The cosine of the angle between two vectors."""
    return call("vector_cosine_similarity", left, right)


def vector_inner_product(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The dot product."""
    return call("vector_inner_product", left, right)


def vector_l2_distance(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The Euclidean distance."""
    return call("vector_l2_distance", left, right)


def vector_norm(vector: ColumnOrName, degree: ColumnOrName | None = None) -> Column:
    """The norm of degree 1, 2 or infinity."""
    return call("vector_norm", vector, degree)


def vector_normalize(vector: ColumnOrName, degree: ColumnOrName | None = None) -> Column:
    """The vector divided by its norm."""
    return call("vector_normalize", vector, degree)


def vector_sum(col: ColumnOrName) -> Column:
    """The sum of a group's vectors."""
    return call("vector_sum", col)


def vector_avg(col: ColumnOrName) -> Column:
    """The average of a group's vectors."""
    return call("vector_avg", col)


def unwrap_udt(col: ColumnOrName) -> Column:
    """A value of a user-defined type, such as a vector of `ml.linalg`, as what it is stored as."""
    return call("unwrap_udt", col)
