"""How one executor's memory is divided between cached blocks and running tasks."""

from ..configs import table
from ..configs.settings import Settings

# For the interpreters themselves.
RESERVED_BYTES = 32 << 20
_MIN_SHARE_BYTES = 1 << 20


class MemoryManager:
    """Only the sums. Each side may borrow what the other leaves unused, unless the split is static.

    Tasks take back what storage has borrowed, down to its floor. Storage never evicts a task.
    """

    def __init__(self, settings: Settings, memory: int, cores: int) -> None:
        pool = int((memory - RESERVED_BYTES) * settings[table.MEMORY_FRACTION])
        off_heap = settings[table.OFF_HEAP_SIZE]
        self._total = pool + off_heap
        self._floor = int(pool * settings[table.STORAGE_FRACTION]) + off_heap
        self._static = settings[table.STATIC_MEMORY]
        self._task_cap = settings.get(table.SPILL_THRESHOLD) or self._total
        self._cores = cores
        self._granted: dict[int, int] = {}
        self.stored = 0

    def sure_share(self, cores: int) -> int:
        """What a task with `cores` can have however full the cache is."""
        return self._share(self._total - self._floor, cores)

    def storage_limit(self) -> int:
        """The most that blocks may take at this moment."""
        return self._floor if self._static else self._total - sum(self._granted.values())

    def grant(self, task_id: int, cores: int, wanted: int) -> int:
        """Set a task's memory to `wanted`, or to as much as it may have."""
        protected = self._floor if self._static else min(self.stored, self._floor)
        self._granted[task_id] = min(wanted, self._share(self._total - protected, cores))
        return self._granted[task_id]

    def owed_by_storage(self) -> int:
        """The bytes of blocks that must be evicted to honour what tasks were granted."""
        return self.stored - max(self.storage_limit(), self._floor)

    def release(self, task_id: int) -> None:
        """Take back all that a task was granted."""
        self._granted.pop(task_id, None)

    def _share(self, available: int, cores: int) -> int:
        return max(min(available * cores // self._cores, self._task_cap), _MIN_SHARE_BYTES)
