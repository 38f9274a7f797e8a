"""Apache Spark's engine and PySpark's API in Python, with no JVM."""

import importlib
from typing import TYPE_CHECKING

from .version import __version__

if TYPE_CHECKING:
    from .accumulators import Accumulator, AccumulatorParam
    from .api.decorators import keyword_only, since
    from .broadcast import Broadcast
    from .conf import SparkConf
    from .context import SparkContext
    from .files import SparkFiles
    from .rdd import RDD, RDDBarrier
    from .serializers import CPickleSerializer, MarshalSerializer
    from .sql import HiveContext as HiveContext
    from .sql import Row as Row
    from .sql import SQLContext as SQLContext
    from .status import SparkExecutorInfo, SparkJobInfo, SparkStageInfo, StatusTracker
    from .storagelevel import StorageLevel
    from .taskcontext import BarrierTaskContext, BarrierTaskInfo, TaskContext
    from .util import InheritableThread, inheritable_thread_target

# Names are imported when first used, so that daemons and slots load only what they need.
_NAMES_IN = {
    "accumulators": ("Accumulator", "AccumulatorParam"),
    "api.decorators": ("keyword_only", "since"),
    "broadcast": ("Broadcast",),
    "conf": ("SparkConf",),
    "context": ("SparkContext",),
    "errors": (),
    "files": ("SparkFiles",),
    "rdd": ("RDD", "RDDBarrier"),
    "resultiterable": (),
    "serializers": ("CPickleSerializer", "MarshalSerializer"),
    "sql": ("HiveContext", "Row", "SQLContext"),
    "statcounter": (),
    "status": ("SparkExecutorInfo", "SparkJobInfo", "SparkStageInfo", "StatusTracker"),
    "storagelevel": ("StorageLevel",),
    "taskcontext": ("BarrierTaskContext", "BarrierTaskInfo", "TaskContext"),
    "util": ("InheritableThread", "inheritable_thread_target"),
}

__all__ = [
    "RDD",
    "Accumulator",
    "AccumulatorParam",
    "BarrierTaskContext",
    "BarrierTaskInfo",
    "Broadcast",
    "CPickleSerializer",
    "InheritableThread",
    "MarshalSerializer",
    "RDDBarrier",
    "SparkConf",
    "SparkContext",
    "SparkExecutorInfo",
    "SparkFiles",
    "SparkJobInfo",
    "SparkStageInfo",
    "StatusTracker",
    "StorageLevel",
    "TaskContext",
    "__version__",
    "inheritable_thread_target",
    "keyword_only",
    "since",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_IN.items():
            if name == module or name in names:
                imported = importlib.import_module(f"minispark.{module}")
                return imported if name == module else getattr(imported, name)
        raise AttributeError(f"module 'minispark' has no attribute {name!r}")
