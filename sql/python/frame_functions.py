"""Runs the functions from tables to tables: of partitions, of groups and of cogroups."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...api.engine.evaluation import Evaluation
from ...catalyst.execution.python import Span, group_pieces, resized, whole_groups
from ...catalyst.types import StructType
from ..convert.to_python import rows_of
from .calling import Call, Feed, cause_of, shortened
from .libraries import Library


def of_partition(
    library: type[Library],
    call: Call,
    schema: StructType,
    batches: Iterator[Any],
    evaluation: Evaluation,
) -> Iterator[Any]:
    """A function from an iterator of tables to another."""
    convert = library(call)
    with Feed(call, resized(batches, call.batch_rows)) as feed:
        results = call.iterated(call.function(convert.batch(batch) for batch in feed))
        yield from convert.from_tables(results, schema)


class GroupFunction(NamedTuple):
    """A function of one table for each of `sides`. A batch has the keys, and then those tables."""

    library: type[Library]
    sides: tuple[Call, ...]
    schema: StructType
    takes_key: bool
    keys: StructType

    def of_whole_groups(self, batches: Iterator[Any], evaluation: Evaluation) -> Iterator[Any]:
        """A runner for a function that takes and gives whole tables."""
        results = itertools.chain.from_iterable(
            self._results(*each) for each in whole_groups(batches, evaluation)
        )
        return self.library(self.sides[0]).from_tables(results, self.schema)

    def of_pieces(self, batches: Iterator[Any], evaluation: Evaluation) -> Iterator[Any]:
        """A runner for a function that takes and gives iterators, so a group need not fit."""
        (call,) = self.sides
        convert, own = self.library(call), self._places(0)

        def results() -> Iterator[Any]:
            for pieces in group_pieces(batches):
                first = next(pieces)
                key = self._keys(first, [(0, 1)])[:1] if self.takes_key else []
                parts = (piece.select(own) for piece in itertools.chain([first], pieces))
                with Feed(call, resized(parts, call.batch_rows)) as feed:
                    yield from call.iterated(call.function(*key, map(convert.batch, feed)))

        return convert.from_tables(results(), self.schema)

    def _places(self, side: int) -> range:
        start = len(self.keys) + len(self.sides) - 1 + (len(self.sides[0].takes) if side else 0)
        return range(start, start + len(self.sides[side].takes))

    def _keys(self, batch: Any, spans: Sequence[Span]) -> list[tuple[Any, ...]]:
        from ...catalyst.execution.layout import integers

        if not self.keys.fields:
            return [()] * len(spans)
        firsts = batch.select(range(len(self.keys))).take(integers([start for start, _ in spans]))
        return self.library(self.sides[0]).keys(firsts, self.keys)

    def _results(self, batch: Any, spans: list[Span]) -> Iterator[Any]:
        call = self.sides[0]
        arguments = [iter(self._keys(batch, spans))] if self.takes_key else []
        for side, (rows, own) in enumerate(self._by_side(batch, spans)):
            convert = self.library(self.sides[side])
            arguments.append(convert.groups(rows.select(self._places(side)), own))
        for (start, end), given in zip(spans, zip(*arguments, strict=True), strict=True):
            try:
                result = call.function(*given)
            except Exception as error:
                key = shortened(tuple(rows_of(batch.slice(start, 1), self.keys)[0]))
                call.note(cause_of(error), f"the group {key}, of {end - start:,} rows")
                raise
            yield result

    def _by_side(self, batch: Any, spans: list[Span]) -> list[tuple[Any, list[Span]]]:
        """The rows of each side, and the span of each group among them."""
        import pyarrow as pa
        import pyarrow.compute as pc

        if len(self.sides) == 1:
            return [(batch, spans)]
        is_right = batch.column(len(self.keys))
        rights = [0, *pc.cumulative_sum(is_right.cast(pa.int64())).to_pylist()]
        return [
            (batch.filter(pc.invert(is_right)), [(a - rights[a], b - rights[b]) for a, b in spans]),
            (batch.filter(is_right), [(rights[a], rights[b]) for a, b in spans]),
        ]
