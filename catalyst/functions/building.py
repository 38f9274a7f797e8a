"""What builders make their results from."""

from collections.abc import Callable, Sequence
from typing import Any

from ..codegen.values import duck_type, quote
from ..expressions import Call, Expr, Kernel, Literal
from ..types import DataType, as_stored
from .registry import Invocation


def call(
    at: Invocation,
    sql: str,
    args: Sequence[Expr],
    returns: DataType,
    *,
    nullable: bool | None = None,
    exact: bool = False,
    operator: str | None = None,
    fold: Callable[..., Any] | None = None,
) -> Call:
    """A `Call` of a template. It is cast to `returns`, unless `exact` says that it has that type.

    By default it can be null when an argument can.
    """
    if nullable is None:
        nullable = any(arg.nullable for arg in args)
    if not exact:
        sql = f"CAST({sql} AS {duck_type(returns)})"
    return Call(
        operator or at.name, tuple(args), returns, nullable, sql, None, fold, origin=at.origin
    )


def kernel_call(
    at: Invocation,
    function: Callable[..., Any],
    args: Sequence[Expr],
    returns: DataType,
    *,
    constants: tuple[Any, ...] = (),
    nullable: bool | None = None,
) -> Call:
    """A `Call` of a Python kernel. It sees nulls too, and may raise a `ConditionError`."""
    sql = f"{{kernel}}({', '.join(f'{{{position}}}' for position in range(len(args)))})"
    kernel = Kernel(
        function, constants, tuple(as_stored(arg.type) for arg in args), as_stored(returns)
    )
    return call(at, sql, args, returns, nullable=nullable, exact=True).changed(kernel=kernel)


def in_template(text: str) -> str:
    """Any text as a string constant in a template."""
    return quote(text).replace("{", "{{").replace("}", "}}")


def fail(condition: str, message: str, detail: str | None = None) -> str:
    """The part of a template that raises. `detail` is a template for the message's `%s`."""
    before, _, after = (
        f"[{condition}] {message}@@".partition("%s")
        if detail
        else (f"[{condition}] {message}@@", "", "")
    )
    middle = f", CAST({detail} AS VARCHAR), {in_template(after)}" if detail else ""
    return f"error(concat({{origin}}, {in_template(before)}{middle}))"


def null_of(data_type: DataType) -> Literal:
    """A NULL of a type."""
    return Literal(None, data_type, text="NULL")
