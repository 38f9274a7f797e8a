"""What `pyspark.rdd` offers."""

from .api.methods.numeric import BoundedFloat
from .api.partitioning import Partitioner, portable_hash
from .api.rdd import RDD, RDDBarrier

PipelinedRDD = RDD

__all__ = ["RDD", "BoundedFloat", "Partitioner", "PipelinedRDD", "RDDBarrier", "portable_hash"]
