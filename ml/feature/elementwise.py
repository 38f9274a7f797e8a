"""Stages that scale or pick the elements of each vector, and learn nothing."""

import functools
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from ...errors import IllegalArgumentException, InvalidRowError
from ...sql import DataFrame
from .. import attributes
from ..arrays import Array
from ..base import Transformer
from ..blocks import with_column
from ..builtin import BuiltIn
from ..linalg import VectorUDT
from ..param.declare import FLOAT, INTS, STRINGS, VECTOR, Check, at_least, param
from ..param.shared import HasInputCol, HasOutputCol
from ..schemas import field_of, require_vectors
from .entries import in_forms, owners, summed
from .scalers import multiplied
from .stages import VectorFunction, present_vectors


class Normalizer(VectorFunction):
    """Scales each vector to a p-norm of 1. One of zeros stays as it is."""

    p = param(FLOAT, "the norm's p, from 1 to infinity.", 2.0, at_least(1))

    def _function(self, name: str) -> Callable[[pa.Array], pa.Array]:
        return functools.partial(_normalized, name, self.getP())


def _normalized(name: str, p: float, column: pa.Array) -> pa.Array:
    vectors = present_vectors(column, name)
    rows, magnitudes = owners(vectors.counts), np.abs(vectors.values)
    if p == np.inf:
        norms: Array = np.zeros(len(column))
        np.fmax.at(norms, rows, magnitudes)
    else:
        norms = np.bincount(rows, magnitudes**p, len(column)) ** (1 / p)
    return vectors._replace(values=vectors.values / np.where(norms == 0, 1, norms)[rows]).column()


class ElementwiseProduct(VectorFunction):
    """Multiplies each element by its own factor."""

    scalingVec = param(VECTOR, "the factor of each element.")

    def _output_size(self, input_size: int | None) -> int:
        return len(self.getScalingVec())

    def _function(self, name: str) -> Callable[[pa.Array], pa.Array]:
        return functools.partial(multiplied, name, self.getScalingVec().toArray())


class VectorSlicer(Transformer, HasInputCol, HasOutputCol, BuiltIn):
    """Picks elements: first those of `indices`, then those of `names`."""

    indices = param(
        INTS,
        "the indices of the elements to pick.",
        lambda _: [],
        Check("numbers from 0", lambda each: min(each, default=0) >= 0),
    )
    names = param(
        STRINGS, "the names, in the column's metadata, of the elements to pick.", lambda _: []
    )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        name = self.getInputCol()
        require_vectors(dataset, name)
        field = field_of(dataset, name)
        elements, size = attributes.elements_of(field), attributes.vector_size(field)
        named = {element.name: index for index, element in enumerate(elements or ())}
        if unknown := [each for each in self.getNames() if each not in named]:
            raise IllegalArgumentException(f"The column `{name}` has no elements named {unknown}.")
        picked = [*self.getIndices(), *(named[each] for each in self.getNames())]
        if not picked or len(set(picked)) != len(picked):
            raise IllegalArgumentException(
                f"{self.uid} must pick one element or more, each once, and picks {picked}."
            )
        if size is not None:
            _require_element(name, size, max(picked))
        if elements is None:
            metadata = attributes.size_metadata(len(picked))
        else:
            metadata = attributes.vector_metadata([elements[index] for index in picked])
        function = functools.partial(_sliced, name, np.array(picked))
        return with_column(dataset, self.getOutputCol(), VectorUDT(), function, [name], metadata)


def _require_element(name: str, size: int, index: int) -> None:
    if index >= size:
        raise InvalidRowError(
            f"The column `{name}` has a vector of size {size}, with no element {index}."
        )


def _sliced(name: str, picked: Array, column: pa.Array) -> pa.Array:
    vectors, order = present_vectors(column, name), picked.argsort()
    _require_element(name, vectors.sizes.min(initial=2**31 - 1), picked.max())
    positions = vectors.positions()
    kept = np.isin(positions, picked) & (vectors.values != 0)
    places = order[picked[order].searchsorted(positions[kept])]
    sliced = summed(
        len(column), len(picked), owners(vectors.counts)[kept], places, vectors.values[kept]
    )
    return in_forms(sliced, vectors.sparse).column()
