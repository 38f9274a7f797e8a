"""Functions of Columns for machine learning."""

from ..errors import AnalysisException
from ..sql import Column
from ..sql import functions as F
from .batch_prediction import predict_batch_udf

__all__ = ["array_to_vector", "predict_batch_udf", "vector_to_array"]
_ELEMENTS = {"float64": "double", "float32": "float"}


def vector_to_array(col: Column | str, dtype: str = "float64") -> Column:
    """Vectors as arrays of all their numbers, of `float64` or `float32`. A null is an error."""
    if dtype not in _ELEMENTS:
        message = f"`dtype` is float64 or float32, not {dtype!r}."
        raise AnalysisException("INVALID_PARAMETER_VALUE.DTYPE", message)
    return F.call_function("vector_to_array_", col, F.lit(0).cast(_ELEMENTS[dtype]))


def array_to_vector(col: Column | str) -> Column:
    """Arrays of numbers as dense vectors."""
    return F.call_function("array_to_vector_", col)
