"""The part of a master that speaks cluster mode: it takes bundles in, and answers for the queue."""

import dataclasses
import time
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass
from typing import Any

from ..configs.settings import Settings
from ..configs.units import format_size
from ..errors import ClusterError, PySparkException
from ..rpc.connection import Connection
from ..storage.file_service import ReadFile, describe
from ..storage.scratch import checked_id
from .bundles import MAX_BUNDLE_BYTES, Bundle, BundleChunk, BundleStore, NextChunk, Refused
from .driver_messages import (
    RUNNING,
    AskDriver,
    DriverAbandoned,
    DriverReport,
    DriverSpec,
    DriverStatus,
    NoSuchDriver,
    RenewLeases,
    ReturnBundle,
    SubmitDriver,
)
from .driver_queue import DriverQueue
from .logs import Log
from .placement import WorkerLink
from .runtime import in_thread, reply_from_thread

MAX_UNFINISHED_DRIVERS = 1000
_MAX_NAME = 200


@dataclass
class _Upload:
    spec: DriverSpec
    bundle: Bundle
    # A worker returns the bundle of a driver that runs already.
    returned: bool
    writing: bool = False


class DriverDesk:
    """It runs on the master's loop. `lacking` says why a driver's application has no executor."""

    def __init__(
        self,
        workers: Mapping[str, WorkerLink],
        lease_s: float,
        log: Log,
        spawn: Callable[[Coroutine[Any, Any, object]], None],
        lacking: Callable[[str], str],
    ) -> None:
        self.queue = DriverQueue(workers, log)
        self._lease_s = lease_s
        self._log = log
        self._spawn = spawn
        self._lacking = lacking
        self._store = BundleStore()
        self._uploads: dict[Connection, _Upload] = {}

    def statuses(self) -> tuple[DriverStatus, ...]:
        """Every driver that is remembered, the newest first."""
        statuses = [self._explained(driver.status) for driver in self.queue.drivers.values()]
        return tuple(sorted(statuses, key=lambda status: -status.submitted_at))

    def handle(self, connection: Connection, worker: WorkerLink | None, body: object) -> bool:
        """Act on a message. False if it has no place here."""
        upload = self._uploads.get(connection)
        match body:
            case SubmitDriver() | ReturnBundle() if not upload:
                self._open_upload(connection, body)
            case BundleChunk(data) if (
                upload and not upload.writing and 0 < len(data) <= upload.bundle.missing_bytes
            ):
                upload.writing = True
                self._spawn(self._write(connection, upload, data))
            case ReadFile():
                self._spawn(reply_from_thread(connection, lambda: self._store.service.answer(body)))
            case AskDriver(driver_id, kill):
                connection.send(self._answer(driver_id, kill))
            case DriverReport() if worker and not _fault_in(body.order.spec):
                self.queue.on_report(worker, body)
            case RenewLeases(asked_at) if worker:
                self.queue.renew(worker, asked_at)
            case DriverAbandoned(allotment):
                self.queue.on_abandoned(allotment)
                connection.abort()  # The keeper's sign that it has been heard.
            case _:
                return False
        return True

    def on_disconnected(self, connection: Connection) -> None:
        """Nothing is kept of a bundle that did not arrive whole."""
        if upload := self._uploads.pop(connection, None):
            upload.bundle.remove()

    def close(self) -> None:
        """The master stops."""
        self._store.close()

    def _answer(self, driver_id: str, kill: bool) -> DriverStatus | NoSuchDriver:
        driver = self.queue.drivers.get(driver_id)
        if driver is None:
            return NoSuchDriver(time.monotonic() - self.queue.started_at)
        if kill:
            self.queue.kill(driver)
        return self._explained(driver.status)

    def _explained(self, status: DriverStatus) -> DriverStatus:
        if status.state == RUNNING and (lacking := self._lacking(status.id)):
            return dataclasses.replace(status, reason=f"it waits for cores: {lacking}")
        return status

    def _open_upload(self, connection: Connection, opening: SubmitDriver | ReturnBundle) -> None:
        try:
            spec = self._accepted(opening)
            bundle = self._store.create(spec.bundle_bytes)
        except (ClusterError, OSError) as error:
            self._refuse(connection, describe(error).rstrip("."))
            return
        self._uploads[connection] = _Upload(spec, bundle, isinstance(opening, ReturnBundle))
        connection.give_up_after(self._lease_s)
        connection.send(NextChunk())

    def _accepted(self, opening: SubmitDriver | ReturnBundle) -> DriverSpec:
        drivers = self.queue.drivers
        if isinstance(opening, ReturnBundle):
            if opening.driver not in drivers:
                raise ClusterError("it knows no such driver")
            return drivers[opening.driver].spec
        spec = opening.spec
        arriving = [upload.spec.id for upload in self._uploads.values()]
        if fault := _fault_in(spec):
            raise ClusterError(fault)
        if spec.id in drivers or spec.id in arriving:
            raise ClusterError(f"it has {spec.id} already")
        if len(arriving) + sum(not d.ended for d in drivers.values()) >= MAX_UNFINISHED_DRIVERS:
            raise ClusterError(f"{MAX_UNFINISHED_DRIVERS} drivers wait or run already")
        return dataclasses.replace(
            spec, name=spec.name[:_MAX_NAME], submitted_at=time.time(), lease_s=self._lease_s
        )

    async def _write(self, connection: Connection, upload: _Upload, data: bytes) -> None:
        try:
            await in_thread(lambda: upload.bundle.append(data))
        except OSError as error:
            self._refuse(connection, f"it cannot write {upload.bundle.path}: {describe(error)}")
            return
        upload.writing = False
        upload.bundle.missing_bytes -= len(data)
        if upload.bundle.missing_bytes:
            connection.send(NextChunk())
        elif self._uploads.pop(connection, None):
            self._on_arrived(upload)
            connection.send(self._answer(upload.spec.id, kill=False))

    def _on_arrived(self, upload: _Upload) -> None:
        spec = upload.spec
        driver = self.queue.drivers.get(spec.id)
        if not upload.returned:
            self._log.info("driver submitted", driver=spec.id, name=spec.name)
            self.queue.add(spec, upload.bundle)
            self.queue.schedule()
        elif driver and not driver.ended and not driver.bundle:
            driver.bundle = upload.bundle
            self._log.info("driver's files recovered", driver=spec.id)
        else:
            upload.bundle.remove()

    def _refuse(self, connection: Connection, reason: str) -> None:
        self._log.warning("driver's files refused", peer=connection.peer_name, reason=reason)
        self.on_disconnected(connection)
        connection.send(Refused(reason))


def _fault_in(spec: DriverSpec) -> str:
    try:
        checked_id(spec.id)
        Settings(spec.sizing)
    except PySparkException as error:
        return str(error)
    if not 0 < spec.bundle_bytes <= MAX_BUNDLE_BYTES:
        return f"its files must take at most {format_size(MAX_BUNDLE_BYTES)}"
    return "" if spec.cores > 0 and (spec.memory or 0) >= 0 else "the driver's size is not valid"
