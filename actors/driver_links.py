"""The driver's connections to hosts and executors, and what it has sent to each."""

from dataclasses import dataclass, field

from ..rpc.connection import Connection
from ..rpc.places import Host
from ..scheduler.cluster_manager import ClusterManager
from .task_messages import Peer


@dataclass(eq=False)
class HostLink:
    host: Host
    connection: Connection
    draining: bool = False


@dataclass(eq=False)
class ExecutorLink:
    peer: Peer
    connection: Connection
    memory_bytes: int
    storage_bytes: int
    # The attempt of each stage whose code the executor has.
    stages: dict[int, int] = field(default_factory=dict)


class Links:
    """Registered peers, by id and by connection."""

    def __init__(self, manager: ClusterManager) -> None:
        self._manager = manager
        self.hosts: dict[str, HostLink] = {}
        self.executors: dict[str, ExecutorLink] = {}
        self.by_connection: dict[Connection, HostLink | ExecutorLink] = {}

    def add(self, link: HostLink | ExecutorLink) -> None:
        """Register a peer."""
        self.by_connection[link.connection] = link
        if isinstance(link, HostLink):
            self.hosts[link.host.id] = link
        else:
            self.executors[link.peer.executor] = link
            self._manager.executor_seen(link.peer.executor, up=True)

    def remove(self, link: HostLink | ExecutorLink) -> None:
        """Forget a peer and cut it off, so that nothing it still says is heard."""
        del self.by_connection[link.connection]
        link.connection.abort()
        if isinstance(link, HostLink):
            del self.hosts[link.host.id]
        else:
            del self.executors[link.peer.executor]
            self._manager.executor_seen(link.peer.executor, up=False)

    def executors_on(self, host_id: str) -> list[ExecutorLink]:
        """The executors of one host."""
        return [link for link in self.executors.values() if link.peer.host == host_id]

    def tell_executor(self, executor_id: str, msg: object) -> None:
        """Send to an executor, if it is still there."""
        if link := self.executors.get(executor_id):
            link.connection.send(msg)

    def tell_host(self, host_id: str, msg: object) -> None:
        """Send to a host, if it is still there."""
        if link := self.hosts.get(host_id):
            link.connection.send(msg)

    def tell_hosts(self, msg: object) -> None:
        """Send to every host."""
        for link in self.hosts.values():
            link.connection.send(msg)
