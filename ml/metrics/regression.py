"""The errors of predicted numbers."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..base import data_errors
from ..linalg.numbers import Floats
from ..moments import Moments, merged
from ..schemas import no_weight, require_numbers
from .scans import ratio, scanned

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


def _sums(predicted: Floats, labels: Floats, weights: Floats) -> tuple[list[Any], Moments | None]:
    """The rows and their squared and absolute errors; the moments of labels and predictions."""
    rows, counted = len(labels), weights > 0
    both, weights = np.vstack([labels[counted], predicted[counted]]), weights[counted]
    errors = abs(both[0] - both[1])
    moments = Moments.of(both.T, weights) if len(weights) else None
    return [rows, weights @ errors**2, weights @ errors], moments


def regression_metrics(
    frame: DataFrame, prediction: str, label: str, weight: str | None, through_origin: bool = False
) -> RegressionMetrics:
    """Compare two columns. With `through_origin`, `r2` measures labels from 0, not their mean."""
    require_numbers(frame, label)
    with data_errors():
        parts = scanned(frame, [prediction, label], weight, _sums).collect()
    if (moments := merged(part for _, part in parts)) is None:
        raise no_weight(label, weight)
    total, (mean, predicted_mean) = moments.weight, moments.mean
    with np.errstate(all="ignore"):
        rows, squared, absolute = np.sum([sums for sums, _ in parts], axis=0).tolist()
        spread, explained = moments.variance * total
        explained += total * (predicted_mean - mean) ** 2
        if through_origin:
            spread += total * mean**2
        else:
            # Spark scales an unbiased weighted variance back up by the total weight less one.
            freedom = total - moments.squared_weight / total
            spread = spread / freedom * (total - 1) if freedom > 0 else 0.0
    r2 = 1 - ratio(squared, spread)
    return RegressionMetrics(
        squared / total, absolute / total, r2, ratio(explained, total), int(rows), total
    )
