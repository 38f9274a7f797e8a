"""Random samples. With a seed, the same partitions give the same rows."""

from __future__ import annotations

import itertools
import math
import random
from typing import TYPE_CHECKING, Any

from ...catalyst import syntax
from ...catalyst.errors import IllegalArgumentException
from ...catalyst.types import MapType, contains
from .. import functions as F
from ..column import Column, ColumnOrName, column_term
from ..refusals import value_error, wrong_type

if TYPE_CHECKING:
    from ..dataframe import DataFrame


def _seed(seed: int | None) -> int:
    return random.getrandbits(62) if seed is None else int(seed)


def _checked(fraction: float, most: float = 1) -> float:
    if not 0 <= fraction <= most:
        message = f"A fraction must be from 0 to {most}, and {fraction} is not."
        raise IllegalArgumentException("INVALID_FRACTION_VALUE", message)
    return fraction


def sample(
    self: DataFrame,
    withReplacement: bool | float | None = None,
    fraction: float | None = None,
    seed: int | None = None,
) -> DataFrame:
    """About a fraction of the rows. `withReplacement` can be left out."""
    if isinstance(withReplacement, float):
        seed = seed if fraction is None else int(fraction)
        withReplacement, fraction = False, withReplacement
    if not isinstance(fraction, float):
        raise wrong_type("fraction", "a float", fraction)
    if not withReplacement:
        return self._from(syntax.Sampled(self._query, _checked(fraction), _seed(seed)))
    bounds = F.lit(_poisson_bounds(_checked(fraction, most=10_000)))
    drawn = self.select("*", F.rand(_seed(seed)))
    *columns, draw = drawn._columns()
    copies = F.explode(F.filter(bounds, lambda bound: bound <= draw))
    return drawn.select(*columns, copies).select(columns)


def _poisson_bounds(mean: float) -> list[float]:
    """The chances of at most 0, 1, 2... copies. A uniform draw passes as many as it gets copies."""
    if not mean:
        return [1.0]
    counts = range(int(mean + 10 * math.sqrt(mean)) + 10)
    chances = (math.exp(n * math.log(mean) - mean - math.lgamma(n + 1)) for n in counts)
    return list(itertools.accumulate(chances))


def sampleBy(
    self: DataFrame, col: ColumnOrName, fractions: dict[Any, float], seed: int | None = None
) -> DataFrame:
    """About some fraction of the rows for each value of a column, and none for other values."""
    if not isinstance(fractions, dict):
        raise wrong_type("fractions", "a dict", fractions)
    stratum, share = Column(column_term(col)), F.when(F.lit(False), 0.0)
    for value, fraction in fractions.items():
        share = share.when(stratum.eqNullSafe(value), float(_checked(fraction)))
    return self.filter(F.rand(_seed(seed)) < share.otherwise(0.0))


def randomSplit(self: DataFrame, weights: list[float], seed: int | None = None) -> list[DataFrame]:
    """The rows in parts of about these relative sizes. Each row is in exactly one."""
    if not weights or min(weights) < 0 or not sum(weights):
        raise value_error("VALUE_NOT_POSITIVE", f"The weights must be positive, not {weights}.")
    # Each part is computed by itself, so all must find the rows in the same order.
    keys = [Column(each) for each in self._plan.output if not contains(each.type, MapType)]
    ordered = self.sortWithinPartitions(keys) if keys else self.cache()
    drawn = ordered.select("*", F.rand(_seed(seed)))
    *columns, draw = drawn._columns()
    bounds = [0.0, *itertools.accumulate(weight / sum(weights) for weight in weights[:-1]), 1.0]
    return [
        drawn.filter((draw >= low) & (draw < high)).select(columns)
        for low, high in itertools.pairwise(bounds)
    ]
