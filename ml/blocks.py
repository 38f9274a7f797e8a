"""DataFrames as blocks of numbers, so that an algorithm is a function of numpy and scipy.

A transformer adds a column. The others pass through untouched, in a stream too:

    def doubled(column):                                   # A pyarrow Array for each input.
        return vectors_of(2 * rows_of(column, "features"))  # Or a 1-D array of numpy's.

    with_column(frame, "twice", VectorUDT(), doubled, ["features"])

An estimator goes over checked blocks of rows:

    blocks = training_blocks(frame, "features", "label", "weight").persist_mapped()
    parts = blocks.map(lambda block: block.X.T @ (block.w * block.y)).collect()
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import AnalysisException, IllegalArgumentException, InvalidRowError
from ..sql import functions as F
from ..sql.types import ArrayType, DataType, DoubleType, FloatType, NumericType, StructField
from .columns import (
    Rows,
    Stored,
    column_of,
    dense_rows_of,
    lists_of,
    null_vector,
    nulls_of,
    numbers_of,
    rows_of,
    scipy_sparse,
    stored_of,
    vectors_of,
)
from .linalg import VectorUDT

if TYPE_CHECKING:
    from ..rdd import RDD
    from ..sql import Column, DataFrame

__all__ = [
    "Block",
    "Rows",
    "Stored",
    "block_column",
    "column_named",
    "column_of",
    "dense_rows_of",
    "field_of",
    "lists_of",
    "nulls_of",
    "numbers_of",
    "require_numbers",
    "require_vectors",
    "rows_of",
    "scipy_sparse",
    "stored_of",
    "training_blocks",
    "vector_size",
    "vectors_of",
    "with_column",
    "wrong_type",
]

# 4 MiB of doubles.
_BLOCK_VALUES = 2**19


def field_of(frame: DataFrame, name: str) -> StructField:
    """The type and the metadata of a column."""
    if name in frame.columns:
        return frame.schema[name]
    try:
        return frame.select(frame[name]).schema[0]
    except AnalysisException:
        message = f"{name} does not exist. Available: {', '.join(frame.columns)}"
        raise IllegalArgumentException(message) from None


def column_named(frame: DataFrame, name: str) -> Column:
    """A column by its exact name, which may have dots, or else a field of a struct."""
    return F.col(f"`{name.replace('`', '``')}`" if name in frame.columns else name)


def wrong_type(name: str, wanted: str, kind: DataType) -> Exception:
    """The error for a column of another type than the `wanted` one."""
    return IllegalArgumentException(
        f"Column {name} must be of type {wanted} but was actually of type {kind.simpleString()}."
    )


def require_vectors(frame: DataFrame, name: str, *, arrays: bool = False) -> None:
    """Raise unless a column has vectors or, with `arrays`, arrays of floats or doubles."""
    kind = field_of(frame, name).dataType
    is_array = isinstance(kind, ArrayType) and isinstance(kind.elementType, DoubleType | FloatType)
    if not isinstance(kind, VectorUDT) and not (arrays and is_array):
        raise wrong_type(
            name, "vector, array<double> or array<float>" if arrays else "vector", kind
        )


def require_numbers(frame: DataFrame, name: str) -> None:
    """Raise unless a column has numbers."""
    if not isinstance(kind := field_of(frame, name).dataType, NumericType):
        raise wrong_type(name, "numeric", kind)


def block_column(
    function: Callable[..., Any], kind: DataType, *inputs: Column | str, name: str = "UDF"
) -> Column:
    """A column that `function` computes from a pyarrow Array for each input.

    It gives a pyarrow Array, or a matrix if `kind` is a vector, or else an array of numpy's.
    """

    def of_arrays(*columns: Any) -> Any:
        result = function(*columns)
        if not hasattr(result, "shape"):
            return result
        return vectors_of(result) if isinstance(kind, VectorUDT) else column_of(result)

    of_arrays.__name__ = name
    return F.arrow_udf(of_arrays, kind, F.ArrowUDFType.SCALAR)(*inputs)  # type: ignore[no-any-return]


def with_column(
    frame: DataFrame,
    name: str,
    kind: DataType,
    function: Callable[..., Any],
    inputs: Sequence[Column | str],
    metadata: dict[str, Any] | None = None,
    *,
    nullable: bool = True,
) -> DataFrame:
    """A frame with a `block_column` at its end. It is not computed unless it is used.

    `function` is pickled, so it should hold arrays, not a model or a DataFrame. Only a column of
    numbers can be declared not `nullable`.
    """
    if name in frame.columns:
        raise IllegalArgumentException(f"Output column {name} already exists.")
    columns = [column_named(frame, each) if isinstance(each, str) else each for each in inputs]
    made = block_column(function, kind, *columns, name=name)
    if not nullable:
        made = F.coalesce(made, F.lit(0).cast(kind))
    return frame.select("*", made.alias(name, metadata=metadata or {}))


def vector_size(frame: DataFrame, name: str) -> int:
    """The size of a column's vectors or arrays: from its metadata, or else from its first row."""
    declared = field_of(frame, name).metadata.get("ml_attr", {}).get("num_attrs")
    if declared is not None and declared >= 0:
        return int(declared)
    first = frame.select(column_named(frame, name)).first()
    if first is None:
        raise IllegalArgumentException(f"The column `{name}` has no rows: the dataset is empty.")
    if first[0] is None:
        raise null_vector(name)
    return len(first[0])


class Block(NamedTuple):
    """Some rows, never none, of finite numbers. Do not write to the arrays."""

    X: Rows
    # Empty if there is no label column.
    y: NDArray[np.float64]
    # Ones if there is no weight column. None is negative.
    w: NDArray[np.float64]


def training_blocks(
    frame: DataFrame,
    features: str,
    label: str | None = None,
    weight: str | None = None,
    *,
    size: int | None = None,
    block_values: int = _BLOCK_VALUES,
) -> RDD[Block]:
    """The rows of a frame, in order, in blocks of about `block_values` stored numbers at most.

    `features` has vectors or arrays of `size`, which by default is `vector_size`. A null, a NaN, an
    infinity, another size or a negative weight fails the job with an error that names the column.
    """
    require_vectors(frame, features, arrays=True)
    columns = [column_named(frame, features).alias("X")]
    for name, alias in ((label, "y"), (weight, "w")):
        if name:
            require_numbers(frame, name)
            columns.append(column_named(frame, name).cast("double").alias(alias))
    size = vector_size(frame, features) if size is None else size
    split = functools.partial(_blocks, features, label, weight, size, block_values)
    return frame.select(*columns).to_arrow_rdd().flatMap(split)


def _finite(values: NDArray[np.float64], name: str, what: str) -> NDArray[np.float64]:
    if not np.isfinite(values).all():
        wrong = values[~np.isfinite(values)][0]
        raise InvalidRowError(
            f"{what} MUST NOT be NaN or Infinity, but the column `{name}` has {wrong}."
        )
    return values


def _blocks(
    features: str, label: str | None, weight: str | None, size: int, limit: int, batch: Any
) -> Iterator[Block]:
    if not batch.num_rows:
        return
    vectors = batch.column("X")
    lists = vectors.field(3) if vectors.type.num_fields > 1 else vectors
    held = lists.offsets[-1].as_py() - lists.offsets[0].as_py()
    pieces = max(1, -(-held // limit))
    step = -(-batch.num_rows // pieces)
    for start in range(0, batch.num_rows, step):
        part = batch.slice(start, step)
        X = rows_of(part.column("X"), features, size)
        _finite(X if isinstance(X, np.ndarray) else X.data, features, "Vector values")
        y = _finite(numbers_of(part.column("y"), label), label, "Labels") if label else np.empty(0)
        w = np.ones(part.num_rows)
        if weight:
            w = _finite(numbers_of(part.column("w"), weight), weight, "Weights")
            if w.min() < 0:
                message = f"Weights MUST NOT be Negative, but the column `{weight}` has {w.min()}."
                raise InvalidRowError(message)
        yield Block(X, y, w)
