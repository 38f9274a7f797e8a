"""Gradient boosting: each tree is fitted to what the trees before it got wrong."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...api.iteration import Iterations
from ..arrays import Array
from .bins import Block
from .forest import Forest
from .growth import grow
from .losses import LOSSES
from .strategy import Strategy

if TYPE_CHECKING:
    from ...rdd import RDD
    from .binning import Binning


@dataclass(frozen=True)
class Boosting:
    loss: str
    iterations: int
    step: float
    tolerance: float
    checkpoint_interval: int

    def weight(self, tree: int) -> float:
        """What a tree's predictions are multiplied by."""
        return self.step if tree else 1.0


class _State(NamedTuple):
    """What the trees so far make of one block."""

    margins: Array
    descent: Array


class _Margins:
    """The model's prediction for every row, brought up to date tree by tree."""

    def __init__(self, blocks: RDD[Block], boosting: Boosting, loop: Iterations) -> None:
        self._blocks, self._loss, self._loop = blocks, boosting.loss, loop
        self.states: RDD[_State] | None = None

    def _pairs(self) -> RDD[tuple[Block, _State]]:
        if self.states is None:
            return self._blocks.map(lambda b: (b, _State(np.zeros(len(b.labels)), b.labels)))
        return self._blocks.zip(self.states)

    def add(self, tree: Forest, weight: float) -> None:
        router, values, loss = tree.router(), tree.prediction * weight, self._loss

        def advanced(pair: tuple[Block, _State]) -> _State:
            block, state = pair
            margins = state.margins + values.take(router.leaves(block.cells)[0])
            return _State(margins, LOSSES[loss].descent(block.labels, margins))

        self.states = self._loop.keep(self._pairs().map(advanced))

    def targets(self) -> RDD[Block]:
        """The blocks, with what the next tree should predict as their labels."""
        return self._pairs().map(lambda pair: replace(pair[0], labels=pair[1].descent))

    def error(self) -> float:
        """The mean loss."""
        loss = self._loss

        def sums(pair: tuple[Block, _State]) -> tuple[float, float]:
            block, state = pair
            errors = LOSSES[loss].error(block.labels, state.margins)
            weights = np.ones(len(errors)) if block.weights is None else block.weights
            return float(errors @ weights), float(weights.sum())

        error, weight = np.sum(self._pairs().map(sums).collect(), axis=0)
        return float(error / weight)


@contextlib.contextmanager
def _margins(blocks: RDD[Block], boosting: Boosting) -> Iterator[_Margins]:
    with Iterations(blocks.context, boosting.checkpoint_interval) as loop:
        margins = _Margins(blocks, boosting, loop)
        yield margins
        if margins.states is not None:
            margins.states.unpersist()
        # The loop deletes a checkpoint once nothing leads to it.
        margins.states = None


def boost(
    binning: Binning,
    blocks: RDD[Block],
    held_out: RDD[Block] | None,
    strategy: Strategy,
    boosting: Boosting,
) -> Forest:
    """The trees, up to the one that last lowered the loss of the held-out rows by enough."""
    trees: list[Forest] = []
    least_error = 0.0
    with contextlib.ExitStack() as stack:
        training = stack.enter_context(_margins(blocks, boosting))
        checking = None if held_out is None else stack.enter_context(_margins(held_out, boosting))
        for number in range(boosting.iterations):
            if trees:
                training.add(trees[-1], boosting.weight(number - 1))
            tree = grow(binning, training.targets(), strategy, number)
            if checking:
                checking.add(tree, boosting.weight(number))
                error = checking.error()
                if trees and least_error - error < boosting.tolerance * max(error, 0.01):
                    break
                least_error = error
            trees.append(tree)
    return Forest.joined([tree.numbered(number) for number, tree in enumerate(trees)])
