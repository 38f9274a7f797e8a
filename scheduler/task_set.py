"""The tasks of one stage: which are waiting, which are running, and where each may run."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

# A task that has seen this many executors die runs alone, to show whether it is the cause.
SUSPECT_AFTER_LOSSES = 2
# The median is taken of this many of the latest tasks, so that its cost does not grow.
_DURATIONS_KEPT = 1000


@dataclass(eq=False)
class Executor:
    id: str
    host: str
    cores: int
    free: int
    idle_since: float
    running: "dict[int, RunningTask]"


@dataclass(eq=False)
class RunningTask:
    id: int
    tasks: "TaskSet"
    partition: int
    attempt: int
    stage_attempt: int
    executor: Executor
    cores: int
    started: float
    killed: bool = False


@dataclass
class Setbacks:
    """What has gone wrong with each partition since it last succeeded.

    It outlives a task set, or a task that makes its stage start over would be retried for ever.
    """

    failures: Counter[int] = field(default_factory=Counter)
    losses: Counter[int] = field(default_factory=Counter)
    failed_reads: Counter[int] = field(default_factory=Counter)
    failed_on: dict[int, frozenset[str]] = field(default_factory=dict)

    def forgive(self, partition: int) -> frozenset[str]:
        """Clear a partition's record, and return the hosts on which it had failed."""
        self.failures.pop(partition, None)
        self.losses.pop(partition, None)
        self.failed_reads.pop(partition, None)
        return self.failed_on.pop(partition, frozenset())


class TaskSet:
    """It lasts through the attempts of its stage, so their running tasks are not repeated."""

    def __init__(
        self,
        stage: int,
        job: int,
        pool: str,
        cores: tuple[int, int],
        gang: bool,
        setbacks: Setbacks,
    ) -> None:
        self.stage = stage
        self.job = job
        self.pool = pool
        self.min_cores, self.max_cores = cores
        self.gang = gang
        self.stage_attempt = 0
        self.running: dict[int, list[RunningTask]] = {}
        # The queues below may hold stale entries; this says which partitions really wait.
        self.pending: set[int] = set()
        self.setbacks = setbacks
        self.unplaceable_since: float | None = None
        self.paused = True
        self._launches: Counter[int] = Counter()
        self._successes = 0
        self._durations: deque[float] = deque(maxlen=_DURATIONS_KEPT)
        self._anywhere: deque[int] = deque()
        self._near: defaultdict[str, deque[int]] = defaultdict(deque)
        self._placed: deque[int] = deque()
        self._retries: defaultdict[frozenset[str], deque[int]] = defaultdict(deque)
        self._suspects: deque[int] = deque()
        # A retried partition is taken from this queue alone, whatever entries it left in others.
        self._retry_queue_of: dict[int, deque[int]] = {}
        self._idle_since: dict[str, float] = {}

    def pause(self) -> None:
        """Launch nothing more until the inputs are back."""
        self.paused = True
        self.pending.clear()
        self._retry_queue_of.clear()
        for queue in (self._anywhere, self._near, self._placed, self._retries, self._suspects):
            queue.clear()

    def resume(
        self, attempt: int, missing: Iterable[int], near: Mapping[int, Sequence[str]]
    ) -> None:
        """Queue the missing partitions that are not running, each for its preferred executors."""
        self.pause()
        self.paused = False
        self.stage_attempt = attempt
        for partition in missing:
            if partition in self.running:
                continue
            if partition in self.setbacks.failed_on or self._is_suspect(partition):
                self.retry(partition)
                continue
            self.pending.add(partition)
            executors = near.get(partition, ())
            if executors:
                # Others take these from the end that their holders would reach last.
                self._placed.appendleft(partition)
            else:
                self._anywhere.append(partition)
            for executor in executors:
                self._near[executor].append(partition)

    def retry(self, partition: int, avoid: frozenset[str] = frozenset()) -> None:
        """Queue a partition ahead of the others, away from hosts on which it has failed."""
        if self.paused:
            return
        self.pending.add(partition)
        avoid |= self.setbacks.failed_on.get(partition, frozenset())
        queue = self._suspects if self._is_suspect(partition) else self._retries[avoid]
        queue.append(partition)
        self._retry_queue_of[partition] = queue

    def cores_needed(self, executor: Executor) -> int:
        """The cores that must be free on an executor before the next task can start there."""
        return executor.cores if self._peek(self._suspects) is not None else self.min_cores

    def take(
        self,
        executor: Executor,
        now: float,
        locality_wait_s: float,
        has_host_outside: Callable[[frozenset[str]], bool],
        max_failures: int,
        busy_neighbours: Iterable[str],
    ) -> int | None:
        """The partition that an executor should run next, if any.

        The blocks of `busy_neighbours`, which share its host, are not worth waiting for.
        """
        partition = self._pop(self._suspects)
        for avoid, queue in self._retries.items():
            if partition is None and (executor.host not in avoid or not has_host_outside(avoid)):
                partition = self._pop(queue)
        if partition is None:
            partition = self._pop(self._near.get(executor.id))
        if partition is None:
            partition = self._pop(self._anywhere)
        for neighbour in busy_neighbours if partition is None and self._placed else ():
            if partition is None:
                partition = self._pop(self._near.get(neighbour))
        if (
            partition is None
            and now >= self._idle_since.setdefault(executor.id, now) + locality_wait_s
        ):
            partition = self._pop(self._placed)
            if partition is None and max_failures > 2:
                partition = self._pop_first_retry()
        if partition is not None:
            self.pending.remove(partition)
        return partition

    def next_attempt(self, partition: int) -> int:
        """Count a launch of a partition, from zero."""
        self._launches[partition] += 1
        return self._launches[partition] - 1

    def record_success(self, partition: int, seconds: float) -> None:
        """Note that a partition needs no further attempt."""
        self.pending.discard(partition)
        self._successes += 1
        self._durations.append(seconds)

    def stragglers(
        self, now: float, quantile: float, multiplier: float, min_runtime_s: float
    ) -> list[RunningTask]:
        """Tasks without a twin that have run far longer than the stage's median."""
        total = (
            self._successes + len(self.pending) + sum(p not in self.pending for p in self.running)
        )
        if self.gang or self._successes < max(math.floor(quantile * total), 1):
            return []
        limit = max(multiplier * sorted(self._durations)[len(self._durations) // 2], min_runtime_s)
        return [
            copies[0]
            for partition, copies in self.running.items()
            if len(copies) == 1
            and partition not in self.pending
            and now - copies[0].started > limit
        ]

    def _pop_first_retry(self) -> int | None:
        """Other hosts may be busy for hours, and one failure says little about this one."""
        for queue in self._retries.values():
            partition = self._peek(queue)
            if partition is not None and self.setbacks.failures[partition] == 1:
                return queue.popleft()
        return None

    def _is_suspect(self, partition: int) -> bool:
        return self.setbacks.losses[partition] >= SUSPECT_AFTER_LOSSES

    def _peek(self, queue: deque[int] | None) -> int | None:
        while queue:
            if queue[0] in self.pending and self._retry_queue_of.get(queue[0], queue) is queue:
                return queue[0]
            queue.popleft()
        return None

    def _pop(self, queue: deque[int] | None) -> int | None:
        return queue.popleft() if queue and self._peek(queue) is not None else None
