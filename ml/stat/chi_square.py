"""Pearson's test of whether each feature is independent of the label."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ...errors import IllegalArgumentException
from ...sql import functions as F
from ...sql.types import ArrayType, DoubleType, IntegerType, StructType
from ..blocks import vector_size
from ..columns import checked_vectors, column_of, numbers_of, scipy_module
from ..linalg import DenseVector, VectorUDT
from ..schemas import column_named, no_rows, require_numbers, require_vectors

if TYPE_CHECKING:
    from ...sql import DataFrame

_MAX_CATEGORIES = 10_000
# The number of a feature that every row has, by which the rows of each label are counted.
_ALL_ROWS = -1


class ChiSquareTest:
    """Features and labels are categories: each value is one."""

    @staticmethod
    def test(
        dataset: DataFrame, featuresCol: str, labelCol: str, flatten: bool = False
    ) -> DataFrame:
        """The p-values, degrees of freedom and statistics: in one row, or one for each feature."""
        require_vectors(dataset, featuresCol)
        require_numbers(dataset, labelCol)
        tail = scipy_module("special").chdtrc
        size = vector_size(dataset, featuresCol)
        freedom, statistics = _statistics(size, *_counts(dataset, featuresCol, labelCol, size))
        p_values = np.where(freedom > 0, tail(np.maximum(freedom, 1), statistics), 1.0)
        schema, integer, double = StructType(), IntegerType(), DoubleType()
        rows: Iterable[Any]
        if flatten:
            schema.add("featureIndex", integer, False).add("pValue", double, False)
            schema.add("degreesOfFreedom", integer, False).add("statistic", double, False)
            columns = p_values.tolist(), freedom.tolist(), statistics.tolist()
            rows = zip(range(size), *columns, strict=True)
        else:
            schema.add("pValues", VectorUDT()).add("degreesOfFreedom", ArrayType(integer, False))
            schema.add("statistics", VectorUDT())
            rows = [(DenseVector(p_values), freedom.tolist(), DenseVector(statistics))]
        return dataset.sparkSession.createDataFrame(rows, schema)


def _cells(features: str, label: str, size: int, batches: Iterable[Any]) -> Iterator[Any]:
    """A row for each value that is not zero, and one for each row."""
    for batch in batches:
        stored = checked_vectors(batch.column(0), features, size)[0]
        labels, kept = numbers_of(batch.column(1), label), stored.values != 0
        columns = [
            np.append(stored.positions()[kept], np.full(len(labels), _ALL_ROWS, np.int32)),
            np.append(stored.values[kept], np.zeros(len(labels))),
            np.append(labels.repeat(stored.counts)[kept], labels),
        ]
        yield pa.RecordBatch.from_arrays(list(map(column_of, columns)), ["feature", "x", "y"])


def _counts(dataset: DataFrame, features: str, label: str, size: int) -> list[Any]:
    """The columns feature, value, label and count."""
    pairs = dataset.select(column_named(dataset, features), column_named(dataset, label))
    split = functools.partial(_cells, features, label, size)
    counts = pairs.mapInArrow(split, "feature int, x double, y double").groupBy("feature", "x", "y")
    table = counts.count().cache()
    try:
        category = F.when(F.col("feature") == _ALL_ROWS, F.col("y")).otherwise(F.col("x"))
        kinds = table.groupBy("feature").agg(F.count_distinct(category).alias("kinds"))
        if found := kinds.where(F.col("kinds") > _MAX_CATEGORIES).orderBy("feature").first():
            what = f"`{label}`" if found[0] == _ALL_ROWS else f"feature {found[0]} of `{features}`"
            raise IllegalArgumentException(
                f"The chi-square test needs categories, and {what} has more than "
                f"{_MAX_CATEGORIES:,} values."
            )
        columns = table.toArrow().columns
    finally:
        table.unpersist()
    if not len(columns[0]):
        raise no_rows(features)
    return [numbers_of(column, features) for column in columns]


def _statistics(size: int, features: Any, x: Any, y: Any, counts: Any) -> tuple[Any, Any]:
    """The degrees of freedom and the statistic of each feature."""
    order = features.argsort(kind="stable")
    x, counts, y = x[order], counts[order], np.unique(y[order], return_inverse=True)[1]
    starts = features[order].searchsorted(np.arange(size + 1))
    of_labels = np.bincount(y[: starts[0]], counts[: starts[0]])
    freedom, statistics = np.zeros(size, np.int32), np.zeros(size)
    for feature in np.flatnonzero(np.diff(starts)):
        own = slice(starts[feature], starts[feature + 1])
        values = np.unique(x[own], return_inverse=True)[1]
        observed = np.zeros((values.max() + 2, len(of_labels)))
        observed[values, y[own]] = counts[own]
        observed[-1] = of_labels - observed.sum(axis=0)  # The zeros.
        observed = observed[observed.any(axis=1)]
        expected = np.outer(observed.sum(axis=1), of_labels) / of_labels.sum()
        freedom[feature] = (len(observed) - 1) * (len(of_labels) - 1)
        statistics[feature] = ((observed - expected) ** 2 / expected).sum()
    return freedom, statistics
