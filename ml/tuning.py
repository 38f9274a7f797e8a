"""Choosing the values of Params by how well they do on rows that were held out."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import numpy as np

from ..errors import PySparkTypeError, PySparkValueError
from ..sql import DataFrame
from ..sql import functions as F
from ..sql.types import IntegralType
from ..util import inheritable_thread_target
from .base import Estimator, Model, Transformer
from .builtin import BuiltIn, ModelWriter
from .param.declare import ANY, FLOAT, INT, STRING, Check, at_least, between, param
from .param.params import Param, ParamMap
from .param.shared import HasCollectSubModels, HasParallelism, HasSeed
from .persistence.protocol import MLWriter
from .schemas import column_named, field_of, wrong_type

__all__ = [
    "CrossValidator",
    "CrossValidatorModel",
    "ParamGridBuilder",
    "TrainValidationSplit",
    "TrainValidationSplitModel",
]


class ParamGridBuilder:
    """Builds every combination of some Params' values."""

    def __init__(self) -> None:
        self._grid: dict[Param[Any], list[Any]] = {}

    def addGrid(self, param: Param[Any], values: Iterable[Any]) -> Self:
        """Try each of these values."""
        if not isinstance(param, Param):
            raise PySparkTypeError(f"addGrid takes a Param, such as lr.regParam, not {param!r}.")
        self._grid[param] = list(values)
        return self

    def baseOn(self, *args: Any) -> Self:
        """Fix some values, given as a param map or as pairs."""
        for key, value in args[0].items() if isinstance(args[0], Mapping) else args:
            self.addGrid(key, [value])
        return self

    def build(self) -> list[dict[Param[Any], Any]]:
        """A param map for each combination. The Param that was added last changes fastest."""
        return [
            {key: key.typeConverter(value) for key, value in zip(self._grid, values, strict=True)}
            for values in itertools.product(*self._grid.values())
        ]


class _TuningParams(HasSeed, BuiltIn):
    estimator = param(ANY, "the estimator to tune.")
    estimatorParamMaps = param(ANY, "the param maps to try.", check=Check("one or more", len))  # type: ignore[arg-type]
    evaluator = param(ANY, "what scores each model on the rows that were held out.")

    def copy(self, extra: ParamMap | None = None) -> Self:
        """A copy whose estimator and evaluator are copies, each with its own values of `extra`."""
        twin = super().copy(extra)
        for name in filter(twin.isSet, ("estimator", "evaluator")):
            twin._set(**{name: twin.getOrDefault(name).copy(extra)})
        return twin


class _Tuner(HasParallelism, HasCollectSubModels, _TuningParams):
    @contextlib.contextmanager
    def _marked(self, dataset: DataFrame, mark: Any) -> Iterator[DataFrame]:
        """The rows with a column that splits them. Cached, so that all fits see the same split."""
        marked = dataset.select("*", mark.alias(self.uid)).cache()
        try:
            yield marked
        finally:
            marked.unpersist()

    def _trials(self, marked: DataFrame, is_held_out: Any) -> tuple[list[float], list[Any]]:
        """The metric of each param map on one split, and the models if they are to be kept."""
        training, held_out = (
            marked.where(condition).drop(self.uid) for condition in (~is_held_out, is_held_out)
        )
        maps, evaluator = self.getEstimatorParamMaps(), self.getEvaluator()
        fits = self.getEstimator().fitMultiple(training, maps)
        metrics, models = [0.0] * len(maps), [None] * len(maps)

        def try_next(_: object) -> None:
            number, model = next(fits)
            metrics[number] = evaluator.evaluate(model.transform(held_out, maps[number]))
            if self.getCollectSubModels():
                models[number] = model

        if self.getParallelism() == 1:  # On this thread, where Ctrl-C cancels the running job.
            for each in maps:
                try_next(each)
        else:
            with ThreadPoolExecutor(self.getParallelism()) as threads:
                list(threads.map(inheritable_thread_target(try_next), maps))
        return metrics, models

    def _best(self, dataset: DataFrame, metrics: Sequence[float]) -> Transformer:
        choose = np.argmax if self.getEvaluator().isLargerBetter() else np.argmin
        best: Transformer = self.getEstimator().fit(
            dataset, self.getEstimatorParamMaps()[choose(metrics)]
        )
        return best


class _TunedWriter(ModelWriter):
    def _data(self) -> Mapping[str, Any]:
        data = dict(super()._data())
        asked = self.optionMap.get("persistsubmodels", "").lower()
        if asked not in ("", "true", "false"):
            raise PySparkValueError(f"persistSubModels must be true or false, not {asked}.")
        if asked == "true" and data["subModels"] is None:
            raise PySparkValueError("persistSubModels needs a model fitted with collectSubModels.")
        return data | {"subModels": None} if asked == "false" else data


def _copies(models: Any) -> Any:
    return [_copies(each) for each in models] if isinstance(models, list) else models.copy()


class _Tuned(Model, _TuningParams):
    def __init__(self, bestModel: Transformer, subModels: list[Any] | None) -> None:
        super().__init__()
        self.bestModel, self.subModels = bestModel, subModels

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return self.bestModel.transform(dataset)

    def copy(self, extra: ParamMap | None = None) -> Self:
        """A copy whose best model is a copy, with its own values of `extra`."""
        twin = super().copy(extra)
        vars(twin).update({k: v.copy() for k, v in self._data().items() if isinstance(v, list)})
        twin.bestModel = self.bestModel.copy(extra)
        twin.subModels = self.subModels and _copies(self.subModels)
        return twin

    def write(self) -> MLWriter:
        """A writer. The option `persistSubModels` says whether those are saved too."""
        return _TunedWriter(self)

    def _data(self) -> Mapping[str, Any]:
        return {"bestModel": self.bestModel, "subModels": self.subModels}


class _FoldParams(_TuningParams):
    numFolds = param(INT, "the number of folds (>= 2).", 3, at_least(2))
    foldCol = param(STRING, "the column of rows' folds, from 0. Without one, they are random.", "")


class CrossValidatorModel(_Tuned, _FoldParams):
    """The best model, with each param map's mean metric and its standard deviation."""

    def __init__(
        self,
        bestModel: Transformer,
        avgMetrics: list[float] | None = None,
        subModels: list[list[Transformer]] | None = None,
        stdMetrics: list[float] | None = None,
    ) -> None:
        super().__init__(bestModel, subModels)
        self.avgMetrics, self.stdMetrics = avgMetrics or [], stdMetrics or []

    def _data(self) -> Mapping[str, Any]:
        return {**super()._data(), "avgMetrics": self.avgMetrics, "stdMetrics": self.stdMetrics}


class CrossValidator(Estimator[CrossValidatorModel], _Tuner, _FoldParams):
    """Holds out each fold in turn, and fits the param map with the best mean to all the rows."""

    def _fit(self, dataset: DataFrame) -> CrossValidatorModel:
        count, name, mark = self.getNumFolds(), self.getFoldCol(), F.col(self.uid)
        if name and not isinstance(kind := field_of(dataset, name).dataType, IntegralType):
            raise wrong_type(name, "an integer", kind)
        source = column_named(dataset, name) if name else F.rand(self.getSeed())
        with self._marked(dataset, source) as marked:
            if name:
                self._check_folds(marked)
                folds = [mark == n for n in range(count)]
            else:
                width = 1 / count
                folds = [(mark >= n * width) & (mark < (n + 1) * width) for n in range(count)]
            metrics, models = zip(*(self._trials(marked, fold) for fold in folds), strict=True)
        means, deviations = list(np.mean(metrics, axis=0)), list(np.std(metrics, axis=0))
        kept = list(models) if self.getCollectSubModels() else None
        model = CrossValidatorModel(self._best(dataset, means), means, kept, deviations)
        return self._copyValues(model)

    def _check_folds(self, marked: DataFrame) -> None:
        name, folds = self.getFoldCol(), range(self.getNumFolds())
        found = {row[0] for row in marked.select(self.uid).distinct().take(len(folds) + 1)}
        if wrong := found.difference(folds):
            raise PySparkValueError(
                f"The column `{name}` has {wrong.pop()}, and folds are in the range [0, "
                f"{len(folds)})."
            )
        if empty := set(folds) - found:
            raise PySparkValueError(f"The fold {min(empty)} is empty: no row has it in `{name}`.")


class _SplitParams(_TuningParams):
    trainRatio = param(FLOAT, "the share of the rows to train on.", 0.75, between(0, 1))


class TrainValidationSplitModel(_Tuned, _SplitParams):
    """The best model, with each param map's metric."""

    def __init__(
        self,
        bestModel: Transformer,
        validationMetrics: list[float] | None = None,
        subModels: list[Transformer] | None = None,
    ) -> None:
        super().__init__(bestModel, subModels)
        self.validationMetrics = validationMetrics or []

    def _data(self) -> Mapping[str, Any]:
        return {**super()._data(), "validationMetrics": self.validationMetrics}


class TrainValidationSplit(Estimator[TrainValidationSplitModel], _Tuner, _SplitParams):
    """Holds out one random part, and fits the param map that does best on it to all the rows."""

    def _fit(self, dataset: DataFrame) -> TrainValidationSplitModel:
        with self._marked(dataset, F.rand(self.getSeed())) as marked:
            metrics, models = self._trials(marked, F.col(self.uid) >= self.getTrainRatio())
        kept = models if self.getCollectSubModels() else None
        model = TrainValidationSplitModel(self._best(dataset, metrics), metrics, kept)
        return self._copyValues(model)
