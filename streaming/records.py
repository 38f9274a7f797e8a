"""The small files of a checkpoint: versioned, checksummed, and whole and durable once written.

A record has two lines: `minispark <format version> <CRC-32 of the second line>`, and JSON.
"""

import json
import os
import zlib
from typing import Any

from ..errors import ConditionError
from ..storage.filesystems import filesystem
from ..storage.whole_files import write_whole

FORMAT_VERSION = 1
_MAKER = b"minispark"


class CheckpointError(ConditionError):
    """A checkpoint cannot be used by this query."""


def damaged(path: str, why: str) -> CheckpointError:
    """The error for a file of a checkpoint that cannot be trusted."""
    return CheckpointError(
        "STREAMING_CHECKPOINT_DAMAGED",
        f"{path} {why}. Restore the checkpoint from a copy, or start from a new folder.",
    )


def write_record(path: str, value: Any) -> None:
    """Write or replace a record, in a folder that exists."""
    body = json.dumps(value, separators=(",", ":")).encode() + b"\n"
    write_whole(path, b"%s %d %08x\n%s" % (_MAKER, FORMAT_VERSION, zlib.crc32(body), body))


def read_record(path: str) -> Any:
    """The value of a record, or None if there is no such file."""
    files = filesystem(path)
    if not (found := files.file(path)):
        return None
    with files.open(found) as file:
        header, _, body = file.read().partition(b"\n")
    match header.split():
        case [maker, version, checksum] if maker == _MAKER and version.isdigit():
            if int(version) > FORMAT_VERSION:
                raise CheckpointError(
                    "STREAMING_CHECKPOINT_VERSION",
                    f"{path} has format version {int(version)}: it needs a newer minispark.",
                )
            if checksum == b"%08x" % zlib.crc32(body):
                return json.loads(body)
            raise damaged(path, "fails its checksum")
        case [first] if first.startswith((b'{"id":', b"v1", b"v2")):
            raise CheckpointError(
                "STREAMING_CHECKPOINT_VERSION",
                f"{path} was written by Apache Spark, whose checkpoints minispark cannot "
                "continue. Start from a new folder.",
            )
    raise damaged(path, "is not a record of a checkpoint")


def numbered_records(folder: str) -> list[int]:
    """The numbers that name the records of a log, in order."""
    found = filesystem(folder).children(folder, str.isdecimal)
    return sorted(int(os.path.basename(file.path)) for file in found)
