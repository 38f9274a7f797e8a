"""Ways to keep a DataFrame: its rows in the cache or a checkpoint, or its plan as a view."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...api.storage_level import StorageLevel
from ...catalyst.errors import analysis_error
from ...catalyst.parser.names import split_name
from ...streaming.protocols import batch_refusal
from ..views import GLOBAL_DATABASE

if TYPE_CHECKING:
    from ..dataframe import DataFrame


def cache(self: DataFrame) -> DataFrame:
    """Keep the rows in memory, or on disk if they do not fit, once they have been computed."""
    return self.persist()


def persist(
    self: DataFrame, storageLevel: StorageLevel = StorageLevel.MEMORY_AND_DISK_DESER
) -> DataFrame:
    """Keep the rows at some level, once they have been computed."""
    if self.isStreaming:
        raise batch_refusal()
    session = self.sparkSession
    session._engine.persist(self._view or self._plan, session._context(), storageLevel)
    self.is_cached = True
    return self


def unpersist(self: DataFrame, blocking: bool = False) -> DataFrame:
    """Drop the rows that were kept."""
    self.sparkSession._engine.unpersist(self._view or self._plan)
    self.is_cached = False
    return self


def storageLevel(self: DataFrame) -> StorageLevel:
    """The level at which the rows are kept."""
    return self.sparkSession._engine.storage_level(self._view or self._plan)


def _checkpointed(frame: DataFrame, *, local: bool, eager: bool) -> DataFrame:
    if frame.isStreaming:
        raise batch_refusal()
    session = frame.sparkSession
    plan = session._engine.checkpoint(frame._plan, session._context(), local=local, eager=eager)
    return type(frame)(session, plan)


def checkpoint(self: DataFrame, eager: bool = True) -> DataFrame:
    """The same rows, read from the checkpoint folder, with no plan behind them."""
    return _checkpointed(self, local=False, eager=eager)


def localCheckpoint(
    self: DataFrame, eager: bool = True, storageLevel: StorageLevel | None = None
) -> DataFrame:
    """The same rows, kept by executors, with no plan behind them. They go with their executor."""
    return _checkpointed(self, local=True, eager=eager)


def _name_view(frame: DataFrame, name: str, *database: str, replace: bool) -> None:
    parts = split_name(name)
    if len(parts) > 1:
        message = f"A temporary view cannot be in a database, as {name} would be."
        raise analysis_error("TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", message)
    if not name.startswith("`") and not name.replace("_", "a").isalnum():
        message = f"{name!r} cannot name a view unless it is in backticks."
        raise analysis_error("_LEGACY_ERROR_TEMP_1321", message)
    frame.sparkSession._views.add((*database, *parts), frame._plan, replace=replace)


def createTempView(self: DataFrame, name: str) -> None:
    """Let this session's SQL read the DataFrame by a name that is not taken."""
    _name_view(self, name, replace=False)


def createOrReplaceTempView(self: DataFrame, name: str) -> None:
    """Let this session's SQL read the DataFrame by a name."""
    _name_view(self, name, replace=True)


def createGlobalTempView(self: DataFrame, name: str) -> None:
    """Let every session read the DataFrame as `global_temp.name`, which must not be taken."""
    _name_view(self, name, GLOBAL_DATABASE, replace=False)


def createOrReplaceGlobalTempView(self: DataFrame, name: str) -> None:
    """Let every session read the DataFrame as `global_temp.name`."""
    _name_view(self, name, GLOBAL_DATABASE, replace=True)
