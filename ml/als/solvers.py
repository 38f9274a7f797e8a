"""The least-squares problems of a partition, built and solved a stack at a time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .layout import Batch, Side

# The most numbers in a stack of gathered factors or of matrices. It fits the processor's cache.
_STACK_SIZE = 1 << 17
# The least ridge, as a share of the trace. It gives a singular problem its shortest solution.
_LEAST_RIDGE = 1e-10
_TOLERANCE = 1e-11
_FULL_EXCHANGES = 3
_ROUNDS_PER_VARIABLE = 20


class Objective(NamedTuple):
    """What is minimized."""

    rank: int
    regularization: float
    implicit: bool
    alpha: float
    nonnegative: bool


def solve(objective: Objective, side: Side, table: Array, gram: Array | None) -> Array:
    """The best factor of each target.

    `table` has the factors of the sources, and then a row of zeros. For implicit feedback, `gram`
    is the Gram matrix of all sources, rated or not.
    """
    rank = objective.rank
    factors = np.empty((len(side.ids), rank), np.float32)
    for batch in side.batches:
        width = batch.sources.shape[1]
        is_short = width < rank and not (objective.implicit or objective.nonnegative)
        step = max(_STACK_SIZE // (rank * (width if is_short else max(width, rank))), 1)
        for start in range(0, len(batch.rows), step):
            stack = Batch(*(column[start : start + step] for column in batch))
            if is_short:
                factors[stack.rows] = _solve_short(objective, stack, table)
            else:
                matrices, sides = _normal_equations(objective, stack, table, gram)
                solver = solve_nonnegative if objective.nonnegative else _solve_free
                factors[stack.rows] = solver(matrices, sides)
    return factors


def _gathered(table: Array, sources: Array) -> Array:
    return table.take(sources, axis=0).astype(np.float64)


def _add_ridge(matrices: Array, ridges: Array) -> None:
    diagonals = np.einsum("nii->ni", matrices)
    traces = diagonals.sum(axis=1)
    diagonals += np.maximum(ridges, np.where(traces > 0, _LEAST_RIDGE * traces, 1))[:, None]


def _normal_equations(
    objective: Objective, stack: Batch, table: Array, gram: Array | None
) -> tuple[Array, Array]:
    """As in Spark, the penalty of a target grows with its number of ratings."""
    matrices, sides = gram, np.zeros((len(stack.rows), objective.rank))
    step = max(_STACK_SIZE // objective.rank, objective.rank)
    # Only a very popular target takes more than one round.
    for start in range(0, stack.sources.shape[1], step):
        factors = _gathered(table, stack.sources[:, start : start + step])
        wanted = stack.values[:, start : start + step].astype(np.float64)
        weighted = factors
        if objective.implicit:
            confidence = objective.alpha * np.abs(wanted)
            wanted = (wanted > 0) * (1 + confidence)
            weighted = factors * confidence[:, :, None]
        products = weighted.mT @ factors
        matrices = products if matrices is None else np.add(products, matrices, out=products)
        sides += (wanted[:, None, :] @ factors)[:, 0]
    assert matrices is not None
    counts = (stack.values > 0).sum(axis=1) if objective.implicit else stack.counts
    _add_ridge(matrices, objective.regularization * counts)
    return matrices, sides


def _solve_free(matrices: Array, sides: Array) -> Array:
    return np.linalg.solve(matrices, sides[:, :, None])[:, :, 0]


def _solve_short(objective: Objective, stack: Batch, table: Array) -> Array:
    """With fewer ratings than factors, the dual problem is the smaller one."""
    factors = _gathered(table, stack.sources)
    kernels = factors @ factors.mT
    _add_ridge(kernels, objective.regularization * stack.counts)
    weights = _solve_free(kernels, stack.values.astype(np.float64))
    solutions: Array = (weights[:, None, :] @ factors)[:, 0]
    return solutions


def solve_nonnegative(matrices: Array, sides: Array) -> Array:
    """For each positive definite A and its b, the x >= 0 that minimizes x'Ax / 2 - b'x.

    This is block principal pivoting. Each round solves all unfinished problems at once, with some
    variables held at zero, and exchanges those that break the conditions of an optimum. A problem
    that stops improving exchanges one variable a round, which cannot cycle.
    """
    count, size = sides.shape
    solutions, unfinished = np.empty_like(sides), np.arange(count)
    free, identity = sides > 0, np.eye(size)
    fewest, chances = np.full(count, size + 1), np.zeros(count, int)
    for _ in range(_ROUNDS_PER_VARIABLE * (size + _FULL_EXCHANGES)):
        reduced = np.where(free[:, :, None] & free[:, None, :], matrices, identity)
        solutions[unfinished] = trial = _solve_free(reduced, sides * free)
        slopes = (matrices @ trial[:, :, None])[:, :, 0] - sides
        slack = _TOLERANCE * np.abs(sides).max(axis=1, keepdims=True)
        wrong = np.where(free, trial < 0, slopes < -slack)
        faults = wrong.sum(axis=1)
        if not faults.any():
            break
        chances = np.where(faults < fewest, _FULL_EXCHANGES, chances - 1)
        fewest = np.minimum(faults, fewest)
        free ^= wrong & ((chances >= 0)[:, None] | (wrong.cumsum(axis=1) == faults[:, None]))
        matrices, sides, free, fewest, chances, unfinished = (
            each[faults > 0] for each in (matrices, sides, free, fewest, chances, unfinished)
        )
    return np.where(solutions > 0, solutions, 0)
