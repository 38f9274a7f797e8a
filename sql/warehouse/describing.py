"""DESCRIBE."""

import datetime as dt
import getpass
from collections.abc import Iterable

from ...api.files.paths import url_of
from ...catalyst import statements as s
from ...catalyst import types as t
from ...catalyst.catalog.records import CATALOG, VIEW, Table, redacted
from ...catalyst.catalog.relation import query_schema
from ...catalyst.errors import analysis_error
from ...catalyst.functions.registry import entries
from ...catalyst.plans import Plan
from ...version import __version__
from ..schema_text import treeString
from ..views import View
from . import altering, columns, writing
from .lookup import Warehouse, result

_COLUMNS = "col_name string not null, data_type string not null, comment string"
_Row = tuple[str, str, str | None]
_BLANK: _Row = ("", "", "")


def columns_of(warehouse: Warehouse, name: s.Parts) -> t.StructType:
    """The declared columns of a table or a view."""
    if warehouse.temporary.get(name):
        return warehouse.temporary.find(name).schema
    return warehouse.table_or_view(name).columns


def database(warehouse: Warehouse, statement: s.DescribeDatabase) -> Plan:
    """DESCRIBE DATABASE."""
    found = warehouse.database(warehouse.database_name(statement.name))
    rows = {
        "Catalog Name": CATALOG,
        "Namespace Name": found.name,
        "Comment": found.comment,
        "Location": url_of(warehouse.store.absolute(found.location)),
        "Owner": getpass.getuser(),
    }
    if statement.extended:
        pairs = ", ".join(f"({key},{value})" for key, value in redacted(found.properties).items())
        rows["Properties"] = f"({pairs})" if pairs else ""
    return result("info_name string not null, info_value string", rows.items())


def query(warehouse: Warehouse, statement: s.DescribeQuery) -> Plan:
    """DESCRIBE QUERY."""
    return result(_COLUMNS, _column_rows(warehouse.analyze(statement.query).schema))


def function(warehouse: Warehouse, statement: s.DescribeFunction) -> Plan:
    """DESCRIBE FUNCTION."""
    name = statement.name.lower()
    usage = function_usage(warehouse, name)
    return result("function_desc string not null", [(f"Function: {name}",), (f"Usage: {usage}",)])


def function_usage(warehouse: Warehouse, name: str) -> str:
    """What a function does, as far as its Python form says."""
    from .. import functions

    if name in warehouse.context.routines:
        return "N/A."
    if name not in entries():
        raise analysis_error("UNRESOLVED_ROUTINE", f"minispark has no function `{name}`.")
    wrapper = vars(functions).get(name)
    return (wrapper.__doc__ if callable(wrapper) else None) or "N/A."


def table(warehouse: Warehouse, statement: s.DescribeTable) -> Plan:
    """DESCRIBE TABLE."""
    schema = columns_of(warehouse, statement.name)
    if statement.column is not None:
        field = columns.find_column(warehouse, schema.fields, statement.column, "COLUMN_NOT_FOUND")
        return _column(statement.column, field, statement.extended)
    rows = _column_rows(schema)
    if warehouse.temporary.get(statement.name):
        return result(_COLUMNS, rows)
    found = warehouse.table_or_view(statement.name)
    for title, names in (("Partition", found.partition_by), ("Clustering", found.cluster_by)):
        if names:
            rows += [(f"# {title} Information", "", ""), ("# col_name", "data_type", "comment")]
            rows += _column_rows(
                columns.find_column(warehouse, schema.fields, name) for name in names
            )
    details = _details(warehouse, found)
    if statement.partition:
        values = altering.values_in(warehouse, found, statement.partition, whole=True)
        path = writing.partition_path(warehouse, found, altering.existing(found, values)[0])
        own = {"Partition Values": _listed(values.items()), "Location": url_of(path)}
        details = {"Database": found.database, "Table": found.name, **own}
    if statement.extended:
        title = f"# Detailed {'Partition' if statement.partition else 'Table'} Information"
        rows += [_BLANK, (title, "", ""), *[(name, text, "") for name, text in details.items()]]
    if defaults := [field for field in schema if s.DEFAULT_KEY in field.metadata]:
        rows += [
            _BLANK,
            ("# Column Default Values", "", ""),
            *_column_rows(defaults, s.DEFAULT_KEY),
        ]
    return result(_COLUMNS, rows)


def information(warehouse: Warehouse, found: Table | View) -> str:
    """The text that SHOW TABLE EXTENDED has for a table or a view."""
    if isinstance(found, View):
        details, schema = (
            {"Table": found.name, "Type": VIEW},
            found.current(warehouse.temporary.find).schema,
        )
    else:
        details, schema = _details(warehouse, found), query_schema(found.columns.fields)
        details |= {"Partition Columns": _names(found.partition_by)} if found.partition_by else {}
    return "".join(f"{k}: {v}\n" for k, v in (details | {"Schema": treeString(schema)}).items())


def _column_rows(fields: Iterable[t.StructField], third: str = "comment") -> list[_Row]:
    return [(f.name, f.dataType.simpleString(), f.metadata.get(third)) for f in fields]


def _column(name: str, field: t.StructField, extended: bool) -> Plan:
    rows = {
        "col_name": name,
        "data_type": field.dataType.simpleString(),
        "comment": field.metadata.get("comment", "NULL"),
    }
    if extended:
        figures = "min max num_nulls distinct_count avg_col_len max_col_len histogram"
        rows |= dict.fromkeys(figures.split(), "NULL")
        if s.DEFAULT_KEY in field.metadata:
            rows["default"] = field.metadata[s.DEFAULT_KEY]
    return result("info_name string not null, info_value string not null", rows.items())


def _listed(pairs: Iterable[tuple[str, object]]) -> str:
    text = ", ".join(f"{key}={value}" for key, value in pairs)
    return text and f"[{text}]"


def _names(names: Iterable[str]) -> str:
    text = ", ".join(f"`{name}`" for name in names)
    return text and f"[{text}]"


def _details(warehouse: Warehouse, table: Table) -> dict[str, str]:
    created = dt.datetime.fromtimestamp(table.created_ms / 1000).astimezone()
    buckets, is_view = table.buckets, table.kind == VIEW
    details = {
        "Catalog": CATALOG,
        "Database": table.database,
        "Table": table.name,
        "Created Time": created.strftime("%a %b %d %H:%M:%S %Z %Y"),
        "Last Access": "UNKNOWN",
        "Created By": f"minispark {__version__}",
        "Type": table.kind,
        "Provider": table.format,
        "Num Buckets": buckets and str(buckets.number),
        "Bucket Columns": buckets and _names(buckets.columns),
        "Sort Columns": buckets and (_names(buckets.sort_by) or "[]"),
        "Comment": table.comment,
        "View Text": table.text,
        "View Original Text": table.text,
        "View Schema Mode": is_view and "COMPENSATION",
        "View Catalog and Namespace": is_view and f"{CATALOG}.{table.query_database}",
        "View Query Output Columns": _names(table.query_columns),
        "Table Properties": _listed(redacted(table.properties).items()),
        "Statistics": table.statistics,
        "Location": table.location and url_of(warehouse.folder(table)),
        "Storage Properties": _listed(redacted(table.options).items()),
        "Partition Provider": table.partition_by and "Catalog",
    }
    return {name: text for name, text in details.items() if text and isinstance(text, str)}
