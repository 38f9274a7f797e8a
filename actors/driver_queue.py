"""The master's book of drivers in cluster mode: which wait, where the others run, how they ended.

A supervised driver never runs twice at once, because it runs on a lease. Its keeper kills it when
the lease ends, and the master launches it elsewhere only then, or on word that it is dead.
"""

import dataclasses
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..configs.settings import Settings
from .bundles import Bundle
from .cluster_messages import Allotment
from .driver_messages import (
    ENDED,
    ERROR,
    FAILED,
    KEPT_DRIVERS,
    KILLED,
    RELAUNCHING,
    UNKNOWN,
    BundleWanted,
    DriverReport,
    DriverSpec,
    DriverStatus,
    LaunchDriver,
    Leases,
    StopDriver,
    first_status,
)
from .driver_placement import NoPlace, place_driver
from .logs import Log
from .placement import DRIVERS, TOO_LARGE_PATIENCE_S, Needs, WorkerLink
from .runtime import backoff_s

_MAX_FAILED_LAUNCHES = 4
_MAX_BACKOFF_S = 60.0
# For a keeper to act on the end of a lease, and for clocks that run at different speeds.
_LEASE_MARGIN_S = 2.0


@dataclass(eq=False)
class QueuedDriver:
    spec: DriverSpec
    status: DriverStatus
    needs: Needs
    bundle: Bundle | None = None
    launch: int = 0
    # Whether `status.worker` has it, as far as the master knows.
    placed: bool = False
    # Whether this master has let it run, rather than only heard of it.
    settled: bool = False
    # No lease of its is younger than this.
    heard_at: float = 0.0
    not_before: float = 0.0
    give_up_at: float = math.inf
    failed_launches: int = 0
    abandoned: bool = False
    kill_wanted: bool = False

    @property
    def allotment(self) -> str:
        """The id of its latest launch."""
        return f"{self.spec.id}-{self.launch}"

    @property
    def ended(self) -> bool:
        """Whether nothing more is expected of it."""
        return self.status.state in ENDED


class DriverQueue:
    """`workers` are the master's, by id. Times are by the monotonic clock."""

    def __init__(self, workers: Mapping[str, WorkerLink], log: Log) -> None:
        self.drivers: dict[str, QueuedDriver] = {}
        self._workers = workers
        self._log = log
        self.started_at = time.monotonic()

    def add(self, spec: DriverSpec, bundle: Bundle | None) -> QueuedDriver:
        """Put a driver at the end of the queue."""
        needs = Needs(Settings(spec.sizing))
        self.drivers[spec.id] = QueuedDriver(spec, first_status(spec), needs, bundle)
        return self.drivers[spec.id]

    def kill(self, driver: QueuedDriver) -> None:
        """Stop a driver for good. One whose worker is away is stopped when that comes back."""
        driver.kill_wanted = True
        if driver.placed:
            self._stop(driver, superseded=False)
        elif not driver.ended:
            self._change(driver, state=KILLED, reason="it was killed while it waited")

    def on_report(self, worker: WorkerLink, report: DriverReport) -> None:
        """Believe a worker, unless it speaks of a launch that has been superseded."""
        order = report.order
        if not report.held:
            worker.capacity.allotments.pop(order.allotment.executor, None)
        driver = self.drivers.get(order.spec.id)
        if driver is None or (order.launch > driver.launch and not driver.settled):
            driver = self._adopt(driver, report)
        elif (driver.status.worker, driver.launch) != (worker.id, order.launch):
            if report.held:
                worker.connection.send(StopDriver(order.allotment.executor, superseded=True))
            return
        driver.placed, driver.heard_at = report.held, time.monotonic()
        self._change(driver, **vars(report.status))
        if driver.kill_wanted:
            self.kill(driver)
        elif not report.held and not driver.ended:
            self._on_given_back(driver, started=report.status.starts > order.starts)
        elif report.held and driver.spec.supervised and not driver.bundle:
            worker.connection.send(BundleWanted(driver.allotment))
        elif not driver.spec.supervised and report.status.starts:
            self._drop_bundle(driver)

    def renew(self, worker: WorkerLink, asked_at: float) -> None:
        """Let a worker's supervised drivers run on."""
        now = time.monotonic()
        renewed = [
            driver
            for driver in self._placed_on(worker.id)
            if now >= driver.not_before
            and driver.status.state != UNKNOWN
            and not driver.kill_wanted
        ]
        for driver in renewed:
            driver.heard_at, driver.settled = now, True
        worker.connection.send(Leases(asked_at, tuple(driver.allotment for driver in renewed)))

    def on_worker_lost(self, worker: WorkerLink) -> None:
        """Its drivers may still be running."""
        last_heard_at = time.monotonic() - worker.connection.silent_s
        for driver in self._placed_on(worker.id):
            driver.heard_at = max(driver.heard_at, last_heard_at)
            self._change(driver, state=UNKNOWN, reason="the master has lost touch with its worker")

    def on_abandoned(self, allotment: str) -> None:
        """A launch has died with its worker."""
        for driver in self.drivers.values():
            driver.abandoned |= driver.allotment == allotment

    def schedule(self) -> None:
        """Give up on lost workers, and launch what fits, oldest first."""
        now = time.monotonic()
        # Drivers of one size wait for one reason.
        refusals: dict[object, NoPlace] = {}
        for driver in list(self.drivers.values()):
            spec = driver.spec
            safe_at = driver.heard_at + spec.lease_s + _LEASE_MARGIN_S
            if driver.status.state == UNKNOWN and (driver.abandoned or now >= safe_at):
                self._give_up_worker(driver)
            if driver.placed or driver.ended or now < driver.not_before:
                continue
            size = spec.cores, spec.memory, *spec.sizing.items()
            found = refusals.get(size) or self._find_place(driver)
            if isinstance(found, NoPlace):
                refusals[size] = found
                self._keep_waiting(driver, found, now)
            else:
                self._launch(driver, *found)

    def _adopt(self, known: QueuedDriver | None, report: DriverReport) -> QueuedDriver:
        """Take on a driver of an earlier master's."""
        if known:
            self._stop(known, superseded=True)
        driver = known or self.add(report.order.spec, None)
        driver.launch = report.order.launch
        # Without a lease, it may have a successor on a worker that has not been heard from yet.
        quiet_at = self.started_at + driver.spec.lease_s + _LEASE_MARGIN_S
        driver.not_before = 0.0 if report.leased else quiet_at
        return driver

    def _on_given_back(self, driver: QueuedDriver, *, started: bool) -> None:
        driver.failed_launches = 0 if started else driver.failed_launches + 1
        if driver.failed_launches >= _MAX_FAILED_LAUNCHES and not driver.spec.supervised:
            self._change(driver, state=ERROR)
        elif driver.failed_launches:
            delay_s = backoff_s(driver.failed_launches, 0.25, _MAX_BACKOFF_S)
            driver.not_before = max(driver.not_before, time.monotonic() + delay_s)
        self._check_bundle(driver)

    def _give_up_worker(self, driver: QueuedDriver) -> None:
        driver.placed = False
        if driver.kill_wanted and (driver.spec.supervised or driver.abandoned):
            state, reason = KILLED, "it was killed, and its worker was lost"
        elif driver.spec.supervised:
            state, reason = RELAUNCHING, "its worker was lost"
        elif driver.abandoned:
            state, reason = FAILED, "it died with its worker"
        else:
            state, reason = ERROR, "its worker was lost; if that is only cut off, it still runs"
        self._change(driver, state=state, reason=reason, pid=None)
        self._check_bundle(driver)

    def _check_bundle(self, driver: QueuedDriver) -> None:
        if not driver.ended and not driver.bundle:
            reason = f"{driver.status.reason}, and the restarted master has no copy of its files"
            self._change(driver, state=ERROR, reason=reason)

    def _find_place(self, driver: QueuedDriver) -> tuple[WorkerLink, int] | NoPlace:
        workers = [worker for worker in self._workers.values() if not worker.draining]
        workers.sort(key=lambda w: (w.id == driver.status.worker, -w.capacity.free_cores))
        others = [other.needs for other in self.drivers.values() if other.placed]
        return place_driver(driver.spec, driver.needs, others, workers)

    def _keep_waiting(self, driver: QueuedDriver, why: NoPlace, now: float) -> None:
        hopeless = why.too_small and not driver.status.starts
        driver.give_up_at = (
            min(driver.give_up_at, now + TOO_LARGE_PATIENCE_S) if hopeless else math.inf
        )
        state = ERROR if now >= driver.give_up_at else driver.status.state
        if (state, why.reason) != (driver.status.state, driver.status.reason):
            self._change(driver, state=state, reason=why.reason)

    def _launch(self, driver: QueuedDriver, worker: WorkerLink, memory: int) -> None:
        assert driver.bundle is not None
        driver.launch += 1
        driver.placed, driver.settled, driver.abandoned = True, True, False
        driver.heard_at, driver.give_up_at = time.monotonic(), math.inf
        allotment = Allotment(driver.allotment, DRIVERS, driver.spec.cores, memory)
        worker.capacity.allotments[allotment.executor] = allotment
        worker.connection.send(
            LaunchDriver(
                driver.spec, driver.launch, allotment, driver.bundle.name, driver.status.starts
            )
        )
        self._change(
            driver, reason="", memory=memory, worker=worker.id, worker_address=worker.address
        )

    def _stop(self, driver: QueuedDriver, *, superseded: bool) -> None:
        if worker := self._workers.get(driver.status.worker or ""):
            worker.connection.send(StopDriver(driver.allotment, superseded))

    def _placed_on(self, worker: str) -> list[QueuedDriver]:
        return [d for d in self.drivers.values() if d.placed and d.status.worker == worker]

    def _change(self, driver: QueuedDriver, /, **changes: Any) -> None:
        before = driver.status
        status = driver.status = dataclasses.replace(before, **changes)
        if (status.state, status.reason) != (before.state, before.reason):
            self._log.info("driver", driver=status.id, state=status.state, reason=status.reason)
        if driver.ended:
            self._drop_bundle(driver)
            self.drivers[driver.spec.id] = self.drivers.pop(driver.spec.id, driver)
            ended = [key for key, each in self.drivers.items() if each.ended]
            for key in ended[:-KEPT_DRIVERS]:
                del self.drivers[key]

    @staticmethod
    def _drop_bundle(driver: QueuedDriver) -> None:
        if driver.bundle:
            driver.bundle.remove()
            driver.bundle = None
