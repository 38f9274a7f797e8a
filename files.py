"""What `pyspark.files` offers."""

from .api.files.shipping import SparkFiles

__all__ = ["SparkFiles"]
