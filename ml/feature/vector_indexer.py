"""Finding which elements of vectors are categories."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import IllegalArgumentException, InvalidRowError
from ...sql import DataFrame
from ...sql.literals import double_text
from .. import attributes
from ..arrays import Array
from ..attributes import Attribute
from ..base import Estimator, Model
from ..blocks import vector_size, with_column
from ..builtin import BuiltIn
from ..columns import checked_vectors
from ..linalg import VectorUDT
from ..param.declare import INT, at_least, param
from ..schemas import column_named, field_of, require_vectors
from .entries import owners
from .scalers import ScalerParams
from .stages import HandlesInvalid, summary


class _VectorIndexerParams(ScalerParams, HandlesInvalid):
    maxCategories = param(
        INT, "the most distinct values that a categorical element has (>= 2).", 20, at_least(2)
    )


def _by_element(positions: Array, wanted: Array) -> Iterator[tuple[int, Array]]:
    """Each element that is `wanted` and has stored values, with where those are."""
    places = np.flatnonzero(wanted[positions])
    places = places[positions[places].argsort(kind="stable")]
    elements, firsts = np.unique(positions[places], return_index=True)
    return zip(elements.tolist(), np.split(places, firsts[1:]), strict=False)


class _Census:
    """The distinct values of each element, up to a limit."""

    def __init__(self, size: int, limit: int) -> None:
        self.limit = limit
        self.values: dict[int, Array] = {}
        self.has_zero, self.has_few = np.zeros(size, np.bool_), np.ones(size, np.bool_)

    def _add(self, element: int, values: Array) -> None:
        known = np.union1d(self.values.pop(element, values[:0]), values)
        self.has_few[element] &= len(known) <= self.limit
        if self.has_few[element]:
            self.values[element] = known

    def counted(self, name: str, batch: pa.RecordBatch) -> _Census:
        vectors, size = checked_vectors(batch.column(0), name, len(self.has_few))
        held = vectors.values != 0
        positions, values = vectors.positions()[held], vectors.values[held]
        self.has_zero |= np.bincount(positions, minlength=size) < len(batch)
        for element, places in _by_element(positions, self.has_few):
            self._add(element, values[places])
        return self

    def merged(self, other: _Census) -> _Census:
        self.has_zero |= other.has_zero
        self.has_few &= other.has_few
        for element, values in other.values.items():
            self._add(element, values)
        return self

    def categories(self) -> dict[int, list[float]]:
        """Zero comes first, so that sparse vectors stay sparse."""
        found = {
            element: [0.0] * int(self.has_zero[element])
            + list(map(float, self.values.get(element, ())))
            for element in np.flatnonzero(self.has_few).tolist()
        }
        return {
            element: values for element, values in found.items() if 0 < len(values) <= self.limit
        }


class VectorIndexer(Estimator["VectorIndexerModel"], _VectorIndexerParams, BuiltIn):
    """Takes the elements with few distinct values as categories, which trees then split as such."""

    def _fit(self, dataset: DataFrame) -> VectorIndexerModel:
        name = self._checked_input(dataset)
        size = vector_size(dataset, name)
        census = (
            dataset.select(column_named(dataset, name))
            .to_arrow_rdd()
            .aggregate(
                _Census(size, self.getMaxCategories()),
                lambda own, batch: own.counted(name, batch),
                _Census.merged,
            )
        )
        return self._fitted(VectorIndexerModel(size, census.categories()))


class VectorIndexerModel(Model, _VectorIndexerParams, BuiltIn):
    """Replaces categories by their indices. An unseen one is invalid, and is kept as the last."""

    def __init__(self, size: int, categories: Mapping[int, Sequence[float]]) -> None:
        super().__init__()
        self._size, self._categories = size, categories

    @property
    def numFeatures(self) -> int:
        """The size of the vectors."""
        return self._size

    @property
    def categoryMaps(self) -> dict[int, dict[float, int]]:
        """For each categorical element, the index of each of its values."""
        return {
            element: {value: index for index, value in enumerate(values)}
            for element, values in self._categories.items()
        }

    def _data(self) -> Mapping[str, Any]:
        return {"size": self._size, "categories": self._categories}

    def __repr__(self) -> str:
        return summary(self, "handleInvalid", numFeatures=self._size)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        name, target, mode = self.getInputCol(), self.getOutputCol(), self.getHandleInvalid()
        require_vectors(dataset, name)
        tables = {element: np.array(values) for element, values in self._categories.items()}
        function = functools.partial(_indexed, name, self._size, tables, mode)
        metadata = attributes.vector_metadata(self._elements(dataset))
        dataset = with_column(dataset, target, VectorUDT(), function, [name], metadata)
        return (
            dataset.filter(column_named(dataset, target).isNotNull()) if mode == "skip" else dataset
        )

    def _elements(self, dataset: DataFrame) -> list[Attribute]:
        field = field_of(dataset, self.getInputCol())
        if (size := attributes.vector_size(field)) not in (None, self._size):
            raise IllegalArgumentException(
                f"The column `{field.name}` has vectors of size {size}, where {self._size} is "
                "needed."
            )
        elements = attributes.elements_of(field) or [Attribute()] * self._size
        keep = self.getHandleInvalid() == "keep"
        # As in Spark, the labels are in the order of their values, even where zero has index 0.
        for element, values in self._categories.items():
            labels = list(map(double_text, sorted(values))) + ["__unknown"] * keep
            if len(labels) == 2 and not keep:
                elements[element] = Attribute("binary", elements[element].name, labels)
            else:
                elements[element] = Attribute(
                    "nominal", elements[element].name, labels, ordered=False
                )
        return elements


def _indexed(
    name: str, size: int, tables: Mapping[int, Array], mode: str, column: pa.Array
) -> pa.Array:
    vectors, _ = checked_vectors(column, name, size)
    rows, values, skipped = owners(vectors.counts), vectors.values.copy(), vectors.nulls.copy()
    is_category = np.zeros(size, np.bool_)
    is_category[list(tables)] = True
    for element, places in _by_element(vectors.positions(), is_category):
        table, given = tables[element], values[places]
        order = table.argsort()
        indices = order[table[order].searchsorted(given).clip(max=len(table) - 1)]
        unseen = table[indices] != given
        if mode == "error" and unseen.any():
            raise InvalidRowError(
                f"Element {element} of the column `{name}` has an unseen value: "
                f"{given[unseen][0]}. Set handleInvalid to 'keep' or 'skip'."
            )
        values[places] = np.where(unseen, len(table), indices)
        skipped[rows[places[unseen]]] = mode == "skip"
    return vectors._replace(nulls=skipped, values=values).column()
