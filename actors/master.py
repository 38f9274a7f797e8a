"""The master: shares the workers' cores between applications, first come first served.

It stores nothing. After a restart, workers and drivers register again and say what they have.
The drivers of cluster mode are served before applications.
"""

import enum
import itertools
import os
import time
from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..configs import table
from ..configs.settings import Settings
from ..errors import PySparkValueError
from ..rpc.connection import Connection
from ..rpc.credential import Credential
from ..rpc.handshake import is_loopback
from ..rpc.places import Address
from ..scheduler.cluster_manager import Application, Grant
from .cluster_messages import (
    Allotment,
    Demand,
    Draining,
    ExecutorExited,
    Heartbeat,
    LaunchExecutor,
    RegisterApplication,
    RegisterWorker,
)
from .cluster_state import ApplicationState, ClusterState, ExecutorState, WorkerState
from .logs import Log
from .placement import MAX_WORKER_CORES, TOO_LARGE_PATIENCE_S, Capacity, Needs, WorkerLink
from .runtime import Actor, Disconnected, Received

if TYPE_CHECKING:
    from .driver_desk import DriverDesk

DEFAULT_PORT = 7077
WORKER_TIMEOUT_S = 60.0
MAX_FAILED_STARTS = 4
KEPT_APPLICATIONS = 200
UI_ADDRESS_KEY = "spark.driver.appUIAddress"
_CHECK_INTERVAL_S = 0.5
_FIRST_BACKOFF_S = 0.1
# After MAX_FAILED_STARTS. The cause may be a cut link or a full disk, and those get mended.
_LONG_BACKOFF_S = 10.0
# Time for the workers to register again, so that an application is not served twice.
_RECOVERY_S = 2.0


class _Timer(enum.Enum):
    CHECK_WORKERS = enum.auto()
    SCHEDULE = enum.auto()


@dataclass(eq=False)
class _App:
    application: Application
    connection: Connection
    needs: Needs
    demand: int
    not_before: float = 0.0
    grant: Grant | None = None
    # By worker: executors in a row that never came up, and when the next may be tried.
    failed_starts: dict[str, tuple[int, float]] = field(default_factory=dict)
    last_failure: str = ""
    served: bool = False
    started_at: float = field(default_factory=time.time)


class Master(Actor[_Timer]):
    """Never unpickles and runs no user code."""

    def __init__(
        self, credential: Credential, log: Log, worker_timeout_s: float = WORKER_TIMEOUT_S
    ) -> None:
        super().__init__()
        self._log = log
        self._worker_timeout_s = worker_timeout_s
        self._listener = self.listener(credential, log)
        self._workers: dict[Connection, WorkerLink] = {}
        self._workers_by_id: dict[str, WorkerLink] = {}
        self._desk: DriverDesk | None = None
        self._apps: dict[Connection, _App] = {}
        self._finished: deque[ApplicationState] = deque(maxlen=KEPT_APPLICATIONS)
        self._address = Address("", 0)
        self._started_at = time.time()
        # Ids are never reused, not even by the next master.
        run = os.urandom(2).hex()
        self._executor_ids = (f"{number}-{run}" for number in itertools.count())

    def accept_drivers(self) -> None:
        """Offer cluster mode. The master of a local job starts sooner without that code."""
        from .driver_desk import DriverDesk

        self._desk = DriverDesk(
            self._workers_by_id, self._worker_timeout_s, self._log, self.spawn, self._lacking
        )

    def _lacking(self, driver: str) -> str:
        for app in self._apps.values():
            if app.grant and app.application.settings.get(table.SUBMISSION_ID.name) == driver:
                return app.grant.lacking
        return ""

    def on_stop(self, error: BaseException | None) -> None:
        if self._desk:
            self._desk.close()

    async def start(self, host: str, port: int) -> Address:
        """Listen, and return the address that was bound."""
        self.every(_CHECK_INTERVAL_S, _Timer.CHECK_WORKERS)
        self._address = await self._listener.bind(host, port)
        return self._address

    def snapshot(self) -> ClusterState:
        """The cluster as it is now. Call it on the master's loop."""
        workers = tuple(map(_worker_state, self._workers.values()))
        current = [self._state_of(app) for app in self._apps.values()]
        applications = (*current, *reversed(self._finished))
        drivers = self._desk.statuses() if self._desk else ()
        return ClusterState(self._address, self._started_at, workers, applications, drivers)

    def _state_of(self, app: _App) -> ApplicationState:
        application = app.application
        executors = tuple(
            ExecutorState(held.executor, worker.id, worker.address, held.cores, held.memory)
            for worker in self._workers.values()
            for held in worker.capacity.allotments.values()
            if held.application == application.id
        )
        reason = app.grant.lacking if app.grant else ""
        return ApplicationState(
            application.id,
            application.name,
            "WAITING" if app.demand and not executors else "RUNNING",
            reason,
            executors,
            app.started_at,
            None,
            application.settings.get(UI_ADDRESS_KEY, "").partition("?")[0] or None,
            application.settings.get(table.SUBMISSION_ID.name),
        )

    def receive(self, msg: _Timer | Received | Disconnected) -> None:
        match msg:
            case Received(_, Heartbeat()):
                return
            case _Timer.CHECK_WORKERS:
                for connection in self._workers:
                    connection.silent_s += _CHECK_INTERVAL_S
                    if connection.silent_s > self._worker_timeout_s:
                        connection.abort()
                if not self._desk:
                    return
            case Received(connection, body):
                self._on_message(connection, body)
            case Disconnected(connection, reason):
                if worker := self._workers.get(connection):
                    self._remove_worker(worker)
                    self._log.warning("worker lost", worker=worker.id, reason=reason)
                elif app := self._apps.pop(connection, None):
                    self._on_application_ended(app)
                if self._desk:
                    self._desk.on_disconnected(connection)
        if self._desk:
            self._desk.queue.schedule()
        for app in self._apps.values():
            self._serve(app)

    def _on_message(self, connection: Connection, body: object) -> None:
        worker, app = self._workers.get(connection), self._apps.get(connection)
        match body:
            case RegisterWorker() if (
                not (app or worker) and 0 < body.cores <= MAX_WORKER_CORES and body.memory > 0
            ):
                self._add_worker(connection, body)
            case RegisterApplication() if not worker:
                self._add_application(connection, body)
            case Demand(executors) if app:
                app.demand = executors
            case ExecutorExited() if worker:
                self._on_executor_exited(worker, body)
            case Draining() if worker:
                worker.draining = True
            case _ if not (self._desk and self._desk.handle(connection, worker, body)):
                self._log.warning("unexpected message", kind=type(body).__name__)
                connection.abort()

    def _add_worker(self, connection: Connection, msg: RegisterWorker) -> None:
        if old := self._workers_by_id.get(msg.worker):
            self._remove_worker(old)
            old.connection.abort()
        running = {allotment.executor: allotment for allotment in msg.running}
        capacity = Capacity(msg.cores, msg.memory, running)
        worker = WorkerLink(msg.worker, connection, capacity, msg.address)
        self._workers[connection] = self._workers_by_id[worker.id] = worker
        connection.send(Heartbeat())
        self._log.info(
            "worker registered",
            worker=msg.worker,
            address=str(msg.address),
            cores=msg.cores,
            memory=msg.memory,
        )
        hidden = [w.id for w in self._workers.values() if is_loopback(w.address.host)]
        if 0 < len(hidden) < len(self._workers):
            self._log.warning(
                "workers on loopback cannot be reached from other machines; give them --host",
                workers=hidden,
            )

    def _remove_worker(self, worker: WorkerLink) -> None:
        del self._workers[worker.connection], self._workers_by_id[worker.id]
        if self._desk:
            self._desk.queue.on_worker_lost(worker)

    def _add_application(self, connection: Connection, msg: RegisterApplication) -> None:
        application = msg.application
        try:
            needs = Needs(Settings(application.settings))
        except PySparkValueError as error:
            connection.send(Grant(0, 0, str(error), 0))
            return
        for old in [
            a.connection for a in self._apps.values() if a.application.id == application.id
        ]:
            del self._apps[old]
            old.abort()
        for earlier in [state for state in self._finished if state.id == application.id]:
            self._finished.remove(earlier)  # Only its link had ended.
        app = self._apps[connection] = _App(application, connection, needs, msg.demand)
        connection.give_up_after(self._worker_timeout_s)
        if msg.returning:
            app.served = True
            app.not_before = self._schedule_after(_RECOVERY_S)
        self._log.info("application registered", application=application.id, name=application.name)

    def _on_application_ended(self, app: _App) -> None:
        self._log.info("application ended", application=app.application.id)
        last = self._state_of(app)
        self._finished.append(
            last._replace(state="FINISHED", reason="", ended_at=time.time(), ui_address=None)
        )

    def _on_executor_exited(self, worker: WorkerLink, msg: ExecutorExited) -> None:
        allotment = worker.capacity.allotments.pop(msg.executor, None)
        self._log.info("executor exited", executor=msg.executor, reason=msg.reason)
        for app in self._apps.values():
            if allotment and app.application.id == allotment.application:
                count, _ = app.failed_starts.pop(worker.id, (0, 0))
                if not msg.was_up:
                    brief = count + 1 < MAX_FAILED_STARTS
                    retry_at = self._schedule_after(
                        _FIRST_BACKOFF_S * 2**count if brief else _LONG_BACKOFF_S
                    )
                    app.failed_starts[worker.id] = (count + 1, retry_at)
                    app.last_failure = msg.reason

    def _schedule_after(self, delay_s: float) -> float:
        self.after(delay_s + 0.01, _Timer.SCHEDULE)  # The loop's timers are a little early.
        return self.loop.time() + delay_s

    def _serve(self, app: _App) -> None:
        now = self.loop.time()
        if now < app.not_before:
            return
        workers = [worker for worker in self._workers.values() if not worker.draining]
        held = [
            allotment
            for worker in workers
            for allotment in worker.capacity.allotments.values()
            if allotment.application == app.application.id
        ]
        usable = {}
        for worker in workers:
            _, retry_at = app.failed_starts.get(worker.id, (0, now))
            if retry_at <= now:
                usable[worker.capacity] = worker
        cores_held = sum(allotment.cores for allotment in held)
        for capacity, cores, memory in app.needs.place(
            list(usable), app.demand - len(held), cores_held
        ):
            allotment = Allotment(next(self._executor_ids), app.application.id, cores, memory)
            capacity.allotments[allotment.executor] = allotment
            usable[capacity].connection.send(LaunchExecutor(app.application, allotment))
            held.append(allotment)
        grant = Grant(len(held), sum(allotment.cores for allotment in held))
        app.served |= bool(held)
        if not held and app.demand:
            grant = _why_nothing(app, workers)
        if grant != app.grant:
            app.grant = grant
            app.connection.send(grant)
            if grant.lacking:
                self._log.info(
                    "application waiting", application=app.application.id, reason=grant.lacking
                )


def _worker_state(worker: WorkerLink) -> WorkerState:
    has = worker.capacity
    used = has.cores - has.free_cores, has.memory - has.free_memory
    return WorkerState(worker.id, worker.address, has.cores, has.memory, *used, worker.draining)


def _why_nothing(app: _App, workers: list[WorkerLink]) -> Grant:
    if not workers:
        return Grant(0, 0, "the cluster has no workers")
    fitting = [worker for worker in workers if app.needs.could_fit(worker.capacity)]
    if not fitting:
        lacking = (
            f"no worker is large enough for an executor of {app.needs.describe()} "
            "(spark.executor.cores, spark.task.cpus, spark.executor.memory)"
        )
        return Grant(0, 0, lacking, TOO_LARGE_PATIENCE_S)
    if not any(app.needs.could_fit(worker.capacity.beside_drivers()) for worker in fitting):
        lacking = f"drivers in cluster mode leave no room for an executor of {app.needs.describe()}"
        # The script has asked for more than its submission did, and its own driver is in the way.
        stuck = table.SUBMISSION_ID.name in app.application.settings and not app.served
        return Grant(0, 0, lacking, TOO_LARGE_PATIENCE_S if stuck else None)
    failures = [app.failed_starts.get(worker.id, (0, 0))[0] for worker in fitting]
    if min(failures) >= MAX_FAILED_STARTS:
        return Grant(0, 0, f"executors fail to start: the last one {app.last_failure}", 0)
    if all(failures):
        return Grant(0, 0)  # Another try is on its way.
    return Grant(
        0, 0, f"other applications hold the workers, and none has {app.needs.describe()} free"
    )
