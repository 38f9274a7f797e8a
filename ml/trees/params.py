"""The Params that the tree estimators share with their models."""

import contextlib
from typing import ClassVar

from ..builtin import BuiltIn
from ..param.declare import BOOL, FLOAT, INT, STRING, Check, at_least, between, one_of, param
from ..param.shared import (
    HasCheckpointInterval,
    HasMaxIter,
    HasSeed,
    HasStepSize,
    HasValidationIndicatorCol,
    HasWeightCol,
)
from .forest import DEEPEST

_SUBSET_NAMES = ("auto", "all", "onethird", "sqrt", "log2")


def _any_case(choices: list[str]) -> Check:
    return one_of(*choices, any_case=True)


def _names_a_subset(value: str) -> bool:
    with contextlib.suppress(ValueError):
        return int(value) > 0 if value.isdigit() else 0 < float(value) <= 1
    return value.lower() in _SUBSET_NAMES


_SUBSET = Check(f"{', '.join(_SUBSET_NAMES)}, a count or a share in (0, 1]", _names_a_subset)


class TreeParams(HasCheckpointInterval, HasSeed, HasWeightCol, BuiltIn):
    leafCol = param(STRING, "the column for the leaf that a row reaches in each tree.", "")
    maxDepth = param(INT, "the most splits on the way to a leaf.", 5, between(0, DEEPEST))
    maxBins = param(INT, "the most bins, or categories, of a feature (>= 2).", 32, at_least(2))
    minInstancesPerNode = param(INT, "the fewest rows on each side of a split.", 1, at_least(1))
    minWeightFractionPerNode = param(
        FLOAT, "the least share of all weight on each side of a split.", 0.0, between(0, 0.5, "[)")
    )
    minInfoGain = param(FLOAT, "the least fall in impurity for a split.", 0.0, at_least(0))
    maxMemoryInMB = param(INT, "the size of a task's histograms in one pass.", 256, at_least(0))
    cacheNodeIds = param(BOOL, "has no effect: rows are sent down the trees in each pass.", False)
    _param_defaults: ClassVar = {"checkpointInterval": 10}


class ClassTreeParams(TreeParams):
    supportedImpurities: ClassVar = ["entropy", "gini"]
    impurity = param(STRING, "entropy or gini.", "gini", _any_case(supportedImpurities))
    pruneTree = param(BOOL, "whether sibling leaves that predict one class are merged.", True)


class VarianceTreeParams(TreeParams):
    supportedImpurities: ClassVar = ["variance"]
    impurity = param(STRING, "only variance.", "variance", _any_case(supportedImpurities))


class EnsembleParams(TreeParams):
    supportedFeatureSubsetStrategies: ClassVar = list(_SUBSET_NAMES)
    subsamplingRate = param(FLOAT, "the share of the rows for each tree.", 1.0, between(0, 1, "(]"))
    featureSubsetStrategy = param(
        STRING, f"how many features a node may split on: {_SUBSET.wanted}.", "auto", _SUBSET
    )


class ForestParams(EnsembleParams):
    numTrees = param(INT, "the number of trees (>= 1).", 20, at_least(1))
    bootstrap = param(BOOL, "whether each tree's rows are drawn with replacement.", True)


class BoostingParams(
    EnsembleParams, VarianceTreeParams, HasMaxIter, HasStepSize, HasValidationIndicatorCol
):
    maxIter = param(INT, "the most trees (>= 1).", 20, at_least(1))
    stepSize = param(FLOAT, "the weight of each tree after the first.", 0.1, between(0, 1, "(]"))
    validationTol = param(
        FLOAT, "boosting stops once the held-out loss falls by a smaller share.", 0.01, at_least(0)
    )
    _param_defaults: ClassVar = {"featureSubsetStrategy": "all"}


class BoostedClassifierParams(BoostingParams):
    supportedLossTypes: ClassVar = ["logistic"]
    lossType = param(STRING, "only logistic.", "logistic", _any_case(supportedLossTypes))


class BoostedRegressorParams(BoostingParams):
    supportedLossTypes: ClassVar = ["squared", "absolute"]
    lossType = param(STRING, "squared or absolute.", "squared", _any_case(supportedLossTypes))
