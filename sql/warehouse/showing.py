"""SHOW."""

from ...catalyst import statements as s
from ...catalyst.catalog import partitions
from ...catalyst.catalog.records import CATALOG, VIEW, Table, redacted
from ...catalyst.functions.registry import entries
from ...catalyst.plans import Plan
from ..views import GLOBAL_DATABASE, View
from . import altering, describing
from .lookup import Warehouse, like, result

# A namespace, a name, and what has them.
Listed = tuple[str, str, Table | View]


def tables_in(warehouse: Warehouse, parts: s.Parts, pattern: str | None) -> list[Listed]:
    """The tables and views of a database, and then the session's temporary views."""
    name, temporary = warehouse.database_name(parts), warehouse.temporary
    found: dict[str, Table | View] = dict(temporary.shared)
    if name != GLOBAL_DATABASE:
        contents = warehouse.store.contents()
        warehouse.database(name, contents)
        found = {key[1]: table for key, table in contents.tables.items() if key[0] == name}
    own = dict(temporary.own)
    listed: list[Listed] = [(name, each, found[each]) for each in like(found, pattern)]
    return listed + [("", each, own[each]) for each in like(own, pattern)]


def function_names(warehouse: Warehouse, *, system: bool = True, user: bool = True) -> set[str]:
    """What SQL can call. Operators with names of our own making are left out."""
    names = {name for name in entries() if name[-1] not in "_:"} if system else set()
    return names | set(warehouse.context.routines if user else ())


def names(warehouse: Warehouse, statement: s.ShowNames) -> Plan:
    """The lists of catalogs, databases, tables, views and functions."""
    what, database, pattern = statement
    if what == "CURRENT NAMESPACE":
        return result(
            "catalog string not null, namespace string not null",
            [(CATALOG, warehouse.context.database)],
        )
    if what == "CATALOGS":
        return result("catalog string not null", zip(like([CATALOG], pattern)))
    if what == "DATABASES":
        return result(
            "namespace string not null", zip(like(warehouse.store.contents().databases, pattern))
        )
    if what.endswith("FUNCTIONS"):
        known = function_names(
            warehouse, system=what != "USER FUNCTIONS", user=what != "SYSTEM FUNCTIONS"
        )
        return result("function string not null", zip(like(known, pattern)))
    listed = tables_in(warehouse, database, pattern)
    if what == "VIEWS":
        listed = [each for each in listed if isinstance(each[2], View) or each[2].kind == VIEW]
    kind = "view" if what == "VIEWS" else "table"
    columns = f"namespace string not null, {kind}Name string not null, isTemporary boolean not null"
    rows = [(space, name, isinstance(found, View)) for space, name, found in listed]
    if what != "TABLE EXTENDED":
        return result(columns, rows)
    texts = [describing.information(warehouse, found) for _, _, found in listed]
    longer = [(*row, text) for row, text in zip(rows, texts, strict=True)]
    return result(f"{columns}, information string not null", longer)


def column_names(warehouse: Warehouse, statement: s.ShowColumns) -> Plan:
    """SHOW COLUMNS."""
    return result(
        "col_name string not null", zip(describing.columns_of(warehouse, statement.name).names)
    )


def partition_names(warehouse: Warehouse, statement: s.ShowPartitions) -> Plan:
    """SHOW PARTITIONS."""
    table = warehouse.table(statement.name, "SHOW PARTITIONS")
    found = partitions.matching(table, altering.values_in(warehouse, table, statement.partition))
    return result("partition string not null", zip(sorted(found)))


def properties(warehouse: Warehouse, statement: s.ShowProperties) -> Plan:
    """SHOW TBLPROPERTIES."""
    shown, key = {}, statement.key
    if not warehouse.temporary.get(statement.name):
        table = warehouse.table_or_view(statement.name)
        options = {f"option.{name}": value for name, value in table.options.items()}
        shown = redacted({**options, **table.properties})
        if key is not None:
            absent = f"Table {CATALOG}.{'.'.join(table.key)} does not have property: {key}"
            shown = {key: shown.get(key, absent)}
    return result("key string not null, value string not null", shown.items())
