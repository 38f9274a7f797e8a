"""The executor: runs one application's tasks in slot processes, and watches over them.

It runs no user code and unpickles nothing, so no task can silence its heartbeat or crash it.
"""

import asyncio
import enum
import itertools
import shutil
import socket
import traceback
from dataclasses import dataclass, field
from typing import NamedTuple

import uvloop

from ..configs import table
from ..configs.settings import Settings
from ..errors import ClusterError
from ..rpc.connection import Connection
from ..scheduler.outcomes import Failed, Killed, Outcome
from .block_manager import BlockManager, Finished, PeerRequest, SlotRequest
from .cluster_messages import ExecutorSpec, Heartbeat
from .logs import LazyDaemonLog
from .memory_watch import MemoryWatch
from .processes import describe_exit, kill_group
from .runtime import Actor, Disconnected, Received, in_thread
from .slot_orders import ORDER, Order
from .task_messages import (
    AtBarrier,
    BarrierOpen,
    BlockGone,
    CancelTask,
    DiscardBlocks,
    ForgetBroadcast,
    ForgetStage,
    Peer,
    RegisterExecutor,
    RunTask,
    SlotExited,
    SlotForked,
    StageCode,
    TaskReport,
    TemplateReady,
)

_MEMORY_CHECK_INTERVAL_S = 0.05


class _Timer(enum.Enum):
    HEARTBEAT = enum.auto()
    CHECK_MEMORY = enum.auto()


@dataclass(eq=False)
class _Slot:
    number: int
    pid: int | None = None
    connection: Connection | None = None
    # What was sent before the connection was ready.
    outbox: list[object] = field(default_factory=list)
    stage: StageCode | None = None
    task: RunTask | None = None
    # News that a running task would take for the reply to a request of its own.
    after_task: list[object] = field(default_factory=list)
    doomed: bool = False
    # Why the slot is being stopped, as its task is to be reported.
    verdict: Outcome | None = None
    used_blocks: bool = False

    def send(self, msg: object) -> None:
        if self.connection:
            self.connection.send(msg)
        else:
            self.outbox.append(msg)


class _Connected(NamedTuple):
    slot: _Slot
    connection: Connection


class _GraceEnded(NamedTuple):
    slot: _Slot


_Message = _Timer | _Connected | _GraceEnded


def run_executor(spec: ExecutorSpec, orders: socket.socket, news: socket.socket) -> int:
    """Serve until the driver or the parent process goes. Returns the exit code."""

    async def serve() -> None:
        settings = Settings(spec.application.settings)
        asyncio.get_running_loop().add_reader(0, serving.cancel)  # Only its end can come now.
        address, timeout_s = spec.application.driver.address, settings[table.NETWORK_TIMEOUT]
        # The worker ends this process if the driver is dead, not merely busy.
        driver = await Connection.open(address, spec.credential, timeout_s, busy_s=1e9)
        executor = Executor(spec, settings, driver, orders)
        await executor.start(await Connection.over(news))
        await executor.stopped

    loop = uvloop.new_event_loop()
    serving = loop.create_task(serve())
    try:
        loop.run_until_complete(serving)
    except asyncio.CancelledError:
        pass
    except (OSError, ClusterError) as error:
        # In local mode the driver has ended, or will say what is wrong itself.
        if not spec.application.shares_disk:
            LazyDaemonLog("executor").warning("executor stopping", reason=str(error))
        return 1
    except Exception:
        traceback.print_exc()
        return 1
    return 0


class Executor(Actor[_Message]):
    """Slots are forked when first needed, and kept for later tasks."""

    def __init__(
        self, spec: ExecutorSpec, settings: Settings, driver: Connection, orders: socket.socket
    ) -> None:
        super().__init__()
        self._spec = spec
        self._settings = settings
        self._driver = driver
        self._orders = orders
        self._template: Connection | None = None
        self._blocks = BlockManager(spec, settings, driver, self.stop)
        self._memory = MemoryWatch(settings, spec.allotment)
        self._numbers = itertools.count()
        self._slots: dict[int, _Slot] = {}
        self._by_connection: dict[Connection, _Slot] = {}
        self._by_task: dict[int, _Slot] = {}
        self._idle: list[_Slot] = []
        self._stages: dict[int, StageCode] = {}
        self._checking_memory = False

    async def start(self, template: Connection) -> None:
        """Listen for peers. The executor registers when its template is ready."""
        spec = self._spec
        listener = self.listener(spec.credential, LazyDaemonLog("executor"))
        address = await listener.bind(spec.host.address.host)
        self._peer = Peer(spec.allotment.executor, spec.host.id, address)
        self._template = template
        self.watch(template)
        self.watch(self._driver)

    def receive(self, msg: _Message | Received | Disconnected) -> None:
        match msg:
            case Received(self._driver, body):
                self._from_driver(body)
            case Received(connection, body) if connection in self._by_connection:
                self._from_slot(self._by_connection[connection], connection, body)
            case Received(self._template, body):
                self._from_template(body)
            case Received(connection, body) if isinstance(body, PeerRequest):
                self._blocks.tell(connection, body)
            case Received(connection, _):
                connection.abort()
            case Disconnected(self._driver, _):
                self.stop()
            case Disconnected(self._template, _):
                for orphan in self._slots.values():
                    if orphan.pid:
                        kill_group(orphan.pid)
                raise ClusterError("the process that forks this executor's slots has died")
            case Disconnected(connection, _):
                self._blocks.tell(connection, Finished(None))
                if slot := self._by_connection.pop(connection, None):
                    self._doom(slot, None)
                    self.after(self._settings[table.KILL_TIMEOUT], _GraceEnded(slot))
            case _Connected(slot, connection):
                slot.connection = connection
                self._by_connection[connection] = slot
                self.watch(connection)
                for waiting in slot.outbox:
                    connection.send(waiting)
                slot.outbox.clear()
            case _GraceEnded(slot):
                self._order(Order.KILL, slot)
            case _Timer.HEARTBEAT:
                self._driver.send(Heartbeat())
            case _Timer.CHECK_MEMORY:
                self._check_memory()

    def _from_driver(self, body: object) -> None:
        match body:
            case RunTask():
                self._run(body)
            case StageCode():
                self._stages[body.stage] = body
            case ForgetStage(stage):
                self._stages.pop(stage, None)
            case CancelTask(task_id) if slot := self._by_task.get(task_id):
                self._doom(slot, Killed())
                self._order(Order.INTERRUPT, slot)
                self.after(self._settings[table.KILL_TIMEOUT], _GraceEnded(slot))
            case BarrierOpen(task_id, _) if slot := self._by_task.get(task_id):
                slot.send(body)
            case DiscardBlocks():
                self._blocks.tell(self._driver, body)
            case ForgetBroadcast():
                for slot in self._slots.values():
                    (slot.after_task.append if slot.task else slot.send)(body)

    def _from_slot(self, slot: _Slot, connection: Connection, body: object) -> None:
        if isinstance(body, TaskReport):
            self._end_task(slot, body.outcome)
            reuse = self._settings[table.REUSE_SLOTS] and not self._memory.is_bloated(slot.number)
            if slot.doomed or not reuse:
                self._kill(slot, None)
            else:
                self._idle.append(slot)
        elif isinstance(body, AtBarrier | BlockGone):
            self._driver.send(body)
        elif isinstance(body, SlotRequest):
            slot.used_blocks = True
            self._blocks.tell(connection, body)

    def _from_template(self, body: object) -> None:
        match body:
            case TemplateReady():
                storage_bytes = self._blocks.memory.storage_limit()
                given = self._spec.allotment
                self._driver.send(
                    RegisterExecutor(self._peer, given.cores, given.memory, storage_bytes)
                )
                self.every(self._settings.heartbeat_s, _Timer.HEARTBEAT)
            case SlotForked(number, pid):
                self._slots[number].pid = pid
                self._memory.add(number, pid)
            case SlotExited(number, status):
                slot = self._slots.pop(number)
                self._doom(slot, Failed(f"The process that ran it {describe_exit(status)}."))
                self._memory.remove(number)
                assert slot.verdict is not None
                self._end_task(slot, slot.verdict)
                folder = self._spec.slot_folder(number)
                self.spawn(in_thread(lambda: shutil.rmtree(folder, ignore_errors=True)))

    def _run(self, task: RunTask) -> None:
        slot = self._idle.pop() if self._idle else self._fork()
        stage = self._stages[task.stage]
        if slot.stage is not stage:
            slot.stage = stage
            slot.send(stage)
        slot.task = task
        self._by_task[task.task_id] = slot
        slot.send(task)
        self._keep_checking_memory()

    def _fork(self) -> _Slot:
        slot = _Slot(next(self._numbers))
        self._slots[slot.number] = slot
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._orders, [ORDER.pack(Order.FORK, slot.number)], [theirs.fileno()])

        async def connect() -> None:
            self.tell(_Connected(slot, await Connection.over(ours)))

        self.spawn(connect())
        return slot

    def _end_task(self, slot: _Slot, outcome: Outcome) -> None:
        task, slot.task = slot.task, None
        if task is None:
            return
        del self._by_task[task.task_id]
        report = TaskReport(task.task_id, outcome)
        if slot.used_blocks and slot.connection:
            slot.used_blocks = False
            self._blocks.tell(slot.connection, Finished(task.task_id))
        self._driver.send(report)
        while slot.after_task:
            slot.send(slot.after_task.pop())

    def _doom(self, slot: _Slot, verdict: Outcome | None) -> None:
        """Give a slot no further task. The first verdict on its current one stands."""
        slot.doomed = True
        slot.verdict = slot.verdict or verdict
        if slot in self._idle:
            self._idle.remove(slot)

    def _kill(self, slot: _Slot, verdict: Outcome | None) -> None:
        self._doom(slot, verdict)
        self._memory.remove(slot.number)
        self._order(Order.KILL, slot)

    def _order(self, order: Order, slot: _Slot) -> None:
        self._orders.sendall(ORDER.pack(order, slot.number))

    def _keep_checking_memory(self) -> None:
        if self._by_task and not self._checking_memory:
            self._checking_memory = True
            self.after(_MEMORY_CHECK_INTERVAL_S, _Timer.CHECK_MEMORY)

    def _check_memory(self) -> None:
        self._checking_memory = False
        idle = [slot.number for slot in self._idle]
        for number, why in self._memory.offenders(self._blocks.memory.stored, idle):
            self._kill(self._slots[number], Failed(why))
        self._keep_checking_memory()
