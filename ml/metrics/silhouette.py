"""The silhouette of a clustering, in two passes.

A point's mean squared, or cosine, distance to a cluster follows from that cluster's sums, so no
pair of points is ever compared.
"""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import IllegalArgumentException
from ..blocks import Block, kept, training_blocks
from ..linalg.numbers import Floats
from .scans import Sums, ratio, totals

if TYPE_CHECKING:
    from ...sql import DataFrame

# How many distances from points to clusters are held at a time.
_DISTANCES = 2**20


def _squares_and_scales(block: Block, cosine: bool) -> tuple[Floats, Floats]:
    """Each row's squared length, and what to multiply the row by."""
    squares = (block.X * block.X).sum(axis=1)
    return squares, (1 / np.sqrt(squares) if cosine else np.ones(len(squares)))


@np.errstate(all="ignore")
def _cluster_sums(cosine: bool, block: Block) -> dict[float, Floats]:
    """For each cluster: its weight, its sum of squared lengths, and then its sum of rows."""
    squares, scales = _squares_and_scales(block, cosine)
    order = block.y.argsort(kind="stable")
    clusters, starts = np.unique(block.y[order], return_index=True)
    sums = {}
    for cluster, own in zip(clusters.tolist(), np.split(order, starts[1:]), strict=True):
        weights = block.w[own]
        rows = block.X[own].T @ (weights * scales[own])
        sums[cluster] = np.concatenate([[weights.sum(), weights @ squares[own]], rows])
    return sums


@np.errstate(all="ignore")
def _silhouettes(cosine: bool, clusters: Floats, sums: Any, block: Block) -> Sums:
    weights, means = sums[:, 0], sums[:, 1:] / sums[:, :1]
    total, step = 0.0, max(1, _DISTANCES // len(clusters))
    for start in range(0, len(block.y), step):
        part = Block(*(each[start : start + step] for each in block))
        squares, scales = _squares_and_scales(part, cosine)
        dots = (part.X @ means[:, 1:].T) * scales[:, None]
        distances = 1 - dots if cosine else squares[:, None] + means[:, 0] - 2 * dots
        rows, own = np.arange(len(part.y)), clusters.searchsorted(part.y)
        others = weights[own] - part.w
        inside = distances[rows, own] * weights[own] / others
        distances[rows, own] = np.inf
        outside = np.fmin.reduce(distances, axis=1)
        scores = np.select(
            [others == 0, inside < outside, inside > outside],
            [0, 1 - inside / outside, outside / inside - 1],
        )
        total += part.w @ scores
    return {"score": total, "all": block.w.sum()}


def silhouette(
    frame: DataFrame, features: str, cluster: str, weight: str | None, *, cosine: bool
) -> float:
    """From -1 to 1: how much nearer points are to their own cluster than to the next."""
    # Kept, so that the second pass sees the rows of the first and does not predict again.
    with kept(training_blocks(frame, features, cluster, weight)) as blocks:
        sums = totals(blocks.map(functools.partial(_cluster_sums, cosine)))
        if len(sums) < 2:
            raise IllegalArgumentException(
                f"A silhouette needs two clusters or more, and `{cluster}` has {len(sums)}."
            )
        clusters = np.array(sorted(sums))
        table = np.array([sums[each] for each in clusters])
        scores = totals(blocks.map(functools.partial(_silhouettes, cosine, clusters, table)))
    return ratio(scores["score"], scores["all"])
