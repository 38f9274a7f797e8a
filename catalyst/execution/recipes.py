"""The recipes of SQL stages. Their rows are Arrow batches.

The driver imports this file, so the code that needs DuckDB is imported only when a task runs.
"""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ...actors.shuffle_input import ShuffleInput
from ...api.engine.datasets import Inputs, Recipe
from ...api.engine.evaluation import Evaluation
from ...api.engine.recipes import Pipeline
from ..codegen.statements import Statement
from ..physical.operators import Reads
from ..types import DataType
from .counting import Counting

Types = Sequence[DataType]


class Slice(NamedTuple):
    """Some buckets of some map tasks."""

    buckets: range
    maps: range


class Feed(NamedTuple):
    """An input of a statement: the text of each partition, or the position of a parent."""

    source: Sequence[str] | int
    reads: Reads
    types: Types


class RunStatement(Recipe):
    """One DuckDB statement for each partition. `work_bytes` is about how much data it handles."""

    def __init__(
        self,
        statement: Statement,
        feeds: Sequence[Feed],
        types: Types,
        work_bytes: float,
        counting: Counting | None = None,
    ) -> None:
        self.counting = counting
        self.statement = statement
        self.feeds = feeds
        self.types = types
        self.work_bytes = work_bytes

    def reads(self, partition: int) -> Iterable[tuple[int, int]]:
        return [
            (feed.source, feed.reads.partition(partition))
            for feed in self.feeds
            if isinstance(feed.source, int)
        ]

    def compute(self, partition: int, inputs: Inputs, evaluation: Evaluation) -> Iterable[Any]:
        from .running import run_statement

        env, counting = evaluation.env, self.counting
        given: list[tuple[Any, Types]] = []
        texts = []
        for position, feed in enumerate(self.feeds):
            index = feed.reads.partition(partition)
            if isinstance(feed.source, int):
                rows = inputs(feed.source, index)
                if counting:
                    rows = counting.of_input(position, rows, index, env.counts)
                given.append((rows, feed.types))
            else:
                texts.append((position, index, feed.source[index]))
                given.append((feed.source[index], feed.types))
        take_profile = functools.partial(counting.take_profile, texts, env) if counting else None
        batches = run_statement(
            self.statement, given, self.types, partition, self.work_bytes, env, take_profile
        )
        return counting.of_output(batches, partition, env.counts) if counting else batches


class MergeJoin(RunStatement):
    """Joins each range of keys of two sorted parents, whose last column is the key."""

    def compute(self, partition: int, inputs: Inputs, evaluation: Evaluation) -> Iterable[Any]:
        from .merging import key_ranges
        from .running import run_statement

        for sides in key_ranges(inputs(0, partition), inputs(1, partition)):
            given = [(side, feed.types) for side, feed in zip(sides, self.feeds, strict=True)]
            yield from run_statement(
                self.statement, given, self.types, partition, self.work_bytes, evaluation.env
            )


class RunPython(Pipeline):
    """A Python operator. Its tasks have one core, so that DuckDB pulls it from their own thread."""


class ShuffledBatches(Recipe):
    """Each partition is a slice of a shuffle. A map output's last segment has its sizes."""

    def __init__(
        self, shuffle_id: int, buckets: int, slices: Sequence[Slice], types: Types
    ) -> None:
        self._shuffle_id = shuffle_id
        self._buckets = buckets
        self._slices = slices
        self._types = types

    def compute(self, partition: int, inputs: Inputs, evaluation: Evaluation) -> Iterable[Any]:
        from .layout import arrow_schema, decode

        buckets, maps = self._slices[partition]
        segments = (
            [(bucket, -1, self._buckets) for bucket in buckets]
            if len(buckets) < self._buckets
            else [(0, -1, 1)]
        )
        shuffle, schema = ShuffleInput(evaluation.env, self._shuffle_id), arrow_schema(self._types)
        counted = evaluation.env.counts.shuffled_batch
        return (
            counted(decode(data, schema))
            for data in shuffle.read([(n, each) for n in maps for each in segments])
        )


class ShuffleSizes(Recipe):
    """One partition, with the rows and the bytes of each bucket for each map task."""

    def __init__(self, shuffle_id: int) -> None:
        self._shuffle_id = shuffle_id

    def compute(self, partition: int, inputs: Inputs, evaluation: Evaluation) -> Iterable[Any]:
        return ShuffleInput(evaluation.env, self._shuffle_id).read_all((-1, None, 1))
