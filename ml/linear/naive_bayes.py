"""Naive Bayes, fitted in one pass."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ...errors import InvalidRowError
from ..arrays import Rows
from ..blocks import Block
from ..builtin import BuiltIn
from ..linalg import DenseMatrix, DenseVector
from ..linalg.numbers import Floats
from ..moments import Moments
from ..param.declare import FLOAT, STRING, at_least, one_of, param
from ..param.shared import HasWeightCol
from ..prediction import (
    OfScores,
    ProbabilisticClassificationModel,
    ProbabilisticClassifier,
    Scorer,
    class_indices,
    declared_classes,
    softmax,
)
from .coefficients import BY_COLUMNS, margins, matrix_by_rows
from .training import total, weighted_blocks

if TYPE_CHECKING:
    from ...sql import DataFrame

_KINDS = ("multinomial", "bernoulli", "complement", "gaussian")


class _NaiveBayesParams(HasWeightCol, BuiltIn):
    smoothing = param(FLOAT, "what is added to each count (>= 0).", 1.0, at_least(0))
    modelType = param(STRING, f"one of {', '.join(_KINDS)}.", "multinomial", one_of(*_KINDS))


def _checked(kind: str, name: str, rows: Rows) -> Rows:
    if kind == "gaussian":
        return rows
    values = rows if isinstance(rows, np.ndarray) else rows.data
    wrong = (values != 0) & (values != 1) if kind == "bernoulli" else ~(values >= 0)
    if wrong.any():
        wanted = "0 or 1" if kind == "bernoulli" else "nonnegative"
        raise InvalidRowError(
            f"The column `{name}` has {values[wrong][0]}, and the features of a {kind} model are "
            f"{wanted}."
        )
    return rows


@dataclass(frozen=True)
class _ByClass:
    """For each label that occurs: its `Moments` if gaussian, else its features' sums and weight."""

    parts: dict[int, Any]

    def __add__(self, other: Self) -> Self:
        both = {key: self.parts[key] + other.parts[key] for key in self.parts.keys() & other.parts}
        return type(self)(self.parts | other.parts | both)


def _tally(kind: str, features: str, label: str, classes: int | None, block: Block) -> _ByClass:
    X, labels = _checked(kind, features, block.X), class_indices(block.y, label, classes)
    order = labels.argsort(kind="stable")
    present, starts = np.unique(labels[order], return_index=True)
    parts: dict[int, Any] = {}
    for key, own in zip(present.tolist(), np.split(order, starts[1:]), strict=True):
        rows, w = X[own], block.w[own]
        parts[key] = Moments.of(rows, w) if kind == "gaussian" else np.append(rows.T @ w, w.sum())
    return _ByClass(parts)


class NaiveBayes(ProbabilisticClassifier["NaiveBayesModel"], _NaiveBayesParams):
    """Classifies as if the features were independent within each class."""

    def _fit(self, dataset: DataFrame) -> NaiveBayesModel:
        kind, label = self.getModelType(), self.getLabelCol()
        blocks = weighted_blocks(self, dataset)
        tally = partial(
            _tally, kind, self.getFeaturesCol(), label, declared_classes(dataset, label)
        )
        parts = [part for _, part in sorted(total(self, blocks, tally).parts.items())]
        if kind == "gaussian":
            return self._fitted(_gaussian_model(parts))
        return self._fitted(_counted_model(kind, np.array(parts), self.getSmoothing()))


def _counted_model(kind: str, table: Floats, smoothing: float) -> NaiveBayesModel:
    counts, weights = table[:, :-1], table[:, -1]
    if kind == "complement":
        counts = counts.sum(axis=0) - counts
    if kind == "bernoulli":
        totals = weights + 2 * smoothing
    else:
        totals = counts.sum(axis=1) + counts.shape[1] * smoothing
    with np.errstate(divide="ignore", invalid="ignore"):
        theta = np.log(counts + smoothing) - np.log(totals)[:, None]
    pi = np.log(weights + smoothing) - np.log(weights.sum() + len(weights) * smoothing)
    theta = -theta if kind == "complement" else theta
    return NaiveBayesModel(
        DenseVector(pi), matrix_by_rows(theta), DenseMatrix(0, 0, [], BY_COLUMNS)
    )


def _gaussian_model(classes: list[Moments]) -> NaiveBayesModel:
    whole = sum(classes[1:], classes[0])
    # Without this floor, a feature that is constant in a class would divide by zero.
    floor = 1e-9 * whole.variance.max(initial=0)
    return NaiveBayesModel(
        DenseVector(np.log([each.weight / whole.weight for each in classes])),
        matrix_by_rows(np.array([each.mean for each in classes])),
        matrix_by_rows(np.array([each.variance + floor for each in classes])),
    )


def _log_products(logs: Floats, rows: Rows) -> Floats:
    """`rows @ logs`, where a feature of 0 counts for nothing even against an infinite log."""
    finite = np.isfinite(logs)
    products: Floats = rows @ (logs if finite.all() else np.where(finite, logs, 0))
    for infinity in () if finite.all() else (-np.inf, np.inf):
        products[rows @ (logs == infinity) > 0] = infinity
    return products


def _multinomial_scores(pi: Floats, theta: Floats, rows: Rows) -> Floats:
    return _log_products(theta, rows) + pi


def _complement_scores(theta: Floats, rows: Rows) -> Floats:
    scores = _log_products(theta, rows)
    return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)


def _bernoulli_scores(pi: Floats, theta: Floats, absent: Floats, rows: Rows) -> Floats:
    # Without smoothing, a feature may be certain in a class: a row that lacks it is impossible.
    certain = np.isinf(absent)
    absent = np.where(certain, 0, absent)
    scores: Floats = _log_products(theta - absent, rows) + (pi + absent.sum(axis=0))
    if certain.any():
        scores[rows @ certain < certain.sum(axis=0)] = -np.inf
    return scores


@np.errstate(all="ignore")
def _gaussian_scores(pi: Floats, means: Floats, variances: Floats, rows: Rows) -> Floats:
    if isinstance(rows, np.ndarray):
        pairs = zip(means.T, variances.T, strict=True)
        distances = np.column_stack([np.square(rows - mean) @ (1 / each) for mean, each in pairs])
    else:
        at_zero = (means * means / variances).sum(axis=0)
        distances = rows.power(2) @ (1 / variances) + margins(-2 * means / variances, at_zero, rows)
    return pi - (distances + np.log(variances).sum(axis=0)) / 2  # type: ignore[no-any-return]


def _score_checked(kind: str, name: str, scorer: Scorer, rows: Rows) -> Floats:
    return scorer(_checked(kind, name, rows))


class NaiveBayesModel(ProbabilisticClassificationModel, _NaiveBayesParams):
    """`pi` has the classes' log priors, and `theta` a row of log probabilities for each class.

    If gaussian, `theta` has means, and `sigma` variances.
    """

    def __init__(self, pi: DenseVector, theta: DenseMatrix, sigma: DenseMatrix) -> None:
        super().__init__()
        self.pi, self.theta, self.sigma = pi, theta, sigma

    def _data(self) -> dict[str, Any]:
        return {"pi": self.pi, "theta": self.theta, "sigma": self.sigma}

    @property
    def numClasses(self) -> int:
        """How many different labels it was fitted to."""
        return len(self.pi)

    @property
    def numFeatures(self) -> int:
        """The size of the vectors that it was fitted to."""
        return self.theta.numCols

    def _scorer(self) -> Scorer:
        pi, theta, kind = self.pi.toArray(), self.theta.toArray().T, self.getModelType()
        scorer: Scorer
        if kind == "gaussian":
            return partial(_gaussian_scores, pi, theta, self.sigma.toArray().T)
        if kind == "bernoulli":
            with np.errstate(divide="ignore"):
                scorer = partial(_bernoulli_scores, pi, theta, np.log1p(-np.exp(theta)))
        elif kind == "complement":
            scorer = partial(_complement_scores, theta)
        else:
            scorer = partial(_multinomial_scores, pi, theta)
        return partial(_score_checked, kind, self.getFeaturesCol(), scorer)

    def _normalizer(self) -> OfScores:
        return softmax

    def __repr__(self) -> str:
        return (
            f"NaiveBayesModel: uid={self.uid}, modelType={self.getModelType()}, "
            f"numClasses={self.numClasses}, numFeatures={self.numFeatures}"
        )
