"""The paths and parameters of Spark's REST API, under `/api/v1/applications/{app}`."""

import math
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime
from typing import TypeVar, get_args

from aiohttp import web

from ...configs.units import boolean, comma_list, number
from ...version import SPARK_VERSION
from ..model import Application, JobStatus, Stage, StageAttempt, StageStatus
from ..task_table import TaskStatus
from . import spark_json
from .app_pages import Visit
from .spark_json import Json
from .views import NUMBER, as_json, count, found, one_of, parameter

T = TypeVar("T")

_PAGE_LENGTH = 20
_QUANTILES = [0.05, 0.25, 0.5, 0.75, 0.95]
# A column, and whether the largest comes first.
_TASK_ORDERS = {
    "ID": ("id", False),
    "runtime": ("duration", False),
    "-runtime": ("duration", True),
    "INCREASING_RUNTIME": ("duration", False),
    "DECREASING_RUNTIME": ("duration", True),
}


def version(_: web.Request) -> web.Response:
    """The answer at `/api/v1/version`."""
    return as_json({"spark": SPARK_VERSION})


def described(app: Application, now: float) -> Json:
    """The application itself."""
    return spark_json.application(app.id, app.name, app.user, app.started, app.ended, now)


def chosen_applications(request: web.Request, applications: list[Json]) -> list[Json]:
    """Those that the parameters of `/api/v1/applications` ask for."""
    statuses = _statuses(request, ("completed", "running"))
    earliest, latest, first_end, last_end = (
        parameter(request, name, _epoch_ms, math.inf if name.startswith("max") else -math.inf)
        for name in ("minDate", "maxDate", "minEndDate", "maxEndDate")
    )

    def is_chosen(attempt: Json) -> bool:
        end = attempt["endTimeEpoch"] if attempt["completed"] else math.inf
        return (
            ("completed" if attempt["completed"] else "running") in statuses
            and earliest <= attempt["startTimeEpoch"] <= latest
            and first_end <= end <= last_end
        )

    chosen = [each for each in applications if is_chosen(each["attempts"][0])]
    return chosen[: count(request, "limit", len(chosen))]


def _epoch_ms(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text.removesuffix("GMT"))
    except ValueError:
        raise ValueError("a time such as 2025-02-10 or 2025-02-03T16:42:40.000GMT") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000


def _statuses(request: web.Request, known: Collection[str]) -> Collection[str]:
    try:
        return [*map(one_of(known), request.query.getall("status", ()))] or known
    except ValueError as expected:
        raise web.HTTPBadRequest(text=f"The parameter status must be {expected}.") from None


def _window(request: web.Request, items: Sequence[T]) -> Sequence[T]:
    return items[count(request, "offset", 0) :][: count(request, "length", _PAGE_LENGTH)]


def _jobs(visit: Visit) -> list[Json]:
    statuses = _statuses(visit.request, (*get_args(JobStatus), "UNKNOWN"))
    jobs = reversed(visit.app.jobs.values())
    return [spark_json.job(visit.app, job) for job in jobs if job.status in statuses]


def _stages(visit: Visit) -> list[Json]:
    statuses = _statuses(visit.request, get_args(StageStatus))
    return [
        _described_attempt(visit, stage, attempt, details=False)
        for _, stage in sorted(visit.app.stages.items(), reverse=True)
        for attempt in spark_json.attempts_of(stage)
        if attempt.status in statuses
    ]


def _stage(visit: Visit) -> list[Json]:
    stage = found(visit.app.stages, visit.number(), "stage")
    attempts = reversed(spark_json.attempts_of(stage))
    return [_described_attempt(visit, stage, attempt, details=True) for attempt in attempts]


def _attempt(visit: Visit) -> tuple[Stage, StageAttempt]:
    stage = found(visit.app.stages, visit.number(), "stage")
    attempts = {attempt.number: attempt for attempt in spark_json.attempts_of(stage)}
    return stage, found(attempts, visit.number("attempt"), "stage attempt")


def _described_attempt(visit: Visit, stage: Stage, attempt: StageAttempt, *, details: bool) -> Json:
    details = parameter(visit.request, "details", boolean, details)
    answer = spark_json.stage_attempt(stage, attempt, details=details)
    wants_summary = parameter(visit.request, "withSummaries", boolean, False)
    if wants_summary and (summary := _summary(visit, stage, attempt)):
        answer["taskMetricsDistributions"] = summary
    return answer


def _summary(visit: Visit, stage: Stage, attempt: StageAttempt) -> Json | None:
    def parse(text: str) -> list[float]:
        return [*map(number(0, 1), comma_list(text))]

    quantiles = parameter(visit.request, "quantiles", parse, _QUANTILES)
    return spark_json.task_summary(stage.tasks, attempt.number, quantiles)


def _task_summary(visit: Visit) -> Json:
    summary = _summary(visit, *_attempt(visit))
    if summary is None:
        raise web.HTTPNotFound(text="No task of this attempt has succeeded yet.")
    return summary


def _task_list(visit: Visit) -> list[Json]:
    stage, attempt = _attempt(visit)
    request, tasks = visit.request, stage.tasks
    order, descending = _TASK_ORDERS[parameter(request, "sortBy", one_of(_TASK_ORDERS), "ID")]
    wanted = {TaskStatus[name] for name in _statuses(request, TaskStatus.__members__)}
    statuses = tasks.column("status")
    positions = tasks.select(stage_attempt=attempt.number, order=order, descending=descending)
    chosen = _window(request, [at for at in positions if statuses[at] in wanted])
    return [spark_json.task(task) for task in tasks.at(chosen)]


def _executors(visit: Visit) -> list[Json]:
    return [spark_json.executor(visit.app, each) for each in visit.app.executors.values()]


def _cached_rdds(visit: Visit) -> dict[int, Json]:
    stored = (rdd for rdd in visit.app.cached.values() if rdd.blocks)
    return {rdd.rdd_id: spark_json.cached_rdd(rdd) for rdd in stored}


def _query(visit: Visit, query_id: int) -> Json:
    return spark_json.sql_execution(
        visit.app,
        found(visit.app.sql, query_id, "query"),
        visit.now,
        details=parameter(visit.request, "details", boolean, True),
        plan=parameter(visit.request, "planDescription", boolean, True),
    )


def _queries(visit: Visit) -> list[Json]:
    return [_query(visit, each) for each in _window(visit.request, list(visit.app.sql))]


_ID = f"{{id:{NUMBER}}}"
_ATTEMPT = f"/stages/{_ID}/{{attempt:{NUMBER}}}"

PATHS: dict[str, Callable[[Visit], object]] = {
    "": lambda visit: described(visit.app, visit.now),
    "/jobs": _jobs,
    f"/jobs/{_ID}": lambda visit: spark_json.job(
        visit.app, found(visit.app.jobs, visit.number(), "job")
    ),
    "/stages": _stages,
    f"/stages/{_ID}": _stage,
    _ATTEMPT: lambda visit: _described_attempt(visit, *_attempt(visit), details=True),
    f"{_ATTEMPT}/taskList": _task_list,
    f"{_ATTEMPT}/taskSummary": _task_summary,
    "/executors": lambda visit: [each for each in _executors(visit) if each["isActive"]],
    "/allexecutors": _executors,
    "/storage/rdd": lambda visit: list(_cached_rdds(visit).values()),
    f"/storage/rdd/{_ID}": lambda visit: found(_cached_rdds(visit), visit.number(), "cached RDD"),
    "/environment": lambda visit: spark_json.environment(visit.app),
    "/sql": _queries,
    f"/sql/{_ID}": lambda visit: _query(visit, visit.number()),
}
