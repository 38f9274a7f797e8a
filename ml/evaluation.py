"""Evaluators: each gives one number for a DataFrame of predictions."""

from abc import ABCMeta, abstractmethod
from collections.abc import Callable
from typing import Any

from ..sql import DataFrame
from ..sql.types import DoubleType, FloatType
from .base import ready
from .builtin import BuiltIn
from .linalg import VectorUDT
from .metrics.binary import area_under
from .metrics.lists import multilabel_metric, ranking_metric
from .metrics.multiclass import MulticlassMetrics, log_loss
from .metrics.regression import regression_metrics
from .metrics.silhouette import silhouette
from .param.declare import BOOL, FLOAT, INT, STRING, above, at_least, between, one_of, param
from .param.params import Param, ParamMap, Params
from .param.shared import (
    HasFeaturesCol,
    HasLabelCol,
    HasPredictionCol,
    HasProbabilityCol,
    HasRawPredictionCol,
    HasWeightCol,
)
from .schemas import require_type

__all__ = [
    "BinaryClassificationEvaluator",
    "ClusteringEvaluator",
    "Evaluator",
    "MulticlassClassificationEvaluator",
    "MultilabelClassificationEvaluator",
    "RankingEvaluator",
    "RegressionEvaluator",
]


def _metric(*names: str) -> Param[str]:
    """A choice of metrics, of which the first is the default."""
    return param(STRING, f"the metric: {', '.join(names)}.", names[0], one_of(*names))


class Evaluator(Params, metaclass=ABCMeta):
    """Scores predictions. A subclass writes `_evaluate`, and perhaps `isLargerBetter`."""

    @abstractmethod
    def _evaluate(self, dataset: DataFrame) -> float: ...

    def evaluate(self, dataset: DataFrame, params: ParamMap | None = None) -> float:
        """The metric. `params` override this evaluator's values for this call."""
        return ready(self, params)._evaluate(dataset)

    def isLargerBetter(self) -> bool:
        """Whether tuning should seek the largest value of the metric, or the smallest."""
        return True


class RegressionEvaluator(Evaluator, HasLabelCol, HasPredictionCol, HasWeightCol, BuiltIn):
    """Scores predicted numbers."""

    metricName = _metric("rmse", "mse", "r2", "mae", "var")
    throughOrigin = param(BOOL, "whether r2 is for a model with no intercept.", False)

    def _evaluate(self, dataset: DataFrame) -> float:
        require_type(dataset, self.getPredictionCol(), DoubleType(), FloatType())
        columns = self.getPredictionCol(), self.getLabelCol(), self._optional(self.weightCol)
        metrics = regression_metrics(dataset, *columns, self.getThroughOrigin())
        return float(getattr(metrics, self.getMetricName()))

    def isLargerBetter(self) -> bool:
        """False for the errors."""
        return self.getMetricName() in ("r2", "var")


class BinaryClassificationEvaluator(
    Evaluator, HasLabelCol, HasRawPredictionCol, HasWeightCol, BuiltIn
):
    """Scores how well a number, or element 1 of a vector, ranks class 1 above class 0."""

    metricName = _metric("areaUnderROC", "areaUnderPR")
    numBins = param(INT, "about how many points the curve keeps; 0 keeps all.", 1000, at_least(0))

    def _evaluate(self, dataset: DataFrame) -> float:
        require_type(dataset, self.getRawPredictionCol(), DoubleType(), VectorUDT())
        columns = self.getRawPredictionCol(), self.getLabelCol(), self._optional(self.weightCol)
        roc = self.getMetricName() == "areaUnderROC"
        return area_under(dataset, *columns, self.getNumBins(), roc=roc)


class MulticlassClassificationEvaluator(
    Evaluator, HasLabelCol, HasPredictionCol, HasWeightCol, HasProbabilityCol, BuiltIn
):
    """Scores predicted classes."""

    metricName = _metric(
        *("f1", "accuracy", "weightedPrecision", "weightedRecall", "weightedTruePositiveRate"),
        *("weightedFalsePositiveRate", "weightedFMeasure", "truePositiveRateByLabel"),
        *("falsePositiveRateByLabel", "precisionByLabel", "recallByLabel", "fMeasureByLabel"),
        *("logLoss", "hammingLoss"),
    )
    metricLabel = param(FLOAT, "the class that a metric by label is for.", 0.0, at_least(0))
    beta = param(FLOAT, "the weight of recall in an F-measure (> 0).", 1.0, above(0))
    eps = param(
        FLOAT, "how near to 0 and 1 logLoss lets a probability be.", 1e-15, between(0, 0.5, "()")
    )

    def _evaluate(self, dataset: DataFrame) -> float:
        require_type(dataset, self.getPredictionCol(), DoubleType())
        name, label, weight = (
            self.getMetricName(),
            self.getLabelCol(),
            self._optional(self.weightCol),
        )
        if name == "logLoss":
            return log_loss(dataset, self.getProbabilityCol(), label, weight, self.getEps())
        metrics = MulticlassMetrics(dataset, self.getPredictionCol(), label, weight)
        if name in ("accuracy", "hammingLoss"):
            return metrics.accuracy if name == "accuracy" else metrics.hamming_loss
        rates: dict[str, Callable[[Any], float]] = {
            "precision": metrics.precision,
            "recall": metrics.recall,
            "truepositiverate": metrics.recall,
            "falsepositiverate": metrics.false_positive_rate,
            "f1": metrics.f_measure,
            "fmeasure": lambda each: metrics.f_measure(each, self.getBeta()),
        }
        rate = rates[name.removeprefix("weighted").removesuffix("ByLabel").lower()]
        return rate(self.getMetricLabel()) if name.endswith("ByLabel") else metrics.weighted(rate)

    def isLargerBetter(self) -> bool:
        """False for the losses and the false positive rates."""
        return not any(word in self.getMetricName().lower() for word in ("loss", "false"))


class MultilabelClassificationEvaluator(Evaluator, HasLabelCol, HasPredictionCol, BuiltIn):
    """Scores predicted arrays of classes."""

    metricName = _metric(
        *("f1Measure", "subsetAccuracy", "accuracy", "hammingLoss", "precision", "recall"),
        *("precisionByLabel", "recallByLabel", "f1MeasureByLabel"),
        *("microPrecision", "microRecall", "microF1Measure"),
    )
    metricLabel = param(FLOAT, "the class that a metric by label is for.", 0.0, at_least(0))

    def _evaluate(self, dataset: DataFrame) -> float:
        columns = self.getPredictionCol(), self.getLabelCol()
        return multilabel_metric(dataset, *columns, self.getMetricName(), self.getMetricLabel())

    def isLargerBetter(self) -> bool:
        """False for the loss."""
        return self.getOrDefault(self.metricName) != "hammingLoss"


class RankingEvaluator(Evaluator, HasLabelCol, HasPredictionCol, BuiltIn):
    """Scores arrays of items, best first, against arrays of those that are relevant."""

    metricName = _metric(
        "meanAveragePrecision", "meanAveragePrecisionAtK", "precisionAtK", "ndcgAtK", "recallAtK"
    )
    k = param(INT, "how many items a metric at k looks at (> 0).", 10, above(0))

    def _evaluate(self, dataset: DataFrame) -> float:
        columns = self.getPredictionCol(), self.getLabelCol()
        return ranking_metric(dataset, *columns, self.getMetricName(), self.getK())


class ClusteringEvaluator(Evaluator, HasPredictionCol, HasFeaturesCol, HasWeightCol, BuiltIn):
    """Scores how well clusters are separated."""

    metricName = _metric("silhouette")
    distanceMeasure = param(
        STRING,
        "squaredEuclidean or cosine.",
        "squaredEuclidean",
        one_of("squaredEuclidean", "cosine", any_case=True),
    )

    def _evaluate(self, dataset: DataFrame) -> float:
        columns = self.getFeaturesCol(), self.getPredictionCol(), self._optional(self.weightCol)
        return silhouette(dataset, *columns, cosine=self.getDistanceMeasure().lower() == "cosine")
