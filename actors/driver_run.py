"""One launch of a driver on a worker: fetches its bundle, starts it, and may restart it."""

import contextlib
import dataclasses
import enum
import math
import os
import socket
import subprocess
import tempfile
from collections.abc import Callable
from typing import Any, NamedTuple

from ..configs import table
from ..errors import ClusterError
from ..rpc.channel import Channel
from ..rpc.connection import Connection
from ..rpc.credential import Credential
from ..rpc.frames import frame
from ..rpc.places import Address
from ..storage.file_service import describe
from ..storage.scratch import ScratchFolder
from .bundles import download, upload
from .driver_files import append_to_log, tidy_folder
from .driver_keeper import (
    STOP_GRACE_S,
    DriverExited,
    DriverStart,
    DriverStarted,
    EndDriver,
    KeeperSpec,
    KeepUntil,
    lease_clock,
)
from .driver_messages import (
    FAILED,
    FINISHED,
    KILLED,
    RELAUNCHING,
    RUNNING,
    BundleWanted,
    DriverReport,
    LaunchDriver,
    ReturnBundle,
    first_status,
)
from .processes import describe_exit, kill_group, python_command
from .runtime import Actor, Disconnected, Received, backoff_s, in_thread

_FIRST_BACKOFF_S = 1.0
# Also the time for which a driver must have run for its back-off to start afresh.
_MAX_BACKOFF_S = 60.0
_TRANSFER_TIMEOUT_S = 60.0


class Site(NamedTuple):
    """What a worker decides for all its drivers."""

    worker: str
    address: Address
    master: Address
    credential: Credential
    work_dirs: tuple[str, ...]


class Stop(enum.Enum):
    KILLED = "it was stopped by --kill"
    SUPERSEDED = "it has been launched again"
    WORKER_STOPS = "it was stopped with its worker"


class _Ready(NamedTuple):
    """The bundle has arrived, or the back-off is over."""


class _NotStarted(NamedTuple):
    problem: str


class _Gone(NamedTuple):
    exited: DriverExited
    left_files: bool


class _StopOverdue(NamedTuple):
    pass


_Message = Stop | KeepUntil | BundleWanted | _Ready | _NotStarted | _Gone | _StopOverdue


class DriverRun(Actor[_Message]):
    """`changed` is called whenever `report` has news. After the last one, the actor stops."""

    def __init__(
        self, order: LaunchDriver, site: Site, log: str, changed: Callable[["DriverRun"], None]
    ) -> None:
        super().__init__()
        self.order = order
        self.stopping: Stop | None = None
        self._site = site
        self._log = log
        self._changed = changed
        self._status = dataclasses.replace(
            first_status(order.spec, order.starts),
            memory=order.allotment.memory,
            worker=site.worker,
            worker_address=site.address,
        )
        self._held = True
        self._scratch = ScratchFolder(site.work_dirs)
        self._bundle = os.path.join(self._scratch.path, "bundle")
        self._lease_until = -math.inf if order.spec.supervised else math.inf
        self._fetched = self._ready = self._running = self._ending = self._returning = False
        self._keeper: subprocess.Popen[bytes] | None = None
        self._link: Connection | None = None
        # The working folder, while the driver runs and afterwards if it has left files there.
        self._folder: str | None = None
        self._started_at = 0.0
        self._crashes_in_a_row = 0
        self.spawn(self._fetch())

    @property
    def report(self) -> DriverReport:
        """What the master should know."""
        return DriverReport(self.order, self._status, self._held, self._leased)

    @property
    def _leased(self) -> bool:
        return lease_clock() < self._lease_until

    def receive(self, msg: _Message | Received | Disconnected) -> None:
        if self._ending:
            return
        match msg:
            case _Ready():
                self._fetched = self._ready = True
            case KeepUntil(until):
                self._lease_until = until
                self._tell_keeper(msg)
            case Stop() if not self.stopping:
                self.stopping = msg
                self._tell_keeper(EndDriver())
                self.after(2 * STOP_GRACE_S, _StopOverdue())
            case _StopOverdue() if self._keeper:
                self._keeper.kill()
            case BundleWanted() if self._fetched and not self._returning:
                self._returning = True
                self.spawn(self._return_bundle())
            case _NotStarted(problem):
                self._end(self._waiting_state, f"its worker could not start it: {problem}")
                return
            case _Gone(exited, left_files):
                self._on_gone(exited, left_files)
        self._proceed()

    def on_stop(self, error: BaseException | None) -> None:
        if self._link:
            self._link.abort()  # The keeper does the rest.

    @property
    def _waiting_state(self) -> str:
        return first_status(self.order.spec, self._status.starts).state

    def _proceed(self) -> None:
        if self._running or self._ending:
            return
        if self.stopping:
            state = KILLED if self.stopping is Stop.KILLED else self._waiting_state
            self._end(state, self.stopping.value)
        elif self._ready and self._leased:
            self._ready, self._running = False, True
            self._started_at = self.loop.time()
            self.spawn(self._run_once())

    def _on_gone(self, exited: DriverExited, left_files: bool) -> None:
        self._running, self._keeper, self._link = False, None, None
        self._folder = self._folder if left_files else None
        code = exited.status if exited.status >= 0 else 128 - exited.status
        self._status = dataclasses.replace(self._status, exit_status=code, pid=None)
        how = f"it {describe_exit(exited.status)}"
        if not self.order.spec.supervised and self.stopping is Stop.WORKER_STOPS:
            self._end(FAILED, self.stopping.value)
        elif self.stopping:
            return
        elif code == 0:
            self._end(FINISHED, "")
        elif not self.order.spec.supervised:
            self._end(FAILED, how)
        elif exited.lease_ended:
            self._ready = True
            silence = f"{self.order.spec.lease_s:g}s"
            self._relaunch(f"it was stopped after {silence} without word from the master")
        else:
            if self.loop.time() - self._started_at >= _MAX_BACKOFF_S:
                self._crashes_in_a_row = 0
            delay_s = backoff_s(self._crashes_in_a_row, _FIRST_BACKOFF_S, _MAX_BACKOFF_S)
            self._crashes_in_a_row += 1
            self._relaunch(f"{how}, and starts again in {delay_s:g}s")
            self.after(delay_s, _Ready())

    def _relaunch(self, reason: str) -> None:
        line = f"minispark: {self.order.spec.id}: {reason}.\n".encode()
        self.spawn(in_thread(lambda: append_to_log(self._log, line)))
        self._update(state=RELAUNCHING, reason=reason)

    def _update(self, **changes: Any) -> None:
        self._status = dataclasses.replace(self._status, **changes)
        self._changed(self)

    def _end(self, state: str, reason: str) -> None:
        self._ending = True
        if self._folder:
            left = f"the files that it wrote are kept in {self._folder} on its worker"
            reason = f"{reason}; {left}" if reason else left

        async def finish() -> None:
            await in_thread(self._scratch.remove)
            self._held = False
            self._update(state=state, reason=reason)
            self.loop.call_later(0.01, self.stop)  # The report leaves before a worker stops.

        self.spawn(finish())

    def _master(self) -> contextlib.closing[Channel]:
        site = self._site
        return contextlib.closing(
            Channel.connect(site.master, site.credential, _TRANSFER_TIMEOUT_S)
        )

    async def _fetch(self) -> None:
        def fetch() -> None:
            with self._master() as master:
                download(master, self.order.bundle, self._bundle)

        try:
            await in_thread(fetch)
        except (OSError, ClusterError) as error:
            self.tell(_NotStarted(describe(error)))
        else:
            self.tell(_Ready())

    async def _return_bundle(self) -> None:
        def send() -> None:
            # The master logs a refusal, and asks again at the next report.
            with contextlib.suppress(OSError, ClusterError), self._master() as master:
                upload(master, ReturnBundle(self.order.spec.id), self._bundle)

        await in_thread(send)
        self._returning = False

    def _tell_keeper(self, msg: object) -> None:
        if self._link:
            self._link.send(msg)

    async def _run_once(self) -> None:
        ours, theirs = socket.socketpair()
        link = self._link = await Connection.over(ours)
        try:
            with theirs:
                keeper, folder = self._start_keeper(theirs.fileno())
        except OSError as error:
            link.abort()
            if self._folder and not tidy_folder(self._folder):
                self._folder = None
            self.tell(_NotStarted(describe(error)))
            return
        if self.stopping:
            link.send(EndDriver())
        exits: list[DriverExited] = []

        def hear(msg: object) -> None:
            if isinstance(msg, DriverExited):
                exits.append(msg)
            elif isinstance(msg, DriverStarted):
                starts = self._status.starts + 1
                self._update(state=RUNNING, reason="", exit_status=None, starts=starts, pid=msg.pid)

        await link.read(hear)
        if not exits and self._status.pid:  # The keeper itself has been killed.
            kill_group(self._status.pid)
        status = await in_thread(keeper.wait)
        left_files = await in_thread(lambda: tidy_folder(folder))
        self.tell(_Gone(exits[0] if exits else DriverExited(status or 1, False), left_files))

    def _start_keeper(self, link: int) -> tuple["subprocess.Popen[bytes]", str]:
        site, driver = self._site, self.order.spec.id
        folder = self._folder = self._folder or tempfile.mkdtemp(
            prefix=f"{driver}-", dir=os.path.dirname(self._scratch.path)
        )
        settings = {
            table.MASTER.name: f"spark://{site.master}",
            table.SUBMISSION_ID.name: driver,
            table.DRIVER_HOST.name: site.address.host,
            table.DRIVER_BIND_ADDRESS.name: site.address.host,
            table.CREDENTIAL_FILE.name: site.credential.path or "",
        }
        if site.work_dirs:
            settings[table.LOCAL_DIR.name] = os.path.dirname(self._scratch.path)
        spec = KeeperSpec(
            DriverStart(self._bundle, settings),
            self.order.allotment.executor,
            folder,
            self._log,
            link,
            self._lease_until,
            site.master,
            site.credential,
        )
        keeper = self._keeper = subprocess.Popen(
            [*python_command("minispark.actors.driver_keeper"), driver],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[link, self._scratch.lease],
            start_new_session=True,
        )
        assert keeper.stdin is not None
        with contextlib.suppress(OSError), keeper.stdin:
            keeper.stdin.write(frame(spec))
        return keeper, folder
