"""What `pyspark.conf` offers."""

from .api.conf import SparkConf

__all__ = ["SparkConf"]
