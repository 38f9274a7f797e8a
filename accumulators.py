"""What `pyspark.accumulators` offers."""

from .api.accumulators import Accumulator, AccumulatorParam, AddingAccumulatorParam

__all__ = ["Accumulator", "AccumulatorParam", "AddingAccumulatorParam"]
