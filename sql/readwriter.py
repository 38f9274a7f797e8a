"""`spark.read` and `df.write`, under the name that PySpark has for them."""

from .io.reader import DataFrameReader
from .io.writer import DataFrameWriter

__all__ = ["DataFrameReader", "DataFrameWriter"]
