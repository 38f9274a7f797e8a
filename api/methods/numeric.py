"""Statistics of RDDs of numbers."""

from __future__ import annotations

import bisect
import functools
import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...errors import PySparkTypeError, PySparkValueError
from ..partitioning import portable_hash
from ..stat_counter import StatCounter
from .typevars import T

if TYPE_CHECKING:
    from ..rdd import RDD

_EVEN_TOLERANCE = 1e-10
_MIN_RELATIVE_SD = 0.000017
_HASH_RANGE = 1 << 64


class BoundedFloat(float):
    """An estimate with its bounds. minispark's are exact, so the bounds are the value."""

    confidence = 1.0

    @property
    def low(self) -> float:
        """The lower bound."""
        return float(self)

    high = low


def _stats_of(rows: Iterator[float]) -> list[StatCounter]:
    return [StatCounter(rows)]


def stats(self: RDD[float]) -> StatCounter:
    """Count, mean, variance and extremes, from one pass."""
    return functools.reduce(StatCounter.mergeStats, self._gather_some(_stats_of), StatCounter())


def mean(self: RDD[float]) -> float:
    """The mean."""
    return self.stats().mean()


def variance(self: RDD[float]) -> float:
    """The variance, dividing by n."""
    return self.stats().variance()


def stdev(self: RDD[float]) -> float:
    """The standard deviation, dividing by n."""
    return self.stats().stdev()


def sampleVariance(self: RDD[float]) -> float:
    """The variance, dividing by n - 1."""
    return self.stats().sampleVariance()


def sampleStdev(self: RDD[float]) -> float:
    """The standard deviation, dividing by n - 1."""
    return self.stats().sampleStdev()


def countApprox(self: RDD[Any], timeout: int, confidence: float = 0.95) -> int:
    """The exact count, however long it takes."""
    return self.count()


def sumApprox(self: RDD[float], timeout: int, confidence: float = 0.95) -> BoundedFloat:
    """The exact sum, however long it takes."""
    return BoundedFloat(self.sum())


def meanApprox(self: RDD[float], timeout: int, confidence: float = 0.95) -> BoundedFloat:
    """The exact mean, however long it takes."""
    return BoundedFloat(self.mean())


def _smallest_hashes(count: int, rows: Iterator[Any]) -> list[int]:
    kept: set[int] = set()
    # Hashing the digits spreads numbers, whose own hashes are just themselves.
    hashes = (hash(str(portable_hash(row))) % _HASH_RANGE for row in rows)
    while batch := set(itertools.islice(hashes, max(16 * count, 1 << 16))):
        kept = set(heapq.nsmallest(count, kept | batch))
    return list(kept)


def countApproxDistinct(self: RDD[Any], relativeSD: float = 0.05) -> int:
    """An estimate of the number of different records, from their smallest hashes."""
    if relativeSD < _MIN_RELATIVE_SD:
        raise PySparkValueError(f"relativeSD must be at least {_MIN_RELATIVE_SD:f}.")
    count = math.ceil(4 / relativeSD**2) + 2
    smallest = heapq.nsmallest(count, set(self._gather(functools.partial(_smallest_hashes, count))))
    return (
        len(smallest) if len(smallest) < count else round((count - 1) * _HASH_RANGE / smallest[-1])
    )


def _is_present(value: Any) -> bool:
    return value is not None and not (isinstance(value, float) and math.isnan(value))


def _extremes(rows: Iterator[Any]) -> list[Any]:
    present = filter(_is_present, rows)
    for low in present:
        high = low
        for value in present:
            low, high = min(low, value), max(high, value)
        return [low, high]
    return []


def _even_edges(low: Any, high: Any, count: int) -> tuple[list[Any], Any]:
    try:
        width = (high - low) / count
    except TypeError:
        raise PySparkTypeError(
            "Only numbers can be cut into even buckets; give the edges."
        ) from None
    if math.isinf(width):
        raise PySparkValueError(
            "An infinite range cannot be cut into even buckets; give the edges."
        )
    if int(width) * count == high - low:
        width = int(width)
    return [*(low + number * width for number in range(count)), high], width


def _width_if_even(edges: Sequence[Any]) -> Any:
    if len(edges) < 2 or not all(map(_is_present, edges)):
        raise PySparkValueError("There must be at least two edges, and none may be None or NaN.")
    if not all(low < high for low, high in itertools.pairwise(edges)):
        raise PySparkValueError("The edges must be in rising order, with no repeats.")
    try:
        gaps = [high - low for low, high in itertools.pairwise(edges)]
        even = max(gaps) - min(gaps) < _EVEN_TOLERANCE
    except TypeError:
        return None
    return (edges[-1] - edges[0]) / len(gaps) if even else None


def _bucket_counts(edges: Sequence[Any], width: Any, rows: Iterator[Any]) -> list[list[int]]:
    low, high, counts = edges[0], edges[-1], [0] * (len(edges) - 1)
    for value in filter(_is_present, rows):
        if low <= value <= high:
            bucket = int((value - low) / width) if width else bisect.bisect_right(edges, value) - 1
            counts[min(bucket, len(counts) - 1)] += 1
    return [counts]


def histogram(
    self: RDD[T], buckets: int | list[T] | tuple[T, ...]
) -> tuple[Sequence[T], list[int]]:
    """The edges of some buckets, and the number of records in each. None and NaN are left out.

    `buckets` is the edges, or how many even buckets to make between the extremes. A bucket
    includes its lower edge; the last includes its upper edge too.
    """
    edges: Sequence[Any]
    if isinstance(buckets, int):
        if buckets < 1:
            raise PySparkValueError("There must be at least one bucket.")
        extremes = _extremes(iter(self._gather(_extremes)))
        if not extremes:
            raise PySparkValueError("The RDD has no values to make buckets from.")
        low, high = extremes
        edges, width = (
            (extremes, None) if low == high or buckets == 1 else _even_edges(low, high, buckets)
        )
    elif isinstance(buckets, list | tuple):
        edges, width = buckets, _width_if_even(buckets)
    else:
        raise PySparkTypeError("The buckets must be a whole number, a list or a tuple.")
    partials = self._gather_some(functools.partial(_bucket_counts, edges, width))
    return edges, [sum(counts[bucket] for counts in partials) for bucket in range(len(edges) - 1)]
