"""L-BFGS-B (Byrd, Lu, Nocedal and Zhu, 1995): L-BFGS inside a box.

scipy has one, but its first step and its line search are not Spark's, so its iterates differ.
"""

from collections.abc import Sequence

import numpy as np

from ..linalg.numbers import Floats
from .line_search import Stuck, Trial, strong_wolfe
from .minimize import Correction, Lbfgs, Objective, Point, trial


class _Hessian:
    """The compact estimate `theta * I - W @ M @ W.T`."""

    def __init__(self, corrections: Sequence[Correction], size: int) -> None:
        steps = np.array([each.step for each in corrections]).reshape(-1, size)
        changes = np.array([each.change for each in corrections]).reshape(-1, size)
        products = steps @ changes.T
        self.theta = float(changes[-1] @ changes[-1] / products[-1, -1]) if corrections else 1.0
        self.W = np.vstack([changes, self.theta * steps]).T
        lower = np.tril(products, -1)
        self.M = np.linalg.inv(
            np.block(
                [[-np.diag(products.diagonal()), lower.T], [lower, self.theta * steps @ steps.T]]
            )
        )


class BoundedLbfgs(Lbfgs):
    """Minimizes a smooth objective between `lower` and `upper`, which may be infinite."""

    def __init__(self, objective: Objective, lower: Floats, upper: Floats) -> None:
        super().__init__(objective)
        self._lower, self._upper = lower, upper

    def inside(self, x: Floats) -> Floats:
        """The nearest point of the box."""
        return np.clip(x, self._lower, self._upper)

    def is_stationary(self, here: Point, tolerance: float) -> bool:
        """Also where the gradient only pushes against the bounds."""
        projected = self.inside(here.x - here.gradient) - here.x
        return np.abs(projected).max(initial=0) <= 1e-5 or super().is_stationary(here, tolerance)

    def is_useful(self, correction: Correction) -> bool:
        """A step that a bound cut short may show no curvature."""
        step, change = correction
        return bool(step @ change > np.finfo(float).eps * (change @ change))

    def advance(self, here: Point, corrections: Sequence[Correction], first: bool) -> Point:
        """One iteration: find which bounds hold, then take a Newton step along the others."""
        try:
            hessian = _Hessian(corrections, len(here.x))
            target = self._cauchy_point(here, hessian)
            if not first:
                target = self._free_minimum(here, hessian, target)
        except np.linalg.LinAlgError:
            raise Stuck from None
        direction = target - here.x

        def line(step: float) -> Trial:
            return trial(self.at(self.inside(here.x + step * direction)), direction, step)

        longest = max(self._room(here.x, direction).min(), 1.0)
        step = strong_wolfe(line, trial(here, direction, 0.0), 1.0, longest, tries=64)
        return self.at(self.inside(here.x + step * direction))

    def _room(self, x: Floats, direction: Floats) -> Floats:
        """How many times `direction` each coordinate can move before it meets a bound."""
        gaps = np.where(direction > 0, self._upper, self._lower) - x
        return np.divide(gaps, direction, out=np.full_like(x, np.inf), where=direction != 0)

    def _cauchy_point(self, here: Point, hessian: _Hessian) -> Floats:
        """The model's first minimum along the steepest descent, which bends at each bound."""
        theta, W, M = hessian.theta, hessian.W, hessian.M
        stops = self._room(here.x, -here.gradient)
        direction = np.where(stops > 0, -here.gradient, 0.0)
        heading, travelled = W.T @ direction, np.zeros(len(M))
        slope = -direction @ direction
        curvature = -theta * slope - heading @ M @ heading
        time = 0.0
        for index in np.argsort(stops)[np.count_nonzero(stops <= 0) :]:
            span = stops[index] - time
            if curvature <= 0 or span > -slope / curvature:
                break
            time, pull, row = stops[index], here.gradient[index], W[index]
            travelled += span * heading
            slope += span * curvature + pull * (pull * (1 - theta * time) - row @ M @ travelled)
            curvature -= pull * (theta * pull + row @ M @ (2 * heading + pull * row))
            heading += pull * row
        if curvature > 0:
            time += max(-slope / curvature, 0)
        ends = np.where(direction > 0, self._upper, self._lower)
        return np.where((stops <= time) & (direction != 0), ends, here.x + time * direction)

    def _free_minimum(self, here: Point, hessian: _Hessian, corner: Floats) -> Floats:
        """The model's minimum over the coordinates that are at no bound in `corner`."""
        theta, W, M = hessian.theta, hessian.W, hessian.M
        free = (corner != self._lower) & (corner != self._upper)
        moved = corner - here.x
        gradient = (here.gradient + theta * moved - W @ (M @ (W.T @ moved)))[free]
        Z = W[free]
        inner = np.linalg.solve(np.eye(len(M)) - M @ (Z.T @ Z) / theta, M @ (Z.T @ gradient))
        step = np.zeros_like(corner)
        step[free] = -(gradient + Z @ inner / theta) / theta
        return self.inside(corner + min(self._room(corner, step).min(), 1.0) * step)
