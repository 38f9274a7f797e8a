"""Changing a table's columns, properties and partitions."""

from collections.abc import Callable

from ...api.files.paths import resolve_path
from ...catalyst import statements as s
from ...catalyst import types as t
from ...catalyst.catalog import folders, partitions
from ...catalyst.catalog.metastore import Contents
from ...catalyst.catalog.records import MANAGED, Table
from ...catalyst.errors import analysis_error, unsupported
from ...catalyst.sources.schemas import check_names
from ..dataframe import DataFrame
from . import columns, tables, writing
from .lookup import Warehouse


def _alter(
    warehouse: Warehouse, name: s.Parts, verb: str, altered: Callable[[Contents, Table], Table]
) -> None:
    warehouse.store.change(
        lambda contents: contents.put(altered(contents, warehouse.table(name, verb, contents)))
    )


def set_properties(warehouse: Warehouse, statement: s.SetProperties) -> None:
    """SET and UNSET TBLPROPERTIES, and COMMENT ON TABLE."""

    def edit(contents: Contents) -> None:
        table, changes = (
            warehouse.table_or_view(statement.name, contents),
            dict(statement.properties),
        )
        tables.expect_view(table, statement.is_view)
        comment, merged = changes.pop("comment", table.comment), {**table.properties, **changes}
        kept = {key: value for key, value in merged.items() if value is not None}
        contents.put(table._replace(comment=comment, properties=kept))

    warehouse.store.change(edit)


def set_location(warehouse: Warehouse, statement: s.SetLocation) -> None:
    """SET LOCATION. No file moves, so the partitions stay where they are."""

    def altered(contents: Contents, table: Table) -> Table:
        if table.kind == MANAGED:
            raise unsupported("SET LOCATION for a managed table, whose files DROP would delete")
        warehouse.folder(table)
        relative, path = (
            warehouse.store.relative,
            tables.location_of(warehouse, table.database, statement.location),
        )
        places = {
            each: relative(writing.partition_path(warehouse, table, each))
            for each in table.partitions
        }
        return table._replace(location=relative(path), partitions=places)

    _alter(warehouse, statement.name, "ALTER TABLE", altered)


def add_columns(warehouse: Warehouse, statement: s.AddColumns) -> None:
    """ADD COLUMNS. They come before the partition columns."""

    def widened(table: Table) -> Table:
        fields = [*table.data_columns, *statement.columns, *table.partition_columns]
        table = table._replace(columns=t.StructType(fields))
        check_names(warehouse.context, table.columns)
        writing.check_writable(warehouse, table)
        return table

    old = warehouse.table(statement.name, "ALTER TABLE")
    new, has_rows = widened(old), bool(folders.visible_files(warehouse.folder(old)))
    for field in statement.columns:
        columns.default_of(warehouse, field)
        if not field.nullable:
            raise analysis_error("_LEGACY_ERROR_TEMP_1052", "A new column cannot be NOT NULL.")
    has_default = any(s.DEFAULT_KEY in field.metadata for field in statement.columns)
    if has_rows and has_default and old.kind != MANAGED:
        raise unsupported("a new column with a DEFAULT for an external table that has files")
    # The old files would give null for a default, and short rows of CSV are errors.
    if not (has_rows and old.kind == MANAGED and (has_default or old.format.lower() == "csv")):
        _alter(warehouse, statement.name, "ALTER TABLE", lambda _, table: widened(table))
        return

    def edit(contents: Contents) -> None:
        writing.still_there(contents, old, old.revision)
        paths = [writing.partition_path(warehouse, old, each) for each in old.partitions]
        writing.clear(warehouse, contents, [warehouse.folder(old), *paths])
        writing.publish(warehouse, contents, new, rows)

    plan = warehouse.plan(old)
    filled = columns.fitted(warehouse, new, plan, {column.name: column for column in plan.output})
    with writing.staged(warehouse, new, filled, {}) as rows:
        warehouse.store.change(edit)


def alter_column(warehouse: Warehouse, statement: s.AlterColumn) -> None:
    """ALTER COLUMN, for its comment or its default."""

    def altered(contents: Contents, table: Table) -> Table:
        old = columns.find_column(warehouse, table.columns.fields, statement.column)
        if statement.type and statement.type.simpleString() != old.dataType.simpleString():
            message = f"The type of `{old.name}` cannot change, since files hold it."
            raise analysis_error("NOT_SUPPORTED_CHANGE_COLUMN", message)
        metadata = {
            k: v for k, v in {**old.metadata, **statement.metadata}.items() if v is not None
        }
        new = t.StructField(old.name, old.dataType, old.nullable, metadata)
        columns.default_of(warehouse, new)
        return table._replace(columns=t.StructType([new if f is old else f for f in table.columns]))

    _alter(warehouse, statement.name, "ALTER TABLE", altered)


def values_in(
    warehouse: Warehouse, table: Table, spec: s.PartitionSpec, *, whole: bool = False
) -> partitions.Values:
    """The values of a PARTITION clause that must give one for each column that it names."""
    check_partitioned(table)
    values = columns.partition_values(warehouse, table, spec)
    if len(values) < len(table.partition_by if whole else spec):
        message = f"Give a value for each partition column: {', '.join(table.partition_by)}."
        raise analysis_error("_LEGACY_ERROR_TEMP_1232", message)
    return values


def check_partitioned(table: Table) -> None:
    """Raise for a table without partition columns."""
    if not table.partition_by:
        message = f"{table!r} is not partitioned."
        raise analysis_error("INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY", message)


def existing(table: Table, values: partitions.Values) -> list[str]:
    """The folders of the partitions that have some values, of which there must be one."""
    if found := partitions.matching(table, values):
        return found
    raise analysis_error("PARTITIONS_NOT_FOUND", f"{table!r} has no partition with {values}.")


def _check_new(table: Table, values: partitions.Values) -> None:
    if partitions.matching(table, values):
        message = f"{table!r} already has the partition {partitions.folder_of(table, values)}."
        raise analysis_error("PARTITIONS_ALREADY_EXIST", message)


def add_partitions(warehouse: Warehouse, statement: s.AddPartitions) -> None:
    """ADD PARTITION."""

    def altered(contents: Contents, table: Table) -> Table:
        root = warehouse.folder(table)
        for spec, location in statement.partitions:
            values = values_in(warehouse, table, spec, whole=True)
            if statement.if_not_exists and partitions.matching(table, values):
                continue
            _check_new(table, values)
            folder = partitions.folder_of(table, values)
            path = resolve_path(f"{root}/{folder}" if location is None else location, root)
            place = None if path == f"{root}/{folder}" else warehouse.store.relative(path)
            if place is not None and table.kind == MANAGED:
                raise unsupported("a LOCATION for a partition of a managed table")
            table = table._replace(partitions={**table.partitions, folder: place})
        return table

    _alter(warehouse, statement.name, "ALTER TABLE", altered)


def drop_partitions(warehouse: Warehouse, statement: s.DropPartitions) -> None:
    """DROP PARTITION. Only a managed table loses the files."""
    find = partitions.matching if statement.if_exists else existing

    def altered(contents: Contents, table: Table) -> Table:
        specs = [values_in(warehouse, table, spec) for spec in statement.partitions]
        gone = {folder for values in specs for folder in find(table, values)}
        if table.kind == MANAGED:
            writing.clear(
                warehouse, contents, [f"{warehouse.folder(table)}/{each}" for each in gone]
            )
        return table._replace(
            partitions={k: v for k, v in table.partitions.items() if k not in gone}
        )

    _alter(warehouse, statement.name, "ALTER TABLE", altered)


def rename_partition(warehouse: Warehouse, statement: s.RenamePartition) -> None:
    """PARTITION ... RENAME TO. Only the files of a managed table move."""

    def altered(contents: Contents, table: Table) -> Table:
        old, new = (values_in(warehouse, table, spec, whole=True) for spec in statement[1:])
        folder, renamed = existing(table, old)[0], partitions.folder_of(table, new)
        _check_new(table, new)
        source = writing.partition_path(warehouse, table, folder)
        place: str | None = warehouse.store.relative(source)
        if table.kind == MANAGED:
            place = None
            writing.move(warehouse, contents, source, f"{warehouse.folder(table)}/{renamed}")
        kept = {name: value for name, value in table.partitions.items() if name != folder}
        return table._replace(partitions=kept | {renamed: place})

    _alter(warehouse, statement.name, "ALTER TABLE", altered)


def repair(warehouse: Warehouse, statement: s.Repair) -> None:
    """MSCK REPAIR TABLE and RECOVER PARTITIONS."""

    def altered(contents: Contents, table: Table) -> Table:
        if not table.partition_by:
            raise analysis_error("NOT_A_PARTITIONED_TABLE", f"{table!r} is not partitioned.")
        root, known = warehouse.folder(table), dict(table.partitions)
        for folder in table.partitions if statement.drop else ():
            if not folders.exists(writing.partition_path(warehouse, table, folder)):
                del known[folder]
        found = (
            partitions.found_in(table, root, folders.visible_files(root)) if statement.add else []
        )
        return table._replace(partitions=dict.fromkeys(found) | known)

    _alter(warehouse, statement.name, "REPAIR TABLE", altered)


def truncate(warehouse: Warehouse, statement: s.Truncate) -> None:
    """TRUNCATE TABLE. The partitions stay, with no rows."""

    def altered(contents: Contents, table: Table) -> Table:
        if table.kind != MANAGED:
            message = f"TRUNCATE would delete the files of the external table {table!r}."
            raise analysis_error("CANNOT_TRUNCATE_EXTERNAL_TABLE", message)
        root = warehouse.folder(table)
        paths = [root]
        if statement.partition:
            values = values_in(warehouse, table, statement.partition)
            find = existing if len(values) == len(table.partition_by) else partitions.matching
            paths = [f"{root}/{each}" for each in find(table, values)]
        writing.clear(warehouse, contents, paths)
        contents.steps.make.extend(paths)
        return table._replace(statistics=None)

    _alter(warehouse, statement.name, "TRUNCATE TABLE", altered)


def analyze(warehouse: Warehouse, statement: s.Analyze) -> None:
    """ANALYZE TABLE. DESCRIBE shows the figures; plans use those of the files themselves."""
    if warehouse.temporary.get(statement.name):
        return
    table = warehouse.table(statement.name, "ANALYZE TABLE")
    for name in statement.columns:
        columns.find_column(warehouse, table.columns.fields, name, "COLUMN_NOT_FOUND")
    text = f"{sum(file.size for file in folders.listed(warehouse.folder(table)))} bytes"
    if statement.scan:
        text += f", {DataFrame(warehouse.session, warehouse.plan(table)).count()} rows"
    _alter(warehouse, statement.name, "ANALYZE TABLE", lambda _, now: now._replace(statistics=text))
