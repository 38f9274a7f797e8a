"""Runs an algorithm in supersteps, on blocks of numbered vertices and the edges that leave them.

A block is one partition. Its edges are stored once and never move; between supersteps only
arrays of messages are shuffled. Edges are sorted and messages arrive in the order of the blocks,
so a block that is computed again has the same bits.
"""

from __future__ import annotations

import functools
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from ..api.iteration import Iterations
from ..api.rdd import RDD
from ..ml.columns import column_of
from ..sql.dataframe import DataFrame
from ..sql.types import DataType, IntegerType, StructType
from .arrays import Numbers, integers_of, joined, numbers_in, sorted_pairs

Block = TypeVar("Block")
State = TypeVar("State")

# In edges and values of vertices. Building the largest block takes about 250 MB, and below the
# smallest a second core gains less than the messages cost.
LARGEST_BLOCK = 6_000_000
_SMALLEST_BLOCK = 200_000
_ROWS_DEALT_AT_ONCE = 1 << 20


class Layout(NamedTuple):
    """Block `b` has the `size` vertices from number `b * size` on."""

    vertices: int
    size: int

    @classmethod
    def fitting(cls, vertices: int, work: int, cores: int) -> Layout:
        """As few blocks as hold the work and keep the cores busy."""
        together = max(1, min(cores, work // _SMALLEST_BLOCK))
        count = together * max(1, math.ceil(work / LARGEST_BLOCK / together))
        return cls(vertices, max(1, math.ceil(vertices / count)))

    @property
    def blocks(self) -> int:
        """The number of blocks."""
        return max(1, math.ceil(self.vertices / self.size))

    def span(self, block: int) -> range:
        """The numbers of a block's vertices."""
        return range(block * self.size, min((block + 1) * self.size, self.vertices))

    def cut(self, ordered: Numbers) -> Iterator[tuple[int, slice]]:
        """The part of some sorted numbers that each block owns, if it owns any."""
        firsts = np.arange(self.blocks + 1, dtype=ordered.dtype) * self.size
        bounds = np.searchsorted(ordered, firsts).tolist()
        for block, (start, end) in enumerate(itertools.pairwise(bounds)):
            if start < end:
                yield block, slice(start, end)

    def deal(self, owned: Numbers, other: Numbers) -> list[tuple[int, tuple[Numbers, Numbers]]]:
        """Pairs of numbers, sorted, for the block that owns the first of each."""
        owned, other = sorted_pairs(owned, other)
        return [(block, (owned[part], other[part])) for block, part in self.cut(owned)]


class Edges(NamedTuple):
    """The edges that leave a block, sorted: positions in the block, and numbers of any vertices."""

    span: range
    src: Numbers
    dst: Numbers


class Step(NamedTuple, Generic[State]):
    """What a superstep leaves in a block. The run ends when no block is active."""

    state: State
    outbox: list[tuple[int, Any]]
    active: bool


class Program(ABC, Generic[Block, State]):
    """An algorithm, as one block sees it. The arrays that it is given are read-only."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    @abstractmethod
    def prepare(self, edges: Edges) -> Block:
        """The part of a block that never changes."""

    @abstractmethod
    def start(self, block: Block) -> Step[State]:
        """The first state, and the first messages."""

    @abstractmethod
    def advance(self, block: Block, state: State, messages: list[Any]) -> Step[State]:
        """One superstep."""

    def run(
        self, edges: DataFrame, checkpoint_interval: int, limit: int | None = None
    ) -> RDD[State]:
        """The state of each block at the end, or after `limit` supersteps."""
        count = self.layout.blocks
        dealt = edges.select("src", "dst").to_arrow_rdd().mapPartitions(self._deal)
        blocks = dealt.partitionBy(count).values().mapPartitionsWithIndex(self._build)
        blocks.persist_mapped()
        try:
            with Iterations(blocks.context, checkpoint_interval) as loop:
                steps = loop.keep(blocks.map(self.start))
                for _ in itertools.count() if limit is None else range(limit):
                    if not any(steps.map(_is_active).collect()):
                        break
                    mail = steps.mapPartitionsWithIndex(_post).partitionBy(count).values().glom()
                    steps = loop.keep(blocks.zip(mail).map(self._receive))
        finally:
            blocks.unpersist()
        return steps.map(_state)

    def _deal(self, batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, Any]]:
        held: list[tuple[Numbers, Numbers]] = []
        rows = 0
        for batch in batches:
            src, dst = map(integers_of, batch.columns)
            held.append((src, dst))
            if (rows := rows + len(src)) >= _ROWS_DEALT_AT_ONCE:
                yield from self.layout.deal(*joined(held))
                held, rows = [], 0
        yield from self.layout.deal(*joined(held))

    def _build(self, index: int, pieces: Iterable[tuple[Numbers, Numbers]]) -> list[Block]:
        span = self.layout.span(index)
        src, dst = joined(pieces)
        src -= span.start
        src, dst = sorted_pairs(src, dst)
        return [self.prepare(Edges(span, src, dst))]

    def _receive(self, pair: tuple[Block, list[tuple[bool, Any]]]) -> Step[State]:
        block, mail = pair
        (state,) = (content for is_state, content in mail if is_state)
        return self.advance(block, state, [content for is_state, content in mail if not is_state])


def _is_active(step: Step[Any]) -> bool:
    return step.active


def _state(step: Step[State]) -> State:
    return step.state


def _post(index: int, steps: Iterable[Step[Any]]) -> Iterator[tuple[int, tuple[bool, Any]]]:
    """A block mails its state to itself. Zipping with it would lengthen each stage by a step."""
    for step in steps:
        yield index, (True, step.state)
        for block, message in step.outbox:
            yield block, (False, message)


def _with_numbers(layout: Layout, index: int, columns: Iterable[Any]) -> Iterator[pa.RecordBatch]:
    span = layout.span(index)
    for values in columns:
        column = values if isinstance(values, pa.Array) else column_of(values)
        yield pa.record_batch([column_of(numbers_in(span)), column], ["number", "value"])


def values_frame(like: DataFrame, layout: Layout, columns: RDD[Any], kind: DataType) -> DataFrame:
    """The columns `number` and `value`, from an array of values for each block."""
    batches = columns.mapPartitionsWithIndex(functools.partial(_with_numbers, layout))
    schema = StructType().add("number", IntegerType(), False).add("value", kind)
    return like.sparkSession.from_arrow_rdd(batches, schema)
