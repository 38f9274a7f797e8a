"""The loop of ALS. Factors stay in their partitions, and each gets only the rows that it needs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...api import xorshift
from ...api.iteration import Iterations
from ...errors import IllegalArgumentException
from ..arrays import Array
from .layout import Blocking, Factors, Ratings, Side, lay_out, split
from .solvers import Objective, solve

if TYPE_CHECKING:
    from ...api.rdd import RDD

# A task on fewer ratings than this costs more to start than to run.
_LEAST_RATINGS_PER_TASK = 100_000
_PARTITION_BYTES = 256 << 20
_LAYOUT_BYTES_PER_RATING = 50
_MIXER = 0x9E3775CD9E3775CD


class _Message(NamedTuple):
    rows: Array
    grams: list[Array]
    """For implicit feedback, the Gram matrix of each block of the sender."""


class _Half(NamedTuple):
    """The users or the items."""

    blocking: Blocking
    sides: RDD[Side]


def factorize(
    ratings: RDD[Ratings],
    objective: Objective,
    *,
    user_blocks: int,
    item_blocks: int,
    iterations: int,
    checkpoint_interval: int,
    seed: int,
) -> tuple[RDD[Factors], RDD[Factors]]:
    """The persisted factors of the users, who are the targets of `ratings`, and of the items."""
    context, temporary = ratings.context, [ratings.persist_mapped()]
    try:
        count = ratings.map(lambda piece: len(piece.values)).fold(0, int.__add__)
        if not count:
            raise IllegalArgumentException("ALS was given no ratings: the dataset is empty.")
        wanted = _partitions(count, objective.rank, context.defaultParallelism)
        by_user, by_item = (Blocking(n, min(n, wanted)) for n in (user_blocks, item_blocks))
        users = _half(ratings, by_user, by_item)
        items = _half(ratings.map(Ratings.swapped), by_item, by_user)
        user_seed, item_seed = xorshift.first_longs(seed, 2)
        item_factors = items.sides.map(partial(_start, by_item, objective.rank, item_seed))
        user_factors = users.sides.map(partial(_start, by_user, objective.rank, user_seed))
        temporary += [users.sides, items.sides]  # type: ignore[list-item]
        with Iterations(context, checkpoint_interval) as loop:
            user_factors = loop.keep(user_factors)
            for left in reversed(range(iterations)):
                item_factors = _improved(objective, items, users, user_factors)
                if not left:
                    item_factors.persist_mapped()
                user_factors = loop.keep(_improved(objective, users, items, item_factors))
        item_factors.persist_mapped().count()
        return user_factors, item_factors
    finally:
        for rdd in temporary:
            rdd.unpersist()


def _partitions(ratings: int, rank: int, cores: int) -> int:
    """Few partitions, since each is sent its own copy of a popular factor, but all cores busy."""
    for_memory = math.ceil(ratings * (_LAYOUT_BYTES_PER_RATING + 4 * rank) / _PARTITION_BYTES)
    busy_cores = min(cores, math.ceil(ratings * max(rank / 10, 1) / _LEAST_RATINGS_PER_TASK))
    return math.ceil(for_memory / busy_cores) * busy_cores


def _half(ratings: RDD[Ratings], own: Blocking, other: Blocking) -> _Half:
    pieces = ratings.flatMap(partial(split, own)).partitionBy(own.partitions).values()
    return _Half(own, pieces.mapPartitions(partial(lay_out, own, other)).persist_mapped())


def _block_seed(seed: int, block: int) -> int:
    mixed = ((seed ^ block) * _MIXER % 2**64).to_bytes(8, "big")
    return int.from_bytes(mixed, "little") * _MIXER


def _start(blocking: Blocking, rank: int, seed: int, side: Side) -> Factors:
    """Random unit vectors: those that Spark draws from the same seed."""
    matrix = np.empty((len(side.ids), rank), np.float32)
    for block, run in blocking.runs(side.ids):
        rows = matrix[run]
        rows[:] = xorshift.first_normals(_block_seed(seed, block), rows.size).reshape(-1, rank)
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
    return Factors(side.ids, matrix)


def _improved(
    objective: Objective, targets: _Half, sources: _Half, factors: RDD[Factors]
) -> RDD[Factors]:
    """Half an iteration: the best factors of one side, given those of the other."""
    receivers = targets.blocking.partitions
    send = partial(_messages, sources.blocking, receivers, objective.implicit)
    inboxes = sources.sides.zip(factors).flatMap(send).partitionBy(receivers).values().glom()
    return targets.sides.zip(inboxes).map(partial(_solved, objective))


def _messages(
    blocking: Blocking, receivers: int, implicit: bool, state: tuple[Side, Factors]
) -> Iterator[tuple[int, _Message]]:
    side, (ids, matrix) = state
    blocks = (matrix[run].astype(np.float64) for _, run in blocking.runs(ids))
    grams = [block.T @ block for block in blocks] if implicit else []
    routes = dict(side.routes)
    for receiver in range(receivers) if implicit else routes:
        yield receiver, _Message(matrix.take(routes.get(receiver, []), axis=0), grams)


def _solved(objective: Objective, state: tuple[Side, list[_Message]]) -> Factors:
    """Messages come in the order of their senders, which is that of the layout's sources."""
    side, inbox = state
    padding = np.zeros((1, objective.rank), np.float32)
    table = np.concatenate([*(message.rows for message in inbox), padding])
    grams = [gram for message in inbox for gram in message.grams]
    inbox.clear()
    gram = sum(grams[1:], grams[0]) if grams else None
    return Factors(side.ids, solve(objective, side, table, gram))
