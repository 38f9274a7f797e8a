"""DataFrames as blocks of numbers, so that an algorithm is a function of numpy and scipy.

A transformer adds a column. The others pass through untouched, in a stream too:

    def doubled(column):                                   # A pyarrow Array for each input.
        return vectors_of(2 * rows_of(column, "features"))  # Or a 1-D array of numpy's.

    with_column(frame, "twice", VectorUDT(), doubled, ["features"])

An estimator goes over checked blocks of rows:

    with kept(training_blocks(frame, "features", "label", "weight")) as blocks:
        parts = blocks.map(lambda block: block.X.T @ (block.w * block.y)).collect()
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..sql import functions as F
from ..sql.types import DataType
from . import attributes
from .arrays import Rows
from .columns import (
    column_of,
    finite,
    null_vector,
    numbers_of,
    rows_of,
    vectors_of,
    weights_of,
)
from .linalg import VectorUDT
from .schemas import appended, column_named, field_of, no_rows, require_numbers, require_vectors

if TYPE_CHECKING:
    from ..rdd import RDD
    from ..sql import Column, DataFrame

T = TypeVar("T")

# 4 MiB of doubles.
_BLOCK_VALUES = 2**19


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
    keep_all: bool = False,
) -> DataFrame:
    """A frame with a `block_column` `appended`. It is not computed unless it is used.

    `function` is pickled, so it should hold arrays, not a model or a DataFrame. Only a column of
    numbers can be declared not `nullable`.
    """
    columns = [column_named(frame, each) if isinstance(each, str) else each for each in inputs]
    made = block_column(function, kind, *columns, name=name)
    if not nullable:
        made = F.coalesce(made, F.lit(0).cast(kind))
    return appended(frame, name, made, metadata, keep_all=keep_all)


def vector_size(frame: DataFrame, name: str) -> int:
    """The size of a column's vectors or arrays: from its metadata, or else from its first row."""
    declared = attributes.vector_size(field_of(frame, name))
    if declared is not None and declared >= 0:
        return declared
    first = frame.select(column_named(frame, name)).first()
    if first is None:
        raise no_rows(name)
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


@contextmanager
def kept(blocks: RDD[T]) -> Iterator[RDD[T]]:
    """Blocks that are computed once and mapped, until the end of a `with`."""
    try:
        yield blocks.persist_mapped()
    finally:
        blocks.unpersist()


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
        finite(X if isinstance(X, np.ndarray) else X.data, features)
        y = finite(numbers_of(part.column("y"), label), label) if label else np.empty(0)
        w = weights_of(part.column("w"), weight) if weight else np.ones(part.num_rows)
        yield Block(X, y, w)
