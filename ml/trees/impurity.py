"""What follows from the statistics of some rows' labels, which lie along an array's first axis.

The arithmetic is in Spark's order, because rounding decides between splits that are equally good.
"""

import math

import numpy as np

from ..arrays import Array
from .strategy import Strategy


def weight_of(strategy: Strategy, stats: Array) -> Array:
    """The total weight of the rows."""
    weight: Array = sum(stats[1:], stats[0]) if strategy.classes else stats[0]
    return weight


def divisor(weight: Array) -> Array:
    """The weight, made safe to divide by. Where it is 0, so is all that it divides."""
    return np.where(weight > 0, weight, 1.0)


def impurity_of(strategy: Strategy, stats: Array, weight: Array) -> Array:
    """How mixed the labels are. It is 0 where there are no rows."""
    total = divisor(weight)
    impurity: Array
    if strategy.impurity == "variance":
        impurity = (stats[2] - stats[1] * stats[1] / total) / total
    elif strategy.impurity == "gini":
        impurity = (weight > 0).astype(float)
        for count in stats:
            share = count / total
            impurity -= share * share
    else:
        impurity = np.zeros_like(total)
        for count in stats:
            share = count / total
            impurity -= share * (np.log(divisor(share)) / math.log(2))
    return impurity


def prediction_of(strategy: Strategy, stats: Array) -> Array:
    """The heaviest class, or the mean label."""
    prediction: Array = stats.argmax(axis=0) if strategy.classes else stats[1] / divisor(stats[0])
    return prediction.astype(float)
