"""The names that terms give to columns and fields."""

import datetime

from .. import syntax
from ..context import Context
from ..expressions import Expr, Literal
from ..functions.casts import shown
from ..functions.constants import constant_value


def given_name(term: syntax.Term) -> str | None:
    """The name that a term has of its own, if it is more than an expression."""
    match term:
        case syntax.Aliased(_, names):
            return names[0]
        case syntax.Name(parts):
            return parts[-1]
        case syntax.Function(":", (_, _, Literal(value=name))):  # A path into a variant.
            return str(name)
        case syntax.BoundColumn(attribute):
            return attribute.name
    return None


def literal_text(context: Context, constant: Expr) -> str:
    """A constant as Spark prints it."""
    if isinstance(constant, Literal) and type(constant.value) is datetime.date:
        return constant.value.isoformat()  # Spares the driver from loading DuckDB.
    return str(constant_value(shown(context, constant), "The value"))
