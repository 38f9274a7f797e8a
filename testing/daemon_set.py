"""A master and workers in a folder of their own, and a census of what they leave behind."""

import contextlib
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from ..deploy.daemons import Daemon, stop_all
from ..rpc.credential import create_credential, load_credential
from ..rpc.places import Address

# Every process of a cluster inherits this variable, so even an orphan can be found.
MARK_VARIABLE = "MINISPARK_TEST_CLUSTER"
_SETTLE_S = 10.0


class DaemonSet:
    """Safe to use from several threads."""

    def __init__(self, workers: int, cores: int, memory: str) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="minispark-cluster-"))
        self.scratch = self.folder / "scratch"
        self.scratch.mkdir()
        self.log_path = self.folder / "daemons.log"
        self.credential_path = self.folder / "credential"
        create_credential(str(self.credential_path))
        self.credential = load_credential(str(self.credential_path))
        self._worker_arguments = [
            f"--cores={cores}",
            f"--memory={memory}",
            f"--work-dir={self.scratch}",
        ]
        self._lock = threading.Lock()
        self._closed = False
        self._started: list[Daemon] = []
        self.workers: dict[Address, Daemon] = {}
        try:
            self.master = self._start("master", ["--port=0"])
            self.address = self.master.wait_until_ready()
            for worker in [self._start_worker() for _ in range(workers)]:
                self.workers[worker.wait_until_ready()] = worker
        except BaseException:
            self.close()
            raise

    def add_worker(self) -> Daemon:
        """Start one more worker, and wait until it has registered."""
        worker = self._start_worker()
        self.workers = {**self.workers, worker.wait_until_ready(): worker}
        return worker

    def restart_master(self) -> None:
        """Kill the master if it lives, and start a new one on the same port."""
        self.master.process.kill()
        self.master.process.wait()
        self.master = self._start("master", [f"--port={self.address.port}"])
        self.master.wait_until_ready()

    def executor_process(self, executor_id: str) -> psutil.Process | None:
        """The process of an executor. Its one child forks the slots."""
        for worker in self.workers.values():
            with contextlib.suppress(psutil.Error):
                for child in psutil.Process(worker.process.pid).children():
                    if child.cmdline()[-1:] == [executor_id]:
                        return child
        return None

    def close(self) -> list[str]:
        """Stop the daemons, and return a line for each process or file that outlived them."""
        with self._lock:
            self._closed = True
        for process in marked_processes(MARK_VARIABLE, str(self.folder)):
            with contextlib.suppress(psutil.Error):
                process.resume()
        stop_all(self._started)
        left = leftovers(MARK_VARIABLE, str(self.folder), lambda: list(self.scratch.iterdir()))
        shutil.rmtree(self.folder, ignore_errors=True)
        return left

    def _start_worker(self) -> Daemon:
        return self._start("worker", [f"spark://{self.address}", *self._worker_arguments])

    def _start(self, role: str, arguments: list[str]) -> Daemon:
        with self._lock:
            if self._closed:
                raise ChildProcessError("the cluster has been closed")
            with self.log_path.open("ab") as log:
                environment = {**os.environ, MARK_VARIABLE: str(self.folder)}
                self._started.append(Daemon(role, arguments, self.credential, log, environment))
            return self._started[-1]


def marked_processes(variable: str, value: str) -> list[psutil.Process]:
    """The live processes that have inherited a variable."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.pid != os.getpid() and process.environ().get(variable) == value:
                found.append(process)
    return found


def leftovers(variable: str, value: str, list_files: Callable[[], list[Path]]) -> list[str]:
    """What is still there after a few seconds. The processes among it are killed."""
    deadline = time.monotonic() + _SETTLE_S
    while True:
        processes, files = marked_processes(variable, value), list_files()
        if not (processes or files) or time.monotonic() > deadline:
            break
        time.sleep(0.02)
    left = [f"file {path}" for path in files]
    for process in processes:
        with contextlib.suppress(psutil.Error):
            left.append(f"process {process.pid}: {' '.join(process.cmdline())}")
            process.kill()
    return left
