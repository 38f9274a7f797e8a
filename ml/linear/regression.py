"""Linear regression."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from ...errors import IllegalArgumentException
from ..blocks import vector_size
from ..builtin import BuiltIn
from ..linalg import Vector
from ..param.declare import FLOAT, STRING, above, one_of, param
from ..param.shared import HasElasticNetParam, HasLoss, HasSolver
from ..prediction import RegressionModel, Regressor, Scorer
from ..util import HasTrainingSummary
from .coefficients import margins
from .least_squares import fit_by_passes, fit_normal, joint_moments
from .regression_summaries import LinearRegressionSummary, LinearRegressionTrainingSummary
from .training import LinearParams, total, training_set, weighted_blocks

if TYPE_CHECKING:
    from ...sql import DataFrame

# The normal equations hold a number for each pair of features: 128 MiB for this many.
_MOST_NORMAL_FEATURES = 4096


class _LinearRegressionParams(LinearParams, HasElasticNetParam, HasSolver, HasLoss, BuiltIn):
    solver = param(STRING, "auto, normal or l-bfgs.", "auto", one_of("auto", "normal", "l-bfgs"))
    loss = param(STRING, "squaredError or huber.", "squaredError", one_of("squaredError", "huber"))
    epsilon = param(FLOAT, "the scaled error at which huber turns linear (> 1).", 1.35, above(1))

    def _check_params(self) -> None:
        super()._check_params()
        if self.getLoss() == "huber" and self.getSolver() == "normal":
            raise IllegalArgumentException(
                "The normal solver cannot fit the huber loss. Set solver to auto or l-bfgs."
            )
        if self.getLoss() == "huber" and self.getElasticNetParam():
            raise IllegalArgumentException(
                "With the huber loss the penalty must be L2 alone, but elasticNetParam is "
                f"{self.getElasticNetParam()}."
            )


class LinearRegression(Regressor["LinearRegressionModel"], _LinearRegressionParams):
    """Fits a number as a linear function of the features."""

    def _fit(self, dataset: DataFrame) -> LinearRegressionModel:
        blocks = weighted_blocks(self, dataset, pairs=True)
        if self._solves_normal_equations(dataset):
            fit = fit_normal(self, total(self, blocks, joint_moments))
        else:
            with training_set(self, dataset, classify=False) as rows:
                fit = fit_by_passes(self, rows)
        model = self._fitted(LinearRegressionModel(fit.coefficients, fit.intercept, fit.scale))
        model._summary = LinearRegressionTrainingSummary(
            model, dataset, fit.history, fit.unit_variances
        )
        return model

    def _solves_normal_equations(self, dataset: DataFrame) -> bool:
        if self.getSolver() == "l-bfgs" or self.getLoss() == "huber":
            return False
        size = vector_size(dataset, self.getFeaturesCol())
        if size > _MOST_NORMAL_FEATURES and self.getSolver() == "normal":
            raise IllegalArgumentException(
                f"The normal solver takes at most {_MOST_NORMAL_FEATURES} features, but the column "
                f"`{self.getFeaturesCol()}` has {size}. Set solver to auto or l-bfgs."
            )
        return size <= _MOST_NORMAL_FEATURES


class LinearRegressionModel(
    RegressionModel, _LinearRegressionParams, HasTrainingSummary[LinearRegressionTrainingSummary]
):
    """Predicts `coefficients.dot(features) + intercept`. `scale` is that of Huber's loss, or 1."""

    def __init__(self, coefficients: Vector, intercept: float, scale: float) -> None:
        super().__init__()
        self.coefficients, self.intercept, self.scale = coefficients, intercept, scale

    def _data(self) -> dict[str, Any]:
        return {"coefficients": self.coefficients, "intercept": self.intercept, "scale": self.scale}

    @property
    def numFeatures(self) -> int:
        """The size of the vectors that it was fitted to."""
        return len(self.coefficients)

    def evaluate(self, dataset: DataFrame) -> LinearRegressionSummary:
        """How the model does on labelled rows."""
        return LinearRegressionSummary(self, dataset)

    def _scorer(self) -> Scorer:
        return partial(margins, self.coefficients.toArray(), self.intercept)

    def __repr__(self) -> str:
        return f"LinearRegressionModel: uid={self.uid}, numFeatures={self.numFeatures}"
