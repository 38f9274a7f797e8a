"""Spreads the smallest value along edges: distances if each edge adds one, or else labels."""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from .arrays import Numbers, distinct, joined, numbers_in, run_starts
from .blocks import Edges, Layout, Program, Step

CHECKPOINT_INTERVAL = 25
UNREACHED = np.iinfo(np.int32).max

# A block follows a frontier of up to this many edges by itself, so a long chain does not cost a
# superstep for each edge. On a wider one it would redo much when the others' offers arrive.
_NARROW_FRONTIER = 2000


class _Adjacency(NamedTuple):
    span: range
    # The edges of the vertex at position `p` are `dst[starts[p] : starts[p + 1]]`.
    starts: Numbers
    dst: Numbers


def _accept(values: Numbers, positions: Numbers, offers: Numbers) -> Numbers:
    """Lower the values that are offered less. Returns their positions."""
    better = offers < values[positions]
    np.minimum.at(values, positions[better], offers[better])
    return distinct(positions[better])


class Spreading(Program[_Adjacency, Numbers]):
    """The state has a column for each vertex, and a row for each search."""

    cost = 0
    # Values from this one on go no further.
    horizon = np.iinfo(np.int64).max

    @abstractmethod
    def first_values(self, span: range) -> Numbers:
        """The state of a block before anything has spread."""

    def prepare(self, edges: Edges) -> _Adjacency:
        degrees = np.bincount(edges.src, minlength=len(edges.span))
        return _Adjacency(edges.span, np.append(0, np.cumsum(degrees)), edges.dst)

    def start(self, block: _Adjacency) -> Step[Numbers]:
        values = self.first_values(block.span)
        everyone: Numbers = np.arange(len(block.span))
        return self._spread(block, values, dict.fromkeys(range(len(values)), everyone))

    def advance(self, block: _Adjacency, state: Numbers, messages: list[Any]) -> Step[Numbers]:
        values = state.copy()
        lowered: dict[int, list[Numbers]] = {}
        for row, numbers, offers in messages:
            positions = _accept(values[row], numbers - block.span.start, offers)
            lowered.setdefault(row, []).append(positions)
        frontiers = {row: distinct(np.concatenate(parts)) for row, parts in lowered.items()}
        return self._spread(block, values, frontiers)

    def _spread(
        self, block: _Adjacency, values: Numbers, frontiers: dict[int, Numbers]
    ) -> Step[Numbers]:
        outbox = []
        for row, frontier in frontiers.items():
            numbers, offers = self._follow(block, values[row], frontier)
            order = np.argsort(numbers)
            starts = run_starts(numbers[order])
            numbers, offers = numbers[order[starts]], np.minimum.reduceat(offers[order], starts)
            outbox += [
                (to, (row, numbers[part], offers[part])) for to, part in self.layout.cut(numbers)
            ]
        return Step(values, outbox, bool(outbox))

    def _follow(
        self, block: _Adjacency, values: Numbers, frontier: Numbers
    ) -> tuple[Numbers, Numbers]:
        """Spread within the block. Returns the offers that are left for the next superstep."""
        span, left = block.span, []
        while len(frontier := frontier[values[frontier] < self.horizon]):
            starts = block.starts[frontier]
            degrees = block.starts[frontier + 1] - starts
            ends = degrees.cumsum()
            numbers = block.dst[(starts + degrees - ends).repeat(degrees) + np.arange(ends[-1])]
            offers = (values[frontier] + self.cost).repeat(degrees)
            if len(numbers) > _NARROW_FRONTIER and self.layout.blocks > 1:
                left.append((numbers, offers))
                break
            own = (numbers >= span.start) & (numbers < span.stop)
            if not own.all():
                left.append((numbers[~own], offers[~own]))
            frontier = _accept(values, numbers[own] - span.start, offers[own])
        return joined(left)


class Distances(Spreading):
    """The number of edges from each of some vertices, or `UNREACHED` if more than `horizon`."""

    cost = 1

    def __init__(self, layout: Layout, origins: Numbers, horizon: int = UNREACHED) -> None:
        super().__init__(layout)
        self._origins = origins
        self.horizon = min(horizon, UNREACHED)

    def first_values(self, span: range) -> Numbers:
        at_origin = np.equal.outer(self._origins, numbers_in(span))
        return np.where(at_origin, np.int32(0), np.int32(UNREACHED))


def only_row(values: Numbers) -> Any:
    """The values of a block, when there is one search."""
    return values[0]
