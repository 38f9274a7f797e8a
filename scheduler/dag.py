"""The DAGScheduler: the one entry point of the scheduler.

It owns the loss of data: which map outputs and blocks are gone, and what must run again.
"""

import math
from typing import assert_never

from ..configs import table
from ..configs.settings import Settings
from . import commands, events
from .allocation import Allocation
from .block_locations import BlockLocations
from .commands import Command, Warn
from .map_outputs import MapOutput
from .outcomes import (
    BlockUnreadable,
    Failed,
    FetchFailed,
    Killed,
    Outcome,
    Succeeded,
    result_too_large,
)
from .stage import Stage
from .stages import Stages
from .task_set import RunningTask
from .tasks import TaskScheduler

# How long a stage may be too large for the executors before that is worth a warning.
_SHORTFALL_WARNING_S = 2.0
# How long after an executor's death no stage is failed as too large, as another is on its way.
_REPLACEMENT_S = 15.0
# Other tasks may soon free their files; at full speed all attempts would be spent before that.
_FULL_DISK_REST_S = 0.5
# A read that reveals no new loss costs no attempt, so only this ends a task that never can read.
_MAX_FAILED_READS = 100


class DAGScheduler:
    """No I/O, no clock and no randomness: the same events always give the same commands."""

    def __init__(
        self, settings: Settings, *, can_grow: bool = True, keeps_shuffle_files: bool = True
    ) -> None:
        self._settings = settings
        self._keeps_shuffle_files = keeps_shuffle_files
        self._shortfall_limit_s = settings[table.NETWORK_TIMEOUT] if can_grow else 0
        self._replacement_due = -math.inf
        self._out: list[Command] = []
        self._warned: set[int] = set()
        self.tasks = TaskScheduler(settings, self._out)
        self.blocks = BlockLocations(self._out)
        self.stages = Stages(self.tasks, self.blocks, self._out)
        self.allocation = Allocation(settings, self.tasks)

    def handle(self, event: events.Event, now: float) -> list[Command]:
        """Apply one event, and return what has to be done about it."""
        self._apply(event, now)
        for task in self.tasks.dispatch(now):
            stage = self.stages.active[task.tasks.stage]
            dataset, partition = stage.task.dataset, task.partition
            caches = stage.generations
            blocks = self.blocks.read_by(dataset, partition, caches) if caches else {}
            gang = (
                [copies[0].executor.host for copies in task.tasks.running.values()]
                if task.tasks.gang
                else ()
            )
            self._out.append(
                commands.LaunchTask(
                    task.id,
                    task.executor.id,
                    stage.id,
                    partition,
                    task.attempt,
                    task.cores,
                    blocks,
                    gang,
                )
            )
        out = self._out.copy()
        self._out.clear()
        return out

    def _apply(self, event: events.Event, now: float) -> None:
        match event:
            case events.TaskEnded(task_id, outcome):
                if task := self.tasks.end(task_id, now):
                    self._on_task_ended(task, outcome, now)
            case events.JobSubmitted(job):
                self.stages.submit(job)
            case events.JobAborted(job_id, reason, cancelled):
                if stage := self.stages.of_job.get(job_id):
                    self.stages.fail(stage, reason, cancelled=cancelled)
            case events.BlockStored():
                if event.executor in self.tasks.executors:
                    self.blocks.add(event)
            case events.BlockOnDisk():
                pass
            case events.BlockEvicted(block, executor):
                self.blocks.remove(block, executor)
                self.stages.recover_barriers()
            case events.ResultAnnounced(task_id, size):
                self._on_result_announced(task_id, size, now)
            case events.BarrierReached(task_id, text):
                self._on_barrier(task_id, text)
            case events.ExecutorAdded(executor, host, cores):
                self.tasks.add_executor(executor, host, cores, now)
            case events.ExecutorLost(executor, reason):
                if executor in self.tasks.executors:
                    self._replacement_due = now + _REPLACEMENT_S
                    if reason is not None:
                        host = self.tasks.executors[executor].host
                        self.tasks.await_executor(host, self._replacement_due)
                    self._remove_executor(executor, reason, now)
                    self.stages.recover()
            case events.HostLost(host):
                self._on_host_lost(host, now)
            case events.HostDraining(host):
                self.tasks.exclude(host, until=math.inf)
            case events.CacheReleased(cache_id):
                self.blocks.release(cache_id)
                self.stages.recover_barriers()
            case events.ShuffleReleased(shuffle_id):
                self.stages.release_shuffle(shuffle_id)
            case events.ShuffleCleaned(shuffle_id):
                self.stages.clean_shuffle(shuffle_id)
            case events.Tick():
                self._on_tick(now)
            case _:
                assert_never(event)

    def _stage_of(self, task: RunningTask | None) -> Stage | None:
        """The stage that still wants a task's output, if any does."""
        stage = self.stages.active.get(task.tasks.stage) if task and not task.killed else None
        return stage if task and stage and stage.tasks is task.tasks else None

    def _on_task_ended(self, task: RunningTask, outcome: Outcome, now: float) -> None:
        stage = self._stage_of(task)
        accepted = stage is not None and isinstance(outcome, Succeeded)
        self._out.append(
            commands.TaskFinished(
                task.id, task.executor.id, task.tasks.stage, task.partition, outcome, accepted
            )
        )
        if stage is None:
            return
        match outcome:
            case FetchFailed() | BlockUnreadable() if self._reads_in_vain(stage, task):
                what = outcome.reason if isinstance(outcome, FetchFailed) else "a block is corrupt"
                self.stages.fail(
                    stage,
                    f"The task for partition {task.partition} of {stage.describe()} could not "
                    f"read its input {_MAX_FAILED_READS} times in a row: {what}",
                )
            case Succeeded():
                self._on_success(stage, task, outcome, now)
            case Failed():
                if outcome.out_of_space:
                    self.tasks.rest(task.executor.id, until=now + _FULL_DISK_REST_S)
                self._on_failure(stage, task, outcome)
            case FetchFailed():
                self._on_fetch_failed(stage, task, outcome, now)
            case BlockUnreadable(block, holder):
                self.blocks.remove(block, holder)
                self._out.append(commands.DropBlocks(holder, (block,)))
                self._retry(stage, task)
                self.stages.recover_barriers()
            case Killed():
                self._retry(stage, task)
            case _:
                assert_never(outcome)

    def _reads_in_vain(self, stage: Stage, task: RunningTask) -> bool:
        """Count a failed read, and say whether the task has had too many."""
        stage.setbacks.failed_reads[task.partition] += 1
        return stage.setbacks.failed_reads[task.partition] >= _MAX_FAILED_READS

    def _on_success(self, stage: Stage, task: RunningTask, outcome: Succeeded, now: float) -> None:
        partition = task.partition
        self.tasks.succeeded(task, now)
        if outcome.updates and partition not in stage.counted:
            self._out.append(commands.MergeUpdates(outcome.updates))
        stage.counted.add(partition)
        if stage.outputs is None:
            if not self._result_fits(stage, partition, outcome.size):
                return
            assert outcome.result is not None
            stage.results[partition] = outcome.result
            stage.missing.remove(partition)
        elif stage.outputs.register(
            partition, MapOutput(task.executor.host, task.id), outcome.fingerprint
        ):
            self.stages.roll_back(stage, stage.outputs.shuffle_id)
        if not stage.missing:
            self.stages.advance([stage])
        elif stage.at_barrier:
            self._fail_uneven_barrier(stage)

    def _on_result_announced(self, task_id: int, size: int, now: float) -> None:
        task = self.tasks.running.get(task_id)
        if (
            task
            and (stage := self._stage_of(task))
            and self._result_fits(stage, task.partition, size)
        ):
            self._out.append(commands.FetchResult(task_id))
        else:
            self._apply(events.TaskEnded(task_id, Killed()), now)

    def _result_fits(self, stage: Stage, partition: int, size: int) -> bool:
        """Count a result against the job's limit, and fail the job if that is passed."""
        stage.result_bytes += size - stage.result_sizes.get(partition, 0)
        stage.result_sizes[partition] = size
        limit = self._settings[table.MAX_RESULT_SIZE]
        if limit and stage.result_bytes > limit:
            self.stages.fail(stage, result_too_large(stage.result_bytes, limit))
        return self.stages.is_active(stage)

    def _on_failure(self, stage: Stage, task: RunningTask, failure: Failed) -> None:
        if task.tasks.gang:
            stage.failed_attempts += 1
            count, limit = stage.failed_attempts, self._settings[table.STAGE_MAX_ATTEMPTS]
        else:
            count, limit = self.tasks.charge(task), self._settings[table.TASK_MAX_FAILURES]
        if failure.retry and count < limit:
            self._retry(stage, task)
        else:
            times = f" {count} times" if count > 1 else ""
            reason = f"The task for partition {task.partition} of {stage.describe()} failed{times}"
            self.stages.fail(stage, reason, failure)

    def _retry(self, stage: Stage, task: RunningTask) -> None:
        if task.tasks.gang:
            self.stages.start_over(stage)
            self.stages.advance([stage])
        else:
            self.tasks.retry(task)

    def _on_fetch_failed(
        self, stage: Stage, task: RunningTask, failure: FetchFailed, now: float
    ) -> None:
        forgotten = self._forget_unreadable(task, failure, now)
        current = task.stage_attempt == task.tasks.stage_attempt and not task.tasks.paused
        # Only news ends an attempt, and only once: many tasks may report one loss, some late.
        if forgotten and task.stage_attempt > stage.last_failed_attempt:
            stage.last_failed_attempt = task.stage_attempt
            stage.failed_attempts += 1
            if stage.failed_attempts >= self._settings[table.STAGE_MAX_ATTEMPTS]:
                self.stages.fail(
                    stage,
                    f"Gave up on {stage.describe()} after {stage.failed_attempts} attempts "
                    f"({table.STAGE_MAX_ATTEMPTS.name}): {failure.reason}",
                )
        if forgotten:
            self._out.append(Warn(f"Recomputing lost shuffle output: {failure.reason}"))
        if self.stages.is_active(stage):
            self._retry(stage, task)
        if forgotten:
            self.stages.recover()
        elif current and not task.tasks.gang:
            self.stages.advance([stage])

    def _forget_unreadable(self, task: RunningTask, failure: FetchFailed, now: float) -> int:
        if not failure.unreachable:
            files = set(failure.files)
            # A checkpoint may have made the shuffle unnecessary while the task ran.
            outputs = self.stages.shuffles.get(failure.shuffle)
            return outputs.forget(lambda output: output.task_id in files) if outputs else 0
        if self.tasks.is_excluded(task.executor.host):
            return 0  # Across a cut link each side blames the other; one verdict is enough.
        # Outputs of tasks launched after this one are newer than its complaint.
        forgotten = sum(
            outputs.forget(lambda output: output.host == failure.host and output.task_id < task.id)
            for outputs in self.stages.shuffles.values()
        )
        if forgotten:
            self.tasks.distrust(failure.host, "its files cannot be fetched", now)
        return forgotten

    def _on_host_lost(self, host: str, now: float) -> None:
        for outputs in self.stages.shuffles.values():
            outputs.forget(lambda output: output.host == host)
        for executor in [e.id for e in self.tasks.executors.values() if e.host == host]:
            self._remove_executor(executor, "its worker was lost", now)
        self.tasks.forget_host(host)
        self.stages.recover()

    def _remove_executor(self, executor_id: str, reason: str | None, now: float) -> None:
        """Forget an executor. Without a reason the removal was planned, and blames no task."""
        self.blocks.remove_executor(executor_id)
        if self.tasks.is_draining(self.tasks.executors[executor_id].host):
            reason = None
        orphans = self.tasks.remove_executor(executor_id, now)
        for task in orphans:
            outcome: Outcome = Killed()
            if reason is not None:
                task.tasks.setbacks.losses[task.partition] += 1
                # Beside other tasks it may be a bystander, and is charged nothing.
                if len(orphans) == 1 or task.tasks.gang:
                    outcome = Failed(f"Executor {executor_id} was lost while it ran: {reason}")
            self._on_task_ended(task, outcome, now)

    def _on_barrier(self, task_id: int, text: str) -> None:
        task = self.tasks.running.get(task_id)
        stage = self._stage_of(task)
        if task is None or stage is None:
            return
        stage.at_barrier[task.partition] = text
        count = stage.task.dataset.partition_count
        if len(task.tasks.running) < count:
            self._fail_uneven_barrier(stage)
        elif len(stage.at_barrier) == count:
            texts = tuple(stage.at_barrier[partition] for partition in range(count))
            stage.at_barrier.clear()
            for (waiting,) in task.tasks.running.values():
                self._out.append(commands.ReleaseBarrier(waiting.id, waiting.executor.id, texts))

    def _fail_uneven_barrier(self, stage: Stage) -> None:
        self.stages.fail(
            stage,
            f"A task of {stage.describe()} ended while others were waiting for it. "
            "Every task must call barrier() and allGather() the same number of times.",
        )

    def _on_tick(self, now: float) -> None:
        self.tasks.tick(now)
        self._warned &= self.stages.active.keys()
        for stage in list(self.stages.active.values()):
            self._check_shortfall(stage, now)
        if self._settings[table.DYNAMIC_ALLOCATION]:
            before = self.allocation.demand
            self.allocation.update_demand(now)
            at_stake = () if self._keeps_shuffle_files else self.stages.shuffles.values()
            idle = self.allocation.idle_executors(now, self.blocks.held_by, at_stake)
            if self.allocation.demand != before:
                self._out.append(commands.SetDemand(self.allocation.demand))
            for executor in idle:
                self._remove_executor(executor, None, now)
                self._out.append(commands.RetireExecutor(executor))
            if idle:
                self.stages.recover_barriers()

    def _check_shortfall(self, stage: Stage, now: float) -> None:
        tasks = stage.tasks
        if tasks is None or not self.stages.is_active(stage):
            return
        shortfall = self.tasks.shortfall(tasks)
        if shortfall is None:
            tasks.unplaceable_since = None
            return
        if tasks.unplaceable_since is None:
            tasks.unplaceable_since = now
        waited = now - tasks.unplaceable_since
        if waited >= self._shortfall_limit_s and now >= self._replacement_due:
            self.stages.fail(stage, f"Cannot run {stage.describe()}: {shortfall}.")
        elif waited >= _SHORTFALL_WARNING_S and stage.id not in self._warned:
            self._warned.add(stage.id)
            self._out.append(Warn(f"Waiting to run {stage.describe()}: {shortfall}."))
