"""Writing files: the driver checks, plans and publishes, and tasks write."""

import uuid
from collections.abc import Sequence

from ...api.engine.steps import OPERATOR
from ...api.files.paths import resolve_path
from ...configs import sql_table as sql
from ...storage.commit import StagedOutput, output_exists
from .. import plans
from .. import types as t
from ..context import Context
from ..depth import deep_recursion
from ..errors import analysis_error, suggestion, unsupported
from ..expressions import Attribute, Expr, alias
from ..functions.coercion import coerce
from ..plans import Plan
from .file_choice import in_zone
from .file_format import FileFormat
from .file_parts import PartWriter
from .options import choice, own_options, whole_number
from .providers import WriteRequest, missing_path
from .schemas import check_names, check_not_empty, find_field

# With none of these, more tasks cost no exchange.
_REGROUPING = (plans.Aggregate, plans.Join, plans.Window, plans.Sort, plans.Limit)


@deep_recursion()
def write_files(format_class: type[FileFormat], request: WriteRequest) -> None:
    """Save a plan's rows in a folder, as the request's mode says."""
    if request.path is None:
        raise missing_path()
    path, mode = resolve_path(request.path), request.mode
    write = FileWrite(format_class, request)
    default = request.context.settings[sql.PARTITION_OVERWRITE_MODE]
    overwrites = choice(request.options, "partitionOverwriteMode", ("static", "dynamic"), default)
    if overwrites == "dynamic" and mode == "overwrite" and request.partition_by:
        mode = "dynamic"
    if mode in ("error", "ignore") and output_exists(path):
        if mode == "ignore":
            return
        message = f"{path} already exists. To replace it, use the mode overwrite."
        raise analysis_error("PATH_ALREADY_EXISTS", message)
    output = StagedOutput(path, "error" if mode == "ignore" else mode)
    with output:
        output.commit(write.stage(output.staging))
    request.engine.refresh(path)


class FileWrite:
    """A write that has been checked. It leaves the request's path and mode to its caller."""

    def __init__(self, format_class: type[FileFormat], request: WriteRequest) -> None:
        self._request = request
        context, plan, options = request.context, request.plan, request.options
        default = context.settings[sql.MAX_RECORDS_PER_FILE]
        self._max_rows = whole_number(options, "maxRecordsPerFile", default)
        if not format_class.allows_repeated_names:
            check_names(context, plan.schema)
        keys = _partition_columns(context, plan, request.partition_by)
        stored = [column for column in plan.output if column not in keys]
        columns = t.StructType([t.StructField(column.name, column.type) for column in stored])
        check_not_empty(format_class.name, columns)
        self._encoding = format_class(context, own_options(options)).encoding(stored)
        self._keys = [_as_key(in_zone(context, options), key) for key in keys]

    def stage(self, staging: str) -> dict[str, str]:
        """Run the job. Gives each file's path in the table, and its name in the staging folder."""
        engine, context, plan = self._request[:3]
        suffix, values, write = self._encoding
        rows, positions = _computing(plan, [*values, *self._keys])
        writer = PartWriter(
            staging,
            str(uuid.uuid4()),
            suffix,
            write,
            positions[: len(values)],
            list(zip(self._request.partition_by, positions[len(values) :], strict=True)),
            self._max_rows,
        )
        # A file is encoded on one core, so each core gets a task where that is free.
        is_narrow = not any(isinstance(node, _REGROUPING) for node in rows.walk())
        stages, batches = engine.last_stage(rows, context, one_core_tasks=is_narrow)
        return dict(stages.run(batches._then(OPERATOR, writer.write)))


def _computing(plan: Plan, values: Sequence[Expr]) -> tuple[Plan, list[int]]:
    """A plan that has some values, and their positions. A plain copy then needs no statement."""
    places: dict[Expr, int] = {column: n for n, column in enumerate(plan.output)}
    if all(value in places for value in values):
        return plan, [places[value] for value in values]
    return plans.Project(tuple(map(alias, values)), plan), list(range(len(values)))


def _as_key(context: Context, key: Attribute) -> Expr:
    """A value that Python prints as Spark names the folder."""
    return key if isinstance(key.type, t.IntegralType) else coerce(context, key, t.STRING)


def _partition_columns(context: Context, plan: Plan, names: Sequence[str]) -> list[Attribute]:
    check_names(context, t.StructType([t.StructField(name, t.NULL) for name in names]))
    schema, keys = plan.schema, []
    for name in names:
        found = find_field(context, schema.fields, name)
        if not found:
            raise analysis_error(
                "_LEGACY_ERROR_TEMP_1155",
                f"Partition column `{name}` not found.{suggestion(name, schema.names)}",
            )
        keys.append(plan.output[found[0]])
        if not isinstance(keys[-1].type, t.AtomicType) or keys[-1].type == t.VariantType():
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
