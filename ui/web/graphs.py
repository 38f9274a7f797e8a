"""Jobs, stages and plans as graphs."""

import textwrap

from ..model import Application, Job, PlanNode, Rdd, SqlExecution, Stage
from .layout import LINE_CHARACTERS, Node, Picture, clipped, lay_out
from .rendering import counted, duration, short_site, state

# Of a longer job, the picture has the last stages.
MAX_STAGES = 200
_RDD_LINES = 4
_DETAIL_LINES = 3
_TOOLTIP_CHARACTERS = 1000
_TITLE_CHARACTERS = 26


def status_in(job: Job, stage: Stage) -> str:
    """A stage that one job ran is skipped by the next."""
    return "SKIPPED" if stage.id in job.skipped else stage.status


def job_graph(app: Application, job: Job, base: str) -> Picture:
    """A box for each stage, which links to its page, and an arrow for each shuffle."""
    stages = app.stages_of(job)[-MAX_STAGES:]
    return lay_out([_stage_node(job, stage, base) for stage in stages], sideways=True)


def _stage_node(job: Job, stage: Stage, base: str) -> Node:
    status = status_in(job, stage)
    word, tone = state(status)
    sites, alert = [_rdd_line(rdd) for rdd in stage.rdds], None
    if len(sites) > _RDD_LINES:
        sites[1 : 2 - _RDD_LINES] = [f"… {len(sites) - _RDD_LINES + 1} more"]
    summary = counted(stage.task_count, "task")
    if status != "SKIPPED":
        if stage.started and stage.ended:
            summary += f", {duration(stage.ended - stage.started)}"
        setbacks = {"failed": stage.failed, "recomputed": stage.recomputed}
        if any(setbacks.values()):
            alert = clipped(", ".join(f"{n:,} {name}" for name, n in setbacks.items() if n))
            sites.append(alert)
            tone = "warn" if tone == "good" else tone
    return Node(
        stage.id,
        stage.parents,
        f"Stage {stage.id}",
        word,
        [clipped(line) for line in (summary, *sites)],
        f"{stage.name}\n{stage.source_line}",
        tone,
        f"{base}/stages/{stage.id}",
        stage.done / max(stage.task_count, 1) if status == "ACTIVE" else None,
        alert,
    )


def _rdd_line(rdd: Rdd) -> str:
    site, cached = short_site(rdd.site), "" if rdd.cache_id is None else " (cached)"
    if len(site + cached) > LINE_CHARACTERS:
        site = f"{site.partition(' at ')[0]}, line {site.rpartition(':')[2]}"
    return site + cached


def stage_graph(app: Application, stage: Stage, base: str) -> Picture:
    """A box for each RDD of a stage, and for each stage that it reads."""
    # Stages and RDDs are numbered apart, so here a stage has a negative id.
    nodes = [
        Node(~each, (), f"Stage {each}", "Shuffle", tone="quiet", link=f"{base}/stages/{each}")
        for each in sorted({each for rdd in stage.rdds for each in rdd.reads_stages})
    ]
    for rdd in stage.rdds:
        operation, _, place = short_site(rdd.site).partition(" at ")
        is_cached = rdd.cache_id in app.cached
        nodes.append(
            Node(
                rdd.id,
                (*rdd.parents, *(~each for each in rdd.reads_stages)),
                clipped(operation, 18 if is_cached else _TITLE_CHARACTERS),
                "Cached" if is_cached else "",
                [clipped(place), counted(rdd.partitions, "partition")],
                rdd.site,
                "good" if is_cached else "plain" if rdd.computed else "quiet",
                f"{base}/storage/{rdd.cache_id}" if is_cached else "",
            )
        )
    return lay_out(nodes, sideways=True)


def plan_graph(query: SqlExecution) -> Picture:
    """A box for each operator, with the rows that it gave."""
    return lay_out([_operator_node(node, query.rows.get(node.id)) for node in query.plan])


def _operator_node(node: PlanNode, rows: int | None) -> Node:
    detail = clipped(node.detail, _TOOLTIP_CHARACTERS)
    note = "" if rows is None else counted(rows, "row")
    lines = textwrap.wrap(detail, LINE_CHARACTERS, max_lines=_DETAIL_LINES, placeholder="…")
    if note and len(node.name) + len(note) > _TITLE_CHARACTERS:
        lines, note = [note, *lines], ""
    tone = "running" if "Exchange" in node.name else "plain"
    title = clipped(node.name, _TITLE_CHARACTERS)
    return Node(node.id, node.children, title, note, lines, detail, tone, f"#operator-{node.id}")
