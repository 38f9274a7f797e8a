"""A linear support vector classifier."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import IllegalArgumentException
from ..builtin import BuiltIn
from ..columns import compressed_vector
from ..linalg import Vector
from ..param.declare import FLOAT, param
from ..param.shared import HasThreshold
from ..prediction import ClassificationModel, Classifier, OfScores, Scorer
from ..util import HasTrainingSummary
from . import losses
from .class_summaries import LinearSVCSummary, LinearSVCTrainingSummary
from .coefficients import above, opposed_margins
from .minimize import Owlqn
from .training import LinearParams, training_set

if TYPE_CHECKING:
    from ...sql import DataFrame


class _LinearSVCParams(LinearParams, HasThreshold, BuiltIn):
    threshold = param(FLOAT, "the raw score above which class 1 is predicted.", 0.0)


class LinearSVC(Classifier["LinearSVCModel"], _LinearSVCParams):
    """Separates two classes by the hinge loss, with an L2 penalty."""

    def _fit(self, dataset: DataFrame) -> LinearSVCModel:
        intercept = self.getFitIntercept()
        with training_set(self, dataset, classify=True) as rows:
            if (classes := len(rows.survey.classes)) != 2:
                raise IllegalArgumentException(
                    f"The column `{self.getLabelCol()}` has {classes} classes, and LinearSVC "
                    "separates two. See OneVsRest."
                )
            _, l2 = self._penalties(self.getRegParam(), 0.0, rows.units)
            start = np.zeros(rows.size + intercept)
            # There is no L1 penalty, but the hinge has corners too.
            search = Owlqn(rows.objective(losses.hinge, 1, intercept, l2), np.zeros_like(start))
            x, history = search.minimize(start, self.getMaxIter(), self.getTol())
            [coefficients], [offset] = rows.model(x[:, None], intercept)
        model = self._fitted(LinearSVCModel(compressed_vector(coefficients), float(offset)))
        model._summary = LinearSVCTrainingSummary(model, dataset, history)
        return model


class LinearSVCModel(
    ClassificationModel, _LinearSVCParams, HasTrainingSummary[LinearSVCTrainingSummary]
):
    """Predicts class 1 where `coefficients.dot(features) + intercept` is above `threshold`."""

    def __init__(self, coefficients: Vector, intercept: float) -> None:
        super().__init__()
        self.coefficients, self.intercept = coefficients, intercept

    def _data(self) -> dict[str, Any]:
        return {"coefficients": self.coefficients, "intercept": self.intercept}

    @property
    def numClasses(self) -> int:
        """Always 2."""
        return 2

    @property
    def numFeatures(self) -> int:
        """The size of the vectors that it was fitted to."""
        return len(self.coefficients)

    def summary(self) -> LinearSVCTrainingSummary:  # type: ignore[override]
        """How the model did on its training data. As in PySpark, it is a method here."""
        return super().summary

    def evaluate(self, dataset: DataFrame) -> LinearSVCSummary:
        """How the model does on labelled rows."""
        return LinearSVCSummary(self, dataset)

    def _scorer(self) -> Scorer:
        return partial(opposed_margins, self.coefficients.toArray(), self.intercept)

    def _decider(self) -> OfScores:
        return partial(above, self.getThreshold())

    def __repr__(self) -> str:
        return f"LinearSVCModel: uid={self.uid}, numClasses=2, numFeatures={self.numFeatures}"
