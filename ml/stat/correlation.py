"""The correlations between all pairs of features."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...errors import IllegalArgumentException
from ...sql.types import StructType
from ..blocks import Rows, column_named, require_vectors, rows_of, vector_size
from ..linalg import DenseMatrix, MatrixUDT

if TYPE_CHECKING:
    from ...rdd import RDD
    from ...sql import DataFrame

# The result is one value, which holds at most 2 GiB.
_MAX_FEATURES = 16_000
# With more, the driver takes one partition's matrix at a time.
_FEW_FEATURES = 1000
# Features are ranked in at most so many bands, each of which is in one task's memory.
_BANDS = 256
# As in Spark, a feature with no more variance than this is constant.
_NO_VARIANCE = 1e-12


class Correlation:
    """Correlation matrices."""

    @staticmethod
    def corr(dataset: DataFrame, column: str, method: str = "pearson") -> DataFrame:
        """One row with the matrix of `pearson` or `spearman`. A constant feature gives NaN."""
        if method not in ("pearson", "spearman"):
            message = (
                f"Unrecognized method name {method}. Supported correlations: pearson, spearman"
            )
            raise IllegalArgumentException(message)
        matrix = _correlations(covariance(dataset, column, of_ranks=method == "spearman"))
        value = DenseMatrix(len(matrix), len(matrix), matrix.ravel())
        schema = StructType().add(f"{method}({column})", MatrixUDT(), False)
        return dataset.sparkSession.createDataFrame([(value,)], schema)


def covariance(frame: DataFrame, column: str, *, of_ranks: bool = False) -> Any:
    """The unbiased covariance of each two features, or of their ranks, as an array of numpy's."""
    require_vectors(frame, column)
    if (size := vector_size(frame, column)) > _MAX_FEATURES:
        message = f"`{column}` has {size:,} features, and the limit is {_MAX_FEATURES:,}."
        raise IllegalArgumentException(message)
    batches = frame.select(column_named(frame, column)).to_arrow_rdd()
    blocks = batches.filter(lambda batch: batch.num_rows).map(
        lambda batch: rows_of(batch.column(0), column, size)
    )
    parts = (
        (_ranked(blocks, size) if of_ranks else blocks).map(_scatter_of).mapPartitions(_all_merged)
    )
    whole = next(
        _all_merged(parts.toLocalIterator() if size > _FEW_FEATURES else parts.collect()), None
    )
    if whole is None or whole.rows < 2:
        raise IllegalArgumentException(f"A covariance needs two rows or more of `{column}`.")
    return whole.products / (whole.rows - 1)


class _Scatter(NamedTuple):
    rows: int
    means: Any
    # The sums of the products of each two features' distances from their means.
    products: Any


@np.errstate(all="ignore")
def _scatter_of(X: Rows) -> _Scatter:
    count, size = X.shape
    means = X.sum(axis=0) / count
    if isinstance(X, np.ndarray):
        gaps = X - means
        return _Scatter(count, means, gaps.T @ gaps)
    # Subtracting afterwards loses digits only for a feature that is seldom zero.
    full = np.flatnonzero(np.bincount(X.indices, minlength=size) > count // 2)
    products = (X.T @ X).toarray() - count * np.outer(means, means)
    gaps = X[:, full].toarray() - means[full]
    products[np.ix_(full, full)] = gaps.T @ gaps
    return _Scatter(count, means, products)


@np.errstate(all="ignore")
def _merged(one: _Scatter, other: _Scatter) -> _Scatter:
    rows, gaps = one.rows + other.rows, other.means - one.means
    between = np.outer(gaps, gaps * (one.rows * other.rows / rows))
    return _Scatter(
        rows, one.means + gaps * other.rows / rows, one.products + other.products + between
    )


def _all_merged(parts: Iterable[_Scatter]) -> Iterator[_Scatter]:
    remaining = iter(parts)
    if first := next(remaining, None):
        yield functools.reduce(_merged, remaining, first)


@np.errstate(all="ignore")
def _correlations(covariances: Any) -> Any:
    variances = covariances.diagonal()
    scales = np.where(variances > _NO_VARIANCE, np.sqrt(variances), np.nan)
    matrix = covariances / np.outer(scales, scales)
    np.fill_diagonal(matrix, 1)
    return matrix


def _ranked(blocks: RDD[Rows], size: int) -> RDD[Rows]:
    """The same blocks of ranks. They are cut into bands of features, ranked, and put together."""
    tasks, bands = (
        max(blocks.context.defaultParallelism, blocks.getNumPartitions()),
        min(size, _BANDS),
    )

    def cut(partition: int, own: Iterable[Rows]) -> Iterator[Any]:
        for number, X in enumerate(own):
            X = X if isinstance(X, np.ndarray) else X.tocsc()
            for band in range(bands):
                part = X[:, size * band // bands : size * (band + 1) // bands]
                yield band, ((partition, number), part.T.copy())

    pieces = blocks.mapPartitionsWithIndex(cut).groupByKey(tasks).flatMap(_ranked_band)
    return pieces.groupByKey(tasks).map(lambda block: np.vstack(_in_order(block[1])[1]).T)


def _in_order(pairs: Iterable[tuple[Any, Any]]) -> tuple[Any, ...]:
    """The keys, sorted, and their values."""
    return tuple(zip(*sorted(pairs, key=lambda pair: pair[0]), strict=True))


def _ranked_band(band: tuple[int, Iterable[Any]]) -> Iterator[Any]:
    keys, parts = _in_order(band[1])
    features = np.hstack(
        [part if isinstance(part, np.ndarray) else part.toarray() for part in parts]
    )
    for values in features:
        # Equal values share the mean of their ranks. NaN is above all, and equal to none.
        order = values.argsort(kind="stable")
        ordered = values[order]
        starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
        counts = np.diff(starts, append=len(values))
        values[order] = (starts + (counts - 1) / 2).repeat(counts)
    ends = np.cumsum([part.shape[1] for part in parts])
    for key, ranks in zip(keys, np.hsplit(features, ends[:-1]), strict=True):
        yield key, (band[0], ranks.copy())
