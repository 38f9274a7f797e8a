"""The statements that are not queries, as they were written.

They are apart from `syntax` so that a job which has none does not load them.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from .syntax import Query, Term
from .types import DataType, StructField

Parts = tuple[str, ...]
Properties = Mapping[str, str]
# The columns of a PARTITION clause, each with its value if it has one.
PartitionSpec = tuple[tuple[str, Term | None], ...]
NOTHING: Properties = MappingProxyType({})
# In a column's metadata, as in Spark: the SQL text of its DEFAULT.
DEFAULT_KEY = "CURRENT_DEFAULT"


class SetSetting(NamedTuple):
    """`SET key = value` and SET TIME ZONE. Without a value it shows the key; without a key, all."""

    key: str | None = None
    value: str | None = None


class ResetSetting(NamedTuple):
    key: str | None = None


class Explain(NamedTuple):
    query: Query
    # As for `DataFrame.explain`: simple, extended, codegen, cost or formatted.
    mode: str = "simple"


class CreateDatabase(NamedTuple):
    name: Parts
    if_not_exists: bool = False
    comment: str = ""
    location: str | None = None
    properties: Properties = NOTHING


class AlterDatabase(NamedTuple):
    name: Parts
    properties: Properties = NOTHING
    comment: str | None = None


class DropDatabase(NamedTuple):
    name: Parts
    if_exists: bool = False
    cascade: bool = False


class Use(NamedTuple):
    name: Parts
    is_catalog: bool = False


class Buckets(NamedTuple):
    number: int
    columns: tuple[str, ...]
    sort_by: tuple[str, ...] = ()


class CreateTable(NamedTuple):
    """`mode` says what to do if it exists: error, ignore, overwrite, or replace, which needs it."""

    name: Parts
    mode: str = "error"
    columns: tuple[StructField, ...] = ()
    format: str | None = None
    options: Properties = NOTHING
    location: str | None = None
    partition_by: tuple[str, ...] = ()
    buckets: Buckets | None = None
    cluster_by: tuple[str, ...] = ()
    comment: str | None = None
    properties: Properties = NOTHING
    query: Query | None = None
    like: Parts | None = None


class CreateView(NamedTuple):
    """`mode` is as for a table, where replace is ALTER VIEW. A column is a name and a comment."""

    name: Parts
    query: Query
    mode: str = "error"
    temporary: bool = True
    columns: tuple[tuple[str, str | None], ...] = ()
    text: str = ""
    comment: str | None = None
    properties: Properties = NOTHING


class CreateSourceView(NamedTuple):
    """CREATE TEMPORARY VIEW with USING."""

    name: Parts
    replace: bool
    columns: tuple[StructField, ...]
    format: str
    options: Properties


class Drop(NamedTuple):
    name: Parts
    is_view: bool = False
    if_exists: bool = False


class Insert(NamedTuple):
    name: Parts
    query: Query
    overwrite: bool = False
    partition: PartitionSpec = ()
    columns: tuple[str, ...] = ()
    by_name: bool = False
    if_not_exists: bool = False


class InsertDirectory(NamedTuple):
    query: Query
    path: str | None
    format: str
    options: Properties


class MultiInsert(NamedTuple):
    """Several INSERTs after one FROM."""

    inserts: tuple[Insert | InsertDirectory, ...]


class ChangeRows(NamedTuple):
    """UPDATE, DELETE or MERGE."""

    name: Parts
    verb: str


class Truncate(NamedTuple):
    name: Parts
    partition: PartitionSpec = ()


class Rename(NamedTuple):
    name: Parts
    to: Parts
    is_view: bool = False


class SetProperties(NamedTuple):
    """A value of None removes its key. The key `comment` is the table's comment."""

    name: Parts
    properties: Mapping[str, str | None]
    is_view: bool = False


class SetLocation(NamedTuple):
    name: Parts
    location: str


class AddColumns(NamedTuple):
    name: Parts
    columns: tuple[StructField, ...]


class AlterColumn(NamedTuple):
    """A value of None in `metadata` removes its key."""

    name: Parts
    column: str
    metadata: Mapping[str, str | None]
    type: DataType | None = None


class AddPartitions(NamedTuple):
    """Each partition may have a location."""

    name: Parts
    partitions: tuple[tuple[PartitionSpec, str | None], ...]
    if_not_exists: bool = False


class DropPartitions(NamedTuple):
    name: Parts
    partitions: tuple[PartitionSpec, ...]
    if_exists: bool = False


class RenamePartition(NamedTuple):
    name: Parts
    old: PartitionSpec
    new: PartitionSpec


class Repair(NamedTuple):
    name: Parts
    add: bool = True
    drop: bool = False


class Analyze(NamedTuple):
    name: Parts
    scan: bool = True
    columns: tuple[str, ...] = ()


class Refresh(NamedTuple):
    """Of a table, or of a path."""

    target: Parts | str


class Cache(NamedTuple):
    name: Parts
    lazy: bool = False
    query: Query | None = None
    level: str | None = None


class Uncache(NamedTuple):
    """Without a name, CLEAR CACHE."""

    name: Parts | None = None
    if_exists: bool = False


class ShowNames(NamedTuple):
    """`what` is the words after SHOW, such as `TABLES` or `USER FUNCTIONS`."""

    what: str
    database: Parts = ()
    pattern: str | None = None


class ShowColumns(NamedTuple):
    name: Parts


class ShowPartitions(NamedTuple):
    name: Parts
    partition: PartitionSpec = ()


class ShowCreateTable(NamedTuple):
    name: Parts


class ShowProperties(NamedTuple):
    name: Parts
    key: str | None = None


class DescribeDatabase(NamedTuple):
    name: Parts
    extended: bool = False


class DescribeTable(NamedTuple):
    name: Parts
    extended: bool = False
    partition: PartitionSpec = ()
    column: str | None = None


class DescribeQuery(NamedTuple):
    query: Query


class DescribeFunction(NamedTuple):
    name: str


Command = (
    SetSetting | ResetSetting | Explain | CreateDatabase | AlterDatabase | DropDatabase | Use
    | CreateTable | CreateView | CreateSourceView | Drop | Insert | InsertDirectory | ChangeRows
    | Truncate | Rename | SetProperties | SetLocation | AddColumns | AlterColumn | AddPartitions
    | DropPartitions | RenamePartition | Repair | Analyze | Refresh | Cache | Uncache | ShowNames
    | ShowColumns | ShowPartitions | ShowCreateTable | ShowProperties | DescribeDatabase
    | DescribeTable | DescribeQuery | DescribeFunction | MultiInsert
)  # fmt: skip
Statement = Query | Command
