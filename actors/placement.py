"""The master's one decision: which workers get the next executors of an application."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..configs import table
from ..configs.settings import Settings
from ..configs.units import format_size
from .cluster_messages import Allotment

# Cores are dealt one at a time, so a mistyped number must not keep the master busy.
MAX_WORKER_CORES = 4096


@dataclass(eq=False)
class Capacity:
    """A worker's cores and memory, and the executors that have parts of them."""

    cores: int
    memory: int
    allotments: dict[str, Allotment] = field(default_factory=dict)

    @property
    def free_cores(self) -> int:
        return self.cores - sum(allotment.cores for allotment in self.allotments.values())

    @property
    def free_memory(self) -> int:
        return self.memory - sum(allotment.memory for allotment in self.allotments.values())


class Needs:
    """The size of executors that an application's settings ask for."""

    def __init__(self, settings: Settings) -> None:
        self._fixed_cores = settings.get(table.EXECUTOR_CORES)
        self._memory = settings.get(table.EXECUTOR_MEMORY)
        self._step = self._fixed_cores or settings[table.TASK_CPUS]
        self._max_cores = settings.get(table.CORES_MAX)

    def describe(self) -> str:
        """The smallest executor that would do."""
        cores = f"{self._step} core{'s' if self._step > 1 else ''}"
        return f"{cores} and {format_size(self._memory)}" if self._memory else cores

    def could_fit(self, worker: Capacity) -> bool:
        """Whether an executor would fit if the worker were idle."""
        return worker.cores >= self._step and worker.memory >= (self._memory or 0)

    def place(
        self, workers: Sequence[Capacity], executors_wanted: int, cores_held: int
    ) -> list[tuple[Capacity, int, int]]:
        """Worker, cores and memory of each new executor. Cores are dealt to the workers in turn."""
        cores_left = (
            self._max_cores - cores_held if self._max_cores else sum(w.cores for w in workers)
        )
        sizes: dict[Capacity, list[int]] = {
            worker: [] for worker in sorted(workers, key=lambda worker: -worker.free_cores)
        }
        dealt = True
        while dealt:
            dealt = False
            for worker, planned in sizes.items():
                grows = bool(planned) and not self._fixed_cores
                trial = [planned[0] + self._step] if grows else [*planned, self._step]
                if (
                    cores_left >= self._step
                    and (grows or executors_wanted > 0)
                    and self._fits(worker, trial)
                ):
                    planned[:] = trial
                    cores_left -= self._step
                    executors_wanted -= not grows
                    dealt = True
        return [
            (worker, cores, self._memory_for(worker, cores))
            for worker, planned in sizes.items()
            for cores in planned
        ]

    def _memory_for(self, worker: Capacity, cores: int) -> int:
        share = max(worker.memory * cores // worker.cores, table.MIN_EXECUTOR_MEMORY)
        return self._memory or share

    def _fits(self, worker: Capacity, sizes: list[int]) -> bool:
        memory = sum(self._memory_for(worker, cores) for cores in sizes)
        return sum(sizes) <= worker.free_cores and memory <= worker.free_memory
