"""Runs any model that takes arrays of numpy's over a DataFrame."""

from __future__ import annotations

import inspect
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..sql import functions as F
from ..sql.types import ArrayType, DataType, StructType

Shape = Sequence[int] | None
_KEPT_MODELS = 3
# The models that this process has loaded, the latest last.
_models: dict[uuid.UUID, Callable[..., Any]] = {}


def predict_batch_udf(
    make_predict_fn: Callable[[], Callable[..., Any]],
    *,
    return_type: DataType,
    batch_size: int,
    input_tensor_shapes: Sequence[Shape] | Mapping[int, Shape] | None = None,
) -> F.UserDefinedFunction:
    """A UDF that calls the function which `make_predict_fn` gives, once made in each process.

    That function takes an array of at most `batch_size` rows for each column, or one for them all.
    A column of arrays needs its row's shape in `input_tensor_shapes`. For a struct, the function
    gives a dict of arrays or a list of dicts.
    """
    if batch_size < 1:
        raise ValueError(f"batch_size must be positive, not {batch_size}.")
    key = uuid.uuid4()

    def predict(batches: Iterator[Any]) -> Iterator[Any]:
        model = _model(key, make_predict_fn)
        takes = len(inspect.signature(model).parameters)
        for batch in batches:
            columns = _columns(batch)
            shapes = _shapes(input_tensor_shapes, len(columns))
            for start in range(0, len(columns[0]), batch_size):
                parts = [column.iloc[start : start + batch_size] for column in columns]
                yield _result(model(*_arguments(parts, shapes, takes)), len(parts[0]), return_type)

    return F.pandas_udf(predict, return_type, F.PandasUDFType.SCALAR_ITER)  # type: ignore[no-any-return]


def _model(key: uuid.UUID, make: Callable[[], Callable[..., Any]]) -> Callable[..., Any]:
    _models[key] = _models.pop(key) if key in _models else make()
    if len(_models) > _KEPT_MODELS:
        del _models[next(iter(_models))]
    return _models[key]


def _columns(batch: Any) -> list[Any]:
    """The Series of the arguments, with a struct as its fields."""
    if isinstance(batch, tuple):
        return [column for each in batch for column in _columns(each)]
    return [column for _, column in batch.items()] if batch.ndim == 2 else [batch]


def _shapes(given: Sequence[Shape] | Mapping[int, Shape] | None, count: int) -> Sequence[Shape]:
    if given is None or isinstance(given, Mapping):
        return [(given or {}).get(position) for position in range(count)]
    if len(given) != count:
        raise ValueError(f"input_tensor_shapes has {len(given)} shapes for {count} columns.")
    return given


def _arguments(columns: list[Any], shapes: Sequence[Shape], takes: int) -> list[Any]:
    import numpy as np

    arrays = []
    for column, shape in zip(columns, shapes, strict=True):
        values = column.to_numpy()
        if isinstance(values[0], np.ndarray | list):
            if not shape:
                raise ValueError("A column of arrays needs its shape in input_tensor_shapes.")
            values = np.stack(values)
            if values[0].size != np.prod(shape):
                raise ValueError(f"A row of {values[0].size} values cannot have the shape {shape}.")
            values = values.reshape(-1, *shape)
        arrays.append(values)
    if takes == len(arrays):
        return arrays
    if takes != 1 or any(each.ndim > 1 for each in arrays):
        raise ValueError(f"The model takes {takes} inputs, and was given {len(arrays)} columns.")
    return [np.column_stack(arrays)]


def _result(predicted: Any, rows: int, kind: DataType) -> Any:
    import numpy as np
    import pandas as pd

    if isinstance(kind, StructType):
        if not isinstance(predicted, Mapping):
            predicted = {name: [row[name] for row in predicted] for name in predicted[0]}
        if set(predicted) != set(kind.names):
            raise ValueError(f"The model gave {list(predicted)}, and return_type has {kind.names}.")
        return pd.DataFrame({f.name: _result(predicted[f.name], rows, f.dataType) for f in kind})
    values = np.asarray(predicted)
    if values.shape[:1] != (rows,):
        raise ValueError(f"The model gave the shape {values.shape} for {rows} rows.")
    if values.ndim == 2 and isinstance(kind, ArrayType):
        return pd.Series(list(values))
    if values.size != rows or isinstance(kind, ArrayType):
        raise ValueError(f"The shape {values.shape} does not fit {kind.simpleString()}.")
    return pd.Series(values.ravel())
