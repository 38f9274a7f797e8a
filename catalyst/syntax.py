"""Queries as they were written, before any name or type is known.

The SQL parser and the Column API both build these. Operators are calls, by these names:

    + - * / % div  minus_ (the prefix) positive  & | ^ ~ << >> >>>  ||
    = <=> < <= > >=  and or not  isnull isnotnull
    in(value, *options)  between(value, low, high)
    like ilike (value, pattern[, escape])  rlike
    case(condition, value, ...[, otherwise])

`a != b` is `not(=(a, b))`, IS DISTINCT FROM is `not(<=>(a, b))`, `(a, b)` is `struct(a, b)`, and
`CASE x WHEN y` is spelled out with `=`. Special syntax becomes Spark's plain function, as
`TRIM(BOTH c FROM s)` becomes `trim(c, s)`. A unit, as in EXTRACT, is a string literal.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self, dataclass_transform

from .errors import Origin
from .expressions import Attribute, Expr, SubqueryKind
from .types import DataType

if TYPE_CHECKING:
    from .plans import Plan

    # mypy compares tuples field by field, which takes minutes for unions that hold each other.
    # It then takes a node for a dataclass, but only `_replace` works on one.
    @dataclass_transform(frozen_default=True)
    class Node:
        def _replace(self, **fields: Any) -> Self: ...

else:
    Node = NamedTuple


class Name(Node):
    """A column, perhaps with its table before it and fields after it."""

    parts: tuple[str, ...]
    origin: Origin | None = None
    # From `Column.outer()`: a column of the query around this one.
    outer: bool = False


class BoundColumn(Node):
    """`df.name`: one column of one plan."""

    attribute: Attribute
    plan: Plan
    origin: Origin | None = None


class Star(Node):
    """All columns, of a table or a struct if there is a qualifier, or those matching `pattern`."""

    qualifier: tuple[str, ...] = ()
    excluded: tuple[Name, ...] = ()
    origin: Origin | None = None
    pattern: str | None = None
    # `df["*"]`: only the columns of that plan.
    of: Plan | None = None


class Function(Node):
    """A call. The name is in lower case."""

    name: str
    args: tuple[Term, ...] = ()
    origin: Origin | None = None
    distinct: bool = False
    filter: Term | None = None
    ignore_nulls: bool | None = None
    within_group: tuple[Ordering, ...] = ()
    # The `Routine` of a Python function that is called as an object, and not by its name.
    routine: Any = None


class Keyword(Node):
    """`name => value`, among the arguments of a call."""

    name: str
    value: Term


class TableArgument(Node):
    """`TABLE (query)`, among the arguments of a table function."""

    query: Query
    partition: tuple[Term, ...] = ()
    order: tuple[Ordering, ...] = ()
    single_partition: bool = False


class Cast(Node):
    child: Term
    type: DataType
    # TRY_CAST.
    lenient: bool = False
    origin: Origin | None = None


class TypedLiteral(Node):
    """`DATE '...'` or `TIMESTAMP '...'`, whose value may depend on the session's time zone."""

    text: str
    type: DataType
    origin: Origin | None = None


class Extract(Node):
    """`child[key]`, or `child.key` where the child is not a name."""

    child: Term
    key: Term
    origin: Origin | None = None


class Aliased(Node):
    """`child AS name`. A generator can have several names."""

    child: Term
    names: tuple[str, ...]
    metadata: Mapping[str, Any] | None = None


class LambdaTerm(Node):
    parameters: tuple[str, ...]
    body: Term


class Ordering(Node):
    """None puts nulls first when ascending, and last when descending."""

    child: Term
    ascending: bool = True
    nulls_first: bool | None = None


class FrameBound(Node):
    """Direction -1 is PRECEDING, 0 CURRENT ROW and 1 FOLLOWING. No offset is UNBOUNDED."""

    direction: int
    offset: Term | None = None


class FrameSpec(Node):
    by_rows: bool
    start: FrameBound
    end: FrameBound


class WindowSpec(Node):
    partition: tuple[Term, ...] = ()
    order: tuple[Ordering, ...] = ()
    frame: FrameSpec | None = None


class Over(Node):
    """A function over a window. The parser has put each named window in its place."""

    function: Term
    window: WindowSpec
    origin: Origin | None = None


class SubqueryTerm(Node):
    """`(query)`, `EXISTS (query)` or `values IN (query)`."""

    kind: SubqueryKind
    query: Query
    values: tuple[Term, ...] = ()
    origin: Origin | None = None


# An `Expr` stands for itself: that is how literals are given.
Term = (
    Expr | Name | BoundColumn | Star | Function | Cast | TypedLiteral | Extract | Aliased
    | LambdaTerm | Ordering | Over | SubqueryTerm | Keyword | TableArgument
)  # fmt: skip


class Table(Node):
    parts: tuple[str, ...]
    origin: Origin | None = None


class Analyzed(Node):
    """A DataFrame inside a query."""

    plan: Plan


class Deferred(Node):
    """A DataFrame that uses `Column.outer()`, so that it can only be analyzed as a subquery."""

    # Takes the subquery's `Analyzer`.
    build: Callable[[Any], Plan]


class Rows(Node):
    """VALUES."""

    rows: tuple[tuple[Term, ...], ...]
    origin: Origin | None = None


class TableFunction(Node):
    """`range(...)`, or a generator such as `explode(...)`, in FROM."""

    function: Function


class TableAlias(Node):
    """`query AS name(columns)`. A subquery in FROM that has no alias has an empty name."""

    query: Query
    name: str
    columns: tuple[str, ...] = ()
    origin: Origin | None = None


class JoinKind(enum.Enum):
    INNER = "Inner"
    LEFT = "LeftOuter"
    RIGHT = "RightOuter"
    FULL = "FullOuter"
    SEMI = "LeftSemi"
    ANTI = "LeftAnti"
    # The last two are the optimizer's. Each adds to the left rows a column that says whether they
    # have a match; IN_MARK says null where SQL's IN does.
    MARK = "Existence"
    IN_MARK = "NullAwareExistence"


class JoinClause(Node):
    """A cross join, or a comma, is an inner join with no condition."""

    left: Query
    right: Query
    kind: JoinKind = JoinKind.INNER
    on: Term | None = None
    using: tuple[str, ...] = ()
    natural: bool = False
    lateral: bool = False
    origin: Origin | None = None


class LateralView(Node):
    child: Query
    generator: Function
    outer: bool = False
    name: str = ""
    columns: tuple[str, ...] = ()


class Pivot(Node):
    """Each value, perhaps `Aliased`, is a constant; a `struct` of them for several columns."""

    child: Query
    aggregates: tuple[Term, ...]
    columns: tuple[Term, ...]
    values: tuple[Term, ...]
    # None groups by every column that the pivot does not use.
    groups: tuple[Term, ...] | None = None


class Unpivot(Node):
    """Each choice is some columns, one for each of `value_names`, and perhaps a label for them."""

    child: Query
    value_names: tuple[str, ...]
    label_name: str
    choices: tuple[tuple[tuple[Term, ...], str | None], ...]
    include_nulls: bool = False
    # None keeps every column that no choice uses.
    kept: tuple[Term, ...] | None = None


class Sampled(Node):
    """TABLESAMPLE by percent. By rows, it is a limit."""

    child: Query
    fraction: float
    seed: int | None = None


class Grouping(Node):
    """GROUP BY. ROLLUP, CUBE and the like are spelled out as `sets` of positions in `keys`."""

    keys: tuple[Term, ...] = ()
    sets: tuple[tuple[int, ...], ...] | None = None
    # GROUP BY ALL.
    everything: bool = False


class Hint(Node):
    """The name is in upper case. An argument is a `Name` or a literal."""

    name: str
    args: tuple[Term, ...] = ()


class Select(Node):
    items: tuple[Term, ...]
    source: Query | None = None
    where: Term | None = None
    grouping: Grouping | None = None
    having: Term | None = None
    qualify: Term | None = None
    distinct: bool = False
    hints: tuple[Hint, ...] = ()


class Arranged(Node):
    """The clauses that end a query. Over a `Select`, they can see its source too.

    ORDER BY ALL orders by a `Name` that is spelled `ALL`. CLUSTER BY is `distribute` and `sort`.
    """

    query: Query
    order: tuple[Ordering, ...] = ()
    distribute: tuple[Term, ...] = ()
    sort: tuple[Ordering, ...] = ()
    limit: Term | None = None
    offset: Term | None = None


class SetOperator(enum.Enum):
    UNION = enum.auto()
    INTERSECT = enum.auto()
    EXCEPT = enum.auto()


class SetOperation(Node):
    operator: SetOperator
    left: Query
    right: Query
    keep_duplicates: bool = False
    origin: Origin | None = None


class CommonTable(Node):
    name: str
    query: Query
    columns: tuple[str, ...] = ()
    max_recursion: int | None = None
    origin: Origin | None = None


class With(Node):
    tables: tuple[CommonTable, ...]
    query: Query
    recursive: bool = False


Query = (
    Table | Analyzed | Deferred | Rows | TableFunction | TableAlias | JoinClause | LateralView
    | Pivot | Unpivot | Sampled | Select | Arranged | SetOperation | With
)  # fmt: skip
