"""The model under the field names of Spark's REST API. What is not measured is left out."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ...version import SPARK_VERSION
from ..model import Application, CachedRdd, Executor, Job, SqlExecution, Stage, StageAttempt
from ..task_table import Metrics, Task, TaskStatus, TaskTable

Json = dict[str, Any]

_SQL_STATUS = {"SUCCEEDED": "COMPLETED"}


def application(
    app_id: str, name: str, user: str, started: float, ended: float | None, updated: float
) -> Json:
    """An application, which has one attempt."""
    attempt = {
        "startTime": _date(started),
        "endTime": _date(ended or -0.001),
        "lastUpdated": _date(updated),
        "duration": _ms((ended or updated) - started),
        "sparkUser": user,
        "completed": ended is not None,
        "appSparkVersion": SPARK_VERSION,
        "startTimeEpoch": _ms(started),
        "endTimeEpoch": _ms(ended) if ended else -1,
        "lastUpdatedEpoch": _ms(updated),
    }
    return {"id": app_id, "name": name, "attempts": [attempt]}


def job(app: Application, job: Job) -> Json:
    """A job, with counts over its stages."""
    stages = app.stages_of(job)
    ran = [stage for stage in stages if stage.id not in job.skipped]
    statuses = Counter(stage.status for stage in ran)
    return _present(
        jobId=job.id,
        name=job.name,
        description=job.description or None,
        submissionTime=_date(job.started),
        completionTime=_date(job.ended),
        stageIds=job.stage_ids,
        jobGroup=job.group,
        jobTags=job.tags,
        status=job.status,
        numTasks=sum(stage.task_count for stage in stages),
        numActiveTasks=sum(len(stage.tasks.running) for stage in ran),
        numCompletedTasks=sum(stage.succeeded for stage in ran),
        numSkippedTasks=sum(stage.task_count for stage in stages if stage.id in job.skipped),
        numFailedTasks=sum(stage.failed for stage in ran),
        numKilledTasks=sum(stage.killed for stage in ran),
        numCompletedIndices=sum(stage.done for stage in ran),
        numActiveStages=statuses["ACTIVE"],
        numCompletedStages=statuses["COMPLETE"],
        numSkippedStages=len(job.skipped),
        numFailedStages=statuses["FAILED"],
    )


def attempts_of(stage: Stage) -> list[StageAttempt]:
    """Newest first. Spark gives a stage that has not run an attempt too."""
    return stage.attempts[::-1] or [StageAttempt(0, stage.task_count, 0.0, status=stage.status)]


def stage_attempt(stage: Stage, attempt: StageAttempt, *, details: bool) -> Json:
    """One attempt of a stage, and with `details` its tasks."""
    is_only = len(stage.attempts) < 2
    tasks = []
    if details or not is_only:
        tasks = stage.tasks.at(stage.tasks.select(stage_attempt=attempt.number))
    if is_only:
        # The stage's own totals count the tasks that have been forgotten too.
        counts = [len(stage.tasks.running), stage.succeeded, stage.failed, stage.killed]
        done, seconds, metrics = stage.done, stage.task_seconds, stage.metrics
    else:
        counts = [sum(each.status == status for each in tasks) for status in TaskStatus]
        succeeded = [each for each in tasks if each.status == TaskStatus.SUCCESS]
        done = len({each.partition for each in succeeded})
        seconds = sum(each.duration for each in tasks)
        metrics = Metrics(*map(sum, zip(*(each.metrics for each in succeeded), strict=True)))
    return _present(
        status=attempt.status,
        stageId=stage.id,
        attemptId=attempt.number,
        numTasks=attempt.task_count,
        numActiveTasks=counts[TaskStatus.RUNNING],
        numCompleteTasks=counts[TaskStatus.SUCCESS],
        numFailedTasks=counts[TaskStatus.FAILED],
        numKilledTasks=counts[TaskStatus.KILLED],
        numCompletedIndices=done,
        submissionTime=_date(attempt.started or None),
        completionTime=_date(attempt.ended),
        failureReason=attempt.error or None,
        executorRunTime=_ms(seconds),
        resultSize=metrics.result_bytes,
        diskBytesSpilled=metrics.spilled_bytes,
        inputBytes=metrics.input_bytes,
        inputRecords=metrics.input_rows,
        shuffleReadBytes=metrics.shuffle_read_bytes,
        shuffleReadRecords=metrics.shuffle_read_rows,
        shuffleWriteBytes=metrics.shuffle_write_bytes,
        shuffleWriteRecords=metrics.shuffle_write_rows,
        name=stage.name,
        details=stage.source_line,
        rddIds=[rdd.id for rdd in reversed(stage.rdds)],
        tasks={str(each.id): task(each) for each in tasks} if details else None,
    )


def task(task: Task) -> Json:
    """One attempt of a task."""
    metrics = task.metrics
    measured = {
        "executorRunTime": _ms(task.duration),
        "resultSize": metrics.result_bytes,
        "diskBytesSpilled": metrics.spilled_bytes,
        "inputMetrics": {"bytesRead": metrics.input_bytes, "recordsRead": metrics.input_rows},
        "shuffleReadMetrics": {
            "readBytes": metrics.shuffle_read_bytes,
            "recordsRead": metrics.shuffle_read_rows,
        },
        "shuffleWriteMetrics": {
            "bytesWritten": metrics.shuffle_write_bytes,
            "recordsWritten": metrics.shuffle_write_rows,
        },
    }
    has_ended = task.status != TaskStatus.RUNNING
    return _present(
        taskId=task.id,
        index=task.partition,
        attempt=task.attempt,
        partitionId=task.partition,
        launchTime=_date(task.started),
        duration=_ms(task.duration) if has_ended else None,
        executorId=task.executor,
        status=task.status.name,
        errorMessage=task.error or None,
        taskMetrics=measured if has_ended else None,
    )


def task_summary(tasks: TaskTable, attempt: int, quantiles: Sequence[float]) -> Json | None:
    """The quantiles of the tasks that succeeded in an attempt, if any did."""
    positions = tasks.select(status=TaskStatus.SUCCESS, stage_attempt=attempt)
    if not positions:
        return None

    def spread(name: str, unit: int = 1) -> list[float]:
        values = sorted(map(tasks.column(name).__getitem__, positions))
        return [values[min(int(at * len(values)), len(values) - 1)] / unit for at in quantiles]

    durations = spread("duration", 1000)
    return {
        "quantiles": quantiles,
        "duration": durations,
        "executorRunTime": durations,
        "resultSize": spread("result_bytes"),
        "diskBytesSpilled": spread("spilled_bytes"),
        "inputMetrics": {"bytesRead": spread("input_bytes"), "recordsRead": spread("input_rows")},
        "shuffleReadMetrics": {
            "readBytes": spread("shuffle_read_bytes"),
            "readRecords": spread("shuffle_read_rows"),
        },
        "shuffleWriteMetrics": {
            "writeBytes": spread("shuffle_write_bytes"),
            "writeRecords": spread("shuffle_write_rows"),
        },
    }


def executor(app: Application, executor: Executor) -> Json:
    """An executor. As in Spark, its memory is that for cached blocks."""
    holders = (copies for rdd in app.cached.values() for copies in rdd.blocks.values())
    return _present(
        id=executor.id,
        hostPort=executor.address,
        isActive=executor.ended is None,
        rddBlocks=sum(executor.id in copies for copies in holders),
        memoryUsed=app.cached_bytes(executor.id, on_disk=False),
        diskUsed=app.cached_bytes(executor.id, on_disk=True),
        totalCores=executor.cores,
        activeTasks=executor.running,
        failedTasks=executor.failed,
        completedTasks=executor.succeeded,
        totalTasks=executor.running + executor.succeeded + executor.failed + executor.killed,
        totalDuration=_ms(executor.task_seconds),
        totalInputBytes=executor.metrics.input_bytes,
        totalShuffleRead=executor.metrics.shuffle_read_bytes,
        totalShuffleWrite=executor.metrics.shuffle_write_bytes,
        maxMemory=executor.storage_bytes,
        addTime=_date(executor.started),
        removeTime=_date(executor.ended),
        removeReason=executor.end_reason or None,
    )


def cached_rdd(rdd: CachedRdd) -> Json:
    """A cached RDD and its stored partitions."""
    partitions = [
        {
            "blockName": f"rdd_{rdd.rdd_id}_{partition}",
            "storageLevel": rdd.level,
            "memoryUsed": sum(block.size for block in copies.values() if not block.on_disk),
            "diskUsed": sum(block.size for block in copies.values() if block.on_disk),
            "executors": list(copies),
        }
        for partition, copies in sorted(rdd.blocks.items())
    ]
    return {
        "id": rdd.rdd_id,
        "name": rdd.name,
        "numPartitions": rdd.partitions,
        "numCachedPartitions": len(rdd.blocks),
        "storageLevel": rdd.level,
        "memoryUsed": rdd.memory_bytes,
        "diskUsed": rdd.disk_bytes,
        "partitions": partitions,
    }


def environment(app: Application) -> Json:
    """The settings, which the model holds redacted."""
    return {"runtime": app.runtime, "sparkProperties": sorted(app.settings.items())}


def sql_execution(
    app: Application, query: SqlExecution, now: float, *, details: bool, plan: bool
) -> Json:
    """A query, with its graph if `details` and its operators as text if `plan`."""

    def jobs(status: str) -> list[int]:
        return [n for n in query.job_ids if n in app.jobs and app.jobs[n].status == status]

    def metrics(node_id: int) -> list[Json]:
        rows = query.rows.get(node_id)
        return [] if rows is None else [{"name": "number of output rows", "value": f"{rows:,}"}]

    nodes = query.plan if details else ()
    lines = (f"({node.id}) {node.name} {node.detail}".rstrip() for node in query.plan)
    return _present(
        id=query.id,
        status=_SQL_STATUS.get(query.status, query.status),
        description=query.description or query.text or query.site,
        planDescription="\n".join(lines) if plan else "",
        submissionTime=_date(query.started),
        duration=_ms((query.ended or now) - query.started),
        runningJobIds=jobs("RUNNING"),
        successJobIds=jobs("SUCCEEDED"),
        failedJobIds=jobs("FAILED"),
        nodes=[
            {"nodeId": n.id, "nodeName": n.name, "metrics": metrics(n.id), "desc": n.detail}
            for n in nodes
        ],
        edges=[{"fromId": child, "toId": node.id} for node in nodes for child in node.children],
        errorMessage=query.error,
    )


def _present(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _ms(seconds: float) -> int:
    return round(seconds * 1000)


def _date(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    whole, milliseconds = divmod(_ms(seconds), 1000)
    return time.strftime(f"%Y-%m-%dT%H:%M:%S.{milliseconds:03}GMT", time.gmtime(whole))
