"""The values of constant expressions, for arguments that decide a function's type or form."""

from typing import Any

from ..codegen.scalars import Scalars
from ..errors import analysis_error
from ..expressions import Call, Expr, Literal
from ..types import TimestampNTZType, TimestampType


def folded(expr: Expr) -> Expr:
    """An expression with all that Python can compute from literals computed."""
    return fold_one(expr.map_children(folded))


def fold_one(expr: Expr) -> Expr:
    """A call of literals as a literal, if it knows how. One that would raise stays as it is."""
    if isinstance(expr, Call) and expr.fold:
        values = [arg.value for arg in expr.args if isinstance(arg, Literal)]
        if len(values) == len(expr.args):
            try:
                return Literal(expr.fold(*values), expr.type, text=expr.text)
            except Exception:  # The row that would raise may never exist.
                return expr
    return expr


def constant_value(expr: Expr, what: str) -> Any:
    """The value of a constant, as in a `Literal`; an array gives a list.

    `what` names it in errors.
    """
    if not expr.is_constant or expr.flags:
        raise analysis_error(
            "DATATYPE_MISMATCH.NON_FOLDABLE_INPUT",
            f"{what} must be a constant, and `{expr.text}` is not.",
        )
    expr = folded(expr)
    if isinstance(expr, Literal):
        return expr.value
    if isinstance(expr, Call) and expr.operator == "array":
        return [constant_value(element, what) for element in expr.args]
    from ..execution.database import fetch_all  # Most drivers never need DuckDB.

    scalars = Scalars()
    text = scalars.render(expr, {})
    if isinstance(expr.type, TimestampType | TimestampNTZType):
        text = f"epoch_us({text})"
    return fetch_all(f"SELECT {text}", scalars.kernels, scalars.origins).column(0)[0].as_py()
