"""Folds records into the model. It has no clock and no I/O, so a replay gives the same model."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, TypeVar

from . import records
from .model import (
    Application,
    Block,
    CachedRdd,
    Executor,
    Job,
    SqlExecution,
    StreamingQuery,
)
from .row_counts import RowCounts
from .stage_folding import StageFolder

K = TypeVar("K")
V = TypeVar("V")

_RETAINED_STREAMS = 100
_STOPPED = "The SparkContext was stopped."


class Folder:
    """Owns one `Application`. Records about things that it has forgotten are passed over."""

    def __init__(self) -> None:
        self.application = Application()
        self._limits = records.Limits()
        self._stages = StageFolder(self.application)
        self._counts: dict[int, RowCounts] = {}
        self._handlers: dict[type, Callable[[Any], None]] = {
            records.ApplicationStarted: self._application_started,
            records.ApplicationEnded: self._application_ended,
            records.ExecutorStarted: self._executor_started,
            records.ExecutorEnded: self._executor_ended,
            records.JobStarted: self._job_started,
            records.JobEnded: self._job_ended,
            records.StageDescribed: self._stages.described,
            records.StageStarted: self._stages.started,
            records.StageEnded: self._stage_ended,
            records.TaskStarted: self._stages.task_started,
            records.TaskEnded: self._task_ended,
            records.CacheDescribed: self._cache_described,
            records.BlockStored: self._block_stored,
            records.BlockOnDisk: self._block_on_disk,
            records.BlockRemoved: self._block_removed,
            records.CacheReleased: self._cache_released,
            records.SqlStarted: self._sql_started,
            records.SqlPlanned: self._sql_planned,
            records.SqlEnded: self._sql_ended,
            records.StreamStarted: self._stream_started,
            records.StreamProgressed: self._stream_progressed,
            records.StreamEnded: self._stream_ended,
        }

    def add(self, batch: Iterable[records.Record]) -> None:
        """Apply records, in their order."""
        app, handlers = self.application, self._handlers
        for record in batch:
            handlers[type(record)](record)
            app.updated = record[0]
            app.revision += 1

    def _application_started(self, record: records.ApplicationStarted) -> None:
        app = self.application
        app.started, app.id, app.name, app.master, app.user = record[:5]
        app.settings, app.runtime = record.settings, record.runtime
        self._limits = self._stages.limits = record.limits

    def _application_ended(self, record: records.ApplicationEnded) -> None:
        app = self.application
        app.ended = now = record.time
        self._stages.end_all(now, _STOPPED)
        for job in list(app.jobs.values()):
            if job.ended is None:
                self._job_ended(records.JobEnded(now, job.id, _STOPPED))
        queries: list[SqlExecution | StreamingQuery] = [*app.sql.values(), *app.streams.values()]
        for query in queries:
            if query.ended is None:
                _end(query, now, _STOPPED)

    def _executor_started(self, record: records.ExecutorStarted) -> None:
        self.application.executors[record.id] = Executor(*record[1:], started=record.time)

    def _executor_ended(self, record: records.ExecutorEnded) -> None:
        executors = self.application.executors
        if executor := executors.get(record.id):
            executor.ended, _, executor.end_reason, executor.lost = record
        for rdd in self.application.cached.values():
            for partition in [p for p, copies in rdd.blocks.items() if record.id in copies]:
                _remove_block(rdd, partition, record.id)
        alive = sum(executor.ended is None for executor in executors.values())
        _forget(executors, alive + self._limits.dead_executors, _has_ended)

    def _job_started(self, record: records.JobStarted) -> None:
        app = self.application
        job = app.jobs[record.id] = Job(
            record.id,
            record.site,
            record.source_line,
            record.description,
            record.group,
            record.tags,
            record.sql_id,
            record.time,
        )
        self._stages.link(job, record.stage_ids)
        if record.sql_id is not None and (execution := app.sql.get(record.sql_id)):
            execution.job_ids.append(job.id)

    def _job_ended(self, record: records.JobEnded) -> None:
        app = self.application
        if job := app.jobs.get(record.id):
            _end(job, record.time, record.error)
            self._stages.job_ended(job)
        _forget(app.jobs, self._limits.jobs, _has_ended)

    def _stage_ended(self, record: records.StageEnded) -> None:
        self._stages.ended(record)
        stages = self.application.stages
        for stage in _forget(stages, self._limits.stages, self._stages.is_over):
            self._stages.forgotten(stage)

    def _task_ended(self, record: records.TaskEnded) -> None:
        self._stages.task_ended(record)
        for execution, counter, partition, rows in record.counted:
            if counts := self._counts.get(execution):
                counts.add(counter, partition, rows)

    def _cache_described(self, record: records.CacheDescribed) -> None:
        rdd = self.application.cached.setdefault(record.id, CachedRdd(*record[1:]))
        rdd.name = record.name

    def _block_stored(self, record: records.BlockStored) -> None:
        if rdd := self.application.cached.get(record.cache_id):
            copies = rdd.blocks.setdefault(record.partition, {})
            copies.setdefault(record.executor, Block(record.size, on_disk=False))
            if record.partition in rdd.lost:
                rdd.lost.remove(record.partition)
                rdd.recomputed += 1

    def _block_on_disk(self, record: records.BlockOnDisk) -> None:
        rdd = self.application.cached.get(record.cache_id)
        copies = rdd.blocks.get(record.partition, {}) if rdd else {}
        if block := copies.get(record.executor):
            copies[record.executor] = block._replace(on_disk=True)

    def _block_removed(self, record: records.BlockRemoved) -> None:
        if rdd := self.application.cached.get(record.cache_id):
            _remove_block(rdd, record.partition, record.executor)

    def _cache_released(self, record: records.CacheReleased) -> None:
        self.application.cached.pop(record.id, None)

    def _sql_started(self, record: records.SqlStarted) -> None:
        execution = self.application.sql[record.id] = SqlExecution(
            record.id, record.text, record.site, record.source_line, record.description, record.time
        )
        self._counts[record.id] = RowCounts(execution)

    def _sql_planned(self, record: records.SqlPlanned) -> None:
        if counts := self._counts.get(record.id):
            counts.plan(record.plan)

    def _sql_ended(self, record: records.SqlEnded) -> None:
        executions = self.application.sql
        if execution := executions.get(record.id):
            _end(execution, record.time, record.error)
        for execution in _forget(executions, self._limits.executions, _has_ended):
            del self._counts[execution.id]

    def _stream_started(self, record: records.StreamStarted) -> None:
        self.application.streams[record.run_id] = StreamingQuery(*record[1:], started=record.time)

    def _stream_progressed(self, record: records.StreamProgressed) -> None:
        if query := self.application.streams.get(record.run_id):
            query.progress.append(record.progress)

    def _stream_ended(self, record: records.StreamEnded) -> None:
        if query := self.application.streams.get(record.run_id):
            _end(query, record.time, record.error)
        _forget(self.application.streams, _RETAINED_STREAMS, _has_ended)


def _end(work: Job | SqlExecution | StreamingQuery, time: float, error: str | None) -> None:
    work.ended, work.error = time, error or ""
    work.status = "SUCCEEDED" if error is None else "FAILED"


def _has_ended(thing: Job | Executor | SqlExecution | StreamingQuery) -> bool:
    return thing.ended is not None


def _forget(known: dict[K, V], limit: int, may_go: Callable[[V], bool]) -> list[V]:
    """Remove the oldest entries that may go until `limit` are left, and return them."""
    if len(known) <= limit:
        return []
    keys = list(islice((key for key in known if may_go(known[key])), len(known) - limit))
    return [known.pop(key) for key in keys]


def _remove_block(rdd: CachedRdd, partition: int, executor: str) -> None:
    copies = rdd.blocks.get(partition, {})
    if copies.pop(executor, None) and not copies:
        del rdd.blocks[partition]
        rdd.lost.add(partition)
