"""Making views, and caching them and tables."""

from ...api.files.paths import resolve_path
from ...api.storage_level import StorageLevel
from ...catalyst import statements as s
from ...catalyst.catalog import folders, partitions
from ...catalyst.catalog.metastore import Contents
from ...catalyst.catalog.records import EXTERNAL, VIEW, Key, Table
from ...catalyst.catalog.relation import lower_keys, query_schema
from ...catalyst.errors import (
    AnalysisException,
    IllegalArgumentException,
    analysis_error,
    unsupported,
)
from ...catalyst.parser.statements import parse_query
from ...catalyst.plans import Plan
from ...catalyst.sources.providers import ReadRequest
from ...catalyst.sources.schemas import check_names
from ...catalyst.sources.source import sources_in
from ..dataframe import DataFrame
from ..views import View, with_column_names
from . import tables
from .lookup import Warehouse
from .stored_views import kept_settings, view_of


def create_stored(warehouse: Warehouse, statement: s.CreateView) -> None:
    """CREATE VIEW and ALTER VIEW AS."""
    key = warehouse.key(statement.name)

    def find(parts: s.Parts) -> Plan:
        if warehouse.temporary.get(parts):
            message = f"The stored view `{key[1]}` cannot read the temporary view `{parts[-1]}`."
            raise analysis_error("INVALID_TEMP_OBJ_REFERENCE", message)
        return warehouse.find(parts, warehouse.context.database)

    # From its text, as later sessions will: they have none of this one's parameters.
    query = warehouse.analyzer(find).query(parse_query(statement.text))
    schema = with_column_names(query, statement).schema
    check_names(warehouse.context, schema)
    properties = dict(statement.properties)
    record = tables.new_record(key, VIEW)._replace(
        columns=schema,
        comment=properties.pop("comment", statement.comment),
        properties=properties,
        text=statement.text,
        query_columns=tuple(column.name for column in query.output),
        query_database=warehouse.context.database,
        settings=kept_settings(warehouse.context),
    )
    view = view_of(warehouse.session, record)
    try:
        view.current(warehouse.find)
    except AnalysisException as error:
        if not error.condition.startswith(("UNRESOLVED_ROUTINE", "UNRESOLVABLE_TABLE_VALUED")):
            raise
        message = f"The stored view {record!r} cannot call a function that a session registered."
        raise analysis_error("INVALID_TEMP_OBJ_REFERENCE", message) from None
    if _reads(warehouse, view, key):
        raise analysis_error("RECURSIVE_VIEW", f"The view {record!r} would read itself.")

    def edit(contents: Contents) -> None:
        warehouse.database(key[0], contents)
        old = contents.tables.get(key)
        if statement.mode == "replace":
            old = warehouse.table_or_view(statement.name, contents)
            tables.expect_view(old, is_view=True)
            contents.put(record._replace(comment=old.comment, properties=old.properties))
        elif old is None or (old.kind == VIEW and statement.mode == "overwrite"):
            contents.put(record)
        elif statement.mode == "overwrite":
            raise analysis_error("EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE", f"{old!r} is a table.")
        elif statement.mode == "error":
            raise tables.already_exists(old)

    warehouse.store.change(edit)


def _reads(warehouse: Warehouse, view: View, key: Key) -> bool:
    stored = warehouse.store.contents().tables
    keys = [warehouse.key(parts, view.database) for parts in view.reads]
    inner = [warehouse.view(stored[each]) for each in keys if each in stored]
    return key in keys or any(_reads(warehouse, each, key) for each in inner)


def create_over_source(warehouse: Warehouse, statement: s.CreateSourceView) -> None:
    """CREATE TEMPORARY VIEW with USING."""
    options = lower_keys(statement.options)
    paths = [options.pop("path")] if "path" in options else []
    schema = query_schema(statement.columns) if statement.columns else None
    request = ReadRequest(warehouse.engine, warehouse.context, paths, schema, options)
    plan = warehouse.provider(statement.format).read(request)
    warehouse.temporary.add(statement.name, plan, replace=statement.replace).made_by = statement


def as_table(warehouse: Warehouse, view: View) -> Table:
    """A temporary view as the target of an INSERT, if it was made with USING."""
    if view.made_by is None:
        message = f"`{view.name}` is a view of a query, so it cannot take rows."
        raise analysis_error("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", message)
    options, schema = (
        lower_keys(view.made_by.options),
        view.current(warehouse.temporary.find).schema,
    )
    path = resolve_path(options.pop("path")) if "path" in options else None
    if path and partitions.folders_with_rows(path, folders.visible_files(path)) - {""}:
        raise unsupported("INSERT into a temporary view of partitioned files")
    return Table(
        "",
        view.name,
        "",
        EXTERNAL,
        schema,
        0,
        format=view.made_by.format,
        options=options,
        location=path,
    )


def cache(warehouse: Warehouse, statement: s.Cache) -> None:
    """CACHE TABLE."""
    name = (statement.level or "MEMORY_AND_DISK_DESER").upper()
    level = getattr(StorageLevel, name, None)
    if not isinstance(level, StorageLevel):
        raise IllegalArgumentException(
            "INVALID_STORAGE_LEVEL", f"There is no storage level {name}."
        )
    if (query := statement.query) is not None:
        if len(statement.name) > 1:
            message = "CACHE TABLE AS makes a temporary view, which cannot be in a database."
            raise analysis_error("TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", message)
        warehouse.temporary.add(
            statement.name, lambda find: warehouse.analyzer(find).query(query), replace=False
        )
    frame = DataFrame(warehouse.session, warehouse.temporary.find(statement.name)).persist(level)
    if not statement.lazy:
        frame.count()


def uncache(warehouse: Warehouse, statement: s.Uncache) -> None:
    """UNCACHE TABLE and CLEAR CACHE."""
    name = statement.name
    if name is None:
        warehouse.engine.clear_cache()
    elif not statement.if_exists or warehouse.temporary.get(name) or warehouse.get(name):
        warehouse.engine.unpersist(warehouse.temporary.find(name))


def refresh(warehouse: Warehouse, statement: s.Refresh) -> None:
    """REFRESH: list the files again, and compute cached rows again."""
    if isinstance(statement.target, str):
        warehouse.engine.refresh(resolve_path(statement.target))
        return
    plan = warehouse.temporary.find(statement.target)
    for source in sources_in(plan):
        source.refresh("/")
    warehouse.engine.forget(plan)
