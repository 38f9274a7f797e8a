"""Between DataFrames and the arrays of ALS, with Spark's checks of ids and ratings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ...sql import functions as F
from ...sql.types import ArrayType, FloatType, IntegerType, StructField, StructType
from ..arrays import Array
from ..columns import column_of, nulls_of
from ..schemas import column_named, require_numbers
from .layout import Factors, Ratings
from .top_k import Best

if TYPE_CHECKING:
    from ...api.rdd import RDD
    from ...sql import Column, DataFrame, SparkSession

_FACTORS = StructType(
    [
        StructField("id", IntegerType(), False),
        StructField("features", ArrayType(FloatType(), False)),
    ]
)
_BATCH_VALUES = 1 << 20
_LARGEST_FLOAT = float(np.finfo(np.float32).max)


def checked_ids(frame: DataFrame, name: str) -> Column:
    """A column as integers. It fails on a value that is not one."""
    require_numbers(frame, name)
    given = column_named(frame, name)
    whole = given.try_cast("int")
    complaint = (
        f"The ids of ALS are whole numbers that fit an integer, but the column `{name}` has "
    )
    return F.when(given == whole, whole).otherwise(_failure(complaint, given))


def _failure(complaint: str, given: Column) -> Column:
    shown = F.coalesce(given.cast("string"), F.lit("a null"))
    return F.raise_error(F.concat(F.lit(complaint), shown))


def _checked_ratings(frame: DataFrame, name: str) -> Column:
    require_numbers(frame, name)
    given = column_named(frame, name).cast("double")
    complaint = f"A rating is a number that fits a float, but the column `{name}` has "
    fits = F.abs(given) <= _LARGEST_FLOAT
    return F.when(fits, given.cast("float")).otherwise(_failure(complaint, given))


def ratings_of(frame: DataFrame, user: str, item: str, rating: str | None) -> RDD[Ratings]:
    """The users are the targets. Without a column of ratings, each is 1."""
    values = _checked_ratings(frame, rating) if rating else F.lit(1).cast("float")
    columns = frame.select(checked_ids(frame, user), checked_ids(frame, item), values)
    return columns.toDF(*Ratings._fields).to_arrow_rdd().mapPartitions(_joined_ratings)


def _numbers(column: pa.Array) -> Array:
    return np.from_dlpack(column)


def _joined_ratings(batches: Iterable[pa.RecordBatch]) -> Iterator[Ratings]:
    """Large pieces, since each is cut into one for every partition."""
    waiting, count = [], 0
    for batch in batches:
        waiting.append([_numbers(column) for column in batch.columns])
        if (count := count + batch.num_rows) >= _BATCH_VALUES // 4:
            yield Ratings(*map(np.concatenate, zip(*waiting, strict=True)))
            waiting, count = [], 0
    if waiting:
        yield Ratings(*map(np.concatenate, zip(*waiting, strict=True)))


def factor_frame(spark: SparkSession, factors: RDD[Factors]) -> DataFrame:
    """A row for each id."""
    return spark.from_arrow_rdd(factors.flatMap(_factor_batches), _FACTORS)


def _factor_batches(factors: Factors) -> Iterator[pa.RecordBatch]:
    for piece in factors.pieces(max(_BATCH_VALUES // factors.matrix.shape[1], 1)):
        yield pa.record_batch(list(map(column_of, piece)), _FACTORS.names)


def factors_of(frame: DataFrame) -> RDD[Factors]:
    """The inverse of `factor_frame`."""
    return frame.to_arrow_rdd().map(lambda batch: Factors(_numbers(batch[0]), _matrix(batch[1])))


def _matrix(lists: pa.Array) -> Array:
    return _numbers(lists.flatten()).reshape(len(lists), -1)


def dot_products(users: pa.Array, items: pa.Array) -> Array:
    """The score of each pair of factors, and NaN where either is null."""
    known = ~(nulls_of(users) | nulls_of(items))
    scores = np.full(len(known), np.nan, np.float32)
    if known.any():
        chosen = column_of(known)
        scores[known] = np.einsum(
            "nk,nk->n", *(_matrix(each.filter(chosen)) for each in (users, items))
        )
    return scores


def recommendation_frame(spark: SparkSession, best: RDD[Best], own: str, other: str) -> DataFrame:
    """A row for each id of the column `own`, with its best ids of the column `other`."""
    entry = StructType([StructField(other, IntegerType()), StructField("rating", FloatType())])
    schema = StructType(
        [StructField(own, IntegerType(), False), StructField("recommendations", ArrayType(entry))]
    )
    return spark.from_arrow_rdd(best.map(partial(_recommendation_batch, entry.names)), schema)


def _recommendation_batch(names: list[str], best: Best) -> pa.RecordBatch:
    columns = [column_of(best.partners.ravel()), column_of(best.scores.ravel())]
    offsets = np.arange(len(best.ids) + 1, dtype=np.int32) * best.scores.shape[1]
    lists = pa.ListArray.from_arrays(column_of(offsets), pa.StructArray.from_arrays(columns, names))
    return pa.record_batch([column_of(best.ids), lists], ["id", "recommendations"])
