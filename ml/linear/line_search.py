"""How far to go along a direction. The constants are those that reproduce Spark's iterates."""

import math
from collections.abc import Callable
from typing import NamedTuple

SUFFICIENT_DECREASE = 1e-4
CURVATURE = 0.9


class Stuck(Exception):
    """No step was found that lowers the objective."""


class Trial(NamedTuple):
    """The objective and its slope, one step along the direction."""

    step: float
    value: float
    slope: float


Line = Callable[[float], Trial]


def strong_wolfe(
    line: Line, start: Trial, step: float, longest: float = math.inf, tries: int = 10
) -> float:
    """Bracket a step that meets the strong Wolfe conditions (Nocedal and Wright, section 3.5)."""
    if start.slope > 0:
        raise Stuck
    low = start
    for attempt in range(tries):
        trial = line(step)
        if not math.isfinite(trial.value):
            step /= 2
        elif not _falls_enough(start, trial) or (attempt > 0 and trial.value >= low.value):
            return _zoom(line, start, low, trial, tries)
        elif _is_flat_enough(start, trial):
            return step
        elif trial.slope >= 0:
            return _zoom(line, start, trial, low, tries)
        elif step == longest:
            return step
        else:
            low, step = trial, min(step * 1.5, longest)
    raise Stuck


def backtrack(line: Line, start: Trial, step: float, shrink: float, smooth_value: float) -> float:
    """Shrink or grow the step by fixed factors, which suits an objective with corners.

    Spark judges the first trial's decrease by `smooth_value`, the starting value without the L1
    term, so we must too: otherwise a fit of few iterations would end somewhere else.
    """
    trial = line(step)._replace(value=smooth_value)
    for _ in range(19):
        if not _falls_enough(start, trial):
            step *= shrink
        elif trial.slope < CURVATURE * start.slope:
            step *= 2.1
        elif trial.slope > -CURVATURE * start.slope:
            step *= shrink
        else:
            break
        if not 1e-10 <= step <= 1e10:
            raise Stuck
        trial = line(step)
    return step


def _falls_enough(start: Trial, trial: Trial) -> bool:
    return trial.value <= start.value + SUFFICIENT_DECREASE * trial.step * start.slope


def _is_flat_enough(start: Trial, trial: Trial) -> bool:
    return abs(trial.slope) <= CURVATURE * abs(start.slope)


def _zoom(line: Line, start: Trial, low: Trial, high: Trial, tries: int) -> float:
    for _ in range(tries):
        trial = line(_cubic_minimum(*sorted((low, high))))
        if not _falls_enough(start, trial) or trial.value >= low.value:
            high = trial
        elif _is_flat_enough(start, trial):
            return trial.step
        else:
            if trial.slope * (high.step - low.step) >= 0:
                high = low
            low = trial
    raise Stuck


def _cubic_minimum(left: Trial, right: Trial) -> float:
    """The lowest point of the cubic through both ends, kept a tenth away from either."""
    width = right.step - left.step
    try:
        bend = left.slope + right.slope - 3 * (right.value - left.value) / width
        root = math.sqrt(bend * bend - left.slope * right.slope)
        back = (right.slope + root - bend) / (right.slope - left.slope + 2 * root)
    except (ValueError, ZeroDivisionError):
        raise Stuck from None
    return right.step - width * min(max(back, 0.1), 0.9)
