"""What each page of an application shows. The model stands still while one is made."""

import heapq
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Protocol

from aiohttp import web

from .. import findings
from ..model import Application, Finding, Stage
from ..task_table import COLUMNS, Metrics, TaskStatus
from . import graphs
from .charts import charts, input_rates
from .listing import PAGE_ROWS, Listing
from .rendering import page
from .timeline import timeline
from .views import NUMBER, count, found, one_of, parameter

_SHOWN_FAILURES = 10
_TASK_FILTERS: dict[str, dict[str, Any]] = {
    "all": {},
    "running": {"status": TaskStatus.RUNNING},
    "failed": {"status": TaskStatus.FAILED},
    "killed": {"status": TaskStatus.KILLED},
    "recomputed": {"recomputes": True},
}


class _Timed(Protocol):
    @property
    def started(self) -> float | None: ...

    @property
    def ended(self) -> float | None: ...


@dataclass(frozen=True)
class Visit:
    """A request for something of one application."""

    request: web.Request
    app: Application
    # What the paths of its pages start with: nothing, except on a history server.
    base: str

    @property
    def now(self) -> float:
        """A log may be that of a driver that was killed, so its time ends at its last record."""
        return self.app.ended or (self.app.updated if self.base else time.time())

    def number(self, name: str = "id") -> int:
        """A number in the path."""
        return int(self.request.match_info[name])

    def elapsed(self, thing: _Timed) -> float:
        """How long something took, or has taken so far."""
        return 0.0 if thing.started is None else (thing.ended or self.now) - thing.started

    def evidence(self, finding: Finding) -> str:
        """The link to what shows a finding to be true."""
        if finding.stage_id is None:
            return f"{self.base}/executors#executor-{finding.executor_id}"
        metrics = self.app.stages[finding.stage_id].metrics
        rows = max("shuffle_read_rows", "input_rows", key=lambda name: getattr(metrics, name))
        place = {
            "skew": f"?sort={rows}&task={finding.task_id}#tasks",
            "straggler": f"?sort=duration&task={finding.task_id}#tasks",
            "spill": "?sort=spilled_bytes#tasks",
            "repeated": "#rdds",
            "failures": "#failures",
            "recomputed": "?show=recomputed#tasks",
        }
        return f"{self.base}/stages/{finding.stage_id}{place.get(finding.kind, '')}"

    def page(self, template: str, /, **values: Any) -> web.Response:
        """One of the application's pages."""
        return page(f"{template}.html", visit=self, app=self.app, base=self.base, **values)

    def listed(self, items: Mapping[Any, Any], **keys: Callable[[Any], Any]) -> dict[str, object]:
        """A page of things that have an id, a status and a duration, newest first."""
        keys = {
            "id": attrgetter("id"),
            "status": attrgetter("status"),
            "duration": self.elapsed,
            **keys,
        }
        listing = Listing(self.request, keys)
        return {"listing": listing, "rows": listing.arrange(items.values(), keys)}


def _jobs(visit: Visit) -> web.Response:
    app = visit.app
    listed = visit.listed(app.jobs, tasks=lambda job: app.progress_of(job)[1])
    return visit.page("jobs", findings=findings.of_application(app), **listed)


def _job(visit: Visit) -> web.Response:
    app = visit.app
    job = found(app.jobs, visit.number(), "job")
    return visit.page(
        "job",
        job=job,
        findings=findings.of_job(app, job),
        graph=graphs.job_graph(app, job, visit.base),
        **_listed_stages(visit, {stage.id: stage for stage in app.stages_of(job)}),
    )


def _stages(visit: Visit) -> web.Response:
    return visit.page("stages", **_listed_stages(visit, visit.app.stages))


def _listed_stages(visit: Visit, stages: Mapping[int, Stage]) -> dict[str, object]:
    sizes = {name: attrgetter(f"metrics.{name}") for name in Metrics._fields}
    return visit.listed(stages, tasks=attrgetter("task_count"), **sizes)


def _stage(visit: Visit) -> web.Response:
    app, request = visit.app, visit.request
    stage = found(app.stages, visit.number(), "stage")
    tasks = stage.tasks
    listing = Listing(request, COLUMNS, descending=False)
    show = parameter(request, "show", one_of(_TASK_FILTERS), "all")
    executor = request.query.get("executor")
    positions = tasks.select(
        order=listing.sort, descending=listing.descending, executor=executor, **_TASK_FILTERS[show]
    )
    chosen, ids = count(request, "task", -1), tasks.column("id")
    if chosen in ids and (position := ids.index(chosen)) in positions:
        listing.page = positions.index(position) // PAGE_ROWS + 1
    failures = tasks.select(status=TaskStatus.FAILED) if stage.failed else []
    measured = ["duration", *(name for name in Metrics._fields if getattr(stage.metrics, name))]
    return visit.page(
        "stage",
        stage=stage,
        findings=findings.of_stage(app, stage),
        failures=tasks.at(heapq.nlargest(_SHOWN_FAILURES, failures)),
        timeline=timeline(tasks, visit.now),
        percentiles={name: values for name in measured if (values := tasks.percentiles(name))},
        graph=graphs.stage_graph(app, stage, visit.base),
        listing=listing,
        rows=tasks.at(listing.cut(positions)),
        show=show,
        executor=executor,
        chosen=chosen,
    )


def _cached_rdd(visit: Visit) -> web.Response:
    rdd = found(visit.app.cached, visit.number(), "cached RDD")
    keys: dict[str, Callable[[Any], Any]] = {
        "partition": lambda row: row[0],
        "executor": lambda row: row[1],
        "size": lambda row: row[2].size,
    }
    listing = Listing(visit.request, keys, descending=False)
    copies = ((n, *copy) for n, holders in rdd.blocks.items() for copy in holders.items())
    return visit.page("cached_rdd", rdd=rdd, listing=listing, rows=listing.arrange(copies, keys))


def _query(visit: Visit) -> web.Response:
    app = visit.app
    query = found(app.sql, visit.number(), "query")
    jobs = {each: app.jobs[each] for each in query.job_ids if each in app.jobs}
    advice = dict.fromkeys(each for job in jobs.values() for each in findings.of_job(app, job))
    return visit.page(
        "query",
        query=query,
        findings=list(advice),
        graph=graphs.plan_graph(query),
        **visit.listed(jobs, tasks=lambda job: app.progress_of(job)[1]),
    )


def _stream(visit: Visit) -> web.Response:
    query = found(visit.app.streams, visit.request.match_info["id"], "streaming query")
    return visit.page("stream", query=query, charts=charts(query), rates=input_rates(query))


PAGES: dict[str, Callable[[Visit], web.Response]] = {
    "": _jobs,
    "/jobs": _jobs,
    f"/jobs/{{id:{NUMBER}}}": _job,
    "/stages": _stages,
    f"/stages/{{id:{NUMBER}}}": _stage,
    "/storage": lambda visit: visit.page("storage"),
    f"/storage/{{id:{NUMBER}}}": _cached_rdd,
    "/executors": lambda visit: visit.page("executors"),
    "/environment": lambda visit: visit.page("environment"),
    "/sql": lambda visit: visit.page("queries", **visit.listed(visit.app.sql)),
    f"/sql/{{id:{NUMBER}}}": _query,
    "/streaming": lambda visit: visit.page("streams", input_rates=input_rates),
    "/streaming/{id}": _stream,
}
