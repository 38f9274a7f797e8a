"""PySpark's name for the module of the reader and the writer of streams."""

from .reader import DataStreamReader
from .writer import DataStreamWriter

__all__ = ["DataStreamReader", "DataStreamWriter"]
