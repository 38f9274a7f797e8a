"""A task's side of the memory manager: tells sorts and aggregations when to spill."""

import os
import time
from collections.abc import Callable

_FREE_BYTES = 4 << 20
_MAX_STEADY_BYTES = 64 << 20
_MIN_LIMIT_BYTES = 256 << 10
_RESIDENT_CHECK_INTERVAL_S = 0.01


def private_bytes(pid: int) -> int:
    """The resident memory of a process, less the libraries and files that it shares."""
    import psutil  # Costs start-up time, and short tasks never get here.

    try:
        info = psutil.Process(pid).memory_info()
    except psutil.Error:
        return 0
    return info.rss - getattr(info, "shared", 0)


class TaskMemory:
    """The execution memory of one task, shared by the operators in its pipeline."""

    def __init__(self, sure_share: int, resident_share: int, request: Callable[[int], int]) -> None:
        self.sure_share = sure_share
        self.resident_share = resident_share
        self.request = request
        self.held = 0

    def reserve(self) -> "Reservation":
        """Memory for an operator whose output does not depend on when it spills."""
        return Reservation(self, None)

    def reserve_steady(self) -> "Reservation":
        """Memory whose limit ignores the cache and other tasks, so a rerun writes the same."""
        rounded = 1 << (self.sure_share.bit_length() - 1)
        return Reservation(self, min(rounded, _MAX_STEADY_BYTES))


class Reservation:
    """One operator's memory. Use it as a context manager."""

    def __init__(self, task: TaskMemory, steady_limit: int | None) -> None:
        self._task = task
        self._steady = steady_limit is not None
        self._cap = steady_limit or 1 << 62
        self._next_check = time.monotonic() + _RESIDENT_CHECK_INTERVAL_S
        self._resident_mark: int | None = None
        self._emptied = False
        self._resident_when_empty: int | None = None
        self._held = min(_FREE_BYTES, task.sure_share // 4)
        task.held += self._held

    def __enter__(self) -> "Reservation":
        return self

    def __exit__(self, *_: object) -> None:
        self._task.held -= self._held
        self._held = 0

    @property
    def limit(self) -> int:
        """What the operator may hold without asking again."""
        return min(self._held, self._cap)

    def fits(self, size: int) -> bool:
        """Whether the operator may keep an estimated `size` bytes. If not, it must spill."""
        if self._held < min(size, self._cap):
            self._grow(min(max(size, 2 * self._held), self._cap))
        return size <= self.limit and not self._estimate_is_too_low(size)

    def note_empty(self) -> None:
        """The operator holds nothing now, so the process's present size is not its doing."""
        self._emptied = True

    def _grow(self, wanted: int) -> None:
        task = self._task
        others = task.held - self._held
        granted = task.request(others + wanted) - others
        # An operator that is fed by a full one must still get on, if slowly.
        self._held = wanted if self._steady else max(granted, task.sure_share // 4, self._held)
        task.held = others + self._held

    def _estimate_is_too_low(self, size: int) -> bool:
        """Samples miss rare, huge rows, so the process's real growth has the last word."""
        now = time.monotonic()
        if now < self._next_check:
            return False
        self._next_check = now + _RESIDENT_CHECK_INTERVAL_S
        resident, share = private_bytes(os.getpid()), self._task.resident_share
        if self._resident_mark is None:
            self._resident_mark = max(resident + share // 4, share * 3 // 4)
        if self._emptied:
            self._emptied, self._resident_when_empty = False, resident
        before = self._resident_when_empty
        explained = before is not None and resident - before <= size + share // 20
        if explained or resident <= self._resident_mark:
            return False
        # Freed memory may not go back to the system, so only further growth counts again.
        self._resident_mark = resident + share // 20
        self._cap = max(size * 2 // 3, _MIN_LIMIT_BYTES)
        return True
