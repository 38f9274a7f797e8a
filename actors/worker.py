"""The worker: launches executors for the master, serves their shuffle files, and hosts drivers."""

import asyncio
import functools
import os
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import ClusterError, HandshakeError
from ..rpc.connection import Connection
from ..rpc.credential import Credential
from ..rpc.places import WILDCARD_HOSTS, Address
from ..storage.file_service import FileRequest, FileService
from ..storage.scratch import checked_id
from .app_host import AppHost, HostOptions, Leave
from .cluster_messages import (
    Allotment,
    Draining,
    ExecutorExited,
    Heartbeat,
    LaunchExecutor,
    RegisterWorker,
)
from .log_files import ReadLog, read_log
from .logs import Log
from .master import WORKER_TIMEOUT_S
from .master_link import reach_master
from .runtime import Actor, Disconnected, Received, reply_from_thread

if TYPE_CHECKING:
    from .driver_host import DriverHost

_HEARTBEAT_S = 0.5


class WorkerOptions(NamedTuple):
    master: Address
    credential: Credential
    cores: int
    memory: int
    # Without a host, the worker listens on the address from which it reaches the master.
    host: str | None = None
    port: int = 0
    work_dirs: tuple[str, ...] = ()
    log_dir: str | None = None
    # For cluster mode. The worker of a local job starts sooner without that code.
    hosts_drivers: bool = False


class Shutdown(NamedTuple):
    """Stop, once running tasks have finished or `grace_s` has passed."""

    grace_s: float


class _Linked(NamedTuple):
    connection: Connection


class _HostEnded(NamedTuple):
    host: AppHost


class _DriverEnded(NamedTuple):
    pass


_Message = Shutdown | Heartbeat | ExecutorExited | _Linked | _HostEnded | _DriverEnded


class Worker(Actor[_Message]):
    """Never unpickles and runs no user code. Applications go on while the master is away."""

    def __init__(self, options: WorkerOptions, log: Log) -> None:
        super().__init__()
        self._options = options
        self._log = log
        self._id = f"worker-{os.urandom(4).hex()}"
        self._files = FileService()
        self._address: Address | None = None
        self._master: Connection | None = None
        self._hosts: dict[AppHost, str] = {}
        self._running: dict[str, Allotment] = {}
        self._drivers: DriverHost | None = None
        self._stopping = False
        self.registered: asyncio.Future[Address] = self.loop.create_future()
        self.spawn(self._link())
        self.every(_HEARTBEAT_S, Heartbeat())

    def receive(self, msg: _Message | Received | Disconnected) -> None:
        match msg:
            case Received(connection, request) if isinstance(request, FileRequest):
                self.spawn(reply_from_thread(connection, lambda: self._files.answer(request)))
            case Received(connection, ReadLog() as wanted):
                answer = functools.partial(read_log, self._log_folders(), wanted)
                self.spawn(reply_from_thread(connection, answer))
            case Received(self._master, LaunchExecutor() as launch):
                self._launch(launch)
            case Received(self._master, Heartbeat()):
                if self._address and not self.registered.done():
                    self.registered.set_result(self._address)
                self._log.info("registered", worker=self._id, address=str(self._address))
            case Received(self._master, body) if self._drivers and self._drivers.handle(body):
                pass
            case Received(connection, body):
                self._log.warning("unexpected message", kind=type(body).__name__)
                connection.abort()
            case Disconnected(self._master, reason):
                self._master = None
                if not self._stopping:
                    self._log.warning("master lost", reason=reason)
                    self.spawn(self._link())
            case _Linked(connection):
                self._register(connection)
            case Heartbeat():
                self._tell_master(msg)
                if self._drivers:
                    self._drivers.renew_leases()
            case ExecutorExited():
                self._running.pop(msg.executor, None)
                self._log.info("executor exited", executor=msg.executor, reason=msg.reason)
                self._tell_master(msg)
            case _HostEnded(host):
                del self._hosts[host], self._files.folders[host.host.id]
            case Shutdown(grace_s):
                self._shut_down(grace_s)
        if self._stopping and not self._busy_with_jobs:
            self.stop()

    def on_stop(self, error: BaseException | None) -> None:
        for host in self._hosts:
            host.stop()
        if self._drivers:
            self._drivers.close()

    @property
    def _busy_with_jobs(self) -> bool:
        return bool(self._hosts or (self._drivers and self._drivers.runs))

    def _log_folders(self) -> list[str]:
        kept = self._drivers.log_dir if self._drivers else self._options.log_dir
        return [*self._files.folders.values(), *filter(None, [kept])]

    async def _link(self) -> None:
        options = self._options
        connection = await reach_master(options.master, options.credential, self._on_link_failure)
        if self._address is None:
            host = options.host or connection.local_host
            bound = await self.listener(options.credential, self._log).bind(host, options.port)
            wildcard = host in WILDCARD_HOSTS
            self._address = Address(connection.local_host, bound.port) if wildcard else bound
            if options.hosts_drivers:
                self._host_drivers(self._address)
        self.tell(_Linked(connection))

    def _host_drivers(self, address: Address) -> None:
        from .driver_host import DriverHost
        from .driver_run import Site

        def adopt(run: Actor[Any]) -> None:
            self.supervise(run)
            run.stopped.add_done_callback(lambda _: self.tell(_DriverEnded()))

        options = self._options
        site = Site(self._id, address, options.master, options.credential, options.work_dirs)
        self._drivers = DriverHost(site, options.log_dir, self._log, self._tell_master, adopt)

    def _on_link_failure(self, error: OSError) -> None:
        master = self._options.master
        if isinstance(error, HandshakeError) and not self._busy_with_jobs:
            raise ClusterError(f"The master at {master} cannot be joined: {error}.")
        reason = error.strerror or str(error) or "no answer"
        self._log.warning("waiting for the master", master=str(master), reason=reason)

    def _register(self, connection: Connection) -> None:
        assert self._address is not None
        self._master = connection
        self.watch(connection)
        connection.give_up_after(WORKER_TIMEOUT_S)
        cores, memory = self._options.cores, self._options.memory
        running = (*self._running.values(), *(self._drivers.allotments() if self._drivers else ()))
        connection.send(RegisterWorker(self._id, self._address, cores, memory, running))
        if self._stopping:
            connection.send(Draining())
        if self._drivers:
            self._drivers.greet_master()

    def _tell_master(self, msg: object) -> None:
        if self._master:
            self._master.send(msg)

    def _launch(self, launch: LaunchExecutor) -> None:
        allotment = launch.allotment
        try:
            if self._stopping:
                raise ClusterError("its worker is stopping")
            checked_id(allotment.executor)
            host = self._host_for(launch)
        except (ClusterError, OSError, ValueError) as error:
            self.tell(ExecutorExited(allotment.executor, f"could not be started: {error}", False))
            return
        self._running[allotment.executor] = allotment
        self._log.info("launching executor", **vars(allotment))
        host.tell(allotment)

    def _host_for(self, launch: LaunchExecutor) -> AppHost:
        application_id = checked_id(launch.application.id)
        for host, served in self._hosts.items():
            if served == application_id and not host.leaving:
                return host
        assert self._address is not None
        options = self._options
        shared = HostOptions(
            self._address, options.credential, list(options.work_dirs), options.log_dir
        )
        host = AppHost(launch.application, shared, self.tell)
        self._hosts[host] = application_id
        self._files.folders[host.host.id] = host.host.folder
        self.supervise(host)
        host.stopped.add_done_callback(functools.partial(self._on_host_ended, host))
        return host

    def _on_host_ended(self, host: AppHost, _: object) -> None:
        self.tell(_HostEnded(host))

    def _shut_down(self, grace_s: float) -> None:
        self._stopping = True
        self._tell_master(Draining())
        for host in self._hosts:
            host.tell(Draining() if grace_s else Leave("was stopped with its worker"))
        if self._drivers:
            self._drivers.shut_down(grace=bool(grace_s))
        if grace_s:
            self._log.info("stopping when running tasks have finished", grace_s=grace_s)
            self.after(grace_s, Shutdown(0))
