"""What reading and writing need from each kind of database."""

import abc
import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ... import types as t
from ...errors import IllegalArgumentException, analysis_error, unsupported
from ...expressions import Literal
from .connection import Connection


class Column(NamedTuple):
    """A column of a query. The other texts are expressions in the database's SQL."""

    name: str
    type: t.DataType
    # What is selected, for `Database.received`.
    value: str
    # What partitions are cut by.
    key: str
    # Whether the database compares `key` with constants just as Spark would.
    is_comparable: bool = False
    # True for a value that `type` cannot hold.
    unfit: str = ""


class Declared(NamedTuple):
    """A column as the database describes it."""

    name: str
    type: str


def quoted(text: str, mark: str = '"') -> str:
    """A name, or with the mark `'` a string, that cannot be taken for anything else."""
    if "\0" in text:
        raise IllegalArgumentException("INVALID_OPTIONS", f"SQL cannot hold the NUL in {text!r}.")
    return mark + text.replace(mark, mark * 2) + mark


def reference(name: str) -> str:
    """A column of the query that is read, which is always called `q`."""
    return f"q.{quoted(name)}"


def check_properties(properties: Mapping[str, str], known: Collection[str]) -> None:
    """Refuse a property that could change an answer, without showing its value."""
    for name in properties.keys() - known:
        raise unsupported(f"the JDBC option or connection property `{name}`")


def no_column_type(field: t.StructField, database: str) -> Exception:
    """The error for a column that cannot be written."""
    return analysis_error(
        "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
        f"{database} has no type for `{field.name}`, which is {field.dataType.simpleString()}. "
        "Cast it, or turn it into text with to_json.",
    )


class Database(abc.ABC):
    """It is sent to tasks. `zone` is that of the timestamps that are stored without one."""

    # The URL without its properties.
    label: str
    zone: str
    begin = "BEGIN"

    def __repr__(self) -> str:
        return self.label

    @contextlib.contextmanager
    def connected(self, first: str | None = None, *, creates: bool = False) -> Iterator[Connection]:
        """A connection that has run the statements in `first`."""
        with contextlib.closing(self._open(creates)) as connection:
            if first:
                self._run_script(connection, first)
            yield connection

    @abc.abstractmethod
    def _open(self, creates: bool) -> Connection: ...

    def _run_script(self, connection: Connection, script: str) -> None:
        connection.execute(script)

    @abc.abstractmethod
    def declared(self, connection: Connection, source: str) -> list[Declared]:
        """The columns of a table, or of a query in parentheses."""

    @abc.abstractmethod
    def columns(
        self,
        connection: Connection,
        source: str,
        chosen: Sequence[tuple[Declared, t.DataType | None]],
        timestamp: t.DataType,
    ) -> list[Column]:
        """How to read each column: as the type that the user has chosen, or else as its own."""

    @abc.abstractmethod
    def comparison(self, key: str, operator: str, values: Sequence[Literal]) -> str | None:
        """The SQL of a `conditions.Test` with values, if the database can give Spark's answer."""

    @abc.abstractmethod
    def select(
        self, connection: Connection, columns: Sequence[Column], rest: str
    ) -> Iterator[list[Any]]:
        """The Arrow arrays of each batch of some columns. `rest` starts with FROM."""

    def received(self, array: Any, kind: t.DataType) -> Any:
        """What `select` gave for a column, as something that Arrow can cast to its type."""
        return array

    @abc.abstractmethod
    def exists(self, connection: Connection, table: str) -> bool:
        """Whether there is a table of some name, which is SQL text."""

    @abc.abstractmethod
    def column_type(self, field: t.StructField) -> str:
        """The type of a new column."""

    @abc.abstractmethod
    def sent(self, array: Any, field: t.StructField) -> Any:
        """A column as it is loaded into the staging table."""

    @abc.abstractmethod
    def stored(
        self, connection: Connection, staging: str, staged: str, kind: t.DataType, target: Declared
    ) -> str:
        """The expression that is inserted into a column, from one of the staging table."""

    @abc.abstractmethod
    def emptying(self, table: str, cascade: bool) -> str:
        """The statement that removes all rows."""

    def comment(self, connection: Connection, table: str, text: str) -> None:  # noqa: B027
        """Describe a table, where the database keeps descriptions."""


def comparison_text(key: str, operator: str, constants: Sequence[str]) -> str:
    """A comparison or an IN with constants that are not null, in standard SQL."""
    if operator == "in":
        return f"{key} IN ({', '.join(constants)})"
    if operator == "<=>":
        return f"({key} = {constants[0]} AND {key} IS NOT NULL)"
    return f"{key} {operator} {constants[0]}"
