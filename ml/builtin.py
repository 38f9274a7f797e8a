"""What each of our own stages and evaluators has: keywords, checked values, `save` and `load`.

    class _ScalerParams(HasInputCol, HasOutputCol):
        withMean = param(BOOL, "whether to centre.", False)

    class Scaler(Estimator["ScalerModel"], _ScalerParams, BuiltIn):
        def _fit(self, dataset):
            return self._fitted(ScalerModel(mean=...))

    class ScalerModel(Model, _ScalerParams, BuiltIn):
        def __init__(self, mean):
            super().__init__()
            self.mean = mean

        def _data(self):
            return {"mean": self.mean}

        def _transform(self, dataset): ...

Loading calls the constructor with `_data()` as keywords. `persistence/values.py` says what the data
may hold. Only a class's bare name is saved, so a public module must offer it under that name.
A check that involves several Params extends `_check_params`.
"""

from collections.abc import Mapping
from typing import Any, Self

from ..api.unsupported import needs_jvm
from ..errors import IllegalArgumentException, PySparkTypeError
from .param.declare import DeclaredParam
from .param.params import Params
from .persistence.defaults import DefaultParamsReadable, DefaultParamsWritable, DefaultParamsWriter
from .persistence.protocol import MLWriter


class ModelWriter(DefaultParamsWriter):
    """Saves the data of one of our stages beside its Params."""

    def _data(self) -> Mapping[str, Any]:
        data: Mapping[str, Any] = self.instance._data()
        return data


class BuiltIn(Params, DefaultParamsReadable[Any], DefaultParamsWritable):
    """Takes each of its Params as a keyword."""

    _java_obj = needs_jvm("_java_obj")

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._set_keywords(params)

    def setParams(self, **params: Any) -> Self:
        """Set Params by name."""
        return self._set_keywords(params)

    def write(self) -> MLWriter:
        """A writer of this object."""
        return ModelWriter(self)

    def _data(self) -> Mapping[str, Any]:
        """What was fitted, as the arguments of the constructor."""
        return {}

    def _set_keywords(self, params: dict[str, Any]) -> Self:
        for name in params:
            if not self.hasParam(name):
                raise PySparkTypeError(
                    f"{type(self).__name__} got an unexpected keyword argument {name!r}. "
                    f"Its params are {', '.join(each.name for each in self.params)}."
                )
        return self._set(**params)

    def _set(self, /, **kwargs: Any) -> Self:
        super()._set(**kwargs)
        for name, value in kwargs.items():
            if value is None:  # As in the signatures of PySpark, where it stands for no value.
                self.clear(self.getParam(name))
        return self

    def _check_params(self) -> None:
        super()._check_params()
        for param, value in self._paramMap.items():
            if isinstance(param, DeclaredParam) and param.check and not param.check.accepts(value):
                raise IllegalArgumentException(
                    f"`{param.name}` of {self.uid} has the invalid value {value}. It must be "
                    f"{param.check.wanted}."
                )
