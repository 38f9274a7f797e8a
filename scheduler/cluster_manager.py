"""What a driver needs from whatever launches its executors."""

from typing import NamedTuple, Protocol

from ..rpc.codec import message
from ..rpc.credential import Credential
from ..rpc.places import Host


@message
class Application:
    """All that an executor needs to know to serve a driver."""

    id: str
    name: str
    driver: Host
    settings: dict[str, str]
    # `module:function` for each call that prepares the process from which slots are forked.
    setup: tuple[str, ...]
    # Tasks start here if they run on the driver's machine.
    working_folder: str
    # In local mode, every host's folder can be read directly.
    shares_disk: bool


@message
class Grant:
    """What an application has been given. If that is nothing, `lacking` may say why."""

    executors: int
    cores: int
    lacking: str = ""
    # How long jobs should wait for that to change. None is for as long as it takes.
    patience_s: float | None = None


class ExecutorGone(NamedTuple):
    """The cluster knows that an executor has ended together with its host."""

    executor: str
    reason: str


class GrantListener(Protocol):
    """The driver, as a cluster manager sees it."""

    def tell(self, msg: Grant | ExecutorGone, /) -> None: ...


class ClusterManager(Protocol):
    """Launches executors, and replaces those that die. They then call the driver themselves."""

    # False if the cluster is the driver's own, so that nobody else can add to it.
    can_grow: bool
    # False if an executor's shuffle files go when it does.
    keeps_shuffle_files: bool

    async def connect(self) -> tuple[str, Credential]:
        """Reach the cluster. Returns the driver's address as executors see it, and the secret."""

    def submit(self, application: Application, demand: int, driver: GrantListener) -> None:
        """Ask for up to `demand` executors."""

    def set_demand(self, executors: int) -> None:
        """Change that number. A lower one stops no executor."""

    def executor_seen(self, executor: str, *, up: bool) -> None:
        """An executor has registered with the driver, or the driver has let go of it."""

    async def stop(self) -> None:
        """Leave the cluster, and end whatever this manager started."""
