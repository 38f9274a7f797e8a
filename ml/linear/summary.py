"""What the summaries of supervised models share. Nothing is computed until it is asked for."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..prediction import ScoringModel
from ..schemas import find_field, require_numbers

if TYPE_CHECKING:
    from ...sql import DataFrame


class Summary:
    """How a model does on some labelled rows."""

    def __init__(self, model: ScoringModel, dataset: DataFrame) -> None:
        # A copy, so that later calls of the model's setters change nothing here.
        self._model, self._dataset = model.copy(), dataset
        self.labelCol: str = model.getLabelCol()
        self.featuresCol: str = model.getFeaturesCol()
        self.predictionCol = self._output("prediction")
        require_numbers(dataset, self.labelCol)

    def _output(self, kind: str) -> str:
        """The name of a column that the metrics need, which gets one if it was switched off."""
        name: str = self._model.getOrDefault(f"{kind}Col") or f"{kind}_{self._model.uid}"
        self._model._set(**{f"{kind}Col": name})
        return name

    @cached_property
    def predictions(self) -> DataFrame:
        """The rows, as the model transforms them."""
        return self._model.transform(self._dataset)

    @property
    def _weight(self) -> str | None:
        """The model's weight column, if these rows have it."""
        name: str | None = self._model._optional(self._model.weightCol)
        return name if name and find_field(self._dataset, name) else None


class TrainingSummary(Summary):
    """A summary of the training rows. `objectiveHistory` starts before the first iteration."""

    def __init__(self, model: ScoringModel, dataset: DataFrame, history: Sequence[float]) -> None:
        super().__init__(model, dataset)
        self.objectiveHistory = [float(value) for value in history]
        self.totalIterations = len(history) - 1
