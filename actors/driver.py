"""The driver: feeds the scheduler with what happens, and carries out what it decides."""

import dataclasses
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple, assert_never

from ..configs import table
from ..configs.settings import Settings
from ..errors import CorruptDataError
from ..rpc.connection import Connection
from ..rpc.credential import Credential
from ..rpc.places import Address, Host, Parcel
from ..scheduler import commands, events
from ..scheduler.cluster_manager import ClusterManager, ExecutorGone, Grant
from ..scheduler.dag import DAGScheduler
from ..scheduler.graph import Job
from ..scheduler.outcomes import Failed, Outcome, Succeeded
from ..storage.chunks import verified
from ..storage.file_client import FileClient
from ..storage.file_service import FileRequest, FileService
from ..storage.scratch import remove_files, result_file
from ..storage.shuffle_files import shuffle_folder
from . import cluster_messages as cluster
from . import task_messages as tasks
from .driver_links import ExecutorLink, HostLink, Links
from .logs import EmbeddedLog, job_log
from .runtime import Actor, Disconnected, Received, in_thread, reply_from_thread
from .task_launcher import TaskLauncher

TICK_S = 0.1
# A worker that has just been freed by another application is not worth a warning.
_WAIT_WARNING_S = 1.0

JobEnd = commands.JobSucceeded | commands.JobFailed
Observer = Callable[[events.Event | commands.Command], None]


class Submit(NamedTuple):
    job: Job
    done: "Future[JobEnd]"


class Cancel(NamedTuple):
    matches: Callable[[Job], bool]
    reason: str


class Discard(NamedTuple):
    """Remove copies of one of the driver's files, and the file itself unless `keep_original`."""

    name: str
    keep_original: bool = False


class Call(NamedTuple):
    """Run a function of minispark's own between two messages."""

    function: Callable[["Driver"], None]


Message = events.Event | Grant | ExecutorGone | Submit | Cancel | Discard | Call


class Driver(Actor[Message]):
    """Runs no user code: results and accumulator updates are decoded by the threads that wait."""

    def __init__(
        self,
        settings: Settings,
        manager: ClusterManager,
        updates: deque[bytes],
        observers: list[Observer],
    ) -> None:
        super().__init__()
        self._settings = settings
        self._manager = manager
        self._updates = updates
        self._observers = observers
        self.scheduler = DAGScheduler(
            settings, can_grow=manager.can_grow, keeps_shuffle_files=manager.keeps_shuffle_files
        )
        self.links = Links(manager)
        self.grant: Grant | None = None
        self._lacking_s = 0.0
        self._jobs: dict[int, Submit] = {}
        self._announced: tuple[Succeeded, Host] | None = None
        self._file_service = FileService()
        self._files: FileClient | None = None

    async def start(
        self, address: str, credential: Credential, folder: str, shares_disk: bool
    ) -> Host:
        """Listen, and return the driver as executors will know it."""
        settings, self.credential = self._settings, credential
        address = settings.get(table.DRIVER_HOST) or address
        bound = await self.listener(credential, EmbeddedLog()).bind(
            settings.get(table.DRIVER_BIND_ADDRESS) or address, settings[table.DRIVER_PORT]
        )
        self.host = Host("driver", Address(address, bound.port), folder)
        self._launcher = TaskLauncher(self.links, folder)
        self._file_service.folders[self.host.id] = folder
        self._files = FileClient(settings, credential, self.host, self.host, shares_disk)
        self.every(TICK_S, events.Tick())
        return self.host

    @property
    def total_cores(self) -> int:
        """The cores of the executors that are up, or on their way."""
        registered = sum(executor.cores for executor in self.scheduler.tasks.executors.values())
        return max(registered, self.grant.cores if self.grant else 0)

    def receive(self, msg: Message | Received | Disconnected) -> None:
        match msg:
            case Received(connection, body):
                link = self.links.by_connection.get(connection)
                if isinstance(link, ExecutorLink):
                    self._from_executor(link, body)
                elif link:
                    self._from_host(link, body)
                elif not connection.closed:
                    self._from_stranger(connection, body)
            case Submit(job, _):
                self._jobs[job.id] = msg
                self._feed(events.JobSubmitted(job))
            case Disconnected(connection, reason):
                if link := self.links.by_connection.get(connection):
                    self._lose(link, reason)
            case Cancel(matches, reason):
                for job in [waiting.job for waiting in self._jobs.values() if matches(waiting.job)]:
                    self._feed(events.JobAborted(job.id, reason, cancelled=True))
            case Discard():
                self._discard(msg)
            case Call(function):
                function(self)
            case Grant():
                self.grant, self._lacking_s = msg, 0.0
            case ExecutorGone(executor, reason):
                if gone := self.links.executors.get(executor):
                    self._lose(self.links.hosts[gone.peer.host], reason)
            case events.Tick():
                self._check_peers()
                self._check_grant()
                self._feed(msg)
            case _:
                self._feed(msg)

    def on_stop(self, error: BaseException | None) -> None:
        reason = f"The scheduler crashed: {error!r}" if error else "The SparkContext was stopped."
        for job, done in self._jobs.values():
            done.set_result(commands.JobFailed(job, reason, cancelled=error is None))
        self._jobs.clear()
        if self._files:
            self._files.close()

    def _from_stranger(self, connection: Connection, body: object) -> None:
        match body:
            case cluster.RegisterHost(host) if host.id not in self.links.hosts:
                self.links.add(HostLink(host, connection))
            case tasks.RegisterExecutor(peer, cores, memory_bytes, storage_bytes) if (
                peer.host in self.links.hosts and peer.executor not in self.links.executors
            ):
                self.links.add(ExecutorLink(peer, connection, memory_bytes, storage_bytes))
                self.links.tell_host(peer.host, cluster.ExecutorUp(peer.executor))
                self._feed(events.ExecutorAdded(peer.executor, peer.host, cores))
            case _ if isinstance(body, FileRequest):
                self.spawn(reply_from_thread(connection, lambda: self._file_service.answer(body)))
            case _:
                connection.abort()

    def _from_host(self, link: HostLink, body: object) -> None:
        match body:
            case cluster.ExecutorExited(executor, reason) if executor in self.links.executors:
                self._lose(self.links.executors[executor], f"it {reason}")
            case cluster.Draining():
                link.draining = True
                self._feed(events.HostDraining(link.host.id))

    def _from_executor(self, link: ExecutorLink, body: object) -> None:
        match body:
            case tasks.TaskReport(task_id, Succeeded(Parcel(None)) as outcome):
                self._announced = (outcome, self.links.hosts[link.peer.host].host)
                self._feed(events.ResultAnnounced(task_id, outcome.size))
                if self._announced and outcome.result:  # Nobody wants it.
                    self.links.tell_host(
                        link.peer.host, cluster.RemoveFiles((outcome.result.name,))
                    )
                self._announced = None
            case tasks.TaskReport(task_id, outcome):
                if not isinstance(outcome, Succeeded):  # It may have been stopped just too late.
                    unwanted = cluster.RemoveFiles((result_file(task_id),))
                    self.links.tell_host(link.peer.host, unwanted)
                self._feed(events.TaskEnded(task_id, outcome))
            case tasks.BlockFacts():
                self._feed(
                    events.BlockStored(
                        body.block, link.peer.executor, body.size, body.checksum, body.updates
                    )
                )
            case tasks.BlockWritten(block):
                self._feed(events.BlockOnDisk(block, link.peer.executor))
            case tasks.BlockGone(block, holder):
                self._feed(events.BlockEvicted(block, holder))
            case tasks.AtBarrier(task_id, text):
                self._feed(events.BarrierReached(task_id, text))

    def _lose(self, link: HostLink | ExecutorLink, reason: str) -> None:
        self.links.remove(link)
        if isinstance(link, HostLink):
            for executor in self.links.executors_on(link.host.id):
                self.links.remove(executor)
            if not link.draining:
                job_log.warning("Lost worker %s: %s.", link.host.address, reason)
            self._feed(events.HostLost(link.host.id, reason))
        else:
            # It may only be frozen, or cut off.
            self.links.tell_host(link.peer.host, cluster.KillExecutor(link.peer.executor))
            if not self.links.hosts[link.peer.host].draining:
                job_log.warning("Lost executor %s: %s.", link.peer.executor, reason)
            self._feed(events.ExecutorLost(link.peer.executor, reason))

    def _check_peers(self) -> None:
        # Ticks are counted, not seconds: time in which this loop stood still is nobody's silence.
        timeout_s = self._settings[table.NETWORK_TIMEOUT]
        for connection, link in list(self.links.by_connection.items()):
            connection.silent_s += TICK_S
            if connection not in self.links.by_connection:
                continue
            if connection.silent_s > timeout_s + TICK_S:
                self._lose(
                    link, f"silent for more than {timeout_s:g}s ({table.NETWORK_TIMEOUT.name})"
                )
            elif isinstance(link, HostLink) and link.draining:
                running = self.scheduler.tasks.running.values()
                if all(task.executor.host != link.host.id for task in running):
                    self._lose(link, "it has stopped")

    def _check_grant(self) -> None:
        grant = self.grant
        if grant is None or not grant.lacking or self.links.executors:
            self._lacking_s = 0.0
            return
        before, self._lacking_s = self._lacking_s, self._lacking_s + TICK_S
        if grant.patience_s is not None and self._lacking_s > grant.patience_s:
            for job_id in list(self._jobs):
                self._feed(
                    events.JobAborted(job_id, f"No executor can run the job: {grant.lacking}.")
                )
        elif before < _WAIT_WARNING_S <= self._lacking_s:
            job_log.warning("Waiting for cores: %s.", grant.lacking)

    def _feed(self, event: events.Event) -> None:
        decided = self.scheduler.handle(event, time.monotonic())
        for observer in self._observers:
            observer(event)
            for command in decided:
                observer(command)
        for command in decided:
            self._carry_out(command)

    def _carry_out(self, command: commands.Command) -> None:
        match command:
            case commands.LaunchTask():
                if failure := self._launcher.launch(command):
                    self.tell(events.TaskEnded(command.task_id, failure))
            case commands.TaskFinished():
                pass
            case commands.StageStarted():
                self._launcher.prepare(command)
            case commands.StageFinished(stage):
                for name in self._launcher.forget(stage):
                    self._discard(Discard(name))
            case commands.JobSucceeded() | commands.JobFailed():
                self._jobs.pop(command.job.id).done.set_result(command)
            case commands.MergeUpdates(updates):
                self._updates.append(updates)
            case commands.FetchResult(task_id):
                assert self._announced is not None
                self.spawn(self._fetch_result(task_id, *self._announced))
                self._announced = None
            case commands.KillTask(task_id, executor):
                self.links.tell_executor(executor, tasks.CancelTask(task_id))
            case commands.ReleaseBarrier(task_id, executor, texts):
                self.links.tell_executor(executor, tasks.BarrierOpen(task_id, texts))
            case commands.DropBlocks(executor, blocks):
                self.links.tell_executor(executor, tasks.DiscardBlocks(blocks))
            case commands.RemoveShuffle(shuffle_id, files):
                folder = shuffle_folder("", shuffle_id)
                names = (folder,) if files is None else tuple(f"{folder}/{file}" for file in files)
                self.links.tell_hosts(cluster.RemoveFiles(names))
            case commands.SetDemand(executors):
                self._manager.set_demand(executors)
            case commands.RetireExecutor(executor):
                self.links.remove(self.links.executors[executor])
            case commands.Warn(text):
                job_log.warning("%s", text)
            case _:
                assert_never(command)

    async def _fetch_result(self, task_id: int, announced: Succeeded, host: Host) -> None:
        files = self._files
        assert files is not None
        assert announced.result is not None
        name, length = announced.result.name, announced.result.length
        outcome: Outcome
        try:
            data = await in_thread(lambda: verified(files.read(host, name, 0, length)))
            outcome = dataclasses.replace(announced, result=Parcel(data))
        except (OSError, CorruptDataError) as error:
            outcome = Failed(f"Its result could not be fetched: {error}")
        self.links.tell_host(host.id, cluster.RemoveFiles((name,)))
        self.tell(events.TaskEnded(task_id, outcome))

    def _discard(self, discard: Discard) -> None:
        self.links.tell_hosts(cluster.RemoveFiles((discard.name,)))
        for link in self.links.executors.values():
            link.connection.send(tasks.ForgetBroadcast(discard.name))
        if not discard.keep_original:
            self.spawn(in_thread(lambda: remove_files(self.host.folder, [discard.name])))
