"""A join of two streams. Each side's rows wait in the state for as long as a match can come."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...catalyst import plans
from ...catalyst.context import Context
from ...catalyst.expressions import Attribute, Expr, Literal, Named, alias, new_column
from ...catalyst.functions.coercion import coerce, common_type
from ...catalyst.optimizer.push_filters import split_conditions
from ...catalyst.plans import Plan
from ...catalyst.predicates import all_of, choose, compare, conjuncts, join_keys
from ...catalyst.syntax import JoinKind
from ...catalyst.types import LONG
from ..state.event_time import event_time_among, event_times
from ..state.operators import Clock, Keyed, Operator, Query, given, types_of
from ..state.per_batch import for_batch
from ..state.refusals import cannot_stream, wrong_mode
from ..state.updates import Batch
from .join_bounds import reach_ms
from .join_filters import PRESERVING, joins_streams

_KINDS = (JoinKind.INNER, JoinKind.LEFT, JoinKind.RIGHT, JoinKind.FULL, JoinKind.SEMI)
# The values of a row's last column. A row that fails its side's own conditions is never stored.
UNMATCHED, MATCHED, UNFIT = range(3)


def operator_for(node: Plan, mode: str, context: Context) -> Operator | None:
    """The operator of a join of two streams."""
    if joins_streams(node) and node.kind in _KINDS and not node.outer:
        return StreamJoin(node, mode, context)
    return None


class Side(NamedTuple):
    """Positions among the columns of one side's rows, which are those of its state table too."""

    # What the conditions read, and what the join gives.
    compared: list[int]
    shown: list[int]
    # The time by which a row is late, and the one by which it expires.
    event_time: int | None
    expiry: int | None
    # A row expires when the watermark plus this has reached that time.
    reach_ms: int
    is_preserved: bool


class StreamJoin(Operator):
    """Each side has a table of keys, other columns, and whether the row has had a match."""

    name = "symmetricHashJoin"
    node: plans.Join

    def __init__(self, node: plans.Join, mode: str, context: Context) -> None:
        super().__init__(node, mode, context)
        what = f"a {node.kind.name.lower()} join of two streams"
        if mode == "complete" or (mode == "update" and any(node.kind in k for k in PRESERVING)):
            raise wrong_mode(mode, what)
        self._conditions = conjuncts(node.condition)
        self._keys, others = join_keys(self._conditions, node.left.ids, node.right.ids)
        if not self._keys:
            raise cannot_stream("A join of two streams needs an equality between its sides.")
        own: list[list[Expr]] = []
        for child in node.children:
            passing, others = split_conditions(others, functools.partial(_reads_only, child))
            own.append(passing)
        if hard := next((each for each in others if each.flags), None):
            raise cannot_stream(f"`{hard.text}` cannot be a condition of {what}.")
        self._between = others
        self._items = [self._items_of(number, own[number]) for number in range(2)]
        self._sides = [self._side(number) for number in range(2)]
        self.tables = [types_of(items) for items in self._items]
        waiting = self._sides[node.kind is JoinKind.RIGHT]
        if node.kind is not JoinKind.INNER and waiting.expiry is None:
            raise cannot_stream(
                f"In {what}, nothing says when a row can no longer have a match. It needs a "
                "watermark in the join's keys, or watermarks and a range of time in the condition."
            )

    def _items_of(self, number: int, conditions: Sequence[Expr]) -> list[Named]:
        items: list[Named] = []
        for key in self._keys:
            value = (key.left, key.right)[number]
            # Equal keys must have equal hashes.
            kind = common_type(self.context, [key.left.type, key.right.type])
            value = coerce(self.context, value, kind or value.type)
            items.append(
                value if isinstance(value, Attribute) and value not in items else alias(value)
            )
        status: Expr = Literal(UNMATCHED, LONG)
        if conditions:
            status = choose(all_of(conditions), status, Literal(UNFIT, LONG))
        return [*dict.fromkeys([*items, *self.node.children[number].output]), alias(status)]

    def _side(self, number: int) -> Side:
        node = self.node
        child, other = node.children[number], node.children[1 - number]
        columns = [item.attribute for item in self._items[number]]
        read = all_of(self._between).references
        compared = [n for n, c in enumerate(columns) if n < len(self._keys) or c.id in read]
        shown = [columns.index(c) for c in dict.fromkeys(child.output) if c.id in node.ids]
        # Of several event times, as after another join, the one in the condition counts.
        joined_by = all_of(self._conditions).references
        time = event_time_among([c for c in child.output if c.id in joined_by], child)
        time = time or event_time_among(child.output, child)
        position = columns.index(time) if time else None
        expiry, reach = self._key_with_watermark(), None
        if expiry is None and time:
            reach = reach_ms(self._between, time, event_times(other))
            expiry = None if reach is None else position
        return Side(compared, shown, position, expiry, reach or 0, node.kind in PRESERVING[number])

    def _key_with_watermark(self) -> int | None:
        times = {*event_times(self.node.left), *event_times(self.node.right)}
        for position, key in enumerate(self._keys):
            if any(isinstance(e, Attribute) and e.id in times for e in (key.left, key.right)):
                return position
        return None

    def meaning(self) -> Any:
        expiries = [side.expiry for side in self._sides]
        return {"kind": self.node.kind.value, "keys": len(self._keys), "expiries": expiries}

    def output_watermark(self, input_ms: int) -> int:
        """A row that has waited in the state is older than the watermark when it is given."""
        return input_ms + min(0, *[side.reach_ms for side in self._sides])

    def needs_batch(self, clock: Clock, next_watermark_ms: int) -> bool:
        expires = any(side.expiry is not None for side in self._sides)
        return expires and super().needs_batch(clock, next_watermark_ms)

    def run(self, batch: Batch, inputs: Sequence[Plan]) -> Plan:
        keyed = [
            Keyed(for_batch(plans.Project(tuple(items), rows), batch.clock), len(self._keys))
            for items, rows in zip(self._items, inputs, strict=True)
        ]
        query = Query.of(self._matches(batch.clock))
        step = functools.partial(_join_batch, query, self._sides, self.node.kind is JoinKind.SEMI)
        columns = tuple(dict.fromkeys(self.node.output))
        return plans.Project(self.node.output, batch.update(step, keyed, columns))

    def _matches(self, clock: Clock) -> Plan:
        """Of two pairs of tables of numbered rows, the numbers of the rows that match."""
        columns = [
            [*[items[n].attribute for n in side.compared], new_column("number", LONG)]
            for items, side in zip(self._items, self._sides, strict=True)
        ]
        equal = map(compare, [key.operator for key in self._keys], *columns)
        condition = all_of([*equal, *self._between])
        is_semi = self.node.kind is JoinKind.SEMI
        numbers = tuple([own[-1] for own in columns[: 1 if is_semi else 2]])
        parts = []
        for first in (0, 2):
            left, right = given(first, columns[0]), given(first + 1, columns[1])
            join = plans.Join(left, right, JoinKind.SEMI if is_semi else JoinKind.INNER, condition)
            parts.append(plans.Project(numbers, for_batch(join, clock)))
        return plans.Union(tuple([alias(each).attribute for each in numbers]), tuple(parts))


def _reads_only(side: Plan, condition: Expr) -> bool:
    return condition.references <= side.ids


def _join_batch(query: Query, sides: list[Side], is_semi: bool, task: Any) -> Any:
    from .join_step import join_batch  # The driver needs neither Arrow nor numpy.

    return join_batch(task, query, sides, is_semi)
