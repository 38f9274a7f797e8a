"""The TaskScheduler: gives the cores of executors to the tasks of runnable stages.

It owns the failures of single tasks: retries, slow tasks and bad hosts. Lost data is the
DAGScheduler's business.
"""

import functools
import itertools
import math
from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence

from ..configs import table
from ..configs.settings import Settings
from .commands import Command, KillTask, Warn
from .task_set import Executor, RunningTask, TaskSet

# Tasks in a row that fail on a host and then succeed elsewhere, before the host is left out.
STRIKES_TO_EXCLUDE = 3


class TaskScheduler:
    """Counts cores, not slots: a task starts with as many free ones as it can use."""

    def __init__(self, settings: Settings, out: list[Command]) -> None:
        self._settings = settings
        self._out = out
        self._fair = settings[table.SCHEDULER_MODE] == "FAIR"
        self._locality_wait_s = settings[table.LOCALITY_WAIT]
        self._max_failures = settings[table.TASK_MAX_FAILURES]
        self._task_ids = itertools.count()
        self.executors: dict[str, Executor] = {}
        self.running: dict[int, RunningTask] = {}
        self._sets: dict[TaskSet, None] = {}
        # Only executors whose chances may have changed are looked at after an event.
        self._to_offer: dict[str, Executor] = {}
        self._excluded_until: dict[str, float] = {}
        self._strikes: Counter[str] = Counter()
        # Hosts whose executor has died, and the time by which its replacement should be there.
        self._awaited_until: dict[str, float] = {}
        self._resting_until: dict[str, float] = {}
        self._cores_of_pool: Counter[str] = Counter()
        self._cores_of_job: Counter[int] = Counter()

    def add_executor(self, executor_id: str, host: str, cores: int, now: float) -> None:
        """Put an executor on offer."""
        executor = Executor(executor_id, host, cores, cores, now, {})
        self.executors[executor_id] = self._to_offer[executor_id] = executor
        if self._awaited_until:
            # The master may have put the replacement on another host.
            due = host if host in self._awaited_until else next(iter(self._awaited_until))
            del self._awaited_until[due]
            self._offer_all()

    def await_executor(self, host: str, until: float) -> None:
        """Save the attempts of tasks that failed everywhere else for an executor that is due."""
        self._awaited_until[host] = until

    def rest(self, executor_id: str, until: float) -> None:
        """Launch nothing on an executor for a moment."""
        self._resting_until[executor_id] = until

    def remove_executor(self, executor_id: str, now: float) -> list[RunningTask]:
        """Take an executor off offer, and return the tasks that end with it."""
        executor = self.executors.pop(executor_id)
        orphans = list(executor.running.values())
        for task in orphans:
            self.end(task.id, now)
        self._offer_all()
        return orphans

    def exclude(self, host: str, until: float) -> None:
        """Launch nothing on a host for a while."""
        self._excluded_until[host] = max(until, self._excluded_until.get(host, 0))
        self._offer_all()

    def is_excluded(self, host: str) -> bool:
        """Whether a host is left out. One that is not draining serves if no other is left."""
        if host not in self._excluded_until:
            return False
        return self.is_draining(host) or any(
            executor.host not in self._excluded_until for executor in self.executors.values()
        )

    def is_draining(self, host: str) -> bool:
        """Whether a host has said that it is stopping."""
        return self._excluded_until.get(host) == math.inf

    def forget_host(self, host: str) -> None:
        """Drop what is known of a host that is gone."""
        self._excluded_until.pop(host, None)
        self._strikes.pop(host, None)
        self._awaited_until.pop(host, None)

    def distrust(self, host: str, why: str, now: float) -> None:
        """Leave out a host that misbehaves."""
        if self._settings[table.EXCLUDE_ON_FAILURE] and host not in self._excluded_until:
            self.exclude(host, now + min(self._settings[table.EXCLUDE_TIMEOUT], 1e9))
            self._out.append(Warn(f"Avoiding worker {host} for now: {why}."))

    def resume(
        self,
        tasks: TaskSet,
        attempt: int,
        missing: Iterable[int],
        near: Mapping[int, Sequence[str]],
    ) -> None:
        """Start an attempt of a stage."""
        self._sets[tasks] = None
        tasks.resume(attempt, missing, near)
        self._offer_all()

    def pause(self, tasks: TaskSet) -> None:
        """Let a stage's running tasks go on, but launch no others."""
        tasks.pause()
        self._offer_all()

    def close(self, tasks: TaskSet) -> None:
        """Withdraw a stage. Whatever its running tasks still report is ignored."""
        self._sets.pop(tasks, None)
        self.pause(tasks)
        for partition in list(tasks.running):
            self._kill_copies(tasks, partition)

    def end(self, task_id: int, now: float) -> RunningTask | None:
        """Free a task's cores. A task that is not known ran on an executor that is gone."""
        task = self.running.pop(task_id, None)
        if task is None:
            return None
        executor, tasks = task.executor, task.tasks
        del executor.running[task_id]
        executor.free += task.cores
        executor.idle_since = now
        if executor.id in self.executors:
            self._to_offer[executor.id] = executor
        self._account(tasks, -task.cores)
        if not task.killed:
            tasks.running[task.partition].remove(task)
            if not tasks.running[task.partition]:
                del tasks.running[task.partition]
        return task

    def succeeded(self, task: RunningTask, now: float) -> None:
        """Stop the task's twin, and hold its earlier failures against their hosts."""
        tasks, host = task.tasks, task.executor.host
        tasks.record_success(task.partition, now - task.started)
        self._kill_copies(tasks, task.partition)
        self._strikes.pop(host, None)
        for other in sorted(tasks.setbacks.forgive(task.partition) - {host}):
            self._strikes[other] += 1
            if self._strikes[other] >= STRIKES_TO_EXCLUDE:
                del self._strikes[other]
                self.distrust(other, "tasks that fail there succeed elsewhere", now)

    def charge(self, task: RunningTask) -> int:
        """Count a failure against a task, and return how many it has had."""
        setbacks, partition = task.tasks.setbacks, task.partition
        setbacks.failures[partition] += 1
        earlier = setbacks.failed_on.get(partition, frozenset())
        setbacks.failed_on[partition] = earlier | {task.executor.host}
        return setbacks.failures[partition]

    def retry(self, task: RunningTask) -> None:
        """Run a partition again, unless a twin is still at it."""
        if task.partition not in task.tasks.running:
            task.tasks.retry(task.partition)
            self._offer_all()

    def tick(self, now: float) -> None:
        """Act on the passing of time: exclusions and locality waits end, slow tasks get a twin."""
        self._excluded_until = {h: t for h, t in self._excluded_until.items() if t > now}
        self._awaited_until = {h: t for h, t in self._awaited_until.items() if t > now}
        self._resting_until = {e: t for e, t in self._resting_until.items() if t > now}
        if self._excluded_until and any(map(self._needs_excluded_hosts, self._sets)):
            self._excluded_until = {h: t for h, t in self._excluded_until.items() if t == math.inf}
        if self._settings[table.SPECULATION]:
            limits = (
                self._settings[table.SPECULATION_QUANTILE],
                self._settings[table.SPECULATION_MULTIPLIER],
                self._settings[table.SPECULATION_MIN_RUNTIME],
            )
            for tasks in self._sets:
                for task in tasks.stragglers(now, *limits):
                    tasks.retry(task.partition, avoid=frozenset({task.executor.host}))
        self._offer_all()

    def backlog(self) -> tuple[int, int]:
        """The cores that waiting tasks need, and those that running tasks have."""
        waiting = sum(len(tasks.pending) * tasks.min_cores for tasks in self._sets)
        return waiting, self._cores_of_pool.total()

    def shortfall(self, tasks: TaskSet) -> str | None:
        """Why a stage could not start even if every executor were idle."""
        if not tasks.pending or not any(self._usable()):
            return None
        room = self._room(tasks, idle=True)
        if tasks.gang and room < len(tasks.pending):
            return (
                f"its {len(tasks.pending)} barrier tasks must run at once, "
                f"and the executors have room for {room}"
            )
        if not room:
            return f"its tasks need {tasks.min_cores} cores each, and no executor has that many"
        return None

    def dispatch(self, now: float) -> list[RunningTask]:
        """Fill free cores, one task to each executor in turn."""
        offers = deque(
            e
            for e in self._to_offer.values()
            if not self.is_excluded(e.host) and e.id not in self._resting_until
        )
        self._to_offer.clear()
        launched: list[RunningTask] = []
        while offers and (waiting := self._in_priority_order()):
            executor = offers.popleft()
            if started := self._fill(executor, waiting, now):
                launched += started
                offers.append(executor)
        return launched

    def _needs_excluded_hosts(self, tasks: TaskSet) -> bool:
        """Whether a stage fits only if the hosts that misbehaved get another chance."""
        if self.shortfall(tasks) is None:
            return False
        staying = (e for e in self.executors.values() if not self.is_draining(e.host))
        room = sum(executor.cores // tasks.min_cores for executor in staying)
        return room >= (len(tasks.pending) if tasks.gang else 1)

    def _in_priority_order(self) -> list[TaskSet]:
        waiting = [tasks for tasks in self._sets if tasks.pending]
        if len(waiting) > 1:
            waiting.sort(key=self._priority)
        return waiting

    def _priority(self, tasks: TaskSet) -> tuple[int, ...]:
        if self._fair:
            share = (self._cores_of_pool[tasks.pool], self._cores_of_job[tasks.job])
            return (*share, tasks.job, tasks.stage)
        return (tasks.job, tasks.stage)

    def _fill(self, executor: Executor, waiting: list[TaskSet], now: float) -> list[RunningTask]:
        # Returning early keeps cores for a stage that needs several; small tasks would starve it.
        for tasks in waiting:
            if tasks.gang:
                if self._room(tasks, idle=True) >= len(tasks.pending):
                    return self._launch_gang(tasks, now)
            elif tasks.min_cores <= executor.cores:
                needed = tasks.cores_needed(executor)
                if executor.free < needed:
                    return []
                fits_outside = functools.partial(self._fits_outside, tasks)
                busy = (
                    other.id
                    for other in self.executors.values()
                    if other.host == executor.host and not other.free
                )
                partition = tasks.take(
                    executor, now, self._locality_wait_s, fits_outside, self._max_failures, busy
                )
                if partition is not None:
                    cores = max(needed, min(tasks.max_cores, executor.free))
                    return [self._launch(tasks, partition, executor, cores, now)]
        return []

    def _launch_gang(self, tasks: TaskSet, now: float) -> list[RunningTask]:
        if self._room(tasks, idle=False) < len(tasks.pending):
            return []
        launched = []
        for partition in sorted(tasks.pending):
            executor = max(self._usable(), key=lambda executor: executor.free)
            launched.append(self._launch(tasks, partition, executor, tasks.min_cores, now))
        tasks.pending.clear()
        return launched

    def _launch(
        self, tasks: TaskSet, partition: int, executor: Executor, cores: int, now: float
    ) -> RunningTask:
        attempt = tasks.next_attempt(partition)
        task = RunningTask(
            next(self._task_ids),
            tasks,
            partition,
            attempt,
            tasks.stage_attempt,
            executor,
            cores,
            now,
        )
        self.running[task.id] = executor.running[task.id] = task
        tasks.running.setdefault(partition, []).append(task)
        executor.free -= cores
        self._account(tasks, cores)
        return task

    def _kill_copies(self, tasks: TaskSet, partition: int) -> None:
        for task in tasks.running.pop(partition, ()):
            task.killed = True
            self._out.append(KillTask(task.id, task.executor.id))

    def _account(self, tasks: TaskSet, cores: int) -> None:
        self._cores_of_pool[tasks.pool] += cores
        self._cores_of_job[tasks.job] += cores
        if not self._cores_of_pool[tasks.pool]:
            del self._cores_of_pool[tasks.pool]
        if not self._cores_of_job[tasks.job]:
            del self._cores_of_job[tasks.job]

    def _usable(self) -> Iterable[Executor]:
        return (e for e in self.executors.values() if not self.is_excluded(e.host))

    def _room(self, tasks: TaskSet, *, idle: bool) -> int:
        return sum((e.cores if idle else e.free) // tasks.min_cores for e in self._usable())

    def _fits_outside(self, tasks: TaskSet, hosts: frozenset[str]) -> bool:
        if self._awaited_until.keys() - hosts - self._excluded_until.keys():
            return True
        return any(e.host not in hosts and e.cores >= tasks.min_cores for e in self._usable())

    def _offer_all(self) -> None:
        self._to_offer = {e.id: e for e in self.executors.values() if e.free}
