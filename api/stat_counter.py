"""Count, mean, variance and extremes in one pass."""

import copy
import math
from collections.abc import Callable, Iterable
from typing import Any

from ..errors import PySparkTypeError


def _elementwise(name: str, otherwise: Callable[..., Any]) -> Any:
    """PySpark returns numpy's floats where numpy is installed, and they print differently."""
    try:
        import numpy as np
    except ImportError:
        return otherwise
    return getattr(np, name)


def _as_numpy(number: Any) -> Any:
    return _elementwise("float64", float)(number) if isinstance(number, int | float) else number


class StatCounter:
    """Running statistics of numbers, or of numpy arrays element by element."""

    def __init__(self, values: Iterable[float] | None = None) -> None:
        self.n = 0
        self.mu: Any = 0.0
        self.m2: Any = 0.0
        self.maxValue: Any = -math.inf
        self.minValue: Any = math.inf
        for value in () if values is None else values:
            self.merge(value)

    def merge(self, value: float) -> "StatCounter":
        """Take in one value, by Welford's method."""
        distance = value - self.mu
        self.n += 1
        self.mu = self.mu + distance / self.n
        self.m2 = self.m2 + distance * (value - self.mu)
        self._widen(value, value)
        return self

    def mergeStats(self, other: "StatCounter") -> "StatCounter":
        """Take in all the values of another counter."""
        if not isinstance(other, StatCounter):
            raise PySparkTypeError(
                f"mergeStats() takes a StatCounter, not a {type(other).__name__}."
            )
        if self.n == 0:
            vars(self).update(vars(other))
        elif other.n:
            ours, theirs, distance = self.n, other.n, other.mu - self.mu
            total = ours + theirs
            # Moving the larger side's mean a little loses fewer digits than a weighted sum.
            if theirs * 10 < ours:
                mean = self.mu + distance * theirs / total
            elif ours * 10 < theirs:
                mean = other.mu - distance * ours / total
            else:
                mean = (self.mu * ours + other.mu * theirs) / total
            self.m2 = self.m2 + (other.m2 + distance * distance * ours * theirs / total)
            self.n, self.mu = total, mean
            self._widen(other.minValue, other.maxValue)
        return self

    def _widen(self, low: Any, high: Any) -> None:
        if hasattr(low, "__len__") or hasattr(self.minValue, "__len__"):
            self.minValue = self.minimum(self.minValue, low)
            self.maxValue = self.maximum(self.maxValue, high)
        elif low != low:  # NaN stays, since no comparison with it holds.
            self.minValue = self.maxValue = low
        else:
            if low < self.minValue:
                self.minValue = low + 0.0
            if high > self.maxValue:
                self.maxValue = high + 0.0

    @staticmethod
    def minimum(first: Any, second: Any) -> Any:
        """The smaller of two numbers, or of two arrays element by element."""
        return _elementwise("minimum", min)(first, second)

    @staticmethod
    def maximum(first: Any, second: Any) -> Any:
        """The larger of the two."""
        return _elementwise("maximum", max)(first, second)

    @staticmethod
    def sqrt(value: Any) -> float:
        """The square root of a number, or of each element of an array."""
        return _elementwise("sqrt", math.sqrt)(value)  # type: ignore[no-any-return]

    def copy(self) -> "StatCounter":
        """An independent counter with the same state."""
        return copy.deepcopy(self)

    def count(self) -> int:
        """The number of values."""
        return self.n

    def mean(self) -> float:
        """Their mean."""
        return self.mu  # type: ignore[no-any-return]

    def sum(self) -> float:
        """Their sum."""
        return self.n * self.mean()

    def min(self) -> float:
        """The smallest."""
        return _as_numpy(self.minValue) if self.n else math.inf

    def max(self) -> float:
        """The largest."""
        return _as_numpy(self.maxValue) if self.n else -math.inf

    def variance(self) -> float:
        """Their variance, dividing by n."""
        return self.m2 / self.n if self.n else math.nan

    def sampleVariance(self) -> float:
        """The estimate of the population's variance, dividing by n - 1."""
        return self.m2 / (self.n - 1) if self.n > 1 else math.nan

    def stdev(self) -> float:
        """The square root of `variance`."""
        return self.sqrt(self.variance())

    def sampleStdev(self) -> float:
        """The square root of `sampleVariance`."""
        return self.sqrt(self.sampleVariance())

    def asDict(self, sample: bool = False) -> dict[str, float]:
        """The statistics by name. As in PySpark, it is `sample=False` that divides by n - 1."""
        variance = self.variance() if sample else self.sampleVariance()
        totals = {"count": self.n, "mean": self.mean(), "sum": self.sum()}
        return totals | {
            "min": self.min(),
            "max": self.max(),
            "stdev": self.sqrt(variance),
            "variance": variance,
        }

    def __repr__(self) -> str:
        spread = f"stdev: {self.stdev()}, max: {self.max()}, min: {self.min()}"
        return f"(count: {self.n}, mean: {self.mean()}, {spread})"
