"""A worker's part in one application: its folder, its executors and its link to the driver.

The link is a lease. When it ends, however it ends, the executors are stopped and the folder goes.
"""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..configs import table
from ..configs.settings import Settings
from ..rpc.connection import Connection
from ..rpc.credential import Credential
from ..rpc.frames import frame
from ..rpc.places import Address, Host
from ..scheduler.cluster_manager import Application
from ..storage.scratch import ScratchFolder, remove_files
from .cluster_messages import (
    Allotment,
    Draining,
    ExecutorExited,
    ExecutorSpec,
    ExecutorUp,
    Heartbeat,
    KillExecutor,
    RegisterHost,
    RemoveFiles,
)
from .log_files import end_of, log_name
from .processes import describe_exit, python_command
from .runtime import Actor, Disconnected, Received, in_thread

_STOP_GRACE_S = 2.0
# A driver's script can keep it from answering, which is no sign of its death.
_BUSY_DRIVER_S = 600.0
_LOG_TAIL_BYTES = 1500


class HostOptions(NamedTuple):
    """What a worker decides for all its applications."""

    address: Address
    credential: Credential
    work_dirs: list[str]
    log_dir: str | None


class Leave(NamedTuple):
    reason: str


class _Linked(NamedTuple):
    connection: Connection


class _Exited(NamedTuple):
    executor: str
    reason: str


class _StartOverdue(NamedTuple):
    executor: str


class _KillAll(NamedTuple):
    pass


_Message = Allotment | Draining | Heartbeat | Leave | _Linked | _Exited | _StartOverdue | _KillAll


@dataclass
class _Executor:
    allotment: Allotment
    process: "subprocess.Popen[bytes] | None" = None
    was_up: bool = False


class AppHost(Actor[_Message]):
    """Send it an `Allotment` to launch an executor."""

    def __init__(
        self,
        application: Application,
        options: HostOptions,
        exited: Callable[[ExecutorExited], None],
    ) -> None:
        super().__init__()
        self._application = application
        self._settings = Settings(application.settings)
        self._options = options
        self._exited = exited
        self._scratch = ScratchFolder(options.work_dirs or self._settings[table.LOCAL_DIR])
        self.host = Host(
            f"{options.address}/{os.urandom(3).hex()}", options.address, self._scratch.path
        )
        self._driver: Connection | None = None
        self._executors: dict[str, _Executor] = {}
        self.leaving = False
        self.spawn(self._link())

    def receive(self, msg: _Message | Received | Disconnected) -> None:
        match msg:
            case Allotment():
                self._executors[msg.executor] = _Executor(msg)
                self._launch_waiting()
            case _Linked(connection):
                self._on_linked(connection)
            case Heartbeat() | Draining() if self._driver:
                self._driver.send(msg)
            case Received(_, ExecutorUp(executor)) if executor in self._executors:
                self._executors[executor].was_up = True
            case Received(_, KillExecutor(executor)) if executor in self._executors:
                self._kill(self._executors[executor])
            case Received(_, RemoveFiles(names)):
                self.spawn(in_thread(lambda: remove_files(self._scratch.path, names)))
            case Disconnected(_, reason):
                self._leave(f"lost its driver: {reason}")
            case Leave(reason):
                self._leave(reason)
            case Draining():
                self._leave("was not started, since its worker is stopping")
            case _Exited(executor, reason):
                self._on_exited(executor, reason)
            case _StartOverdue(executor) if executor in self._executors:
                if not self._executors[executor].was_up:
                    self._kill(self._executors[executor])
            case _KillAll():
                for running in self._executors.values():
                    self._kill(running)

    def on_stop(self, error: BaseException | None) -> None:
        for executor in self._executors.values():
            self._kill(executor)

    async def _link(self) -> None:
        address = self._application.driver.address
        try:
            timeout_s = self._settings[table.NETWORK_TIMEOUT]
            connection = await Connection.open(
                address, self._options.credential, timeout_s, busy_s=_BUSY_DRIVER_S
            )
            self.tell(_Linked(connection))
        except OSError as error:
            why = str(error) or "no answer"
            self.tell(Leave(f"could not reach the driver at {address} (spark.driver.host): {why}"))

    def _on_linked(self, connection: Connection) -> None:
        self._driver = connection
        self.watch(connection)
        if self.leaving:
            connection.abort()
            return
        connection.give_up_after(self._settings[table.NETWORK_TIMEOUT])
        connection.send(RegisterHost(self.host))
        self.every(self._settings.heartbeat_s, Heartbeat())
        self._launch_waiting()

    def _launch_waiting(self) -> None:
        for executor_id, executor in self._executors.items():
            if self._driver and executor.process is None:
                try:
                    self._launch(executor)
                except (OSError, ValueError) as error:
                    self.tell(_Exited(executor_id, f"could not be started: {error}"))

    def _launch(self, executor: _Executor) -> None:
        allotment = executor.allotment
        # In local mode, the job's script can delete a variable between its listing and its reading.
        inherited = {name: os.environ.get(name) for name in os.environ}
        environment = {
            "OMP_NUM_THREADS": str(self._settings[table.TASK_CPUS]),
            **{name: value for name, value in inherited.items() if value is not None},
            **self._settings.executor_environment,
            "PYTHONHASHSEED": "0",
        }
        log_path = self._log_path(allotment.executor)
        with contextlib.ExitStack() as files:
            # Standard output is the job's own, so in local mode tasks print to standard error.
            output = files.enter_context(open(log_path, "ab")).fileno() if log_path else 2
            process = executor.process = subprocess.Popen(
                # The ids are there only for `ps`.
                [
                    *python_command("minispark.actors.executor_main"),
                    allotment.application,
                    allotment.executor,
                ],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env=environment,
                pass_fds=[self._scratch.lease],
                start_new_session=True,
            )
        spec = ExecutorSpec(
            self._application, allotment, self.host, self._options.credential, os.getpid()
        )

        def supervise() -> str:
            assert process.stdin is not None
            with contextlib.suppress(OSError, ValueError):  # It is dead, or told to stop.
                process.stdin.write(frame(spec))
            status = process.wait()
            process.stdin.close()
            shutil.rmtree(spec.folder, ignore_errors=True)
            return describe_exit(status) + ("" if executor.was_up else _tail(log_path))

        async def report() -> None:
            self.tell(_Exited(allotment.executor, await in_thread(supervise)))

        self.spawn(report())
        # Until it has registered, the driver's timeout does not cover it.
        patience_s = self._settings[table.NETWORK_TIMEOUT] + _BUSY_DRIVER_S
        self.after(patience_s, _StartOverdue(allotment.executor))

    def _log_path(self, executor: str) -> str | None:
        if self._application.shares_disk:
            return None
        folder = self._options.log_dir or self._scratch.path
        os.makedirs(folder, mode=0o700, exist_ok=True)
        return os.path.join(folder, log_name(self._application.id, executor))

    def _on_exited(self, executor_id: str, reason: str) -> None:
        executor = self._executors.pop(executor_id, None)
        if executor is None:
            return
        # One that was stopped on its way up has not failed to start.
        stopped = self.leaving and executor.process is not None
        report = ExecutorExited(executor_id, reason, executor.was_up or stopped)
        if self._driver:
            self._driver.send(report)
        self._exited(report)
        if self.leaving and not self._executors:
            self.spawn(self._finish())

    def _leave(self, reason: str) -> None:
        if self.leaving:
            return
        self.leaving = True
        if self._driver:
            self._driver.abort()
        if not self._executors:
            self.spawn(self._finish())
        for executor_id, executor in self._executors.items():
            if executor.process is None or executor.process.stdin is None:
                self.tell(_Exited(executor_id, reason))
            else:
                executor.process.stdin.close()
        self.after(_STOP_GRACE_S, _KillAll())

    async def _finish(self) -> None:
        await in_thread(self._scratch.remove)
        self.stop()

    @staticmethod
    def _kill(executor: _Executor) -> None:
        if executor.process:
            executor.process.kill()


def _tail(path: str | None) -> str:
    text = ""
    with contextlib.suppress(OSError):
        text = end_of(path or os.devnull, _LOG_TAIL_BYTES).decode(errors="replace").strip()
    return f", and its log ends:\n{text}" if text else ""
