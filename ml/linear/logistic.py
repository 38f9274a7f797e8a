"""Logistic regression, binomial and multinomial."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ...errors import IllegalArgumentException, PySparkValueError, SparkException
from ..builtin import BuiltIn
from ..columns import compressed_vector
from ..linalg import DenseMatrix, DenseVector, Matrix, Vector
from ..linalg.numbers import Floats
from ..param.declare import MATRIX, STRING, VECTOR, one_of, param
from ..param.shared import HasElasticNetParam, HasThreshold, HasThresholds
from ..prediction import (
    OfScores,
    ProbabilisticClassificationModel,
    ProbabilisticClassifier,
    Scorer,
    softmax,
)
from ..util import HasTrainingSummary
from .class_summaries import (
    BinaryLogisticRegressionSummary,
    BinaryLogisticRegressionTrainingSummary,
    LogisticRegressionSummary,
    LogisticRegressionTrainingSummary,
)
from .coefficients import (
    above,
    compressed_matrix,
    margins,
    opposed_margins,
    sparse_vector,
)
from .logistic_fit import BOUNDS, fit_logistic
from .training import LinearParams, training_set

if TYPE_CHECKING:
    from ...sql import DataFrame


class _LogisticRegressionParams(
    LinearParams, HasElasticNetParam, HasThreshold, HasThresholds, BuiltIn
):
    family = param(
        STRING,
        "binomial, multinomial, or auto, which is binomial for up to two classes.",
        "auto",
        one_of("auto", "binomial", "multinomial", any_case=True),
    )
    lowerBoundsOnCoefficients = param(MATRIX, "the least value of each of coefficientMatrix.")
    upperBoundsOnCoefficients = param(MATRIX, "the greatest value of each of coefficientMatrix.")
    lowerBoundsOnIntercepts = param(VECTOR, "the least value of each of interceptVector.")
    upperBoundsOnIntercepts = param(VECTOR, "the greatest value of each of interceptVector.")

    def setThreshold(self, value: float) -> Self:
        """Set the probability above which class 1 is predicted, and clear `thresholds`."""
        self.clear(self.thresholds)
        return self._set(threshold=value)

    def setThresholds(self, value: list[float]) -> Self:
        """Set a threshold for each class, and clear `threshold`."""
        self.clear(self.threshold)
        return self._set(thresholds=value)

    def getThreshold(self) -> float:
        """`threshold`, or what two `thresholds` amount to."""
        self._check_thresholds_agree()
        if not self.isSet(self.thresholds):
            return self.getOrDefault(self.threshold)
        return self._implied_threshold()

    def getThresholds(self) -> list[float]:
        """`thresholds`, or what `threshold` amounts to if only that is set."""
        self._check_thresholds_agree()
        if self.isSet(self.threshold) and not self.isSet(self.thresholds):
            return [1 - self.getThreshold(), self.getThreshold()]
        return self.getOrDefault(self.thresholds)

    def _implied_threshold(self) -> float:
        thresholds = self.getOrDefault(self.thresholds)
        if len(thresholds) != 2:
            raise PySparkValueError(
                f"A single threshold applies only to two classes, but thresholds is {thresholds}."
            )
        return 1 / (1 + thresholds[0] / thresholds[1]) if thresholds[1] else 0.0

    def _check_thresholds_agree(self) -> None:
        if self.isSet(self.threshold) and self.isSet(self.thresholds):
            given, implied = self.getOrDefault(self.threshold), self._implied_threshold()
            if abs(given - implied) >= 1e-5:
                raise PySparkValueError(
                    f"threshold is {given}, but thresholds amounts to {implied}. Set one of them."
                )

    def _set_keywords(self, params: dict[str, Any]) -> Self:
        super()._set_keywords(params)
        self._check_thresholds_agree()
        return self

    def _check_params(self) -> None:
        super()._check_params()
        self._check_thresholds_agree()
        given = [name for name in BOUNDS if self.isSet(name)]
        if given and self.getElasticNetParam():
            raise IllegalArgumentException(
                f"With {given[0]} the penalty must be L2 alone, but elasticNetParam is "
                f"{self.getElasticNetParam()}."
            )
        if given and given[-1].endswith("Intercepts") and not self.getFitIntercept():
            raise IllegalArgumentException(f"{given[-1]} cannot be set without fitIntercept.")


class LogisticRegression(
    ProbabilisticClassifier["LogisticRegressionModel"], _LogisticRegressionParams
):
    """Fits the log-odds of classes as linear functions of the features."""

    def _fit(self, dataset: DataFrame) -> LogisticRegressionModel:
        with training_set(self, dataset, classify=True) as rows:
            classes, family = len(rows.survey.classes), self.getFamily().lower()
            if family == "binomial" and classes > 2:
                raise IllegalArgumentException(
                    f"The column `{self.getLabelCol()}` has {classes} classes, too many for the "
                    "binomial family. Set family to multinomial or auto."
                )
            self._class_thresholds(classes)
            multinomial = family == "multinomial" or classes > 2
            coefficients, intercepts, history = fit_logistic(self, rows, multinomial)
        is_certain = multinomial and np.isinf(intercepts).any()
        vector = sparse_vector(intercepts) if is_certain else compressed_vector(intercepts)
        model = self._fitted(
            LogisticRegressionModel(compressed_matrix(coefficients), vector, classes, multinomial)
        )
        summary = (
            BinaryLogisticRegressionTrainingSummary
            if classes <= 2
            else LogisticRegressionTrainingSummary
        )
        model._summary = summary(model, dataset, history)
        return model


def _sigmoid(scores: Floats) -> Floats:
    with np.errstate(over="ignore"):
        first = 1 / (1 + np.exp(-scores[:, 0]))
    return np.column_stack([first, 1 - first])


class LogisticRegressionModel(
    ProbabilisticClassificationModel,
    _LogisticRegressionParams,
    HasTrainingSummary[LogisticRegressionTrainingSummary],
):
    """`coefficientMatrix` and `interceptVector` are for each class, or for class 1 if binomial."""

    def __init__(
        self, coefficientMatrix: Matrix, interceptVector: Vector, classes: int, multinomial: bool
    ) -> None:
        super().__init__()
        self.coefficientMatrix, self.interceptVector = coefficientMatrix, interceptVector
        self._classes, self._multinomial = classes, multinomial
        self._by_feature = np.ascontiguousarray(coefficientMatrix.toArray().T)

    def _data(self) -> dict[str, Any]:
        return {
            "coefficientMatrix": self.coefficientMatrix,
            "interceptVector": self.interceptVector,
            "classes": self._classes,
            "multinomial": self._multinomial,
        }

    @property
    def numClasses(self) -> int:
        """How many values a label can have."""
        return self._classes

    @property
    def numFeatures(self) -> int:
        """The size of the vectors that it was fitted to."""
        return self.coefficientMatrix.numCols

    @property
    def coefficients(self) -> Vector:
        """The coefficients of a binomial model."""
        self._require_binomial("a matrix of coefficients", "coefficientMatrix")
        values = self._by_feature[:, 0].copy()
        is_dense = isinstance(self.coefficientMatrix, DenseMatrix)
        return DenseVector(values) if is_dense else sparse_vector(values)

    @property
    def intercept(self) -> float:
        """The intercept of a binomial model."""
        self._require_binomial("a vector of intercepts", "interceptVector")
        return float(self.interceptVector.toArray()[0])

    def evaluate(self, dataset: DataFrame) -> LogisticRegressionSummary:
        """How the model does on labelled rows."""
        if self.numClasses <= 2:
            return BinaryLogisticRegressionSummary(self, dataset)
        return LogisticRegressionSummary(self, dataset)

    def _require_binomial(self, what: str, instead: str) -> None:
        if self._multinomial:
            raise SparkException(f"This model is multinomial, so it has {what}: read {instead}.")

    def _scorer(self) -> Scorer:
        if self._multinomial:
            return partial(margins, self._by_feature, self.interceptVector.toArray())
        return partial(opposed_margins, self._by_feature[:, 0], self.intercept)

    def _normalizer(self) -> OfScores:
        return softmax if self._multinomial else _sigmoid

    def _decider(self) -> OfScores:
        if self._multinomial:
            return super()._decider()
        chance = self.getThreshold()
        if chance in (0, 1):
            return partial(above, math.inf if chance else -math.inf)
        return partial(above, math.log(chance / (1 - chance)))

    def __repr__(self) -> str:
        return (
            f"LogisticRegressionModel: uid={self.uid}, numClasses={self.numClasses}, "
            f"numFeatures={self.numFeatures}"
        )
