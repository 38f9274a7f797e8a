"""DataFrames and SQL."""

from .dataframe import DataFrame
from .row import Row
from .session import SparkSession

__all__ = ["DataFrame", "Row", "SparkSession"]
