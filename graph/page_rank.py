"""PageRank, for one source of resets or for several at once."""

import functools
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import IllegalArgumentException
from ..ml.columns import scipy_sparse, vectors_of
from ..ml.linalg import VectorUDT
from ..sql import functions as F
from ..sql.dataframe import DataFrame
from ..sql.types import DoubleType
from .arrays import Numbers, numbers_in, run_starts, sorted_pairs
from .blocks import Edges, Layout, Program, Step, values_frame
from .numbering import NumberedGraph, with_values

# A row for each vertex, and a column for each source.
Ranks = NDArray[np.float64]

_CHECKPOINT_INTERVAL = 25


class _Links(NamedTuple):
    span: range
    # For each block: which of its vertices get shares from here, and the matrix that gives them.
    matrices: list[tuple[int, Numbers, Any]]


class _PageRank(Program[_Links, Ranks]):
    """Each superstep passes on whole ranks. Without sources, every vertex is one."""

    def __init__(self, layout: Layout, reset: float, sources: Numbers | None) -> None:
        super().__init__(layout)
        self._reset = reset
        self._sources = sources

    def prepare(self, edges: Edges) -> _Links:
        size = len(edges.span)
        share = 1 / np.maximum(np.bincount(edges.src, minlength=size), 1)
        dst, src = sorted_pairs(edges.dst, edges.src)
        matrices = []
        for block, part in self.layout.cut(dst):
            targets, sources = dst[part], src[part]
            starts = run_starts(targets)
            rows = np.append(starts, len(targets)).astype(src.dtype)
            matrix = scipy_sparse().csr_array((share[sources], sources, rows), (len(starts), size))
            matrices.append((block, targets[starts] - block * self.layout.size, matrix))
        return _Links(edges.span, matrices)

    def start(self, block: _Links) -> Step[Ranks]:
        ranks = self._at_sources(block)
        return Step(ranks, self._shares(block, ranks), True)

    def advance(self, block: _Links, state: Ranks, messages: list[Any]) -> Step[Ranks]:
        ranks = self._reset * self._at_sources(block) + self._received(state, messages)
        return Step(ranks, self._shares(block, ranks), True)

    def _at_sources(self, block: _Links) -> Ranks:
        if self._sources is None:
            return np.ones((len(block.span), 1))
        return np.equal.outer(numbers_in(block.span), self._sources).astype(np.float64)

    def _shares(self, block: _Links, ranks: Ranks) -> list[tuple[int, Any]]:
        return [(to, (positions, matrix @ ranks)) for to, positions, matrix in block.matrices]

    def _received(self, like: Ranks, messages: list[tuple[Numbers, Ranks]]) -> Ranks:
        total = np.zeros_like(like)
        for positions, shares in messages:
            for column in range(total.shape[1]):
                np.add.at(total[:, column], positions, shares[:, column])
        return (1 - self._reset) * total


class _ConvergingPageRank(_PageRank):
    """Each superstep passes on what ranks have gained, where that is more than a tolerance."""

    def __init__(self, layout: Layout, reset: float, sources: Numbers | None, tol: float) -> None:
        super().__init__(layout, reset, sources)
        # Gains shrink for ever, and never reach zero.
        self._tol = max(tol, sys.float_info.epsilon)

    def start(self, block: _Links) -> Step[Ranks]:
        ranks = self._at_sources(block) * (self._reset if self._sources is None else 1)
        return self._passing_on(block, ranks, ranks)

    def advance(self, block: _Links, state: Ranks, messages: list[Any]) -> Step[Ranks]:
        gains = self._received(state, messages)
        return self._passing_on(block, state + gains, gains)

    def _passing_on(self, block: _Links, ranks: Ranks, gains: Ranks) -> Step[Ranks]:
        large = gains > self._tol
        outbox = self._shares(block, gains * large) if large.any() else []
        return Step(ranks, outbox, bool(outbox))


def _sums(ranks: Ranks) -> Any:
    return ranks.sum(axis=0)


def _scaled(factors: Ranks, as_vectors: bool, ranks: Ranks) -> Any:
    ranks = ranks * factors
    return vectors_of(scipy_sparse().csr_array(ranks)) if as_vectors else ranks[:, 0]


def _check(reset: float, max_iter: int | None, tol: float | None) -> None:
    if (max_iter is None) == (tol is None):
        raise IllegalArgumentException("PageRank needs exactly one of `maxIter` and `tol`.")
    if not 0 <= reset <= 1:
        raise IllegalArgumentException(f"`resetProbability` must be from 0 to 1, not {reset}.")
    if max_iter is not None and max_iter < 1:
        raise IllegalArgumentException(f"`maxIter` must be positive, not {max_iter}.")
    if tol is not None and not tol >= 0:
        raise IllegalArgumentException(f"`tol` must be 0 or more, not {tol}.")
    if tol is not None and reset == 0:
        raise IllegalArgumentException("With a `resetProbability` of 0, `tol` is never reached.")


def page_rank(
    vertices: DataFrame,
    edges: DataFrame,
    reset: float,
    source_ids: Sequence[Any],
    max_iter: int | None,
    tol: float | None = None,
    *,
    as_vectors: bool = False,
) -> tuple[DataFrame, DataFrame]:
    """The vertices with their ranks, and the edges with their weights."""
    _check(reset, max_iter, tol)
    graph = NumberedGraph(vertices, edges)
    sources = None
    if source_ids:
        _, sources = graph.look_up(source_ids, "sourceIds" if as_vectors else "sourceId")
    layout = graph.layout(width=max(1, len(source_ids)))
    if tol is None:
        program = _PageRank(layout, reset, sources)
    else:
        program = _ConvergingPageRank(layout, reset, sources, tol)
    ranks = program.run(graph.edges, _CHECKPOINT_INTERVAL, max_iter)

    # Vertices without edges out lose rank at each step. Scaling at the end makes up for it.
    totals = np.sum(ranks.map(_sums).collect(), axis=0)
    factors = (1 if source_ids else graph.vertex_count) / np.where(totals > 0, totals, np.nan)
    columns = ranks.map(functools.partial(_scaled, factors, as_vectors))
    name, kind = ("pageranks", VectorUDT()) if as_vectors else ("pagerank", DoubleType())
    weights = graph.counted_edges.groupBy("src").agg(1 / F.count("*"))
    return (
        graph.vertices_with(name, values_frame(edges, layout, columns, kind)),
        with_values(graph.counted_edges, "src", weights, "weight"),
    )
