"""Cutting numbers at thresholds."""

import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ...errors import IllegalArgumentException, InvalidRowError
from ...sql import DataFrame
from ...sql import functions as F
from ...sql.literals import double_text
from ...sql.types import DoubleType
from .. import attributes
from ..arrays import Array
from ..attributes import Attribute
from ..base import Estimator, Transformer
from ..blocks import with_column
from ..builtin import BuiltIn
from ..columns import column_of, nulls_of, numbers_of
from ..linalg import VectorUDT
from ..param.declare import FLOAT, FLOAT_LISTS, FLOATS, INT, INTS, Check, at_least, param
from ..param.shared import HasRelativeError, HasThreshold, HasThresholds
from ..schemas import appended, column_named, field_of, require_new, require_numbers, wrong_type
from .entries import compressed, in_forms, only
from .stages import ColumnPairs, HandlesInvalid, as_double, is_number, present_vectors


def _are_splits(splits: Sequence[float]) -> bool:
    return len(splits) >= 3 and all(low < high for low, high in itertools.pairwise(splits))


class Bucketizer(Transformer, ColumnPairs, HandlesInvalid, BuiltIn):
    """Gives each number the index of its bucket. NaN is invalid, and is kept in one more bucket."""

    splits = param(
        FLOATS,
        "the bounds of the buckets. Each holds its lower bound, and the last its upper one too.",
        check=Check("three or more increasing numbers", _are_splits),
    )
    splitsArray = param(
        FLOAT_LISTS,
        "the splits of each of inputCols.",
        check=Check(
            "lists of three or more increasing numbers", lambda lists: all(map(_are_splits, lists))
        ),
    )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        mode = self.getHandleInvalid()
        for source, target, splits in self._with_fitted(
            self._for_each_column("splits", "splitsArray")
        ):
            require_numbers(dataset, source)
            if mode == "skip":
                dataset = dataset.filter(is_number(as_double(dataset, source)))
            labels = list(map(", ".join, itertools.pairwise(map(double_text, splits))))
            metadata = Attribute("nominal", values=labels, ordered=True).metadata()
            function = functools.partial(_buckets, source, np.array(splits), mode == "keep")
            inputs = [as_double(dataset, source)]
            dataset = with_column(dataset, target, DoubleType(), function, inputs, metadata)
        return dataset


def _ordered(numbers: Array) -> Array:
    """Java's search takes -0.0 to be below 0.0."""
    return np.where((numbers == 0) & np.signbit(numbers), -math.ulp(0), numbers)


def _buckets(name: str, splits: Array, keep: bool, column: pa.Array) -> pa.Array:
    numbers = numbers_of(column, name, null=splits[0])
    if (nans := np.isnan(numbers)).any() and not keep:
        message = f"The column `{name}` has a NaN. Set handleInvalid to 'keep' or 'skip'."
        raise InvalidRowError(message)
    if (outside := (numbers < splits[0]) | (numbers > splits[-1])).any():
        raise InvalidRowError(
            f"The column `{name}` has {numbers[outside][0]}, outside the bounds of the splits, "
            f"[{splits[0]}, {splits[-1]}]. Infinite splits at the ends take every number."
        )
    buckets = _ordered(splits[1:-1]).searchsorted(_ordered(numbers), "right").astype(np.float64)
    buckets[nans] = len(splits) - 1
    return column_of(buckets, nulls_of(column))


class QuantileDiscretizer(
    Estimator[Bucketizer], ColumnPairs, HandlesInvalid, HasRelativeError, BuiltIn
):
    """Finds the splits that fill buckets equally. Repeated values can make the buckets fewer."""

    numBuckets = param(INT, "the number of buckets (>= 2).", 2, at_least(2))
    numBucketsArray = param(
        INTS,
        "the number of buckets for each of inputCols.",
        check=Check("numbers of at least 2", lambda counts: all(each >= 2 for each in counts)),
    )

    def _fit(self, dataset: DataFrame) -> Bucketizer:
        wanted, quantiles = (
            self._with_fitted(self._for_each_column("numBuckets", "numBucketsArray")),
            [],
        )
        for source, target, count in wanted:
            require_numbers(dataset, source)
            require_new(dataset, target)
            value, shares = as_double(dataset, source), [step / count for step in range(1, count)]
            quantiles.append(F.percentile_approx(F.when(is_number(value), value), shares))
        splits = []
        for (source, _, _), found in zip(wanted, dataset.agg(*quantiles).collect()[0], strict=True):
            splits.append(sorted({-math.inf, *(each + 0.0 for each in found or ()), math.inf}))
            if not _are_splits(splits[-1]):
                raise IllegalArgumentException(f"The column `{source}` has no finite quantile.")
        if self.isSet("inputCols"):
            return self._copyValues(Bucketizer(splitsArray=splits))
        return self._copyValues(Bucketizer(splits=splits[0], outputCol=self.getOutputCol()))


class Binarizer(Transformer, ColumnPairs, HasThreshold, HasThresholds, BuiltIn):
    """Turns doubles, or the elements of vectors, into 1 above a threshold and else into 0."""

    threshold = param(FLOAT, "the value above which a number becomes 1.", 0.0)
    thresholds = param(FLOATS, "the threshold of each of inputCols.")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        for source, target, threshold in self._with_fitted(
            self._for_each_column("threshold", "thresholds")
        ):
            field, value = field_of(dataset, source), column_named(dataset, source)
            if isinstance(field.dataType, VectorUDT):
                size = attributes.vector_size(field)
                metadata = None if size is None else attributes.size_metadata(size)
                function = functools.partial(_binarized, source, threshold)
                dataset = with_column(dataset, target, VectorUDT(), function, [source], metadata)
            elif isinstance(field.dataType, DoubleType):
                flag = F.when(is_number(value) & (value > threshold), 1.0).otherwise(0.0)
                dataset = appended(dataset, target, flag, Attribute("binary").metadata())
            else:
                raise wrong_type(source, "double or vector", field.dataType)
        return dataset


def _binarized(name: str, threshold: float, column: pa.Array) -> pa.Array:
    vectors = present_vectors(column, name)
    if threshold >= 0:
        ones = vectors.values > threshold
    else:  # Zeros become ones and, as in Spark, so does NaN.
        vectors = in_forms(only(vectors, vectors.values != 0), np.zeros(len(column), np.bool_))
        ones = ~(vectors.values <= threshold)
    return compressed(vectors._replace(values=ones.astype(np.float64))).column()
