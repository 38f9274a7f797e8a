"""Label propagation and triangles. Both ignore the direction of edges."""

from typing import Any, NamedTuple

import numpy as np

from ..sql import functions as F
from ..sql.dataframe import DataFrame
from ..sql.types import IntegerType
from .arrays import Numbers, distinct, numbers_in, run_starts, sorted_pairs
from .blocks import Edges, Program, Step, values_frame
from .numbering import NumberedGraph, both_ways, stored, with_values

_CHECKPOINT_INTERVAL = 25


class _Neighbours(NamedTuple):
    span: range
    src: Numbers
    # Where each edge's other end is among the labels that the block is sent.
    places: Numbers
    # For each block, the positions of the vertices here that have a neighbour there.
    borders: list[tuple[int, Numbers]]


class _LabelPropagation(Program[_Neighbours, Numbers]):
    """Edges go both ways, so a block is sent exactly its neighbours' labels, in their order."""

    def prepare(self, edges: Edges) -> _Neighbours:
        dst, src = sorted_pairs(edges.dst, edges.src)
        places = np.zeros_like(dst)
        places[run_starts(dst)[1:]] = 1
        borders = [(block, distinct(src[part])) for block, part in self.layout.cut(dst)]
        return _Neighbours(edges.span, src, places.cumsum(dtype=dst.dtype), borders)

    def start(self, block: _Neighbours) -> Step[Numbers]:
        labels = numbers_in(block.span)
        return self._announce(block, labels, changed=True)

    def advance(self, block: _Neighbours, state: Numbers, messages: list[Any]) -> Step[Numbers]:
        labels = state.copy()
        if messages:
            voters, votes = sorted_pairs(block.src, np.concatenate(messages)[block.places])
            ballots = distinct(np.concatenate([run_starts(voters), run_starts(votes)]))
            tallies = np.diff(ballots, append=len(votes))
            voters, votes = voters[ballots], votes[ballots]
            most = np.zeros(len(labels), tallies.dtype)
            np.maximum.at(most, voters, tallies)
            tied = np.flatnonzero(tallies == most[voters])
            winners = tied[run_starts(voters[tied])]
            labels[voters[winners]] = votes[winners]
        return self._announce(block, labels, changed=not np.array_equal(labels, state))

    def _announce(self, block: _Neighbours, labels: Numbers, changed: bool) -> Step[Numbers]:
        return Step(labels, [(to, labels[border]) for to, border in block.borders], changed)


def propagate_labels(graph: NumberedGraph, rounds: int) -> DataFrame:
    """For each `number`, its label as `value`. Of labels that are as common, the smallest wins."""
    layout = graph.layout(directions=2)
    labels = _LabelPropagation(layout).run(both_ways(graph.edges), _CHECKPOINT_INTERVAL, rounds)
    return values_frame(graph.edges, layout, labels, IntegerType())


def count_triangles(graph: NumberedGraph) -> DataFrame:
    """For each `number`, the number of triangles that it is in as `value`."""
    loopless = graph.edges.where("src != dst")
    pairs = stored(
        loopless.selectExpr("least(src, dst) AS src", "greatest(src, dst) AS dst").distinct()
    )
    # An edge is made to leave its end of lower degree. Then no vertex has more than
    # sqrt(2 * edges) of them, and the pairs of a hub's neighbours are never listed.
    degrees = both_ways(pairs).groupBy("src").count()
    ranked = with_values(with_values(pairs, "src", degrees, "own"), "dst", degrees, "other")
    upward = stored(
        ranked.selectExpr("if(own <= other, src, dst) AS a", "if(own <= other, dst, src) AS b")
    )
    corners = upward.join(upward.toDF("a", "c"), "a").where("b < c")
    closed = corners.join(pairs.toDF("b", "c"), ["b", "c"], "left_semi")
    counts = closed.select(F.explode(F.array("a", "b", "c")).alias("number")).groupBy("number")
    everyone = graph.numbers.join(counts.count(), "number", "left")
    return stored(everyone.select("number", F.coalesce("count", F.lit(0)).alias("value")))
