"""Turns the scheduler's events and commands into records, on the driver's loop.

It is on the path of every task, so it only copies numbers and texts. All the rest waits.
"""

from collections.abc import Callable
from operator import attrgetter
from time import time
from typing import Any

from ..actors.driver import Driver
from ..scheduler import commands, events, graph
from ..scheduler.outcomes import BlockUnreadable, Failed, FetchFailed, Outcome, Succeeded
from . import records
from .stage_graph import graph_of

_NO_TRAFFIC = (0, 0, 0, 0, 0)
_NO_METRICS = (0, 0, 0, 0, 0, 0, 0, 0)
_NOT_NEEDED = "It was stopped, or its output was no longer needed."


class Recorder:
    """An observer of one driver. It sees an event after the scheduler has applied it."""

    def __init__(self, driver: Driver, emit: Callable[[records.Record], None]) -> None:
        self._driver = driver
        self._scheduler = driver.scheduler
        self._emit = emit
        self._described: set[int] = set()
        self._hosts: dict[str, str] = {}
        self._draining: set[str] = set()
        # Why executors have just been lost, for the ends of their tasks, which follow at once.
        self._losses: dict[str, str] = {}
        self._handlers: dict[type, Callable[[Any], None]] = {
            commands.LaunchTask: self._task_launched,
            commands.TaskFinished: self._task_finished,
            commands.StageStarted: self._stage_started,
            commands.StageFinished: self._stage_finished,
            commands.JobSucceeded: self._job_succeeded,
            commands.JobFailed: self._job_failed,
            commands.DropBlocks: self._blocks_dropped,
            commands.RetireExecutor: self._executor_retired,
            events.JobSubmitted: self._job_submitted,
            events.ExecutorAdded: self._executor_added,
            events.ExecutorLost: self._executor_lost,
            events.HostLost: self._host_lost,
            events.HostDraining: self._host_draining,
            events.BlockStored: self._block_stored,
            events.BlockOnDisk: self._block_on_disk,
            events.BlockEvicted: self._block_evicted,
            events.CacheReleased: self._cache_released,
        }
        for executor in self._scheduler.tasks.executors.values():
            self._executor_added(events.ExecutorAdded(executor.id, executor.host, executor.cores))

    def observe(self, news: events.Event | commands.Command) -> None:
        """Record an event or a command, if it is one that the model needs."""
        if handler := self._handlers.get(type(news)):
            handler(news)

    def _task_launched(self, task: commands.LaunchTask) -> None:
        task_id, executor, stage, partition, attempt = task[:5]
        self._emit(records.TaskStarted(time(), task_id, stage, partition, attempt, executor))

    def _task_finished(self, task: commands.TaskFinished) -> None:
        task_id, executor, stage, _, outcome, accepted = task
        if accepted and isinstance(outcome, Succeeded):
            written, returned = (0, outcome.size) if outcome.result else (outcome.size, 0)
            metrics: Any = (
                *(outcome.traffic or _NO_TRAFFIC),
                written,
                outcome.spilled_bytes,
                returned,
            )
            status, counted, error = records.SUCCESS, outcome.counted, ""
        else:
            failure = self._losses.get(executor) or _failure_text(outcome)
            status = records.FAILED if failure else records.KILLED
            metrics, counted, error = _NO_METRICS, (), failure or _NOT_NEEDED
        self._emit(records.TaskEnded(time(), task_id, stage, status, metrics, counted, error))

    def _job_submitted(self, event: events.JobSubmitted) -> None:
        job = event.job
        # A job without partitions has ended already.
        stages = [last] if (last := self._scheduler.stages.of_job.get(job.id)) else []
        seen = set(stages)
        for stage in stages:  # The list grows meanwhile.
            stages += [parent for parent in stage.waiting_for if parent not in seen]
            seen.update(stage.waiting_for)
        ids = sorted([stage.id for stage in stages])
        for stage_id in ids:
            if stage_id not in self._described:
                self._describe(stage_id)
        properties = job.properties
        tags, sql_id = properties.get(graph.TAGS_PROPERTY), properties.get(graph.SQL_PROPERTY, "")
        self._emit(
            records.JobStarted(
                time(),
                job.id,
                job.site,
                properties.get(graph.DESCRIPTION_PROPERTY, ""),
                properties.get(graph.GROUP_PROPERTY),
                tuple(tags.split(",")) if tags else (),
                int(sql_id) if sql_id.isdecimal() and len(sql_id) < 19 else None,
                tuple(ids),
            )
        )

    def _job_succeeded(self, end: commands.JobSucceeded) -> None:
        self._emit(records.JobEnded(time(), end.job.id, None))

    def _job_failed(self, end: commands.JobFailed) -> None:
        error = f"{end.reason}: {_failure_text(end.failure)}" if end.failure else end.reason
        self._emit(records.JobEnded(time(), end.job.id, error))

    def _stage_started(self, stage: commands.StageStarted) -> None:
        # What is cached may have changed while it waited.
        if stage.generations or stage.stage not in self._described:
            self._describe(stage.stage)
        self._emit(
            records.StageStarted(time(), stage.stage, stage.attempt, stage.job.id, stage.task_count)
        )

    def _stage_finished(self, stage: commands.StageFinished) -> None:
        self._described.discard(stage.stage)
        self._emit(records.StageEnded(time(), stage.stage, stage.complete))

    def _describe(self, stage_id: int) -> None:
        stages, now = self._scheduler.stages, time()
        stage = stages.active.get(stage_id)
        if stage is None:  # The same event has started it and withdrawn it.
            return
        self._described.add(stage_id)
        root = stage.task.dataset
        datasets = sorted(graph.pipelined(root), key=attrgetter("id"))
        parents = set()
        for dataset in datasets:
            for shuffle in dataset.shuffles:
                if outputs := stages.shuffles.get(shuffle.id):
                    parents.add(outputs.stage_id)
            if cache := dataset.cache:
                rdd_id, site = dataset.rdds[-1]
                name, count = str(dataset.name or site), dataset.partition_count
                self._emit(
                    records.CacheDescribed(now, cache.id, rdd_id, name, str(cache.level), count)
                )
        if stage.outputs:
            site, count = stage.task.site, root.partition_count
        else:
            site, count = stage.job.site, len(stage.missing) + len(stage.results)
        rdds = graph_of(datasets, self._scheduler)
        self._emit(records.StageDescribed(now, stage_id, site, count, tuple(sorted(parents)), rdds))

    def _executor_added(self, event: events.ExecutorAdded) -> None:
        executor, host, cores = event
        link = self._driver.links.executors[executor]
        self._hosts[executor] = host
        self._losses.pop(executor, None)
        address = str(link.peer.address)
        self._emit(
            records.ExecutorStarted(
                time(), executor, address, host, cores, link.memory_bytes, link.storage_bytes
            )
        )

    def _executor_lost(self, event: events.ExecutorLost) -> None:
        self._executors_gone([event.executor], event.reason)

    def _host_draining(self, event: events.HostDraining) -> None:
        self._draining.add(event.host)

    def _host_lost(self, event: events.HostLost) -> None:
        gone = [executor for executor, host in self._hosts.items() if host == event.host]
        self._executors_gone(gone, f"its worker was lost ({event.reason})")
        self._draining.discard(event.host)

    def _executors_gone(self, executors: list[str], reason: str) -> None:
        self._losses.clear()
        for executor in executors:
            if (host := self._hosts.pop(executor, None)) is None:
                continue
            if host in self._draining:
                self._emit(records.ExecutorEnded(time(), executor, "its worker has stopped", False))
            else:
                self._losses[executor] = f"Executor {executor} was lost while it ran: {reason}"
                self._emit(records.ExecutorEnded(time(), executor, reason, True))

    def _executor_retired(self, command: commands.RetireExecutor) -> None:
        del self._hosts[command.executor]
        self._emit(records.ExecutorEnded(time(), command.executor, "it was idle", False))

    def _block_stored(self, event: events.BlockStored) -> None:
        cache_id, _, partition = event.block
        if self._is_held(event):
            self._emit(records.BlockStored(time(), cache_id, partition, event.executor, event.size))

    def _block_on_disk(self, event: events.BlockOnDisk) -> None:
        cache_id, _, partition = event.block
        if self._is_held(event):
            self._emit(records.BlockOnDisk(time(), cache_id, partition, event.executor))

    def _is_held(self, event: events.BlockStored | events.BlockOnDisk) -> bool:
        return event.block in self._scheduler.blocks.held_by(event.executor)

    def _block_evicted(self, event: events.BlockEvicted) -> None:
        self._blocks_dropped(commands.DropBlocks(event.executor, (event.block,)))

    def _blocks_dropped(self, command: commands.DropBlocks) -> None:
        blocks, executor = self._scheduler.blocks, command.executor
        for cache_id, _, partition in command.blocks:
            # What goes may be a stale version of a block that stays.
            if not blocks.holds(executor, cache_id, partition):
                self._emit(records.BlockRemoved(time(), cache_id, partition, executor))

    def _cache_released(self, event: events.CacheReleased) -> None:
        self._emit(records.CacheReleased(time(), event.cache_id))


def _failure_text(outcome: Outcome) -> str:
    """Why a task failed, with the cause on the first line. Empty if it did not fail."""
    match outcome:
        case Failed(summary, frames):
            places = [f'  File "{file}", line {line}, in {name}' for file, line, name in frames]
            return "\n".join([summary, *places])
        case FetchFailed():
            return f"Its input was lost: {outcome.reason}"
        case BlockUnreadable():
            return f"A cached block on executor {outcome.holder} could not be read."
    return ""
