"""What Kubernetes and Ray have in common: each can run one command somewhere, and stop it."""

import socket
from collections.abc import Callable
from typing import NamedTuple, Protocol

from ..actors.memory_watch import memory_limit
from ..configs import table
from ..configs.settings import Settings
from ..configs.units import GIB, MIB, format_size
from ..rpc.codec import message
from ..rpc.places import Address
from ..scheduler.cluster_manager import Application

# The command's module. It takes an executor's id, and reads a `Ticket`.
EXECUTOR_MODULE = "minispark.cli.executor"

# The host, the executor and its idle slots, which the executor's own limit does not count.
_OWN_PROCESSES_BYTES = 192 * MIB
_IDLE_SLOT_BYTES = 16 * MIB


@message
class Ticket:
    """All that an executor's command needs. It is as secret as the credential that it holds."""

    application: Application
    credential_file: bytes
    cores: int
    memory: int


class ExecutorSize(NamedTuple):
    cores: int
    memory: int
    # What is reserved from the cluster: so much that minispark stops a task before it is reached.
    reserved_memory: int

    @classmethod
    def of(cls, settings: Settings) -> "ExecutorSize":
        """By default, the cores of one task, and 1 GiB for each."""
        cores = settings.get(table.EXECUTOR_CORES) or settings[table.TASK_CPUS]
        memory = settings.get(table.EXECUTOR_MEMORY) or cores * GIB
        own = _OWN_PROCESSES_BYTES + cores * _IDLE_SLOT_BYTES
        return cls(cores, memory, memory_limit(settings, memory) + own)

    def __str__(self) -> str:
        return f"{self.cores} core{'s' * (self.cores > 1)} and {format_size(self.reserved_memory)}"


class Pace(NamedTuple):
    """How fast executors may be asked for, and how long each has to come up."""

    start_timeout_s: float
    batch_size: int | None = None
    batch_delay_s: float = 0.0
    max_starting: int | None = None


class Ended(NamedTuple):
    """An executor's command has ended, or will never start."""

    executor: str
    # It goes on from "Executor 3". It is empty if the command had nothing to complain of.
    reason: str


class RefusedError(Exception):
    """The cluster did not take a request. `passing` if waiting may help, as with a full quota."""

    def __init__(self, reason: str, *, passing: bool) -> None:
        super().__init__(reason)
        self.passing = passing


class Launcher(Protocol):
    """Its methods may block. They are called one at a time, and off the driver's loop."""

    pace: Pace

    def open(self, report: Callable[[Ended], None]) -> str:
        """Return this machine's address in the cluster. Any thread may then call `report`."""

    def start(self, executor: str, ticket: Ticket) -> None:
        """Ask for an executor's command to be run, or raise `RefusedError`."""

    def waiting(self) -> dict[str, str]:
        """Why the cluster is keeping executors waiting, by their ids."""

    def stop(self, executor: str) -> None:
        """End a command if it runs or waits, and remove what it has left."""

    def close(self) -> None:
        """End and remove everything. It is also called if `open` has failed."""


def address_towards(peer: Address) -> str:
    """This machine's address on its route to a peer. No packet is sent."""
    found = socket.getaddrinfo(peer.host, peer.port, type=socket.SOCK_DGRAM)
    # A listener on a name binds IPv4, so that is what its peers must use.
    family, kind, _, _, target = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    with socket.socket(family, kind) as route:
        route.connect(target)
        return str(route.getsockname()[0])
