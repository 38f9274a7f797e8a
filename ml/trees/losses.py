"""What boosting minimises. Each function takes the labels and the model's margins."""

from collections.abc import Callable
from typing import Final, NamedTuple

import numpy as np

from ..arrays import Array

_LOG2_E: Final = 1.4426950408889634
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_REMEZ: Final = (
    4.13813679705723846039e-08,
    -1.65339022054652515390e-06,
    6.61375632143793436117e-05,
    -2.77777777770155933842e-03,
    1.66666666666666019037e-01,
    0.0,
)


class Loss(NamedTuple):
    error: Callable[[Array, Array], Array]
    descent: Callable[[Array, Array], Array]
    """The negative gradient, which the next tree is fitted to."""


def _exp(powers: Array) -> Array:
    """The exponential by the method of fdlibm, which Java specifies.

    Its last bit decides between equally good splits, and numpy's depends on the processor.
    """
    powers = powers.clip(-700, 700)
    twos = np.trunc(powers * _LOG2_E + np.copysign(0.5, powers))
    high, low = powers - twos * _LN2_HIGH, twos * _LN2_LOW
    rest = high - low
    c = rest - np.polyval(_REMEZ, rest * rest)
    result: Array = np.ldexp(1 - ((low - rest * c / (2 - c)) - high), twos.astype(int))
    return result


def _logistic_descent(labels: Array, margins: Array) -> Array:
    descent: Array = 4 * labels / (1 + _exp(2 * labels * margins))
    return descent


LOSSES: Final = {
    "squared": Loss(lambda y, margin: (y - margin) ** 2, lambda y, margin: 2 * (y - margin)),
    "absolute": Loss(
        lambda y, margin: np.abs(y - margin), lambda y, margin: np.where(y < margin, -1.0, 1.0)
    ),
    # Its labels are -1 and 1.
    "logistic": Loss(lambda y, margin: 2 * np.logaddexp(0, -2 * y * margin), _logistic_descent),
}
