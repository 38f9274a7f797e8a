"""The random draws: the rows that a tree sees, and the features that a node may split on."""

import functools
import math
from typing import Final

import numpy as np

from ..arrays import Array, generator
from .bins import Block
from .strategy import Strategy

THRESHOLDS, _ROWS, _FEATURES = range(3)
_MOST_REPEATS: Final = 12
_FEW_FEATURES: Final = 256


@functools.cache
def _poisson_steps(rate: float) -> Array:
    chances = [math.exp(-rate) * rate**n / math.factorial(n) for n in range(_MOST_REPEATS)]
    return np.cumsum(chances).astype(np.float32)


def bag(strategy: Strategy, block: Block, tree: int) -> tuple[Array, Array | None]:
    """The rows of a block that a tree sees, and how often each, or None if once."""
    size = len(block.labels)
    if not strategy.bootstrap and strategy.sampling_rate == 1:
        return np.arange(size), None
    draws = generator(strategy.seed, _ROWS, tree, *block.key).random(size, np.float32)
    if not strategy.bootstrap:
        return np.flatnonzero(draws < strategy.sampling_rate), None
    # Every pass draws again, and this is several times faster than numpy's `poisson`.
    steps = _poisson_steps(strategy.sampling_rate)
    rows = np.flatnonzero(draws >= steps[0])
    draws, repeats = draws.take(rows), np.ones(len(rows), np.uint8)
    for step in steps[1:][steps[1:] <= draws.max(initial=0)]:
        repeats += (draws >= step).view(np.uint8)
    return rows, repeats.astype(float)


def subset_size(strategy: Strategy, features: int) -> int:
    """How many features each node may split on."""
    name = strategy.feature_subset
    if name == "auto":
        name = "all" if strategy.trees == 1 else "sqrt" if strategy.classes else "onethird"
    named = {
        "all": features,
        "sqrt": math.sqrt(features),
        "log2": max(1, math.log2(features)),
        "onethird": features / 3,
    }
    if name in named:
        return math.ceil(named[name])
    return min(int(name), features) if name.isdigit() else math.ceil(float(name) * features)


class Subsets:
    """Draws features for node after node of a level, however the nodes are divided into passes."""

    def __init__(self, seed: int, first_tree: int, level: int, features: int, size: int) -> None:
        self._generator = generator(seed, _FEATURES, first_tree, level)
        self._features, self._size = features, size

    def draw(self, nodes: int) -> Array:
        """A row of features for each of the next nodes."""
        if self._features <= _FEW_FEATURES:
            return self._generator.random((nodes, self._features)).argsort()[:, : self._size]
        choose = functools.partial(self._generator.choice, replace=False)
        return np.array([choose(self._features, self._size) for _ in range(nodes)])
