"""Logical plans: immutable trees of relational operators over typed columns."""

import enum
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

from .expressions import Alias, Attribute, Expr, Named, SortKey
from .syntax import JoinKind
from .types import StructField, StructType

T = TypeVar("T")
# Takes the Arrow batches of a partition and the task's `Evaluation`, and gives other batches.
Runner = Callable[..., Iterator[Any]]


class ColumnFacts(NamedTuple):
    """What is known of a column's values. The bounds are as in a `Literal`."""

    low: Any = None
    high: Any = None
    distinct: float | None = None
    # The average size of a value, as Arrow data.
    width: float | None = None


class Source(Protocol):
    """A table. `catalyst/sources/source.py` says how its rows are read."""

    @property
    def schema(self) -> StructType: ...

    @property
    def is_stored(self) -> bool:
        """Whether reading it twice runs no user code, and gives the same rows."""

    @property
    def file_format(self) -> str:
        """The format's name in lower case, if this is a table of files."""

    def describe(self) -> str: ...

    def refresh(self, path: str) -> bool: ...

    def row_count(self, scan: "Scan") -> float:
        """The rows that a scan has to look at, before its filters."""

    def facts(self, position: int) -> ColumnFacts: ...


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """Plans compare by identity. A rule that changes nothing returns the plan that it was given."""

    # The names of the fields that hold child plans, and of those that hold expressions.
    _inputs: ClassVar[tuple[str, ...]] = ("child",)
    _terms: ClassVar[tuple[str, ...]] = ()

    @property
    def output(self) -> tuple[Attribute, ...]:
        """The columns."""
        state = vars(self)
        if "_output" not in state:
            state["_output"] = self._columns()
        return state["_output"]  # type: ignore[no-any-return]

    @property
    def ids(self) -> frozenset[int]:
        """The ids of the columns."""
        return self.memo("ids", lambda: frozenset([column.id for column in self.output]))

    @property
    def children(self) -> "tuple[Plan, ...]":
        """The plans whose rows this one takes."""
        return tuple(map(vars(self).__getitem__, self._inputs))

    @property
    def expressions(self) -> list[Expr]:
        """The expressions that this operator evaluates."""
        found: list[Expr] = []
        for name in self._terms:
            value = getattr(self, name)
            found += value if isinstance(value, tuple) else () if value is None else (value,)
        return found

    @property
    def schema(self) -> StructType:
        """The columns as a type."""
        return StructType(
            [StructField(c.name, c.type, c.nullable, dict(c.metadata or {})) for c in self.output]
        )

    def _columns(self) -> tuple[Attribute, ...]:
        return self.children[0].output

    def memo(self, key: str, compute: Callable[[], T]) -> T:
        """Something derived from this plan, computed once."""
        known = vars(self).setdefault("_memo", {})
        if key not in known:
            known[key] = compute()
        return known[key]  # type: ignore[no-any-return]

    def keep_whole(self) -> None:
        """Have later plans contain this one as it is, so that its cache can be found."""
        self.memo("extensible", list).clear()

    def changed(self, **fields: Any) -> Self:
        """A copy with other fields."""
        copy = object.__new__(type(self))
        state = vars(copy)
        state.update(vars(self), **fields)
        state.pop("_output", None)
        state.pop("_memo", None)
        return copy

    def with_children(self, children: "Sequence[Plan]") -> Self:
        """The same operator over other plans; itself if they are the same."""
        if self.children == tuple(children):
            return self
        return self.changed(**dict(zip(self._inputs, children, strict=True)))

    def map_children(self, function: "Callable[[Plan], Plan]") -> Self:
        """The operator over `function` of each child."""
        children = self.children
        mapped = tuple([function(child) for child in children])
        return self if mapped == children else self.with_children(mapped)

    def map_expressions(self, function: Callable[[Expr], Expr]) -> Self:
        """The operator with `function` of each of its expressions; itself if none has changed."""
        changes: dict[str, object] = {}
        for name in self._terms:
            value = getattr(self, name)
            if isinstance(value, tuple):
                mapped = [function(expr) for expr in value]
                if any(old is not new for old, new in zip(value, mapped, strict=True)):
                    changes[name] = tuple(mapped)
            elif value is not None and (single := function(value)) is not value:
                changes[name] = single
        return self.changed(**changes) if changes else self

    def walk(self) -> "Iterator[Plan]":
        """This plan and all below it, parents first, each once. Subqueries are not entered."""
        stack: list[Plan] = [self]
        seen = set()
        while stack:
            if (plan := stack.pop()) not in seen:
                seen.add(plan)
                yield plan
                stack += reversed(plan.children)


@dataclass(frozen=True, eq=False, repr=False)
class Leaf(Plan):
    """A plan with no input."""

    _inputs = ()
    columns: tuple[Attribute, ...]

    def _columns(self) -> tuple[Attribute, ...]:
        return self.columns


@dataclass(frozen=True, eq=False, repr=False)
class Scan(Leaf):
    """The columns at some positions of a source. It applies the filters, to those columns."""

    _terms = ("filters",)
    source: Source
    positions: tuple[int, ...]
    filters: tuple[Expr, ...] = ()
    # Takes the feed of the source's `Read`, and gives one with the same rows.
    watch: Callable[[Any], Any] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Values(Leaf):
    """Rows of constants, of exactly the columns' types."""

    rows: tuple[tuple[Expr, ...], ...]


@dataclass(frozen=True, eq=False, repr=False)
class Range(Leaf):
    numbers: range
    partitions: int | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Project(Plan):
    _terms = ("items",)
    items: tuple[Named, ...]
    child: Plan
    # For name resolution only: items that `*` leaves out, as the sides of a join's USING column.
    hidden: tuple[Attribute, ...] = ()
    # For name resolution only: the new ids of columns that both sides of a self-join had.
    renamed: Mapping[int, Attribute] = field(default_factory=dict)
    # For name resolution only: a name that is not found here is not looked for in the child.
    sealed: bool = False

    def _columns(self) -> tuple[Attribute, ...]:
        return tuple([item.attribute for item in self.items])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Observed(Project):
    """All of the child. `before_run` is given that before each query that has it is run."""

    before_run: Callable[[Plan], None]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Watermarked(Project):
    """All of the child. In a stream, the column at `time_at` lags by at most the delay."""

    time_at: int
    delay_ms: int


@dataclass(frozen=True, eq=False, repr=False)
class Filter(Plan):
    _terms = ("condition",)
    condition: Expr
    child: Plan


@dataclass(frozen=True, eq=False, repr=False)
class Join(Plan):
    """With `outer` columns, the right side is lateral: it sees each as the value of its binding."""

    _inputs = ("left", "right")
    _terms = ("condition", "bindings")
    left: Plan
    right: Plan
    kind: JoinKind
    condition: Expr | None = None
    mark: Attribute | None = None
    # The strategy that the user asked for on each side, as the name of its hint.
    hints: tuple[str | None, str | None] = (None, None)
    outer: tuple[Attribute, ...] = ()
    bindings: tuple[Expr, ...] = ()

    def _columns(self) -> tuple[Attribute, ...]:
        left, right = self.left.output, self.right.output
        if self.kind in (JoinKind.SEMI, JoinKind.ANTI) or self.mark:
            return (*left, self.mark) if self.mark else left
        if self.kind in (JoinKind.RIGHT, JoinKind.FULL):
            left = _nullable(left)
        return left + (_nullable(right) if self.kind in (JoinKind.LEFT, JoinKind.FULL) else right)


def _nullable(columns: tuple[Attribute, ...]) -> tuple[Attribute, ...]:
    return tuple(
        [column if column.nullable else column.changed(nullable=True) for column in columns]
    )


@dataclass(frozen=True, eq=False, repr=False)
class Aggregate(Plan):
    """The keys, then the aggregates, each an `AggregateCall`. Without keys there is one row."""

    _terms = ("keys", "aggregates")
    keys: tuple[Named, ...]
    aggregates: tuple[Alias, ...]
    child: Plan

    def _columns(self) -> tuple[Attribute, ...]:
        return tuple([item.attribute for item in (*self.keys, *self.aggregates)])


@dataclass(frozen=True, eq=False, repr=False)
class Deduplicate(Aggregate):
    """Each aggregate is the `first` of a column. A stream can give each row as soon as it comes."""

    within_watermark: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Window(Plan):
    """The child's columns, then some `WindowCall`s that are all partitioned alike."""

    _terms = ("calls",)
    calls: tuple[Alias, ...]
    child: Plan

    def _columns(self) -> tuple[Attribute, ...]:
        return (*self.child.output, *[call.attribute for call in self.calls])


@dataclass(frozen=True, eq=False, repr=False)
class Generate(Plan):
    """Each row once for each element of an array. If `outer`, a row with none gets nulls."""

    _terms = ("array",)
    array: Expr
    position: Attribute
    element: Attribute
    outer: bool
    child: Plan

    def _columns(self) -> tuple[Attribute, ...]:
        return (*self.child.output, self.position, self.element)


class Yields(enum.Enum):
    """How the rows that a Python operator gives follow from those that it takes."""

    ONE_FOR_EACH = enum.auto()
    # Its runner takes `outer=True`, and then gives nulls for a row that has none.
    SOME_FOR_EACH = enum.auto()
    ANY = enum.auto()


@dataclass(frozen=True, eq=False, repr=False)
class Python(Plan):
    """Python over the batches of each partition, between two statements and on one core.

    `run` is given the columns `args` and `passed`, and gives `passed` and `made`, all in the
    engine's layout. If `grouped`, rows with equal `keys` come one after another, in `order`, and
    with one more column, of bytes that tell the groups apart. `execution/python.py` cuts them.
    """

    _terms = ("args", "passed", "keys", "order")
    title: str
    run: Runner
    args: tuple[Expr, ...]
    made: tuple[Attribute, ...]
    child: Plan
    passed: tuple[Attribute, ...] = ()
    yields: Yields = Yields.ANY
    deterministic: bool = True
    grouped: bool = False
    keys: tuple[Expr, ...] = ()
    order: tuple[SortKey, ...] = ()
    barrier: bool = False

    @property
    def is_row_wise(self) -> bool:
        """Whether it makes no difference if rows are dropped before it or after it."""
        return self.yields is Yields.ONE_FOR_EACH and self.deterministic

    def beside(self, rows: Plan, *, outer: bool) -> Self:
        """A table function that is called for each of some rows, and gives their columns too."""
        return self.changed(
            child=rows,
            passed=tuple(dict.fromkeys(rows.output)),
            made=_nullable(self.made) if outer else self.made,
            run=functools.partial(self.run, outer=outer),
        )

    def _columns(self) -> tuple[Attribute, ...]:
        return (*self.passed, *self.made)


@dataclass(frozen=True, eq=False, repr=False)
class Numbered(Plan):
    """The child's columns, then the value of `Ordinal` for each row."""

    ordinal: Attribute
    child: Plan

    def _columns(self) -> tuple[Attribute, ...]:
        return (*self.child.output, self.ordinal)


@dataclass(frozen=True, eq=False, repr=False)
class Sort(Plan):
    _terms = ("keys",)
    keys: tuple[SortKey, ...]
    child: Plan
    # False sorts each partition by itself.
    total: bool = True


@dataclass(frozen=True, eq=False, repr=False)
class Limit(Plan):
    count: int | None
    child: Plan
    offset: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class Union(Plan):
    """All the rows of the inputs, whose columns have the types of `columns`, by position."""

    columns: tuple[Attribute, ...]
    inputs: tuple[Plan, ...]

    @property
    def children(self) -> tuple[Plan, ...]:
        return self.inputs

    def with_children(self, children: Sequence[Plan]) -> Self:
        same = all(old is new for old, new in zip(self.inputs, children, strict=True))
        return self if same else self.changed(inputs=tuple(children))

    def _columns(self) -> tuple[Attribute, ...]:
        return self.columns


@dataclass(frozen=True, eq=False, repr=False)
class Repartition(Plan):
    """By the hash of `keys`, by their ranges if they are `SortKey`s, or else evenly.

    Without `shuffle`, neighbouring partitions are joined. Without a count, the planner chooses.
    """

    _terms = ("keys",)
    count: int | None
    keys: tuple[Expr, ...]
    child: Plan
    shuffle: bool = True


@dataclass(frozen=True, eq=False, repr=False)
class Hinted(Plan):
    """BROADCAST, MERGE, SHUFFLE_HASH or SHUFFLE_REPLICATE_NL, for the next join above."""

    strategy: str
    child: Plan


@dataclass(frozen=True, eq=False, repr=False)
class PreviousLevel(Leaf):
    """In the step of the `Recursion` with this token, the rows of the level before."""

    token: object


@dataclass(frozen=True, eq=False, repr=False)
class Recursion(Plan):
    """The rows of the anchor, and of the step applied again and again until it gives none."""

    _inputs = ("anchor", "step")
    columns: tuple[Attribute, ...]
    anchor: Plan
    step: Plan
    token: object
    max_levels: int | None
    # Under a limit: no more levels are needed once there are this many rows.
    enough_rows: int | None = None

    def _columns(self) -> tuple[Attribute, ...]:
        return self.columns
