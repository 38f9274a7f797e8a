"""What a master knows at one moment, as plain data that any thread may read.

Times are seconds since 1970, and memory is in bytes. Nothing here is a secret.
"""

from typing import TYPE_CHECKING, Literal, NamedTuple

from ..rpc.places import Address

if TYPE_CHECKING:
    from .driver_messages import DriverStatus


class WorkerState(NamedTuple):
    id: str
    address: Address
    cores: int
    memory: int
    # By executors and by the drivers of cluster mode.
    cores_used: int
    memory_used: int
    draining: bool


class ExecutorState(NamedTuple):
    id: str
    worker: str
    # Where `log_files.fetch_log` finds its log.
    worker_address: Address
    cores: int
    memory: int


class ApplicationState(NamedTuple):
    id: str
    name: str
    state: Literal["WAITING", "RUNNING", "FINISHED"]
    # Why it waits.
    reason: str
    executors: tuple[ExecutorState, ...]
    # When it registered with this master.
    started_at: float
    ended_at: float | None
    # Such as `http://127.0.0.1:4040`, without the token.
    ui_address: str | None
    # The submission that it belongs to, in cluster mode.
    driver: str | None


class ClusterState(NamedTuple):
    address: Address
    started_at: float
    workers: tuple[WorkerState, ...]
    # Those that wait or run, and then the latest finished ones.
    applications: tuple[ApplicationState, ...]
    drivers: "tuple[DriverStatus, ...]"
