"""The progress of jobs and stages, kept from the scheduler's events."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ..scheduler import commands, events
from ..scheduler.outcomes import Failed

if TYPE_CHECKING:
    from ..actors.driver import Driver
    from ..actors.driver_thread import DriverThread

T = TypeVar("T")

GROUP_PROPERTY = "spark.jobGroup.id"
# Older jobs and stages are forgotten.
RETAINED = 1000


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


@dataclass
class _Job:
    group: str | None
    stages: dict[int, None] = field(default_factory=dict)
    status: str = "RUNNING"


@dataclass
class _Stage:
    name: str
    tasks: int
    attempt: int = 0
    completed: int = 0
    failed: int = 0


class StatusTracker:
    """Made by `SparkContext.statusTracker`."""

    def __init__(self, driver: "DriverThread") -> None:
        self._driver = driver
        self._jobs: dict[int, _Job] = {}
        self._stages: dict[int, _Stage] = {}
        driver.observers.append(self._observe)

    def getJobIdsForGroup(self, jobGroup: str | None = None) -> list[int]:
        """The known jobs of a group, newest first; without a group, those that have none."""
        return self._driver.ask(
            lambda _: [i for i, job in reversed(self._jobs.items()) if job.group == jobGroup]
        )

    def getActiveJobsIds(self) -> list[int]:
        """The jobs that are running."""
        return self._driver.ask(lambda driver: sorted(driver.scheduler.stages.of_job))

    def getActiveStageIds(self) -> list[int]:
        """The stages that are running, not waiting for another."""
        return self._driver.ask(
            lambda driver: sorted(
                i for i, stage in driver.scheduler.stages.active.items() if not stage.waiting_for
            )
        )

    def getJobInfo(self, jobId: int) -> SparkJobInfo | None:
        """A job's status and the stages that it has started, or None if it is not known."""

        def describe(_: "Driver") -> SparkJobInfo | None:
            job = self._jobs.get(jobId)
            return SparkJobInfo(jobId, list(job.stages), job.status) if job else None

        return self._driver.ask(describe)

    def getStageInfo(self, stageId: int) -> SparkStageInfo | None:
        """The task counts of a stage, or None if it is not known."""

        def describe(driver: "Driver") -> SparkStageInfo | None:
            stage = self._stages.get(stageId)
            if stage is None:
                return None
            active = sum(
                task.tasks.stage == stageId for task in driver.scheduler.tasks.running.values()
            )
            return SparkStageInfo(
                stageId,
                stage.attempt,
                stage.name,
                stage.tasks,
                active,
                stage.completed,
                stage.failed,
            )

        return self._driver.ask(describe)

    def getExecutorInfos(self) -> list[SparkExecutorInfo]:
        """Each executor's address, its running tasks and the size of its cached blocks."""

        def describe(driver: "Driver") -> list[SparkExecutorInfo]:
            infos = []
            for executor_id, link in driver.links.executors.items():
                running = len(driver.scheduler.tasks.executors[executor_id].running)
                cached = sum(driver.scheduler.blocks.held_by(executor_id).values())
                address = link.peer.address
                infos.append(
                    SparkExecutorInfo(
                        address.host,
                        address.port,
                        cached,
                        running,
                        cached,
                        0,
                        link.storage_bytes,
                        0,
                    )
                )
            return infos

        return self._driver.ask(describe)

    def _observe(self, news: events.Event | commands.Command) -> None:
        if isinstance(news, commands.TaskFinished):
            if stage := self._stages.get(news.stage):
                stage.completed += news.accepted
                stage.failed += isinstance(news.outcome, Failed)
        elif isinstance(news, events.JobSubmitted):
            _retain(self._jobs, news.job.id, _Job(news.job.properties.get(GROUP_PROPERTY)))
        elif isinstance(news, commands.StageStarted):
            if news.stage not in self._stages:
                _retain(self._stages, news.stage, _Stage(news.task.site, news.task_count))
            self._stages[news.stage].attempt = news.attempt
            if job := self._jobs.get(news.job.id):
                job.stages[news.stage] = None
        elif isinstance(news, commands.JobSucceeded | commands.JobFailed) and (
            job := self._jobs.get(news.job.id)
        ):
            job.status = "SUCCEEDED" if isinstance(news, commands.JobSucceeded) else "FAILED"


def _retain(known: dict[int, T], key: int, value: T) -> None:
    known[key] = value
    if len(known) > RETAINED:
        del known[next(iter(known))]
