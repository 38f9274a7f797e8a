"""A stage that some job is waiting for."""

from dataclasses import dataclass, field

from ..rpc.places import Parcel
from .graph import Job, Task
from .map_outputs import ShuffleOutputs
from .task_set import Setbacks, TaskSet


@dataclass(eq=False)
class Stage:
    """It exists from when a job first needs it until it is complete or no longer needed."""

    id: int
    task: Task
    # The job whose result this is; for a map stage, the one that first needed it.
    job: Job
    # For a map stage these two are its shuffle's own sets, so that there is one table.
    missing: set[int]
    counted: set[int]
    outputs: ShuffleOutputs | None = None
    tasks: TaskSet | None = None
    attempts: int = 0
    failed_attempts: int = 0
    last_failed_attempt: int = -1
    setbacks: Setbacks = field(default_factory=Setbacks)
    # The generation of each cache that the current attempt uses.
    generations: dict[int, int] = field(default_factory=dict)
    # Its tasks run one by one only because a cache stands in for a barrier dataset.
    skips_barrier: bool = False
    # Dicts, not sets: the order of commands must not depend on memory addresses.
    waiting_for: "dict[Stage, None]" = field(default_factory=dict)
    waiters: "dict[Stage, None]" = field(default_factory=dict)
    results: dict[int, Parcel] = field(default_factory=dict)
    result_sizes: dict[int, int] = field(default_factory=dict)
    result_bytes: int = 0
    at_barrier: dict[int, str] = field(default_factory=dict)

    def describe(self) -> str:
        """The stage as an error message names it."""
        return f"stage {self.id} ({self.task.site})"

    def discard_progress(self) -> None:
        """Treat every partition as not done."""
        if self.outputs:
            self.outputs.forget(lambda _: True)
        else:
            self.missing.update(self.job.partitions)
            self.results.clear()
            self.result_sizes.clear()
            self.result_bytes = 0
