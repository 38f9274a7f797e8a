"""Runs the real scheduler against the model, with jobs, faults and event orders from one seed."""

import random
from collections import Counter

from sim_checks import Checks, leaks
from sim_cluster import Attempt, Cluster, Executor, Host, StageCode
from sim_graph import Task, random_cores, random_graph

from minispark.configs.settings import Settings
from minispark.scheduler import commands, events
from minispark.scheduler.allocation import initial_demand
from minispark.scheduler.dag import DAGScheduler
from minispark.scheduler.graph import Job
from minispark.scheduler.outcomes import Failed

MOST_STEPS = 40_000
MOST_REFUSALS = 3
FAULTS = (
    *["kill_host", "damage_file", "kill_executor"] * 3,
    *["drain_host", "cut_off_host", "fail_task", "slow_task", "evict_block", "corrupt_block"] * 2,
    *["cancel_job", "unpersist", "clean_shuffle"],
)


class Simulation:
    """Hosts and executors that die are replaced, so every fault but a curse can be survived.

    A curse is a partition that always raises, always kills its executor or its host, or always
    writes a damaged file.
    """

    def __init__(self, seed, trace=None):
        rng = self.rng = random.Random(seed)
        self.trace = trace
        self.host_count = rng.randint(1, 4)
        self.datasets, self.shuffles = random_graph(rng, most_gang_tasks=self.host_count)
        self.cluster = Cluster(rng, self.shuffles)
        self.checks = Checks(self.cluster)
        self.unsubmitted = [self._random_job(number) for number in range(rng.randint(1, 4))]
        self.faults_left = rng.choice([0, 1, 2, 4, 8, 24])
        self.curse = self.cursed = None
        if self.shuffles and rng.random() < 0.15:
            self.curse = rng.choice(["raises", "kills executor", "kills host", "damages"])
            self.cursed = rng.choice(self.shuffles)
        settings = self._random_settings()
        self.scheduler = DAGScheduler(settings)
        self.demand = initial_demand(settings)
        self.now, self.step = 0.0, 0
        self.codes = {}
        self.late_news = []
        self.cancelled = set()
        self.stats = Counter()

    def _random_job(self, number):
        rng = self.rng
        dataset = rng.choice(self.datasets[-3:])
        partitions = range(dataset.partition_count)
        if rng.random() < 0.2 and not dataset.has_barrier():
            partitions = rng.sample(partitions, rng.randint(0, len(partitions)))
        properties = {"spark.scheduler.pool": rng.choice("ab")}
        task = Task(dataset, random_cores(rng))
        return Job(number, task, partitions, properties, has_side_effects=rng.random() < 0.2)

    def _random_settings(self):
        rng = self.rng
        # One fault can end an attempt for each shuffle that it touches, or for each refusal.
        limit = str(2 + self.faults_left * max(MOST_REFUSALS, len(self.shuffles)))
        return Settings(
            {
                "spark.task.maxFailures": limit,
                "spark.stage.maxConsecutiveAttempts": limit,
                "spark.scheduler.mode": rng.choice(["FIFO", "FAIR"]),
                "spark.speculation": rng.choice(["true", "false"]),
                "spark.speculation.quantile": "0.5",
                "spark.speculation.multiplier": "1.5",
                "spark.excludeOnFailure.enabled": rng.choice(["true", "true", "false"]),
                "spark.excludeOnFailure.timeout": rng.choice(["5s", "1000h"]),
                "spark.dynamicAllocation.enabled": rng.choice(["true", "false", "false"]),
                "spark.dynamicAllocation.executorIdleTimeout": "1s",
                "spark.dynamicAllocation.cachedExecutorIdleTimeout": rng.choice(["2s", "100h"]),
            }
        )

    def run(self):
        """Returns counts of what happened. A broken invariant raises AssertionError."""
        while self.unsubmitted or self._open_jobs() or self.checks.running:
            self.step += 1
            assert self.step < MOST_STEPS, f"jobs {self._open_jobs()} never end"
            self._take_a_step()
        self._check_ends()
        self._check_nothing_is_left()
        return self.stats

    def _open_jobs(self):
        return [job for job in self.checks.jobs if job not in self.checks.ended]

    def _take_a_step(self):
        rng = self.rng
        movable = self.cluster.movable()
        talking = [executor for executor in self.cluster.executors.values() if executor.outbox]
        choices = [
            (len(movable), lambda: self._move(rng.choice(movable))),
            (len(talking), lambda: self._deliver(rng.choice(talking))),
            (0.3 * len(self.late_news), self._deliver_late_news),
            (0.5, self._tick),
            (bool(self.unsubmitted) * (0.05 if self._open_jobs() else 1), self._submit),
            (bool(self.faults_left and movable) * 0.25, self._strike),
        ]
        weights, actions = zip(*choices, strict=True)
        rng.choices(actions, weights)[0]()

    def _submit(self):
        self._feed(events.JobSubmitted(self.unsubmitted.pop(0)))

    def _move(self, attempt):
        if attempt.slow and not attempt.killed and self.rng.random() < 0.97:
            return
        task_id = attempt.launch.task_id
        cursed = self.cursed and attempt.stage.task is self.cursed.task
        curse = self.curse if cursed and attempt.launch.partition == 0 else None
        if curse == "kills executor":
            self.kill_executor(attempt.executor)
        elif curse == "kills host":
            self.kill_host(attempt.executor.host)
        else:
            if curse == "raises":
                attempt.outcome = Failed("cursed")
            self.cluster.move(attempt)
            if curse == "damages":
                attempt.executor.host.files.pop(task_id, None)

    def _deliver(self, executor):
        self._feed(executor.outbox.popleft())

    def _deliver_late_news(self):
        self._feed(self.late_news.pop(self.rng.randrange(len(self.late_news))))

    def _tick(self):
        """Time passes, and the cluster manager does its work."""
        self.now += 0.1
        cluster = self.cluster
        hosts = [host for host in cluster.hosts.values() if host.alive]
        for host in hosts:
            busy = any(e.tasks or e.outbox for e in cluster.live_executors() if e.host is host)
            if host.id in self.checks.draining and (not busy or self.rng.random() < 0.05):
                self.kill_host(host)
        hosts = [host for host in hosts if not host.draining]
        if len(hosts) < self.host_count:
            host = Host(f"h{len(cluster.hosts)}")
            cluster.hosts[host.id] = host
        used = [e for e in cluster.live_executors() if not e.host.draining]
        vacant = [host for host in hosts if all(e.host is not host or e.cores == 1 for e in used)]
        if vacant and len(used) < self.demand:
            self._add_executor(vacant[0], self.rng.randint(2, 4))
        elif hosts and not vacant and len(used) < min(self.demand, self.host_count + 1):
            self._add_executor(self.rng.choice(hosts), 1)
        self._feed(events.Tick())

    def _add_executor(self, host, cores):
        if cores == 1 and self.rng.random() < 0.95:
            return
        executor = Executor(f"e{len(self.cluster.executors)}", host, cores)
        self.cluster.executors[executor.id] = executor
        self._feed(events.ExecutorAdded(executor.id, host.id, cores))

    def _feed(self, event):
        self._note_block_news(event)
        self.checks.before(event)
        decided = self.scheduler.handle(event, self.now)
        if self.trace is not None and (decided or not isinstance(event, events.Tick)):
            self.trace.append((self.step, event, decided))
        for command in decided:
            self.stats[type(command).__name__] += 1
            self.checks.after(command)
            self._carry_out(command)
        if isinstance(event, events.BlockStored) and event.executor in self.checks.free:
            cache, _, partition = event.block
            assert self.checks.counted["cache", cache, partition], "a block's updates are lost"

    def _note_block_news(self, event):
        if isinstance(event, events.BlockStored | events.BlockEvicted) and (
            block := self.cluster.executors[event.executor].blocks.get(event.block)
        ):
            block.known_since = self.step if isinstance(event, events.BlockStored) else None

    def _carry_out(self, command):
        executors = self.cluster.executors
        match command:
            case commands.StageStarted(stage, _, task, job, _, outputs, generations):
                caches = {d: d.cache for d in task.dataset.pipeline() if d.cache}
                self.codes[stage] = StageCode(task, job, outputs, generations, caches)
            case commands.LaunchTask(task_id, name, stage):
                attempt = Attempt(command, self.codes[stage], executors[name], self.step)
                executors[name].tasks[task_id] = attempt
            case commands.KillTask(task_id, name) if task_id in executors[name].tasks:
                executors[name].tasks[task_id].killed = True
            case commands.ReleaseBarrier(task_id, name) if task_id in executors[name].tasks:
                attempt = executors[name].tasks[task_id]
                assert attempt.at_barrier
                attempt.released, attempt.at_barrier = True, False
            case commands.FetchResult(task_id):
                self.late_news.append(
                    events.TaskEnded(task_id, self.cluster.large_results[task_id])
                )
            case commands.DropBlocks(name, blocks):
                for block in blocks:
                    executors[name].blocks.pop(block, None)
            case commands.RemoveShuffle(shuffle, files):
                for host in self.cluster.hosts.values():
                    host.files = {
                        file: content
                        for file, content in host.files.items()
                        if content[0] != shuffle or (files is not None and file not in files)
                    }
            case commands.SetDemand(count):
                self.demand = count
            case commands.RetireExecutor(name):
                executors[name].alive = False

    def _strike(self):
        rng, cluster = self.rng, self.cluster
        executors = cluster.live_executors()
        hosts = [host for host in cluster.hosts.values() if host.alive]
        blocks = [(executor, name) for executor in executors for name in executor.blocks]
        fault = rng.choice(FAULTS)
        victims = {
            "kill_executor": executors,
            "damage_file": [host for host in hosts if host.files],
            "fail_task": cluster.movable(),
            "slow_task": cluster.movable(),
            "evict_block": blocks,
            "corrupt_block": blocks,
            "cancel_job": self._open_jobs(),
            "unpersist": [dataset for dataset in self.datasets if dataset.cache],
            "clean_shuffle": self.shuffles,
        }.get(fault, hosts)
        if victims:
            self.faults_left -= 1
            self.stats[fault] += 1
            getattr(self, fault)(rng.choice(victims))

    def kill_executor(self, executor):
        executor.alive = False
        self.late_news.append(events.ExecutorLost(executor.id, "killed"))

    def kill_host(self, host):
        host.alive = False
        self.late_news.append(events.HostLost(host.id))
        for executor in self.cluster.live_executors():
            if executor.host is host:
                executor.alive = False
                if self.rng.random() < 0.5:
                    self.kill_executor(executor)

    def drain_host(self, host):
        host.draining = True
        self._feed(events.HostDraining(host.id))

    def cut_off_host(self, host):
        host.refusals += self.rng.randint(1, MOST_REFUSALS)

    def damage_file(self, host):
        del host.files[self.rng.choice(list(host.files))]

    def fail_task(self, attempt):
        attempt.outcome = Failed("flaky")

    def slow_task(self, attempt):
        attempt.slow = True

    def evict_block(self, copy):
        executor, name = copy
        del executor.blocks[name]
        if self.rng.random() < 0.7:
            executor.outbox.append(events.BlockEvicted(name, executor.id))

    def corrupt_block(self, copy):
        executor, name = copy
        executor.blocks[name].corrupt = True

    def cancel_job(self, job):
        self.cancelled.add(job)
        self._feed(events.JobAborted(job, "cancelled", cancelled=True))

    def unpersist(self, dataset):
        cache, dataset.cache = dataset.cache, None
        self._feed(events.CacheReleased(cache.id))

    def clean_shuffle(self, shuffle):
        self._feed(events.ShuffleCleaned(shuffle.id))

    def _check_ends(self):
        for job_id, end in self.checks.ended.items():
            if isinstance(end, commands.JobSucceeded) or job_id in self.cancelled:
                continue
            if "not deterministic" in end.reason:
                assert end.job.has_side_effects
                assert job_id in self.checks.saw_changed_input
                self.stats["refused to mix"] += 1
            elif self.cursed in end.job.task.dataset.upstream():
                self.stats["cursed"] += 1
            else:
                # Alone on an executor that is dying, or in a gang, a task is rightly suspected.
                summary = end.failure.summary if end.failure else end.reason
                killer = self.curse in ("kills executor", "kills host")
                assert killer, f"job {job_id} could have been saved: {end.reason}: {summary}"
                assert "was lost" in summary or "unreachable" in summary, summary
                self.stats["bystander"] += 1

    def _check_nothing_is_left(self):
        self.checks.at_rest()
        for dataset in self.datasets:
            if dataset.cache:
                self.unpersist(dataset)
        for shuffle in self.shuffles:
            self._feed(events.ShuffleReleased(shuffle.id))
        for executor in self.cluster.executors.values():
            while executor.outbox:
                self._deliver(executor)
        for executor in self.cluster.live_executors():
            assert all(block.known_since is None for block in executor.blocks.values())
        for host in self.cluster.hosts.values():
            assert not host.files
            self._feed(events.HostLost(host.id))
        self._feed(events.Tick())
        assert not leaks(self.scheduler), leaks(self.scheduler)
