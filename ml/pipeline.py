"""Stages that run one after another."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from ..errors import PySparkTypeError
from ..sql import DataFrame
from .base import Estimator, Model, Transformer
from .builtin import BuiltIn
from .param.declare import ANY, param
from .param.params import Param, ParamMap, Params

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


def _is_plain(stage: object) -> bool:
    """Whether a stage is known to change with its own Params alone."""
    return (
        isinstance(stage, BuiltIn)
        and type(stage).__module__.startswith(f"{__package__}.")
        and not isinstance(stage, Pipeline | PipelineModel)
        and not any(
            isinstance(each, Params) for each in [*vars(stage).values(), *stage._paramMap.values()]
        )
    )


class Pipeline(Estimator[PipelineModel], BuiltIn):
    """Fits each of its estimators to the output of the stages before it."""

    stages = param(ANY, "the estimators and transformers, in order.")

    def _fit(self, dataset: DataFrame) -> PipelineModel:
        stages = self.getStages()
        for stage in stages:
            if not isinstance(stage, Estimator | Transformer):
                raise PySparkTypeError(
                    "Each stage must be an Estimator or a Transformer, and one is a "
                    f"{type(stage).__name__}."
                )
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

    def fitMultiple(
        self, dataset: DataFrame, paramMaps: Sequence[ParamMap]
    ) -> Iterator[tuple[int, PipelineModel]]:
        """As for any estimator, but the first stages are fitted once if no map changes them."""
        tuned = {key.parent for each in paramMaps for key in each if isinstance(key, Param)}
        if type(self) is not Pipeline or self.uid in tuned:
            return super().fitMultiple(dataset, paramMaps)
        stages = self.getStages()
        same = list(itertools.takewhile(lambda s: _is_plain(s) and s.uid not in tuned, stages))
        fitted = Pipeline(stages=same).fit(dataset).stages
        rest = Pipeline(stages=[*fitted, *stages[len(same) :]])
        return Estimator.fitMultiple(rest, dataset, paramMaps)

    def copy(self, extra: ParamMap | None = None) -> Self:
        """A copy whose stages are copies, each with its own values of `extra`."""
        twin = super().copy(extra)
        if twin.isSet(twin.stages):
            twin._set(stages=[stage.copy(extra) for stage in twin.getStages()])
        return twin
