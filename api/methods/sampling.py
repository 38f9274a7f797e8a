"""Random samples. A seed gives the records that PySpark gives, whichever attempt computes them."""

from __future__ import annotations

import functools
import itertools
import math
import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...errors import PySparkAssertionError, PySparkValueError
from ..engine.steps import INDEXED
from .typevars import K, T, V

if TYPE_CHECKING:
    from ..rdd import RDD

_WARM_UP_DRAWS = 10
# From here on, a product of uniform draws gets too small to compare.
_LARGE_MEAN = 20
# The chance, at most, that a sample without replacement comes out too small.
_SHORTFALL_CHANCE = 0.00005


def _fixed(seed: int | None) -> int:
    """A seed is chosen on the driver, so that retries agree."""
    return random.SystemRandom().randrange(sys.maxsize) if seed is None else seed


def _generator(seed: int, partition: int) -> random.Random:
    generator = random.Random(seed ^ partition)
    for _ in range(_WARM_UP_DRAWS):
        generator.randint(0, 1)
    return generator


def _poisson(generator: random.Random, mean: float) -> int:
    count = 0
    if mean < _LARGE_MEAN:
        floor, product = math.exp(-mean), generator.random()
        while product > floor:
            count, product = count + 1, product * generator.random()
    else:
        elapsed = generator.expovariate(mean)
        while elapsed < 1:
            count, elapsed = count + 1, elapsed + generator.expovariate(mean)
    return count


def _between(low: float, high: float, seed: int, partition: int, rows: Iterator[T]) -> Iterator[T]:
    draw = _generator(seed, partition).random
    return (row for row in rows if low <= draw() < high)


def _drawn(
    replace: bool, fractions: Any, by_key: bool, seed: int, partition: int, rows: Iterator[Any]
) -> Iterator[Any]:
    generator = _generator(seed, partition)
    for row in rows:
        fraction = fractions[row[0]] if by_key else fractions
        if replace:
            yield from itertools.repeat(row, _poisson(generator, fraction))
        elif generator.random() < fraction:
            yield row


def sample(self: RDD[T], withReplacement: bool, fraction: float, seed: int | None = None) -> RDD[T]:
    """Each record with probability `fraction`; with replacement, that many times on average."""
    if not fraction >= 0:
        raise PySparkValueError(f"The fraction must not be negative, and is {fraction}.")
    return self._then(
        INDEXED, functools.partial(_drawn, withReplacement, fraction, False, _fixed(seed)), True
    )


def sampleByKey(
    self: RDD[tuple[K, V]],
    withReplacement: bool,
    fractions: Mapping[K, float],
    seed: int | None = None,
) -> RDD[tuple[K, V]]:
    """`sample` with a fraction for each key."""
    if not all(fraction >= 0 for fraction in fractions.values()):
        raise PySparkAssertionError("No fraction may be negative.")
    return self._then(
        INDEXED, functools.partial(_drawn, withReplacement, fractions, True, _fixed(seed)), True
    )


def randomSplit(self: RDD[T], weights: Sequence[float], seed: int | None = None) -> list[RDD[T]]:
    """RDDs that share out the records in proportion to `weights`."""
    total = sum(weights)
    if not all(weight >= 0 for weight in weights) or not total > 0:
        raise PySparkValueError("The weights must not be negative, and one must be positive.")
    # Rounding must not leave a gap below 1 for a record to fall into.
    edges = [0.0, *itertools.accumulate(weight / total for weight in weights[:-1]), 1.0]
    seed = _fixed(seed)
    return [
        self._then(INDEXED, functools.partial(_between, low, high, seed), True)
        for low, high in itertools.pairwise(edges)
    ]


def takeSample(self: RDD[T], withReplacement: bool, num: int, seed: int | None = None) -> list[T]:
    """Exactly `num` random records in random order; without replacement, at most all of them."""
    if not 0 <= num < sys.maxsize // 2:
        raise PySparkValueError(f"A sample cannot have {num} records.")
    total = self.count() if num else 0
    if not total:
        return []
    generator = random.Random(seed)
    if num >= total and not withReplacement:
        chosen = self.collect()
    else:
        fraction = _ample_fraction(num, total, withReplacement)
        chosen = self.sample(withReplacement, fraction, seed).collect()
        while len(chosen) < num:
            chosen = self.sample(
                withReplacement, fraction, generator.randint(0, sys.maxsize)
            ).collect()
    generator.shuffle(chosen)
    return chosen[:num]


def _ample_fraction(wanted: int, total: int, replace: bool) -> float:
    """A fraction that almost always gives enough records."""
    fraction = wanted / total
    if replace:
        return fraction + (9 if wanted < 12 else 5) * math.sqrt(fraction / total)
    margin = -math.log(_SHORTFALL_CHANCE) / total  # Bernstein's inequality.
    return min(fraction + margin + math.sqrt(margin * margin + 2 * margin * fraction), 1)
