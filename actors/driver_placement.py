"""Which worker gets a driver. Drivers never take the last room for their own executors."""

from collections.abc import Sequence
from typing import NamedTuple

from .driver_messages import DriverSpec
from .placement import Capacity, Needs, WorkerLink, describe_size


class NoPlace(NamedTuple):
    reason: str
    # Whether it would not help if the workers were idle.
    too_small: bool = False


def place_driver(
    spec: DriverSpec, needs: Needs, others: Sequence[Needs], workers: Sequence[WorkerLink]
) -> tuple[WorkerLink, int] | NoPlace:
    """The first worker that will do, and the driver's memory there.

    `needs` are those of the driver's executors, and `others` those of drivers that run already.
    """
    rooms = [worker.capacity.beside_drivers() for worker in workers]
    served = [needs, *(other for other in others if any(map(other.could_fit, rooms)))]
    for index, worker in enumerate(workers):
        memory = _memory_on(worker.capacity, spec)
        free = spec.cores <= worker.capacity.free_cores and memory <= worker.capacity.free_memory
        if free and _leaves_room(rooms, index, spec.cores, memory, served):
            return worker, memory
    return _why_not(spec, needs, [worker.capacity for worker in workers])


def _memory_on(worker: Capacity, spec: DriverSpec) -> int:
    return spec.memory or worker.memory * spec.cores // worker.cores


def _leaves_room(
    rooms: Sequence[Capacity], taken: int, cores: int, memory: int, served: Sequence[Needs]
) -> bool:
    left = list(rooms)
    left[taken] = Capacity(rooms[taken].cores - cores, rooms[taken].memory - memory)
    return all(any(map(needs.could_fit, left)) for needs in served)


def _why_not(spec: DriverSpec, needs: Needs, workers: Sequence[Capacity]) -> NoPlace:
    driver = f"a driver of {describe_size(spec.cores, spec.memory)}"
    if not workers:
        return NoPlace("the cluster has no workers")
    fitting = [
        (index, memory)
        for index, worker in enumerate(workers)
        if spec.cores <= worker.cores and (memory := _memory_on(worker, spec)) <= worker.memory
    ]
    if not fitting:
        reason = f"no worker is large enough for {driver} (--driver-cores, --driver-memory)"
        return NoPlace(reason, too_small=True)
    if not any(_leaves_room(workers, at, spec.cores, memory, [needs]) for at, memory in fitting):
        reason = (
            f"{driver} would leave no room for an executor of {needs.describe()}; "
            "add a worker, ask for less, or use --deploy-mode client"
        )
        return NoPlace(reason, too_small=True)
    return NoPlace(
        f"other applications hold the workers, and {driver} with an executor "
        f"of {needs.describe()} does not fit beside them"
    )
