"""What the scheduler asks for, and what it reports."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..rpc.places import BlockId, Parcel
from .graph import Job, Task
from .map_outputs import MapOutput
from .outcomes import Failed, Outcome


class StageStarted(NamedTuple):
    """An attempt of a stage, with the inputs that each of its tasks is told about."""

    stage: int
    attempt: int
    task: Task
    job: Job
    task_count: int
    map_outputs: Mapping[int, Sequence[MapOutput | None]]
    # The current generation of each cache in the stage.
    generations: Mapping[int, int]


class StageFinished(NamedTuple):
    """The stage has nothing left to run: it is complete, or no job needs it any more."""

    stage: int
    complete: bool


class LaunchTask(NamedTuple):
    task_id: int
    executor: str
    stage: int
    partition: int
    attempt: int
    cores: int
    # Where the cached blocks that the task reads are.
    blocks: Mapping[BlockId, Sequence[str]]
    # In a barrier stage, the host of each task.
    gang: Sequence[str] = ()


class KillTask(NamedTuple):
    task_id: int
    executor: str


class TaskFinished(NamedTuple):
    """A task has ended. `accepted` says whether its output is the one that counts."""

    task_id: int
    executor: str
    stage: int
    partition: int
    outcome: Outcome
    accepted: bool


class FetchResult(NamedTuple):
    task_id: int


class ReleaseBarrier(NamedTuple):
    task_id: int
    executor: str
    texts: tuple[str, ...]


class JobSucceeded(NamedTuple):
    job: Job
    results: Mapping[int, Parcel]
    # Rises when data that the job descends from is recomputed and comes out different.
    input_version: int


class JobFailed(NamedTuple):
    job: Job
    reason: str
    failure: Failed | None = None
    cancelled: bool = False


class MergeUpdates(NamedTuple):
    """Accumulator updates that have not been counted before."""

    updates: bytes


class RemoveShuffle(NamedTuple):
    shuffle_id: int
    # The tasks whose files are to go; None is all.
    files: tuple[int, ...] | None = None


class DropBlocks(NamedTuple):
    executor: str
    blocks: tuple[BlockId, ...]


class SetDemand(NamedTuple):
    """The number of executors to ask the cluster manager for."""

    executors: int


class RetireExecutor(NamedTuple):
    """Stop an executor that is already off offer."""

    executor: str


class Warn(NamedTuple):
    text: str


Command = (
    StageStarted
    | StageFinished
    | LaunchTask
    | KillTask
    | TaskFinished
    | FetchResult
    | ReleaseBarrier
    | JobSucceeded
    | JobFailed
    | MergeUpdates
    | RemoveShuffle
    | DropBlocks
    | SetDemand
    | RetireExecutor
    | Warn
)
