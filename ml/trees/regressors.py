"""The trees that predict numbers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...errors import IllegalArgumentException
from ..attributes import Attribute
from ..param.shared import HasVarianceCol
from ..prediction import RegressionModel, Regressor, Scorer
from .fitting import fit_boosted, fit_forest
from .models import BoostedModel, DecisionTreeModel, TreeEnsembleModel
from .params import BoostedRegressorParams, ForestParams, VarianceTreeParams

if TYPE_CHECKING:
    from ...sql import DataFrame


class DecisionTreeRegressionModel(
    DecisionTreeModel, RegressionModel, VarianceTreeParams, HasVarianceCol
):
    """Predicts the mean label of the training rows in a leaf."""

    def _scorer(self) -> Scorer:
        return self._sum_over_trees(self._forest.prediction)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        dataset = super()._transform(dataset)
        if name := self._optional(self.varianceCol):
            dataset = self._with_numbers(dataset, name, self._forest.impurity, Attribute())
        return self._with_leaves(dataset)


class DecisionTreeRegressor(
    Regressor[DecisionTreeRegressionModel], VarianceTreeParams, HasVarianceCol
):
    """Fits one tree, whose splits lower the variance of the labels."""

    def _fit(self, dataset: DataFrame) -> DecisionTreeRegressionModel:
        return self._fitted(DecisionTreeRegressionModel(*fit_forest(self, dataset, classify=False)))


class RandomForestRegressionModel(
    TreeEnsembleModel, RegressionModel, ForestParams, VarianceTreeParams
):
    """Predicts the mean of its trees' predictions."""

    _tree_class = DecisionTreeRegressionModel

    def _scorer(self) -> Scorer:
        return self._sum_over_trees(self._forest.prediction, self.getNumTrees)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self._with_leaves(super()._transform(dataset))


class RandomForestRegressor(
    Regressor[RandomForestRegressionModel], ForestParams, VarianceTreeParams
):
    """Fits trees to samples of the rows, with a sample of the features at each split."""

    def _fit(self, dataset: DataFrame) -> RandomForestRegressionModel:
        return self._fitted(RandomForestRegressionModel(*fit_forest(self, dataset, classify=False)))


class GBTRegressionModel(BoostedModel, RegressionModel, BoostedRegressorParams):
    """Predicts the weighted sum of its trees' predictions."""

    _tree_class = DecisionTreeRegressionModel

    def evaluateEachIteration(self, dataset: DataFrame, loss: str) -> list[float]:
        """The mean "squared" or "absolute" loss of the first tree, of the first two, and so on."""
        if loss.lower() not in ("squared", "absolute"):
            raise IllegalArgumentException(f"The loss must be squared or absolute, not {loss!r}.")
        return self._losses(dataset, loss.lower())

    def _scorer(self) -> Scorer:
        return self._sum_over_trees(self._margins)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self._with_leaves(super()._transform(dataset))


class GBTRegressor(Regressor[GBTRegressionModel], BoostedRegressorParams):
    """Fits tree after tree, each to the errors of those before it."""

    def _fit(self, dataset: DataFrame) -> GBTRegressionModel:
        return self._fitted(GBTRegressionModel(*fit_boosted(self, dataset)))
