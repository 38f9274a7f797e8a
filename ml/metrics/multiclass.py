"""How often predicted classes are right."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import InvalidRowError
from ..columns import rows_of
from ..linalg.numbers import Floats
from ..schemas import require_numbers, require_vectors
from .scans import Sums, keys_of, ratio, scanned, share, sums_by, totals, unseen

if TYPE_CHECKING:
    from ...sql import DataFrame


def _counts(predicted: Floats, labels: Floats, weights: Floats) -> Sums:
    right = predicted == labels
    return {
        "all": float(weights.sum()),
        "right": float(weights[right].sum()),
        "wrong": float(weights[~right].sum()),
        **sums_by("label", labels, weights),
        **sums_by("right", labels[right], weights[right]),
        **sums_by("wrong", predicted[~right], weights[~right]),
    }


class MulticlassMetrics:
    """Rates for each class that occurs as a label, and their means."""

    def __init__(self, frame: DataFrame, prediction: str, label: str, weight: str | None) -> None:
        require_numbers(frame, label)
        self._column = label
        self._sums = totals(scanned(frame, [prediction, label], weight, _counts))
        self.labels = keys_of(self._sums, "label")
        self.accuracy = ratio(self._sums["right"], self._sums["all"])
        self.hamming_loss = ratio(self._sums["wrong"], self._sums["all"])

    def _of(self, tag: str, label: float) -> float:
        if label != label or ("label", label) not in self._sums:
            raise unseen(label, self._column)
        return float(self._sums[tag, label])

    def precision(self, label: float) -> float:
        """The share of a class's predictions that are right."""
        right = self._of("right", label)
        return float(share(right, right + self._of("wrong", label)))

    def recall(self, label: float) -> float:
        """The share of a class that is found: its true positive rate."""
        return ratio(self._of("right", label), self._of("label", label))

    def false_positive_rate(self, label: float) -> float:
        """The share of the other classes that is taken for this one."""
        others = sum(self._sums["label", each] for each in self.labels if each != label)
        return ratio(self._of("wrong", label), others)

    def f_measure(self, label: float, beta: float = 1.0) -> float:
        """A mean of precision and recall, in which recall counts `beta` times as much."""
        precision, recall = self.precision(label), self.recall(label)
        return float(share((1 + beta**2) * precision * recall, beta**2 * precision + recall))

    def weighted(self, rate: Callable[[float], float]) -> float:
        """The mean of a rate over the classes, by their weights."""
        whole = self._sums["all"]
        return sum((rate(k) * ratio(self._of("label", k), whole) for k in self.labels), 0.0)


def log_loss(
    frame: DataFrame, probability: str, label: str, weight: str | None, eps: float
) -> float:
    """The mean negative logarithm of the true class's probability, kept `eps` from 0 and 1."""
    require_vectors(frame, probability)
    require_numbers(frame, label)

    def losses(column: Any, labels: Floats, weights: Floats) -> Sums:
        rows = rows_of(column, probability)
        if len(wrong := labels[(labels % 1 != 0) | (labels < 0) | (labels >= rows.shape[1])]):
            raise InvalidRowError(
                f"The column `{label}` has {wrong[0]}, which is not one of the {rows.shape[1]} "
                f"classes of `{probability}`."
            )
        chances = rows[np.arange(len(labels)), labels.astype(np.intp)].clip(eps, 1 - eps)
        return {"loss": -weights @ np.log(chances), "all": weights.sum()}

    sums = totals(scanned(frame, [probability, label], weight, losses))
    return ratio(sums["loss"], sums["all"])
