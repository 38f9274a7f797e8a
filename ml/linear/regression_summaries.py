"""How well a linear regression does, and how certain its coefficients are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ...errors import UnsupportedOperationException
from ...sql import functions as F
from ..columns import scipy_module
from ..linalg.numbers import Floats
from ..metrics.regression import RegressionMetrics, regression_metrics
from ..metrics.scans import ratio
from ..prediction import ScoringModel
from ..schemas import column_named
from .summary import Summary, TrainingSummary

if TYPE_CHECKING:
    from ...sql import Column, DataFrame


class LinearRegressionSummary(Summary):
    """How a linear regression does on some rows. Means are weighted if the rows are."""

    # What the normal equations give for each coefficient's variance, for errors of variance 1.
    _unit_variances: Callable[[], Floats] | None = None

    @cached_property
    def _metrics(self) -> RegressionMetrics:
        rows, columns = self.predictions, (self.predictionCol, self.labelCol, self._weight)
        if self._weight:  # A row of no weight adds no degree of freedom.
            rows = rows.where(~column_named(rows, self._weight).eqNullSafe(0))
        return regression_metrics(rows, *columns, not self._model.getFitIntercept())

    @property
    def explainedVariance(self) -> float:
        """The mean squared distance of the predictions from the labels' mean."""
        return self._metrics.var

    @property
    def meanAbsoluteError(self) -> float:
        """The mean size of the residuals."""
        return self._metrics.mae

    @property
    def meanSquaredError(self) -> float:
        """The mean square of the residuals."""
        return self._metrics.mse

    @property
    def rootMeanSquaredError(self) -> float:
        """The root of `meanSquaredError`."""
        return self._metrics.rmse

    @property
    def r2(self) -> float:
        """The share of the labels' variance that is explained; about 0, without an intercept."""
        return self._metrics.r2

    @property
    def r2adj(self) -> float:
        """`r2`, less what so many features would explain by chance."""
        rows = self.numInstances - self._model.getFitIntercept()
        return 1 - ratio((1 - self.r2) * rows, self.degreesOfFreedom)

    @property
    def numInstances(self) -> int:
        """How many rows have any weight."""
        return self._metrics.rows

    @property
    def degreesOfFreedom(self) -> int:
        """The rows, less the numbers that were fitted."""
        return self.numInstances - self._model.numFeatures - int(self._model.getFitIntercept())

    @property
    def residuals(self) -> DataFrame:
        """Each label less its prediction, in a column named `residuals`."""
        return self.predictions.select(self._residual().alias("residuals"))

    @cached_property
    def devianceResiduals(self) -> list[float]:
        """The least and the greatest residual, each times the root of its row's weight."""
        weight = column_named(self.predictions, self._weight) if self._weight else F.lit(1.0)
        scaled = self._residual() * F.sqrt(weight)
        return list(self.predictions.select(F.min(scaled), F.max(scaled)).collect()[0])

    @property
    def coefficientStandardErrors(self) -> list[float]:
        """One for each coefficient, and last for the intercept. It needs the normal solver."""
        return self._standard_errors.tolist()  # type: ignore[no-any-return]

    @property
    def tValues(self) -> list[float]:
        """Each coefficient over its standard error."""
        errors = self._standard_errors
        fitted = np.append(self._model.coefficients.toArray(), self._model.intercept)
        with np.errstate(divide="ignore", invalid="ignore"):
            return (fitted[: len(errors)] / errors).tolist()  # type: ignore[no-any-return]

    @property
    def pValues(self) -> list[float]:
        """The two-sided probability of each of `tValues`, if its coefficient were 0."""
        below = scipy_module("special").stdtr(self.degreesOfFreedom, np.abs(self.tValues))
        return (2 * (1 - below)).tolist()  # type: ignore[no-any-return]

    def _residual(self) -> Column:
        label, prediction = (
            column_named(self.predictions, name) for name in (self.labelCol, self.predictionCol)
        )
        return label.cast("double") - prediction

    @cached_property
    def _standard_errors(self) -> Floats:
        if self._unit_variances is None:
            raise UnsupportedOperationException(
                "This summary has no standard errors. Only the "
                "training summary of the normal solver has them, and only if there is no L1 "
                "penalty and no feature is constant or follows from the others."
            )
        noise = ratio(self._metrics.mse * self._metrics.weight, self.degreesOfFreedom)
        with np.errstate(invalid="ignore"):
            return np.sqrt(self._unit_variances() * noise)


class LinearRegressionTrainingSummary(LinearRegressionSummary, TrainingSummary):
    """How a linear regression did on its training rows."""

    def __init__(
        self,
        model: ScoringModel,
        dataset: DataFrame,
        history: Sequence[float],
        unit_variances: Callable[[], Floats] | None,
    ) -> None:
        super().__init__(model, dataset, history)
        self._unit_variances = unit_variances
