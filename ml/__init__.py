"""Machine learning on DataFrames, with the API of `pyspark.ml`."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .base import Estimator, Model, PredictionModel, Predictor, Transformer, UnaryTransformer
    from .pipeline import Pipeline, PipelineModel

__all__ = [
    "Estimator",
    "Model",
    "Pipeline",
    "PipelineModel",
    "PredictionModel",
    "Predictor",
    "Transformer",
    "UnaryTransformer",
]
_MODULES = (
    *("base", "classification", "clustering", "evaluation", "feature", "functions", "linalg"),
    *("param", "pipeline", "recommendation", "regression", "stat", "tuning", "util"),
)

if not TYPE_CHECKING:
    # Names are imported when first used, so that a task loads only the arithmetic that it runs.
    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return importlib.import_module(f"{__name__}.{name}")
        if name in __all__:
            return getattr(__getattr__("pipeline" if "Pipeline" in name else "base"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
