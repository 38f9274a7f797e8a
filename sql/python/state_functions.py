"""Runs the function of applyInPandasWithState."""

import itertools
from collections.abc import Generator, Iterator
from typing import Any, NamedTuple

from ...catalyst.types import StructType
from ...streaming.operators.groups import Groups, Moment
from ..streaming.state import GroupState
from .calling import Call, cause_of, shortened
from .libraries import Pandas


class StateFunction(NamedTuple):
    """A function of a key, an iterator of DataFrames and a state."""

    call: Call
    schema: StructType
    state: StructType
    keys: StructType

    def of_groups(self, groups: Groups, moment: Moment) -> Generator[Any, None, tuple[Any, Any]]:
        """The batches that it gives for some groups. Returns their new states and timeouts."""
        from ..convert.from_python import Misfit, column_of
        from ..convert.to_python import values_of

        values = values_of(groups.states, self.state)
        has_timed_out = not groups.rows.num_rows
        states = [
            GroupState(value, timeout_ms, has_timed_out, moment)
            for value, timeout_ms in zip(values, groups.timeouts_ms, strict=True)
        ]
        yield from Pandas(self.call).from_tables(self._results(groups, states), self.schema)
        column = column_of([each._value for each in states], self.state, "state", Misfit.COERCE)
        return column, [each._timeout_ms for each in states]

    def _results(self, groups: Groups, states: list[GroupState]) -> Iterator[Any]:
        from ..convert.to_python import rows_of

        call, convert, size = self.call, Pandas(self.call), self.call.batch_rows
        keys = convert.keys(groups.keys, self.keys) if self.keys.fields else [()] * len(states)
        # A group that has timed out gets one DataFrame, which is empty.
        pieces = [
            [(first, min(first + size, end)) for first in range(start, end or 1, size)]
            for start, end in groups.spans
        ]
        frames = convert.groups(groups.rows, list(itertools.chain.from_iterable(pieces)))
        for number, (key, own, state) in enumerate(zip(keys, pieces, states, strict=True)):
            given = iter(list(itertools.islice(frames, len(own))))
            try:
                yield from call.iterated(call.function(key, given, state))
            except Exception as error:
                plain = key and tuple(rows_of(groups.keys.slice(number, 1), self.keys)[0])
                text = f"the group {shortened(plain)}, with the state {shortened(state.getOption)}"
                call.note(cause_of(error), text)
                raise
