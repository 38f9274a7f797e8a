"""The part of folding that keeps stages, their attempts and their tasks."""

from bisect import insort
from collections.abc import Sequence

from . import records
from .model import Application, Job, Stage, StageAttempt, StageStatus
from .task_table import Metrics

# In a loop each job descends from all the stages before it, which no picture could show.
_MAX_SKIPPED_STAGES = 50
# All stages together keep this many times spark.ui.retainedTasks.
_FULL_STAGES = 5
_NO_METRICS = Metrics()
_SUPERSEDED = "An executor or some data was lost, so a new attempt took over its tasks."


class StageFolder:
    """Changes the stages of an `Application`, and what its jobs and executors know of them."""

    def __init__(self, application: Application) -> None:
        self.limits = records.Limits()
        self._app = application
        # By stage, a byte for each partition: whether it has ever been computed.
        self._computed: dict[int, bytearray] = {}
        # The rows in the task tables of all stages.
        self._rows = 0

    def described(self, record: records.StageDescribed) -> None:
        """Add a stage, or note that a known one is needed again."""
        stage = self._app.stages.get(record.id)
        if stage is None:
            self._app.stages[record.id] = Stage(
                record.id,
                record.site,
                record.source_line,
                record.task_count,
                record.parents,
                record.rdds,
            )
            self._computed[record.id] = bytearray(record.rdds[-1].partitions)
            return
        stage.parents, stage.rdds = record.parents, record.rdds
        if stage.status != "ACTIVE":
            stage.status = "PENDING"

    def link(self, job: Job, to_run: Sequence[int]) -> None:
        """Give a new job the stages that it has to run, and the nearest of those that it skips."""
        stages = self._app.stages
        found = [stages[each] for each in to_run if each in stages]
        for stage in found:
            stage.job_ids.append(job.id)
        known = set(to_run)
        for stage in found:  # The list grows meanwhile.
            for parent in stage.parents:
                if parent in stages and parent not in known:
                    known.add(parent)
                    if len(job.skipped) < _MAX_SKIPPED_STAGES:
                        job.skipped.add(parent)
                        found.append(stages[parent])
        job.stage_ids = sorted(stage.id for stage in found)

    def job_ended(self, job: Job) -> None:
        """Settle which stages a job never ran, and say why the ones that it cut short failed."""
        for stage in self._app.stages_of(job):
            if stage.status == "SKIPPED":
                job.skipped.add(stage.id)
            elif stage.status == "FAILED" and stage.id not in job.skipped:
                stage.attempts[-1].error = stage.attempts[-1].error or job.error

    def started(self, record: records.StageStarted) -> None:
        """Start an attempt."""
        stage = self._app.stages.get(record.id)
        if stage is None:
            return
        _end_attempt(stage, record.time, "FAILED", _SUPERSEDED)
        stage.attempts.append(StageAttempt(record.attempt, record.missing_tasks, record.time))
        stage.status, stage.done = "ACTIVE", stage.task_count - record.missing_tasks
        if job := self._app.jobs.get(record.job_id):
            job.skipped.discard(stage.id)
            if job.id not in stage.job_ids:
                stage.job_ids.append(job.id)
                if stage.id not in job.stage_ids:
                    insort(job.stage_ids, stage.id)

    def ended(self, record: records.StageEnded) -> None:
        """End a stage, whether it ran or not."""
        if stage := self._app.stages.get(record.id):
            _end_attempt(stage, record.time, "COMPLETE" if record.complete else "FAILED")
            stage.status = stage.attempts[-1].status if stage.attempts else "SKIPPED"
            self._limit_all_tasks()

    def end_all(self, time: float, reason: str) -> None:
        """End whatever is still running."""
        for stage in self._app.stages.values():
            for task_id in list(stage.tasks.running):
                self.task_ended(
                    records.TaskEnded(
                        time, task_id, stage.id, records.KILLED, _NO_METRICS, (), reason
                    )
                )
            if stage.status in ("PENDING", "ACTIVE"):
                self.ended(records.StageEnded(time, stage.id, complete=False))

    def is_over(self, stage: Stage) -> bool:
        """Whether no more is to be heard of a stage."""
        return stage.status not in ("PENDING", "ACTIVE") and not stage.tasks.running

    def forgotten(self, stage: Stage) -> None:
        """Drop what is kept for a stage that has left the model."""
        del self._computed[stage.id]
        self._rows -= stage.tasks.ended

    def task_started(self, record: records.TaskStarted) -> None:
        """Add a running task."""
        time, task_id, stage_id, partition, attempt, executor_id = record
        stage = self._app.stages.get(stage_id)
        if stage is None:
            return
        recomputes = bool(self._computed[stage_id][partition]) or (
            bool(self._app.cached) and self._lacks_block(stage, partition)
        )
        stage.tasks.start(
            task_id,
            partition,
            attempt,
            stage.attempts[-1].number,
            executor_id,
            recomputes,
            int(time * 1e6),
        )
        if executor := self._app.executors.get(executor_id):
            executor.running += 1

    def task_ended(self, record: records.TaskEnded) -> None:
        """End a task, and add it to the totals of its stage and its executor."""
        time, task_id, stage_id, status, metrics, _, error = record
        stage = self._app.stages.get(stage_id)
        if stage is None or task_id not in stage.tasks.running:
            return
        tasks = stage.tasks
        partition, executor_id, recomputes, seconds = tasks.end(
            task_id, status, int(time * 1e6), metrics, error
        )
        executor = self._app.executors.get(executor_id)
        for totals in (stage, executor) if executor else (stage,):
            totals.task_seconds += seconds
            if status == records.SUCCESS:
                totals.succeeded += 1
                if metrics != _NO_METRICS:
                    totals.metrics = totals.metrics.plus(metrics)
            elif status == records.FAILED:
                totals.failed += 1
            else:
                totals.killed += 1
        if executor:
            executor.running -= 1
        if status == records.SUCCESS:
            self._computed[stage_id][partition] = True
            stage.done = min(stage.done + 1, stage.task_count)
            stage.recomputed += recomputes
        self._rows += 1
        # The slack lets one pass over the table serve many tasks.
        if tasks.ended > self.limits.tasks * 1.25:
            self._shrink(stage, self.limits.tasks)

    def _lacks_block(self, stage: Stage, partition: int) -> bool:
        """Whether a task has to make a lost block again, where partitions are numbered alike."""
        count = stage.rdds[-1].partitions
        for rdd in stage.rdds:
            if rdd.cache_id is not None and rdd.computed and rdd.partitions == count:
                cached = self._app.cached.get(rdd.cache_id)
                if cached and partition in cached.lost:
                    return True
        return False

    def _limit_all_tasks(self) -> None:
        for stage in self._app.stages.values():
            if self._rows <= _FULL_STAGES * self.limits.tasks:
                return
            if stage.tasks.ended and self.is_over(stage):
                self._shrink(stage, 0)

    def _shrink(self, stage: Stage, size: int) -> None:
        self._rows -= stage.tasks.ended - size
        stage.tasks.shrink(size)


def _end_attempt(stage: Stage, time: float, status: StageStatus, error: str = "") -> None:
    if stage.attempts and (attempt := stage.attempts[-1]).ended is None:
        attempt.ended, attempt.status, attempt.error = time, status, error
