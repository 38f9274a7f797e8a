"""What `pyspark.resultiterable` offers."""

from .api.result_iterable import ResultIterable

__all__ = ["ResultIterable"]
