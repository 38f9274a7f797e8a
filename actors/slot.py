"""A slot: the process in which user code runs, one task at a time."""

import contextlib
import gc
import os
import signal
import sys
from typing import Any, NoReturn, Protocol

from ..configs.settings import Settings
from ..errors import ProtocolError
from ..rpc.channel import Channel
from ..scheduler.outcomes import Failed, Outcome, Succeeded
from ..storage.batches import follow_class_definitions
from ..storage.file_client import FileClient
from ..storage.memory import MemoryManager
from ..storage.scratch import new_file
from ..storage.spill import Workspace
from ..storage.task_memory import TaskMemory
from .cluster_messages import ExecutorSpec
from .failures import describe_failure
from .task_env import TaskEnv
from .task_messages import (
    ForgetBroadcast,
    MemoryGranted,
    RunTask,
    StageCode,
    TaskReport,
    WantMemory,
)

# Records are many, young and acyclic. Cycles still go, but the survivors are seldom walked again.
_GC_THRESHOLDS = (20_000, 200, 50)
# Lets user code recurse as deep as it could at the top of a script.
_RECURSION_LIMIT = 3000


class Runnable(Protocol):
    """What a stage's code unpickles to."""

    def run(self, env: TaskEnv) -> Succeeded: ...


class TaskInterrupted(BaseException):
    """The task was cancelled. Its `finally` blocks run, and then its process ends."""


class Slot:
    """Holds what is worth keeping between tasks: the current stage, broadcasts, connections."""

    def __init__(self, spec: ExecutorSpec, number: int, executor: Channel) -> None:
        application, allotment = spec.application, spec.allotment
        self._spec = spec
        self._executor = executor
        self._settings = Settings(application.settings)
        self._folder = os.path.join(spec.slot_folder(number), "task")
        self._shares = MemoryManager(self._settings, allotment.memory, allotment.cores)
        self._files = FileClient(
            self._settings, spec.credential, spec.host, application.driver, application.shares_disk
        )
        self._broadcasts: dict[str, Any] = {}
        self._stage: StageCode | None = None
        self._runnable: Runnable | None = None
        self._spare_output = os.dup(2)

    def serve(self) -> NoReturn:
        """Run tasks until the executor goes or interrupts."""
        pid = os.getpid()
        self._prepare_process()
        with contextlib.suppress(TaskInterrupted, ConnectionError):
            while True:
                match msg := self._executor.receive():
                    case StageCode():
                        self._stage, self._runnable = msg, None
                    case ForgetBroadcast(name):
                        self._broadcasts.pop(name, None)
                    case RunTask():
                        outcome = self._run(msg)
                        if os.getpid() != pid:  # User code forked, and the child came back here.
                            break
                        self._report(msg.task_id, outcome)
        os._exit(0)

    def _prepare_process(self) -> None:
        def interrupt(*_: object) -> None:
            raise TaskInterrupted

        signal.signal(signal.SIGUSR1, interrupt)
        gc.set_threshold(*_GC_THRESHOLDS)
        sys.setrecursionlimit(_RECURSION_LIMIT)
        follow_class_definitions()
        spec = self._spec
        if spec.beside_driver and os.path.isdir(spec.application.working_folder):
            os.chdir(spec.application.working_folder)
        else:
            os.chdir(new_file(spec.files_folder, ""))

    def _run(self, task: RunTask) -> Outcome:
        assert self._stage is not None
        allotment = self._spec.allotment

        def request(total: int) -> int:
            return self._executor.call(
                WantMemory(task.task_id, task.cores, total), MemoryGranted
            ).total

        resident_share = allotment.memory * task.cores // allotment.cores
        memory = TaskMemory(self._shares.sure_share(task.cores), resident_share, request)
        workspace = Workspace(self._folder, memory)
        env = TaskEnv(
            self._spec,
            self._settings,
            self._stage,
            task,
            self._executor,
            self._files,
            workspace,
            self._broadcasts,
        )
        outcome: Outcome
        try:
            self._runnable = self._runnable or env.load(self._stage.code)
            outcome = self._runnable.run(env)
        except TaskInterrupted:
            raise
        except BaseException as error:
            outcome = describe_failure(error, self._spec)
        finally:
            env.close()
            _reopen_output(self._spare_output)
            _flush_output()
        # User code may have caught the error and carried on with too few rows.
        return env.lost_input or outcome

    def _report(self, task_id: int, outcome: Outcome) -> None:
        try:
            self._executor.send(TaskReport(task_id, outcome))
        except ProtocolError as error:
            too_large = Failed(f"Its accumulator updates cannot be sent: {error}.", retry=False)
            self._executor.send(TaskReport(task_id, too_large))


def _reopen_output(spare: int) -> None:
    """If a task closed descriptor 1 or 2, a later part file would get it, and prints with it."""
    for descriptor in (1, 2):
        try:
            os.get_inheritable(descriptor)
        except OSError:
            os.dup2(spare, descriptor)


def _flush_output() -> None:
    """Flush what a task printed, and repair the streams if it closed or replaced them."""
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        try:
            getattr(sys, name).flush()
        except (OSError, ValueError, AttributeError):
            with contextlib.suppress(OSError):
                setattr(sys, name, open(descriptor, "w", buffering=1, closefd=False))  # noqa: SIM115
