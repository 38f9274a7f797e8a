"""A worker for one executor of one application, with no master: what a pod or a Ray task runs."""

import contextlib
import functools
import os
import sys
from typing import BinaryIO, NamedTuple

from ..actors.app_host import AppHost, HostOptions, Leave
from ..actors.cluster_messages import Allotment, Draining, ExecutorExited
from ..actors.log_files import ReadLog, log_name, read_log
from ..actors.logs import LazyDaemonLog
from ..actors.runtime import Actor, Disconnected, Received, in_thread, reply_from_thread
from ..actors.worker import Shutdown
from ..configs import table
from ..configs.settings import Settings
from ..errors import ClusterError
from ..rpc.credential import Credential, load_credential
from ..storage.file_service import FileRequest, FileService
from ..storage.scratch import ScratchFolder, checked_id
from .launcher import Ticket, address_towards

_ECHO_INTERVAL_S = 1.0


class _Echo(NamedTuple):
    log: BinaryIO


class LoneHost(Actor[Shutdown | ExecutorExited | _Echo]):
    """It ends when its executor does, or its driver: the link to the driver is a lease."""

    def __init__(self, ticket: Ticket, executor: str, *, echo_log: bool) -> None:
        super().__init__()
        self._ticket = ticket
        self._executor = checked_id(executor)
        self._echo_log = echo_log
        self._files = FileService()
        self._host: AppHost | None = None
        self._failure: str | None = None

    async def serve(self) -> str | None:
        """Run the executor.

        Returns why, if it never reached the driver; the driver knows the rest.
        """
        self.spawn(self._run())
        await self.stopped
        return self._failure

    def receive(self, msg: Shutdown | ExecutorExited | _Echo | Received | Disconnected) -> None:
        match msg:
            case Received(connection, request) if isinstance(request, FileRequest):
                self.spawn(reply_from_thread(connection, lambda: self._files.answer(request)))
            case Received(connection, ReadLog() as wanted):
                answer = functools.partial(read_log, list(self._files.folders.values()), wanted)
                self.spawn(reply_from_thread(connection, answer))
            case Received(connection, _):
                connection.abort()
            case ExecutorExited() if self._host:
                self._failure = None if msg.was_up else msg.reason
                self._host.tell(Draining())  # So the driver takes its going for no second loss.
            case Shutdown(grace_s) if self._host:
                self._host.tell(Draining() if grace_s else Leave("was stopped"))
            case Shutdown():
                self.stop()
            case _Echo(log):
                sys.stderr.buffer.writelines(log)
                sys.stderr.flush()

    async def _run(self) -> None:
        ticket, application = self._ticket, self._ticket.application
        driver = application.driver.address
        try:
            here = await in_thread(lambda: address_towards(driver))
        except OSError as error:
            raise ClusterError(
                f"could not reach the driver at {driver} (spark.driver.host): {error}"
            ) from None
        with contextlib.ExitStack() as held:
            private = ScratchFolder(Settings(application.settings)[table.LOCAL_DIR])
            held.callback(private.remove)
            credential = _keep_credential(ticket.credential_file, private.path)
            address = await self.listener(credential, LazyDaemonLog("executor")).bind(here)
            options = HostOptions(address, credential, [], None)
            host = self._host = AppHost(application, options, self.tell)
            self._files.folders[host.host.id] = host.host.folder
            if self._echo_log:
                path = os.path.join(host.host.folder, log_name(application.id, self._executor))
                echo = _Echo(held.enter_context(open(os.open(path, os.O_CREAT, 0o600), "rb")))
                self.every(_ECHO_INTERVAL_S, echo)
            host.tell(Allotment(self._executor, application.id, ticket.cores, ticket.memory))
            await host.stopped
            if self._echo_log and not self._failure:  # A failure quotes the log itself.
                self.tell(echo)
        self.stop()


def _keep_credential(text: bytes, folder: str) -> Credential:
    """A mounted Secret belongs to root and is open to others, so the file is written anew."""
    path = os.path.join(folder, "credential")
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(text)
    return load_credential(path)
