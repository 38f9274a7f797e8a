"""Strongly connected components, by removing the edges that are on no cycle.

Each vertex has a scattered ticket, and learns the smallest ticket that reaches it and the smallest
that it reaches. The vertices of a component agree on both, so an edge whose ends differ is on no
cycle. Where the two tickets are the same, the vertex is in that ticket's component. The edges that
are still in doubt go round again, until they fit in one task.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from ..ml.columns import column_of
from ..sql import functions as F
from ..sql.dataframe import DataFrame
from ..sql.types import LongType
from . import blocks
from .arrays import Numbers, integers_of, joined, smallest_in_component
from .components import connected_components
from .numbering import NumberedGraph, reverse, stored, with_values
from .spreading import CHECKPOINT_INTERVAL, Spreading, only_row

# Odd, so that no two vertices get the same ticket.
_SCATTER = 0x278DDE6E5FD29F05
_TICKETS = 1 << 62


class _SmallestTicket(Spreading):
    def first_values(self, span: range) -> Numbers:
        # In the order of the numbers, a chain would lose one vertex in each round.
        numbers = np.arange(span.start, span.stop, dtype=np.int64)
        return ((numbers + 1) * _SCATTER & (_TICKETS - 1))[np.newaxis]


def _smallest_tickets(layout: blocks.Layout, edges: DataFrame) -> DataFrame:
    tickets = _SmallestTicket(layout).run(edges, CHECKPOINT_INTERVAL)
    return blocks.values_frame(edges, layout, tickets.map(only_row), LongType())


def _links_to_leaders(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    ends = joined((integers_of(batch["src"]), integers_of(batch["dst"])) for batch in batches)
    numbers, positions = np.unique(np.concatenate(ends), return_inverse=True)
    src, dst = np.split(positions, 2)
    leaders = smallest_in_component(numbers, src, dst, strong=True)
    yield pa.record_batch([column_of(numbers), column_of(leaders)], ["src", "dst"])


def strong_components(graph: NumberedGraph) -> DataFrame:
    """For each `number`, the smallest one in its component as `value`."""
    layout = graph.layout()
    doubtful, count = graph.edges, graph.edge_count
    certain = []
    while count > blocks.LARGEST_BLOCK:
        before = _smallest_tickets(layout, doubtful).toDF("number", "before")
        after = _smallest_tickets(layout, reverse(doubtful)).toDF("number", "after")
        tickets = before.join(after, "number").select("number", F.struct("before", "after"))
        marked = with_values(with_values(doubtful, "src", tickets, "own"), "dst", tickets, "other")
        agreeing = marked.where("own = other AND src != dst")
        kept = stored(agreeing.selectExpr("src", "dst", "own.before = own.after AS certain"))
        certain.append(kept.where("certain").drop("certain"))
        doubtful = kept.where("NOT certain").drop("certain")
        count = doubtful.count()
    links = doubtful.repartition(1).mapInArrow(_links_to_leaders, "src int, dst int")
    for edges in certain:
        links = links.union(edges)
    return connected_components(layout, links, CHECKPOINT_INTERVAL)
