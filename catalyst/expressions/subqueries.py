"""A query as an expression, and the columns that it takes from the query around it."""

import enum
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from ..types import BOOLEAN, DataType
from .scalars import Attribute
from .tree import NO_COLUMNS, Expr, Has

if TYPE_CHECKING:
    from ..plans import Plan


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
        return Has.OUTER, NO_COLUMNS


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
        return Has.SUBQUERY, NO_COLUMNS
