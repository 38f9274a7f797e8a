"""Says in plain words what is slow or went wrong. Small jobs are given no advice."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..configs.units import MIB, format_size
from .model import Application, Finding, Job, Rdd, Stage
from .task_table import Task, TaskStatus

# Below these, nothing that a user could change would be felt.
_MIN_SKEWED_ROWS = 50_000
_MIN_STRAGGLER_S = 5.0
_MIN_SPILLED_BYTES = 16 * MIB
_MIN_REPEATED_S = 2.0
# A task stands out if it has this many times the average of the others.
_OUTLIER_FACTOR = 5
_MIN_REPEATS = 3


def of_application(app: Application) -> list[Finding]:
    """All the findings."""
    stages = list(app.stages.values())
    return [*_lost_executors(app, app.started, None), *_of_stages(app, stages)]


def of_job(app: Application, job: Job) -> list[Finding]:
    """The findings about the stages that a job ran, and the executors lost meanwhile."""
    stages = [stage for stage in app.stages_of(job) if stage.id not in job.skipped]
    return [*_lost_executors(app, job.started, job.ended), *_of_stages(app, stages)]


def of_stage(app: Application, stage: Stage) -> list[Finding]:
    """The findings about one stage."""
    return list(_of_stages(app, [stage]))


def _of_stages(app: Application, stages: list[Stage]) -> Iterator[Finding]:
    for stage in stages:
        yield from _setbacks(stage)
        if finding := _skew(stage) or _straggler(stage):
            yield finding
        if stage.metrics.spilled_bytes >= _MIN_SPILLED_BYTES:
            text = f"This stage spilled {format_size(stage.metrics.spilled_bytes)} to disk."
            advice = "Use more partitions, or raise spark.executor.memory."
            yield Finding("spill", text, advice, stage.id)
    yield from _repeated(app, {stage.id for stage in stages})


def _setbacks(stage: Stage) -> Iterator[Finding]:
    if stage.failed:
        text, task_id = f"{_counted(stage.failed, 'task attempt')} failed.", None
        for task in stage.tasks.at(stage.tasks.select(status=TaskStatus.FAILED)[-1:]):
            cause = task.error.partition("\n")[0]
            text, task_id = f"{text[:-1]}: {cause}", task.id
        yield Finding("failures", text, "", stage.id, task_id)
    if stage.recomputed:
        text = f"This stage recomputed {_counted(stage.recomputed, 'task')} whose output was lost."
        yield Finding("recomputed", text, "", stage.id)


def _skew(stage: Stage) -> Finding | None:
    metrics = stage.metrics
    shuffled = metrics.shuffle_read_rows >= metrics.input_rows
    column = "shuffle_read_rows" if shuffled else "input_rows"
    if getattr(metrics, column) < _MIN_SKEWED_ROWS or not (found := _outlier(stage, column)):
        return None
    task, share = found
    rows = getattr(task.metrics, column)
    if rows < _MIN_SKEWED_ROWS:
        return None
    text = f"One task has {share:.0%} of this stage's rows: {rows:,} in partition {task.partition}."
    advice = (
        "A few keys hold most of the rows. Filter them out, salt them, or broadcast the small "
        "side of the join."
        if shuffled
        else "The input is split unevenly. Use files that can be split, or repartition()."
    )
    return Finding("skew", text, advice, stage.id, task.id)


def _straggler(stage: Stage) -> Finding | None:
    found = _outlier(stage, "duration") if stage.task_seconds >= _MIN_STRAGGLER_S else None
    if found is None or found[0].duration < _MIN_STRAGGLER_S:
        return None
    task, share = found
    text = f"One task took {task.duration:.1f} s, which is {share:.0%} of this stage's task time."
    advice = f"Look at partition {task.partition}, and at executor {task.executor}."
    return Finding("straggler", text, advice, stage.id, task.id, task.executor)


def _outlier(stage: Stage, column: str) -> tuple[Task, float] | None:
    """The task that has far more of something than the others, and its share of all of it."""
    if stage.status != "COMPLETE" or stage.tasks.dropped:
        return None
    tasks = stage.tasks
    # A partition that was computed twice counts once.
    values = dict(zip(tasks.successful("partition"), tasks.successful(column), strict=True))
    if len(values) < 2:
        return None
    most, total = max(values.values()), sum(values.values())
    # Where many partitions are empty and many are not, no one task is to blame.
    if most * 10 <= total or most <= _OUTLIER_FACTOR * (total - most) / (len(values) - 1):
        return None
    position = tasks.select(status=TaskStatus.SUCCESS, order=column)[-1]
    return tasks.at([position])[0], most / total


def _repeated(app: Application, stage_ids: set[int]) -> Iterator[Finding]:
    """RDDs that several stages computed in full. Of a chain, the last is the one to cache."""
    users: defaultdict[int, list[Stage]] = defaultdict(list)
    rdds: dict[int, Rdd] = {}
    for stage in app.stages.values():
        # take() computes only a part.
        if stage.status == "COMPLETE" and stage.task_count == stage.rdds[-1].partitions:
            for rdd in stage.rdds:
                if rdd.computed:
                    users[rdd.id].append(stage)
                    rdds[rdd.id] = rdd
    covered = {
        parent
        for rdd in rdds.values()
        for parent in rdd.parents
        if len(users[parent]) == len(users[rdd.id])
    }
    for rdd in rdds.values():
        stages = users[rdd.id]
        if len(stages) < _MIN_REPEATS or rdd.id in covered or not _is_worth_caching(rdd, stages):
            continue
        if shown := [stage.id for stage in stages if stage.id in stage_ids]:
            text = f"The RDD from {rdd.site} was computed {len(stages)} times"
            if rdd.cache_id is None:
                yield Finding("repeated", f"{text}: cache it.", "", shown[-1])
            else:
                advice = "Persist it with MEMORY_AND_DISK, or raise spark.executor.memory."
                yield Finding("repeated", f"{text}, as its cache lost parts.", advice, shown[-1])


def _is_worth_caching(rdd: Rdd, stages: Iterable[Stage]) -> bool:
    if not rdd.parents and rdd.site.startswith(("parallelize ", "range ")):
        return False
    # It can have taken no longer than the quickest stage that computed it.
    seconds = [stage.task_seconds for stage in stages]
    return min(seconds) * (len(seconds) - 1) >= _MIN_REPEATED_S


def _lost_executors(app: Application, start: float, end: float | None) -> Iterator[Finding]:
    for executor in app.executors.values():
        when = executor.ended
        if executor.lost and when and start <= when and (end is None or when <= end):
            text = f"Executor {executor.id} was lost: {executor.end_reason}."
            yield Finding("lost", text, executor_id=executor.id)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
