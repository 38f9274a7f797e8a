"""Resource profiles. minispark honours the cores of a task, and refuses what else they ask."""

import itertools
import math
from typing import NamedTuple

from ..configs.units import MIB, size
from ..errors import PySparkNotImplementedError

_profile_ids = itertools.count(1)


class TaskResourceRequest(NamedTuple):
    resourceName: str
    amount: float


class ExecutorResourceRequest(NamedTuple):
    resourceName: str
    amount: int
    discoveryScript: str = ""
    vendor: str = ""


class TaskResourceRequests:
    """What each task needs."""

    def __init__(self) -> None:
        self.requests: dict[str, TaskResourceRequest] = {}

    def resource(self, resourceName: str, amount: float) -> "TaskResourceRequests":
        """Ask for an amount of a named resource."""
        self.requests[resourceName] = TaskResourceRequest(resourceName, float(amount))
        return self

    def cpus(self, amount: int) -> "TaskResourceRequests":
        """Ask for cores."""
        return self.resource("cpus", amount)


class ExecutorResourceRequests:
    """What each executor needs. Memory is counted in MiB."""

    def __init__(self) -> None:
        self.requests: dict[str, ExecutorResourceRequest] = {}

    def resource(
        self, resourceName: str, amount: int, discoveryScript: str = "", vendor: str = ""
    ) -> "ExecutorResourceRequests":
        """Ask for an amount of a named resource."""
        self.requests[resourceName] = ExecutorResourceRequest(
            resourceName, amount, discoveryScript, vendor
        )
        return self

    def cores(self, amount: int) -> "ExecutorResourceRequests":
        """Ask for cores."""
        return self.resource("cores", amount)

    def memory(self, amount: str) -> "ExecutorResourceRequests":
        """Ask for memory."""
        return self._memory("memory", amount)

    def memoryOverhead(self, amount: str) -> "ExecutorResourceRequests":
        """Ask for overhead on top of the memory."""
        return self._memory("memoryOverhead", amount)

    def pysparkMemory(self, amount: str) -> "ExecutorResourceRequests":
        """Ask for memory for user code."""
        return self._memory("pyspark.memory", amount)

    def offheapMemory(self, amount: str) -> "ExecutorResourceRequests":
        """Ask for more memory for cached blocks."""
        return self._memory("offHeap", amount)

    def _memory(self, name: str, amount: str) -> "ExecutorResourceRequests":
        return self.resource(name, size("m")(amount) // MIB)


class ResourceProfile:
    """A fixed set of requests, for `RDD.withResources`."""

    def __init__(
        self, executors: dict[str, ExecutorResourceRequest], tasks: dict[str, TaskResourceRequest]
    ) -> None:
        self.id = next(_profile_ids)
        self.executorResources = dict(executors)
        self.taskResources = dict(tasks)

    def task_cores(self) -> int:
        """The cores of each task, or 0 for the application's default."""
        if others := sorted((self.taskResources.keys() - {"cpus"}) | self.executorResources.keys()):
            raise PySparkNotImplementedError(
                f"A resource profile can set the cpus of tasks, but not {', '.join(others)}."
            )
        return math.ceil(self.taskResources["cpus"].amount) if self.taskResources else 0


class ResourceProfileBuilder:
    """Collects requests."""

    def __init__(self) -> None:
        self.executorResources: dict[str, ExecutorResourceRequest] = {}
        self.taskResources: dict[str, TaskResourceRequest] = {}

    def require(
        self, resourceRequest: ExecutorResourceRequests | TaskResourceRequests
    ) -> "ResourceProfileBuilder":
        """Add requests."""
        if isinstance(resourceRequest, TaskResourceRequests):
            self.taskResources |= resourceRequest.requests
        else:
            self.executorResources |= resourceRequest.requests
        return self

    def clearExecutorResourceRequests(self) -> None:
        """Drop the requests for executors."""
        self.executorResources = {}

    def clearTaskResourceRequests(self) -> None:
        """Drop the requests for tasks."""
        self.taskResources = {}

    @property
    def build(self) -> ResourceProfile:
        """The profile of the requests so far."""
        return ResourceProfile(self.executorResources, self.taskResources)
