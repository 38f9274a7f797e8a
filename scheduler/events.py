"""What the scheduler is told."""

from typing import NamedTuple

from ..rpc.places import BlockId
from .graph import Job
from .outcomes import Outcome


class JobSubmitted(NamedTuple):
    job: Job


class JobAborted(NamedTuple):
    """End a job from outside: it was cancelled, or the cluster cannot run it."""

    job_id: int
    reason: str
    cancelled: bool = False


class ExecutorAdded(NamedTuple):
    executor: str
    host: str
    cores: int


class ExecutorLost(NamedTuple):
    """Its tasks and cached blocks are gone. Its shuffle files belong to its host, and stay."""

    executor: str
    reason: str


class HostLost(NamedTuple):
    """A worker is gone, with its executors and its shuffle files."""

    host: str
    reason: str = ""


class HostDraining(NamedTuple):
    """A worker is about to stop, and takes no new tasks."""

    host: str


class ResultAnnounced(NamedTuple):
    """A task has a result that is too large to travel with the news of it."""

    task_id: int
    size: int


class TaskEnded(NamedTuple):
    task_id: int
    outcome: Outcome


class BarrierReached(NamedTuple):
    task_id: int
    text: str


class BlockStored(NamedTuple):
    block: BlockId
    executor: str
    size: int
    checksum: int
    # What computing the block added to accumulators.
    updates: bytes = b""


class BlockOnDisk(NamedTuple):
    """A stored block is not in memory. It is read in the same way, so only observers care."""

    block: BlockId
    executor: str


class BlockEvicted(NamedTuple):
    block: BlockId
    executor: str


class CacheReleased(NamedTuple):
    cache_id: int


class ShuffleReleased(NamedTuple):
    shuffle_id: int


class ShuffleCleaned(NamedTuple):
    """Remove a shuffle's files, though a later job may need them again."""

    shuffle_id: int


class Tick(NamedTuple):
    """Time has passed."""


Event = (
    JobSubmitted
    | JobAborted
    | ExecutorAdded
    | ExecutorLost
    | HostLost
    | HostDraining
    | ResultAnnounced
    | TaskEnded
    | BarrierReached
    | BlockStored
    | BlockOnDisk
    | BlockEvicted
    | CacheReleased
    | ShuffleReleased
    | ShuffleCleaned
    | Tick
)
