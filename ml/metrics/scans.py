"""Going over the columns that a metric needs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...errors import IllegalArgumentException
from ...sql.types import NumericType
from ..base import data_errors
from ..columns import numbers_of, weights_of
from ..linalg.numbers import Floats
from ..schemas import column_named, field_of, require_numbers

if TYPE_CHECKING:
    from ...rdd import RDD
    from ...sql import DataFrame

T = TypeVar("T")
Sums = dict[Any, float]


def scanned(
    frame: DataFrame, names: Sequence[str], weight: str | None, function: Callable[..., T]
) -> RDD[T]:
    """For each batch, `function` of its columns and then its weights.

    Numbers come as numpy's doubles, and other columns as Arrow's arrays.
    """
    is_number = [isinstance(field_of(frame, name).dataType, NumericType) for name in names]
    columns = [column_named(frame, name) for name in names]
    if weight:
        require_numbers(frame, weight)
        columns.append(column_named(frame, weight))

    def of_batch(batch: Any) -> T:
        inputs = [
            numbers_of(column, name) if numeric else column
            for name, numeric, column in zip(names, is_number, batch.columns, strict=False)
        ]
        weights = weights_of(batch.columns[-1], weight) if weight else np.ones(batch.num_rows)
        with np.errstate(all="ignore"):
            return function(*inputs, weights)

    chosen = frame.select([column.alias(f"c{n}") for n, column in enumerate(columns)])
    return chosen.to_arrow_rdd().map(of_batch)


def _added(parts: Iterable[Mapping[Any, Any]]) -> dict[Any, Any]:
    total: Counter[Any] = Counter()
    for part in parts:
        total.update(part)
    return total


def totals(parts: RDD[dict[Any, Any]]) -> dict[Any, Any]:
    """The sum for each key, which is 0 for any other key."""
    with data_errors():
        return _added(parts.mapPartitions(lambda own: [_added(own)]).collect())


def sums_by(tag: str, keys: Floats, amounts: NDArray[Any]) -> Sums:
    """The sum of each distinct key's amounts, under `(tag, key)`."""
    distinct, codes = np.unique(keys, return_inverse=True)
    sums = np.bincount(codes, amounts, len(distinct))
    return {(tag, key): each for key, each in zip(distinct.tolist(), sums.tolist(), strict=True)}


def keys_of(sums: Mapping[Any, Any], tag: str) -> list[float]:
    """The keys that `sums_by` has met under a tag, in order."""
    return sorted(key[1] for key in sums if isinstance(key, tuple) and key[0] == tag)


def ratio(part: float, whole: float) -> float:
    """Division as the JVM does it: by zero, it gives NaN or an infinity."""
    with np.errstate(all="ignore"):
        return float(np.float64(part) / whole)


def share(part: Any, whole: Any) -> Any:
    """Division of numbers or arrays that gives 0 where the whole is 0."""
    return part / (whole + (whole == 0)) * (whole != 0)


def unseen(label: float, column: str) -> IllegalArgumentException:
    """The error for a metric of a class that does not occur."""
    return IllegalArgumentException(f"{label} is not one of the classes in the column `{column}`.")
