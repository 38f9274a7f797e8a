"""L-BFGS, and OWL-QN where there is an L1 penalty. It runs on the driver.

The first step, the line searches and the stopping rule are chosen so that the objective after each
iteration is Spark's. So a model fitted with a small `maxIter` is Spark's too.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..linalg.numbers import Floats
from .line_search import Stuck, Trial, backtrack, strong_wolfe

# Gives the value and the gradient. Each call may be a pass over the data.
Objective = Callable[[Floats], tuple[float, Floats]]

CORRECTIONS = 10
# Convergence is judged over this many iterations.
WINDOW = 20


class Solution(NamedTuple):
    """Where the search ended, and the objective at the start and after each iteration."""

    x: Floats
    history: list[float]


class Point(NamedTuple):
    """The objective at `x`. `value` and `gradient` have the L1 term, and the smooth ones do not."""

    x: Floats
    value: float
    gradient: Floats
    smooth_value: float
    smooth_gradient: Floats


class Correction(NamedTuple):
    """One step, and how the gradient changed over it."""

    step: Floats
    change: Floats


class Lbfgs:
    """Minimizes a smooth objective."""

    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self._latest: Point | None = None

    def minimize(self, start: Floats, max_iterations: int, tolerance: float) -> Solution:
        """Iterate from `start` until the objective or its gradient is flat, or no step helps."""
        here = self.at(start)
        history = [here.value]
        recent = deque([np.inf], WINDOW)
        corrections = deque[Correction](maxlen=CORRECTIONS)
        iteration, was_stuck = 0, False
        while iteration < max_iterations and not self.is_stationary(here, tolerance):
            try:
                there = self.advance(here, corrections, first=iteration == 0)
            except Stuck:
                history.append(here.value)
                if was_stuck:
                    break
                corrections.clear()
                was_stuck = True
                continue
            correction = Correction(there.x - here.x, there.smooth_gradient - here.smooth_gradient)
            if self.is_useful(correction):
                corrections.append(correction)
            here, iteration, was_stuck = there, iteration + 1, False
            history.append(here.value)
            recent.append(here.value)
            if abs(here.value - max(recent)) <= tolerance * history[0]:
                break
        return Solution(here.x, history)

    def at(self, x: Floats) -> Point:
        """Evaluate `x`. The point that a line search accepts costs no second pass."""
        if self._latest is None or not np.array_equal(x, self._latest.x):
            self._latest = self.point(x, *self._objective(x))
        return self._latest

    def point(self, x: Floats, value: float, gradient: Floats) -> Point:
        """Add what the smooth objective leaves out."""
        return Point(x, value, gradient, value, gradient)

    def is_stationary(self, here: Point, tolerance: float) -> bool:
        """Whether the gradient is small beside the objective."""
        return bool(np.linalg.norm(here.gradient) <= max(tolerance * abs(here.value), 1e-8))

    def is_useful(self, correction: Correction) -> bool:
        """Whether to remember a step."""
        return True

    def advance(self, here: Point, corrections: Sequence[Correction], first: bool) -> Point:
        """One iteration."""
        direction = _newton_direction(here.gradient, corrections)

        def line(step: float) -> Trial:
            return trial(self.at(here.x + step * direction), direction, step)

        guess = 1 / float(np.linalg.norm(direction)) if first else 1.0
        step = strong_wolfe(line, trial(here, direction, 0.0), guess)
        if step * np.linalg.norm(here.gradient) < 1e-10:
            raise Stuck
        return self.at(here.x + step * direction)


class Owlqn(Lbfgs):
    """Minimizes a smooth objective plus `sum(l1 * abs(x))` (Andrew and Gao, 2007)."""

    def __init__(self, objective: Objective, l1: Floats) -> None:
        super().__init__(objective)
        self._l1 = l1

    def point(self, x: Floats, value: float, gradient: Floats) -> Point:
        """At zero, the gradient is that of the side which goes down, if either does."""
        at_zero = gradient - np.clip(gradient, -self._l1, self._l1)
        whole = np.where(x == 0, at_zero, gradient + np.sign(x) * self._l1)
        return Point(x, value + float(self._l1 @ np.abs(x)), whole, value, gradient)

    def advance(self, here: Point, corrections: Sequence[Correction], first: bool) -> Point:
        """One iteration, in which a coordinate that would change sign stops at zero."""
        direction = _newton_direction(here.gradient, corrections)
        direction[direction * here.gradient >= 0] = 0
        orthant = np.sign(np.where(here.x == 0, -here.gradient, here.x))

        def moved(step: float) -> Point:
            x = here.x + step * direction
            return self.at(np.where(np.sign(x) == orthant, x, 0.0))

        def line(step: float) -> Trial:
            return trial(moved(step), direction, step)

        guess = 0.5 / float(np.linalg.norm(here.smooth_gradient)) if first else 1.0
        start = trial(here, direction, 0.0)
        return moved(backtrack(line, start, guess, 0.1 if first else 0.5, here.smooth_value))


def trial(point: Point, direction: Floats, step: float) -> Trial:
    """A point as a line search sees it."""
    return Trial(step, point.value, float(point.gradient @ direction))


def _newton_direction(gradient: Floats, corrections: Sequence[Correction]) -> Floats:
    """The two-loop recursion: minus the gradient, times an estimate of the inverse Hessian."""
    direction = -gradient
    curvatures = [float(step @ change) for step, change in corrections]
    if not corrections:
        return direction
    if not curvatures[-1] > 0 or not all(curvatures):
        raise Stuck
    shares = []
    for (step, change), curvature in zip(reversed(corrections), curvatures[::-1], strict=True):
        shares.append(step @ direction / curvature)
        direction -= shares[-1] * change
    direction *= curvatures[-1] / (corrections[-1].change @ corrections[-1].change)
    for (step, change), curvature in zip(corrections, curvatures, strict=True):
        direction += (shares.pop() - change @ direction / curvature) * step
    return direction


def optimizer(objective: Objective, l1: Floats | None) -> Lbfgs:
    """The one that suits a penalty."""
    return Lbfgs(objective) if l1 is None else Owlqn(objective, l1)
