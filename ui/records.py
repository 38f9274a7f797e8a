"""The stream from which the model is made. An event log is the same stream, in a file.

So the names of these types and the order of their fields are a stored format: a change needs a
new `event_log.VERSION`. Each record starts with its time, in seconds since 1970.
"""

from typing import NamedTuple


class Rdd(NamedTuple):
    """A node in the graph of a stage."""

    id: int
    # Such as `map at /jobs/count.py:14`.
    site: str
    partitions: int
    # RDDs of the same stage.
    parents: tuple[int, ...] = ()
    # The stages whose shuffle output it reads.
    reads_stages: tuple[int, ...] = ()
    # A key of `Application.cached`, if it is persisted.
    cache_id: int | None = None
    # False if the stage found all of it, or of an RDD made from it, in a cache.
    computed: bool = True


class PlanNode(NamedTuple):
    """An operator of a physical plan. Its children give it rows; one may feed several."""

    id: int
    # Such as `HashAggregate`, and the rest of its line in `explain`.
    name: str
    detail: str
    children: tuple[int, ...]
    # The counter under which tasks report its rows, if they do.
    counter: int | None = None


class Progress(NamedTuple):
    """One batch of a streaming query."""

    batch_id: int
    started: float
    duration: float
    input_rows: int
    output_rows: int | None = None
    state_rows: int = 0
    state_bytes: int = 0
    late_rows: int = 0
    watermark: float | None = None


class Limits(NamedTuple):
    """How much the model keeps."""

    jobs: int = 1000
    stages: int = 1000
    tasks: int = 100_000
    dead_executors: int = 100
    executions: int = 1000


class ApplicationStarted(NamedTuple):
    time: float
    id: str
    name: str
    master: str
    user: str
    settings: dict[str, str]
    runtime: dict[str, str]
    limits: Limits = Limits()


class ApplicationEnded(NamedTuple):
    time: float


class ExecutorStarted(NamedTuple):
    time: float
    id: str
    address: str
    worker: str
    cores: int
    memory_bytes: int
    storage_bytes: int


class ExecutorEnded(NamedTuple):
    time: float
    id: str
    reason: str
    lost: bool


class StageDescribed(NamedTuple):
    """Comes before any other record of the stage, and again when that may have changed."""

    time: float
    id: int
    site: str
    task_count: int
    parents: tuple[int, ...]
    rdds: tuple[Rdd, ...]
    source_line: str = ""


class JobStarted(NamedTuple):
    """`stage_ids` are the stages that it has to run, as far as is known now."""

    time: float
    id: int
    site: str
    description: str
    group: str | None
    tags: tuple[str, ...]
    sql_id: int | None
    stage_ids: tuple[int, ...]
    source_line: str = ""


class JobEnded(NamedTuple):
    time: float
    id: int
    error: str | None


class StageStarted(NamedTuple):
    time: float
    id: int
    attempt: int
    job_id: int
    missing_tasks: int


class StageEnded(NamedTuple):
    time: float
    id: int
    complete: bool


class TaskStarted(NamedTuple):
    time: float
    id: int
    stage: int
    partition: int
    attempt: int
    executor: str


class TaskEnded(NamedTuple):
    time: float
    id: int
    stage: int
    # The number of a `TaskStatus`.
    status: int
    # The fields of `Metrics`.
    metrics: tuple[int, int, int, int, int, int, int, int]
    # Each is a SQL execution, one of its counters, a partition, and the rows counted there.
    counted: tuple[tuple[int, int, int, int], ...]
    error: str


class CacheDescribed(NamedTuple):
    time: float
    id: int
    rdd_id: int
    name: str
    level: str
    partitions: int


class BlockStored(NamedTuple):
    time: float
    cache_id: int
    partition: int
    executor: str
    size: int


class BlockOnDisk(NamedTuple):
    time: float
    cache_id: int
    partition: int
    executor: str


class BlockRemoved(NamedTuple):
    time: float
    cache_id: int
    partition: int
    executor: str


class CacheReleased(NamedTuple):
    time: float
    id: int


class SqlStarted(NamedTuple):
    time: float
    id: int
    text: str
    site: str
    description: str
    source_line: str = ""


class SqlPlanned(NamedTuple):
    time: float
    id: int
    plan: tuple[PlanNode, ...]


class SqlEnded(NamedTuple):
    time: float
    id: int
    error: str | None


class StreamStarted(NamedTuple):
    time: float
    run_id: str
    id: str
    name: str
    sources: tuple[str, ...]
    sink: str


class StreamProgressed(NamedTuple):
    time: float
    run_id: str
    progress: Progress


class StreamEnded(NamedTuple):
    time: float
    run_id: str
    error: str | None


Record = (
    ApplicationStarted
    | ApplicationEnded
    | ExecutorStarted
    | ExecutorEnded
    | StageDescribed
    | JobStarted
    | JobEnded
    | StageStarted
    | StageEnded
    | TaskStarted
    | TaskEnded
    | CacheDescribed
    | BlockStored
    | BlockOnDisk
    | BlockRemoved
    | CacheReleased
    | SqlStarted
    | SqlPlanned
    | SqlEnded
    | StreamStarted
    | StreamProgressed
    | StreamEnded
)

# How a task can end.
SUCCESS, FAILED, KILLED = 1, 2, 3
