"""What `pyspark.broadcast` offers."""

from .api.broadcast import Broadcast

__all__ = ["Broadcast"]
