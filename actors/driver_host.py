"""The part of a worker that runs drivers in cluster mode, and remembers how they ended."""

import contextlib
import dataclasses
import os
from collections.abc import Callable

from ..errors import ClusterError
from ..storage.file_service import describe
from ..storage.scratch import ScratchFolder, new_file
from .cluster_messages import Allotment
from .driver_keeper import KeepUntil, lease_clock
from .driver_messages import (
    ENDED,
    KEPT_DRIVERS,
    BundleWanted,
    DriverReport,
    LaunchDriver,
    Leases,
    RenewLeases,
    StopDriver,
    first_status,
)
from .driver_run import DriverRun, Site, Stop
from .log_files import log_name
from .logs import Log


class DriverHost:
    """It runs on the worker's loop, as part of that actor. `adopt` is given each new run."""

    def __init__(
        self,
        site: Site,
        log_dir: str | None,
        log: Log,
        tell_master: Callable[[object], None],
        adopt: Callable[[DriverRun], None],
    ) -> None:
        self.log_dir = log_dir
        # By allotment.
        self.runs: dict[str, DriverRun] = {}
        self._site = site
        self._log = log
        self._tell_master = tell_master
        self._adopt = adopt
        self._scratch: ScratchFolder | None = None
        # The drivers whose logs are kept, each with its last report if it ended here.
        self._past: dict[str, DriverReport | None] = {}
        self._stopping = False

    def allotments(self) -> list[Allotment]:
        """What drivers hold of this worker."""
        return [run.order.allotment for run in self.runs.values() if run.report.held]

    def greet_master(self) -> None:
        """Tell a master that may be new all that is known here."""
        for report in (*self._past.values(), *(run.report for run in self.runs.values())):
            if report:
                self._tell_master(report)
        self.renew_leases()

    def renew_leases(self) -> None:
        """Ask that supervised drivers may run on."""
        if any(run.order.spec.supervised for run in self.runs.values()):
            self._tell_master(RenewLeases(lease_clock()))

    def handle(self, body: object) -> bool:
        """Act on a message from the master. False if it has no place here."""
        match body:
            case LaunchDriver():
                self._launch(body)
            case Leases(asked_at, allotments):
                for run in filter(None, map(self.runs.get, allotments)):
                    if run.order.spec.supervised:
                        run.tell(KeepUntil(asked_at + run.order.spec.lease_s))
            case StopDriver(allotment, superseded):
                if allotment in self.runs:
                    self.runs[allotment].tell(Stop.SUPERSEDED if superseded else Stop.KILLED)
            case BundleWanted(allotment):
                if allotment in self.runs:
                    self.runs[allotment].tell(body)
            case _:
                return False
        return True

    def shut_down(self, *, grace: bool) -> None:
        """Supervised drivers move at once. The others cannot, so they get the grace to finish."""
        self._stopping = True
        for run in self.runs.values():
            if run.order.spec.supervised or not grace:
                run.tell(Stop.WORKER_STOPS)

    def close(self) -> None:
        """The worker stops."""
        for run in self.runs.values():
            run.stop()
        if self._scratch:
            self._scratch.remove()

    def _launch(self, order: LaunchDriver) -> None:
        try:
            if self._stopping:
                raise ClusterError("it is stopping")
            run = DriverRun(order, self._site, self._log_path(order.spec.id), self._on_changed)
        except (ClusterError, OSError) as error:
            reason = f"its worker could not start it: {describe(error)}"
            status = first_status(order.spec, order.starts)
            status = dataclasses.replace(status, reason=reason, worker=self._site.worker)
            self._tell_master(DriverReport(order, status, False, False))
            return
        self._past.pop(order.spec.id, None)
        self.runs[order.allotment.executor] = run
        run.stopped.add_done_callback(lambda _: self.runs.pop(order.allotment.executor, None))
        self._adopt(run)
        self.renew_leases()

    def _log_path(self, driver: str) -> str:
        if self.log_dir is None:
            self._scratch = ScratchFolder(self._site.work_dirs)
            self.log_dir = self._scratch.path
        return new_file(self.log_dir, log_name(driver))

    def _on_changed(self, run: DriverRun) -> None:
        report = run.report
        status = report.status
        self._log.info("driver", driver=status.id, state=status.state, reason=status.reason)
        self._tell_master(report)
        if report.held:
            return
        self._past[status.id] = report if status.state in ENDED else None
        for oldest in list(self._past)[:-KEPT_DRIVERS]:
            del self._past[oldest]
            with contextlib.suppress(OSError):
                os.unlink(self._log_path(oldest))
