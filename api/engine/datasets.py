"""The graph behind RDDs. It is what the scheduler sees, and what a stage's code is made from."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ..storage_level import StorageLevel

if TYPE_CHECKING:
    from .evaluation import Evaluation
    from .tasks import StageTask

# Opens a partition of one of a dataset's parents: the parent's position, and the partition.
Inputs = Callable[[int, int], Iterator[Any]]

_dataset_ids = itertools.count()


class Recipe:
    """How to compute partitions from those of the parents.

    A recipe is immutable and holds user code only as bytes. A slot unpickles it once for a
    stage, and the user's code anew for each task.
    """

    # How many generators deep the rows pass through it.
    nesting = 1

    def reads(self, partition: int) -> Iterable[tuple[int, int]]:
        """The position of the parent and the partition of each input."""
        return ()

    def compute(self, partition: int, inputs: Inputs, evaluation: "Evaluation") -> Iterable[Any]:
        """The rows of one partition."""
        raise NotImplementedError


class Cache:
    """One call of `persist`. Its blocks go when it does."""

    def __init__(self, cache_id: int, level: StorageLevel, mapped: bool) -> None:
        self.id = cache_id
        self.mapped = mapped
        self.level = level


class Shuffle:
    """The output of a map stage. Its files go when it does."""

    def __init__(self, shuffle_id: int, task: "StageTask") -> None:
        self.id = shuffle_id
        self.task = task


class Dataset:
    """A recipe and its inputs."""

    def __init__(
        self,
        recipe: Recipe,
        count: int | Callable[[], int],
        site: str,
        parents: Sequence["Dataset"] = (),
        shuffles: Sequence[Shuffle] = (),
        keep_alive: Sequence[object] = (),
    ) -> None:
        self.id = next(_dataset_ids)
        self.recipe = recipe
        # A function, for files that are listed only when they are first needed.
        self.count = count
        self.site = site
        self.parents = parents
        self.shuffles = shuffles
        self.keep_alive = keep_alive
        self.cache: Cache | None = None
        self.barrier = False
        self.min_cores = 0
        self.rdds: Sequence[tuple[int, str]] = ()
        self.name: str | None = None

    @property
    def partition_count(self) -> int:
        """The number of partitions."""
        return self.count() if callable(self.count) else self.count

    def reads(self, partition: int) -> list[tuple["Dataset", int]]:
        """The partitions of the parents that one partition is computed from."""
        return [(self.parents[position], index) for position, index in self.recipe.reads(partition)]

    def cut_lineage(self, recipe: Recipe) -> None:
        """Read from a checkpoint from now on. Only the driver's own thread may call this."""
        self.recipe, self.parents, self.shuffles, self.keep_alive = recipe, (), (), ()
        self.barrier = False

    def lineage(self, stop: Callable[["Dataset"], bool]) -> Iterator[tuple["Dataset", int]]:
        """This dataset and its ancestors, each once, with the number of shuffles on the way."""
        seen: set[int] = set()
        stack = [(self, 0)]
        while stack:
            dataset, shuffles = stack.pop()
            if dataset.id not in seen:
                seen.add(dataset.id)
                yield dataset, shuffles
                if not stop(dataset):
                    stack += [(parent, shuffles) for parent in reversed(dataset.parents)]
                    stack += [(shuffle.task.dataset, shuffles + 1) for shuffle in dataset.shuffles]
