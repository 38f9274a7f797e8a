"""Stages that run one after another."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from ..errors import PySparkTypeError
from ..sql import DataFrame
from .base import Estimator, Model, Transformer
from .builtin import BuiltIn
from .param.declare import ANY, param
from .param.params import ParamMap

__all__ = ["Estimator", "Model", "Pipeline", "PipelineModel", "Transformer"]


class PipelineModel(Model, BuiltIn):
    """Transformers, each of which is given the output of the one before."""

    def __init__(self, stages: Sequence[Transformer]) -> None:
        super().__init__()
        self.stages = stages

    def _transform(self, dataset: DataFrame) -> DataFrame:
        for stage in self.stages:
            dataset = stage.transform(dataset)
        return dataset

    def copy(self, extra: ParamMap | None = None) -> Self:
        """A copy whose stages are copies, each with its own values of `extra`."""
        twin = super().copy(extra)
        twin.stages = [stage.copy(extra) for stage in self.stages]
        return twin

    def _data(self) -> Mapping[str, Any]:
        return {"stages": self.stages}


class Pipeline(Estimator[PipelineModel], BuiltIn):
    """Fits each of its estimators to the output of the stages before it."""

    stages = param(ANY, "a list of pipeline stages")

    def _fit(self, dataset: DataFrame) -> PipelineModel:
        stages = self.getStages()
        for stage in stages:
            if not isinstance(stage, Estimator | Transformer):
                raise PySparkTypeError(f"Cannot recognize a pipeline stage of type {type(stage)}.")
        fitted: list[Transformer] = []
        applied = 0
        for stage in stages:
            if isinstance(stage, Estimator):
                # Stages are applied only when an estimator needs their output.
                dataset = PipelineModel(fitted[applied:]).transform(dataset)
                applied = len(fitted)
                stage = stage.fit(dataset)
            fitted.append(stage)
        return PipelineModel(fitted)

    def copy(self, extra: ParamMap | None = None) -> Self:
        """A copy whose stages are copies, each with its own values of `extra`."""
        twin = super().copy(extra)
        if twin.isSet(twin.stages):
            twin._set(stages=[stage.copy(extra) for stage in twin.getStages()])
        return twin
