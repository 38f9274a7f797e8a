"""Functions of variants: values that carry their own type."""

from ..column import Column, ColumnOrName
from .arguments import call
from .basics import lit


def parse_json(col: ColumnOrName) -> Column:
    """JSON text as a variant."""
    return call("parse_json", col)


def try_parse_json(col: ColumnOrName) -> Column:
    """`parse_json`, with NULL for invalid text."""
    return call("try_parse_json", col)


def to_variant_object(col: ColumnOrName) -> Column:
    """A struct, an array or a map as a variant."""
    return call("to_variant_object", col)


def is_variant_null(v: ColumnOrName) -> Column:
    """Whether a variant holds JSON's null."""
    return call("is_variant_null", v)


def variant_get(v: ColumnOrName, path: Column | str, targetType: str) -> Column:
    """The part of a variant at a path, cast to a type."""
    return call("variant_get", v, lit(path), lit(targetType))


def try_variant_get(v: ColumnOrName, path: Column | str, targetType: str) -> Column:
    """`variant_get`, with NULL where the cast fails."""
    return call("try_variant_get", v, lit(path), lit(targetType))


def schema_of_variant(v: ColumnOrName) -> Column:
    """The type of what a variant holds."""
    return call("schema_of_variant", v)


def schema_of_variant_agg(v: ColumnOrName) -> Column:
    """The type that holds all the variants of a group."""
    return call("schema_of_variant_agg", v)
