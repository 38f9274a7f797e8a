"""SHOW CREATE TABLE."""

from collections.abc import Iterable

from ...api.files.paths import url_of
from ...catalyst import statements as s
from ...catalyst.catalog.records import CATALOG, EXTERNAL, VIEW, Table, redacted
from ...catalyst.errors import analysis_error
from ...catalyst.plans import Plan
from ...catalyst.types import StructField
from ..schema_text import ddl
from ..terms import quoted
from .lookup import Warehouse, result


def show(warehouse: Warehouse, statement: s.ShowCreateTable) -> Plan:
    """The statement that makes a table or a view again, less its passwords."""
    if warehouse.temporary.get(statement.name):
        message = (
            f"`{'.'.join(statement.name)}` is a temporary view, which has no stored definition."
        )
        raise analysis_error("EXPECT_PERMANENT_VIEW_NOT_TEMP", message)
    table = warehouse.table_or_view(statement.name)
    lines = _view_lines(table) if table.kind == VIEW else _table_lines(warehouse, table)
    return result(
        "createtab_stmt string not null", [("".join(f"{line}\n" for line in lines if line),)]
    )


def _view_lines(view: Table) -> list[str]:
    columns = _wrapped(_name(field.name) + _comment(field) for field in view.columns)
    return [
        f"CREATE VIEW {'.'.join(view.key)} {columns}",
        "" if view.comment is None else f"COMMENT {_string(view.comment)}",
        _pairs("TBLPROPERTIES", view.properties),
        "WITH SCHEMA COMPENSATION",
        f"AS {view.text}",
    ]


def _table_lines(warehouse: Warehouse, table: Table) -> list[str]:
    buckets, has_location = table.buckets, table.kind == EXTERNAL and table.location
    return [
        f"CREATE TABLE {'.'.join((CATALOG, *table.key))} {_wrapped(map(_column, table.columns))}",
        f"USING {table.format}",
        _pairs("OPTIONS", table.options),
        _names("PARTITIONED BY", table.partition_by),
        _names("CLUSTER BY", table.cluster_by),
        _names("CLUSTERED BY", buckets.columns if buckets else ()),
        _names("SORTED BY", buckets.sort_by if buckets else ()),
        f"INTO {buckets.number} BUCKETS" if buckets else "",
        "" if table.comment is None else f"COMMENT {_string(table.comment)}",
        f"LOCATION {_string(url_of(warehouse.folder(table)))}" if has_location else "",
        _pairs("TBLPROPERTIES", table.properties),
    ]


def _column(field: StructField) -> str:
    default = field.metadata.get(s.DEFAULT_KEY)
    text = f"{_name(field.name)} {ddl(field.dataType, ' COLLATE UTF8_BINARY')}"
    return text + ("" if default is None else f" DEFAULT {default}") + _comment(field)


def _comment(field: StructField) -> str:
    return f" COMMENT {_string(field.metadata['comment'])}" if "comment" in field.metadata else ""


def _name(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else quoted(name)


def _string(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _wrapped(items: Iterable[str]) -> str:
    return "(\n  " + ",\n  ".join(items) + ")"


def _names(clause: str, names: tuple[str, ...]) -> str:
    return f"{clause} ({', '.join(map(_name, names))})" if names else ""


def _pairs(clause: str, pairs: s.Properties) -> str:
    items = [f"{_string(key)} = {_string(value)}" for key, value in redacted(pairs).items()]
    return f"{clause} {_wrapped(items)}" if items else ""
