"""The errors of predicted numbers."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..base import data_errors
from ..blocks import require_numbers
from .scans import Doubles, no_rows, ratio, scanned

if TYPE_CHECKING:
    from ...sql import DataFrame


class RegressionMetrics(NamedTuple):
    """Weighted means. A NaN among the predictions makes them NaN."""

    mse: float
    mae: float
    r2: float
    var: float
    rows: int
    weight: float

    @property
    def rmse(self) -> float:
        """The root of `mse`."""
        return math.sqrt(self.mse)


def _spread(values: Doubles, weights: Doubles) -> tuple[float, float]:
    """The mean, and the sum of squares around it, which is exactly 0 for a constant."""
    if not len(values):
        return 0.0, 0.0
    mean = values[0] + weights @ (values - values[0]) / weights.sum()
    return mean, weights @ (values - mean) ** 2


def _sums(predicted: Doubles, labels: Doubles, weights: Doubles) -> list[float]:
    rows, counted = len(labels), weights > 0
    predicted, labels, weights = predicted[counted], labels[counted], weights[counted]
    errors = abs(labels - predicted)
    plain: list[Any] = [
        rows,
        weights.sum(),
        weights @ weights,
        weights @ errors**2,
        weights @ errors,
    ]
    return [*plain, *_spread(labels, weights), *_spread(predicted, weights)]


def regression_metrics(
    frame: DataFrame, prediction: str, label: str, weight: str | None, through_origin: bool = False
) -> RegressionMetrics:
    """Compare two columns. With `through_origin`, `r2` measures labels from 0, not their mean."""
    require_numbers(frame, label)
    with data_errors():
        parts = np.array(scanned(frame, [prediction, label], weight, _sums).collect())
    if not len(parts) or not parts[:, 1].any():
        raise no_rows(label)
    with np.errstate(all="ignore"):
        rows, total, weight_squares, squared, absolute = parts[:, :5].sum(axis=0).tolist()
        _, weights, *_, label_means, label_squares, means, squares = parts[parts[:, 1] > 0].T
        mean, spread = _spread(label_means, weights)
        spread += label_squares.sum()
        explained = squares.sum() + weights @ (means - mean) ** 2
        if through_origin:
            spread += total * mean**2
        else:
            # Spark scales an unbiased weighted variance back up by the total weight less one.
            freedom = total - weight_squares / total
            spread = spread / freedom * (total - 1) if freedom > 0 else 0.0
    r2 = 1 - ratio(squared, spread)
    return RegressionMetrics(
        squared / total, absolute / total, r2, ratio(explained, total), int(rows), total
    )
