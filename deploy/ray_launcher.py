"""Runs each executor as a task on Ray, which holds its cores and memory for as long as it lives."""

import functools
import logging
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import ray

from ..actors.processes import describe_exit, python_command
from ..configs import manager_table
from ..configs.settings import Settings
from ..errors import ClusterError
from ..rpc.frames import frame
from ..rpc.places import Address
from .launcher import (
    EXECUTOR_MODULE,
    Ended,
    ExecutorSize,
    Pace,
    RefusedError,
    Ticket,
    address_towards,
)
from .master_url import Ray

# A task that Ray has just placed is holding the resources that seem to be lacking.
_PLACEMENT_S = 5.0
_COMPLAINT_BYTES = 2048


class _Task(NamedTuple):
    result: "ray.ObjectRef[str]"
    since: float


def run_executor(executor: str, ticket: bytes) -> str:
    """The task. Returns what its command complained of, if anything."""
    # Ray sets this to the executor's cores, and each of our tasks would take that many threads.
    environment = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    with (
        tempfile.TemporaryFile() as output,
        # The pipe stays open, and its end stops the command if Ray's worker dies.
        subprocess.Popen(
            [*python_command(EXECUTOR_MODULE), executor],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env=environment,
        ) as process,
    ):
        assert process.stdin is not None
        process.stdin.write(ticket)
        process.stdin.flush()
        status = process.wait()
        output.seek(max(output.seek(0, os.SEEK_END) - _COMPLAINT_BYTES, 0))
        complaint = output.read().decode(errors="replace").strip()
    return f"{describe_exit(status)}: {complaint}".removesuffix(": ") if status else ""


class RayLauncher:
    """Uses the script's own connection to Ray if it has one, and then leaves it open."""

    def __init__(self, settings: Settings, master: Ray) -> None:
        self.pace = Pace(settings[manager_table.RAY_START_TIMEOUT])
        self._master = master
        self._size = ExecutorSize.of(settings)
        self._extras = settings[manager_table.RAY_RESOURCES]
        self._tasks: dict[str, _Task] = {}
        self._report: Callable[[Ended], None] = lambda _: None
        self._own_connection = not ray.is_initialized()
        # Here, and not in `open`, because Ray wants to be started on the script's thread.
        if self._own_connection:
            _connect(master.url or "auto")
        elif master.url:
            raise ClusterError(
                f"This process is connected to Ray already. Use the master 'ray' for that "
                f"cluster, or call ray.shutdown() before you use {master.url}."
            )

    def open(self, report: Callable[[Ended], None]) -> str:
        """The address of this Ray node, or that from which a client reaches the cluster."""
        self._report = report
        if self._master.url:
            head = urlsplit(self._master.url)
            return address_towards(Address(head.hostname or "", head.port or 0))
        if ray.util.client.ray.is_connected():
            head = urlsplit(f"//{ray.get_runtime_context().gcs_address}")
            return address_towards(Address(head.hostname or "", head.port or 0))
        return str(ray.util.get_node_ip_address())

    def start(self, executor: str, ticket: Ticket) -> None:
        """Submit the task. Ray cancels it if the driver dies."""
        if not ray.is_initialized():  # Any other call would now start a new Ray on this machine.
            raise RefusedError("the script has called ray.shutdown()", passing=False)
        try:
            task = ray.remote(run_executor).options(
                name=f"minispark {ticket.application.id} executor {executor}",
                num_cpus=self._size.cores,
                num_gpus=self._extras.get("GPU", 0),
                memory=self._size.reserved_memory,
                resources={name: n for name, n in self._extras.items() if name != "GPU"},
                scheduling_strategy="SPREAD",
                max_retries=0,  # A replacement needs a new id.
            )
            result = task.remote(executor, frame(ticket))
        except (ValueError, ConnectionError, ray.exceptions.RayError) as error:
            raise RefusedError(f"Ray refused an executor: {error}", passing=False) from None
        self._tasks[executor] = _Task(result, time.monotonic())
        result.future().add_done_callback(functools.partial(self._on_done, executor))

    def waiting(self) -> dict[str, str]:
        """Ray does not say which of its tasks wait, so this goes by what its nodes have."""
        if not ray.is_initialized():
            return {}
        size = " and ".join([str(self._size), *(f"{n:g} {k}" for k, n in self._extras.items())])
        try:
            if not any(node["Alive"] and self._fits(node["Resources"]) for node in ray.nodes()):
                return dict.fromkeys(self._tasks, f"no Ray node is large enough for {size}")
            if self._fits(ray.available_resources()):
                return {}
        except (ConnectionError, ray.exceptions.RayError) as error:
            return dict.fromkeys(self._tasks, f"Ray does not answer: {error}")
        due = time.monotonic() - _PLACEMENT_S
        overdue = [executor for executor, task in self._tasks.items() if task.since < due]
        return dict.fromkeys(overdue, f"Ray has yet to start an executor, and has no {size} free")

    def stop(self, executor: str) -> None:
        """Cancel the task."""
        task = self._tasks.pop(executor, None)
        if task and ray.is_initialized():
            try:
                ray.cancel(task.result, force=True)
            except (ConnectionError, ray.exceptions.RayError):
                return  # The task has gone with the connection.

    def close(self) -> None:
        """Cancel every task, and disconnect if the connection is ours."""
        for executor in list(self._tasks):
            self.stop(executor)
        if self._own_connection:
            ray.shutdown()
            _let_ray_print(True)

    def _fits(self, resources: dict[str, float]) -> bool:
        needs = {"CPU": self._size.cores, "memory": self._size.reserved_memory, **self._extras}
        return all(resources.get(name, 0) >= amount for name, amount in needs.items())

    def _on_done(self, executor: str, done: "Future[Any]") -> None:
        error = done.exception()
        cause = error.cause if isinstance(error, ray.exceptions.RayTaskError) else error
        reason = f"was lost on Ray: {type(cause).__name__}: {cause}" if error else done.result()
        self._report(Ended(executor, reason.rstrip(".")))


def _connect(address: str) -> None:
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError, ValueError, ImportError) as error:
        raise ClusterError(f"Cannot join the Ray cluster ({address}): {error}") from None
    _let_ray_print(False)


def _let_ray_print(allowed: bool) -> None:
    """Standard output is the job's own, and `log_to_driver` does not cover news of dead nodes."""
    ray._private.worker._worker_logs_enabled = allowed
