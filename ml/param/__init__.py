"""What `pyspark.ml.param` offers."""

from .converters import TypeConverters
from .params import Param, Params

__all__ = ["Param", "Params", "TypeConverters"]
