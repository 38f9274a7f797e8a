"""How the wrappers pass on their arguments."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any

from ...catalyst import syntax
from ...catalyst.errors import script_origin
from ...catalyst.types import DataType, UserDefinedType, contains
from ..column import Column, ColumnOrName, apply, column_term, value_term
from ..conf import setting_text
from ..refusals import value_error
from ..schema_text import ddl

_lambdas = itertools.count()


def call(
    name: str,
    *columns: ColumnOrName | None,
    distinct: bool = False,
    ignore_nulls: bool | None = None,
) -> Column:
    """A call of columns and names. Those at the end that are None are left out."""
    present: list[Any] = list(columns)
    while present and present[-1] is None:
        present.pop()
    terms = tuple(map(column_term, present))
    return Column(syntax.Function(name, terms, script_origin(), distinct, None, ignore_nulls))


def optional(value: Any) -> Column | None:
    """A constant or a column, unless it was not given."""
    return None if value is None else Column(value_term(value))


def name_or_value(value: Any) -> ColumnOrName | None:
    """A string is a column's name, and a number is a constant."""
    return value if isinstance(value, str) else optional(value)


def given(*columns: ColumnOrName | None) -> list[ColumnOrName]:
    """The arguments that are not None."""
    return [column for column in columns if column is not None]


def with_defaults(*pairs: tuple[ColumnOrName | None, Any]) -> list[ColumnOrName]:
    """Each column, or where it is None, the constant beside it."""
    return [Column(value_term(default)) if column is None else column for column, default in pairs]


def fractions(value: Any) -> Column:
    """One fraction, or an array of several."""
    return Column(value_term(list(value) if isinstance(value, tuple) else value))


def schema_text(schema: DataType | Column | str) -> Column:
    """A type as the text that a function takes."""
    if isinstance(schema, DataType) and contains(schema, UserDefinedType):
        schema = schema.json()
    return Column(value_term(ddl(schema) if isinstance(schema, DataType) else schema))


def as_map(options: Mapping[str, Any] | None) -> Column | None:
    """Options as a map of strings."""
    texts = [setting_text(part) for pair in (options or {}).items() for part in pair]
    return apply("map", *texts) if texts else None


def as_lambda(function: Callable[..., Any]) -> Column:
    """The term that a function gives for variables in place of its parameters."""
    import inspect

    parameters = inspect.signature(function).parameters.values()
    if any(
        each.kind not in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD) for each in parameters
    ):
        message = "The function can only have plain positional parameters."
        raise value_error("UNSUPPORTED_PARAM_TYPE_FOR_HIGHER_ORDER_FUNCTION", message)
    if not 1 <= len(parameters) <= 3:
        message = f"The function must have one to three parameters, not {len(parameters)}."
        raise value_error("WRONG_NUM_ARGS_FOR_HIGHER_ORDER_FUNCTION", message)
    names = tuple(f"__{each.name}_{next(_lambdas)}" for each in parameters)
    body = function(*[Column(syntax.Name((name,))) for name in names])
    if not isinstance(body, Column):
        message = f"The function must return a Column, not a {type(body).__name__}."
        raise value_error("HIGHER_ORDER_FUNCTION_SHOULD_RETURN_COLUMN", message)
    return Column(syntax.LambdaTerm(names, body._term))
