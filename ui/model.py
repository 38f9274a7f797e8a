"""All that is known of an application, as plain data. Only `folding.py` changes it.

Times are seconds since 1970, and `ended` is None until the thing ends. Each dict is in the order
of arrival. Old entries are forgotten (`spark.ui.retained*`), so an id may lead nowhere.
"""

from collections import deque
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from .records import PlanNode as PlanNode
from .records import Progress as Progress
from .records import Rdd as Rdd
from .task_table import Metrics, TaskTable

# These are the words of Spark's JSON.
JobStatus = Literal["RUNNING", "SUCCEEDED", "FAILED"]
StageStatus = Literal["PENDING", "ACTIVE", "COMPLETE", "FAILED", "SKIPPED"]

RETAINED_PROGRESS = 100


@dataclass
class StageAttempt:
    number: int
    task_count: int
    started: float
    ended: float | None = None
    status: StageStatus = "ACTIVE"
    error: str = ""


@dataclass
class Stage:
    """A stage keeps its id when it runs again, even for a later job."""

    id: int
    # Its call site, and the text of that line.
    name: str
    source_line: str
    # The tasks that it takes to compute all of it.
    task_count: int
    parents: tuple[int, ...]
    # Parents come first, and the stage's own RDD last. Of a long chain, only the end is here.
    rdds: tuple[Rdd, ...]
    status: StageStatus = "PENDING"
    job_ids: list[int] = field(default_factory=list)
    attempts: list[StageAttempt] = field(default_factory=list)
    tasks: TaskTable = field(default_factory=TaskTable)
    # Partitions that are done now, for a bar that ends at `task_count`.
    done: int = 0
    # Counts of task attempts. The running ones are `len(tasks.running)`.
    succeeded: int = 0
    failed: int = 0
    killed: int = 0
    recomputed: int = 0
    # Sums: the time of all attempts, and the metrics of those that succeeded.
    task_seconds: float = 0.0
    metrics: Metrics = field(default_factory=Metrics)

    @property
    def started(self) -> float | None:
        """When its first attempt started."""
        return self.attempts[0].started if self.attempts else None

    @property
    def ended(self) -> float | None:
        """When its last attempt ended."""
        return self.attempts[-1].ended if self.attempts else None


@dataclass
class Job:
    id: int
    # Its call site, such as `collect at /jobs/count.py:14`, and the text of that line.
    name: str
    source_line: str
    description: str
    group: str | None
    tags: tuple[str, ...]
    sql_id: int | None
    started: float
    # Rising, so parents come first. The edges are each stage's `parents`.
    stage_ids: list[int] = field(default_factory=list)
    # Those of them that this job has not had to run.
    skipped: set[int] = field(default_factory=set)
    status: JobStatus = "RUNNING"
    ended: float | None = None
    error: str = ""


class Block(NamedTuple):
    size: int
    on_disk: bool


@dataclass
class CachedRdd:
    """A persisted RDD that some stage has used. It goes when it is unpersisted."""

    id: int
    rdd_id: int
    # What `setName` gave, or else its call site.
    name: str
    level: str
    partitions: int
    # By partition, and then by executor.
    blocks: dict[int, dict[str, Block]] = field(default_factory=dict)
    # Partitions that were stored and are gone now, and how many such were computed again.
    lost: set[int] = field(default_factory=set)
    recomputed: int = 0

    @property
    def memory_bytes(self) -> int:
        """The size of all its copies in memory."""
        return self.size(on_disk=False)

    @property
    def disk_bytes(self) -> int:
        """The size of all its copies on disk."""
        return self.size(on_disk=True)

    def size(self, *, on_disk: bool, executor: str | None = None) -> int:
        """The size of its copies in one tier, on one executor or on all."""
        return sum(
            block.size
            for copies in self.blocks.values()
            for holder, block in copies.items()
            if block.on_disk == on_disk and executor in (None, holder)
        )


@dataclass
class Executor:
    id: str
    # Its `host:port`, and the id of its worker.
    address: str
    worker: str
    cores: int
    # All its memory, and the part that cached blocks may take.
    memory_bytes: int
    storage_bytes: int
    started: float
    ended: float | None = None
    # Why it has gone, and whether that was a fault and not a planned release.
    end_reason: str = ""
    lost: bool = False
    running: int = 0
    succeeded: int = 0
    failed: int = 0
    killed: int = 0
    task_seconds: float = 0.0
    metrics: Metrics = field(default_factory=Metrics)


@dataclass
class SqlExecution:
    id: int
    # The statement, or empty for a DataFrame that was built by calls.
    text: str
    site: str
    source_line: str
    description: str
    started: float
    status: JobStatus = "RUNNING"
    ended: float | None = None
    error: str = ""
    job_ids: list[int] = field(default_factory=list)
    # The root comes first. It is empty until the last stage has been planned.
    plan: tuple[PlanNode, ...] = ()
    # By the id of a node, the rows that it gave. Nodes that were not counted are absent.
    rows: dict[int, int] = field(default_factory=dict)


@dataclass
class StreamingQuery:
    """One run of a query. `id` lasts through restarts, and `run_id` does not."""

    run_id: str
    id: str
    name: str
    sources: tuple[str, ...]
    sink: str
    started: float
    status: JobStatus = "RUNNING"
    ended: float | None = None
    error: str = ""
    progress: deque[Progress] = field(default_factory=lambda: deque(maxlen=RETAINED_PROGRESS))


@dataclass
class Application:
    id: str = ""
    name: str = ""
    master: str = ""
    user: str = ""
    started: float = 0.0
    ended: float | None = None
    # The time of the latest record: "now" for an application whose driver was killed.
    updated: float = 0.0
    # Rises with each record, so a page can tell that nothing has changed.
    revision: int = 0
    # Both are redacted. `runtime` has versions, the platform and the like.
    settings: dict[str, str] = field(default_factory=dict)
    runtime: dict[str, str] = field(default_factory=dict)
    jobs: dict[int, Job] = field(default_factory=dict)
    stages: dict[int, Stage] = field(default_factory=dict)
    cached: dict[int, CachedRdd] = field(default_factory=dict)
    executors: dict[str, Executor] = field(default_factory=dict)
    sql: dict[int, SqlExecution] = field(default_factory=dict)
    # By run id.
    streams: dict[str, StreamingQuery] = field(default_factory=dict)

    def stages_of(self, job: Job) -> list[Stage]:
        """The stages of a job that are still known, skipped ones included."""
        return [self.stages[each] for each in job.stage_ids if each in self.stages]

    def progress_of(self, job: Job) -> tuple[int, int]:
        """The tasks that are done and all the tasks, in the stages that a job runs."""
        stages = [stage for stage in self.stages_of(job) if stage.id not in job.skipped]
        return sum(stage.done for stage in stages), sum(stage.task_count for stage in stages)

    def cached_bytes(self, executor: str, *, on_disk: bool) -> int:
        """The size of an executor's cached blocks in one tier."""
        return sum(rdd.size(on_disk=on_disk, executor=executor) for rdd in self.cached.values())


class Finding(NamedTuple):
    """Something that is wrong, in plain words, and where to look. `findings.py` makes them."""

    kind: Literal["skew", "straggler", "spill", "repeated", "failures", "recomputed", "lost"]
    text: str
    advice: str = ""
    stage_id: int | None = None
    task_id: int | None = None
    executor_id: str | None = None


class LogUnavailableError(Exception):
    """An executor's log cannot be shown. The message says why."""


class Source(Protocol):
    """A running application, or an event log. Any thread but the driver's own may call it."""

    def reading(self) -> AbstractContextManager[Application]:
        """The model, up to date. It stands still in the block; keep no part of it for later."""

    def executor_log(self, executor_id: str) -> str:
        """The end of an executor's log, or `LogUnavailableError`. Call it outside `reading`."""
