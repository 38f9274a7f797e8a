"""Finding the coefficients of a logistic regression."""

from typing import Any, NamedTuple

import numpy as np

from ...errors import IllegalArgumentException
from ..linalg.numbers import Floats
from . import losses
from .bounded import BoundedLbfgs
from .minimize import Lbfgs, optimizer
from .training import LinearParams, TrainingSet

BOUNDS = (
    *("lowerBoundsOnCoefficients", "upperBoundsOnCoefficients"),
    *("lowerBoundsOnIntercepts", "upperBoundsOnIntercepts"),
)


class Fit(NamedTuple):
    """A row of coefficients and an intercept for each class, or for class 1 alone if binomial."""

    coefficients: Floats
    intercepts: Floats
    history: list[float]


def fit_logistic(params: LinearParams, rows: TrainingSet, multinomial: bool) -> Fit:
    """Minimize the mean log loss plus the penalty."""
    weights = rows.survey.classes
    sets = len(weights) if multinomial else 1
    bounded, intercept = any(map(params.isSet, BOUNDS)), params.getFitIntercept()
    if intercept and not bounded and np.count_nonzero(weights) == 1:
        return _one_class(int(weights.argmax()), sets, rows.whole_size, multinomial)

    start = np.zeros((rows.size + intercept, sets))
    if intercept:
        start[-1] = _prior_intercepts(weights, multinomial)
    strength, l1_share = params.getRegParam(), params.getElasticNetParam()
    l1, l2 = params._penalties(strength, l1_share, rows.units)
    # Centring moves the intercepts, so it cannot go with bounds on them.
    box = _box(params, rows, sets) if bounded else None
    centred = intercept and (box is None or all(np.isinf(side[-1]).all() for side in box))
    loss = losses.softmax if multinomial else losses.logistic
    objective = rows.objective(loss, sets, centred, l2)
    search: Lbfgs
    if box is None:
        each_l1 = np.pad(l1, (0, int(intercept))).repeat(sets)
        search = optimizer(objective, each_l1 if strength * l1_share else None)
    else:
        start = start.clip(*box)
        search = BoundedLbfgs(objective, box[0].ravel(), box[1].ravel())
    x, history = search.minimize(start.ravel(), params.getMaxIter(), params.getTol())

    coefficients, intercepts = rows.model(x.reshape(-1, sets), centred)
    # Adding one number to every class changes no probability, so the centred answer is chosen.
    if multinomial and not bounded:
        intercepts -= intercepts.mean()
        if not strength:
            coefficients -= coefficients.mean(axis=0)
    return Fit(coefficients, intercepts, history)


def _one_class(label: int, sets: int, size: int, multinomial: bool) -> Fit:
    """An infinite intercept fits a constant label perfectly."""
    intercepts = np.zeros(sets)
    if multinomial:
        intercepts[label] = np.inf
    else:
        intercepts[0] = np.inf if label else -np.inf
    return Fit(np.zeros((sets, size)), intercepts, [0.0])


def _prior_intercepts(weights: Floats, multinomial: bool) -> Any:
    """Those that fit the classes' frequencies. A class that has no rows counts as having one."""
    if not multinomial and len(weights) == 2 and weights.all():
        return np.log(weights[1] / weights[0])
    logs = np.log1p(weights)
    return logs - logs.mean() if multinomial else 0.0


def _box(params: LinearParams, rows: TrainingSet, sets: int) -> tuple[Floats, Floats]:
    """The lowest and the highest table that the bounds allow."""
    sides = []
    for side, missing in (("lower", -np.inf), ("upper", np.inf)):
        coefficients = _bound(
            params, f"{side}BoundsOnCoefficients", (sets, rows.whole_size), missing
        )
        intercepts = _bound(params, f"{side}BoundsOnIntercepts", (sets,), missing)
        sides.append((coefficients, intercepts))
    for kind, lower, upper in zip(("Coefficients", "Intercepts"), *sides, strict=True):
        if not (lower <= upper).all():
            raise IllegalArgumentException(
                f"One of lowerBoundsOn{kind} is above its match in upperBoundsOn{kind}."
            )

    def table(coefficients: Floats, intercepts: Floats) -> Floats:
        scaled = np.where(rows.deviation > 0, coefficients[:, rows.columns], 0) * rows.deviation
        return np.vstack([scaled.T, intercepts] if params.getFitIntercept() else [scaled.T])

    return table(*sides[0]), table(*sides[1])


def _bound(params: LinearParams, name: str, shape: tuple[int, ...], missing: float) -> Floats:
    if not params.isSet(name):
        return np.full(shape, missing)
    bound: Floats = params.getOrDefault(name).toArray()
    if bound.shape != shape:
        raise IllegalArgumentException(
            f"The shape of {name} must be {shape}, with one row if the model is binomial and one "
            f"for each class if it is multinomial, but it is {bound.shape}."
        )
    return bound
