"""What the string functions are built from."""

from collections.abc import Callable, Sequence
from typing import Any

from ..expressions import Call, Expr, Literal
from ..types import BINARY, INT, STRING, AtomicType, DataType
from .building import call
from .coercion import expect
from .registry import Invocation, Namer
from .rowwise import literal_of, null_safe, row_kernel

MAX_INT = 2**31 - 1


def not_ascii(sql: str) -> str:
    """A template that tests whether a string has a character of several bytes."""
    return f"strlen({sql}) <> length({sql})"


def text_of(at: Invocation, expr: Expr) -> Expr:
    """An argument as a string."""
    return expect(at, expr, STRING)


def text_or_bytes(at: Invocation, expr: Expr) -> Expr:
    """An argument as a string, unless it is binary."""
    return expect(at, expr, STRING, BINARY)


def alike(at: Invocation, *exprs: Expr) -> list[Expr]:
    """Arguments as strings, unless they are all binary."""
    if exprs and all(expr.type == BINARY for expr in exprs):
        return list(exprs)
    return [text_of(at, expr) for expr in exprs]


def int_of(at: Invocation, expr: Expr | None, default: int = 0) -> Expr:
    """An argument as an int."""
    return Literal(default, INT) if expr is None else expect(at, expr, INT)


def known(expr: Expr) -> Any:
    """The value of an argument, or None if it is null or not known before the query runs."""
    literal = literal_of(expr)
    return literal.value if literal else None


def with_defaults(*defaults: str | None, name: str | None = None) -> Namer:
    """A column name that shows the arguments that were left out. A required one is None."""

    def text(at: Invocation, args: Sequence[Expr]) -> str:
        texts = [*(arg.text for arg in args), *map(str, defaults[len(args) :])]
        return f"{name or at.name}({', '.join(texts)})"

    return text


def by_row(
    at: Invocation,
    function: Callable[..., Any],
    args: Sequence[Expr],
    returns: DataType,
    *,
    sql: str | None = None,
    unless: str | None = None,
    nullable: bool | None = None,
) -> Call:
    """A call of a Python function of each row, which is null where an argument is.

    DuckDB computes the template `sql` instead, for the rows where `unless` is not true.
    """
    fold = null_safe(function) if isinstance(returns, AtomicType) else None
    if sql and not unless:
        return call(at, sql, args, returns, nullable=nullable, fold=fold)
    slow = f"{{kernel}}({', '.join(f'{{{position}}}' for position in range(len(args)))})"
    template = f"CASE WHEN {unless} THEN {slow} ELSE {sql} END" if sql else slow
    kernel = row_kernel(function, (), tuple(arg.type for arg in args), returns)
    return call(at, template, args, returns, nullable=nullable, fold=fold).changed(kernel=kernel)
