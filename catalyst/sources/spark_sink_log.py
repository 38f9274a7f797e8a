"""The log that Apache Spark's streams leave in their output. Files that it lacks are not data."""

import json
import os
import re
from urllib.parse import unquote

from ...storage.filesystems import InputFile, filesystem
from ..errors import SparkRuntimeException

SPARK_LOG = "_spark_metadata"
_ENTRY = re.compile(r"[0-9]+(\.compact)?")


def committed_names(folder: str) -> set[str]:
    """The names of a folder's committed files. Each has a UUID, so the folder can have moved."""
    log = os.path.join(folder, SPARK_LOG)
    found = filesystem(log).children(log, lambda name: bool(_ENTRY.fullmatch(name)))
    entries = {int(os.path.basename(file.path).partition(".")[0]): file for file in found}
    first = max((n for n, file in entries.items() if file.path.endswith(".compact")), default=0)
    names: set[str] = set()
    for number in range(first, max(entries, default=-1) + 1):
        if number not in entries:
            raise _unreadable(log, f"it lacks batch {number}")
        names.update(_names_in(entries[number]))
    return names


def _names_in(entry: InputFile) -> list[str]:
    with filesystem(entry.path).open(entry) as file:
        version, *lines = file.read().splitlines() or [b""]
    if version != b"v1":
        raise _unreadable(entry.path, "its version is not v1")
    try:
        return [unquote(os.path.basename(json.loads(line)["path"])) for line in lines]
    except (ValueError, KeyError, TypeError) as error:
        raise _unreadable(entry.path, repr(error)) from None


def _unreadable(path: str, why: str) -> Exception:
    message = f"Cannot read {path}, which says which files a stream of Spark committed: {why}."
    return SparkRuntimeException("FAILED_READ_FILE.NO_HINT", message)
