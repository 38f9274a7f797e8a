"""What masters, workers and drivers say to each other."""

import os

from ..rpc.codec import message
from ..rpc.credential import Credential
from ..rpc.places import Address, Host
from ..scheduler.cluster_manager import Application


@message
class Heartbeat:
    """Any message shows that its sender lives; this one says nothing else."""


@message
class Allotment:
    """The part of a worker that one executor has."""

    executor: str
    application: str
    cores: int
    memory: int


@message
class RegisterWorker:
    """To the master. After a restart, this is how it learns what is running."""

    worker: str
    address: Address
    cores: int
    memory: int
    running: tuple[Allotment, ...]


@message
class RegisterApplication:
    application: Application
    demand: int
    # It has had a master before, and may have executors that this one does not know yet.
    returning: bool


@message
class Demand:
    executors: int


@message
class LaunchExecutor:
    application: Application
    allotment: Allotment


@message
class ExecutorExited:
    """From a worker, to the master and to the driver."""

    executor: str
    reason: str
    # Whether it got as far as registering with its driver.
    was_up: bool


@message
class Draining:
    """A worker is stopping. It lets running tasks finish."""


@message
class RegisterHost:
    """From a worker to a driver. The application's folder lasts as long as this connection."""

    host: Host


@message
class ExecutorUp:
    executor: str


@message
class KillExecutor:
    executor: str


@message
class RemoveFiles:
    names: tuple[str, ...]


@message
class ExecutorSpec:
    """Goes to a new executor on its standard input, so the secret is on no command line."""

    application: Application
    allotment: Allotment
    host: Host
    credential: Credential
    parent_pid: int

    @property
    def folder(self) -> str:
        """The executor's own files, which go when it does. Shuffle files lie beside it."""
        return os.path.join(self.host.folder, f"executor-{self.allotment.executor}")

    @property
    def files_folder(self) -> str:
        """Where tasks find the files that the application has added."""
        return os.path.join(self.host.folder, "files")

    def slot_folder(self, slot: int) -> str:
        """The temporary files of a slot, which go when it does."""
        return os.path.join(self.folder, f"slot-{slot}")

    @property
    def beside_driver(self) -> bool:
        """Whether the driver's paths mean the same here."""
        return self.host.address.host == self.application.driver.address.host
