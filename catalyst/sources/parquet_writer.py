"""Writing Parquet: the driver checks, plans and publishes, and tasks write the files."""

import os
import uuid
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ...api.engine.steps import OPERATOR
from ...api.files.paths import local_path
from ...configs.sql_table import PARQUET_CODEC
from .. import plans
from .. import types as t
from ..context import Context
from ..depth import deep_recursion
from ..errors import IllegalArgumentException, analysis_error, suggestion, unsupported
from ..expressions import Attribute, Call, SortKey, alias, new_column
from ..functions.coercion import coerce
from ..optimizer.row_order import in_order
from ..plans import Plan
from .listing import bad_option, check_options
from .parquet_columns import find_field
from .parquet_footers import check_names
from .parquet_parts import PartWriter
from .table_output import TableOutput

if TYPE_CHECKING:
    from ..execution.engine import Engine

_OPTIONS = {"compression", "parquet.compression", "maxrecordsperfile", "partitionoverwritemode"}
# Spark takes these from code that was written for other formats, and Parquet has no use for them.
_IDLE_OPTIONS = {"header", "sep", "delimiter", "encoding", "mergeschema", "overwriteschema"}
_FIXED_OPTIONS = {"datetimerebasemode": "corrected", "int96rebasemode": "corrected"}
# Each of Spark's codecs: pyarrow's name for it, and its part of a file's name.
_CODECS = {
    "none": ("none", ""),
    "uncompressed": ("none", ""),
    "snappy": ("snappy", ".snappy"),
    "gzip": ("gzip", ".gz"),
    "brotli": ("brotli", ".br"),
    "lz4": ("lz4", ".lz4raw"),
    "lz4_raw": ("lz4", ".lz4raw"),
    "zstd": ("zstd", ".zstd"),
}


@deep_recursion()
def write_parquet(
    engine: "Engine",
    plan: Plan,
    context: Context,
    path: str,
    mode: str,
    partition_by: Sequence[str],
    options: Mapping[str, str],
) -> None:
    """Save a plan's rows. `mode` is error, ignore, append or overwrite."""
    options = {name.lower(): value for name, value in options.items()}
    check_options(options, _OPTIONS | _IDLE_OPTIONS, _FIXED_OPTIONS)
    codec, max_rows, path = _codec(context, options), _max_rows(options), local_path(path)
    check_names(context, plan.schema)
    keys = _partition_columns(context, plan, partition_by)
    key_ids = {key.id for key in keys}
    stored = [n for n, column in enumerate(plan.output) if column.id not in key_ids]
    fields = plan.schema.fields
    schema = t.StructType([fields[position] for position in stored])
    _check_not_empty(schema)
    if _is_dynamic(options) and mode == "overwrite" and keys:
        mode = "dynamic"
    if mode in ("error", "ignore") and os.path.lexists(path):
        if mode == "ignore":
            return
        message = f"{path} already exists. To replace it, use the mode overwrite."
        raise analysis_error("PATH_ALREADY_EXISTS", message)

    rows = in_order(plan) or plan
    if keys:
        rows = _by_folder(context, rows, [plan.output[position] for position in stored], keys)
    output = TableOutput(path, "error" if mode == "ignore" else mode)
    with output:
        exchanges = engine.exchanges(context)
        batches = exchanges.stages.batches(engine.planned(rows, context, exchanges))
        job = str(uuid.uuid4())
        writer = PartWriter(output.staging, job, schema, list(partition_by), *codec, max_rows)
        output.commit(dict(exchanges.stages.run(batches._then(OPERATOR, writer.write))))


def _by_folder(
    context: Context, plan: Plan, stored: Sequence[Attribute], keys: Sequence[Attribute]
) -> Plan:
    """Each folder's rows together and still in order, so that a task needs one open file."""
    parts = " || '/' || ".join(f"coalesce(url_encode({{{n}}}), '')" for n in range(len(keys)))
    texts = tuple([coerce(context, key, t.STRING) for key in keys])
    folder = alias(Call("folder", texts, t.STRING, False, parts))
    ordinal = new_column("ordinal", t.LONG, False)
    placed = plans.Project((*stored, folder, ordinal), plans.Numbered(ordinal, plan))
    ordered = plans.Sort((SortKey(folder.attribute), SortKey(ordinal)), placed, total=False)
    return plans.Project((*stored, folder.attribute), ordered)


def _partition_columns(context: Context, plan: Plan, names: Sequence[str]) -> list[Attribute]:
    check_names(context, t.StructType([t.StructField(name, t.NULL) for name in names]))
    schema, keys = plan.schema, []
    for name in names:
        found = find_field(context, schema.fields, name)
        if not found:
            raise analysis_error(
                "PARTITION_COLUMN_NOT_FOUND_IN_SCHEMA",
                f"Partition column `{name}` not found.{suggestion(name, schema.names)}",
            )
        keys.append(plan.output[found[0]])
        if not isinstance(keys[-1].type, t.AtomicType):
            raise analysis_error(
                "INVALID_PARTITION_COLUMN_DATA_TYPE",
                f"`{name}` is {keys[-1].type.simpleString()}, which cannot name a folder.",
            )
        if name[:1] in ("", "."):
            raise unsupported(f"the partition column `{name}`, whose folders could not be read")
    if keys and len(keys) == len(schema):
        message = "Some column must be left for the files to hold."
        raise analysis_error("ALL_PARTITION_COLUMNS_NOT_ALLOWED", message)
    return keys


def _check_not_empty(kind: t.DataType) -> None:
    if isinstance(kind, t.StructType) and not kind.fields:
        raise analysis_error(
            "EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE",
            "Parquet cannot hold a table without columns, or a struct without fields.",
        )
    for inner in t.inner_types(kind):
        _check_not_empty(inner)


def _codec(context: Context, options: Mapping[str, str]) -> tuple[str, str]:
    name = (
        options.get("compression")
        or options.get("parquet.compression")
        or context.settings[PARQUET_CODEC]
    )
    if name.lower() not in _CODECS:
        raise IllegalArgumentException(
            "CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION",
            f"The codec {name} is not one of {', '.join(_CODECS)}.",
        )
    return _CODECS[name.lower()]


def _max_rows(options: Mapping[str, str]) -> int:
    value = options.get("maxrecordsperfile", "0")
    try:
        return int(value)
    except ValueError:
        raise bad_option("maxRecordsPerFile", value, "a whole number") from None


def _is_dynamic(options: Mapping[str, str]) -> bool:
    value = options.get("partitionoverwritemode", "static")
    if value.lower() not in ("static", "dynamic"):
        raise bad_option("partitionOverwriteMode", value, "static or dynamic")
    return value.lower() == "dynamic"
