"""The release number, and the Spark release whose answers it gives."""

__version__ = "0.1.0"
SPARK_VERSION = "4.3.0"
