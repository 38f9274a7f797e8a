"""Joining columns into one vector."""

import functools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ...errors import IllegalArgumentException, InvalidRowError
from ...sql import DataFrame
from ...sql import functions as F
from ...sql.types import BooleanType, DoubleType, NumericType, StructField
from .. import attributes
from ..arrays import Rows
from ..attributes import Attribute
from ..base import Transformer
from ..blocks import block_column, vector_size, with_column
from ..builtin import BuiltIn
from ..columns import Stored, checked_vectors, column_of, numbers_of, stored_of, vectors_of
from ..functions import array_to_vector
from ..linalg import VectorUDT
from ..param.declare import INT, STRING, at_least, one_of, param
from ..param.shared import HasHandleInvalid, HasInputCol, HasInputCols, HasOutputCol
from ..schemas import appended, column_named, field_of, require_vectors, wrong_type
from .entries import compressed, owners, sparse_vectors
from .stages import HandlesInvalid, as_double, is_number


def is_vector(field: StructField) -> bool:
    """Whether a column has vectors. The only other choices are numbers and booleans."""
    if not isinstance(field.dataType, VectorUDT | NumericType | BooleanType):
        raise wrong_type(field.name, "a number, a boolean or a vector", field.dataType)
    return isinstance(field.dataType, VectorUDT)


class VectorAssembler(Transformer, HasInputCols, HasOutputCol, HandlesInvalid, BuiltIn):
    """Joins numbers, booleans and vectors into one vector. A null or a NaN is invalid."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        names, mode = self.getInputCols(), self.getHandleInvalid()
        if not names:
            empty = array_to_vector(F.array().cast("array<double>"))
            return appended(
                dataset, self.getOutputCol(), empty, attributes.vector_metadata([]), keep_all=True
            )
        fields = [field_of(dataset, name) for name in names]
        inputs = [
            column_named(dataset, name) if is_vector(field) else as_double(dataset, name)
            for name, field in zip(names, fields, strict=True)
        ]
        if mode == "skip":
            valid = (
                each.isNotNull() if is_vector(field) else is_number(each)
                for each, field in zip(inputs, fields, strict=True)
            )
            dataset = dataset.filter(~F.array_contains(F.array(*valid), False))
        parts = [self._elements(dataset, *each) for each in zip(names, fields, strict=True)]
        metadata = attributes.vector_metadata([each for part in parts for each in part])
        function = functools.partial(_assembled, names, list(map(len, parts)), mode == "keep")
        return with_column(
            dataset, self.getOutputCol(), VectorUDT(), function, inputs, metadata, keep_all=True
        )

    def _elements(self, dataset: DataFrame, name: str, field: StructField) -> list[Attribute]:
        if not is_vector(field):
            known = isinstance(field.dataType, DoubleType) and attributes.attribute_of(field)
            return [(known or Attribute()).named(name)]
        if (elements := attributes.elements_of(field)) is None:
            is_unknown = attributes.vector_size(field) is None
            if is_unknown and (dataset.isStreaming or self.getHandleInvalid() == "keep"):
                raise IllegalArgumentException(
                    f"In a stream or with handleInvalid='keep', the size of the vectors in "
                    f"`{name}` must be known beforehand. Give it with a VectorSizeHint."
                )
            elements = [Attribute()] * vector_size(dataset, name)
        return [
            each.named(f"{name}_{index if each.name is None else each.name}")
            for index, each in enumerate(elements)
        ]


def _assembled(
    names: Sequence[str], sizes: Sequence[int], keep: bool, *columns: pa.Array
) -> pa.Array:
    parts = [_part(*each, keep) for each in zip(columns, names, sizes, strict=True)]
    count = len(columns[0])
    if all(isinstance(part, np.ndarray) for part in parts):
        return vectors_of(np.vstack([part.T for part in parts]).T.copy(), "compressed")
    ends, entries = np.zeros(count, np.int64), []
    for part in parts:
        if isinstance(part, np.ndarray):
            rows, positions = part.nonzero()
            values, widths = part[rows, positions], part.shape[1]
        else:
            rows, positions, values, widths = (
                owners(part.counts),
                part.positions(),
                part.values,
                part.sizes,
            )
        entries.append((rows, positions + ends[rows], values))
        ends += widths
    rows, positions, values = map(np.concatenate, zip(*entries, strict=True))
    order = rows.argsort(kind="stable")
    return compressed(sparse_vectors(ends, rows[order], positions[order], values[order])).column()


def _part(column: pa.Array, name: str, size: int, keep: bool) -> Rows:
    """An input as a matrix if its rows are dense and alike, and else as it is stored."""
    if not pa.types.is_struct(column.type):
        numbers = numbers_of(column, name, null=np.nan)
        if not keep and np.isnan(numbers).any():
            raise _invalid("null" if column.null_count else "NaN", name)
        return numbers[:, None]
    vectors = stored_of(column, name)
    if column.null_count:
        if not keep:
            raise _invalid("null", name)
        return _with_nans(vectors, size)
    if not vectors.sparse.any() and (vectors.sizes == size).all():
        return vectors.values.reshape(len(column), size)
    return vectors


def _with_nans(vectors: Stored, size: int) -> Stored:
    """Each null becomes a dense vector of NaN."""
    counts = np.where(vectors.nulls, size, vectors.counts)
    values = np.full(counts.sum(), np.nan)
    values[~vectors.nulls.repeat(counts)] = vectors.values
    sizes = np.where(vectors.nulls, size, vectors.sizes)
    return vectors._replace(sizes=sizes, counts=counts, values=values)


def _invalid(what: str, name: str) -> Exception:
    return InvalidRowError(
        f"The column `{name}` has a {what}, which VectorAssembler cannot take. Fill it in first, "
        "as Imputer does, or set handleInvalid to 'skip' or 'keep'."
    )


class VectorSizeHint(Transformer, HasInputCol, HasHandleInvalid, BuiltIn):
    """Declares the size of a column's vectors, for stages that cannot look at the rows."""

    size = param(INT, "the size of the vectors.", check=at_least(0))
    handleInvalid = param(
        STRING,
        "what to do with a null or another size: error, skip its row, or optimistic (no check).",
        "error",
        one_of("error", "skip", "optimistic"),
    )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        name, size, mode = self.getInputCol(), self.getSize(), self.getHandleInvalid()
        require_vectors(dataset, name)
        field, vector = field_of(dataset, name), column_named(dataset, name)
        if (known := attributes.vector_size(field)) not in (None, size):
            message = f"The vectors in `{name}` are declared to be of size {known}, not {size}."
            raise IllegalArgumentException(message)

        def fits(column: pa.Array) -> pa.Array:
            vectors = stored_of(column, name)
            return column_of(~vectors.nulls & (vectors.sizes == size))

        def checked(column: pa.Array) -> pa.Array:
            checked_vectors(column, name, size)
            return column

        if mode == "skip":
            dataset = dataset.filter(block_column(fits, BooleanType(), vector))
        elif mode == "error":
            vector = block_column(checked, VectorUDT(), vector, name=name)
        metadata = attributes.size_metadata(size) if known is None else field.metadata
        return dataset.withColumn(name, vector.alias(name, metadata=metadata))
