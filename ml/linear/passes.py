"""What tasks do to blocks of training rows. Each result can be added to the next block's."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..blocks import Block
from ..linalg.numbers import Floats
from .losses import Loss
from .moments import Moments


def prepared(block: Block) -> Iterator[Block]:
    """The rows that have any weight, and dense if at least a third of their numbers are stored."""
    if not block.w.all():
        kept = np.flatnonzero(block.w)
        block = Block(*(each[kept] for each in block))
    rows, size = block.X.shape
    if not isinstance(block.X, np.ndarray) and 3 * block.X.nnz >= rows * size:
        block = block._replace(X=block.X.toarray())
    if rows:
        yield block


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
