"""The schema and the options that functions such as `from_csv` and `from_json` are given."""

import json

from .. import types as t
from ..errors import analysis_error
from ..expressions import Call, Expr
from .constants import constant_value
from .registry import Invocation


def constant_options(at: Invocation, given: Expr | None) -> dict[str, str]:
    """The options that have a value, by their names in lower case."""
    if given is None:
        return {}
    if not (isinstance(given, Call) and given.operator == "map"):
        message = f"The options of `{at.name}` must be written as `map(name, value, ...)`."
        raise analysis_error("INVALID_OPTIONS.NON_MAP_FUNCTION", message)
    if not set(t.inner_types(given.type)) <= {t.STRING, t.NULL}:
        message = f"The names and values of the options of `{at.name}` must be strings."
        raise analysis_error("INVALID_OPTIONS.NON_STRING_TYPE", message)
    pairs = zip(*[constant_value(part, "An option") for part in given.args], strict=True)
    return {str(name).lower(): value for name, value in pairs if value is not None}


def constant_schema(at: Invocation, schema: Expr) -> t.DataType:
    """The type that a constant spells, in DDL or in JSON."""
    from ..parser.type_strings import parse_schema_or_type

    is_text = schema.is_constant and schema.type == t.STRING
    text = constant_value(schema, "A schema") if is_text else None
    if text is None:
        message = f"The schema of `{at.name}` must be a constant string, not `{schema.text}`."
        raise analysis_error("INVALID_SCHEMA.NON_STRING_LITERAL", message)
    is_json = text.lstrip().startswith(("{", '"'))
    return t.from_json_value(json.loads(text)) if is_json else parse_schema_or_type(text)
