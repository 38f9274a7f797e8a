"""From labels to their indices, and back."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa

from ...errors import IllegalArgumentException, InvalidRowError
from ...sql import Column, DataFrame
from ...sql import functions as F
from ...sql.types import DoubleType, FloatType, NumericType, StringType
from ..attributes import Attribute, attribute_of
from ..base import Estimator, Model, Transformer
from ..blocks import with_column
from ..builtin import BuiltIn
from ..columns import column_of, numbers_of
from ..param.declare import STRING, STRINGS, one_of, param
from ..param.shared import HasInputCol, HasOutputCol
from ..schemas import column_named, field_of, find_field, require_new, require_numbers, wrong_type
from .stages import ColumnPairs, HandlesInvalid, summary
from .terms import mapped


class _StringIndexerParams(ColumnPairs, HandlesInvalid):
    stringOrderType = param(
        STRING,
        "the order of labels: frequencyDesc, frequencyAsc, alphabetDesc or alphabetAsc. Equally "
        "frequent labels are in alphabetical order.",
        "frequencyDesc",
        one_of("frequencyDesc", "frequencyAsc", "alphabetDesc", "alphabetAsc"),
    )


def _labels_in(dataset: DataFrame, name: str) -> Column:
    if not isinstance(kind := field_of(dataset, name).dataType, StringType | NumericType):
        raise wrong_type(name, "a string or a number", kind)
    value = column_named(dataset, name)
    if isinstance(kind, FloatType | DoubleType):
        value = F.when(~F.isnan(value), value)
    return value.cast("string")


class StringIndexer(Estimator["StringIndexerModel"], _StringIndexerParams, BuiltIn):
    """Numbers the distinct strings or numbers of a column, by default the most frequent first."""

    def _fit(self, dataset: DataFrame) -> StringIndexerModel:
        pairs, order = self._pairs(), self.getStringOrderType()
        require_new(dataset, *(target for _, target in pairs))
        labels = F.array(*(_labels_in(dataset, source) for source, _ in pairs))
        counts = dataset.select(F.posexplode(labels)).dropna().groupBy("pos", "col").count()
        keys = [F.desc("col") if order == "alphabetDesc" else F.asc("col")]
        if order.startswith("frequency"):
            keys.insert(0, F.desc("count") if order == "frequencyDesc" else F.asc("count"))
        found: list[list[str]] = [[] for _ in pairs]
        for position, label, _ in counts.orderBy(*keys).collect():
            found[position].append(label)
        return self._fitted(StringIndexerModel(found))


class StringIndexerModel(Model, _StringIndexerParams, BuiltIn):
    """Gives each label its index. A null or an unseen label is invalid, and is kept as the last."""

    def __init__(self, labels: Sequence[Sequence[str]]) -> None:
        super().__init__()
        self._labels = [list(each) for each in labels]

    @classmethod
    def from_labels(
        cls,
        labels: Sequence[str],
        inputCol: str,
        outputCol: str | None = None,
        handleInvalid: str | None = None,
    ) -> Self:
        """A model with these labels."""
        return cls([labels]).setParams(
            inputCol=inputCol, outputCol=outputCol, handleInvalid=handleInvalid
        )

    @classmethod
    def from_arrays_of_labels(
        cls,
        arrayOfLabels: Sequence[Sequence[str]],
        inputCols: Sequence[str],
        outputCols: Sequence[str] | None = None,
        handleInvalid: str | None = None,
    ) -> Self:
        """A model with these labels for each column."""
        return cls(arrayOfLabels).setParams(
            inputCols=inputCols, outputCols=outputCols, handleInvalid=handleInvalid
        )

    @property
    def labels(self) -> list[str]:
        """The labels of the only column, by index."""
        if len(self._labels) != 1:
            raise IllegalArgumentException(f"{self.uid} has several columns: use labelsArray.")
        return list(self._labels[0])

    @property
    def labelsArray(self) -> list[list[str]]:
        """The labels of each column, by index."""
        return [list(each) for each in self._labels]

    def _data(self) -> Mapping[str, Any]:
        return {"labels": self._labels}

    def __repr__(self) -> str:
        facts = {"handleInvalid": self.getHandleInvalid()}
        if self.isSet("stringOrderType"):
            facts["stringOrderType"] = self.getStringOrderType()
        return summary(self, **facts, **self._column_counts())

    def _transform(self, dataset: DataFrame) -> DataFrame:
        mode = self.getHandleInvalid()
        for source, target, labels in self._with_fitted(self._labels):
            if find_field(dataset, source) is None:
                continue  # As in Spark, so that a pipeline can score rows that have no label.
            function = functools.partial(_indices, source, _numbered(labels), mode == "error")
            values = [*labels, "__unknown"] if mode == "keep" else labels
            metadata = Attribute("nominal", target, values).metadata()
            inputs = [_labels_in(dataset, source)]
            dataset = with_column(
                dataset, target, DoubleType(), function, inputs, metadata, nullable=False
            )
            if mode == "skip":
                dataset = dataset.filter(column_named(dataset, target) < len(labels))
        return dataset


def _numbered(labels: Sequence[str]) -> dict[str, int]:
    return {label: index for index, label in enumerate(labels)}


def _indices(name: str, known: Mapping[str, int], strict: bool, column: pa.Array) -> Any:
    def index_of(label: str) -> int:
        if strict and label not in known:
            what = "A null or a NaN" if label is None else f"Unseen label {label!r}"
            raise InvalidRowError(
                f"{what} in the column `{name}`. Set handleInvalid to 'keep' or 'skip'."
            )
        return known.get(label, len(known))

    return mapped(column, index_of, np.float64)


class IndexToString(Transformer, HasInputCol, HasOutputCol, BuiltIn):
    """Turns indices back into labels."""

    labels = param(STRINGS, "the labels by index. Without any, the input's metadata gives them.")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        name = self.getInputCol()
        require_numbers(dataset, name)
        described = attribute_of(field_of(dataset, name))
        labels = self._optional(self.labels) or (described and described.values)
        if not labels:
            message = f"The column `{name}` has no labels in its metadata. Set `labels`."
            raise IllegalArgumentException(message)
        known = pa.array(labels, pa.string())

        def labels_of(column: pa.Array) -> pa.Array:
            numbers = numbers_of(column, name)
            if (wrong := ~((numbers > -1) & (numbers < len(known)))).any():
                message = f"The column `{name}` has {numbers[wrong][0]}, an unseen index."
                raise InvalidRowError(message)
            return known.take(column_of(numbers.astype(np.int64)))

        return with_column(dataset, self.getOutputCol(), StringType(), labels_of, [name])
