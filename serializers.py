"""What `pyspark.serializers` offers."""

from .api.serializers import (
    AutoBatchedSerializer,
    BatchedSerializer,
    CloudPickleSerializer,
    CompressedSerializer,
    CPickleSerializer,
    MarshalSerializer,
    PickleSerializer,
    Serializer,
)

__all__ = [
    "AutoBatchedSerializer",
    "BatchedSerializer",
    "CPickleSerializer",
    "CloudPickleSerializer",
    "CompressedSerializer",
    "MarshalSerializer",
    "PickleSerializer",
    "Serializer",
]
