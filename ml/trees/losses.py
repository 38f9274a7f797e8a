"""What boosting minimises. Each function takes the labels and the model's margins."""

from collections.abc import Callable
from typing import Final, NamedTuple

import numpy as np

from .strategy import Array


class Loss(NamedTuple):
    error: Callable[[Array, Array], Array]
    descent: Callable[[Array, Array], Array]
    """The negative gradient, which the next tree is fitted to."""


def _logistic_descent(labels: Array, margins: Array) -> Array:
    with np.errstate(over="ignore"):
        descent: Array = 4 * labels / (1 + np.exp(2 * labels * margins))
    return descent


LOSSES: Final = {
    "squared": Loss(lambda y, margin: (y - margin) ** 2, lambda y, margin: 2 * (y - margin)),
    "absolute": Loss(
        lambda y, margin: np.abs(y - margin), lambda y, margin: np.where(y < margin, -1.0, 1.0)
    ),
    # Its labels are -1 and 1.
    "logistic": Loss(lambda y, margin: 2 * np.logaddexp(0, -2 * y * margin), _logistic_descent),
}
