"""What all classifiers and regressors share: their output columns, and the checks of labels.

A model gives `numFeatures` and `_scorer()`, a function of a block of rows. A regressor's gives a
number for each row. A classifier's gives a row of raw scores, and the model also has `numClasses`
and, if it is probabilistic, `_normalizer()`. All these functions go to executors, so they should
hold arrays and not the model.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ..errors import IllegalArgumentException, InvalidRowError
from ..sql.types import DoubleType
from .arrays import Rows
from .attributes import Attribute, number_of_classes, size_metadata
from .base import PredictionModel, Predictor, Transformer
from .blocks import Block, block_column, training_blocks, with_column
from .columns import rows_of, scipy_sparse
from .linalg import DenseVector, SparseVector, Vector, VectorUDT
from .linalg.numbers import Floats
from .linalg.vectors import as_vector
from .param.params import Params
from .param.shared import HasProbabilityCol, HasRawPredictionCol, HasThresholds
from .schemas import column_named, field_of, require_new, require_vectors

if TYPE_CHECKING:
    from ..rdd import RDD
    from ..sql import Column, DataFrame

M = TypeVar("M", bound=Transformer)
Scorer = Callable[[Rows], Floats]
# The function from raw scores to probabilities, or to predictions.
OfScores = Callable[[Floats], Floats]
# Without metadata, a larger label is taken for a mistake, such as a column of prices or ids.
MOST_CLASSES = 100_000


def labelled_blocks(estimator: Params, dataset: DataFrame) -> RDD[Block]:
    """The training rows. It fails now, not after the fit, if an output column's name is taken."""
    features, label, weight, *outputs = (
        estimator._optional(estimator.getParam(name)) if estimator.hasParam(name) else None
        for name in (
            *("featuresCol", "labelCol", "weightCol"),
            *("predictionCol", "rawPredictionCol", "probabilityCol"),
        )
    )
    if not features or not label:
        raise IllegalArgumentException(f"{estimator.uid} needs a featuresCol and a labelCol.")
    require_new(dataset, *outputs)
    return training_blocks(dataset, features, label, weight)


def declared_classes(dataset: DataFrame, label: str) -> int | None:
    """How many classes the label column's metadata says it has."""
    return number_of_classes(field_of(dataset, label))


def class_indices(labels: Floats, column: str, classes: int | None = None) -> Any:
    """The labels as integers. Each must be a whole number from 0, and below `classes`."""
    limit = classes or MOST_CLASSES
    wrong = (labels < 0) | (labels >= limit) | (labels != np.floor(labels))
    if wrong.any():
        raise InvalidRowError(
            f"The column `{column}` has {labels[wrong.argmax()]}, and labels are integers in [0, "
            f"{limit}). StringIndexer turns other values into such labels."
        )
    return labels.astype(np.intp)


def one_row(value: Any, size: int) -> Rows:
    """A vector as a block of one row."""
    vector = as_vector(value)
    if len(vector) != size:
        raise IllegalArgumentException(
            f"The model was fitted to vectors of size {size}, but this one has size {len(vector)}."
        )
    if isinstance(vector, SparseVector):
        parts = vector.values, vector.indices, [0, len(vector.values)]
        return scipy_sparse().csr_array(parts, (1, size))
    return vector.toArray()[None, :]


def softmax(scores: Floats) -> Floats:
    """Probabilities in proportion to the exponential of each score. An infinite one takes all."""
    best = scores.max(axis=1, keepdims=True)
    shares = np.exp(np.subtract(scores, best, out=np.zeros_like(scores), where=scores != best))
    return shares / shares.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


def _best_class(scores: Floats) -> Floats:
    return scores.argmax(axis=1).astype(np.float64)  # type: ignore[no-any-return]


def _best_by_thresholds(normalize: OfScores, thresholds: Floats, scores: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = normalize(scores) / thresholds
    return _best_class(np.where(np.isnan(ratios), -np.inf, ratios))


def _of_vectors(function: Scorer, name: str, size: int | None, column: Any) -> Floats:
    return function(rows_of(column, name, size))


class ScoringModel(PredictionModel[Vector]):
    """A model whose `_scorer` is applied to one vector or to a column."""

    @abstractmethod
    def _scorer(self) -> Scorer: ...

    def _score(self, value: Any) -> Floats:
        """The scorer's result for a block of one vector."""
        return self._scorer()(one_row(value, self.numFeatures))

    def _column_scorer(self, dataset: DataFrame, scorer: Scorer) -> Callable[[Any], Floats]:
        """`scorer` as a function of the features column, for `with_column`."""
        require_vectors(dataset, self.getFeaturesCol(), arrays=True)
        return partial(_of_vectors, scorer, self.getFeaturesCol(), self.numFeatures)


class Regressor(Predictor[M]):
    """An estimator of numbers."""


class RegressionModel(ScoringModel):
    """A model that predicts a number."""

    def predict(self, value: Vector) -> float:
        """The prediction for one vector."""
        return float(self._score(value)[0])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        score = self._column_scorer(dataset, self._scorer())
        if not (name := self.getPredictionCol()):
            return dataset
        inputs, metadata = [self.getFeaturesCol()], Attribute().metadata()
        return with_column(dataset, name, DoubleType(), score, inputs, metadata, nullable=False)


class Classifier(Predictor[M], HasRawPredictionCol):
    """An estimator of classes, which are numbered from 0."""


class ClassificationModel(ScoringModel, HasRawPredictionCol):
    """A model that gives each class a raw score, and predicts the class with the highest."""

    @property
    @abstractmethod
    def numClasses(self) -> int:
        """How many values a label can have."""

    def predict(self, value: Vector) -> float:
        """The class of one vector."""
        self._check_params()
        return float(self._decider()(self._score(value))[0])

    def predictRaw(self, value: Vector) -> DenseVector:
        """Each class's raw score for one vector."""
        return DenseVector(self._score(value)[0])

    def _decider(self) -> OfScores:
        """From raw scores to predictions."""
        return _best_class

    def _derived_vectors(self) -> dict[str, OfScores]:
        """The columns between the raw scores and the prediction, by name."""
        return {}

    def _transform(self, dataset: DataFrame) -> DataFrame:
        score = self._column_scorer(dataset, self._scorer())
        features, classes = self.getFeaturesCol(), self.numClasses
        sized = size_metadata(classes)
        raw: Column | str = self.getRawPredictionCol()
        if self.getRawPredictionCol():
            dataset = with_column(
                dataset, self.getRawPredictionCol(), VectorUDT(), score, [features], sized
            )
        else:
            raw = block_column(score, VectorUDT(), column_named(dataset, features))
        for name, function in self._derived_vectors().items():
            if name:
                derive = partial(_of_vectors, function, name, None)
                dataset = with_column(dataset, name, VectorUDT(), derive, [raw], sized)
        if not (name := self.getPredictionCol()):
            return dataset
        decide = partial(_of_vectors, self._decider(), name, None)
        metadata = Attribute("nominal", count=classes).metadata()
        return with_column(dataset, name, DoubleType(), decide, [raw], metadata, nullable=False)


class _ProbabilisticParams(HasProbabilityCol, HasThresholds):
    def _class_thresholds(self, classes: int) -> list[float] | None:
        """`thresholds` if they are set, which must be one for each class."""
        thresholds = self._optional(self.thresholds)
        if thresholds is not None and len(thresholds) != classes:
            raise IllegalArgumentException(
                f"{self.uid} has {len(thresholds)} thresholds for {classes} classes."
            )
        return thresholds


class ProbabilisticClassifier(Classifier[M], _ProbabilisticParams):
    """An estimator of each class's probability."""

    def _fitted(self, model: M) -> M:
        if isinstance(model, ClassificationModel):
            self._class_thresholds(model.numClasses)
        return super()._fitted(model)


class ProbabilisticClassificationModel(ClassificationModel, _ProbabilisticParams):
    """A model whose raw scores also give probabilities, which `thresholds` can weigh."""

    @abstractmethod
    def _normalizer(self) -> OfScores:
        """From raw scores to probabilities."""

    def predictProbability(self, value: Vector) -> DenseVector:
        """Each class's probability for one vector."""
        return DenseVector(self._normalizer()(self._score(value))[0])

    def _decider(self) -> OfScores:
        if (thresholds := self._class_thresholds(self.numClasses)) is None:
            return super()._decider()
        return partial(_best_by_thresholds, self._normalizer(), np.array(thresholds))

    def _derived_vectors(self) -> dict[str, OfScores]:
        return {self.getProbabilityCol(): self._normalizer()}
