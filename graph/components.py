"""Connected components, in a number of supersteps that grows with the log of the longest path.

Each block finds the components of the links that it knows, and replaces those links by ones to
each component's smallest vertex. That both merges components and halves the paths within them.
"""

from typing import Any, NamedTuple

import numpy as np

from ..sql.dataframe import DataFrame
from ..sql.types import IntegerType
from .arrays import Numbers, joined, numbers_in, smallest_in_component
from .blocks import Edges, Layout, Program, Step, values_frame


class _Known(NamedTuple):
    # For each vertex, the smallest that is known to be in its component.
    leaders: Numbers
    # Whether the blocks at both ends have seen each link. At first, only the source's has.
    mutual: bool


class _Components(Program[Edges, _Known]):
    def prepare(self, edges: Edges) -> Edges:
        return edges

    def start(self, block: Edges) -> Step[_Known]:
        leaders, outbox = self._contract(block.span, block.src, block.dst)
        return Step(_Known(leaders, False), outbox, bool(outbox))

    def advance(self, block: Edges, state: _Known, messages: list[Any]) -> Step[_Known]:
        span = block.span
        src, dst = joined([(numbers_in(span), state.leaders), *messages])
        leaders, outbox = self._contract(span, src - span.start, dst)
        settled = state.mutual and np.array_equal(leaders, state.leaders)
        return Step(_Known(leaders, True), outbox, not settled)

    def _contract(
        self, span: range, src: Numbers, dst: Numbers
    ) -> tuple[Numbers, list[tuple[int, Any]]]:
        layout, size = self.layout, len(span)
        is_foreign = (dst < span.start) | (dst >= span.stop)
        foreign, places = np.unique(dst[is_foreign], return_inverse=True)
        dst = dst - span.start
        dst[is_foreign] = size + places
        numbers = np.concatenate([numbers_in(span), foreign])
        leaders = smallest_in_component(numbers, src, dst)

        # Each foreign vertex is told its leader. A leader is told only one follower in each
        # block, or the leader of a giant component would be sent most of the graph.
        told = size + np.flatnonzero(leaders[size:] != foreign)
        homes = numbers // layout.size
        abroad = np.flatnonzero(homes != leaders // layout.size)
        groups = leaders[abroad].astype(np.int64) * layout.blocks + homes[abroad]
        delegates = abroad[np.unique(groups, return_index=True)[1]]
        links = [(numbers[told], leaders[told]), (leaders[delegates], numbers[delegates])]
        return leaders[:size], layout.deal(*joined(links))


def _leaders(known: _Known) -> Numbers:
    return known.leaders


def connected_components(layout: Layout, edges: DataFrame, checkpoint_interval: int) -> DataFrame:
    """For each `number`, the smallest one in its component as `value`."""
    known = _Components(layout).run(edges, checkpoint_interval)
    return values_frame(edges, layout, known.map(_leaders), IntegerType())
