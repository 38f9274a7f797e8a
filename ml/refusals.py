"""Classes of `pyspark.ml` that minispark lacks. They can be imported, and refuse to be used.

A public module ends with `__getattr__ = refusals_of(__name__)`. What it defines is never looked up
here.
"""

from collections.abc import Callable
from typing import NoReturn

from ..sql.refusals import lacking

# The starts of names, so that each stands for its model and its summaries too.
_LACKING = {
    "classification": "FMClassifi MultilayerPerceptron",
    "clustering": "BisectingKMeans DistributedLDA GaussianMixture LDA LocalLDA PowerIteration",
    "feature": (
        "BucketedRandomProjectionLSH ChiSqSelector DCT MinHashLSH RFormula TargetEncoder "
        "UnivariateFeatureSelector VarianceThresholdSelector Word2Vec"
    ),
    "regression": "AFTSurvivalRegression FMRegress GeneralizedLinearRegression IsotonicRegression",
    "stat": "KolmogorovSmirnovTest MultivariateGaussian",
    "util": "GeneralJavaML GeneralMLWriter JavaML",
}


def refusals_of(module: str) -> Callable[[str], type]:
    """The `__getattr__` of a public module."""
    short = module.rpartition(".")[2]

    def missing(name: str) -> type:
        if not name.startswith(tuple(_LACKING.get(short, "").split())):
            raise AttributeError(f"module {module!r} has no attribute {name!r}")

        def refuse(*args: object, **kwargs: object) -> NoReturn:
            raise lacking(f"pyspark.ml.{short}.{name}")

        return type(name, (), dict.fromkeys(("__new__", "load", "read", "test"), refuse))

    return missing
