"""Making, changing, choosing and dropping databases."""

from ...api.files.paths import resolve_path
from ...catalyst import statements as s
from ...catalyst.catalog.metastore import Contents
from ...catalyst.catalog.records import (
    CATALOG,
    DEFAULT_DATABASE,
    MANAGED,
    Database,
    Key,
    checked_name,
)
from ...catalyst.errors import analysis_error
from ..views import GLOBAL_DATABASE
from .lookup import Warehouse
from .tables import remove


def create(warehouse: Warehouse, statement: s.CreateDatabase) -> None:
    """CREATE DATABASE."""
    name, store = checked_name(warehouse.database_name(statement.name)), warehouse.store
    if name == GLOBAL_DATABASE:
        message = f"`{name}` is the database of the global temporary views."
        raise analysis_error("RESERVED_DATABASE_NAME", message)
    given = statement.location
    path = resolve_path(f"{name}.db" if given is None else given, store.root)

    def edit(contents: Contents) -> None:
        if name not in contents.databases:
            location = store.relative(path)
            contents.databases[name] = Database(
                name, location, statement.comment, statement.properties
            )
            contents.steps.make.append(path)
        elif not statement.if_not_exists:
            raise analysis_error("SCHEMA_ALREADY_EXISTS", f"There is already a database `{name}`.")

    store.change(edit)


def alter(warehouse: Warehouse, statement: s.AlterDatabase) -> None:
    """ALTER DATABASE, and COMMENT ON one."""

    def edit(contents: Contents) -> None:
        old = warehouse.database(warehouse.database_name(statement.name), contents)
        contents.databases[old.name] = old._replace(
            properties={**old.properties, **statement.properties},
            comment=old.comment if statement.comment is None else statement.comment,
        )

    warehouse.store.change(edit)


def drop(warehouse: Warehouse, statement: s.DropDatabase) -> None:
    """DROP DATABASE. Its folder stays if it holds anything but managed tables."""
    name, store = warehouse.database_name(statement.name), warehouse.store
    if name == DEFAULT_DATABASE:
        message = f"The database `{name}` cannot be dropped."
        raise analysis_error("UNSUPPORTED_FEATURE.DROP_DATABASE", message)

    def edit(contents: Contents) -> list[Key]:
        if statement.if_exists and name not in contents.databases:
            return []
        database = warehouse.database(name, contents)
        tables = [table for table in contents.tables.values() if table.database == name]
        if tables and not statement.cascade:
            message = f"The database `{name}` has tables or views. CASCADE drops them too."
            raise analysis_error("SCHEMA_NOT_EMPTY", message)
        for table in sorted(tables, key=lambda table: table.kind == MANAGED):
            remove(warehouse, contents, table)
        del contents.databases[name]
        if database.location == f"{name}.db":
            contents.steps.prune.append(store.absolute(database.location))
        return [table.key for table in tables]

    for key in store.change(edit):
        warehouse.forget(key)


def use(warehouse: Warehouse, statement: s.Use) -> None:
    """USE, and SET CATALOG."""
    if [part.lower() for part in statement.name] == [CATALOG]:
        return
    if statement.is_catalog:
        message = f"There is no catalog `{statement.name[0]}`: the only one is `{CATALOG}`."
        raise analysis_error("CATALOG_NOT_FOUND", message)
    warehouse.session._database = warehouse.database(warehouse.database_name(statement.name)).name
