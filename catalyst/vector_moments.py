"""Weighted moments of groups of vectors, in a form that can be merged.

Some rows' moments are a table with a line for each index at which they hold a value, so sparse
vectors stay small. The index -1 stands for the rows themselves, and its values are their sizes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..errors import IllegalArgumentException
from .vector_columns import (
    ENGINE_FIELDS,
    Stored,
    column_of,
    flattened,
    lists_of,
    null_vector,
    numbers_of,
    offsets_of,
    stored_of,
)

Numbers = NDArray[Any]
# The columns of the table. `_SPREAD` is the sum of squares about the mean. For the index -1,
# `_NONZEROS` counts the rows and `_SIZES` sums the squares of their weights.
_INDEX, _WEIGHT, _SUM, _SPREAD, _NONZEROS, _SIZES, _MAX, _MIN = range(_WIDTH := 8)


def _runs(*keys: Numbers) -> Numbers:
    """Where each run of equal keys starts."""
    is_first = np.arange(len(keys[0])) == 0
    for key in keys:
        is_first[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(is_first)


def _reduced(operation: np.ufunc, values: Numbers, starts: Numbers) -> Numbers:
    if len(starts) == 1:  # Far quicker than `reduceat`.
        return operation.reduce(values, keepdims=True)  # type: ignore[no-any-return]
    return operation.reduceat(values, starts)


def _moments(index: Numbers, x: Numbers, w: Numbers, starts: Numbers) -> Numbers:
    """The lines for runs of values, or for runs of the rows of a matrix."""
    weight, total = _reduced(np.add, w, starts), _reduced(np.add, weighted := w * x, starts)
    gaps = x - (total / weight).repeat(np.diff(starts, append=len(x)), axis=0)
    summed = [_reduced(np.add, each, starts) for each in (w * gaps * gaps, x != 0, abs(weighted))]
    ends = [_reduced(operation, x, starts) for operation in (np.fmax, np.fmin)]
    columns = np.broadcast_arrays(index, weight, total, *summed, *ends)
    return np.stack(columns, axis=-1).reshape(-1, _WIDTH)


def _of_values(stored: Stored, rows: Numbers, groups: Numbers, w: Numbers) -> tuple[Any, Any]:
    """The group of each line, and the lines. `rows` are those that count, in order of group."""
    size = stored.sizes.max()
    if not stored.sparse.any() and stored.sizes.min() == size:
        starts, x = _runs(groups[rows]), stored.values.reshape(len(w), size)[rows]
        lines = _moments(np.arange(size), x, w[rows, None], starts)
        return groups[rows[starts]].repeat(size), lines
    owners, positions = np.arange(len(w)).repeat(stored.counts), stored.positions()
    kept = np.flatnonzero(w[owners])
    kept = kept[(groups[owners[kept]].astype(np.int64) * size + positions[kept]).argsort()]
    owners, positions = owners[kept], positions[kept]
    starts = _runs(groups[owners], positions)
    lines = _moments(positions[starts], stored.values[kept], w[owners], starts)
    return groups[owners[starts]], lines


@np.errstate(all="ignore")
def partial_moments(
    names: tuple[str, str], vectors: Any, weights: Any, groups: Numbers | None = None
) -> Any:
    """A table for one row of each group, and null for the others. By default each is a group."""
    stored, w = stored_of(vectors, names[0]), numbers_of(weights, names[1])
    if stored.nulls.any():
        raise null_vector(names[0])
    if not (w >= 0).all():
        message = f"A weight must be 0 or more, but `{names[1]}` has {w[~(w >= 0)][0]}."
        raise IllegalArgumentException("INVALID_PARAMETER_VALUE", message)
    groups = np.arange(len(w)) if groups is None else groups
    rows, counts = np.flatnonzero(w), np.zeros(len(w), np.int64)
    if not len(rows):
        return lists_of(offsets_of(counts), np.empty(0), counts == 0)
    rows = rows[groups[rows].argsort(kind="stable")]
    starts = _runs(groups[rows])
    totals = _moments(np.array(-1), stored.sizes[rows].astype(np.float64), w[rows], starts)
    totals[:, _NONZEROS] = np.diff(starts, append=len(rows))
    totals[:, _SIZES] = _reduced(np.add, w[rows] ** 2, starts)
    owners, lines = _of_values(stored, rows, groups, w)
    present, first_rows = groups[rows[starts]], rows[starts]
    places = np.concatenate([first_rows, first_rows[present.searchsorted(owners)]])
    table = np.concatenate([totals, lines])[places.argsort(kind="stable")]
    counts = np.bincount(places, minlength=len(w))
    return lists_of(offsets_of(counts * _WIDTH), table.ravel(), counts == 0)


def _merged(table: Numbers, groups: Numbers) -> tuple[Numbers, Numbers]:
    """One line for each group and index, and the group of each."""
    order = np.lexsort((table[:, _INDEX], groups))
    table, groups = table[order], groups[order]
    starts = _runs(groups, table[:, _INDEX])
    lines = np.add.reduceat(table, starts)
    means = (lines[:, _SUM] / lines[:, _WEIGHT]).repeat(np.diff(starts, append=len(table)))
    gaps = table[:, _SUM] / table[:, _WEIGHT] - means
    lines[:, _SPREAD] += np.add.reduceat(table[:, _WEIGHT] * gaps * gaps, starts)
    for column, operation in ((_INDEX, np.fmin), (_MAX, np.fmax), (_MIN, np.fmin)):
        lines[:, column] = operation.reduceat(table[:, column], starts)
    return lines, groups[starts]


def _metric(name: str, lines: Numbers, totals: Numbers) -> Numbers:
    """A number for each line, with the zeros that it lacks. `totals` has its group's index -1."""
    weight, total, whole = lines[:, _WEIGHT], lines[:, _SUM], totals[:, _WEIGHT]
    match name:
        case "mean":
            return total / whole
        case "variance" | "std":
            spread = lines[:, _SPREAD] + (total / weight) ** 2 * weight * (whole - weight) / whole
            freedom = whole - totals[:, _SIZES] / whole
            variance = np.where(freedom > 0, np.maximum(spread / freedom, 0), 0)
            return variance if name == "variance" else np.sqrt(variance)
        case "max" | "min":
            column, operation = (_MAX, np.fmax) if name == "max" else (_MIN, np.fmin)
            has_zeros = lines[:, _NONZEROS] < totals[:, _NONZEROS]
            return np.where(has_zeros, operation(lines[:, column], 0), lines[:, column])
        case "normL2":
            return np.sqrt(lines[:, _SPREAD] + total * total / weight)  # type: ignore[no-any-return]
    return lines[:, {"sum": _SUM, "numNonZeros": _NONZEROS, "normL1": _SIZES}[name]]


@np.errstate(all="ignore")
def summaries(name: str, metrics: Sequence[str], gathered: Any) -> Any:
    """A struct of some metrics for each list of tables."""
    parts, tables = flattened(gathered)
    if not parts.all() and set(metrics) != {"count"}:
        message = f"`{name}` has no row with a weight above 0, so there is nothing to summarize."
        raise IllegalArgumentException("INVALID_PARAMETER_VALUE", message)
    lengths, numbers = flattened(tables)
    groups = np.arange(len(parts)).repeat(parts).repeat(lengths // _WIDTH)
    lines, groups = _merged(numbers_of(numbers, name).reshape(-1, _WIDTH), groups)
    is_total = lines[:, _INDEX] < 0
    totals = np.zeros((len(parts), _WIDTH))
    totals[groups[is_total]] = lines[is_total]
    lines, groups, sizes = lines[~is_total], groups[~is_total], totals[:, _MAX].astype(np.int64)
    if (wrong := sizes != totals[:, _MIN]).any():
        least, most = totals[wrong][0, [_MIN, _MAX]]
        message = f"`{name}` has vectors of the sizes {least:.0f} and {most:.0f} in one group."
        raise IllegalArgumentException("VECTOR_DIMENSION_MISMATCH", message)
    places = offsets_of(sizes)[groups] + lines[:, _INDEX].astype(np.int64)

    def column(metric: str) -> Any:
        if metric == "count":
            return column_of(totals[:, _NONZEROS].astype(np.int64))
        values = np.zeros(sizes.sum())
        values[places] = _metric(metric, lines, totals[groups])
        return Stored.dense(sizes, values).column(ENGINE_FIELDS)

    fields = [f"f{n}" for n in range(len(metrics))]
    return pa.StructArray.from_arrays(list(map(column, metrics)), fields)
