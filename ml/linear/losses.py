"""What a block of rows costs, given its margins: a row for each row, a column for each class."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..linalg.numbers import Floats


class Cost(NamedTuple):
    """The weighted loss, and its derivatives by each margin and by Huber's scale."""

    value: float
    slopes: Floats
    scale_slope: float = 0.0


# Takes margins, which it may overwrite, labels and weights.
Loss = Callable[[Floats, Floats, Floats], Cost]


def logistic(margins: Floats, labels: Floats, weights: Floats) -> Cost:
    """Minus the log-likelihood of labels 0 and 1."""
    signs = 1 - 2 * labels
    against = margins[:, 0] * signs
    small = np.exp(-np.abs(against))
    value = weights @ (np.maximum(against, 0) + np.log1p(small))
    slopes = np.where(against > 0, 1, small) / (1 + small) * (signs * weights)
    return Cost(value, slopes[:, None])


def softmax(margins: Floats, labels: Floats, weights: Floats) -> Cost:
    """Minus the log-likelihood of labels that count from 0."""
    own = np.arange(len(labels)), labels.astype(np.intp)
    margins = np.asfortranarray(margins)  # numpy is slow to reduce many short rows.
    margins -= margins.max(axis=1, keepdims=True)
    own_margins = margins[own]
    slopes = np.exp(margins, out=margins)
    totals = slopes.sum(axis=1)
    slopes *= (weights / totals)[:, None]
    slopes[own] -= weights
    return Cost(weights @ (np.log(totals) - own_margins), slopes)


def hinge(margins: Floats, labels: Floats, weights: Floats) -> Cost:
    """How far rows labelled 0 and 1 fall short of a margin of 1."""
    signs = 1 - 2 * labels
    short = np.maximum(1 + margins[:, 0] * signs, 0)
    return Cost(float(weights @ short), ((short > 0) * signs * weights)[:, None])


def squared(centre: float, unit: float, margins: Floats, labels: Floats, weights: Floats) -> Cost:
    """Half the squared error, for labels measured from `centre` in `unit`s."""
    errors = margins[:, 0] - (labels - centre) / unit
    slopes = weights * errors
    return Cost(float(slopes @ errors) / 2, slopes[:, None])


def huber(epsilon: float, scale: float, margins: Floats, labels: Floats, weights: Floats) -> Cost:
    """Huber's loss, with a scale that is fitted too (Owen, 2007)."""
    errors = margins[:, 0] - labels
    pulls = np.clip(errors, -epsilon * scale, epsilon * scale) / scale
    slack = float(weights @ (1 - pulls * pulls)) / 2
    slopes = weights * pulls
    return Cost(scale * slack + float(slopes @ errors), slopes[:, None], slack)
