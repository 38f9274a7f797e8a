"""From the index of a category to a vector with a single 1."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import IllegalArgumentException, InvalidRowError
from ...sql import DataFrame
from ...sql import functions as F
from ...sql.types import StructField
from .. import attributes
from ..attributes import Attribute
from ..base import Estimator, Model
from ..blocks import with_column
from ..builtin import BuiltIn
from ..columns import nulls_of, numbers_of
from ..linalg import VectorUDT
from ..param.declare import BOOL, STRING, one_of, param
from ..param.shared import HasHandleInvalid
from ..schemas import field_of, require_new, require_numbers
from .entries import sparse_vectors
from .stages import ColumnPairs, as_double, summary

_MAX_INDEX = 2**31 - 2


class _OneHotEncoderParams(ColumnPairs, HasHandleInvalid):
    dropLast = param(BOOL, "whether the last category is all zeros, with no element.", True)
    handleInvalid = param(
        STRING,
        "what to do with an unseen index: error, or keep it as one more category.",
        "error",
        one_of("error", "keep"),
    )


def _category_names(field: StructField) -> Sequence[str] | None:
    if (attribute := attributes.attribute_of(field)) is None:
        return None
    if attribute.kind == "numeric":
        raise IllegalArgumentException(f"The column `{field.name}` is described as continuous.")
    if attribute.values is not None or attribute.categories is None:
        return attribute.values
    return list(map(str, range(attribute.categories)))


class OneHotEncoder(Estimator["OneHotEncoderModel"], _OneHotEncoderParams, BuiltIn):
    """Learns the number of categories, from a column's metadata or else from its largest index."""

    def _fit(self, dataset: DataFrame) -> OneHotEncoderModel:
        sources, sizes = [], {}
        for source, target in self._pairs():
            require_numbers(dataset, source)
            require_new(dataset, target)
            sources.append(source)
            if (names := _category_names(field_of(dataset, source))) is not None:
                sizes[source] = len(names)
        if unknown := [source for source in sources if source not in sizes]:
            sizes |= _counted(dataset, unknown)
        return self._fitted(OneHotEncoderModel([sizes[source] for source in sources]))


def _counted(dataset: DataFrame, names: Sequence[str]) -> dict[str, int]:
    measures = []
    for name in names:
        index = as_double(dataset, name)
        is_valid = index.between(0, _MAX_INDEX) & (index == F.rint(index))
        wrong = F.when(is_valid, None).otherwise(F.coalesce(index.cast("string"), F.lit("null")))
        measures += [F.max(index), F.min(wrong)]
    row = dataset.agg(*measures).collect()[0]
    for name, example in zip(names, row[1::2], strict=True):
        if example is not None:
            message = f"The column `{name}` must hold indices, whole and from 0, but has {example}."
            raise InvalidRowError(message)
    return {name: int(largest or 0) + 1 for name, largest in zip(names, row[::2], strict=True)}


class OneHotEncoderModel(Model, _OneHotEncoderParams, BuiltIn):
    """Makes a sparse vector of each index."""

    def __init__(self, sizes: Sequence[int]) -> None:
        super().__init__()
        self._sizes = list(sizes)

    @property
    def categorySizes(self) -> list[int]:
        """The number of categories of each column."""
        return list(self._sizes)

    def _data(self) -> Mapping[str, Any]:
        return {"sizes": self._sizes}

    def __repr__(self) -> str:
        facts = {"dropLast": self.getDropLast(), "handleInvalid": self.getHandleInvalid()}
        return summary(self, **facts, **self._column_counts())

    def _transform(self, dataset: DataFrame) -> DataFrame:
        keep = self.getHandleInvalid() == "keep"
        for source, target, categories in self._with_fitted(self._sizes):
            require_numbers(dataset, source)
            size = categories + keep - self.getDropLast()
            if (names := _category_names(field_of(dataset, source))) is None:
                names = list(map(str, range(categories)))
            elif len(names) != categories:
                raise IllegalArgumentException(
                    f"{self.uid} expected {categories} categories in the column `{source}`, but "
                    f"its metadata gives {len(names)}."
                )
            elements = [Attribute("binary", name) for name in [*names, "invalidValues"][:size]]
            function = functools.partial(_encoded, source, categories, size, keep)
            metadata = attributes.vector_metadata(elements)
            dataset = with_column(dataset, target, VectorUDT(), function, [source], metadata)
        return dataset


def _encoded(name: str, categories: int, size: int, keep: bool, column: pa.Array) -> pa.Array:
    indices, nulls = numbers_of(column, name, null=0), nulls_of(column)
    is_known = (indices >= 0) & (indices < categories)
    if not keep and not is_known.all():
        raise InvalidRowError(
            f"Unseen value {indices[~is_known][0]} in the column `{name}`, whose indices go from "
            f"0 to {categories - 1}. Set handleInvalid to 'keep' to allow others."
        )
    indices = np.where(is_known, indices, categories).astype(np.int32)
    rows = np.flatnonzero((indices < size) & ~nulls)
    vectors = sparse_vectors(np.full(len(column), size), rows, indices[rows], np.ones(len(rows)))
    return vectors._replace(nulls=nulls).column()
