"""Which function carries out each statement about the catalog."""

from collections.abc import Callable
from typing import Any

from ...catalyst import statements as s
from ...catalyst.plans import Plan
from . import altering, databases, definition_text, describing, inserts, showing, tables, views
from .lookup import Warehouse

HANDLERS: dict[type, Callable[[Warehouse, Any], Plan | None]] = {
    s.AddColumns: altering.add_columns,
    s.AddPartitions: altering.add_partitions,
    s.AlterColumn: altering.alter_column,
    s.AlterDatabase: databases.alter,
    s.Analyze: altering.analyze,
    s.Cache: views.cache,
    s.ChangeRows: inserts.change_rows,
    s.CreateDatabase: databases.create,
    s.CreateSourceView: views.create_over_source,
    s.CreateTable: tables.create,
    s.CreateView: views.create_stored,
    s.DescribeDatabase: describing.database,
    s.DescribeFunction: describing.function,
    s.DescribeQuery: describing.query,
    s.DescribeTable: describing.table,
    s.Drop: tables.drop,
    s.DropDatabase: databases.drop,
    s.DropPartitions: altering.drop_partitions,
    s.Insert: inserts.insert,
    s.InsertDirectory: inserts.insert_directory,
    s.MultiInsert: inserts.insert_each,
    s.Refresh: views.refresh,
    s.Rename: tables.rename,
    s.RenamePartition: altering.rename_partition,
    s.Repair: altering.repair,
    s.SetLocation: altering.set_location,
    s.SetProperties: altering.set_properties,
    s.ShowColumns: showing.column_names,
    s.ShowCreateTable: definition_text.show,
    s.ShowNames: showing.names,
    s.ShowPartitions: showing.partition_names,
    s.ShowProperties: showing.properties,
    s.Truncate: altering.truncate,
    s.Uncache: views.uncache,
    s.Use: databases.use,
}
