"""Typed expressions: immutable trees that compare by meaning, not by spelling."""

import enum
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from .errors import Origin
from .types import BOOLEAN, LONG, DataType

if TYPE_CHECKING:
    from .plans import Plan

new_id: Callable[[], int] = itertools.count().__next__


@enum.unique
class Has(enum.IntEnum):
    """Bits that say what is somewhere in an expression, so that no walk is needed to ask."""

    AGGREGATE = 1
    WINDOW = 2
    SUBQUERY = 4
    OUTER = 8
    ORDINAL = 16
    GENERATOR = 32
    GROUPING = 64
    VARIABLE = 128
    PYTHON = 256
    FILE = 512


_NOTHING: frozenset[int] = frozenset()


@dataclass(frozen=True, eq=False, repr=False)
class Expr:
    """`text` is the column name that Spark gives it; like `origin`, equality ignores it."""

    _: KW_ONLY
    text: str = ""
    origin: Origin | None = None

    if TYPE_CHECKING:
        # What `has` sums up, and the ids of the columns that it reads.
        flags: int = field(init=False)
        references: frozenset[int] = field(init=False)
        # The number of nodes.
        size: int = field(init=False)
        _hash: int = field(init=False)
        _identity: tuple[object, ...] = field(init=False)

        @property
        def type(self) -> DataType: ...

        @property
        def nullable(self) -> bool: ...

    @property
    def children(self) -> "tuple[Expr, ...]":
        """The expressions directly inside this one."""
        return ()

    def with_children(self, children: "tuple[Expr, ...]") -> Self:
        """The same node over other children, of the same types."""
        return self

    def _key(self) -> tuple[object, ...]:
        """What, besides its class and its children, makes it this expression."""
        raise NotImplementedError

    def _own(self) -> tuple[int, frozenset[int]]:
        """The flags and the references of this node alone."""
        return 0, _NOTHING

    def __post_init__(self) -> None:
        flags, references = self._own()
        children, size = self.children, 1
        for child in children:
            size += child.size
            flags |= child.flags
            references = references | child.references if references else child.references
        identity = (self._key(), children)
        vars(self).update(
            flags=flags, references=references, size=size, _identity=identity, _hash=hash(identity)
        )

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Expr)
            and self._hash == other._hash
            and type(self) is type(other)
            and self._identity == other._identity
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.text}>"

    def has(self, flags: int) -> bool:
        """Whether any of some `Has` bits is set."""
        return bool(self.flags & flags)

    @property
    def is_constant(self) -> bool:
        """Whether it has the same value in every row."""
        return not self.references and not self.flags & ~Has.VARIABLE

    def changed(self, **fields: Any) -> Self:
        """A copy with other fields."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **fields)
        if not fields.keys() <= _COSMETIC:
            copy.__post_init__()
        return copy

    def walk(self) -> "Iterator[Expr]":
        """This node and all below it, parents first."""
        stack: list[Expr] = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += reversed(node.children)

    def map_children(self, function: "Callable[[Expr], Expr]") -> "Expr":
        """The node over `function` of each child; itself if none has changed."""
        children = self.children
        mapped = [function(child) for child in children]
        for old, new in zip(children, mapped, strict=True):
            if old is not new:
                return self.with_children(tuple(mapped))
        return self

    def rewrite(self, function: "Callable[[Expr], Expr | None]") -> "Expr":
        """Replace the topmost nodes for which `function` gives something."""
        replacement = function(self)
        if replacement is not None:
            return replacement
        return self.map_children(lambda child: child.rewrite(function))

    def substitute(self, definitions: "Mapping[int, Expr]") -> "Expr":
        """Put expressions in place of the columns with their ids."""
        if not any(map(definitions.__contains__, self.references)):
            return self
        return self.map_children(lambda child: child.substitute(definitions))


_COSMETIC = {"text", "origin", "name", "qualifier", "nullable", "metadata"}


@dataclass(frozen=True, eq=False, repr=False)
class Attribute(Expr):
    """A column. Its id alone says which; the rest is how a query sees it at some point."""

    id: int
    name: str
    type: DataType
    nullable: bool = True
    qualifier: tuple[str, ...] = ()
    metadata: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        state = vars(self)
        state.update(
            flags=0, size=1, references=frozenset((self.id,)), _identity=(self.id,), _hash=self.id
        )
        state["text"] = self.text or self.name

    @property
    def attribute(self) -> "Attribute":
        """Itself, as the column that a projection of it gives."""
        return self

    def substitute(self, definitions: Mapping[int, Expr]) -> Expr:
        return definitions.get(self.id, self)


@dataclass(frozen=True, eq=False, repr=False)
class Literal(Expr):
    """A constant of an atomic type, or a NULL of any.

    The value is a bool, int, float, Decimal, str, bytes or date. Timestamps are microseconds since
    1970 (in UTC, or on the wall clock for TIMESTAMP_NTZ); intervals are microseconds or months.
    """

    value: Any
    type: DataType

    @property
    def nullable(self) -> bool:
        return self.value is None

    def _key(self) -> tuple[object, ...]:
        # As text, NaN equals itself and the two zeros differ.
        return (repr(self.value) if isinstance(self.value, float) else self.value), self.type


class Kernel(NamedTuple):
    """A Python function of Arrow arrays that DuckDB can call, for what it cannot do itself.

    `function(*constants, *arrays)` returns an array of `returns`. It must be importable.
    """

    function: Callable[..., Any]
    constants: tuple[Any, ...]
    takes: tuple[DataType, ...]
    returns: DataType


@dataclass(frozen=True, eq=False, repr=False)
class Call(Expr):
    """A scalar function, with its arguments already cast.

    `sql` is a format string of a DuckDB expression whose type is exactly that of `type`. `{0}` is
    the first argument, which needs no parentheses; `{kernel}` names the kernel; `{origin}` is a
    string for `error()` that leads back to the user's line. It may repeat an argument.
    """

    operator: str
    args: tuple[Expr, ...]
    type: DataType
    nullable: bool
    sql: str
    kernel: Kernel | None = None
    # Computes it from the values of literal arguments. It raises to leave the work to DuckDB.
    fold: Callable[..., Any] | None = None

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.args

    def with_children(self, children: tuple[Expr, ...]) -> Self:
        return self.changed(args=children)

    def _key(self) -> tuple[object, ...]:
        return self.operator, self.sql, self.type, self.kernel


@dataclass(frozen=True, eq=False, repr=False)
class Alias(Expr):
    """Defines a column. It stands only at the top of an expression, in a plan."""

    child: Expr
    attribute: Attribute

    @property
    def type(self) -> DataType:
        return self.attribute.type

    @property
    def nullable(self) -> bool:
        return self.attribute.nullable

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.child,)

    def with_children(self, children: tuple[Expr, ...]) -> Self:
        return self.changed(child=children[0])

    def _key(self) -> tuple[object, ...]:
        return (self.attribute.id,)


Named = Attribute | Alias


@dataclass(frozen=True, eq=False, repr=False)
class SortKey(Expr):
    """One term of an ORDER BY."""

    child: Expr
    ascending: bool = True
    nulls_first: bool = True

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.child,)

    def with_children(self, children: tuple[Expr, ...]) -> Self:
        return self.changed(child=children[0])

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
        return Has.AGGREGATE, _NOTHING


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
        return Has.WINDOW, _NOTHING


@dataclass(frozen=True, eq=False, repr=False)
class Variable(Expr):
    """A parameter of a lambda. `depth` counts the lambdas around that one."""

    depth: int
    position: int
    type: DataType
    nullable: bool = True

    def _key(self) -> tuple[object, ...]:
        return self.depth, self.position

    def _own(self) -> tuple[int, frozenset[int]]:
        return Has.VARIABLE, _NOTHING


@dataclass(frozen=True, eq=False, repr=False)
class Lambda(Expr):
    """An argument of a higher-order function. In a template it stands for `lambda a, b: body`."""

    parameters: tuple[Variable, ...]
    body: Expr

    @property
    def type(self) -> DataType:
        return self.body.type

    @property
    def nullable(self) -> bool:
        return self.body.nullable

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.body,)

    def with_children(self, children: tuple[Expr, ...]) -> Self:
        return self.changed(body=children[0])

    def _key(self) -> tuple[object, ...]:
        return self.parameters


@dataclass(frozen=True, eq=False, repr=False)
class Ordinal(Expr):
    """The row's partition times 2**33, plus its position there. Random numbers are made from it."""

    @property
    def type(self) -> DataType:
        return LONG

    @property
    def nullable(self) -> bool:
        return False

    def _key(self) -> tuple[object, ...]:
        return ()

    def _own(self) -> tuple[int, frozenset[int]]:
        return Has.ORDINAL, _NOTHING


@dataclass(frozen=True, eq=False, repr=False)
class Generator(Expr):
    """Turns a row into one for each element of an array. Its columns are those of `columns`.

    `columns(position, element)` gives their default names and their values.
    """

    array: Expr
    columns: Callable[[Expr, Expr], list[tuple[str, Expr]]]
    outer: bool = False

    @property
    def type(self) -> DataType:
        return self.array.type

    @property
    def nullable(self) -> bool:
        return True

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.array,)

    def with_children(self, children: tuple[Expr, ...]) -> Self:
        return self.changed(array=children[0])

    def _key(self) -> tuple[object, ...]:
        return self.columns, self.outer

    def _own(self) -> tuple[int, frozenset[int]]:
        return Has.GENERATOR, _NOTHING


@dataclass(frozen=True, eq=False, repr=False)
class GroupingFlags(Expr):
    """`grouping` or `grouping_id`, until the analyzer knows the grouping sets."""

    args: tuple[Expr, ...]
    type: DataType

    @property
    def nullable(self) -> bool:
        return False

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.args

    def with_children(self, children: tuple[Expr, ...]) -> Self:
        return self.changed(args=children)

    def _key(self) -> tuple[object, ...]:
        return (self.type,)

    def _own(self) -> tuple[int, frozenset[int]]:
        return Has.GROUPING, _NOTHING


@dataclass(frozen=True, eq=False, repr=False)
class Outer(Expr):
    """In a subquery, a column of the query around it."""

    column: Attribute

    @property
    def type(self) -> DataType:
        return self.column.type

    @property
    def nullable(self) -> bool:
        return self.column.nullable

    def _key(self) -> tuple[object, ...]:
        return (self.column.id,)

    def _own(self) -> tuple[int, frozenset[int]]:
        return Has.OUTER, _NOTHING


class SubqueryKind(enum.Enum):
    SCALAR = enum.auto()
    EXISTS = enum.auto()
    IN = enum.auto()


@dataclass(frozen=True, eq=False, repr=False)
class Subquery(Expr):
    """`values` are what IN looks for. `bindings` gives each of the plan's `outer` columns."""

    kind: SubqueryKind
    plan: "Plan"
    values: tuple[Expr, ...] = ()
    outer: tuple[Attribute, ...] = ()
    bindings: tuple[Expr, ...] = ()

    @property
    def type(self) -> DataType:
        return self.plan.output[0].type if self.kind is SubqueryKind.SCALAR else BOOLEAN

    @property
    def nullable(self) -> bool:
        if self.kind is SubqueryKind.IN:
            return any(side.nullable for side in (*self.values, *self.plan.output))
        return self.kind is SubqueryKind.SCALAR

    @property
    def children(self) -> tuple[Expr, ...]:
        return (*self.values, *self.bindings)

    def with_children(self, children: tuple[Expr, ...]) -> Self:
        return self.changed(
            values=children[: len(self.values)], bindings=children[len(self.values) :]
        )

    def _key(self) -> tuple[object, ...]:
        return self.kind, id(self.plan)

    def _own(self) -> tuple[int, frozenset[int]]:
        return Has.SUBQUERY, _NOTHING


def new_column(name: str, data_type: DataType, nullable: bool = True) -> Attribute:
    """A column that no plan has yet."""
    return Attribute(new_id(), name, data_type, nullable)


def alias(expr: Expr, name: str | None = None) -> Alias:
    """A new column with the value of an expression."""
    return Alias(expr, new_column(expr.text if name is None else name, expr.type, expr.nullable))


def references_of(exprs: Iterable[Expr]) -> frozenset[int]:
    """The ids of the columns that some expressions read."""
    return _NOTHING.union(*[expr.references for expr in exprs])


TRUE = Literal(True, BOOLEAN, text="true")
FALSE = Literal(False, BOOLEAN, text="false")
