"""Users' Python functions, as far as the planner knows them. `sql/python/` has what they do."""

import enum
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from . import syntax
from .context import Context
from .expressions import AggregateCall, Expr, Has, OfArguments
from .plans import Runner
from .types import DataType, StructType


class Shape(enum.Enum):
    SCALAR = enum.auto()
    AGGREGATE = enum.auto()
    TABLE = enum.auto()


class Argument(NamedTuple):
    """A table is given as a struct of its columns."""

    value: Expr
    keyword: str | None = None
    is_table: bool = False


class TableCall(NamedTuple):
    """What a table function gives for some arguments, and how it wants its table."""

    schema: StructType
    # Takes the arguments as they finally are, and whether the table is in groups.
    runner: Callable[[Sequence[Argument], bool], Runner]
    partition: tuple[syntax.Term, ...] = ()
    order: tuple[syntax.Ordering, ...] = ()
    single_partition: bool = False
    select: tuple[syntax.Term, ...] = ()


@dataclass(frozen=True, eq=False)
class Routine:
    """A function whose code has been pickled. Routines compare by identity."""

    name: str
    shape: Shape
    returns: DataType
    deterministic: bool

    def bind(self, context: Context, arguments: Sequence[Argument]) -> Callable[..., Any]:
        """What a task calls, with Arrow data in the engine's layout.

        A scalar function turns an iterator of batches into one of arrays with as many rows in all.
        An aggregate turns a batch and some spans of its rows into an array with a value for each.
        """
        raise NotImplementedError

    def table(self, context: Context, arguments: Sequence[Argument]) -> TableCall:
        """One call of a table function."""
        raise NotImplementedError


@dataclass(frozen=True)
class Callee:
    """A routine that is bound to the types of its arguments."""

    routine: Routine
    keywords: tuple[str | None, ...]
    # Keeps the calls of a function that is not deterministic apart.
    occurrence: Hashable
    evaluate: Callable[..., Any] = field(compare=False)


@dataclass(frozen=True, eq=False, repr=False)
class PythonCall(OfArguments):
    """A call of a scalar function, until the optimizer gives it an operator of its own."""

    callee: Callee
    args: tuple[Expr, ...]
    type: DataType
    nullable: bool = True

    def _key(self) -> tuple[object, ...]:
        return (self.callee,)

    def _own(self) -> tuple[int, frozenset[int]]:
        return Has.PYTHON, frozenset()


@dataclass(frozen=True, eq=False, repr=False)
class PythonAggregate(AggregateCall):
    """A call of an aggregate that sees all the rows of a group or a frame at once."""

    callee: Callee = field(kw_only=True)

    def _key(self) -> tuple[object, ...]:
        return (*super()._key(), self.callee)
