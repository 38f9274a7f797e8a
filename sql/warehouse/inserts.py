"""INSERT, and the writers of DataFrames that save to tables."""

from collections.abc import Mapping, Sequence

from ...catalyst import plans, syntax
from ...catalyst import statements as s
from ...catalyst.analysis.assignment import Assignment
from ...catalyst.catalog import partitions
from ...catalyst.catalog.metastore import Contents
from ...catalyst.catalog.records import VIEW, Table
from ...catalyst.catalog.relation import lower_keys
from ...catalyst.errors import analysis_error, unsupported
from ...catalyst.plans import Plan
from ...catalyst.sources.options import choice
from ...catalyst.sources.providers import WriteRequest
from ...configs.sql_table import PARTITION_OVERWRITE_MODE
from ...errors import AnalysisException, UnsupportedOperationException
from . import columns, tables, views, writing
from .lookup import Warehouse


def insert(
    warehouse: Warehouse,
    statement: s.Insert,
    options: Mapping[str, str] = s.NOTHING,
    revision: int | None = None,
) -> None:
    """INSERT INTO and INSERT OVERWRITE. With a `revision`, the table must still be at that."""
    view = warehouse.temporary.get(statement.name)
    table = views.as_table(warehouse, view) if view else warehouse.table_or_view(statement.name)
    if table.kind == VIEW:
        message = f"INSERT needs a table, and {table!r} is a view."
        raise analysis_error("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", message)
    static = columns.partition_values(warehouse, table, statement.partition)
    if 0 < len(statement.partition) < len(table.partition_by):
        message = f"PARTITION must name each of {', '.join(table.partition_by)}."
        raise analysis_error("_LEGACY_ERROR_TEMP_1169", message)
    if set(static) != set(table.partition_by[: len(static)]):
        message = f"Only the first partition columns of {table!r} can be given values."
        raise analysis_error("_LEGACY_ERROR_TEMP_1147", message)
    plan = fitted(warehouse, table, statement, static)
    if view or table.location is None:
        if statement.overwrite:
            writing.check_not_read(table, plan)
        mode = "overwrite" if statement.overwrite else "append"
        writing.write(
            warehouse,
            table,
            plan,
            None if table.location is None else warehouse.folder(table),
            mode,
            options,
        )
        if view and view.made_by:
            views.create_over_source(warehouse, view.made_by._replace(replace=True))
        else:
            warehouse.store.change(
                lambda contents: contents.put(writing.still_there(contents, table))
            )
        return
    if statement.if_not_exists and len(static) < len(table.partition_by):
        raise unsupported("IF NOT EXISTS for partitions that the query decides")
    if statement.if_not_exists and partitions.matching(table, static):
        return
    default = warehouse.context.settings[PARTITION_OVERWRITE_MODE]
    options = lower_keys(table.options) | dict(options)
    how = choice(options, "partitionOverwriteMode", ("static", "dynamic"), default)
    dynamic = how == "dynamic" and len(static) < len(table.partition_by)
    if statement.overwrite and not (static or dynamic or revision):
        writing.check_not_read(table, plan)
    _write(
        warehouse,
        table,
        plan,
        options,
        static,
        revision,
        overwrite=statement.overwrite,
        dynamic=dynamic,
    )


def fitted(
    warehouse: Warehouse, table: Table, statement: s.Insert, static: partitions.Values
) -> Plan:
    """The rows of an INSERT, with the table's columns."""
    unknown = "UNRESOLVED_COLUMN.WITH_SUGGESTION"
    fields = [field for field in table.columns if field.name not in static]
    if statement.columns:
        fields = columns.named(warehouse, table.columns.fields, statement.columns, unknown)
    plan = warehouse.analyze(columns.with_defaults(warehouse, statement.query, fields))
    if statement.by_name:
        known = set(map(warehouse.context.key, table.columns.names))
        names = [column.name for column in plan.output]
        if len(names) > len(fields):
            columns.by_position(table, fields, plan)
        if extra := [name for name in names if warehouse.context.key(name) not in known]:
            assignment = Assignment(warehouse.context, repr(table))
            raise assignment.incompatible("EXTRA_COLUMNS", f"it has no column `{extra[0]}`.")
        fields = columns.named(warehouse, table.columns.fields, names, unknown)
    if twice := [field.name for field in fields if field.name in static]:
        message = f"`{twice[0]}` has a value in PARTITION, so the query cannot give it one."
        raise analysis_error("INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS", message)
    values = columns.by_position(table, fields, plan)
    return columns.fitted(warehouse, table, plan, values, static, by_name=statement.by_name)


def _write(
    warehouse: Warehouse,
    table: Table,
    plan: Plan,
    options: Mapping[str, str],
    static: partitions.Values,
    revision: int | None,
    *,
    overwrite: bool,
    dynamic: bool,
) -> None:
    """An overwrite replaces the partitions with `static` values; if `dynamic`, those written."""

    def replaced(now: Table, written: Sequence[str]) -> list[str]:
        if not dynamic:
            return partitions.matching(now, static)
        new = {str(partitions.values_of(now, folder)) for folder in written}
        return [each for each in now.partitions if str(partitions.values_of(now, each)) in new]

    def edit(contents: Contents) -> None:
        now, written = writing.still_there(contents, table, revision), list(rows.partitions)
        if static and len(static) == len(table.partition_by):  # It exists even with no rows.
            written.append(partitions.folder_of(table, static))
        kept = dict(now.partitions)
        if overwrite:
            old = replaced(now, written)
            paths = [writing.partition_path(warehouse, now, each) for each in {*old, *written}]
            whole = [] if static or dynamic else [warehouse.folder(now)]
            writing.clear(warehouse, contents, whole + paths)
            for folder in set(old) - set(written):
                del kept[folder]
        writing.publish(
            warehouse, contents, now._replace(partitions=kept), rows._replace(partitions=written)
        )

    with writing.staged(warehouse, table, plan, options) as rows:
        warehouse.store.change(edit)


def insert_directory(warehouse: Warehouse, statement: s.InsertDirectory) -> None:
    """INSERT OVERWRITE DIRECTORY."""
    options, plan = lower_keys(statement.options), warehouse.analyze(statement.query)
    path = options.pop("path", None)
    if (path is None) == (statement.path is None):
        message = "Give the folder either after DIRECTORY or as the option `path`."
        raise analysis_error("_LEGACY_ERROR_TEMP_0049", message)
    target = path or statement.path
    request = WriteRequest(
        warehouse.engine, warehouse.context, plan, target, "overwrite", (), options
    )
    warehouse.provider(statement.format).write(request)


def insert_each(warehouse: Warehouse, statement: s.MultiInsert) -> None:
    """FROM with several INSERTs. As in Spark, each is a job and a commit of its own."""
    for each in statement.inserts:
        if isinstance(each, s.Insert):
            insert(warehouse, each)
        else:
            insert_directory(warehouse, each)


def save_as_table(warehouse: Warehouse, statement: s.CreateTable, plan: Plan) -> None:
    """`saveAsTable`, which has the mode append too. Temporary views do not count."""
    old = warehouse.get(statement.name)
    if old and statement.mode == "append":
        _append(warehouse, old, statement, plan)
        return
    if old and statement.mode == "overwrite":
        writing.check_not_read(old, plan)
    mode = "error" if statement.mode == "append" else statement.mode
    tables.create(warehouse, statement._replace(mode=mode, query=syntax.Analyzed(plan)))


def check_appendable(
    warehouse: Warehouse, table: Table, statement: s.CreateTable, plan: Plan
) -> None:
    """Raise unless a table is as a writer would have made it."""
    key, options = warehouse.context.key, lower_keys(statement.options)
    if table.kind == VIEW:
        raise analysis_error("_LEGACY_ERROR_TEMP_1158", f"{table!r} is a view.")
    problem = None
    if statement.format and warehouse.provider(statement.format) is not warehouse.provider(
        table.format
    ):
        problem = "_LEGACY_ERROR_TEMP_1159", f"its format is {table.format}"
    elif len(plan.output) != len(table.columns):
        problem = "_LEGACY_ERROR_TEMP_1161", f"it has {len(table.columns)} columns"
    elif lacking := set(map(key, table.columns.names)) - {key(each.name) for each in plan.output}:
        problem = "_LEGACY_ERROR_TEMP_1162", f"there is no data for `{min(lacking)}`"
    elif list(map(key, statement.partition_by)) != list(map(key, table.partition_by)):
        problem = "_LEGACY_ERROR_TEMP_1163", f"it is partitioned by {list(table.partition_by)}"
    elif statement.buckets != table.buckets:
        problem = "_LEGACY_ERROR_TEMP_1164", f"it has {table.buckets or 'no buckets'}"
    elif (
        (path := options.get("path"))
        and table.location is not None
        and (tables.location_of(warehouse, table.database, path) != warehouse.folder(table))
    ):
        problem = "_LEGACY_ERROR_TEMP_1160", f"its location is {warehouse.folder(table)}"
    if problem:
        raise analysis_error(problem[0], f"Cannot append to {table!r}: {problem[1]}.")


def _append(warehouse: Warehouse, table: Table, statement: s.CreateTable, plan: Plan) -> None:
    check_appendable(warehouse, table, statement, plan)
    key, options = warehouse.context.key, lower_keys(statement.options)
    options.pop("path", None)
    given = {key(column.name): column for column in plan.output}
    ordered = plans.Project(tuple(given[key(name)] for name in table.columns.names), plan)
    insert(warehouse, s.Insert(table.key, syntax.Analyzed(ordered)), options)


def change_rows(warehouse: Warehouse, statement: s.ChangeRows) -> None:
    """UPDATE, DELETE and MERGE, which Spark too has only for formats such as Delta."""
    warehouse.temporary.find(statement.name)
    message = (
        f"`{'.'.join(statement.name)}` does not support {statement.verb}. Use CREATE OR REPLACE "
        "TABLE."
    )
    kind = AnalysisException if statement.verb == "DELETE" else UnsupportedOperationException
    raise kind("UNSUPPORTED_FEATURE.TABLE_OPERATION", message)
