"""Products of features."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from ...errors import IllegalArgumentException, InvalidRowError
from ...sql import DataFrame
from ...sql.types import BooleanType, StructField
from .. import attributes
from ..arrays import Array
from ..attributes import Attribute
from ..base import Transformer
from ..blocks import with_column
from ..builtin import BuiltIn
from ..columns import Stored, checked_vectors, column_of, numbers_of
from ..linalg import VectorUDT
from ..param.declare import INT, at_least, param
from ..param.shared import HasInputCols, HasOutputCol
from ..schemas import column_named, field_of, wrong_type
from .assembler import is_vector
from .entries import compressed, in_forms, only, owners, sparse_vectors, starts, summed
from .stages import VectorFunction, as_double, present_vectors

_MAX_SIZE = 2**31 - 1


def _checked_size(size: int) -> int:
    if size > _MAX_SIZE:
        raise IllegalArgumentException(f"The products would be {size:,}, more than a vector holds.")
    return size


def _fanned(firsts: Array, counts: Array) -> tuple[Array, Array]:
    """Pairs of each index with each of the `counts` numbers from its `firsts`."""
    sources = owners(counts)
    return sources, np.arange(len(sources)) + (firsts - starts(counts))[sources]


class PolynomialExpansion(VectorFunction):
    """All products of up to `degree` elements: (x, y) becomes (x, xx, y, xy, yy)."""

    degree = param(INT, "the most factors in a product (>= 1).", 2, at_least(1))

    def _output_size(self, input_size: int | None) -> None:
        return None

    def _function(self, name: str) -> Callable[[pa.Array], pa.Array]:
        return functools.partial(_expanded, name, self.getDegree())


def _expanded(name: str, degree: int, column: pa.Array) -> pa.Array:
    given = present_vectors(column, name)
    widest = int(given.sizes.max(initial=0))
    size = _checked_size(math.comb(widest + degree, degree) - 1)
    # before[d][n] is how many products, 1 among them, have at most d factors of n elements.
    before = [np.ones(widest + 1, np.int64)]
    for _ in range(degree):
        before.append(before[-1].cumsum())
    vectors = only(given, given.values != 0)
    rows, firsts = owners(vectors.counts), starts(vectors.counts)
    # Each product grows by a factor that is no later than its last one.
    last, places, values = np.arange(len(rows)), np.full(len(rows), -1), np.ones(len(rows))
    entries = []
    for left in range(degree, 0, -1):
        places, values = places + before[left][vectors.indices[last]], values * vectors.values[last]
        entries.append((rows[last], places, values))
        if left > 1:
            earliest = firsts[rows[last]]
            sources, last = _fanned(earliest, last - earliest + 1)
            places, values = places[sources], values[sources]
    products = summed(len(column), size, *map(np.concatenate, zip(*entries, strict=True)))
    return in_forms(products._replace(sizes=before[degree][given.sizes] - 1), given.sparse).column()


class Interaction(Transformer, HasInputCols, HasOutputCol, BuiltIn):
    """All products of one element from each column. Categories are one-hot encoded first."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        names = self.getInputCols()
        if not names or len(set(names)) != len(names):
            raise IllegalArgumentException(
                f"inputCols must be one column or more, each once, and is {names}."
            )
        fields = [field_of(dataset, name) for name in names]
        factors = [_factors(field) for field in fields]
        labels = [[label for each in factor for label in each[1]] for factor in factors]
        _checked_size(math.prod(map(len, labels)))
        elements = [Attribute(name=":".join(each)) for each in itertools.product(*labels)]
        categories = [np.array([each[0] for each in factor]) for factor in factors]
        inputs = [
            (column_named if is_vector(field) else as_double)(dataset, name)
            for name, field in zip(names, fields, strict=True)
        ]
        function = functools.partial(_interacted, names, categories)
        return with_column(
            dataset,
            self.getOutputCol(),
            VectorUDT(),
            function,
            inputs,
            attributes.vector_metadata(elements),
            keep_all=True,
        )


def _factors(field: StructField) -> list[tuple[int, list[str]]]:
    """For each element: its number of categories, or 0, and the names of what it becomes."""
    if is_vector(field):
        if (elements := attributes.elements_of(field)) is None:
            raise IllegalArgumentException(
                f"The elements of the column `{field.name}` are not described in its metadata. "
                "Pass it through a VectorAssembler first."
            )
        names = [
            f"{field.name}_{index if each.name is None else each.name}"
            for index, each in enumerate(elements)
        ]
    elif isinstance(field.dataType, BooleanType):
        raise wrong_type(field.name, "a number or a vector", field.dataType)
    else:
        elements, names = [attributes.attribute_of(field) or Attribute()], [field.name]
    factors = []
    for name, element in zip(names, elements, strict=True):
        if element.kind != "nominal":
            factors.append((0, [name]))
        elif element.categories is None:
            raise IllegalArgumentException(f"The number of categories of `{name}` is unknown.")
        else:
            values = element.values or range(element.categories)
            factors.append((element.categories, [f"{name}_{value}" for value in values]))
    return factors


def _encoded(column: pa.Array, name: str, categories: Array) -> Stored:
    """An input as sparse vectors, in which each category has an element."""
    if not pa.types.is_struct(column.type):
        column = column_of(numbers_of(column, name)[:, None])
    vectors, _ = checked_vectors(column, name, len(categories))
    widths, nominal = np.maximum(categories, 1), np.flatnonzero(categories)
    offsets, count = starts(widths), len(column)
    rows, positions, values = owners(vectors.counts), vectors.positions(), vectors.values
    is_code = categories[positions] > 0
    codes = np.zeros((count, len(nominal)))
    codes[rows[is_code], nominal.searchsorted(positions[is_code])] = values[is_code]
    if (wrong := (codes != np.trunc(codes)) | (codes < 0) | (codes >= categories[nominal])).any():
        raise InvalidRowError(
            f"The column `{name}` has {codes[wrong][0]}, which is the index of no category."
        )
    kept = ~is_code & (values != 0)
    return summed(
        count,
        widths.sum(),
        np.append(rows[kept], np.arange(count).repeat(len(nominal))),
        np.append(offsets[positions[kept]], offsets[nominal] + codes.astype(np.int64)),
        np.append(values[kept], np.ones(codes.size)),
    )


def _outer(right: Stored, left: Stored) -> Stored:
    rows = owners(left.counts)
    ours, theirs = _fanned(starts(right.counts)[rows], right.counts[rows])
    rows = rows[ours]
    positions = left.indices[ours] * right.sizes[rows] + right.indices[theirs]
    return sparse_vectors(
        left.sizes * right.sizes, rows, positions, left.values[ours] * right.values[theirs]
    )


def _interacted(names: Sequence[str], categories: Sequence[Array], *columns: pa.Array) -> pa.Array:
    factors = list(map(_encoded, columns, names, categories))
    return compressed(functools.reduce(_outer, reversed(factors))).column()
