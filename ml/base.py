"""The kinds of stage. Ours also derive from `builtin.BuiltIn`; users' need only these."""

from __future__ import annotations

import contextlib
import itertools
import threading
from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

from ..errors import ConditionError, PySparkTypeError, PythonException
from .param.params import ParamMap, Params
from .param.shared import HasFeaturesCol, HasInputCol, HasLabelCol, HasOutputCol, HasPredictionCol

if TYPE_CHECKING:
    from ..sql import DataFrame
    from ..sql.types import DataType, StructType

M = TypeVar("M", bound="Transformer")
T = TypeVar("T")
P = TypeVar("P", bound=Params)


def ready(stage: P, params: ParamMap | None) -> P:
    """The stage, or a copy with other values, once its values are checked."""
    if params is not None and not isinstance(params, Mapping):
        raise PySparkTypeError(
            f"`params` takes a dict of Params and values, not a {type(params).__name__}."
        )
    stage = stage.copy(params) if params else stage
    stage._check_params()
    return stage


@contextlib.contextmanager
def data_errors() -> Iterator[None]:
    """What a task finds wrong with the data is raised as itself, not as a failed job."""
    try:
        yield
    except PythonException as error:
        if isinstance(error.__cause__, ConditionError):
            raise error.__cause__ from None
        raise


class Transformer(Params, metaclass=ABCMeta):
    """Turns one DataFrame into another. A subclass writes `_transform`."""

    @abstractmethod
    def _transform(self, dataset: DataFrame) -> DataFrame: ...

    def transform(self, dataset: DataFrame, params: ParamMap | None = None) -> DataFrame:
        """The transformed rows. `params` override this stage's values for this call."""
        return ready(self, params)._transform(dataset)


class Model(Transformer, metaclass=ABCMeta):
    """A transformer that an estimator has fitted."""


class _Fits(Generic[M]):
    """Each `next` fits one model, outside the lock, so that threads can share the work."""

    def __init__(self, fit: Callable[[int], M], count: int) -> None:
        self._fit, self._count = fit, count
        self._numbers, self._lock = itertools.count(), threading.Lock()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[int, M]:
        with self._lock:
            number = next(self._numbers)
        if number >= self._count:
            raise StopIteration
        return number, self._fit(number)


class Estimator(Params, Generic[M], metaclass=ABCMeta):
    """Fits a model to a DataFrame. A subclass writes `_fit`."""

    @abstractmethod
    def _fit(self, dataset: DataFrame) -> M: ...

    @overload
    def fit(self, dataset: DataFrame, params: ParamMap | None = None) -> M: ...
    @overload
    def fit(self, dataset: DataFrame, params: Sequence[ParamMap]) -> list[M]: ...
    def fit(self, dataset: DataFrame, params: Any = None) -> M | list[M]:
        """A model, or one for each of a list of param maps, which override this stage's values."""
        if not isinstance(params, list | tuple):
            with data_errors():
                return ready(self, params)._fit(dataset)
        models = dict(self.fitMultiple(dataset, params))
        return [models[number] for number in range(len(params))]

    def fitMultiple(
        self, dataset: DataFrame, paramMaps: Sequence[ParamMap]
    ) -> Iterator[tuple[int, M]]:
        """Pairs of a param map's position and its model. Threads can share the iterator."""
        frozen = self.copy()
        return _Fits(lambda number: frozen.fit(dataset, paramMaps[number]), len(paramMaps))

    def _fitted(self, model: M) -> M:
        """Give a new model this estimator's uid and values."""
        return self._copyValues(model._resetUid(self.uid))


class UnaryTransformer(HasInputCol, HasOutputCol, Transformer):
    """Adds a column that is a Python function of another."""

    @abstractmethod
    def createTransformFunc(self) -> Callable[..., Any]:
        """The function of one value."""

    @abstractmethod
    def outputDataType(self) -> DataType:
        """The type of its results."""

    @abstractmethod
    def validateInputType(self, inputType: DataType) -> None:
        """Raise unless the function takes this type."""

    def transformSchema(self, schema: StructType) -> StructType:
        """The schema with the new column, if the input suits."""
        from ..sql.types import StructField, StructType
        from .schemas import name_taken

        self.validateInputType(schema[self.getInputCol()].dataType)
        if (name := self.getOutputCol()) in schema.names:
            raise name_taken(name)
        return StructType([*schema.fields, StructField(name, self.outputDataType(), False)])

    def _transform(self, dataset: DataFrame) -> DataFrame:
        from ..sql.functions import udf

        self.transformSchema(dataset.schema)
        function = udf(self.createTransformFunc(), self.outputDataType())
        return dataset.withColumn(self.getOutputCol(), function(dataset[self.getInputCol()]))


class _PredictorParams(HasLabelCol, HasFeaturesCol, HasPredictionCol):
    """The columns of supervised learning."""


class Predictor(Estimator[M], _PredictorParams, metaclass=ABCMeta):
    """An estimator that learns labels from features."""


class PredictionModel(Model, _PredictorParams, Generic[T], metaclass=ABCMeta):
    """A model that predicts labels from features."""

    @property
    @abstractmethod
    def numFeatures(self) -> int:
        """The size of the vectors that it was fitted to."""

    @abstractmethod
    def predict(self, value: T) -> float:
        """The label for one vector."""
