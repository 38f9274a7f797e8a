"""A model of hosts and executors, which do what the real ones do with the scheduler's commands.

Data is modelled by its versions: the set of (shuffle, map partition, writing task) for every
non-deterministic map output that it was made from.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from minispark.rpc.places import Parcel
from minispark.scheduler import commands, events
from minispark.scheduler.outcomes import BlockUnreadable, Failed, FetchFailed, Killed, Succeeded


@dataclass(eq=False)
class Host:
    id: str
    alive: bool = True
    draining: bool = False
    # How many more connections from other hosts will fail.
    refusals: int = 0
    # By writing task: the shuffle and the data.
    files: dict = field(default_factory=dict)


@dataclass(eq=False)
class Block:
    data: frozenset
    corrupt: bool = False
    # The step since which the scheduler has known of this copy.
    known_since: int | None = None


@dataclass(eq=False)
class Executor:
    id: str
    host: Host
    cores: int
    alive: bool = True
    blocks: dict = field(default_factory=dict)
    tasks: dict = field(default_factory=dict)
    # Reports keep their order on one connection, but not between connections.
    outbox: deque = field(default_factory=deque)


class StageCode(NamedTuple):
    """An attempt of a stage as executors get it: later changes to the graph do not reach it."""

    task: object
    job: object
    map_outputs: dict
    generations: dict
    caches: dict


@dataclass(eq=False)
class Attempt:
    launch: commands.LaunchTask
    stage: StageCode
    executor: Executor
    launched_at: int
    data: frozenset | None = None
    # Set by a fault or by a missing input; the attempt will end with it.
    outcome: object = None
    at_barrier: bool = False
    released: bool = False
    killed: bool = False
    slow: bool = False
    # A task is told only of the nearest blocks, so past one that has gone it may recompute others.
    missed_a_block: bool = False


class GaveUp(Exception):
    pass


class Cluster:
    def __init__(self, rng, shuffles):
        self.rng = rng
        self.shuffles = shuffles
        self.hosts = {}
        self.executors = {}
        # By result task: the partition and its data.
        self.results = {}
        self.large_results = {}

    def live_executors(self):
        return [executor for executor in self.executors.values() if executor.alive]

    def movable(self):
        """The attempts that are not waiting at a barrier."""
        return [
            attempt
            for executor in self.live_executors()
            for attempt in executor.tasks.values()
            if not attempt.at_barrier or attempt.released or attempt.killed or attempt.outcome
        ]

    def move(self, attempt):
        """An attempt reads its input in one step and reports in a later one."""
        if attempt.killed and (attempt.at_barrier or self.rng.random() < 0.6):
            attempt.outcome = Killed()
        if attempt.outcome:
            self._report(attempt, attempt.outcome)
        elif attempt.data is not None:
            self._report(attempt, self._publish(attempt))
        else:
            try:
                dataset = attempt.stage.task.dataset
                attempt.data = self._rows(attempt, dataset, attempt.launch.partition)
            except GaveUp as stop:
                (attempt.outcome,) = stop.args

    def _report(self, attempt, outcome):
        task_id, executor = attempt.launch.task_id, attempt.executor
        del executor.tasks[task_id]
        if isinstance(outcome, Succeeded) and outcome.result and self.rng.random() < 0.1:
            self.large_results[task_id] = outcome
            executor.outbox.append(events.ResultAnnounced(task_id, outcome.size))
            return
        executor.outbox.append(events.TaskEnded(task_id, outcome))
        if self.rng.random() < 0.02:
            executor.outbox.append(executor.outbox[-1])

    def _publish(self, attempt):
        task_id, partition = attempt.launch.task_id, attempt.launch.partition
        shuffle_id, data = attempt.stage.task.shuffle_id, attempt.data
        if shuffle_id is None:
            self.results[task_id] = (partition, data)
            updates = f"job {attempt.stage.job.id} {partition}".encode()
            return Succeeded(Parcel(str(task_id).encode()), 1, updates=updates)
        if not self.shuffles[shuffle_id].deterministic:
            data |= {(shuffle_id, partition, task_id)}
        attempt.executor.host.files[task_id] = (shuffle_id, data)
        return Succeeded(fingerprint=hash(data), updates=f"map {shuffle_id} {partition}".encode())

    def _rows(self, attempt, dataset, partition):
        cache = attempt.stage.caches.get(dataset)
        if cache is None:
            return self._compute(attempt, dataset, partition)
        name = (cache.id, attempt.stage.generations[cache.id], partition)
        data = self._read_block(attempt, name)
        if data is None:
            self._check_block_is_gone(attempt, name)
            data = self._compute(attempt, dataset, partition)
            others = [e for e in self.live_executors() if e is not attempt.executor]
            for executor in [attempt.executor, *others][: cache.copies]:
                if executor.blocks.setdefault(name, Block(data)).data == data:
                    updates = f"cache {cache.id} {partition}".encode()
                    stored = events.BlockStored(name, executor.id, 1, hash(data), updates)
                    executor.outbox.append(stored)
        return data

    def _read_block(self, attempt, name):
        own = attempt.executor
        for holder in [own, *map(self.executors.get, attempt.launch.blocks.get(name, ()))]:
            if holder.alive and name in holder.blocks and self._connects(own.host, holder.host):
                if holder.blocks[name].corrupt:
                    raise GaveUp(BlockUnreadable(name, holder.id))
                return holder.blocks[name].data
            if holder.id in attempt.launch.blocks.get(name, ()):
                attempt.missed_a_block = True
                own.outbox.append(events.BlockEvicted(name, holder.id))
        return None

    def _check_block_is_gone(self, attempt, name):
        for executor in self.live_executors():
            block = executor.blocks.get(name)
            if block and block.known_since is not None and block.known_since < attempt.launched_at:
                assert attempt.missed_a_block, (
                    f"block {name} is recomputed though {executor.id} holds it"
                )

    def _compute(self, attempt, dataset, partition):
        if dataset.barrier and not attempt.released:
            if not attempt.launch.gang:
                raise GaveUp(Failed("barrier() outside a barrier stage"))
            attempt.at_barrier = True
            attempt.executor.outbox.append(events.BarrierReached(attempt.launch.task_id, ""))
            raise GaveUp(None)
        return frozenset().union(
            *(self._rows(attempt, *read) for read in dataset.reads(partition)),
            *(self._fetch(attempt, shuffle.id) for shuffle in dataset.shuffles),
        )

    def _fetch(self, attempt, shuffle_id):
        outputs = attempt.stage.map_outputs[shuffle_id]
        if None in outputs:
            raise GaveUp(FetchFailed(shuffle_id, (), "", False, "no location"))
        data = frozenset()
        # A reader may need only some of the outputs, and so may meet the bad ones in any order.
        for host_id, file in self.rng.sample(outputs, len(outputs)):
            host = self.hosts[host_id]
            if not self._connects(attempt.executor.host, host):
                raise GaveUp(FetchFailed(shuffle_id, (file,), host_id, True, "unreachable"))
            if file not in host.files:
                bad = tuple(f for h, f in outputs if h == host_id and f not in host.files)
                raise GaveUp(FetchFailed(shuffle_id, bad, host_id, False, "damaged"))
            data |= host.files[file][1]
        return data

    def _connects(self, source, target):
        if target.refusals and source is not target:
            target.refusals -= 1
            return False
        return target.alive
