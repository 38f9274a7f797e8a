"""Metrics for Prometheus. Those of executors have the names that Spark gives them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import get_args

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.registry import Collector

from ...actors.cluster_state import ClusterState
from ..model import Application, JobStatus, StageStatus
from . import spark_json
from .charts import input_rates

# What follows `metrics_executor_`. It starts with the name of a field of the executor's JSON.
_OF_EXECUTORS = {
    "rddBlocks": "Cached partitions.",
    "memoryUsed_bytes": "Cached partitions in memory.",
    "diskUsed_bytes": "Cached partitions on disk.",
    "maxMemory_bytes": "Memory that cached partitions may take.",
    "totalCores": "Cores.",
    "activeTasks": "Running tasks.",
    "failedTasks_total": "Task attempts that failed.",
    "completedTasks_total": "Task attempts that succeeded.",
    "totalTasks_total": "Task attempts that started.",
    "totalDuration_seconds_total": "The time of task attempts that ended.",
    "totalInputBytes_bytes_total": "Input that was read.",
    "totalShuffleRead_bytes_total": "Shuffle data that was read.",
    "totalShuffleWrite_bytes_total": "Shuffle data that was written.",
}


class _Metrics(Collector):
    def __init__(self, **common_labels: str) -> None:
        self._common_labels = common_labels
        self._families: dict[str, Metric] = {}

    def add(self, name: str, meaning: str, value: float, **labels: str) -> None:
        if name not in self._families:
            kind = "counter" if name.endswith("_total") else "gauge"
            self._families[name] = Metric(name.removesuffix("_total"), meaning, kind)
        self._families[name].add_sample(name, self._common_labels | labels, value)

    def count(self, name: str, meaning: str, known: Iterable[str], statuses: Iterable[str]) -> None:
        counts: Mapping[str, int] = dict.fromkeys(known, 0) | Counter(statuses)
        for status, count in counts.items():
            self.add(name, meaning, count, status=status.lower())

    def collect(self) -> Iterable[Metric]:
        return self._families.values()

    def response(self) -> web.Response:
        headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(body=generate_latest(self), headers=headers)


def of_application(app: Application) -> web.Response:
    """Its jobs, stages, executors and streaming queries."""
    metrics = _Metrics(application_id=app.id, application_name=app.name)
    jobs, stages = ([each.status for each in kept.values()] for kept in (app.jobs, app.stages))
    metrics.count("minispark_jobs", "Jobs that are remembered.", get_args(JobStatus), jobs)
    metrics.count("minispark_stages", "Stages that are remembered.", get_args(StageStatus), stages)
    for executor in app.executors.values():
        if executor.ended:
            continue
        fields = spark_json.executor(app, executor) | {"totalDuration": executor.task_seconds}
        for name, meaning in _OF_EXECUTORS.items():
            value = fields[name.partition("_")[0]]
            metrics.add(f"metrics_executor_{name}", meaning, value, executor_id=executor.id)
        name, spilled = "minispark_executor_spilled_bytes_total", executor.metrics.spilled_bytes
        metrics.add(name, "What tasks spilled to disk.", spilled, executor_id=executor.id)
    for query in app.streams.values():
        if query.ended or not query.progress:
            continue
        batch = query.progress[-1]
        for name, meaning, value in (
            ("input_rows_per_second", "The rate of input.", input_rates(query).get(batch.batch_id)),
            ("batch_seconds", "The time of the last batch.", batch.duration),
            ("state_rows", "Rows of state.", batch.state_rows),
            ("state_bytes", "The size of the state.", batch.state_bytes),
            ("watermark_seconds", "The watermark, since 1970.", batch.watermark),
        ):
            if value is not None:
                metrics.add(
                    f"minispark_stream_{name}", meaning, value, query=query.name or query.id
                )
    return metrics.response()


def of_cluster(cluster: ClusterState) -> web.Response:
    """Its workers, applications and drivers."""
    metrics = _Metrics()
    metrics.add("minispark_workers", "Registered workers.", len(cluster.workers))
    for worker in cluster.workers:
        for name, meaning, value in (
            ("cores", "Cores on offer.", worker.cores),
            ("used_cores", "Cores given to executors and drivers.", worker.cores_used),
            ("memory_bytes", "Memory on offer.", worker.memory),
            ("used_memory_bytes", "Memory given to executors and drivers.", worker.memory_used),
        ):
            metrics.add(f"minispark_worker_{name}", meaning, value, worker_id=worker.id)
    metrics.count(
        "minispark_applications",
        "Applications that are remembered.",
        ("WAITING", "RUNNING", "FINISHED"),
        (app.state for app in cluster.applications),
    )
    states = (driver.state for driver in cluster.drivers)
    metrics.count("minispark_drivers", "Drivers of cluster mode.", ("RUNNING", "FAILED"), states)
    return metrics.response()
