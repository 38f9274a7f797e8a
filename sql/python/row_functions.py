"""Runs a function of single rows."""

import operator
from collections.abc import Iterator
from typing import Any

from ...catalyst.types import DataType
from .calling import Call

# Python's objects for so many rows stay in the processor's cache.
_ROWS_AT_ONCE = 8192


def evaluate(call: Call, returns: DataType, coerce: bool, batches: Iterator[Any]) -> Iterator[Any]:
    """The function's values. Unless `coerce`, one of another type than `returns` is null."""
    from ..convert.from_python import Misfit, column_of
    from ..convert.to_python import values_of

    misfit, types = Misfit.COERCE if coerce else Misfit.NULL, [f.dataType for f in call.takes]
    for batch in batches:
        for start in range(0, batch.num_rows, _ROWS_AT_ONCE):
            part = batch.slice(start, _ROWS_AT_ONCE)
            columns = list(map(values_of, part.columns, types))
            results = _results(call, columns, min(batch.num_rows - start, _ROWS_AT_ONCE))
            yield column_of(results, returns, f"{call.name}(...)", misfit)


def _results(call: Call, columns: list[list[Any]], count: int) -> list[Any]:
    """Unlike `map`, a comprehension does not take StopIteration for the end of the rows."""
    function = call.by_position(call.function)
    first = iter(columns[0] if columns else range(count))
    try:
        match len(columns):
            case 0:
                return [function() for _ in first]
            case 1:
                return [function(a) for a in first]
            case 2:
                return [function(a, b) for a, b in zip(first, columns[1], strict=True)]
        return [function(*row) for row in zip(first, *columns[1:], strict=True)]
    except Exception as error:
        row = count - operator.length_hint(first) - 1
        call.note_row(error, [column[row] for column in columns])
        raise
