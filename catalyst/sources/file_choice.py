"""Which files make up a table, by the options that all formats share."""

import dataclasses
import datetime as dt
import os
from collections.abc import Sequence

from ...api.files.paths import InputFile, is_within, resolve_path
from ...configs.sql_table import IGNORE_MISSING_FILES
from .. import types as t
from ..context import Context
from ..errors import IllegalArgumentException, SparkRuntimeException, analysis_error
from ..expressions import Literal
from ..functions.coercion import coerce
from ..functions.constants import constant_value
from .file_facts import modified_us
from .listing import Listing, list_table, named_like
from .options import Options, bad_option, flag
from .partition_folders import Partitioning, discover
from .spark_sink_log import SPARK_LOG, committed_names


def choose_files(
    context: Context, paths: Sequence[str], options: Options, given: t.StructType | None
) -> tuple[list[InputFile], Partitioning]:
    """The files that are now at some paths, and the columns that their folders stand for."""
    context = in_zone(context, options)
    listing = list_table(paths, options.get("pathglobfilter"))
    if logged := [root for root in listing.roots if f"{root}/{SPARK_LOG}" in listing.skipped]:
        listing = _committed_by_spark(context, paths, options, logged)
    files = listing.files
    if (before := _moment_us(context, options, "modifiedBefore")) is not None:
        files = [file for file in files if modified_us(file.modified_ns) < before]
    if (after := _moment_us(context, options, "modifiedAfter")) is not None:
        files = [file for file in files if modified_us(file.modified_ns) > after]
    if flag(options, "recursiveFileLookup"):
        return files, Partitioning([], {})
    fields = {context.key(field.name): field for field in given or ()}
    partitioning = discover(context, files, _bases(listing, options), fields)
    if partitioning.fields:
        return files, partitioning
    on_top = [file for file in files if os.path.dirname(file.path) in listing.roots]
    if files and not on_top:
        raise analysis_error(
            "UNABLE_TO_INFER_SCHEMA",
            f"There are no files at {', '.join(paths)}. "
            "Set the option recursiveFileLookup to read subfolders.",
        )
    return on_top, partitioning


def _committed_by_spark(
    context: Context, paths: Sequence[str], options: Options, folders: Sequence[str]
) -> Listing:
    """Leave out what failed tasks and unfinished batches left in the output of Spark's streams."""
    committed = {folder: committed_names(folder) for folder in folders}
    # Listed after the logs are read, so that a stream that still runs shows whole batches.
    listing = list_table(paths, None)
    left_out: set[InputFile] = set()
    for folder, names in committed.items():
        inside = [file for file in listing.files if is_within(file.path, folder)]
        left_out.update(file for file in inside if os.path.basename(file.path) not in names)
        gone = names - {os.path.basename(file.path) for file in inside}
        if gone and not flag(options, "ignoreMissingFiles", context.settings[IGNORE_MISSING_FILES]):
            raise SparkRuntimeException(
                "FAILED_READ_FILE.FILE_NOT_EXIST",
                f"{folder}/{SPARK_LOG} names the file {min(gone)}, which no longer exists. "
                "Set the option ignoreMissingFiles to read the others.",
            )
    kept = [file for file in listing.files if file not in left_out]
    return listing._replace(files=named_like(kept, options.get("pathglobfilter")))


def in_zone(context: Context, options: Options) -> Context:
    """The context with the zone of the option timeZone."""
    if "timezone" not in options:
        return context
    return dataclasses.replace(context, zone=options["timezone"])


def _moment_us(context: Context, options: Options, name: str) -> int | None:
    if (text := options.get(name.lower())) is None:
        return None
    try:
        dt.datetime.fromisoformat(text)
    except ValueError:
        raise bad_option(name, text, "a time such as 2024-06-01T13:00:00") from None
    return int(constant_value(coerce(context, Literal(text, t.STRING), t.TIMESTAMP), name))


def _bases(listing: Listing, options: Options) -> frozenset[str]:
    if "basepath" not in options:
        return listing.roots
    base = resolve_path(options["basepath"])
    for root in listing.roots:
        if not is_within(root, base):
            message = f"{root} is not inside the basePath {base}."
            raise IllegalArgumentException("INVALID_OPTIONS", message)
    return frozenset([base])
