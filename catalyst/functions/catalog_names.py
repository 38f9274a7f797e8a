"""The session's catalog and database."""

from ..expressions import Expr, Literal
from ..types import STRING
from .registry import Invocation, function


@function("current_catalog")
def current_catalog(at: Invocation) -> Expr:
    return Literal("spark_catalog", STRING)


@function("current_database", "current_schema", text="current_schema()")
def current_database(at: Invocation) -> Expr:
    return Literal(at.context.database, STRING)
