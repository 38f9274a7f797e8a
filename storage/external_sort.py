"""A stable sort of any amount of data. Rows are compared in C, a batch at a time."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from .ordering import Key, Order
from .sizes import batched
from .spill import FAN, Extent, SpillFile, Workspace, batch_bytes_for
from .task_memory import Reservation


def sorted_runs(
    batches: Iterable[tuple[list[Any], int]], order: Order, memory: Reservation
) -> Iterator[tuple[list[Any], int, bool]]:
    """Sorted lists that each fit in memory, with their size and whether this is the last.

    Each list is emptied when the next is asked for.
    """
    run: list[Any] = []
    total = 0
    for batch, size in batches:
        run += batch
        total += size
        if not memory.fits(total):
            order.sort(run)
            yield run, total, False
            run.clear()
            total = 0
    order.sort(run)
    yield run, total, True


def sort_rows(
    rows: Iterable[Any], key: Key, descending: bool, workspace: Workspace
) -> Iterator[Any]:
    """The rows in order. Rows with equal keys keep their order, whether or not it spills."""
    return chain.from_iterable(_sorted_batches(rows, key, descending, workspace))


def _sorted_batches(
    rows: Iterable[Any], key: Key, descending: bool, workspace: Workspace
) -> Iterator[list[Any]]:
    with workspace.memory.reserve() as memory:
        file: SpillFile | None = None
        runs: list[list[Extent]] = []
        order = Order(key, descending)
        for run, size, last in sorted_runs(batched(rows), order, memory):
            if last and file is None:
                yield run
                return
            file = file or SpillFile(workspace)
            step = max(len(run) * batch_bytes_for(memory.limit) // (size or 1), 1)
            runs.append(file.append_each(run[i : i + step] for i in range(0, len(run), step)))
        run.clear()
        assert file is not None
        key = order.key
        while len(runs) > FAN:
            source, file, merged = file, SpillFile(workspace), []
            for start in range(0, len(runs), FAN):
                batches = merge_runs(map(source.read, runs[start : start + FAN]), key, descending)
                small = batched(chain.from_iterable(batches), batch_bytes_for(memory.limit))
                merged.append(file.append_each(batch for batch, _ in small))
            source.remove()
            runs = merged
        yield from merge_runs(map(file.read, runs), key, descending)
        file.remove()


class _Run:
    def __init__(self, batches: Iterator[list[Any]]) -> None:
        self._batches = batches
        self._low_water = 0
        self.rows: list[Any] = []

    def refill(self) -> bool:
        """Stay a batch ahead, so that each round gets many rows from every run."""
        while len(self.rows) <= self._low_water and (batch := next(self._batches, None)):
            self._low_water = len(batch) // 2
            self.rows += batch
        return bool(self.rows)


def merge_runs(
    runs: Iterable[Iterator[list[Any]]], key: Key, descending: bool
) -> Iterator[list[Any]]:
    """Merge sorted runs of non-empty batches. On equal keys, earlier runs come first."""

    def before(left: Any, right: Any) -> Any:
        return right < left if descending else left < right

    active = [_Run(batches) for batches in runs]
    while active := [run for run in active if run.refill()]:
        # Nothing that is still on disk can come before the earliest of the buffers' last rows.
        lasts = [key(run.rows[-1]) for run in active]
        first = (max if descending else min)(range(len(active)), key=lasts.__getitem__)
        pivot = lasts[first]
        ready: list[Any] = []
        for index, run in enumerate(active):
            if index < first:
                cut = bisect_left(run.rows, True, key=lambda row: bool(before(pivot, key(row))))
            elif index > first:
                cut = bisect_left(run.rows, True, key=lambda row: not before(key(row), pivot))
            else:
                cut = len(run.rows)
            ready += run.rows[:cut]
            del run.rows[:cut]
        ready.sort(key=key, reverse=descending)
        yield ready
