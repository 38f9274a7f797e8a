"""What `minispark-submit` does in cluster mode: submit a driver, and ask after it."""

import contextlib
import os
import sys
import time
from collections.abc import Sequence

from ..actors.bundles import upload
from ..actors.driver_messages import (
    ENDED,
    FINISHED,
    AskDriver,
    DriverSpec,
    DriverStatus,
    NoSuchDriver,
    SubmitDriver,
)
from ..actors.log_files import fetch_log
from ..actors.placement import SIZING, describe_size
from ..configs import table
from ..configs.settings import Settings
from ..errors import ClusterError, HandshakeError
from ..rpc.channel import Channel
from ..rpc.credential import credential_path, load_credential
from ..rpc.places import Address
from ..storage.file_service import describe
from ..storage.scratch import ScratchFolder

_POLL_S = 0.2
_REPLY_TIMEOUT_S = 30.0
# A master that was started a moment ago needs that long to listen, and then to hear from workers.
_FIRST_CONTACT_S = 5.0
_RECOVERY_S = 3.0
_KILL_PATIENCE_S = 20.0


class Client:
    """Each command returns the exit status of `minispark-submit`."""

    def __init__(self, master: Address, settings: Settings) -> None:
        self._master = master
        self._settings = settings
        self._credential = load_credential(credential_path(settings.get(table.CREDENTIAL_FILE)))
        self._channel: Channel | None = None

    def submit(self, script: str, arguments: Sequence[str]) -> int:
        """Send a job, print its id, and wait for it if the settings say so."""
        from .job_bundle import pack  # It loads the engine, which the other commands do without.

        settings = self._settings
        driver = f"driver-{time.strftime('%Y%m%d%H%M%S')}-{os.urandom(3).hex()}"
        scratch = ScratchFolder([])
        try:
            bundle = os.path.join(scratch.path, "bundle")
            pack(bundle, script, arguments, settings.values)
            spec = DriverSpec(
                driver,
                settings.get(table.APP_NAME) or os.path.basename(script),
                settings[table.DRIVER_CORES],
                settings.get(table.DRIVER_MEMORY),
                settings[table.SUPERVISE],
                {key: value for key, value in settings.values.items() if key in SIZING},
                os.path.getsize(bundle),
            )
            status = self._send(spec, bundle)
        finally:
            scratch.remove()
        print(driver, flush=True)
        if settings[table.WAIT_FOR_DRIVER]:
            return self._wait(status)
        if status.reason:
            _say(f"{driver} is waiting: {status.reason}.")
        return 0

    def status(self, driver: str) -> int:
        """Print a driver's state."""
        _print(self._ask(driver))
        return 0

    def kill(self, driver: str) -> int:
        """Stop a driver, and wait until it has gone."""
        deadline = time.monotonic() + _KILL_PATIENCE_S
        while (status := self._ask(driver, kill=True)).state not in ENDED:
            if time.monotonic() > deadline:
                _print(status)
                _say(f"{driver} has not stopped yet. It will when its worker answers.")
                return 1
            time.sleep(_POLL_S)
        _print(status)
        return 0

    def logs(self, driver: str) -> int:
        """Print what a driver has written to its standard output and error."""
        status = self._ask(driver)
        if status.worker_address is None or not status.starts:
            raise ClusterError(f"{driver} has not been started. It is {_summary(status)}.")
        sys.stdout.buffer.write(fetch_log(status.worker_address, self._credential, driver))
        return 0

    def _send(self, spec: DriverSpec, bundle: str) -> DriverStatus:
        try:
            status = upload(self._connect(_FIRST_CONTACT_S), SubmitDriver(spec), bundle)
        except OSError as error:
            raise ClusterError(
                f"The link to the master broke while the job was sent: {describe(error)}. "
                f"`--status {spec.id}` tells whether it arrived."
            ) from None
        assert isinstance(status, DriverStatus)
        return status

    def _wait(self, status: DriverStatus) -> int:
        said = ""
        try:
            while True:
                if (summary := _summary(status)) != said:
                    _say(f"{status.id} is {(said := summary)}.")
                if status.state in ENDED:
                    return 0 if status.state == FINISHED else status.exit_status or 1
                time.sleep(_POLL_S)
                status = self._ask(status.id, patient=True)
        except KeyboardInterrupt:
            _say(f"{status.id} goes on. Stop it with --kill.")
            raise

    def _ask(self, driver: str, *, kill: bool = False, patient: bool = False) -> DriverStatus:
        """With `patient`, wait out a restart of the master."""
        patience_s = self._settings[table.NETWORK_TIMEOUT] if patient else _FIRST_CONTACT_S
        while True:
            channel = self._connect(patience_s)
            try:
                reply = channel.call(AskDriver(driver, kill), object)
            except OSError:
                channel.close()
                self._channel = None
            else:
                if isinstance(reply, DriverStatus):
                    return reply
                assert isinstance(reply, NoSuchDriver)
                if reply.master_uptime_s > _RECOVERY_S * (5 if patient else 1):
                    raise ClusterError(
                        f"The master knows no driver {driver!r}. It forgets old ones, and in a "
                        "restart those that wait for a worker."
                    )
            time.sleep(_POLL_S)

    def _connect(self, patience_s: float) -> Channel:
        deadline = time.monotonic() + patience_s
        while self._channel is None:
            try:
                self._channel = Channel.connect(self._master, self._credential, _REPLY_TIMEOUT_S)
            except OSError as error:
                if isinstance(error, HandshakeError) or time.monotonic() > deadline:
                    raise ClusterError(
                        f"Cannot reach the master at spark://{self._master}: {describe(error)}."
                    ) from None
                time.sleep(_POLL_S)
        return self._channel


def _say(text: str) -> None:
    with contextlib.suppress(OSError):
        print(f"minispark-submit: {text}", file=sys.stderr, flush=True)


def _summary(status: DriverStatus) -> str:
    return f"{status.state}: {status.reason}" if status.reason else status.state


def _print(status: DriverStatus) -> None:
    facts = {
        "id": status.id,
        "name": " ".join(status.name.split()),
        "state": status.state,
        "reason": status.reason,
        "exit status": status.exit_status,
        "supervised": "yes" if status.supervised else "no",
        "starts": status.starts,
        "size": describe_size(status.cores, status.memory),
        "worker": status.worker_address,
        "pid": status.pid,
    }
    for label, value in facts.items():
        if value not in (None, ""):
            print(f"{label}: {value}")
