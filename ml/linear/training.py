"""Fitting by passes over cached rows, in the coordinates that Spark's optimizer sees.

Those are the coefficients of standardized features, which are centred too if there is an intercept.
The rows are never changed: the driver folds the scaling into the coefficients that it sends, and
into the gradient that it gets back. So sparse rows stay sparse.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from ..blocks import Block, kept
from ..linalg.numbers import Floats
from ..moments import Moments, inverse
from ..param.shared import (
    HasAggregationDepth,
    HasFitIntercept,
    HasMaxBlockSizeInMB,
    HasMaxIter,
    HasRegParam,
    HasStandardization,
    HasTol,
    HasWeightCol,
)
from ..prediction import class_indices, declared_classes, labelled_blocks
from ..schemas import no_weight
from .losses import Loss
from .minimize import Objective
from .passes import Survey, loss_sums, narrowed, prepared

if TYPE_CHECKING:
    from ...rdd import RDD
    from ...sql import DataFrame
    from ..param.params import Params

T = TypeVar("T")


class LinearParams(
    HasMaxIter,
    HasTol,
    HasRegParam,
    HasFitIntercept,
    HasStandardization,
    HasWeightCol,
    HasAggregationDepth,
    HasMaxBlockSizeInMB,
):
    """The Params of every model that is fitted here."""

    _param_defaults: ClassVar = {"maxIter": 100, "tol": 1e-6, "regParam": 0.0}

    def _penalties(self, strength: float, l1_share: float, units: Floats) -> tuple[Floats, Floats]:
        """The L1 and L2 strengths for each standardized feature, given 1 / its deviation."""
        if self.getStandardization():
            units = np.ones_like(units)
        return strength * l1_share * units, strength * (1 - l1_share) * units * units


def weighted_blocks(estimator: Params, dataset: DataFrame, *, pairs: bool = False) -> RDD[Block]:
    """The training rows that have any weight."""
    return labelled_blocks(estimator, dataset).mapPartitions(partial(prepared, pairs))


def total(estimator: Params, blocks: RDD[Block], measure: Callable[[Block], T]) -> T:
    """The sum of `measure` over the blocks, in an order that no fault changes."""
    depth = estimator.getAggregationDepth() if estimator.hasParam("aggregationDepth") else 2
    found: T | None = blocks.map(measure).treeAggregate(None, _plus, _plus, depth)
    if found is None:
        raise no_weight(estimator.getFeaturesCol(), estimator._optional(estimator.weightCol))
    return found


def _plus(left: Any, right: Any) -> Any:
    return right if left is None else left if right is None else left + right


def _survey(label: str | None, classes: int | None, block: Block) -> Survey:
    X, y, w = block
    weights = np.bincount(class_indices(y, label, classes), w, classes or 0) if label else y[:0]
    return Survey(Moments.of(X, w), Moments.of(y[:, None], w), np.asarray(weights, np.float64))


class TrainingSet:
    """Cached rows. Its `size` features are those of the `whole_size` that are worth fitting."""

    def __init__(self, estimator: LinearParams, blocks: RDD[Block], survey: Survey) -> None:
        self._estimator, self.blocks, self.survey = estimator, blocks, survey
        deviation = survey.features.sample_deviation
        self.whole_size = len(deviation)
        # Most hashed features never occur. Without them, a pass sends and sums far less.
        varied = np.flatnonzero(deviation)
        self.columns = varied if 2 * len(varied) < len(deviation) else np.arange(len(deviation))
        self.size = len(self.columns)
        self.deviation, self.mean = deviation[self.columns], survey.features.mean[self.columns]
        self.units = inverse(self.deviation)

    def unscaled(self, table: Floats, centred: bool) -> tuple[Floats, Floats]:
        """Coefficients and intercepts for the features as they are.

        `table` has a column for each class. It has a row for each feature, and may have one more
        for the intercepts.
        """
        coefficients = table[: self.size] * self.units[:, None]
        intercepts = table[self.size :].sum(axis=0)
        return coefficients, intercepts - self.mean @ coefficients if centred else intercepts

    def model(self, table: Floats, centred: bool) -> tuple[Floats, Floats]:
        """As `unscaled`, with a row of all the features for each class."""
        coefficients, intercepts = self.unscaled(table, centred)
        whole = np.zeros((len(intercepts), self.whole_size))
        whole[:, self.columns] = coefficients.T
        return whole, intercepts

    def evaluate(
        self, loss: Loss, table: Floats, centred: bool, l2: Floats
    ) -> tuple[float, Floats, float]:
        """One pass: the mean loss with its L2 penalty, its gradient, and its slope by the scale."""
        measure = partial(loss_sums, loss, *self.unscaled(table, centred))
        sums, weight = total(self._estimator, self.blocks, measure), self.survey.label.weight
        slopes = sums.coefficients - np.outer(self.mean, sums.intercepts) * centred
        shrinkage = l2[:, None] * table[: self.size]
        rows = [slopes * (self.units[:, None] / weight) + shrinkage, sums.intercepts / weight]
        value = sums.value / weight + float(np.vdot(shrinkage, table[: self.size])) / 2
        return value, np.vstack(rows)[: len(table)].ravel(), sums.scale / weight

    def objective(self, loss: Loss, classes: int, centred: bool, l2: Floats) -> Objective:
        """`evaluate` as a function of a flattened table."""
        return lambda x: self.evaluate(loss, x.reshape(-1, classes), centred, l2)[:2]


@contextmanager
def training_set(
    estimator: LinearParams, dataset: DataFrame, *, classify: bool
) -> Iterator[TrainingSet]:
    """Cache and survey the rows in one pass, and drop them afterwards."""
    with ExitStack() as cached:
        blocks = cached.enter_context(kept(weighted_blocks(estimator, dataset)))
        label = estimator.getLabelCol()
        survey = (
            partial(_survey, label, declared_classes(dataset, label))
            if classify
            else partial(_survey, None, None)
        )
        rows = TrainingSet(estimator, blocks, total(estimator, blocks, survey))
        if rows.size < rows.whole_size:
            rows.blocks = cached.enter_context(kept(blocks.map(partial(narrowed, rows.columns))))
        yield rows
