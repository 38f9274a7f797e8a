"""The one interface of sources and sinks, and the table that finds each by its format's name."""

import importlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ..context import Context
from ..errors import IllegalArgumentException, analysis_error, suggestion, unsupported
from ..plans import Plan
from ..types import StructType

if TYPE_CHECKING:
    from ..execution.engine import Engine

# Each format's module has a `provider`. It is imported when the format is first used.
FILE_FORMATS = {
    "avro": "avro",
    "binaryfile": "binary_files",
    "csv": "csv.format",
    "json": "json.format",
    "libsvm": "libsvm",
    "orc": "orc",
    "parquet": "parquet",
    "text": "text",
}
_MODULES = {**FILE_FORMATS, "jdbc": "jdbc.provider", "kafka": "kafka.provider", "noop": "noop"}


class ReadRequest(NamedTuple):
    """The names of the options are in lower case, here and in a `WriteRequest`."""

    engine: "Engine"
    context: Context
    paths: Sequence[str]
    schema: StructType | None
    options: Mapping[str, str]


class WriteRequest(NamedTuple):
    engine: "Engine"
    context: Context
    plan: Plan
    path: str | None
    # error, ignore, append or overwrite
    mode: str
    partition_by: Sequence[str]
    options: Mapping[str, str]


class Provider(Protocol):
    """What `format(...)` names."""

    def read(self, request: ReadRequest) -> Plan:
        """The plan of the rows that are there now."""

    def write(self, request: WriteRequest) -> None:
        """Save a plan's rows."""


def find_provider(name: str, registered: Mapping[str, Provider]) -> Provider:
    """The provider of a format: one that the user has registered, or one of ours."""
    key = name.lower()
    if key in registered:
        return registered[key]
    key = key.removeprefix("com.databricks.spark.").removeprefix("org.apache.spark.sql.")
    if key == "xml":
        raise unsupported("the format XML")
    if key not in _MODULES:
        near = suggestion(name, [*_MODULES, *registered])
        raise analysis_error("DATA_SOURCE_NOT_FOUND", f"minispark has no format `{name}`.{near}")
    provider: Provider = importlib.import_module(f"{__package__}.{_MODULES[key]}").provider
    return provider


def missing_path() -> Exception:
    """The error for a format that needs a path, and has none."""
    return IllegalArgumentException(
        "INVALID_PATH", "Give a path, as an argument or as the option `path`."
    )
