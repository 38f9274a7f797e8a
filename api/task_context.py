"""What user code can learn about the task that runs it."""

from typing import Any, NamedTuple

from ..actors.task_env import TaskEnv
from ..errors import PySparkRuntimeError, PySparkTypeError

_current: "TaskContext | None" = None


class TaskContext:
    """The running task."""

    def __init__(self, env: TaskEnv) -> None:
        self._env = env

    @classmethod
    def get(cls) -> "TaskContext | None":
        """The context of the running task, or None on the driver."""
        return _current

    def stageId(self) -> int:
        """The stage that the task belongs to."""
        return self._env.task.stage

    def partitionId(self) -> int:
        """The partition that the task computes."""
        return self._env.task.partition

    def attemptNumber(self) -> int:
        """How many times this partition was launched before, in this run of its stage."""
        return self._env.task.attempt

    def taskAttemptId(self) -> int:
        """A number that no other attempt of any task in the application has."""
        return self._env.task.task_id

    def getLocalProperty(self, key: str) -> str | None:
        """A property that the submitting thread had set."""
        return self._env.stage.properties.get(key)

    def cpus(self) -> int:
        """The cores that the task was given."""
        return self._env.task.cores

    def cpuAmount(self) -> int:
        """The same as `cpus`: tasks do not share a core."""
        return self.cpus()

    def resources(self) -> dict[str, Any]:
        """Always empty: only cores and memory are scheduled."""
        return {}


class BarrierTaskInfo(NamedTuple):
    """Where a task of a barrier stage runs."""

    address: str


class BarrierTaskContext(TaskContext):
    """The running task of a stage whose tasks all run at the same time."""

    @classmethod
    def get(cls) -> "BarrierTaskContext":
        """The context of the running task, which must come from `rdd.barrier()`."""
        if not isinstance(_current, BarrierTaskContext):
            raise PySparkRuntimeError("Only the tasks of rdd.barrier() have a BarrierTaskContext.")
        return _current

    def barrier(self) -> None:
        """Wait until every task of the stage has made this call."""
        self.allGather()

    def allGather(self, message: str = "") -> list[str]:
        """Wait like `barrier`, and return each task's message in partition order."""
        if not isinstance(message, str):
            raise PySparkTypeError(f"allGather() takes a str, not a {type(message).__name__}.")
        return self._env.wait_at_barrier(message)

    def getTaskInfos(self) -> list[BarrierTaskInfo]:
        """The address of each task's worker, in partition order."""
        return [BarrierTaskInfo(str(address)) for address in self._env.task.gang]


def enter(env: TaskEnv) -> None:
    """A task starts in this process."""
    global _current
    _current = BarrierTaskContext(env) if env.task.gang else TaskContext(env)


def leave() -> None:
    """It ends."""
    global _current
    _current = None


def current_env() -> TaskEnv | None:
    """The engine's side of the running task, if there is one."""
    return _current._env if _current else None
