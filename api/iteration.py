"""Keeps the time and the disk of a loop flat, where each RDD is made from the one before."""

import contextlib
import weakref
from typing import TYPE_CHECKING, Any, Self, TypeVar

from ..scheduler import events
from ..storage.filesystems import filesystem
from .engine.datasets import Dataset
from .methods.persistence import request_checkpoint

if TYPE_CHECKING:
    from .context import SparkContext
    from .rdd import RDD

T = TypeVar("T")


class Iterations:
    """A `with` block around a loop that passes each new state through `keep`.

    Every `checkpoint_interval` states, if that is positive, one is written to the context's
    checkpoint folder; on one machine, the application's scratch folder stands in for it. A cluster
    that has none keeps the whole lineage, and recovers from its start.
    """

    def __init__(self, context: "SparkContext", checkpoint_interval: int = 10) -> None:
        self._session = context._session
        self._interval = checkpoint_interval
        on_one_machine = context.master.startswith("local")
        scratch = self._session.driver.folder if on_one_machine else None
        self._folder = context._checkpoint_folder or scratch
        self._count = 0
        self._current: RDD[Any] | None = None
        # The states that are still in some lineage, oldest first, with the shuffles that made each.
        self._steps: weakref.WeakKeyDictionary[Dataset, list[int]] = weakref.WeakKeyDictionary()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if error and self._current:
            self._current.unpersist()
        self._current = None
        self._delete_unused_checkpoints()

    def keep(self, state: "RDD[T]") -> "RDD[T]":
        """Compute a state and keep it mapped, and free what the one before took.

        Go on with the RDD that is returned. The last stays until it is unpersisted or unreachable.
        """
        self._count += 1
        is_due = self._interval > 0 and self._count % self._interval == 0
        if is_due and not self._folder:
            state = _behind_shuffle(state)
        dataset = state.persist_mapped()._dataset
        shuffles = self._shuffles_since_current(dataset)
        if is_due and self._folder:
            folder = request_checkpoint(state, self._folder)
            unused = self._session.unused_checkpoints
            weakref.finalize(dataset, unused.append, folder).atexit = False
        state._gather(lambda _: ())
        self._free_earlier_states()
        self._steps[dataset], self._current = shuffles, state
        self._delete_unused_checkpoints()
        return state

    def _shuffles_since_current(self, dataset: Dataset) -> list[int]:
        if self._current is None:
            return []
        last = self._current._dataset.id
        made = dataset.lineage(stop=lambda each: each.id <= last)
        return [shuffle.id for each, _ in made if each.id > last for shuffle in each.shuffles]

    def _free_earlier_states(self) -> None:
        """They stay persisted, though empty, so that a recovery computes each of them once."""
        states = list(self._steps)
        refilled = len(states) > 1 and self._session.driver.ask(
            lambda driver: driver.scheduler.blocks.held_count(states[-2])
        )
        for dataset in states if refilled else states[-1:]:
            if cache := dataset.cache:
                dataset.cache = self._session.cache(cache.level, mapped=True)
            for shuffle_id in self._steps[dataset]:
                self._session.driver.post(events.ShuffleCleaned(shuffle_id))

    def _delete_unused_checkpoints(self) -> None:
        """Those of earlier loops too, whose results have since been dropped."""
        with contextlib.suppress(IndexError):  # Another thread's loop may take the last one.
            while folder := self._session.unused_checkpoints.pop():
                filesystem(folder).delete_folder(folder)


def _behind_shuffle(state: "RDD[T]") -> "RDD[T]":
    """The same partitions. A stage's code stops at a shuffle, so it does not grow with the loop."""
    numbered = state.mapPartitionsWithIndex(lambda index, rows: ((index, row) for row in rows))
    same = numbered.partitionBy(max(state.getNumPartitions(), 1), int).values()
    return same._partitioned(state.partitioner)
