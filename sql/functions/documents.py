"""Functions of JSON and CSV text."""

from collections.abc import Mapping

from ...catalyst.types import DataType
from ..column import Column, ColumnOrName
from .arguments import (
    as_map,
    call,
    schema_text,
)
from .basics import lit


def from_json(
    col: ColumnOrName, schema: DataType | Column | str, options: Mapping[str, str] | None = None
) -> Column:
    """The value that JSON text spells."""
    return call("from_json", col, schema_text(schema), as_map(options))


def to_json(col: ColumnOrName, options: Mapping[str, str] | None = None) -> Column:
    """A struct, an array or a map as JSON text."""
    return call("to_json", col, as_map(options))


def schema_of_json(json: Column | str, options: Mapping[str, str] | None = None) -> Column:
    """The type of some JSON text."""
    return call("schema_of_json", lit(json), as_map(options))


def get_json_object(col: ColumnOrName, path: str) -> Column:
    """The part of JSON text at a path such as `$.a[0]`."""
    return call("get_json_object", col, lit(path))


def json_array_length(col: ColumnOrName) -> Column:
    """The length of a JSON array."""
    return call("json_array_length", col)


def json_object_keys(col: ColumnOrName) -> Column:
    """The keys of a JSON object."""
    return call("json_object_keys", col)


def json_tuple(col: ColumnOrName, *fields: str) -> Column:
    """A column for each of some keys of a JSON object."""
    return call("json_tuple", col, *map(lit, fields))


def from_csv(
    col: ColumnOrName, schema: Column | str, options: Mapping[str, str] | None = None
) -> Column:
    """The struct that a line of CSV spells."""
    return call("from_csv", col, schema_text(schema), as_map(options))


def to_csv(col: ColumnOrName, options: Mapping[str, str] | None = None) -> Column:
    """A struct as a line of CSV."""
    return call("to_csv", col, as_map(options))


def schema_of_csv(csv: Column | str, options: Mapping[str, str] | None = None) -> Column:
    """The type of a line of CSV."""
    return call("schema_of_csv", lit(csv), as_map(options))
