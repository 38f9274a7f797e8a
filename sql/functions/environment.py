"""Functions of the session, and of where a row is."""

from ..column import Column, ColumnOrName
from .arguments import (
    call,
    optional,
)


def monotonically_increasing_id() -> Column:
    """A number that grows from row to row, with gaps between partitions."""
    return call("monotonically_increasing_id")


def spark_partition_id() -> Column:
    """The number of the row's partition."""
    return call("spark_partition_id")


def typeof(col: ColumnOrName) -> Column:
    """The type of a column, as text."""
    return call("typeof", col)


def current_catalog() -> Column:
    """The name of the session's catalog."""
    return call("current_catalog")


def current_database() -> Column:
    """The name of the session's database."""
    return call("current_database")


def current_schema() -> Column:
    """The name of the session's database."""
    return call("current_schema")


def input_file_name() -> Column:
    """The URI of the file that the row was read from, or empty text."""
    return call("input_file_name")


def input_file_block_start() -> Column:
    """Where the part of a file that the row was read from starts, or -1."""
    return call("input_file_block_start")


def input_file_block_length() -> Column:
    """The size of the part of a file that the row was read from, or -1."""
    return call("input_file_block_length")


def current_user() -> Column:
    """The user who runs the driver."""
    return call("current_user")


def session_user() -> Column:
    """The user who runs the driver."""
    return call("session_user")


def user() -> Column:
    """The user who runs the driver."""
    return call("user")


def version() -> Column:
    """The release of Spark whose answers minispark gives."""
    return call("version")


def uuid(seed: Column | int | None = None) -> Column:
    """A random UUID, as text."""
    return call("uuid", optional(seed))


def current_path() -> Column:
    """The places where a function's name is looked up."""
    return call("current_path")
