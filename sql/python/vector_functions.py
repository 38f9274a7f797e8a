"""Runs the functions of pandas or Arrow columns: scalar ones and aggregates."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...catalyst.execution.python import Span, resized
from ...catalyst.types import DataType
from ...errors import PySparkRuntimeError
from .calling import Call, Feed, cause_of
from .libraries import Library


def of_batches(
    library: type[Library], call: Call, returns: DataType, batches: Iterator[Any]
) -> Iterator[Any]:
    """A function from the columns of a batch to a column."""
    convert, function = library(call), call.by_position(call.function)
    with Feed(call, resized(batches, call.batch_rows)) as feed:
        for batch in feed:
            values = convert.from_column(function(*convert.columns(batch)), returns)
            if len(values) != batch.num_rows:
                raise _wrong_length(call, len(values), batch.num_rows)
            yield values


def of_iterator(
    library: type[Library], call: Call, returns: DataType, batches: Iterator[Any]
) -> Iterator[Any]:
    """A function from an iterator of columns, or of tuples of them, to one of columns."""
    convert, rows = library(call), 0
    with Feed(call, resized(batches, call.batch_rows)) as feed:
        for result in call.iterated(call.function(_packed(convert.columns(b)) for b in feed)):
            values = convert.from_column(result, returns)
            if (rows := rows + len(values)) > feed.rows:
                raise _wrong_length(call, rows, feed.rows)
            yield values
        next(feed, None)
        if rows != feed.rows:
            raise _wrong_length(call, rows, feed.rows)


def _packed(columns: list[Any]) -> Any:
    return columns[0] if len(columns) == 1 else tuple(columns)


def _wrong_length(call: Call, gave: int, took: int) -> Exception:
    return PySparkRuntimeError(
        f"[RESULT_ROWS_MISMATCH] `{call.name}` must give a value for each row, and gave {gave} "
        f"for {took}."
    )


def of_groups(
    library: type[Library],
    call: Call,
    returns: DataType,
    takes_iterator: bool,
    batch: Any,
    spans: Sequence[Span],
) -> Any:
    """A function from the columns of a group, or an iterator of parts of them, to a value."""
    convert, function = library(call), call.by_position(call.function)
    values = []
    try:
        for group in convert.groups(batch, spans):
            columns = convert.group_columns(group)
            values.append(function(*([iter([_packed(columns)])] if takes_iterator else columns)))
    except Exception as error:
        start, end = spans[len(values)]
        call.note(cause_of(error), call.describe_batch(batch.slice(start, end - start)))
        raise
    return convert.from_values(values, returns)
