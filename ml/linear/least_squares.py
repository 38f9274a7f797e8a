"""Finding the coefficients of a linear regression: by normal equations, or by passes."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ...errors import IllegalArgumentException
from ..blocks import Block
from ..columns import compressed_vector, scipy_sparse
from ..linalg import Vector
from ..linalg.numbers import Floats
from ..moments import Moments, inverse
from . import losses
from .bounded import BoundedLbfgs
from .minimize import optimizer
from .training import LinearParams, TrainingSet

# A feature that others explain but for this share of its variance is redundant.
_REDUNDANT = 1e-13


class Fit(NamedTuple):
    """A fitted line."""

    coefficients: Vector
    intercept: float
    history: list[float]
    scale: float = 1.0
    unit_variances: Callable[[], Floats] | None = None
    """The variance of each coefficient, and then the intercept's, for errors of variance 1."""


def joint_moments(block: Block) -> Moments:
    """Those of each pair of columns, of which the label is the last."""
    X, label = block.X, block.y[:, None]
    if isinstance(X, np.ndarray):
        return Moments.of(np.hstack([X, label]), block.w, pairs=True)
    sparse = scipy_sparse()
    return Moments.of(sparse.hstack([X, sparse.csr_array(label)], "csr"), block.w, pairs=True)


def _label_unit(params: LinearParams, mean: float, deviation: float) -> float:
    """What the label is divided by; 0 if the label's mean is a perfect fit."""
    if deviation or params.getFitIntercept() or not mean:
        return deviation
    if params.getRegParam():
        raise IllegalArgumentException(
            f"The label `{params.getLabelCol()}` is constant, so a penalty has no scale. Set "
            "regParam to 0, or fit an intercept."
        )
    return abs(mean)


def fit_normal(params: LinearParams, moments: Moments) -> Fit:
    """Solve on the driver: exactly, unless there is an L1 penalty or a redundant feature."""
    deviations, intercept = np.sqrt(moments.variance), params.getFitIntercept()
    means, label_mean = moments.mean[:-1], float(moments.mean[-1])
    if not (unit := _label_unit(params, label_mean, deviations[-1])):
        return Fit(compressed_vector(np.zeros_like(means)), label_mean, [0.0])
    units = inverse(deviations[:-1])
    products = moments.scatter / moments.weight
    if not intercept:
        products += np.outer(moments.mean, moments.mean)
    all_units = np.append(units, 1 / unit)
    products *= np.outer(all_units, all_units)
    strength, l1_share = params.getRegParam() / unit, params.getElasticNetParam()
    l1, l2 = params._penalties(strength, l1_share, units)
    gram, target = products[:-1, :-1] + np.diag(l2), products[-1, :-1]

    def objective(x: Floats) -> tuple[float, Floats]:
        fitted = gram @ x
        return float(products[-1, -1] / 2 + x @ (fitted / 2 - target)), fitted - target

    variances = None
    if not strength * l1_share and _is_definite(gram):
        x, history = np.linalg.solve(gram, target), [0.0]
        variances = partial(_variances, gram, units, means if intercept else None, moments.weight)
    else:
        search = optimizer(objective, l1 if strength * l1_share else None)
        x, history = search.minimize(np.zeros_like(means), params.getMaxIter(), params.getTol())
    coefficients = x * units * unit
    offset = label_mean - float(means @ coefficients) if intercept else 0.0
    return Fit(compressed_vector(coefficients), offset, history, unit_variances=variances)


def _variances(gram: Floats, units: Floats, means: Floats | None, weight: float) -> Floats:
    """Put off until they are asked for, since inverting costs three times what solving does."""
    inverted = np.linalg.inv(gram) * np.outer(units, units)
    of_intercept = [] if means is None else [1 + means @ inverted @ means]
    return np.append(inverted.diagonal(), of_intercept) / weight


def _is_definite(gram: Floats) -> bool:
    try:
        pivots = np.linalg.cholesky(gram).diagonal()
    except np.linalg.LinAlgError:
        return False
    return bool((pivots * pivots > _REDUNDANT * gram.diagonal()).all())


def fit_by_passes(params: LinearParams, rows: TrainingSet) -> Fit:
    """Minimize the squared error, or Huber's loss, plus the penalty."""
    label, intercept = rows.survey.label, params.getFitIntercept()
    mean = float(label.mean[0])
    if not (unit := _label_unit(params, mean, label.sample_deviation[0])):
        return Fit(compressed_vector(np.zeros(rows.whole_size)), mean, [0.0])
    if params.getLoss() == "huber":
        return _fit_huber(params, rows)
    centre = mean if intercept else 0.0
    strength, l1_share = params.getRegParam() / unit, params.getElasticNetParam()
    l1, l2 = params._penalties(strength, l1_share, rows.units)
    # With the label centred too, the intercept follows from the coefficients.
    objective = rows.objective(partial(losses.squared, centre, unit), 1, intercept, l2)
    search = optimizer(objective, l1 if strength * l1_share else None)
    x, history = search.minimize(np.zeros(rows.size), params.getMaxIter(), params.getTol())
    [coefficients], [offset] = rows.model(x[:, None] * unit, intercept)
    return Fit(compressed_vector(coefficients), centre + float(offset), history)


def _fit_huber(params: LinearParams, rows: TrainingSet) -> Fit:
    """The scale is fitted as one more coordinate, the last, which must stay positive."""
    intercept, epsilon = params.getFitIntercept(), params.getEpsilon()
    _, l2 = params._penalties(params.getRegParam(), 0.0, rows.units)

    def objective(x: Floats) -> tuple[float, Floats]:
        loss = partial(losses.huber, epsilon, x[-1])
        value, gradient, scale_slope = rows.evaluate(loss, x[:-1, None], intercept, l2)
        return value, np.append(gradient, scale_slope)

    start = np.ones(rows.size + intercept + 1)
    if intercept:
        start[-2] += rows.mean @ rows.units  # The intercept is 1 before centring.
    lower = np.append(np.full(len(start) - 1, -np.inf), np.finfo(float).tiny)
    search = BoundedLbfgs(objective, lower, np.full_like(start, np.inf))
    x, history = search.minimize(start, params.getMaxIter(), params.getTol())
    [coefficients], [offset] = rows.model(x[:-1, None], intercept)
    return Fit(compressed_vector(coefficients), float(offset), history, float(x[-1]))
