"""Metrics of predictions that are lists: rankings, and sets of labels."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...errors import InvalidRowError
from ...sql.types import ArrayType, DoubleType
from ..arrays import Array
from ..columns import stored_of
from ..linalg.numbers import Floats
from ..schemas import require_type
from .scans import keys_of, ratio, scanned, share, sums_by, totals, unseen

if TYPE_CHECKING:
    from ...sql import DataFrame


class _Lists(NamedTuple):
    lengths: Array
    # The rest have a number for each element. A key stands for its row and its value.
    values: Floats
    rows: Array
    positions: Array
    keys: Array


def _flattened(columns: list[Any], names: list[str]) -> list[_Lists]:
    for column, name in zip(columns, names, strict=True):
        if column.null_count:
            message = f"The column `{name}` has a null where an array is needed."
            raise InvalidRowError(message)
    both = list(map(stored_of, columns, names))
    distinct, codes = np.unique(np.concatenate([each.values for each in both]), return_inverse=True)
    lists = []
    for stored, own in zip(both, np.split(codes, [len(both[0].values)]), strict=True):
        rows = np.arange(len(stored.counts)).repeat(stored.counts)
        keys = rows * len(distinct) + own
        lists.append(_Lists(stored.counts, stored.values, rows, stored.positions(), keys))
    return lists


def _sums(
    frame: DataFrame, prediction: str, label: str, function: Callable[..., dict[Any, Any]]
) -> dict[Any, Any]:
    names = [prediction, label]
    for name in names:
        require_type(frame, name, ArrayType(DoubleType()))

    def of_batch(predicted: Any, labels: Any, weights: Floats) -> dict[Any, Any]:
        return {"rows": len(weights), **function(*_flattened([predicted, labels], names))}

    return totals(scanned(frame, names, None, of_batch))


def _ranking_scores(predicted: _Lists, labels: _Lists, metric: str, k: int) -> Any:
    count = len(labels.lengths)
    ordered = np.sort(labels.keys)  # Each key stays among those of its row.
    relevant = np.bincount(labels.rows[np.diff(ordered, prepend=-1) > 0], minlength=count)
    is_hit = np.append(ordered, -1)[ordered.searchsorted(predicted.keys)] == predicted.keys
    wanted = relevant
    if metric != "meanAveragePrecision":
        is_hit, wanted = is_hit & (predicted.positions < k), relevant.clip(max=k)
    rows, ranks = predicted.rows[is_hit], predicted.positions[is_hit] + 1
    match metric:
        case "precisionAtK":
            return np.bincount(rows, minlength=count) / k
        case "recallAtK":
            return share(np.bincount(rows, minlength=count), relevant)
        case "ndcgAtK":
            ideal = np.append(0, (1 / np.log(np.arange(wanted.max()) + 2)).cumsum())
            return share(np.bincount(rows, 1 / np.log(ranks + 1), count), ideal[wanted])
    hits_so_far = np.arange(len(rows)) - rows.searchsorted(rows) + 1
    return share(np.bincount(rows, hits_so_far / ranks, count), wanted)


def ranking_metric(frame: DataFrame, prediction: str, label: str, metric: str, k: int) -> float:
    """The mean over the rows of one of RankingEvaluator's metrics. No labels score 0."""

    def score(predicted: _Lists, labels: _Lists) -> dict[str, float]:
        return {"score": _ranking_scores(predicted, labels, metric, k).sum()}

    sums = _sums(frame, prediction, label, score)
    return float(share(sums["score"], sums["rows"]))


def _label_counts(predicted: _Lists, labels: _Lists) -> dict[Any, Any]:
    # A value that is repeated in both lists matches as often as it is in the one with fewer.
    keys, firsts, repeats = np.unique(predicted.keys, return_index=True, return_counts=True)
    ordered = np.sort(labels.keys)
    matches = np.minimum(repeats, ordered.searchsorted(keys, "right") - ordered.searchsorted(keys))
    right = np.bincount(predicted.rows[firsts], matches, len(labels.lengths))
    both, as_long = predicted.lengths + labels.lengths, predicted.lengths == labels.lengths
    compared = as_long[predicted.rows]
    differs = predicted.keys[compared] != labels.keys[as_long[labels.rows]]
    return {
        "subsetAccuracy": as_long.sum() - len(np.unique(predicted.rows[compared][differs])),
        "accuracy": (right / (both - right)).sum(),
        "precision": share(right, predicted.lengths).sum(),
        "recall": (right / labels.lengths).sum(),
        "f1Measure": (2 * right / both).sum(),
        "right": right.sum(),
        "predicted": len(predicted.keys),
        "label": len(labels.keys),
        **sums_by("right", predicted.values[firsts], matches),
        **sums_by("predicted", predicted.values[firsts], repeats),
        **sums_by("label", labels.values, np.ones(len(labels.keys))),
    }


def multilabel_metric(
    frame: DataFrame, prediction: str, label: str, metric: str, chosen: float
) -> float:
    """One of MultilabelClassificationEvaluator's metrics. Those by label are for `chosen`."""
    sums = _sums(frame, prediction, label, _label_counts)
    is_by_label = metric.endswith("ByLabel")
    if is_by_label and ("label", chosen) not in sums:
        raise unseen(chosen, label)
    right, predicted, labels = (
        sums[(tag, chosen) if is_by_label else tag] for tag in ("right", "predicted", "label")
    )
    divide = share if is_by_label else ratio
    match metric:
        case "precisionByLabel" | "microPrecision":
            return float(divide(right, predicted))
        case "recallByLabel" | "microRecall":
            return float(divide(right, labels))
        case "f1MeasureByLabel" | "microF1Measure":
            return float(divide(2 * right, predicted + labels))
        case "hammingLoss":
            return ratio(predicted + labels - 2 * right, sums["rows"] * len(keys_of(sums, "label")))
    return ratio(sums[metric], sums["rows"])
