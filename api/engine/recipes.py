"""Recipes that need no shuffle."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, product, zip_longest
from typing import TYPE_CHECKING, Any

from ...errors import PySparkValueError, SparkException
from ...rpc.places import Parcel
from ...storage.batches import read_records
from ...storage.sizes import batched
from ...storage.spill import spooled
from .datasets import Inputs, Recipe
from .steps import MAX_NESTED_STEPS, apply_steps

if TYPE_CHECKING:
    from .evaluation import Evaluation


def share(total: int, parts: int, index: int) -> tuple[int, int]:
    """The start and the end of one of `parts` nearly equal shares of `total` things."""
    return index * total // parts, (index + 1) * total // parts


class Pipeline(Recipe):
    """Steps on the rows of one parent."""

    def __init__(self, code: Parcel, step_count: int) -> None:
        self._code = code
        self.nesting = min(step_count, MAX_NESTED_STEPS)

    def reads(self, partition: int) -> Iterable[tuple[int, int]]:
        return ((0, partition),)

    def compute(self, partition: int, inputs: Inputs, evaluation: "Evaluation") -> Iterable[Any]:
        steps = evaluation.env.load(self._code)
        return apply_steps(steps, partition, inputs(0, partition), evaluation)


class Numbers(Recipe):
    """A range, cut into slices."""

    def __init__(self, numbers: range, slices: int) -> None:
        self._numbers = numbers
        self._slices = slices

    def compute(self, partition: int, inputs: Inputs, evaluation: "Evaluation") -> Iterable[Any]:
        start, end = share(len(self._numbers), self._slices, partition)
        return self._numbers[start:end]


class Collection(Recipe):
    """Records that the driver has encoded. A task fetches only its own."""

    def __init__(self, data: Parcel, offsets: "array[int]") -> None:
        self._data = data
        self._offsets = offsets

    def compute(self, partition: int, inputs: Inputs, evaluation: "Evaluation") -> Iterable[Any]:
        start, end = self._offsets[partition : partition + 2]
        if self._data.data is not None:
            return read_records([self._data.data[start:end]])
        files = evaluation.env.files
        return read_records(files.read(files.driver, self._data.name, start, end))


class Concatenation(Recipe):
    """Each partition is some partitions of the parents, one after the other."""

    def compute(self, partition: int, inputs: Inputs, evaluation: "Evaluation") -> Iterable[Any]:
        reads = list(self.reads(partition))
        if len(reads) == 1:
            return inputs(*reads[0])
        return chain.from_iterable(inputs(*read) for read in reads)


class Union(Concatenation):
    """All the partitions of all the parents."""

    def __init__(self, counts: Sequence[int]) -> None:
        self._starts = [0, *accumulate(counts)]

    def reads(self, partition: int) -> Iterable[tuple[int, int]]:
        parent = bisect_right(self._starts, partition) - 1
        return ((parent, partition - self._starts[parent]),)


class AlignedUnion(Concatenation):
    """The partitions with the same number, from parents that are partitioned alike."""

    def __init__(self, parent_count: int) -> None:
        self._parent_count = parent_count

    def reads(self, partition: int) -> Iterable[tuple[int, int]]:
        return ((parent, partition) for parent in range(self._parent_count))


class Coalesced(Concatenation):
    """Runs of neighbouring partitions."""

    def __init__(self, before: int, after: int) -> None:
        self._before = before
        self._after = after

    def reads(self, partition: int) -> Iterable[tuple[int, int]]:
        return ((0, index) for index in range(*share(self._before, self._after, partition)))


class Zipped(Recipe):
    """The rows of two parents, paired by position."""

    def reads(self, partition: int) -> Iterable[tuple[int, int]]:
        return (0, partition), (1, partition)

    def compute(self, partition: int, inputs: Inputs, evaluation: "Evaluation") -> Iterator[Any]:
        absent = object()
        for pair in zip_longest(inputs(0, partition), inputs(1, partition), fillvalue=absent):
            if pair[0] is absent or pair[1] is absent:
                raise PySparkValueError(
                    "zip() needs the same number of rows in each pair of partitions."
                )
            yield pair


class Cartesian(Recipe):
    """Each row of one parent with each row of another."""

    def __init__(self, right_count: int) -> None:
        self._right_count = right_count

    def reads(self, partition: int) -> Iterable[tuple[int, int]]:
        return enumerate(divmod(partition, self._right_count))

    def compute(self, partition: int, inputs: Inputs, evaluation: "Evaluation") -> Iterator[Any]:
        left, right = self.reads(partition)
        stored = spooled(inputs(*right), evaluation.workspace)
        for lefts, _ in batched(inputs(*left)):
            for rights in stored.batches():
                yield from product(lefts, rights)


class LineageCut(Recipe):
    """What is left of a local checkpoint when its block cannot be found."""

    def compute(self, partition: int, inputs: Inputs, evaluation: "Evaluation") -> Iterable[Any]:
        raise SparkException(
            f"Partition {partition} of a localCheckpoint() was lost with its executor, or "
            "unpersisted. Its lineage was cut, so it cannot be recomputed. checkpoint() keeps "
            "the data in a folder instead."
        )
