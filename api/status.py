"""The progress of jobs and stages, as the model behind the UI has it."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ..ui.model import Application
    from .engine.session import Session


class SparkJobInfo(NamedTuple):
    jobId: int
    stageIds: list[int]
    status: str


class SparkStageInfo(NamedTuple):
    stageId: int
    currentAttemptId: int
    name: str
    numTasks: int
    numActiveTasks: int
    numCompletedTasks: int
    numFailedTasks: int


class SparkExecutorInfo(NamedTuple):
    host: str
    port: int
    cacheSize: int
    numRunningTasks: int
    usedOnHeapStorageMemory: int
    usedOffHeapStorageMemory: int
    totalOnHeapStorageMemory: int
    totalOffHeapStorageMemory: int


class StatusTracker:
    """Made by `SparkContext.statusTracker`. It remembers as much as `spark.ui.retained*` say."""

    def __init__(self, session: "Session") -> None:
        self._session = session

    def getJobIdsForGroup(self, jobGroup: str | None = None) -> list[int]:
        """The known jobs of a group, newest first; without a group, those that have none."""
        with self._reading() as app:
            return [job.id for job in reversed(app.jobs.values()) if job.group == jobGroup]

    def getActiveJobsIds(self) -> list[int]:
        """The jobs that are running."""
        with self._reading() as app:
            return sorted(job.id for job in app.jobs.values() if job.status == "RUNNING")

    def getActiveStageIds(self) -> list[int]:
        """The stages that are running, not waiting for another."""
        with self._reading() as app:
            return sorted(stage.id for stage in app.stages.values() if stage.status == "ACTIVE")

    def getJobInfo(self, jobId: int) -> SparkJobInfo | None:
        """A job's status and its stages, skipped ones included, or None if it is not known."""
        with self._reading() as app:
            job = app.jobs.get(jobId)
            return SparkJobInfo(jobId, list(job.stage_ids), job.status) if job else None

    def getStageInfo(self, stageId: int) -> SparkStageInfo | None:
        """The task counts of a stage, or None if it is not known."""
        with self._reading() as app:
            stage = app.stages.get(stageId)
            if stage is None:
                return None
            attempt = stage.attempts[-1].number if stage.attempts else 0
            counts = len(stage.tasks.running), stage.succeeded, stage.failed
            return SparkStageInfo(stageId, attempt, stage.name, stage.task_count, *counts)

    def getExecutorInfos(self) -> list[SparkExecutorInfo]:
        """Each executor's address, its running tasks and the size of its cached blocks."""
        infos = []
        with self._reading() as app:
            for executor in app.executors.values():
                if executor.ended is None:
                    host, _, port = executor.address.rpartition(":")
                    in_memory = app.cached_bytes(executor.id, on_disk=False)
                    cached = in_memory + app.cached_bytes(executor.id, on_disk=True)
                    memory = in_memory, 0, executor.storage_bytes, 0
                    infos.append(
                        SparkExecutorInfo(
                            host.strip("[]"), int(port), cached, executor.running, *memory
                        )
                    )
        return infos

    def _reading(self) -> "AbstractContextManager[Application]":
        # What this thread has told the driver, such as an `unpersist`, must show.
        self._session.driver.ask(lambda _: None)
        return self._session.monitor.reading()
