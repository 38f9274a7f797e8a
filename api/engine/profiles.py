"""cProfile statistics of tasks, gathered through accumulators (`spark.python.profile`)."""

import functools
import os
import sys
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..accumulators import Accumulator, AddingAccumulatorParam, new_accumulator
from .steps import PARTITION, Step

if TYPE_CHECKING:
    import pstats


class _Measured:
    """What pstats takes in place of a profiler."""

    def __init__(self, stats: dict[Any, Any]) -> None:
        self.stats = dict(stats)

    def create_stats(self) -> None:
        """They exist already."""


_profiling = False


def _profiled(runs: Accumulator[list[Any]], rows: Iterator[Any]) -> Iterator[Any]:
    import cProfile

    global _profiling
    if _profiling:  # A later RDD of the same task is being measured, and includes this one.
        yield from rows
        return
    _profiling = True
    try:
        with cProfile.Profile() as profiler:
            yield from rows
    finally:
        _profiling = False
    profiler.create_stats()
    runs.add([profiler.stats])


class Profiles:
    """One profile for each RDD that was computed."""

    def __init__(self, updates: deque[bytes]) -> None:
        self._updates = updates
        self._runs: dict[int, Accumulator[list[Any]]] = {}

    def step(self, rdd_id: int, site: str) -> Step:
        """The step that measures all the steps before it."""
        if rdd_id not in self._runs:
            self._runs[rdd_id] = new_accumulator([], AddingAccumulatorParam([]), self._updates)
        return PARTITION, functools.partial(_profiled, self._runs[rdd_id]), site

    def show(self) -> None:
        """Print each profile."""
        for rdd_id, stats in self._stats():
            print(f"Profile of RDD<id={rdd_id}>")
            stats.sort_stats("time", "cumulative").print_stats()

    def dump(self, folder: str) -> None:
        """Write each profile to a file that pstats reads."""
        os.makedirs(folder, exist_ok=True)
        for rdd_id, stats in self._stats():
            stats.dump_stats(os.path.join(folder, f"rdd_{rdd_id}.pstats"))

    def _stats(self) -> "Iterator[tuple[int, pstats.Stats]]":
        import pstats

        for rdd_id, runs in self._runs.items():
            if runs.value:
                measured: list[Any] = [_Measured(stats) for stats in runs.value]
                yield rdd_id, pstats.Stats(*measured, stream=sys.stdout)
