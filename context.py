"""What `pyspark.context` offers."""

from .api.context import SparkContext

__all__ = ["SparkContext"]
