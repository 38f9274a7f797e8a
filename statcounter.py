"""What `pyspark.statcounter` offers."""

from .api.stat_counter import StatCounter

__all__ = ["StatCounter"]
