"""What every expression has: equality, a summary of what is in it, and ways to rewrite it."""

import enum
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Self

from ..errors import Origin
from ..types import DataType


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


NO_COLUMNS: frozenset[int] = frozenset()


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
        return 0, NO_COLUMNS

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


class OfArguments(Expr):
    """An expression whose children are its `args`."""

    args: tuple[Expr, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.args

    def with_children(self, children: tuple[Expr, ...]) -> Self:
        return self.changed(args=children)


class OfChild(Expr):
    """An expression over one other."""

    child: Expr

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.child,)

    def with_children(self, children: tuple[Expr, ...]) -> Self:
        return self.changed(child=children[0])


def references_of(exprs: Iterable[Expr]) -> frozenset[int]:
    """The ids of the columns that some expressions read."""
    return NO_COLUMNS.union(*[expr.references for expr in exprs])
