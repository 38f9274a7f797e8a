"""Functions of the session, and of where a row is."""

from ..column import Column, ColumnOrName
from .arguments import (
    call,
)


def current_catalog() -> Column:
    """The name of the catalog."""
    return call("current_catalog")


def current_database() -> Column:
    """The name of the database."""
    return call("current_database")


def current_schema() -> Column:
    """The name of the database."""
    return call("current_schema")


def current_user() -> Column:
    """The user who runs the driver."""
    return call("current_user")


def session_user() -> Column:
    """The user who runs the driver."""
    return call("session_user")


def user() -> Column:
    """The user who runs the driver."""
    return call("user")


def input_file_name() -> Column:
    """The file that the row was read from."""
    return call("input_file_name")


def monotonically_increasing_id() -> Column:
    """A number that grows from row to row, with gaps between partitions."""
    return call("monotonically_increasing_id")


def spark_partition_id() -> Column:
    """The number of the row's partition."""
    return call("spark_partition_id")


def typeof(col: ColumnOrName) -> Column:
    """The type of a column, as text."""
    return call("typeof", col)


def version() -> Column:
    """The release of Spark whose answers these are."""
    return call("version")
