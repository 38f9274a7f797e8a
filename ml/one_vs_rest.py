"""Many classes from a classifier of two."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..errors import IllegalArgumentException
from ..util import inheritable_thread_target
from .arrays import Rows
from .attributes import Attribute
from .blocks import Block
from .builtin import BuiltIn
from .linalg.numbers import Floats
from .param.declare import ANY, param
from .param.params import ParamMap
from .param.shared import HasParallelism, HasWeightCol
from .prediction import (
    ClassificationModel,
    Classifier,
    Scorer,
    class_indices,
    declared_classes,
    labelled_blocks,
)
from .schemas import column_named, no_rows

if TYPE_CHECKING:
    from ..sql import DataFrame


class _OneVsRestParams(HasWeightCol, BuiltIn):
    classifier = param(ANY, "the classifier of two classes.")


def _largest_label(label: str, classes: int | None, block: Block) -> int:
    return int(class_indices(block.y, label, classes).max())


class OneVsRest(Classifier["OneVsRestModel"], _OneVsRestParams, HasParallelism):
    """Fits `classifier` to tell each class from all the others."""

    def copy(self, extra: ParamMap | None = None) -> Self:
        """A copy. `extra` may have values for the classifier too."""
        twin = super().copy(extra)
        if twin.isSet(twin.classifier):
            twin.setClassifier(twin.getClassifier().copy(extra))
        return twin

    def _fit(self, dataset: DataFrame) -> OneVsRestModel:
        classifier, weight = self._optional(self.classifier), self._optional(self.weightCol)
        if not isinstance(classifier, Classifier):
            raise IllegalArgumentException(
                f"The classifier of {self.uid} must be one of pyspark.ml's, not {classifier!r}."
            )
        label, features = self.getLabelCol(), self.getFeaturesCol()
        largest = partial(_largest_label, label, declared_classes(dataset, label))
        labels = labelled_blocks(self, dataset).map(largest)
        columns = {"featuresCol": features, "predictionCol": self.getPredictionCol()}
        if weight:
            columns["weightCol"] = weight
        names = dict.fromkeys(filter(None, (label, features, weight)))
        rows = dataset.select([column_named(dataset, name).alias(name) for name in names])

        def fit(index: int) -> Any:
            name = f"mc2b${index}"
            is_own = (column_named(rows, label) == index).cast("double")
            two = rows.select("*", is_own.alias(name, metadata=Attribute("binary").metadata()))
            return classifier.copy().setParams(labelCol=name, **columns).fit(two)

        if not (classes := labels.fold(-1, max) + 1):
            raise no_rows(label)
        with ExitStack() as stack:
            if not dataset.is_cached:
                stack.callback(rows.persist().unpersist)
            pool = stack.enter_context(ThreadPoolExecutor(self.getParallelism()))
            models = list(pool.map(inheritable_thread_target(fit), range(classes)))
        return self._fitted(OneVsRestModel(models))


def _own_scores(scorers: Sequence[Scorer], rows: Rows) -> Floats:
    return np.column_stack([scorer(rows)[:, 1] for scorer in scorers])


class OneVsRestModel(ClassificationModel, _OneVsRestParams):
    """Predicts the class whose own model, among `models`, gives the highest raw score."""

    def __init__(self, models: Sequence[ClassificationModel]) -> None:
        super().__init__()
        self.models = list(models)

    def _data(self) -> dict[str, Any]:
        return {"models": self.models}

    @property
    def numClasses(self) -> int:
        """How many values a label can have."""
        return len(self.models)

    @property
    def numFeatures(self) -> int:
        """The size of the vectors that it was fitted to."""
        return self.models[0].numFeatures

    def _scorer(self) -> Scorer:
        return partial(_own_scores, [model._scorer() for model in self.models])
