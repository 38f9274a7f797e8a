"""The small process between a worker and a driver in cluster mode.

It runs no user code, so it can always kill the driver: when its worker dies, and when a lease ends
while the worker is frozen or cut off. It also keeps the driver's log within its limit.
"""

import contextlib
import os
import select
import signal
import socket
import subprocess
import threading
import time

from ..rpc.channel import Channel
from ..rpc.codec import message
from ..rpc.credential import Credential
from ..rpc.frames import FrameDecoder, frame, read_one
from ..rpc.places import Address
from .driver_files import append_to_log, tidy_folder
from .driver_messages import DriverAbandoned
from .processes import kill_group, python_command

STOP_GRACE_S = 5.0
_TICK_S = 0.1
_LAST_OUTPUT_S = 2.0
_FAREWELL_S = 5.0


@message
class DriverStart:
    """Goes to a driver on its standard input."""

    bundle: str
    # The worker's word on some settings, which wins over the submitter's.
    settings: dict[str, str]


@message
class KeeperSpec:
    """Goes to a keeper on its standard input."""

    start: DriverStart
    allotment: str
    folder: str
    log: str
    # The number of the socket to the worker.
    link: int
    until: float
    master: Address
    credential: Credential


@message
class KeepUntil:
    """A longer lease, by `lease_clock`."""

    until: float


@message
class EndDriver:
    """SIGTERM now, and SIGKILL if that does not do."""


@message
class DriverStarted:
    pid: int


@message
class DriverExited:
    # An exit code or a negated signal.
    status: int
    lease_ended: bool


def lease_clock() -> float:
    """Seconds that all processes of a machine agree on, and that pass while it sleeps."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class _Keeper:
    def __init__(self, spec: KeeperSpec) -> None:
        self._spec = spec
        self._link = socket.socket(fileno=spec.link)
        self._until = spec.until
        self._orphaned = False

    def run(self) -> None:
        spec = self._spec
        append_to_log(spec.log, b"")  # A driver that has said nothing yet has an empty log.
        driver = subprocess.Popen(
            # The id is there only for `ps`.
            [*python_command("minispark.cli.cluster_driver"), str(os.getpid()), spec.allotment],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=spec.folder,
            env={**os.environ, "PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "1"},
            start_new_session=True,
        )
        assert driver.stdin is not None
        assert driver.stdout is not None
        self._tell_worker(DriverStarted(driver.pid))
        # On a thread, so that a slow disk cannot put off a kill.
        copier = threading.Thread(target=self._copy, args=[driver.stdout.fileno()], daemon=True)
        copier.start()
        with contextlib.suppress(OSError), driver.stdin:
            driver.stdin.write(frame(spec.start))
        self._watch(driver)
        lease_ended = driver.poll() is None and lease_clock() >= self._until
        kill_group(driver.pid)
        status = driver.wait()
        copier.join(_LAST_OUTPUT_S)  # A process that has left the group may hold the pipe.
        self._tell_worker(DriverExited(status, lease_ended))

    def finish(self) -> None:
        tidy_folder(self._spec.folder)
        if self._orphaned:
            spec = self._spec
            with contextlib.suppress(OSError):
                master = Channel.connect(spec.master, spec.credential, _FAREWELL_S)
                master.call(DriverAbandoned(spec.allotment), object)

    def _watch(self, driver: "subprocess.Popen[bytes]") -> None:
        """Return when the driver has exited, or must be killed."""
        decoder, poll = FrameDecoder(), select.poll()
        poll.register(self._link, select.POLLIN)
        kill_at = float("inf")
        while driver.poll() is None:
            # Orders come first: a renewal may be waiting.
            if not poll.poll(0) and lease_clock() >= min(self._until, kill_at):
                return
            if not poll.poll(_TICK_S * 1000):
                continue
            data = b""
            with contextlib.suppress(OSError):
                data = self._link.recv(1 << 16)
            if not data:
                self._orphaned = True
                return
            for order in decoder.feed(data):
                if isinstance(order, KeepUntil):
                    self._until = order.until
                else:
                    driver.send_signal(signal.SIGTERM)
                    kill_at = lease_clock() + STOP_GRACE_S

    def _copy(self, output: int) -> None:
        while data := os.read(output, 1 << 16):
            append_to_log(self._spec.log, data)

    def _tell_worker(self, msg: object) -> None:
        with contextlib.suppress(OSError):
            self._link.sendall(frame(msg))


def main() -> None:
    """Run one driver, once."""
    spec = read_one(0)
    if isinstance(spec, KeeperSpec):
        keeper = _Keeper(spec)
        try:
            keeper.run()
        finally:
            keeper.finish()


if __name__ == "__main__":
    main()
