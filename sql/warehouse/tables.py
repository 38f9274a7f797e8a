"""Making, replacing, renaming and dropping tables."""

import time
import uuid

from ...api.files.paths import is_within, resolve_path
from ...catalyst import statements as s
from ...catalyst import types as t
from ...catalyst.analysis.char_padding import DECLARED_TYPE
from ...catalyst.catalog import folders, partitions
from ...catalyst.catalog.metastore import Contents
from ...catalyst.catalog.records import EXTERNAL, MANAGED, VIEW, Key, Table, checked_name
from ...catalyst.catalog.relation import as_pattern, lower_keys
from ...catalyst.errors import AnalysisException, analysis_error
from ...catalyst.parser.type_strings import parse_type
from ...catalyst.plans import Plan
from ...catalyst.sources.file_table import FileProvider
from ...catalyst.sources.providers import ReadRequest
from ...catalyst.sources.schemas import check_names
from ...configs.sql_table import DEFAULT_FORMAT
from . import columns, writing
from .lookup import Warehouse


def new_record(key: Key, kind: str) -> Table:
    """A table or a view that has only its name yet."""
    return Table(
        key[0],
        checked_name(key[1]),
        uuid.uuid4().hex,
        kind,
        t.StructType(),
        int(time.time() * 1000),
    )


def already_exists(table: Table) -> AnalysisException:
    """The error for a name that is taken."""
    return analysis_error(
        "TABLE_OR_VIEW_ALREADY_EXISTS", f"{table!r} already exists."
    ).with_parameters(relationName=repr(table))


def location_of(warehouse: Warehouse, database: str, path: str) -> str:
    """The resolved path of a table. As in Spark, a relative one starts at its database's folder."""
    store = warehouse.store
    path = resolve_path(path, store.absolute(warehouse.database(database).location))
    if is_within(store.root, path):
        message = f"{path} holds the whole warehouse, so it cannot be the location of a table."
        raise analysis_error("INVALID_LOCATION", message)
    return path


def create(warehouse: Warehouse, statement: s.CreateTable) -> None:
    """CREATE TABLE and REPLACE TABLE. The old table stays until the new one is whole."""
    store, key = warehouse.store, warehouse.key(statement.name)
    if statement.like:
        statement = _like(warehouse, statement, statement.like)
    plan = None if statement.query is None else warehouse.analyze(statement.query)
    if not _is_wanted(warehouse, store.contents(), statement):
        return
    table = _defined(warehouse, statement, key, plan)

    def make_room(contents: Contents) -> bool:
        if not _is_wanted(warehouse, contents, statement):
            return False
        old = contents.tables.get(key)
        if old:
            remove(warehouse, contents, old, replaced=True)
        if table.location is not None:
            _claim_folder(warehouse, contents, table, statement.mode, has_rows=plan is not None)
        return True

    def add(contents: Contents, rows: writing.Staged | None = None) -> None:
        if make_room(contents):
            contents.put(table)
            if rows:
                writing.publish(warehouse, contents, table, rows)
            elif table.kind == MANAGED:
                contents.steps.make.append(warehouse.folder(table))

    if plan is None:
        store.change(add)
    else:
        store.check(make_room)  # Fails before the job, if it would after it.
        values = {column.name: column for column in plan.output}
        fitted = columns.fitted(warehouse, table, plan, values)
        if table.location is None:
            writing.check_not_read(table, plan)
            mode = "error" if statement.mode in ("error", "ignore") else "overwrite"
            writing.write(warehouse, table, fitted, None, mode, {})
            store.change(add)
        else:
            with writing.staged(warehouse, table, fitted, {}) as rows:
                store.change(lambda contents: add(contents, rows))
    warehouse.forget(key)


def _is_wanted(warehouse: Warehouse, contents: Contents, statement: s.CreateTable) -> bool:
    warehouse.database(warehouse.key(statement.name)[0], contents)
    old = warehouse.get(statement.name, contents)
    if old is None and statement.mode == "replace":
        raise warehouse.not_found(statement.name)
    if old and statement.mode == "error":
        raise already_exists(old)
    return old is None or statement.mode != "ignore"


def _claim_folder(
    warehouse: Warehouse, contents: Contents, table: Table, mode: str, *, has_rows: bool
) -> None:
    """A managed table starts with no files, so that dropping it takes only its own."""
    store, folder = warehouse.store, warehouse.folder(table)
    if table.kind == EXTERNAL and has_rows and mode in ("overwrite", "replace"):
        writing.clear(warehouse, contents, [folder])
    elif table.kind == EXTERNAL:
        # The files of the managed table that it replaces are now its own.
        if not has_rows:
            contents.steps.remove[:] = [
                p for p in contents.steps.remove if not is_within(p, folder)
            ]
        elif store.files_of(folder, contents):
            message = f"{folder} has files, which {table!r} would replace. Use the mode overwrite."
            raise analysis_error("_LEGACY_ERROR_TEMP_1241", message)
    elif set(store.files_of(folder, contents)) - set(contents.steps.remove) or any(
        other.kind == MANAGED and other.location == table.location
        for other in contents.tables.values()
    ):
        message = (
            f"{folder} is in use, so it cannot hold {table!r}. Remove it, or give it as LOCATION."
        )
        raise analysis_error("LOCATION_ALREADY_EXISTS", message)


def _like(warehouse: Warehouse, statement: s.CreateTable, name: s.Parts) -> s.CreateTable:
    model = None if warehouse.temporary.get(name) else warehouse.table_or_view(name)
    if model is None or model.kind == VIEW:
        return statement._replace(columns=tuple(_declared(warehouse.temporary.find(name))))
    return statement._replace(
        columns=tuple(model.columns),
        format=statement.format or model.format,
        options=statement.options if statement.format else model.options,
        partition_by=model.partition_by,
        buckets=model.buckets,
    )


def _declared(plan: Plan) -> list[t.StructField]:
    """The columns of a query as those of a table."""
    fields = []
    for field in plan.schema:
        metadata = {
            k: v for k, v in field.metadata.items() if k not in (DECLARED_TYPE, s.DEFAULT_KEY)
        }
        kind = field.dataType
        if declared := field.metadata.get(DECLARED_TYPE):
            kind = parse_type(declared, lengths=True)
        fields.append(t.StructField(field.name, t.as_nullable(kind), True, metadata))
    return fields


def _defined(warehouse: Warehouse, statement: s.CreateTable, key: Key, plan: Plan | None) -> Table:
    store, context = warehouse.store, warehouse.context
    format_name = statement.format or context.settings[DEFAULT_FORMAT]
    provider, path = warehouse.provider(format_name), lower_keys(statement.options).get("path")
    if path is not None and statement.location not in (None, path):
        message = "Give the table's place either as LOCATION or as the option `path`."
        raise analysis_error("_LEGACY_ERROR_TEMP_0032", message)
    path = statement.location if path is None else path
    options = {k: v for k, v in statement.options.items() if k.lower() != "path"}
    table = new_record(key, EXTERNAL)
    if isinstance(provider, FileProvider):
        folder = location_of(warehouse, key[0], table.name if path is None else path)
        kind = MANAGED if path is None else EXTERNAL
        table = table._replace(kind=kind, location=store.relative(folder))
    elif path is not None:
        options["path"] = path
    fields, keys = (
        list(statement.columns) if plan is None else _declared(plan),
        statement.partition_by,
    )
    if not fields:
        if table.kind == MANAGED:
            message = f"{table!r} needs columns, a query or a location."
            raise analysis_error("UNABLE_TO_INFER_SCHEMA", message)
        paths = [] if table.location is None else [warehouse.folder(table)]
        if paths and as_pattern(paths[0]) == paths[0] and not folders.exists(paths[0]):
            message = f"{table!r} needs columns, since there is nothing at {paths[0]}."
            raise analysis_error("UNABLE_TO_INFER_SCHEMA", message)
        fields = _declared(
            provider.read(ReadRequest(warehouse.engine, context, paths, None, lower_keys(options)))
        )
        keys = keys or _folder_columns(table, paths, fields)
    properties = dict(statement.properties)
    table = table._replace(
        format=format_name,
        options=options,
        comment=properties.pop("comment", statement.comment),
        properties=properties,
    )
    return _laid_out(warehouse, table, statement._replace(columns=tuple(fields), partition_by=keys))


def _folder_columns(table: Table, paths: list[str], fields: list[t.StructField]) -> tuple[str, ...]:
    """The last columns of a table that was inferred, as far as its folders are named for them."""
    for path in paths:
        for folder in partitions.folders_with_rows(path, folders.visible_files(path)):
            keys = tuple(field.name for field in fields[-len(folder.split("/")) :])
            guess = table._replace(columns=t.StructType(fields), partition_by=keys)
            return keys if partitions.values_of(guess, folder) else ()
    return ()


def _laid_out(warehouse: Warehouse, table: Table, statement: s.CreateTable) -> Table:
    """A table with its columns, once they have been checked."""
    # As in Spark, NOT NULL means nothing to a table of files.
    fields = [
        t.StructField(f.name, t.as_nullable(f.dataType), True, f.metadata)
        for f in statement.columns
    ]
    buckets = statement.buckets
    check_names(warehouse.context, t.StructType(fields))

    def found(names: tuple[str, ...]) -> list[t.StructField]:
        return columns.named(warehouse, fields, names, "COLUMN_NOT_DEFINED_IN_TABLE")

    keys = found(statement.partition_by)
    for names in (statement.cluster_by, *(buckets[1:] if buckets else ())):
        found(names)
    if buckets and not 0 < buckets.number <= 100_000:
        raise analysis_error("INVALID_BUCKET_COUNT", "A table has from 1 to 100000 buckets.")
    for field in fields:
        columns.default_of(warehouse, field)
    table = table._replace(
        columns=t.StructType([field for field in fields if field not in keys] + keys),
        partition_by=tuple(key.name for key in keys),
        buckets=buckets,
        cluster_by=statement.cluster_by,
    )
    writing.check_writable(warehouse, table)
    return table


def remove(
    warehouse: Warehouse, contents: Contents, table: Table, *, replaced: bool = False
) -> None:
    """Have a change drop a table or a view, and the files that only a managed table has."""
    del contents.tables[table.key]
    is_shared = any(other.location == table.location for other in contents.tables.values())
    if table.kind == MANAGED and (replaced or not is_shared):
        writing.clear(warehouse, contents, [warehouse.folder(table)])


def drop(warehouse: Warehouse, statement: s.Drop) -> None:
    """DROP TABLE and DROP VIEW."""
    if warehouse.session.catalog._drop(statement.name):
        return

    def edit(contents: Contents) -> None:
        if statement.if_exists and not warehouse.get(statement.name, contents):
            return
        table = warehouse.table_or_view(statement.name, contents)
        if statement.is_view and table.kind != VIEW:
            message = f"{table!r} is a table. Use DROP TABLE."
            raise analysis_error("WRONG_COMMAND_FOR_OBJECT_TYPE", message)
        remove(warehouse, contents, table)

    warehouse.store.change(edit)
    warehouse.forget(warehouse.key(statement.name))


def rename(warehouse: Warehouse, statement: s.Rename) -> None:
    """RENAME TO. The folder of a managed table is renamed too."""
    store, engine = warehouse.store, warehouse.engine
    if warehouse.temporary.get(statement.name):
        warehouse.temporary.rename(statement.name, statement.to)
        return
    old_key = warehouse.key(statement.name)
    database, name = warehouse.key(statement.to, old_key[0])
    if database != old_key[0]:
        message = f"A table cannot move from the database `{old_key[0]}` to `{database}`."
        raise analysis_error("RENAME_TABLE_SOURCE_DESTINATION_DATABASE_MISMATCH", message)

    def edit(contents: Contents) -> None:
        old = warehouse.table_or_view(statement.name, contents)
        expect_view(old, statement.is_view)
        if old.kind == VIEW and not statement.is_view:
            message = f"{old!r} is a view. Use ALTER VIEW."
            raise analysis_error("EXPECT_TABLE_NOT_VIEW.USE_ALTER_VIEW", message)
        home = store.absolute(warehouse.database(database, contents).location)
        if taken := contents.tables.get((database, name)):
            raise already_exists(taken)
        new = old._replace(name=checked_name(name))
        if old.kind == MANAGED:
            source, target = warehouse.folder(old), f"{home}/{name}"
            new = new._replace(location=store.relative(target))
            _claim_folder(warehouse, contents, new, "error", has_rows=True)
            writing.move(warehouse, contents, source, target)
        del contents.tables[old.key]
        contents.put(new)

    store.change(edit)
    known = warehouse.relations.views.get(old_key)
    level = engine.storage_level(known[1].plan) if known and known[1].plan else None
    warehouse.forget(old_key)
    if level and (level.useDisk or level.useMemory):
        engine.persist(warehouse.find((database, name), ""), warehouse.context, level)


def expect_view(table: Table, is_view: bool) -> None:
    """ALTER VIEW cannot take a table."""
    if is_view and table.kind != VIEW:
        message = f"{table!r} is a table. Use ALTER TABLE."
        raise analysis_error("EXPECT_VIEW_NOT_TABLE.USE_ALTER_TABLE", message)
