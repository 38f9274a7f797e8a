"""How well a classifier does. The numbers are those of the evaluators."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ...sql.types import DoubleType, StructField, StructType
from ..linalg.numbers import Floats
from ..metrics.binary import Curve, area, binary_curve
from ..metrics.multiclass import MulticlassMetrics
from ..metrics.scans import share
from ..prediction import ScoringModel
from .summary import Summary, TrainingSummary

if TYPE_CHECKING:
    from ...sql import DataFrame


class ClassificationSummary(Summary):
    """Metrics for any number of classes. Each list has a number for each of `labels`."""

    @cached_property
    def _metrics(self) -> MulticlassMetrics:
        return MulticlassMetrics(self.predictions, self.predictionCol, self.labelCol, self._weight)

    @property
    def weightCol(self) -> str:
        """The model's weight column. Without one, Spark gives the word "weightCol"."""
        return self._model._optional(self._model.weightCol) or "weightCol"

    @property
    def labels(self) -> list[float]:
        """The labels that occur, in order."""
        return list(self._metrics.labels)

    @property
    def accuracy(self) -> float:
        """The share of rows that are classified rightly."""
        return self._metrics.accuracy

    @property
    def precisionByLabel(self) -> list[float]:
        """The share of each class's predictions that are right."""
        return list(map(self._metrics.precision, self.labels))

    @property
    def recallByLabel(self) -> list[float]:
        """The share of each class that is found."""
        return list(map(self._metrics.recall, self.labels))

    @property
    def falsePositiveRateByLabel(self) -> list[float]:
        """For each class, the share of the others that is taken for it."""
        return list(map(self._metrics.false_positive_rate, self.labels))

    def fMeasureByLabel(self, beta: float = 1.0) -> list[float]:
        """Means of precision and recall, in which recall counts `beta` times as much."""
        return [self._metrics.f_measure(label, beta) for label in self.labels]

    @property
    def weightedPrecision(self) -> float:
        """The mean of `precisionByLabel`, by the classes' weights."""
        return self._metrics.weighted(self._metrics.precision)

    @property
    def weightedRecall(self) -> float:
        """The mean of `recallByLabel`, by the classes' weights."""
        return self._metrics.weighted(self._metrics.recall)

    @property
    def weightedFalsePositiveRate(self) -> float:
        """The mean of `falsePositiveRateByLabel`, by the classes' weights."""
        return self._metrics.weighted(self._metrics.false_positive_rate)

    def weightedFMeasure(self, beta: float = 1.0) -> float:
        """The mean of `fMeasureByLabel`, by the classes' weights."""
        return self._metrics.weighted(lambda label: self._metrics.f_measure(label, beta))

    truePositiveRateByLabel = recallByLabel
    weightedTruePositiveRate = weightedRecall


class BinaryClassificationSummary(ClassificationSummary):
    """Adds the curves that moving the threshold traces, at about 1,000 points at most."""

    def __init__(self, model: ScoringModel, dataset: DataFrame, *more: Any) -> None:
        super().__init__(model, dataset, *more)
        has_probability = model.hasParam("probabilityCol")
        self.scoreCol = self._output("probability" if has_probability else "rawPrediction")

    @cached_property
    def _curve(self) -> Curve:
        return binary_curve(self.predictions, self.scoreCol, self.labelCol, self._weight)

    @property
    def areaUnderROC(self) -> float:
        """The area under `roc`."""
        return area(self._curve.roc())

    @property
    def roc(self) -> DataFrame:
        """The false and the true positive rates, from (0, 0) to (1, 1)."""
        return self._points("FPR", "TPR", self._curve.roc())

    @property
    def pr(self) -> DataFrame:
        """Recall and precision, from a recall of 0."""
        return self._points("recall", "precision", self._curve.pr())

    @property
    def precisionByThreshold(self) -> DataFrame:
        """The precision at each threshold, from the highest down."""
        return self._by_threshold("precision", self._curve.precision)

    @property
    def recallByThreshold(self) -> DataFrame:
        """The recall at each threshold, from the highest down."""
        return self._by_threshold("recall", self._curve.recall)

    @property
    def fMeasureByThreshold(self) -> DataFrame:
        """The harmonic mean of precision and recall at each threshold, from the highest down."""
        precision, recall = self._curve.precision, self._curve.recall
        return self._by_threshold("F-Measure", 2 * share(precision * recall, precision + recall))

    def _by_threshold(self, name: str, values: Floats) -> DataFrame:
        return self._points("threshold", name, np.column_stack([self._curve.thresholds, values]))

    def _points(self, x: str, y: str, points: Floats) -> DataFrame:
        schema = StructType([StructField(name, DoubleType(), False) for name in (x, y)])
        return self._dataset.sparkSession.createDataFrame(points.tolist(), schema)


class LogisticRegressionSummary(ClassificationSummary):
    """How a logistic regression does on some rows."""

    def __init__(self, model: ScoringModel, dataset: DataFrame, *more: Any) -> None:
        super().__init__(model, dataset, *more)
        self.probabilityCol = self._output("probability")


class LogisticRegressionTrainingSummary(LogisticRegressionSummary, TrainingSummary):
    """How a logistic regression did on its training rows."""


class BinaryLogisticRegressionSummary(LogisticRegressionSummary, BinaryClassificationSummary):
    """How a logistic regression of two classes does on some rows."""


class BinaryLogisticRegressionTrainingSummary(
    BinaryLogisticRegressionSummary, LogisticRegressionTrainingSummary
):
    """How a logistic regression of two classes did on its training rows."""


class LinearSVCSummary(BinaryClassificationSummary):
    """How a support vector classifier does on some rows."""


class LinearSVCTrainingSummary(LinearSVCSummary, TrainingSummary):
    """How a support vector classifier did on its training rows."""
