"""Compares the real size of an executor's slots with its limit, before the kernel has to."""

from collections.abc import Iterable

from ..configs import table
from ..configs.settings import Settings
from ..configs.units import format_size
from ..storage.task_memory import private_bytes
from .cluster_messages import Allotment

# What a slot takes before any task has run in it.
_IDLE_SLOT_BYTES = 16 << 20


def memory_limit(settings: Settings, memory: int) -> int:
    """The size at which an executor that was given `memory` stops a task."""
    overhead = settings.get(table.MEMORY_OVERHEAD)
    return (
        memory
        + (memory // 4 if overhead is None else overhead)
        + settings[table.PYSPARK_MEMORY]
        + settings[table.OFF_HEAP_SIZE]
    )


class MemoryWatch:
    """Counts what user code and native libraries allocate too, which the memory manager cannot."""

    def __init__(self, settings: Settings, allotment: Allotment) -> None:
        self._memory = allotment.memory
        self._limit = memory_limit(settings, allotment.memory)
        self._bloated_bytes = self._limit // allotment.cores // 2
        self._pids: dict[int, int] = {}
        self._sizes: dict[int, int] = {}

    def add(self, slot: int, pid: int) -> None:
        """Start watching a slot."""
        self._pids[slot] = pid

    def remove(self, slot: int) -> None:
        """Stop watching a slot."""
        self._pids.pop(slot, None)
        self._sizes.pop(slot, None)

    def is_bloated(self, slot: int) -> bool:
        """Whether a slot that has finished a task has kept so much that it should be replaced."""
        if self._sizes.get(slot, 0) > self._bloated_bytes:
            self._measure(slot)
        return self._sizes.get(slot, 0) > self._bloated_bytes

    def offenders(self, cached_bytes: int, idle: Iterable[int]) -> list[tuple[int, str]]:
        """The slots to stop, idle ones first and then the largest, each with the reason."""
        total = cached_bytes + sum(map(self._measure, self._pids))
        spare = set(idle)
        stopped = []
        for slot in sorted(self._sizes, key=lambda slot: (slot not in spare, -self._sizes[slot])):
            if total <= self._limit:
                break
            stopped.append((slot, self._explain(self._sizes[slot], total)))
            total -= self._sizes[slot]
        return stopped

    def _measure(self, slot: int) -> int:
        self._sizes[slot] = max(private_bytes(self._pids[slot]) - _IDLE_SLOT_BYTES, 0)
        return self._sizes[slot]

    def _explain(self, size: int, total: int) -> str:
        return (
            f"It was stopped at {format_size(size)} of memory, when its executor had "
            f"{format_size(total)} in all. The limit is {format_size(self._limit)}: "
            f"{table.EXECUTOR_MEMORY.name} ({format_size(self._memory)}) and its overhead. "
            "Raise that setting, use more partitions, or keep fewer objects alive in the task."
        )
