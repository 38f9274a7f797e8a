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


def is_valid_variant(v: ColumnOrName) -> Column:
    """Whether a variant is well formed."""
    return call("is_valid_variant", v)


def variant_set(
    v: ColumnOrName, path: Column | str, value: ColumnOrName, create_if_missing: bool = True
) -> Column:
    """A variant with a value at a path, in the place of any other."""
    return call("variant_set", v, lit(path), value, lit(create_if_missing))


def try_variant_set(
    v: ColumnOrName, path: Column | str, value: ColumnOrName, create_if_missing: bool = True
) -> Column:
    """`variant_set`, with NULL where the path does not suit the variant."""
    return call("try_variant_set", v, lit(path), value, lit(create_if_missing))


def variant_insert(v: ColumnOrName, path: Column | str, value: ColumnOrName) -> Column:
    """A variant with a new field or element at a path."""
    return call("variant_insert", v, lit(path), value)


def try_variant_insert(v: ColumnOrName, path: Column | str, value: ColumnOrName) -> Column:
    """`variant_insert`, with NULL where the path is taken or does not suit the variant."""
    return call("try_variant_insert", v, lit(path), value)


def variant_array_append(v: ColumnOrName, path: Column | str, value: ColumnOrName) -> Column:
    """A variant with one more element in the array at a path."""
    return call("variant_array_append", v, lit(path), value)


def try_variant_array_append(v: ColumnOrName, path: Column | str, value: ColumnOrName) -> Column:
    """`variant_array_append`, with NULL where the path leads to something else."""
    return call("try_variant_array_append", v, lit(path), value)


def variant_delete(v: ColumnOrName, *paths: Column | str) -> Column:
    """A variant without the parts at some paths."""
    return call("variant_delete", v, *map(lit, paths))


def variant_strip_nulls(v: ColumnOrName, include_arrays: bool = True) -> Column:
    """A variant without its null fields, and by default without its null elements."""
    return call("variant_strip_nulls", v, lit(include_arrays))
