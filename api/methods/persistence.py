"""Caching and checkpoints."""

from __future__ import annotations

import os
import threading
import weakref
from typing import TYPE_CHECKING, Any

from ...errors import PySparkTypeError, PySparkValueError, SparkException
from ...scheduler import events
from ..engine.checkpoints import Checkpointed, Request
from ..engine.recipes import LineageCut
from ..files.paths import url_of
from ..storage_level import StorageLevel
from .typevars import T

if TYPE_CHECKING:
    from ..rdd import RDD


def persist(self: RDD[T], storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> RDD[T]:
    """Keep each partition when it is first computed. The level cannot change until `unpersist`."""
    if not isinstance(storageLevel, StorageLevel):
        raise PySparkTypeError(
            f"persist() takes a StorageLevel, not a {type(storageLevel).__name__}."
        )
    if self._local_checkpoint:
        storageLevel = _with_disk(storageLevel)
    current = self.getStorageLevel()
    if current not in (StorageLevel.NONE, storageLevel) and not self._local_checkpoint:
        raise PySparkValueError(f"The RDD is persisted as {current} already: unpersist() it first.")
    if current == StorageLevel.NONE and (storageLevel.useMemory or storageLevel.useDisk):
        self._dataset.cache = self.ctx._session.cache(storageLevel)
    self.is_cached = True
    return self


def persist_mapped(self: RDD[T]) -> RDD[T]:
    """`persist` on disk, so that tasks map the records' numpy and Arrow arrays, read-only."""
    if self._dataset.cache is None:
        self._dataset.cache = self.ctx._session.cache(StorageLevel.DISK_ONLY, mapped=True)
    self.is_cached = True
    return self


def cache(self: RDD[T]) -> RDD[T]:
    """`persist` in memory."""
    return self.persist()


def unpersist(self: RDD[T], blocking: bool = False) -> RDD[T]:
    """Drop the kept partitions, and keep no more."""
    self.is_cached = False
    if self._frozen and (dropped := self._frozen.cache):
        self._frozen.cache = None
        self.ctx._session.driver.post(events.CacheReleased(dropped.id))
    return self


def getStorageLevel(self: RDD[Any]) -> StorageLevel:
    """The level at which the RDD is persisted, or `StorageLevel.NONE`."""
    kept = self._dataset.cache
    return kept.level if kept else StorageLevel.NONE


def _with_disk(level: StorageLevel) -> StorageLevel:
    return StorageLevel(True, level.useMemory, False, level.deserialized, level.replication)


def _request(rdd: RDD[Any], folder: str | None) -> None:
    request = Request(folder, rdd._id, weakref.WeakMethod(rdd._forget_source), threading.Lock())
    rdd.ctx._session.checkpoints.mark(rdd._dataset, request)


def request_checkpoint(rdd: RDD[Any], parent_folder: str) -> str:
    """Have an RDD saved by the next job that uses it. Returns its own folder."""
    folder = os.path.join(parent_folder, f"rdd-{rdd._id}")
    _request(rdd, folder)
    rdd.is_checkpointed, rdd._local_checkpoint = True, False
    return folder


def checkpoint(self: RDD[Any]) -> None:
    """After the next job that uses the RDD, save it in the checkpoint folder and cut its lineage.

    Saving computes it once more, unless it is cached.
    """
    folder = self.ctx._checkpoint_folder
    if folder is None:
        raise SparkException(
            "There is no checkpoint folder: call SparkContext.setCheckpointDir() first."
        )
    if not self.isCheckpointed():
        request_checkpoint(self, folder)


def localCheckpoint(self: RDD[Any]) -> None:
    """When a job next uses the RDD, cut its lineage and rely on executors to hold it.

    This is fast, but the data is lost for good if an executor that holds some of it dies.
    """
    if self.isCheckpointed():
        return
    dataset = self._dataset
    if dataset.cache:
        dataset.cache.level = _with_disk(dataset.cache.level)
    else:
        dataset.cache = self.ctx._session.cache(StorageLevel.MEMORY_AND_DISK_DESER)
    self._local_checkpoint = True
    _request(self, None)


def isCheckpointed(self: RDD[Any]) -> bool:
    """Whether a checkpoint of either kind has been made, not just asked for."""
    return self._frozen is not None and isinstance(self._frozen.recipe, Checkpointed | LineageCut)


def isLocallyCheckpointed(self: RDD[Any]) -> bool:
    """Whether `localCheckpoint` has been asked for."""
    return self._local_checkpoint


def getCheckpointFile(self: RDD[Any]) -> str | None:
    """The folder of the RDD's checkpoint, once that is written."""
    recipe = self._frozen and self._frozen.recipe
    return url_of(recipe.folder) if isinstance(recipe, Checkpointed) else None


def cleanShuffleDependencies(self: RDD[Any], blocking: bool = False) -> None:
    """Remove the shuffle files behind the RDD. They are recomputed if a job needs them."""
    for dataset, _ in self._dataset.lineage(stop=lambda _: False):
        for shuffle in dataset.shuffles:
            self.ctx._session.driver.post(events.ShuffleCleaned(shuffle.id))
