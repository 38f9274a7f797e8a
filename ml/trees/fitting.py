"""From an estimator and a DataFrame to trees."""

from __future__ import annotations

import contextlib
import functools
from typing import TYPE_CHECKING, Final, NamedTuple

from ...errors import IllegalArgumentException
from ...sql.types import BooleanType
from ..attributes import categorical_features
from ..blocks import Block as Examples
from ..blocks import kept, training_blocks
from ..prediction import class_indices, declared_classes, labelled_blocks
from ..schemas import column_named, field_of, no_elements, no_rows, no_weight, require_type
from .binning import Binning, Survey
from .boosting import Boosting, boost
from .forest import Forest
from .growth import grow
from .params import BoostingParams, EnsembleParams, ForestParams, TreeParams
from .strategy import Strategy

if TYPE_CHECKING:
    from ...rdd import RDD
    from ...sql import DataFrame

_MOST_INFERRED_CLASSES: Final = 100


class Fitted(NamedTuple):
    """The arguments of a model."""

    nodes: Forest
    features: int
    weights: list[float]


def fit_forest(estimator: TreeParams, dataset: DataFrame, *, classify: bool) -> Fitted:
    """One tree, or a random forest."""
    label, examples = estimator.getLabelCol(), labelled_blocks(estimator, dataset)
    declared = declared_classes(dataset, label) if classify else None
    if classify:
        examples = examples.map(functools.partial(_with_classes, label, declared))
    with contextlib.ExitStack() as stack:
        with kept(examples):
            survey = _survey(estimator, examples)
            classes = (declared or _inferred_classes(survey, label)) if classify else 0
            strategy = _strategy(estimator, classes)
            binning = _binning(estimator, dataset, examples, survey, strategy)
            blocks = stack.enter_context(kept(binning.blocks(examples)))
            blocks.count()
        forest = grow(binning, blocks, strategy)
    return Fitted(binning.bins.unbinned(forest), binning.features, [1.0] * strategy.trees)


def fit_boosted(estimator: BoostingParams, dataset: DataFrame) -> Fitted:
    """Gradient-boosted trees."""
    boosting = Boosting(
        estimator.getLossType().lower(),
        estimator.getMaxIter(),
        estimator.getStepSize(),
        estimator.getValidationTol(),
        estimator.getCheckpointInterval(),
    )
    strategy, (training, validation) = _strategy(estimator, 0), _held_apart(estimator, dataset)
    examples = boosting_labels(estimator, boosting.loss, labelled_blocks(estimator, training))
    with contextlib.ExitStack() as stack:
        with kept(examples):
            binning = _binning(estimator, dataset, examples, _survey(estimator, examples), strategy)
            blocks = stack.enter_context(kept(binning.blocks(examples)))
            blocks.count()
        held_out = None
        if validation is not None:
            examples = boosting_examples(estimator, boosting.loss, validation, binning.features)
            held_out = stack.enter_context(kept(binning.blocks(examples)))
            if not held_out.count():
                raise IllegalArgumentException(
                    f"The column `{estimator.getValidationIndicatorCol()}` is true in no row, "
                    "so there is nothing to validate on."
                )
        forest = boost(binning, blocks, held_out, strategy, boosting)
    weights = [boosting.weight(tree) for tree in range(len(forest.roots))]
    return Fitted(binning.bins.unbinned(forest), binning.features, weights)


def boosting_examples(
    stage: BoostingParams, loss: str, dataset: DataFrame, features: int
) -> RDD[Examples]:
    """Rows on which to measure a loss."""
    columns = stage.getFeaturesCol(), stage.getLabelCol(), stage._optional(stage.weightCol)
    return boosting_labels(stage, loss, training_blocks(dataset, *columns, size=features))


def boosting_labels(stage: BoostingParams, loss: str, examples: RDD[Examples]) -> RDD[Examples]:
    """The examples, with their labels as the loss takes them."""
    if loss != "logistic":
        return examples
    checked = examples.map(functools.partial(_with_classes, stage.getLabelCol(), 2))
    return checked.map(lambda block: block._replace(y=2.0 * block.y - 1))


def _with_classes(label: str, classes: int | None, block: Examples) -> Examples:
    return block._replace(y=class_indices(block.y, label, classes).astype("int32"))


def _held_apart(stage: BoostingParams, dataset: DataFrame) -> tuple[DataFrame, DataFrame | None]:
    if not (name := stage._optional(stage.validationIndicatorCol)):
        return dataset, None
    require_type(dataset, name, BooleanType())
    held = column_named(dataset, name)
    return dataset.where(~held), dataset.where(held)


def _survey(estimator: TreeParams, examples: RDD[Examples]) -> Survey:
    survey, column = Survey.of(examples), estimator.getFeaturesCol()
    if not survey.rows:
        raise no_rows(column)
    if not survey.features:
        raise no_elements(column)
    if not survey.weight:
        raise no_weight(column, estimator.getWeightCol())
    return survey


def _inferred_classes(survey: Survey, label: str) -> int:
    if (classes := int(survey.largest_label) + 1) > _MOST_INFERRED_CLASSES:
        raise IllegalArgumentException(
            f"The labels in the column `{label}` imply {classes} classes, and at most "
            f"{_MOST_INFERRED_CLASSES} are inferred. StringIndexer declares any number of them."
        )
    return classes


def _strategy(estimator: TreeParams, classes: int) -> Strategy:
    sampled, forest = isinstance(estimator, EnsembleParams), isinstance(estimator, ForestParams)
    return Strategy(
        classes,
        estimator.getImpurity().lower(),
        estimator.getMaxDepth(),
        estimator.getMaxBins(),
        estimator.getMinInstancesPerNode(),
        estimator.getMinWeightFractionPerNode(),
        estimator.getMinInfoGain(),
        estimator.getMaxMemoryInMB() << 20,
        estimator.getSeed(),
        trees=estimator.getNumTrees() if forest else 1,
        feature_subset=estimator.getFeatureSubsetStrategy().lower() if sampled else "all",
        sampling_rate=estimator.getSubsamplingRate() if sampled else 1.0,
        bootstrap=forest and estimator.getBootstrap(),
        prune=not classes or estimator.getPruneTree(),
    )


def _binning(
    stage: TreeParams, frame: DataFrame, examples: RDD[Examples], survey: Survey, strategy: Strategy
) -> Binning:
    column = stage.getFeaturesCol()
    return Binning.of(
        examples, survey, strategy, column, categorical_features(field_of(frame, column))
    )
