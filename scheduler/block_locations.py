"""Which executors hold which cached partitions."""

import weakref
from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..rpc.places import BlockId
from .commands import Command, DropBlocks, MergeUpdates
from .events import BlockStored
from .graph import Dataset


class _CacheState:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = weakref.ref(dataset)
        self.generation = 0
        self.holders: dict[int, list[str]] = {}
        self.checksums: dict[int, int] = {}
        self.counted: set[int] = set()


class BlockLocations:
    """The driver's view of every block manager."""

    def __init__(self, out: list[Command]) -> None:
        self._out = out
        self._caches: dict[int, _CacheState] = {}
        self._held: defaultdict[str, dict[BlockId, int]] = defaultdict(dict)

    def generations(self, datasets: Iterable[Dataset]) -> dict[int, int]:
        """Start tracking the caches of a stage, and return the generation of each."""
        found = {}
        for dataset in datasets:
            if cache := dataset.cache:
                if cache.id not in self._caches:
                    self._caches[cache.id] = _CacheState(dataset)
                found[cache.id] = self._caches[cache.id].generation
        return found

    def cached_datasets(self) -> dict[int, Dataset]:
        """The tracked datasets, by the id of their cache."""
        alive = ((key, state.dataset()) for key, state in self._caches.items())
        return {key: dataset for key, dataset in alive if dataset is not None}

    def is_complete(self, dataset: Dataset) -> bool:
        """Whether every partition can be read without its lineage."""
        cache = dataset.cache
        state = self._caches.get(cache.id) if cache else None
        return state is not None and len(state.holders) == dataset.partition_count

    def held_count(self, dataset: Dataset) -> int:
        """How many partitions some executor has."""
        state = self._caches.get(dataset.cache.id) if dataset.cache else None
        return len(state.holders) if state else 0

    def held_by(self, executor: str) -> Mapping[BlockId, int]:
        """An executor's blocks, in memory and on disk, with their sizes."""
        return self._held.get(executor, {})

    def holds(self, executor: str, cache_id: int, partition: int) -> bool:
        """Whether an executor has the current version of a partition."""
        state = self._caches.get(cache_id)
        return state is not None and executor in state.holders.get(partition, ())

    def read_by(
        self, root: Dataset, partition: int, generations: Mapping[int, int]
    ) -> dict[BlockId, list[str]]:
        """The blocks at which the computation of one partition can stop, with their holders.

        A task can use only the generations that its stage started with.
        """
        found = {}
        seen = set()
        stack = [(root, partition)]
        while stack:
            dataset, index = stack.pop()
            if (dataset.id, index) in seen:
                continue
            seen.add((dataset.id, index))
            cache = dataset.cache
            if (
                cache
                and (state := self._caches.get(cache.id))
                and state.generation == generations.get(cache.id)
                and index in state.holders
            ):
                found[cache.id, state.generation, index] = list(state.holders[index])
            else:
                stack += dataset.reads(index)
        return found

    def add(self, event: BlockStored) -> None:
        """Record a block, or have it dropped if it is stale or disagrees with another copy."""
        cache_id, generation, partition = event.block
        state = self._caches.get(cache_id)
        # The task does not report these updates again, so they count even if the block is refused.
        if event.updates and (state is None or partition not in state.counted):
            self._out.append(MergeUpdates(event.updates))
            if state:
                state.counted.add(partition)
        if (
            state is None
            or state.generation != generation
            or (partition in state.holders and state.checksums[partition] != event.checksum)
        ):
            self._out.append(DropBlocks(event.executor, (event.block,)))
            return
        state.checksums[partition] = event.checksum
        if event.block not in self._held[event.executor]:
            self._held[event.executor][event.block] = event.size
            state.holders.setdefault(partition, []).append(event.executor)

    def remove(self, block: BlockId, executor: str) -> None:
        """Forget one copy of a block."""
        if block in self._held.get(executor, ()):
            del self._held[executor][block]
            cache_id, _, partition = block
            holders = self._caches[cache_id].holders
            holders[partition].remove(executor)
            if not holders[partition]:
                del holders[partition]

    def remove_executor(self, executor: str) -> None:
        """Forget all that an executor held."""
        for block in list(self._held.get(executor, ())):
            self.remove(block, executor)
        self._held.pop(executor, None)

    def invalidate(self, cache_id: int) -> None:
        """Drop a cache's blocks, and refuse those that running tasks are still computing."""
        if state := self._caches.get(cache_id):
            doomed: defaultdict[str, list[BlockId]] = defaultdict(list)
            for partition, holders in state.holders.items():
                for executor in holders:
                    doomed[executor].append((cache_id, state.generation, partition))
            for executor, blocks in doomed.items():
                for block in blocks:
                    del self._held[executor][block]
                self._out.append(DropBlocks(executor, tuple(blocks)))
            state.holders.clear()
            state.generation += 1

    def release(self, cache_id: int) -> None:
        """Drop a cache for good."""
        self.invalidate(cache_id)
        self._caches.pop(cache_id, None)
