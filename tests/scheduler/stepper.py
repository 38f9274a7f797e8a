"""Feeds a scheduler one chosen event at a time."""

import itertools

from sim_graph import Dataset, Task, shuffle_of

from minispark.configs.settings import Settings
from minispark.rpc.places import Parcel
from minispark.scheduler import commands, events
from minispark.scheduler.dag import DAGScheduler
from minispark.scheduler.graph import Job
from minispark.scheduler.outcomes import FetchFailed, Succeeded


def map_reduce(maps, reducers):
    """Its map stage gets the id 0, and its first job's result stage the id 1."""
    return Dataset(reducers, shuffles=(shuffle_of(Dataset(maps), 0),))


class Stepper:
    """`executors` gives the cores of each. The first letter of an executor's id is its host."""

    def __init__(self, executors, settings=None, can_grow=True):
        conf = {f"spark.{name}": str(value) for name, value in (settings or {}).items()}
        self.scheduler = DAGScheduler(Settings(conf), can_grow=can_grow)
        self.now = 0.0
        self.log = []
        self.running = {}
        self._job_ids = itertools.count()
        for name, cores in executors.items():
            self.add(name, cores)

    def feed(self, event):
        decided = self.scheduler.handle(event, self.now)
        self.log += decided
        for command in decided:
            if isinstance(command, commands.LaunchTask):
                self.running[command.task_id] = command
            elif isinstance(command, commands.TaskFinished):
                del self.running[command.task_id]
        return decided

    def add(self, executor, cores):
        return self.feed(events.ExecutorAdded(executor, executor[0], cores))

    def lose(self, executor):
        return self.feed(events.ExecutorLost(executor, "it was killed"))

    def wait(self, seconds):
        self.now += seconds
        return self.feed(events.Tick())

    def submit(self, dataset, cores=(1, 1), pool="default", side_effects=False):
        task, partitions = Task(dataset, cores), range(dataset.partition_count)
        properties = {"spark.scheduler.pool": pool}
        job = Job(next(self._job_ids), task, partitions, properties, side_effects)
        self.feed(events.JobSubmitted(job))
        return job

    def end(self, task, outcome):
        return self.feed(events.TaskEnded(task.task_id, outcome))

    def succeed(self, task, fingerprint=0):
        updates = f"{task.stage}.{task.partition}".encode()
        return self.end(task, Succeeded(Parcel(b""), fingerprint=fingerprint, updates=updates))

    def fail_fetch(self, task, writer, unreachable=False):
        reason = f"map output {writer.partition} cannot be read"
        failure = FetchFailed(0, (writer.task_id,), writer.executor[0], unreachable, reason)
        return self.end(task, failure)

    def tasks(self, stage=None):
        """The running tasks."""
        return [task for task in self.running.values() if stage in (None, task.stage)]

    def finish(self, stage=None):
        """Let tasks succeed until none is running, and return them."""
        done = []
        while tasks := self.tasks(stage):
            done.append(tasks[0])
            self.succeed(tasks[0])
        return done

    def seen(self, kind):
        return [command for command in self.log if isinstance(command, kind)]

    def launched(self, stage):
        """The partition of each task that a stage has launched."""
        return sorted(t.partition for t in self.seen(commands.LaunchTask) if t.stage == stage)

    def succeeded(self):
        return [end.job for end in self.seen(commands.JobSucceeded)]

    def failures(self):
        return [end.reason for end in self.seen(commands.JobFailed)]
