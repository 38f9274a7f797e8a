"""The expressions that need only their own row."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from ..types import BOOLEAN, LONG, DataType
from .tree import NO_COLUMNS, Expr, Has, OfArguments, OfChild

new_id: Callable[[], int] = itertools.count().__next__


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
class Call(OfArguments):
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

    def _key(self) -> tuple[object, ...]:
        return self.operator, self.sql, self.type, self.kernel


@dataclass(frozen=True, eq=False, repr=False)
class Alias(OfChild):
    """Defines a column. It stands only at the top of an expression, in a plan."""

    child: Expr
    attribute: Attribute

    @property
    def type(self) -> DataType:
        return self.attribute.type

    @property
    def nullable(self) -> bool:
        return self.attribute.nullable

    def _key(self) -> tuple[object, ...]:
        return (self.attribute.id,)


Named = Attribute | Alias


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
        return Has.VARIABLE, NO_COLUMNS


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
        return Has.ORDINAL, NO_COLUMNS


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
        return Has.GENERATOR, NO_COLUMNS


def new_column(name: str, data_type: DataType, nullable: bool = True) -> Attribute:
    """A column that no plan has yet."""
    return Attribute(new_id(), name, data_type, nullable)


def alias(expr: Expr, name: str | None = None) -> Alias:
    """A new column with the value of an expression."""
    return Alias(expr, new_column(expr.text if name is None else name, expr.type, expr.nullable))


TRUE = Literal(True, BOOLEAN, text="true")
FALSE = Literal(False, BOOLEAN, text="false")
