"""The invariants. They are checked from events and commands, against the model's own records."""

from collections import Counter

from minispark.scheduler import commands, events
from minispark.scheduler.outcomes import FetchFailed


class Checks:
    def __init__(self, cluster):
        self.cluster = cluster
        self.jobs = {}
        self.ended = {}
        self.stages = {}
        self.running = {}
        self.free = {}
        self.draining = set()
        self.counted = Counter()
        # By (shuffle, partition): where the accepted output is, until there is cause to redo it.
        self.standing = {}
        self.fingerprints = {}
        # By job: the accepted task of each partition, until there is cause to redo it.
        self.done = {}
        self.saw_changed_input = set()
        self.unpersisted = set()

    def before(self, event):
        match event:
            case events.JobSubmitted(job):
                self.jobs[job.id], self.done[job.id] = job, {}
            case events.ExecutorAdded(executor, _, cores):
                self.free[executor] = cores
            case events.ExecutorLost(executor, _):
                self.free.pop(executor, None)
            case events.HostLost(host):
                self._excuse(lambda _, place: place[0] == host)
                for executor in self.cluster.executors.values():
                    if executor.host.id == host:
                        self.free.pop(executor.id, None)
            case events.HostDraining(host):
                self.draining.add(host)
            case events.ShuffleCleaned(shuffle):
                self._excuse(lambda key, _: key[0] == shuffle)
            case events.CacheReleased(cache):
                self.unpersisted.add(cache)
            case events.TaskEnded(task_id, FetchFailed() as failure) if task_id in self.running:
                if failure.unreachable:
                    self._excuse(lambda _, place: place[0] == failure.host and place[1] < task_id)
                else:
                    self._excuse(lambda _, place: place[1] in failure.files)

    def after(self, command):
        match command:
            case commands.StageStarted():
                self.stages[command.stage] = command
            case commands.StageFinished(stage):
                self.stages.pop(stage, None)
            case commands.LaunchTask():
                self._launched(command)
            case commands.TaskFinished():
                self._finished(command)
            case commands.MergeUpdates(updates):
                kind, number, partition = updates.decode().split()
                self.counted[key := (kind, int(number), int(partition))] += 1
                if kind != "cache" or int(number) not in self.unpersisted:
                    assert self.counted[key] == 1, f"{key} was counted twice"
            case commands.RetireExecutor(executor):
                assert all(task.executor != executor for task in self.running.values())
                del self.free[executor]
            case commands.JobSucceeded() | commands.JobFailed():
                assert command.job.id not in self.ended, "a job ended twice"
                self.ended[command.job.id] = command
                if isinstance(command, commands.JobSucceeded):
                    self._succeeded(command)

    def _excuse(self, lost):
        self.standing = {key: at for key, at in self.standing.items() if not lost(key, at)}

    def _launched(self, task):
        stage = self.stages[task.stage]
        self.free[task.executor] -= task.cores
        assert self.free[task.executor] >= 0, "cores are oversubscribed"
        assert task.cores >= stage.task.cores[0]
        assert self.cluster.executors[task.executor].host.id not in self.draining
        self.running[task.task_id] = task
        if stage.task.dataset.has_barrier():
            return  # All its tasks run again together.
        if stage.task.shuffle_id is None:
            assert task.partition not in self.done[stage.job.id], "a result is recomputed"
        else:
            key = (stage.task.shuffle_id, task.partition)
            assert key not in self.standing, f"map output {key} is recomputed but was available"

    def _finished(self, end):
        task = self.running.pop(end.task_id)
        if task.executor in self.free:
            self.free[task.executor] += task.cores
        if not end.accepted:
            return
        assert task.executor in self.free, "output was accepted from a lost executor"
        stage = self.stages[task.stage]
        if stage.task.shuffle_id is None:
            self.done[stage.job.id][task.partition] = task.task_id
            return
        key, fingerprint = (stage.task.shuffle_id, task.partition), end.outcome.fingerprint
        self.standing[key] = (self.cluster.executors[task.executor].host.id, task.task_id)
        if self.fingerprints.setdefault(key, fingerprint) != fingerprint:
            self.fingerprints[key] = fingerprint
            self._output_changed(self.cluster.shuffles[key[0]])

    def _output_changed(self, changed):
        stale = {s.id for s in self.cluster.shuffles if changed in s.task.dataset.upstream()}
        self._excuse(lambda key, _: key[0] in stale)
        for job in self.jobs.values():
            if self.done[job.id] and changed in job.task.dataset.upstream():
                self.saw_changed_input.add(job.id)
                self.done[job.id] = {}

    def _succeeded(self, end):
        job = end.job
        assert set(end.results) == set(job.partitions), "a partition is lost"
        versions = set()
        for partition, parcel in end.results.items():
            own_partition, data = self.cluster.results[int(parcel.data)]
            assert own_partition == partition
            assert self.counted["job", job.id, partition] == 1
            versions |= data
        outputs = {version[:2] for version in versions}
        assert len(outputs) == len(versions), f"two attempts are mixed: {sorted(versions)}"
        assert not (job.has_side_effects and job.id in self.saw_changed_input) or (
            job.task.dataset.has_barrier()
        ), "side effects were repeated on other data"

    def at_rest(self):
        """Accumulators have counted every map output that was ever accepted."""
        assert not self.running
        assert not self.stages
        for shuffle, partition in self.fingerprints:
            assert self.counted["map", shuffle, partition] == 1


def leaks(scheduler):
    """The collections, anywhere in the scheduler, that are not empty."""
    parts = [scheduler, scheduler.tasks, scheduler.blocks, scheduler.stages, scheduler.allocation]
    return {
        f"{type(part).__name__}.{name}": value
        for part in parts
        for name, value in vars(part).items()
        if isinstance(value, dict | set | list) and value
    }
