"""What `pyspark.ml.util` offers."""

from typing import Generic, TypeVar

from ..errors import PySparkRuntimeError
from .param.params import Identifiable
from .persistence.defaults import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
)
from .persistence.protocol import BaseReadWrite, MLReadable, MLReader, MLWritable, MLWriter
from .refusals import refusals_of

__all__ = [
    "BaseReadWrite",
    "DefaultParamsReadable",
    "DefaultParamsReader",
    "DefaultParamsWritable",
    "DefaultParamsWriter",
    "HasTrainingSummary",
    "Identifiable",
    "MLReadable",
    "MLReader",
    "MLWritable",
    "MLWriter",
]
__getattr__ = refusals_of(__name__)

T = TypeVar("T")


class HasTrainingSummary(Generic[T]):
    """A model whose estimator sets `_summary`. It is not saved."""

    _summary: T | None = None

    @property
    def hasSummary(self) -> bool:
        """Whether the model was fitted, and not loaded."""
        return self._summary is not None

    @property
    def summary(self) -> T:
        """How the model did on its training data."""
        if self._summary is None:
            name = type(self).__name__
            raise PySparkRuntimeError(
                f"This {name} has no training summary, which is not saved with a model."
            )
        return self._summary
