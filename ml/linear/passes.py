"""What tasks do to blocks of training rows. Each result can be added to the next block's."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..arrays import dense
from ..blocks import Block
from ..columns import scipy_sparse
from ..linalg.numbers import Floats
from ..moments import Moments
from .losses import Loss

# Blocks are joined until they hold this many numbers at most: 64 MiB of doubles.
_MOST_JOINED = 2**23


def prepared(pairs: bool, blocks: Iterator[Block]) -> Iterator[Block]:
    """The rows that have any weight, in blocks that are worth what their results cost to add.

    A result has a number for each feature, or for each of their `pairs`.
    """
    waiting: list[Block] = []
    held = 0
    for block in blocks:
        if not block.w.any():
            continue
        if not block.w.all():
            block = Block(*(each[np.flatnonzero(block.w)] for each in block))
        waiting.append(block)
        held += block.X.size + len(block.w)
        if held >= min(4 * block.X.shape[1] ** (1 + pairs), _MOST_JOINED):
            yield _joined(waiting)
            waiting, held = [], 0
    if waiting:
        yield _joined(waiting)


def _joined(blocks: list[Block]) -> Block:
    """One block, which is dense if at least a third of its numbers are stored."""
    if len(blocks) == 1 and isinstance(blocks[0].X, np.ndarray):
        return blocks[0]
    parts, labels, weights = zip(*blocks, strict=True)
    if 3 * sum(X.size for X in parts) >= sum(map(len, weights)) * parts[0].shape[1]:
        rows = np.vstack(list(map(dense, parts)))
    else:
        sparse = scipy_sparse()
        rows = sparse.vstack([sparse.csr_array(X) for X in parts], "csr")
    return Block(rows, np.concatenate(labels), np.concatenate(weights))


def narrowed(columns: Any, block: Block) -> Block:
    """Only some of the features."""
    return block._replace(X=block.X[:, columns])


@dataclass(frozen=True)
class Sums:
    """A loss, and its derivatives by the coefficients, the intercepts and Huber's scale."""

    value: float
    coefficients: Floats
    intercepts: Floats
    scale: float

    def __add__(self, other: Self) -> Self:
        return type(self)(*(mine + vars(other)[name] for name, mine in vars(self).items()))


def loss_sums(loss: Loss, coefficients: Floats, intercepts: Floats, block: Block) -> Sums:
    """One product for the margins, and one for the gradient."""
    X, y, w = block
    margins = X @ coefficients
    margins += intercepts
    value, slopes, scale_slope = loss(margins, y, w)
    return Sums(float(value), X.T @ slopes, slopes.sum(axis=0), scale_slope)


@dataclass(frozen=True)
class Survey:
    """The moments of the features and of the label, and the weight of each class if it has any."""

    features: Moments
    label: Moments
    classes: Floats

    def __add__(self, other: Self) -> Self:
        fewer, more = sorted((self.classes, other.classes), key=len)
        classes = more + np.pad(fewer, (0, len(more) - len(fewer)))
        return type(self)(self.features + other.features, self.label + other.label, classes)
