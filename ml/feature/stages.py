"""What several feature transformers have in common."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ...errors import IllegalArgumentException
from ...sql import Column, DataFrame
from ...sql import functions as F
from .. import attributes
from ..base import Transformer
from ..blocks import with_column
from ..builtin import BuiltIn
from ..columns import Stored, null_vector, stored_of
from ..linalg import VectorUDT
from ..param.declare import STRING, one_of, param
from ..param.params import Params
from ..param.shared import (
    HasHandleInvalid,
    HasInputCol,
    HasInputCols,
    HasOutputCol,
    HasOutputCols,
)
from ..schemas import column_named, field_of, require_vectors


class HandlesInvalid(HasHandleInvalid):
    handleInvalid = param(
        STRING,
        "what to do with an invalid value: error, skip its row, or keep it.",
        "error",
        one_of("error", "skip", "keep"),
    )


class ColumnPairs(HasInputCol, HasOutputCol, HasInputCols, HasOutputCols):
    """The Params of a stage that works on one column, or on each of several."""

    def _pairs(self) -> list[tuple[str, str]]:
        """The name of each input, and of its output."""
        one, several = self.isSet("inputCol"), self.isSet("inputCols")
        if one == several:
            raise IllegalArgumentException(f"{self.uid} needs exactly one of inputCol, inputCols.")
        given, unwanted = ("inputCol", "outputCols") if one else ("inputCols", "outputCol")
        if self.isSet(unwanted):
            raise IllegalArgumentException(f"{self.uid} cannot have {unwanted} with {given}.")
        if one:
            return [(self.getInputCol(), self.getOutputCol())]
        inputs, outputs = self.getInputCols(), self._optional(self.outputCols) or []
        if len(inputs) != len(outputs) or len(set(outputs)) != len(outputs):
            raise IllegalArgumentException(
                f"{self.uid} needs a different name in outputCols for each of inputCols, "
                f"and has {outputs} for {inputs}."
            )
        return list(zip(inputs, outputs, strict=True))

    def _for_each_column(self, single: str, several: str) -> list[Any]:
        """A setting for each input, from the Param for one column or that for several."""
        count = len(self._pairs())
        if not self.isSet(several):
            return [self.getOrDefault(single)] * count
        values: list[Any] = self.getOrDefault(several)
        if self.isSet(single) or self.isSet("inputCol") or len(values) != count:
            raise IllegalArgumentException(
                f"{several} of {self.uid} needs a value for each of inputCols, and no {single}."
            )
        return values

    def _with_fitted(self, fitted: Sequence[Any]) -> list[tuple[str, str, Any]]:
        """Each pair of names with what was learned for it."""
        if len(pairs := self._pairs()) != len(fitted):
            message = f"{self.uid} was fitted to {len(fitted)} columns, and is given {len(pairs)}."
            raise IllegalArgumentException(message)
        return [(*pair, each) for pair, each in zip(pairs, fitted, strict=True)]

    def _column_counts(self) -> dict[str, int]:
        """For `summary`."""
        names = {"numInputCols": "inputCols", "numOutputCols": "outputCols"}
        return {
            key: len(self.getOrDefault(name)) for key, name in names.items() if self.isSet(name)
        }


class VectorFunction(Transformer, HasInputCol, HasOutputCol, BuiltIn):
    """A stage that makes a vector of each vector."""

    def _function(self, name: str) -> Callable[[pa.Array], pa.Array]:
        """The function of a batch of the column `name`. It is pickled, so it holds no stage."""
        raise NotImplementedError

    def _output_size(self, input_size: int | None) -> int | None:
        """The size of the results, where it is known beforehand."""
        return input_size

    def _transform(self, dataset: DataFrame) -> DataFrame:
        name = self.getInputCol()
        require_vectors(dataset, name)
        size = self._output_size(attributes.vector_size(field_of(dataset, name)))
        metadata = None if size is None else attributes.size_metadata(size)
        function = functools.partial(_quietly, self._function(name))
        return with_column(dataset, self.getOutputCol(), VectorUDT(), function, [name], metadata)


@np.errstate(all="ignore")
def _quietly(function: Callable[[pa.Array], pa.Array], column: pa.Array) -> pa.Array:
    return function(column)


def present_vectors(column: pa.Array, name: str) -> Stored:
    """Vectors of any sizes, of which none is null."""
    if column.null_count:
        raise null_vector(name)
    return stored_of(column, name)


def summary(model: Params, *shown: str, **facts: Any) -> str:
    """The `repr` of a model, as Spark's: its facts, and the values of the Params `shown`."""
    facts |= {name: model.getOrDefault(name) for name in shown}
    texts = {key: str(each).lower() if type(each) is bool else each for key, each in facts.items()}
    parts = [f"{key}={text}" for key, text in texts.items()]
    return ", ".join([f"{type(model).__name__}: uid={model.uid}", *parts])


def as_double(frame: DataFrame, name: str) -> Column:
    """A column of numbers or booleans as doubles."""
    return column_named(frame, name).cast("double")


def is_number(value: Column) -> Column:
    """Whether a double is neither null nor NaN."""
    return value.isNotNull() & ~F.isnan(value)
