"""Dynamic allocation: how many executors the backlog calls for, and which are idle."""

import math
from collections.abc import Callable, Iterable

from ..configs import manager_table, table
from ..configs.settings import Settings
from .map_outputs import ShuffleOutputs
from .tasks import TaskScheduler

UNLIMITED = 2**31 - 1


def initial_demand(settings: Settings) -> int:
    """The executors that an application asks for when it starts."""
    instances = settings.get(table.EXECUTOR_INSTANCES)
    if not settings[table.DYNAMIC_ALLOCATION]:
        return instances or UNLIMITED
    wanted = max(instances or 0, settings[table.MIN_EXECUTORS], settings[table.INITIAL_EXECUTORS])
    return min(wanted, settings.get(table.MAX_EXECUTORS) or UNLIMITED)


class Allocation:
    """Demand is worked out afresh from the scheduler's state, so it cannot drift."""

    def __init__(self, settings: Settings, tasks: TaskScheduler) -> None:
        self._settings = settings
        self._tasks = tasks
        self.demand = initial_demand(settings)
        self._step = 1
        self._next_request: float | None = None
        self._has_had_work = False

    def update_demand(self, now: float) -> None:
        """Follow the backlog: up in doubling steps, down at once."""
        settings, executors = self._settings, self._tasks.executors
        waiting, running = self._tasks.backlog()
        self._has_had_work |= bool(waiting or running)
        smallest = min((e.cores for e in executors.values()), default=settings[table.TASK_CPUS])
        needed = math.ceil((waiting + running) / (settings.get(table.EXECUTOR_CORES) or smallest))
        if waiting:  # Whatever the sums say, the executors that exist are not taking these tasks.
            needed = max(needed, len(executors) + 1)
        demand = min(self.demand, needed) if self._has_had_work else self.demand
        if not waiting:
            self._step, self._next_request = 1, None
        elif self._next_request is None or now >= self._next_request:
            if self._next_request is not None or not executors:
                demand = min(max(demand, len(executors)) + self._step, needed)
                self._step = min(2 * self._step, needed)
            self._next_request = now + settings[table.BACKLOG_TIMEOUT]
        demand = max(demand, settings[table.MIN_EXECUTORS])
        self.demand = min(demand, settings.get(table.MAX_EXECUTORS) or UNLIMITED)

    def idle_executors(
        self,
        now: float,
        holds_blocks: Callable[[str], object],
        shuffles: Iterable[ShuffleOutputs],
    ) -> list[str]:
        """The executors to release now. The demand is lowered so that they are not replaced.

        `shuffles` are those whose files would go with their executors.
        """
        settings, executors = self._settings, self._tasks.executors
        if self._tasks.backlog()[0]:
            return []
        idle = [
            executor.id
            for executor in executors.values()
            if not executor.running
            and now - executor.idle_since
            >= settings[
                table.CACHED_IDLE_TIMEOUT if holds_blocks(executor.id) else table.IDLE_TIMEOUT
            ]
        ]
        if idle:
            holders = {output.host for shuffle in shuffles for output in shuffle.outputs if output}
            kept_since = now - settings[manager_table.SHUFFLE_IDLE_TIMEOUT]
            idle = [
                name
                for name in idle
                if executors[name].host not in holders or executors[name].idle_since <= kept_since
            ]
        idle = idle[: max(len(executors) - settings[table.MIN_EXECUTORS], 0)]
        if idle:
            self.demand = min(self.demand, len(executors) - len(idle))
        return idle
