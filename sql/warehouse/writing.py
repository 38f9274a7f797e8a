"""Writing a table's rows: a job stages them, and one change of the catalog puts them in place."""

import contextlib
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ...catalyst.catalog import folders, partitions
from ...catalyst.catalog.metastore import Contents
from ...catalyst.catalog.records import MANAGED, Table
from ...catalyst.catalog.relation import StoredTable, lower_keys, query_schema
from ...catalyst.errors import analysis_error
from ...catalyst.expressions import new_column
from ...catalyst.plans import Plan, Values
from ...catalyst.sources.file_table import FileProvider
from ...catalyst.sources.file_writer import FileWrite
from ...catalyst.sources.providers import WriteRequest
from ...catalyst.sources.source import sources_in
from .lookup import Warehouse


class Staged(NamedTuple):
    """Files in a folder, as they will be in the table's."""

    folder: str
    files: list[str]
    partitions: list[str]


def write(
    warehouse: Warehouse,
    table: Table,
    plan: Plan,
    path: str | None,
    mode: str,
    options: Mapping[str, str],
) -> None:
    """Have the table's provider save some rows."""
    warehouse.provider(table.format).write(_request(warehouse, table, plan, path, mode, options))


@contextlib.contextmanager
def staged(
    warehouse: Warehouse, table: Table, plan: Plan, options: Mapping[str, str]
) -> Iterator[Staged]:
    """Run the job. Files that are not committed inside the block are removed."""
    root = warehouse.folder(table)
    with warehouse.store.staging(root) as folder:
        write(warehouse, table, plan, folder, "error", options)
        files = folders.all_files(folder)
        yield Staged(folder, files, partitions.found_in(table, folder, files))
    warehouse.engine.refresh(root)


def still_there(contents: Contents, table: Table, revision: int | None = None) -> Table:
    """A table for which rows have been staged, as it is now. They may be made from a `revision`."""
    now = contents.tables.get(table.key)
    if now is None or (now.id, now.location) != (table.id, table.location):
        message = f"{table!r} was dropped, moved or replaced during the write. Nothing was written."
        raise analysis_error("TABLE_OR_VIEW_NOT_FOUND", message)
    if revision not in (None, now.revision) or len(now.columns) != len(table.columns):
        message = f"{table!r} was changed during the write. Nothing was written, so try again."
        raise analysis_error("INCOMPATIBLE_TABLE_CHANGE_AFTER_ANALYSIS", message)
    return now


def check_not_read(table: Table, plan: Plan) -> None:
    """As in Spark, a query cannot overwrite a table that it reads."""
    if any(isinstance(each, StoredTable) and each.key == table.key for each in sources_in(plan)):
        message = f"{table!r} is read by what would overwrite it."
        raise analysis_error("UNSUPPORTED_OVERWRITE.TABLE", message)


def partition_path(warehouse: Warehouse, table: Table, folder: str) -> str:
    """Where the files of a partition are."""
    location = table.partitions.get(folder)
    return (
        f"{warehouse.folder(table)}/{folder}"
        if location is None
        else warehouse.store.absolute(location)
    )


def clear(warehouse: Warehouse, contents: Contents, paths: Iterable[str]) -> None:
    """Have a change remove the files below some paths, and then the folders."""
    done: set[str] = set()
    for path in sorted(paths):
        if done.isdisjoint(path[:end] for end, char in enumerate(f"{path}/") if char == "/"):
            done.add(path)
            contents.steps.remove.extend(warehouse.store.files_of(path, contents))
            contents.steps.prune.append(path)


def move(warehouse: Warehouse, contents: Contents, source: str, target: str) -> None:
    """Have a change give a folder another name."""
    files = warehouse.store.files_of(source, contents)
    contents.steps.move.extend((file, target + file[len(source) :]) for file in files)
    contents.steps.prune.append(source)
    contents.steps.make.append(target)


def publish(warehouse: Warehouse, contents: Contents, table: Table, rows: Staged) -> None:
    """Have a change move staged files into a table, and add their partitions."""
    root, steps = warehouse.folder(table), contents.steps
    for file in rows.files:
        folder, name = posixpath.split(file[len(rows.folder) + 1 :])
        steps.move.append(
            (file, f"{partition_path(warehouse, table, folder) if folder else root}/{name}")
        )
    # A move replaces its target. A removal that was done again would take the new file.
    targets = {target for _, target in steps.move}
    steps.remove[:] = [path for path in steps.remove if path not in targets]
    steps.make.append(root)
    known = dict.fromkeys(rows.partitions) | dict(table.partitions)
    contents.put(table._replace(partitions=known, statistics=None))


def check_writable(warehouse: Warehouse, table: Table) -> None:
    """Raise if a managed table's format could not hold its columns, or has no such options."""
    provider = warehouse.provider(table.format)
    if table.kind == MANAGED and isinstance(provider, FileProvider):
        schema = query_schema(table.columns.fields)
        plan = Values(tuple(new_column(field.name, field.dataType) for field in schema), ())
        FileWrite(provider.format_class, _request(warehouse, table, plan, None, "error", {}))


def _request(
    warehouse: Warehouse,
    table: Table,
    plan: Plan,
    path: str | None,
    mode: str,
    options: Mapping[str, str],
) -> WriteRequest:
    given = lower_keys(table.options) | dict(options)
    return WriteRequest(
        warehouse.engine, warehouse.context, plan, path, mode, table.partition_by, given
    )
