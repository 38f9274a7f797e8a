"""The driver's loop on a background thread, and the blocking calls into it.

So the API is synchronous and thread-safe, and works inside a notebook's running loop.
"""

import asyncio
import contextlib
import os
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import uvloop

from ..configs import table
from ..configs.settings import Settings
from ..errors import ClusterError, PySparkRuntimeError
from ..scheduler.allocation import initial_demand
from ..scheduler.cluster_manager import Application, ClusterManager
from ..scheduler.graph import Job
from ..storage.scratch import ScratchFolder
from .driver import Call, Cancel, Driver, JobEnd, Message, Observer, Submit
from .logs import job_log

T = TypeVar("T")

# Executors that take longer than this join the first job when they are ready.
_FIRST_EXECUTORS_WAIT_S = 10.0


class DriverThread:
    """Everything that a SparkContext has running."""

    def __init__(
        self,
        settings: Settings,
        manager: ClusterManager,
        name: str,
        setup: tuple[str, ...],
        *,
        local: bool,
    ) -> None:
        self.application_id = f"app-{time.strftime('%Y%m%d%H%M%S')}-{os.urandom(3).hex()}"
        # Accumulator updates that wait for a user's thread to merge them.
        self.updates: deque[bytes] = deque()
        self.observers: list[Observer] = []
        self.settings = settings
        self.local = local
        self._manager = manager
        self._scratch = ScratchFolder(settings[table.LOCAL_DIR])
        self.folder = self._scratch.path
        self._pid = os.getpid()
        self._driver: Driver | None = None
        self._ended: Future[None] = Future()
        self._pending: set[Future[Any]] = set()
        self._loop = uvloop.new_event_loop()
        started: Future[None] = Future()
        self._main = self._loop.create_task(self._serve(name, setup, local, started))
        self._thread = threading.Thread(target=self._run, name="minispark-driver", daemon=True)
        self._thread.start()
        try:
            self._wait(started)
        except BaseException:
            self.stop()
            raise

    def post(self, msg: Message) -> None:
        """Send the driver a message. It takes no lock, so a finalizer may call it."""
        if self._driver and os.getpid() == self._pid:
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(self._driver.tell, msg)

    def ask(self, question: Callable[[Driver], T]) -> T:
        """Run a function on the driver's thread, after every message posted before it."""
        answer: Future[T] = Future()
        self.post(Call(lambda driver: answer.set_result(question(driver))))
        return self._wait(answer)

    def submit(self, job: Job) -> "Future[JobEnd]":
        """Start a job."""
        done: Future[JobEnd] = Future()
        self.post(Submit(job, done))
        return done

    def wait_for_job(self, job: Job, done: "Future[JobEnd]") -> JobEnd:
        """Wait for the end of a job. Ctrl-C cancels it."""
        try:
            return self._wait(done)
        except BaseException:
            self.post(Cancel(lambda running: running is job, "The job was interrupted."))
            raise

    def stop(self) -> None:
        """End the application, and wait until its processes and files have gone."""
        if os.getpid() != self._pid:  # A forked copy of the driver owns nothing.
            return
        with contextlib.suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._request_stop)
        self._thread.join()

    def _request_stop(self) -> None:
        if self._driver:
            self._driver.stop()
        else:
            self._main.cancel()

    def _wait(self, future: "Future[T]") -> T:
        """The result of a future, which the loop's thread fails if it ends first."""
        if os.getpid() != self._pid:
            raise PySparkRuntimeError("A SparkContext cannot be used in a forked process.")
        self._pending.add(future)
        try:
            if self._ended.done() and not future.done():
                raise _stopped_error()
            return future.result()
        finally:
            self._pending.discard(future)

    def _run(self) -> None:
        try:
            with contextlib.suppress(asyncio.CancelledError):
                self._loop.run_until_complete(self._main)
            leftovers = asyncio.all_tasks(self._loop)
            for task in leftovers:
                task.cancel()
            if leftovers:
                self._loop.run_until_complete(asyncio.wait(leftovers))
            self._loop.close()
        finally:
            self._scratch.remove()
            self._ended.set_result(None)
            for future in list(self._pending):
                if not future.done():
                    future.set_exception(_stopped_error())

    async def _serve(
        self, name: str, setup: tuple[str, ...], local: bool, started: "Future[None]"
    ) -> None:
        driver = Driver(self.settings, self._manager, self.updates, self.observers)
        try:
            address, credential = await self._manager.connect()
            try:
                host = await driver.start(address, credential, self.folder, local)
            except OSError as error:
                raise ClusterError(
                    f"The driver cannot listen (spark.driver.host): {error}"
                ) from None
            application = Application(
                self.application_id, name, host, self.settings.values, setup, os.getcwd(), local
            )
            self._manager.submit(application, initial_demand(self.settings), driver)
            if not local:
                await _first_executors(driver)
            self._driver = driver
            started.set_result(None)
            await driver.stopped
        except Exception as error:
            if started.done():
                job_log.error("The driver has crashed.\n%s", traceback.format_exc())
            else:
                started.set_exception(error)
        finally:
            driver.stop()
            await self._manager.stop()


async def _first_executors(driver: Driver) -> None:
    """Wait for what the cluster grants at once, so that the first job is spread over all of it."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_FIRST_EXECUTORS_WAIT_S):
            while driver.grant is None or len(driver.links.executors) < driver.grant.executors:
                await asyncio.sleep(0.005)


def _stopped_error() -> PySparkRuntimeError:
    return PySparkRuntimeError("The SparkContext has been stopped.")
