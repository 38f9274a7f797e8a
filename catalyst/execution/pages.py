"""A result that waits on the executors' disks, and comes to the driver a page at a time.

It is a shuffle with a segment for each batch. Its fingerprint is of its bytes, so a reader can
tell when a part that was lost has come back in another order.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ...actors.shuffle_input import ShuffleInput
from ...api.engine.datasets import Inputs, Recipe
from ...api.engine.evaluation import Evaluation
from ...configs.units import MIB
from ...storage.shuffle_files import SegmentWriter

_PAGE_BYTES = 4 * MIB


class Bookmark(NamedTuple):
    """Where a page starts."""

    partition: int = 0
    segment: int = 0


def write_pages(_: int, batches: Iterator[Any], evaluation: Evaluation) -> list[SegmentWriter]:
    """The end of a map task. Large batches are cut to about a page."""
    from .layout import encode

    output = SegmentWriter(evaluation.workspace)
    for batch in batches:
        rows = max(batch.num_rows * _PAGE_BYTES // max(batch.nbytes, 1), 1)
        for start in range(0, batch.num_rows, rows):
            output.add_segment([encode(batch.slice(start, rows))])
    return [output]


class ReadPage(Recipe):
    """One partition: encoded batches, and then the next page's bookmark if there is one."""

    def __init__(self, shuffle_id: int, partitions: int, start: Bookmark) -> None:
        self._shuffle_id = shuffle_id
        self._partitions = partitions
        self._start = start

    def compute(self, partition: int, inputs: Inputs, evaluation: Evaluation) -> Iterable[Any]:
        shuffle, size = ShuffleInput(evaluation.env, self._shuffle_id), 0
        for source in range(self._start.partition, self._partitions):
            first = self._start.segment if source == self._start.partition else 0
            for segment, data in enumerate(shuffle.read([(source, (first, None, 1))]), first):
                if size >= _PAGE_BYTES:
                    yield Bookmark(source, segment)
                    return
                size += len(data)
                yield bytes(data)
