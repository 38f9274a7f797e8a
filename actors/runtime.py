"""Actors: private state, a mailbox, and one message at a time."""

import asyncio
import contextlib
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any, Generic, NamedTuple, TypeVar

from ..rpc.connection import Connection, Listener
from ..rpc.credential import Credential
from .logs import Log

M = TypeVar("M")
T = TypeVar("T")


def backoff_s(earlier_failures: int, first_s: float, longest_s: float) -> float:
    """How long to wait before another try. Each failure in a row doubles it."""
    return min(first_s * (1 << min(earlier_failures, 32)), longest_s)


class Received(NamedTuple):
    connection: Connection
    msg: object


class Disconnected(NamedTuple):
    connection: Connection
    reason: str


class Actor(Generic[M]):
    """`receive` never awaits, so state cannot change halfway through it.

    Slow work is spawned, reports back as a message, and dies with the actor. An exception in a
    handler or in spawned work stops the actor and is raised to whoever awaits `stopped`.
    """

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.stopped: asyncio.Future[None] = self.loop.create_future()
        self._mailbox: deque[M | Received | Disconnected] = deque()
        self._busy = False
        self._tasks: set[asyncio.Task[Any]] = set()
        self._listeners: list[Listener] = []
        self._connections: set[Connection] = set()

    def receive(self, msg: M | Received | Disconnected) -> None:
        """Handle one message."""
        raise NotImplementedError

    def on_stop(self, error: BaseException | None) -> None:
        """Release what the actor holds. Its connections and its spawned work end by themselves."""

    def tell(self, msg: M | Received | Disconnected) -> None:
        """Deliver a message, from the loop's thread.

        An idle actor handles it at once. So the mailbox holds only what one handler has set off,
        and a busy actor slows its peers down through their sockets.
        """
        self._mailbox.append(msg)
        if self._busy:
            return
        self._busy = True
        try:
            while self._mailbox and not self.stopped.done():
                self.receive(self._mailbox.popleft())
        except Exception as error:
            self.stop(error)
        finally:
            self._busy = False
            self._mailbox.clear()

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        """Run a coroutine for as long as the actor lives."""
        if self.stopped.done():
            work.close()
            return
        task = self.loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._on_task_done)

    def after(self, delay_s: float, msg: M) -> None:
        """Deliver a message later."""
        self.loop.call_later(min(delay_s, 1e9), self.tell, msg)

    def every(self, interval_s: float, msg: M) -> None:
        """Deliver a message again and again. A stall, however long, counts as one interval."""

        async def repeat() -> None:
            while True:
                await asyncio.sleep(interval_s)
                self.tell(msg)

        self.spawn(repeat())

    def watch(self, connection: Connection, log: Log | None = None) -> None:
        """Receive a connection's messages, and then the news of its end."""

        async def read() -> None:
            reason = await connection.read(lambda msg: self.tell(Received(connection, msg)))
            self._connections.discard(connection)
            if log and connection.garbled:
                log.warning("connection dropped", peer=connection.peer_name, reason=reason)
            self.tell(Disconnected(connection, reason))

        if self.stopped.done():
            connection.abort()
        self._connections.add(connection)
        self.spawn(read())

    def listener(self, credential: Credential, log: Log) -> Listener:
        """A listener whose authenticated connections this actor watches."""

        def refused(peer: str, reason: str) -> None:
            log.warning("connection refused", peer=peer, reason=reason)

        self._listeners.append(Listener(credential, lambda peer: self.watch(peer, log), refused))
        return self._listeners[-1]

    def supervise(self, child: "Actor[Any]") -> None:
        """Crash if another actor does."""
        child.stopped.add_done_callback(self._on_task_done)

    def stop(self, error: BaseException | None = None) -> None:
        """End the actor, once."""
        if self.stopped.done():
            return
        if error is None:
            self.stopped.set_result(None)
        else:
            self.stopped.set_exception(error)
        for listener in self._listeners:
            listener.close()
        for connection in self._connections:
            connection.abort()
        for task in self._tasks:
            task.cancel()
        self.on_stop(error)

    def _on_task_done(self, task: "asyncio.Future[Any]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.stop(error)


async def in_thread(blocking: Callable[[], T]) -> T:
    """Await blocking work.

    asyncio's own pool refuses work once the main thread has ended, when the user's other
    threads may still be running jobs.
    """
    loop = asyncio.get_running_loop()
    future: asyncio.Future[T] = loop.create_future()

    def settle(setter: Callable[[Any], None], value: object) -> None:
        if not future.done():
            setter(value)

    def run() -> None:
        outcome: tuple[Callable[[Any], None], object]
        try:
            outcome = (future.set_result, blocking())
        except Exception as error:
            outcome = (future.set_exception, error)
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(settle, *outcome)

    threading.Thread(target=run, daemon=True).start()
    return await future


async def reply_from_thread(connection: Connection, answer: Callable[[], object]) -> None:
    """Send the result of blocking work."""
    connection.send(await in_thread(answer))
