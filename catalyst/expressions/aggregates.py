"""The expressions that order rows, or see many: sort keys, aggregates and windows."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from ..types import DataType
from .tree import NO_COLUMNS, Expr, Has, OfArguments, OfChild


@dataclass(frozen=True, eq=False, repr=False)
class SortKey(OfChild):
    """One term of an ORDER BY."""

    child: Expr
    ascending: bool = True
    nulls_first: bool = True

    def _key(self) -> tuple[object, ...]:
        return self.ascending, self.nulls_first

    @property
    def direction(self) -> str:
        """The words that follow the term in SQL."""
        return (
            f"{'ASC' if self.ascending else 'DESC'} NULLS {'FIRST' if self.nulls_first else 'LAST'}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class AggregateCall(Expr):
    """One of DuckDB's aggregate or window functions, cast to `type`.

    A function of Spark's is an expression over these: `avg` divides a sum by a count. If `merge`
    names the DuckDB function that combines results for parts of the rows, it can run in two phases.
    """

    function: str
    args: tuple[Expr, ...]
    type: DataType
    nullable: bool = True
    merge: str | None = None
    distinct: bool = False
    filter: Expr | None = None
    order: tuple[SortKey, ...] = ()
    # Its result depends on the order of the rows, so it is given that of its input.
    follows_input: bool = False
    # These two are for functions that exist only over a window.
    needs_window: bool = False
    ignore_nulls: bool = False

    @property
    def children(self) -> tuple[Expr, ...]:
        return (*self.args, *self.order, *([self.filter] if self.filter else ()))

    def with_children(self, children: tuple[Expr, ...]) -> Self:
        count, end = len(self.args), len(self.args) + len(self.order)
        condition = children[end] if self.filter else None
        return self.changed(args=children[:count], order=children[count:end], filter=condition)

    def _key(self) -> tuple[object, ...]:
        return (
            self.function,
            self.type,
            self.distinct,
            len(self.args),
            len(self.order),
            self.ignore_nulls,
        )

    def _own(self) -> tuple[int, frozenset[int]]:
        return Has.AGGREGATE, NO_COLUMNS


class Bound(NamedTuple):
    """One end of a window frame: UNBOUNDED PRECEDING is `Bound(-1)`, CURRENT ROW `Bound(0)`."""

    direction: int
    # The DuckDB text of a constant distance from the current row.
    offset: str | None = None


class Frame(NamedTuple):
    by_rows: bool
    start: Bound
    end: Bound


@dataclass(frozen=True, eq=False, repr=False)
class WindowCall(Expr):
    """An aggregate over a frame of rows. It is not an aggregate itself, but may hold some."""

    call: AggregateCall
    partition: tuple[Expr, ...]
    order: tuple[SortKey, ...]
    frame: Frame | None

    @property
    def type(self) -> DataType:
        return self.call.type

    @property
    def nullable(self) -> bool:
        return self.call.nullable

    @property
    def children(self) -> tuple[Expr, ...]:
        return (*self.partition, *self.order, *self.call.children)

    def with_children(self, children: tuple[Expr, ...]) -> Self:
        count, end = len(self.partition), len(self.partition) + len(self.order)
        call = self.call.with_children(children[end:])
        return self.changed(partition=children[:count], order=children[count:end], call=call)

    def _key(self) -> tuple[object, ...]:
        return self.call._key(), len(self.partition), len(self.order), self.frame

    def _own(self) -> tuple[int, frozenset[int]]:
        return Has.WINDOW, NO_COLUMNS


@dataclass(frozen=True, eq=False, repr=False)
class GroupingFlags(OfArguments):
    """`grouping` or `grouping_id`, until the analyzer knows the grouping sets."""

    args: tuple[Expr, ...]
    type: DataType

    @property
    def nullable(self) -> bool:
        return False

    def _key(self) -> tuple[object, ...]:
        return (self.type,)

    def _own(self) -> tuple[int, frozenset[int]]:
        return Has.GROUPING, NO_COLUMNS
