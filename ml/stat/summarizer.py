"""Aggregates of vectors, index by index."""

from collections.abc import Sequence

from ...errors import IllegalArgumentException, PySparkTypeError
from ...sql import Column
from ...sql import functions as F

_METRICS = {
    "mean": "The weighted mean",
    "sum": "The weighted sum",
    "variance": "The unbiased weighted variance",
    "std": "The unbiased weighted standard deviation",
    "count": "The number of vectors whose weight is not zero",
    "numNonZeros": "The number of values that are not zero",
    "max": "The largest value",
    "min": "The smallest value",
    "normL2": "The weighted Euclidean norm",
    "normL1": "The weighted sum of absolute values",
}


class SummaryBuilder:
    """Some metrics that are computed in one pass. `Summarizer.metrics` makes one."""

    def __init__(self, metrics: Sequence[str]) -> None:
        if not metrics:
            raise IllegalArgumentException("Summarizer.metrics needs the name of a metric.")
        for metric in metrics:
            if metric not in _METRICS:
                message = f"{metric!r} is not one of the metrics {', '.join(_METRICS)}."
                raise IllegalArgumentException(message)
        self._metrics = metrics

    def summary(self, featuresCol: Column, weightCol: Column | None = None) -> Column:
        """An aggregate: a struct with a field for each metric."""
        weight = F.lit(1.0) if weightCol is None else weightCol
        if not isinstance(featuresCol, Column) or not isinstance(weight, Column):
            raise PySparkTypeError(
                "Summarizer takes Columns, such as df.features, and not their names."
            )
        return F.call_function("vector_summary_", featuresCol, weight, *map(F.lit, self._metrics))


def _single(metric: str) -> "staticmethod[..., Column]":
    def aggregate(col: Column, weightCol: Column | None = None) -> Column:
        value = SummaryBuilder([metric]).summary(col, weightCol)[metric]
        return value.alias(f"{metric}({repr(col).removeprefix('Column<')[1:-2]})")

    aggregate.__name__, aggregate.__doc__ = metric, f"{_METRICS[metric]}, as an aggregate."
    return staticmethod(aggregate)


class Summarizer:
    """Aggregates for `select` and `agg`. All but `count` give a dense vector."""

    @staticmethod
    def metrics(*metrics: str) -> SummaryBuilder:
        """Several metrics at once, by the names of the other methods."""
        return SummaryBuilder(metrics)

    mean, sum, variance, std = map(_single, ("mean", "sum", "variance", "std"))
    count, numNonZeros, max, min = map(_single, ("count", "numNonZeros", "max", "min"))
    normL2, normL1 = map(_single, ("normL2", "normL1"))
