"""The correlations between all pairs of features."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import IllegalArgumentException
from ...sql.types import StructType
from ..arrays import Rows, dense
from ..blocks import vector_size
from ..columns import rows_of
from ..linalg import DenseMatrix, MatrixUDT
from ..moments import Moments, merged
from ..schemas import column_named, require_vectors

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
            message = f"`method` is pearson or spearman, not {method!r}."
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
    blocks = batches.map(lambda batch: rows_of(batch.column(0), column, size))
    parts = (_ranked(blocks, size) if of_ranks else blocks).mapPartitions(_moments)
    whole = merged(parts.toLocalIterator() if size > _FEW_FEATURES else parts.collect())
    if whole is None or whole.weight < 2:
        raise IllegalArgumentException(f"A covariance needs two rows or more of `{column}`.")
    return whole.scatter / (whole.weight - 1)


@np.errstate(all="ignore")
def _moments(blocks: Iterable[Rows]) -> list[Moments | None]:
    return [merged(Moments.of(X, np.ones(X.shape[0]), pairs=True) for X in blocks)]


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
    features = np.hstack(list(map(dense, parts)))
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
