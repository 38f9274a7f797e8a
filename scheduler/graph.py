"""All that the schedulers know of a computation, and the walks over it.

Walks use a stack and visit a node once, since a loop can make lineage thousands of steps deep.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

# Keys of `Job.properties`.
GROUP_PROPERTY = "spark.jobGroup.id"
DESCRIPTION_PROPERTY = "spark.job.description"
TAGS_PROPERTY = "spark.job.tags"
SQL_PROPERTY = "spark.sql.execution.id"


class Cache(Protocol):
    """One request to keep a dataset's partitions."""

    @property
    def id(self) -> int: ...

    @property
    def level(self) -> object:
        """Where they are kept. Only its text is used, by the UI."""


class Dataset(Protocol):
    """Partitions, and what they are computed from."""

    @property
    def id(self) -> int: ...

    @property
    def partition_count(self) -> int: ...

    @property
    def parents(self) -> Sequence["Dataset"]:
        """The narrow dependencies, which run in the same task."""

    @property
    def shuffles(self) -> Sequence["Shuffle"]:
        """The wide dependencies, at which stages are cut."""

    @property
    def cache(self) -> Cache | None: ...

    @property
    def barrier(self) -> bool:
        """Whether all partitions must be computed at the same time."""

    @property
    def min_cores(self) -> int:
        """Cores that a task must have to compute this dataset; 0 leaves it to the stage."""

    @property
    def rdds(self) -> Sequence[tuple[int, str]]:
        """For the UI: the id and the call site of each RDD that it computes, its own last."""

    @property
    def name(self) -> str | None:
        """For the UI: what the user calls it."""

    def reads(self, partition: int) -> Iterable[tuple["Dataset", int]]:
        """The partitions of the parents that one partition is computed from."""


class Task(Protocol):
    """What a stage does with each partition of its dataset."""

    @property
    def dataset(self) -> Dataset: ...

    @property
    def site(self) -> str:
        """The place in the user's script that asked for the work."""

    @property
    def cores(self) -> tuple[int, int]:
        """The fewest and the most cores that one task can use."""

    def serialize(self) -> bytes:
        """The stage's code, as far back as its shuffle inputs."""


class Shuffle(Protocol):
    """Map output. Ids rise from upstream to downstream."""

    @property
    def id(self) -> int: ...

    @property
    def task(self) -> Task: ...


@dataclass(frozen=True, eq=False)
class Job:
    """A request for the results of a task on some partitions."""

    id: int
    task: Task
    partitions: Sequence[int]
    properties: Mapping[str, str] = field(default_factory=dict)
    # What a finished partition did to the outside world cannot be taken back.
    has_side_effects: bool = False
    # The place in the user's script that started it.
    site: str = ""

    def with_property(self, key: str, value: str) -> "Job":
        """A copy with one more property."""
        return replace(self, properties={**self.properties, key: value})


def pipelined(root: Dataset, stop: Callable[[Dataset], bool] | None = None) -> Iterator[Dataset]:
    """The datasets that run in one stage with `root`, less any that `stop` cuts off."""
    seen, stack = {root.id}, [root]
    while stack:
        dataset = stack.pop()
        if stop is None or not stop(dataset):
            yield dataset
            for parent in dataset.parents:
                if parent.id not in seen:
                    seen.add(parent.id)
                    stack.append(parent)


def upstream_shuffles(root: Dataset, stop: Callable[[Shuffle], bool]) -> list[Shuffle]:
    """The shuffles that `root` descends from, upstream first, less any that `stop` cuts off."""
    found: dict[int, Shuffle] = {}
    visited: set[int] = set()
    stack = [root]
    while stack:
        for dataset in pipelined(stack.pop(), lambda dataset: dataset.id in visited):
            visited.add(dataset.id)
            for shuffle in dataset.shuffles:
                if shuffle.id not in found and not stop(shuffle):
                    found[shuffle.id] = shuffle
                    stack.append(shuffle.task.dataset)
    return [found[key] for key in sorted(found)]


def descendants(shuffle_id: int, roots: Iterable[Dataset]) -> set[int]:
    """The ids of those of `roots` and their ancestors that descend from one shuffle."""
    stack = list(roots)
    seen: set[int] = set()
    children: dict[int, list[int]] = {}
    readers = []
    while stack:
        dataset = stack.pop()
        if dataset.id in seen:
            continue
        seen.add(dataset.id)
        if any(shuffle.id == shuffle_id for shuffle in dataset.shuffles):
            readers.append(dataset.id)
        for source in (*dataset.parents, *(shuffle.task.dataset for shuffle in dataset.shuffles)):
            children.setdefault(source.id, []).append(dataset.id)
            stack.append(source)
    found: set[int] = set()
    while readers:
        if (current := readers.pop()) not in found:
            found.add(current)
            readers += children.get(current, ())
    return found
