"""Input files, cut into partitions as Hadoop cuts them."""

import math
import threading
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from ...errors import BadInputError
from ...storage.sizes import batched
from ..engine.datasets import Inputs, Recipe
from ..engine.evaluation import Evaluation
from .compression import is_compressed
from .paths import InputFile

MAX_SPLIT_BYTES = 32 << 20
_MAX_PACKED_BYTES = 128 << 20
_OPEN_COST_BYTES = 4 << 20
# A last split may be this much longer than the others, in place of a sliver after it.
_SLACK = 1.1


class Split(NamedTuple):
    file: InputFile
    start: int
    end: int


Partitions = list[list[Split]]
Reader = Callable[[Split], Iterable[Iterable[Any]]]


def whole(file: InputFile) -> Split:
    """All of a file."""
    return Split(file, 0, file.size)


def cut_text(min_partitions: int, files: Sequence[InputFile]) -> Partitions:
    """At least about `min_partitions` splits. A compressed file is one."""
    goal = sum(file.size for file in files) // max(min_partitions, 1)
    size = min(max(goal, 1), MAX_SPLIT_BYTES)
    partitions = []
    for file in filter(lambda file: file.size, files):
        start = 0
        if not is_compressed(file):
            while (file.size - start) / size > _SLACK:
                partitions.append([Split(file, start, start + size)])
                start += size
        partitions.append([Split(file, start, file.size)])
    return partitions


def cut_records(length: int, files: Sequence[InputFile]) -> Partitions:
    """Splits that hold whole records."""
    size = max(MAX_SPLIT_BYTES // length, 1) * length
    for file in files:
        if file.size % length:
            raise BadInputError(
                f"{file.path} has {file.size} bytes: not a whole number of {length}-byte records."
            )
    return [
        [Split(file, start, min(start + size, file.size))]
        for file in files
        for start in range(0, file.size, size)
    ]


def one_each(files: Sequence[InputFile]) -> Partitions:
    """A partition for each file."""
    return [[whole(file)] for file in files]


def pack_evenly(min_partitions: int, files: Sequence[InputFile]) -> Partitions:
    """Whole files, in about `min_partitions` partitions."""
    total = sum(file.size for file in files)
    return _pack(files, min(math.ceil(total / max(min_partitions, 1)), _MAX_PACKED_BYTES))


def pack_by_cost(parallelism: int, files: Sequence[InputFile]) -> Partitions:
    """Whole files, small ones together."""
    cost = sum(file.size + _OPEN_COST_BYTES for file in files)
    return _pack(files, min(max(cost // parallelism, _OPEN_COST_BYTES), _MAX_PACKED_BYTES))


def _pack(files: Sequence[InputFile], goal: int) -> Partitions:
    partitions: Partitions = []
    filled = math.inf
    for file in files:
        if filled >= max(goal, 1):
            partitions.append([])
            filled = 0
        partitions[-1].append(whole(file))
        filled += file.size
    return partitions


class FileInput(Recipe):
    """Files are listed when the partitions are first counted, and never again."""

    def __init__(self, find: Callable[[], Partitions], reader: Reader) -> None:
        self._find = find
        self._lock = threading.Lock()
        self._reader = reader
        self._partitions: Partitions | None = None

    def __getstate__(self) -> dict[str, object]:
        return {"_reader": self._reader, "_partitions": self._partitions}

    def count(self) -> int:
        """The number of partitions."""
        with self._lock:
            if self._partitions is None:
                self._partitions = self._find()
        return len(self._partitions)

    def compute(self, partition: int, inputs: Inputs, evaluation: Evaluation) -> Iterable[Any]:
        assert self._partitions is not None
        return chain.from_iterable(self._batches(self._partitions[partition], evaluation))

    def _batches(self, splits: Sequence[Split], evaluation: Evaluation) -> Iterable[Iterable[Any]]:
        counts = evaluation.env.counts
        for split in splits:
            counts.input_bytes += split.end - split.start
            for batch in self._reader(split):
                if isinstance(batch, list):
                    yield counts.input_batch(batch)
                else:
                    yield from (counts.input_batch(part) for part, _ in batched(batch))
