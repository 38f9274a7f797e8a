"""Weighted means and spreads of columns, in one pass, and exact for a constant column."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .linalg.numbers import Floats


@dataclass(frozen=True)
class Moments:
    """The moments of some rows. Adding two gives those of all their rows."""

    weight: float
    squared_weight: float
    mean: Floats
    scatter: Floats
    """Weighted sums of products of deviations: for each column, or for each pair of columns."""

    @classmethod
    def of(cls, rows: Any, weights: Floats, *, pairs: bool = False) -> Self:
        """From a dense or CSR matrix. The first row must have some weight."""
        weight = float(weights.sum())
        origin, shifted = _shifted(rows)
        offset = shifted.T @ weights / weight
        dense = isinstance(shifted, np.ndarray)
        if pairs:
            roots = np.sqrt(weights)[:, None]
            rooted = shifted * roots if dense else shifted.multiply(roots).tocsr()
            products = rooted.T @ rooted
            scatter = (products if dense else products.toarray()) - weight * np.outer(
                offset, offset
            )
        else:
            squares = np.square(shifted, out=shifted) if dense else shifted.power(2)
            scatter = squares.T @ weights - weight * offset * offset
        return cls(weight, float(weights @ weights), origin + offset, scatter)

    def __add__(self, other: Self) -> Self:
        weight = self.weight + other.weight
        gap = other.mean - self.mean
        between = np.outer(gap, gap) if self.scatter.ndim == 2 else gap * gap
        return type(self)(
            weight,
            self.squared_weight + other.squared_weight,
            self.mean + gap * (other.weight / weight),
            self.scatter + other.scatter + between * (self.weight * other.weight / weight),
        )

    @property
    def variance(self) -> Floats:
        """Of each column, taking the rows as the whole population."""
        own = self.scatter.diagonal() if self.scatter.ndim == 2 else self.scatter
        return np.maximum(own, 0) / self.weight

    @property
    def sample_deviation(self) -> Floats:
        """The standard deviation of each column, taking the rows as a sample; 0 for one row."""
        share = 1 - self.squared_weight / self.weight**2
        return np.sqrt(self.variance / share) if share > 0 else np.zeros_like(self.mean)


@np.errstate(all="ignore")
def merged(parts: Iterable[Moments | None]) -> Moments | None:
    """The moments of all the rows, where None stands for no rows."""
    present = filter(None, parts)
    first = next(present, None)
    return first and sum(present, first)


def inverse(deviations: Floats) -> Floats:
    """What standardizes each column; 0 for a constant one, which then has no effect."""
    return np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > 0)


def _shifted(rows: Any) -> tuple[Floats, Any]:
    """Measure from the first row, so that a large mean costs no digits of the spread."""
    if isinstance(rows, np.ndarray):
        return rows[0], rows - rows[0]
    # A column with gaps stays as it is, or it would become dense.
    full = np.bincount(rows.indices, minlength=rows.shape[1]) == rows.shape[0]
    origin = rows[:1].toarray()[0] * full
    shifted = rows.copy()
    shifted.data -= origin[rows.indices]
    return origin, shifted
