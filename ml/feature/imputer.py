"""Filling in missing numbers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from ...errors import IllegalArgumentException, InvalidRowError
from ...sql import Column, DataFrame, SparkSession
from ...sql import functions as F
from ...sql.types import DoubleType, StructField, StructType
from ..base import Estimator, Model
from ..builtin import BuiltIn
from ..param.declare import FLOAT, STRING, one_of, param
from ..param.shared import HasRelativeError
from ..schemas import field_of, require_numbers
from .stages import ColumnPairs, as_double, is_number, summary

_STRATEGIES = {
    "mean": F.avg,
    "median": lambda values: F.percentile_approx(values, 0.5),
    "mode": lambda values: F.mode(values, True),
}


class _ImputerParams(ColumnPairs, HasRelativeError):
    strategy = param(
        STRING, "what fills a gap: the mean, median or mode.", "mean", one_of(*_STRATEGIES)
    )
    missingValue = param(FLOAT, "the value that counts as missing, as null always does.", math.nan)

    def _is_missing(self, value: Column) -> Column:
        return value.isNull() | (value == self.getOrDefault(self.missingValue))


def _numbers_in(dataset: DataFrame, name: str) -> Column:
    require_numbers(dataset, name)
    return as_double(dataset, name)


class Imputer(Estimator["ImputerModel"], _ImputerParams, BuiltIn):
    """Learns each column's mean, its median, or the smallest of its most frequent values."""

    def _fit(self, dataset: DataFrame) -> ImputerModel:
        names = [source for source, _ in self._pairs()]
        if len(set(names)) != len(names):
            raise IllegalArgumentException(f"inputCols must name each column once, and is {names}.")
        measure = _STRATEGIES[self.getStrategy()]
        columns = [_numbers_in(dataset, name) for name in names]
        present = [F.when(is_number(each) & ~self._is_missing(each), each) for each in columns]
        row = dataset.agg(*map(measure, present)).collect()[0]
        surrogates = dict(zip(names, row, strict=True))
        if empty := [name for name in names if surrogates[name] is None]:
            raise InvalidRowError(
                f"There is nothing to impute from: {', '.join(empty)} has only null, NaN or the "
                f"missingValue ({self.getMissingValue()})."
            )
        return self._fitted(ImputerModel(surrogates))


class ImputerModel(Model, _ImputerParams, BuiltIn):
    """Fills the gaps. A column keeps its type, so a mean is cut to fit whole numbers."""

    def __init__(self, surrogates: Mapping[str, float]) -> None:
        super().__init__()
        self._surrogates = dict(surrogates)

    @property
    def surrogateDF(self) -> DataFrame:
        """One row, with what fills the gaps of each column."""
        schema = StructType([StructField(name, DoubleType(), False) for name in self._surrogates])
        return SparkSession.active().createDataFrame([tuple(self._surrogates.values())], schema)

    def _data(self) -> Mapping[str, Any]:
        return {"surrogates": self._surrogates}

    def __repr__(self) -> str:
        missing = "NaN" if math.isnan(self.getMissingValue()) else self.getMissingValue()
        return summary(
            self, strategy=self.getStrategy(), missingValue=missing, **self._column_counts()
        )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        filled = {}
        for source, target in self._pairs():
            if source not in self._surrogates:
                raise IllegalArgumentException(f"{self.uid} was not fitted to a column `{source}`.")
            given = _numbers_in(dataset, source)
            value = F.when(self._is_missing(given), self._surrogates[source]).otherwise(given)
            filled[target] = value.cast(field_of(dataset, source).dataType)
        return dataset.withColumns(filled)
