"""The trees that predict classes."""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Array, Rows
from ..prediction import (
    OfScores,
    ProbabilisticClassificationModel,
    ProbabilisticClassifier,
    Scorer,
    softmax,
)
from ..util import HasTrainingSummary
from .fitting import fit_boosted, fit_forest
from .impurity import divisor
from .models import BoostedModel, DecisionTreeModel, TreeEnsembleModel, TreesModel
from .params import BoostedClassifierParams, ClassTreeParams, ForestParams
from .regressors import DecisionTreeRegressionModel
from .summaries import (
    BinaryRandomForestClassificationSummary,
    BinaryRandomForestClassificationTrainingSummary,
    RandomForestClassificationSummary,
    RandomForestClassificationTrainingSummary,
)

if TYPE_CHECKING:
    from ...sql import DataFrame
    from ..linalg import Vector


def _shares(votes: Array) -> Array:
    shares: Array = votes / divisor(votes.sum(axis=1, keepdims=True))
    return shares


def _against_and_for(margins: Scorer, matrix: Rows) -> Array:
    return np.outer(margins(matrix), [-1.0, 1.0])


class _VotingModel(TreesModel, ProbabilisticClassificationModel, ClassTreeParams):
    @property
    def numClasses(self) -> int:
        """How many values a label can have."""
        return int(self._forest.stats.shape[1])

    def _normalizer(self) -> OfScores:
        return _shares


class DecisionTreeClassificationModel(DecisionTreeModel, _VotingModel):
    """Scores each class by the weight of its training rows in a leaf."""

    def predict(self, value: Vector) -> float:
        """The heaviest class in one vector's leaf. As in Spark, `thresholds` do not change it."""
        return float(self._score(value)[0].argmax())

    def _scorer(self) -> Scorer:
        return self._sum_over_trees(self._forest.stats)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self._with_leaves(super()._transform(dataset))


class DecisionTreeClassifier(
    ProbabilisticClassifier[DecisionTreeClassificationModel], ClassTreeParams
):
    """Fits one tree, whose splits separate the classes."""

    def _fit(self, dataset: DataFrame) -> DecisionTreeClassificationModel:
        fitted = fit_forest(self, dataset, classify=True)
        return self._fitted(DecisionTreeClassificationModel(*fitted))


class RandomForestClassificationModel(
    TreeEnsembleModel,
    _VotingModel,
    ForestParams,
    HasTrainingSummary[RandomForestClassificationTrainingSummary],
):
    """Scores each class by the sum of the probabilities that the trees give it."""

    _tree_class = DecisionTreeClassificationModel

    def evaluate(self, dataset: DataFrame) -> RandomForestClassificationSummary:
        """How the model does on labelled rows."""
        if self.numClasses <= 2:
            return BinaryRandomForestClassificationSummary(self, dataset)
        return RandomForestClassificationSummary(self, dataset)

    @cached_property
    def _votes(self) -> Array:
        return _shares(self._forest.stats)

    def _scorer(self) -> Scorer:
        return self._sum_over_trees(self._votes)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self._with_leaves(super()._transform(dataset))


class RandomForestClassifier(
    ProbabilisticClassifier[RandomForestClassificationModel], ForestParams, ClassTreeParams
):
    """Fits trees to samples of the rows, with a sample of the features at each split."""

    def _fit(self, dataset: DataFrame) -> RandomForestClassificationModel:
        fitted = fit_forest(self, dataset, classify=True)
        model = self._fitted(RandomForestClassificationModel(*fitted))
        if model.numClasses <= 2:
            model._summary = BinaryRandomForestClassificationTrainingSummary(model, dataset, [0.0])
        else:
            model._summary = RandomForestClassificationTrainingSummary(model, dataset, [0.0])
        return model


class GBTClassificationModel(
    BoostedModel, ProbabilisticClassificationModel, BoostedClassifierParams
):
    """Scores class 1 by the weighted sum of its trees' predictions, and class 0 by its negative."""

    _tree_class = DecisionTreeRegressionModel

    @property
    def numClasses(self) -> int:
        """Always 2."""
        return 2

    def evaluateEachIteration(self, dataset: DataFrame) -> list[float]:
        """The mean loss of the first tree, of the first two, and so on."""
        return self._losses(dataset, "logistic")

    def _scorer(self) -> Scorer:
        return partial(_against_and_for, self._sum_over_trees(self._margins))

    def _normalizer(self) -> OfScores:
        return softmax

    def __repr__(self) -> str:
        # Spark has these spaces for this class alone.
        return super().__repr__().replace("uid=", "uid = ", 1)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self._with_leaves(super()._transform(dataset))


class GBTClassifier(ProbabilisticClassifier[GBTClassificationModel], BoostedClassifierParams):
    """Fits tree after tree to two classes, each to the errors of those before it."""

    def _fit(self, dataset: DataFrame) -> GBTClassificationModel:
        return self._fitted(GBTClassificationModel(*fit_boosted(self, dataset)))
