"""What `pyspark.storagelevel` offers."""

from .api.storage_level import StorageLevel

__all__ = ["StorageLevel"]
