"""What the catalog knows of a database and of a table, and the JSON that holds it."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...configs.settings import redact
from ..errors import analysis_error
from ..statements import NOTHING, Buckets, Properties
from ..types import StructField, StructType

CATALOG = "spark_catalog"
DEFAULT_DATABASE = "default"
MANAGED, EXTERNAL, VIEW = "MANAGED", "EXTERNAL", "VIEW"
# The longest name of a file, less `.db`.
_NAME = re.compile(r"\w{1,252}", re.ASCII)
# A URL can hold a password in more ways than can be told.
_SECRET_OPTION = re.compile(r"url|uri|passw|pwd|credential|key$", re.IGNORECASE)

# A database's name, and a table's.
Key = tuple[str, str]


class Database(NamedTuple):
    name: str
    location: str
    comment: str = ""
    properties: Properties = NOTHING


class Table(NamedTuple):
    """A table or a view. A location inside the warehouse is relative to it, so both can move."""

    database: str
    name: str
    # Tells it from an earlier or a later table of the same name.
    id: str
    kind: str
    # With the lengths of CHAR and VARCHAR. The partition columns are the last.
    columns: StructType
    created_ms: int
    comment: str | None = None
    properties: Properties = NOTHING
    # Goes up with each change, of its rows too.
    revision: int = 0
    format: str = ""
    options: Properties = NOTHING
    # None for a view, and for a source that is not files.
    location: str | None = None
    partition_by: tuple[str, ...] = ()
    # The folder of each partition, such as `year=2024/month=1`, and its location if that is apart.
    partitions: Mapping[str, str | None] = NOTHING
    buckets: Buckets | None = None
    cluster_by: tuple[str, ...] = ()
    statistics: str | None = None
    # Of a view: its query, and the names, the database and the settings that went with that.
    text: str = ""
    query_columns: tuple[str, ...] = ()
    query_database: str = ""
    settings: Properties = NOTHING

    def __repr__(self) -> str:
        return ".".join(f"`{part}`" for part in (CATALOG, *self.key))

    @property
    def key(self) -> Key:
        """Its database's name, and its own."""
        return self.database, self.name

    @property
    def data_columns(self) -> list[StructField]:
        """The columns that its files hold."""
        return self.columns.fields[: len(self.columns) - len(self.partition_by)]

    @property
    def partition_columns(self) -> list[StructField]:
        """The columns that its folders stand for."""
        return self.columns.fields[len(self.columns) - len(self.partition_by) :]


def checked_name(name: str) -> str:
    """A name that is safe as that of a folder."""
    if not _NAME.fullmatch(name):
        message = f"{name!r} cannot name a database or a table: use letters, digits and _."
        raise analysis_error("INVALID_SCHEMA_OR_RELATION_NAME", message)
    return name


def redacted(options: Properties) -> dict[str, str]:
    """Options or properties as they may be shown, sorted."""

    def shown(name: str, value: str) -> str:
        is_secret = _SECRET_OPTION.search(name) or redact(value, value) != value
        return redact("secret" if is_secret else name, value)

    return {name: shown(name, value) for name, value in sorted(options.items())}


def to_json(record: Database | Table) -> dict[str, Any]:
    """The fields that are not at their defaults."""
    defaults = record._field_defaults
    return {
        name: value.jsonValue() if isinstance(value, StructType) else value
        for name, value in record._asdict().items()
        if name not in defaults or value != defaults[name]
    }


def table_from_json(fields: Mapping[str, Any]) -> Table:
    """The inverse of `to_json`."""
    values: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
    values["columns"] = StructType.fromJson(fields["columns"])
    if "buckets" in fields:
        number, columns, sort_by = fields["buckets"]
        values["buckets"] = Buckets(number, tuple(columns), tuple(sort_by))
    return Table(**values)
