"""Which workers get the next executors of an application."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..configs import table
from ..configs.settings import Settings
from ..configs.units import format_size
from ..rpc.connection import Connection
from ..rpc.places import Address
from .cluster_messages import Allotment

# Cores are dealt one at a time, so a mistyped number must not keep the master busy.
MAX_WORKER_CORES = 4096
# Time for a larger worker to join before a job is told that none is large enough.
TOO_LARGE_PATIENCE_S = 30.0
# In place of an application's id, in the allotments of drivers in cluster mode.
DRIVERS = "(drivers)"
# The settings that `Needs` reads.
SIZING = frozenset(
    setting.name
    for setting in (table.EXECUTOR_CORES, table.EXECUTOR_MEMORY, table.TASK_CPUS, table.CORES_MAX)
)


@dataclass(eq=False)
class Capacity:
    """A worker's cores and memory, and the executors and drivers that have parts of them."""

    cores: int
    memory: int
    allotments: dict[str, Allotment] = field(default_factory=dict)

    @property
    def free_cores(self) -> int:
        return self.cores - sum(allotment.cores for allotment in self.allotments.values())

    @property
    def free_memory(self) -> int:
        return self.memory - sum(allotment.memory for allotment in self.allotments.values())

    def beside_drivers(self) -> "Capacity":
        """What executors can have in all while the drivers run."""
        drivers = {key: a for key, a in self.allotments.items() if a.application == DRIVERS}
        rest = Capacity(self.cores, self.memory, drivers)
        return Capacity(rest.free_cores, rest.free_memory)


@dataclass(eq=False)
class WorkerLink:
    """A worker, as its master knows it."""

    id: str
    connection: Connection
    capacity: Capacity
    address: Address
    draining: bool = False


def describe_size(cores: int, memory: int | None) -> str:
    """The size of an executor or a driver, in words."""
    text = f"{cores} core{'s' if cores > 1 else ''}"
    return f"{text} and {format_size(memory)}" if memory else text


class Needs:
    """The size of executors that an application's settings ask for."""

    def __init__(self, settings: Settings) -> None:
        self._fixed_cores = settings.get(table.EXECUTOR_CORES)
        self._memory = settings.get(table.EXECUTOR_MEMORY)
        self._step = self._fixed_cores or settings[table.TASK_CPUS]
        self._max_cores = settings.get(table.CORES_MAX)

    def describe(self) -> str:
        """The smallest executor that would do."""
        return describe_size(self._step, self._memory)

    def could_fit(self, worker: Capacity) -> bool:
        """Whether an executor would fit if the worker were idle."""
        memory = self._memory or table.MIN_EXECUTOR_MEMORY
        return worker.cores >= self._step and worker.memory >= memory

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
        # A driver with more than its share of the memory must not make cores useless.
        rooms = worker, worker.beside_drivers()
        share = min(room.memory * cores // max(room.cores, 1) for room in rooms)
        return self._memory or max(share, table.MIN_EXECUTOR_MEMORY)

    def _fits(self, worker: Capacity, sizes: list[int]) -> bool:
        memory = sum(self._memory_for(worker, cores) for cores in sizes)
        return sum(sizes) <= worker.free_cores and memory <= worker.free_memory
