"""What the methods of `spark.catalog` return."""

from typing import NamedTuple


class CatalogMetadata(NamedTuple):
    """A catalog, as `listCatalogs` gives it."""

    name: str
    description: str | None


class Database(NamedTuple):
    """A database, as the catalog lists it."""

    name: str
    catalog: str | None
    description: str | None
    locationUri: str


class Table(NamedTuple):
    """A table or a view, as the catalog lists it."""

    name: str
    catalog: str | None
    namespace: list[str] | None
    description: str | None
    tableType: str
    isTemporary: bool

    @property
    def database(self) -> str | None:
        """None for a temporary view that is not global."""
        return self.namespace[0] if self.namespace else None


class Column(NamedTuple):
    """A column, as the catalog lists it."""

    name: str
    description: str | None
    dataType: str
    nullable: bool
    isPartition: bool
    isBucket: bool
    isCluster: bool


class Function(NamedTuple):
    """A function, as the catalog lists it."""

    name: str
    catalog: str | None
    namespace: list[str] | None
    description: str | None
    className: str
    isTemporary: bool


class TablePartition(NamedTuple):
    """A partition, as the name of its folder."""

    partition: str
