"""How well scores put one class above the other.

The distinct scores are sorted across the cluster. One pass finds each partition's totals, and a
second continues the running totals from the partitions before it.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from ...errors import InvalidRowError
from ...sql import functions as F
from ..base import data_errors
from ..columns import column_of, dense_rows_of, numbers_of
from ..linalg.numbers import Floats
from ..schemas import no_rows, require_numbers
from .scans import scanned, share

if TYPE_CHECKING:
    from ...sql import DataFrame

T = TypeVar("T")
_COLUMNS = ["score", "positive", "negative"]


class Curve(NamedTuple):
    """The rates of predicting class 1 from each threshold up, with the highest threshold first."""

    thresholds: Floats
    precision: Floats
    recall: Floats
    false_positive_rate: Floats

    def roc(self) -> Floats:
        """Rows of the false positive rate and the recall, from (0, 0) to (1, 1)."""
        return _closed_roc(_roc_points(self))

    def pr(self) -> Floats:
        """Rows of the recall and the precision, from a recall of 0."""
        return _closed_pr(_pr_points(self))


def _roc_points(curve: Curve) -> Floats:
    return np.column_stack([curve.false_positive_rate, curve.recall])


def _pr_points(curve: Curve) -> Floats:
    return np.column_stack([curve.recall, curve.precision])


def _closed_roc(points: Floats) -> Floats:
    return np.vstack([[0.0, 0.0], points, [1.0, 1.0]])


def _closed_pr(points: Floats) -> Floats:
    return np.vstack([points[:1] * [0, 1], points])


def area(points: Floats) -> float:
    """The area under straight lines through rows of x and y."""
    return float(np.trapezoid(points[:, 1], points[:, 0]))


def _split_weights(name: str, scores: Any, labels: Floats, weights: Floats) -> pa.RecordBatch:
    if not isinstance(scores, np.ndarray):
        vectors = dense_rows_of(scores, name)
        if vectors.shape[1] < 2:
            message = f"The vectors of the column `{name}` need a score for class 1 at index 1."
            raise InvalidRowError(message)
        scores = vectors[:, 1]
    positive = labels > 0.5
    columns = [scores + 0.0, weights * positive, weights * ~positive]  # -0.0 + 0.0 is 0.0.
    return pa.record_batch([column_of(each) for each in columns], _COLUMNS)


def _running(batches: Iterable[Any], start: Any) -> Iterator[tuple[Floats, Floats]]:
    """Scores, and at each the running number of scores, positive weight and negative weight."""
    for batch in batches:
        scores, *weights = map(numbers_of, batch.columns, _COLUMNS)
        sums = np.column_stack([np.ones(len(scores)), *weights]).cumsum(axis=0) + start
        start = sums[-1]
        yield scores, sums


def _partition_totals(batches: Iterable[Any]) -> list[Any]:
    total = np.zeros(3)
    for _, sums in _running(batches, total):
        total = sums[-1]
    return [total]


def _pieces(bounds: Floats, bins: int, index: int, batches: Iterable[Any]) -> Iterator[Curve]:
    count, positives, negatives = bounds[-1]
    step = max(1, count // bins) if bins else 1
    for scores, sums in _running(batches, bounds[index]):
        ends_bin = (sums[:, 0] % step == 0) | (sums[:, 0] == count)
        _, right, wrong = sums[ends_bin].T
        if ends_bin.any():
            precision = share(right, right + wrong) + (right + wrong == 0)
            rates = share(right, positives), share(wrong, negatives)
            yield Curve(scores[ends_bin], precision, *rates)


def _along_curve(
    frame: DataFrame,
    score: str,
    label: str,
    weight: str | None,
    bins: int,
    function: Callable[[Curve], T],
) -> list[T]:
    """`function` of each piece of the curve, in order."""
    require_numbers(frame, label)
    batches = scanned(frame, [score, label], weight, functools.partial(_split_weights, score))
    schema = ", ".join(f"{name} double" for name in _COLUMNS)
    with data_errors():
        distinct = (
            frame.sparkSession.from_arrow_rdd(batches, schema)
            .groupBy("score")
            .agg(F.sum("positive"), F.sum("negative"))
            .orderBy(F.desc("score"))
            .to_arrow_rdd()
        )
        sizes = distinct.mapPartitions(_partition_totals).collect()
        bounds = np.cumsum([np.zeros(3), *sizes], axis=0)
        pieces = distinct.mapPartitionsWithIndex(functools.partial(_pieces, bounds, bins))
        return pieces.map(function).collect()


def binary_curve(
    frame: DataFrame, score: str, label: str, weight: str | None, bins: int = 1000
) -> Curve:
    """The curve of a column of numbers, or of element 1 of vectors, at under `2 * bins` points."""
    pieces = _along_curve(frame, score, label, weight, bins, lambda piece: piece)
    return Curve(*map(np.concatenate, zip(*pieces, [np.empty(0)] * 4, strict=True)))


def area_under(
    frame: DataFrame, score: str, label: str, weight: str | None, bins: int, *, roc: bool
) -> float:
    """The area under the ROC curve, or that of precision and recall. 0 `bins` keeps every point."""

    def outline(piece: Curve) -> tuple[Floats, float]:
        """The ends of a piece, and how much more lies under it than under a line between them."""
        points = _roc_points(piece) if roc else _pr_points(piece)
        return points[[0, -1]], area(points) - area(points[[0, -1]])

    outlines = _along_curve(frame, score, label, weight, bins, outline)
    if not outlines and not roc:
        raise no_rows(label)
    ends = np.vstack([np.empty((0, 2)), *(ends for ends, _ in outlines)])
    return area(_closed_roc(ends) if roc else _closed_pr(ends)) + sum(rest for _, rest in outlines)
