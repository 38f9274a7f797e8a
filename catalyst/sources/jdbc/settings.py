"""The options of the format `jdbc`. Those that are not Spark's own belong to the connection."""

import re
from collections.abc import Mapping

from ...errors import IllegalArgumentException, unsupported
from ...zones import canonical_zone, machine_zone
from ..options import bad_option
from .database import Database
from .postgres import Postgres
from .sqlite import Sqlite

_DATABASES: dict[str, type[Postgres | Sqlite]] = {"postgresql": Postgres, "sqlite": Sqlite}
_SPARK_OPTIONS = {
    "cascadetruncate",
    "createtablecolumntypes",
    "createtableoptions",
    "customschema",
    "dbtable",
    "driver",
    "lowerbound",
    "numpartitions",
    "partitioncolumn",
    "predicates",
    "prefertimestampntz",
    "preparequery",
    "pushdownpredicate",
    "query",
    "querytimeout",
    "sessioninitstatement",
    "tablecomment",
    "truncate",
    "upperbound",
    "url",
}
# Rows are streamed and a write is one transaction, so these change nothing.
_IDLE_OPTIONS = {
    "batchsize",
    "fetchsize",
    "header",
    "inferschema",
    "isolationlevel",
    "pushdownaggregate",
    "pushdownlimit",
    "pushdownoffset",
    "pushdowntablesample",
}


def database_of(options: Mapping[str, str]) -> Database:
    """The database that the options name."""
    url = options.get("url", "")
    if not (scheme := re.match(r"jdbc:([\w-]+):", url)):
        raise invalid("The option url must start with jdbc:postgresql: or jdbc:sqlite:.")
    if scheme[1] not in _DATABASES:
        raise unsupported(f"{scheme[1]} databases: only jdbc:postgresql: and jdbc:sqlite: URLs")
    kind = _DATABASES[scheme[1]]
    if options.get("driver", kind.driver) != kind.driver:
        raise unsupported(f"the driver {options['driver']}: for this URL, it is {kind.driver}")
    for name in ("fetchsize", "batchsize"):
        count(options, name)
    ours = _SPARK_OPTIONS | _IDLE_OPTIONS
    properties = {name: value for name, value in options.items() if name not in ours}
    # The Java drivers use the machine's zone, not the session's.
    return kind(url, properties, count(options, "queryTimeout"), canonical_zone(machine_zone()))


def count(options: Mapping[str, str], name: str) -> int:
    """An option that is a whole number, and 0 when it is not given."""
    value = options.get(name.lower(), "0")
    if not value.strip().isdecimal():
        raise bad_option(name, value, "a whole number that is not negative")
    return int(value)


def invalid(message: str) -> IllegalArgumentException:
    """The error for options that do not go together."""
    return IllegalArgumentException("INVALID_OPTIONS", message)
