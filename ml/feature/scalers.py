"""Shifting and scaling each element of a vector by what was measured on the training data."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import IllegalArgumentException
from ...sql import DataFrame
from ...sql import functions as F
from ...sql.types import ArrayType, DoubleType
from ..arrays import Array
from ..base import Estimator, Model
from ..blocks import block_column, vector_size
from ..builtin import BuiltIn
from ..columns import checked_vectors, column_of, compressed_vector, dense_rows_of, vectors_of
from ..linalg import Vector
from ..param.declare import BOOL, FLOAT, between, param
from ..param.shared import HasInputCol, HasOutputCol, HasRelativeError
from ..schemas import column_named, no_elements, require_new, require_vectors
from ..stat import Summarizer
from .entries import in_slices
from .stages import VectorFunction, summary


def multiplied(name: str, factors: Array, column: pa.Array) -> pa.Array:
    """Each element times its factor. A sparse vector keeps its indices."""
    vectors, size = checked_vectors(column, name, len(factors))
    if not vectors.sparse.any():
        return vectors_of(vectors.values.reshape(len(column), size) * factors)
    return vectors._replace(values=vectors.values * factors[vectors.positions()]).column()


def _standardized(
    name: str, size: int, centers: Array | None, spreads: Array | None
) -> Callable[[pa.Array], pa.Array]:
    """Shifting makes every vector dense. An element that never varies is scaled to 0."""
    factors = np.ones(size) if spreads is None else _ratio(1, spreads, 0)
    if centers is None:
        return functools.partial(multiplied, name, factors)
    return lambda column: vectors_of((dense_rows_of(column, name, size) - centers) * factors)


@np.errstate(all="ignore")
def _ratio(top: float, bottoms: Array, for_zero: float) -> Array:
    return np.where(bottoms == 0, for_zero, top / bottoms)


class ScalerParams(HasInputCol, HasOutputCol):
    """The columns of an estimator on vectors."""

    def _checked_input(self, dataset: DataFrame) -> str:
        require_vectors(dataset, self.getInputCol())
        require_new(dataset, self.getOutputCol())
        return self.getOrDefault(self.inputCol)

    def _measured(self, dataset: DataFrame, *metrics: str) -> list[Array]:
        vectors = column_named(dataset, self._checked_input(dataset))
        row = dataset.select(Summarizer.metrics(*metrics).summary(vectors)).collect()[0][0]
        return [each.toArray() for each in row]


class ScalerModel(VectorFunction, Model):
    """A model whose data is some numbers for each element."""

    def __init__(self, **measures: Array) -> None:
        super().__init__()
        self._measures = measures
        self._size = len(next(iter(measures.values())))

    def _data(self) -> Mapping[str, Any]:
        return self._measures

    def _output_size(self, input_size: int | None) -> int:
        return self._size

    def _vector(self, measure: str) -> Vector:
        """In the form that takes less room, as Spark keeps it."""
        return compressed_vector(self._measures[measure])


class _StandardScalerParams(ScalerParams):
    withMean = param(BOOL, "whether to subtract the mean, which makes vectors dense.", False)
    withStd = param(BOOL, "whether to divide by the standard deviation.", True)


class StandardScaler(Estimator["StandardScalerModel"], _StandardScalerParams, BuiltIn):
    """Learns each element's mean and sample standard deviation."""

    def _fit(self, dataset: DataFrame) -> StandardScalerModel:
        mean, std = self._measured(dataset, "mean", "std")
        return self._fitted(StandardScalerModel(mean=mean, std=std))


class StandardScalerModel(ScalerModel, _StandardScalerParams):
    """Scales to a standard deviation of 1 and, with `withMean`, a mean of 0."""

    @property
    def mean(self) -> Vector:
        """Each element's mean."""
        return self._vector("mean")

    @property
    def std(self) -> Vector:
        """Each element's sample standard deviation."""
        return self._vector("std")

    def __repr__(self) -> str:
        return summary(self, "withMean", "withStd", numFeatures=self._size)

    def _function(self, name: str) -> Callable[[pa.Array], pa.Array]:
        mean = self._measures["mean"] if self.getWithMean() else None
        std = self._measures["std"] if self.getWithStd() else None
        return _standardized(name, self._size, mean, std)


class _MinMaxScalerParams(ScalerParams):
    min = param(FLOAT, "what each element's smallest value becomes.", 0.0)
    max = param(FLOAT, "what each element's largest value becomes.", 1.0)

    def _check_params(self) -> None:
        super()._check_params()
        if not (low := self.getMin()) < (high := self.getMax()):
            raise IllegalArgumentException(f"The min ({low}) must be below the max ({high}).")


class MinMaxScaler(Estimator["MinMaxScalerModel"], _MinMaxScalerParams, BuiltIn):
    """Learns each element's smallest and largest value, apart from NaN."""

    def _fit(self, dataset: DataFrame) -> MinMaxScalerModel:
        lows, highs = self._measured(dataset, "min", "max")
        return self._fitted(MinMaxScalerModel(lows=lows, highs=highs))


class MinMaxScalerModel(ScalerModel, _MinMaxScalerParams):
    """Maps each element's range to that from `min` to `max`, and a constant one to the middle."""

    @property
    def originalMin(self) -> Vector:
        """Each element's smallest value."""
        return self._vector("lows")

    @property
    def originalMax(self) -> Vector:
        """Each element's largest value."""
        return self._vector("highs")

    def __repr__(self) -> str:
        return summary(self, "min", "max", numFeatures=self._size)

    @np.errstate(all="ignore")
    def _function(self, name: str) -> Callable[[pa.Array], pa.Array]:
        low, high, size, lows = self.getMin(), self.getMax(), self._size, self._measures["lows"]
        factors = _ratio(high - low, self._measures["highs"] - lows, 0)
        constant = np.flatnonzero(factors == 0)

        def scaled(column: pa.Array) -> pa.Array:
            rows = dense_rows_of(column, name, size)
            result = (rows - lows) * factors + low
            result[:, constant] = np.where(np.isnan(rows[:, constant]), np.nan, (low + high) / 2)
            return vectors_of(result, "compressed")

        return lambda column: in_slices(column, size, scaled)


class MaxAbsScaler(Estimator["MaxAbsScalerModel"], ScalerParams, BuiltIn):
    """Learns each element's largest absolute value."""

    def _fit(self, dataset: DataFrame) -> MaxAbsScalerModel:
        largest = np.abs(self._measured(dataset, "min", "max")).max(axis=0)
        return self._fitted(MaxAbsScalerModel(largest=largest))


class MaxAbsScalerModel(ScalerModel):
    """Scales each element to the range from -1 to 1, and keeps sparse vectors sparse."""

    @property
    def maxAbs(self) -> Vector:
        """Each element's largest absolute value."""
        return self._vector("largest")

    def __repr__(self) -> str:
        return summary(self, numFeatures=self._size)

    def _function(self, name: str) -> Callable[[pa.Array], pa.Array]:
        return functools.partial(multiplied, name, _ratio(1, self._measures["largest"], 1))


class _RobustScalerParams(ScalerParams, HasRelativeError):
    lower = param(FLOAT, "the quantile at which the range starts.", 0.25, between(0, 1, "()"))
    upper = param(FLOAT, "the quantile at which the range ends.", 0.75, between(0, 1, "()"))
    withCentering = param(BOOL, "whether to subtract the median, which makes vectors dense.", False)
    withScaling = param(BOOL, "whether to divide by the range between the quantiles.", True)

    def _check_params(self) -> None:
        super()._check_params()
        if not (low := self.getLower()) < (high := self.getUpper()):
            raise IllegalArgumentException(f"lower ({low}) must be below upper ({high}).")


class RobustScaler(Estimator["RobustScalerModel"], _RobustScalerParams, BuiltIn):
    """Learns each element's median and the range between two quantiles, apart from NaN."""

    def _fit(self, dataset: DataFrame) -> RobustScalerModel:
        name = self._checked_input(dataset)
        if not (size := vector_size(dataset, name)):
            raise no_elements(name)
        arrays = block_column(
            lambda column: column_of(dense_rows_of(column, name, size)),
            ArrayType(DoubleType()),
            column_named(dataset, name),
        )
        quantiles = F.percentile_approx("col", [self.getLower(), 0.5, self.getUpper()])
        values = dataset.select(F.posexplode(arrays)).filter(~F.isnan("col"))
        found: dict[int, list[float]] = dict(values.groupBy("pos").agg(quantiles).collect())
        if missing := set(range(size)) - set(found):
            message = f"Element {min(missing)} of the column `{name}` has no value that is not NaN."
            raise IllegalArgumentException(message)
        lows, medians, highs = np.array([found[index] for index in range(size)]).T
        return self._fitted(RobustScalerModel(median=medians, range=highs - lows))


class RobustScalerModel(ScalerModel, _RobustScalerParams):
    """Scales by measures that outliers hardly move."""

    @property
    def median(self) -> Vector:
        """Each element's median."""
        return self._vector("median")

    @property
    def range(self) -> Vector:
        """Each element's distance between the two quantiles."""
        return self._vector("range")

    def __repr__(self) -> str:
        return summary(self, "withCentering", "withScaling", numFeatures=self._size)

    def _function(self, name: str) -> Callable[[pa.Array], pa.Array]:
        median = self._measures["median"] if self.getWithCentering() else None
        spread = self._measures["range"] if self.getWithScaling() else None
        return _standardized(name, self._size, median, spread)
