"""A scan reads files as they were when they were listed, or it fails."""

import re
from collections.abc import Iterable, Sequence

from ...api.files.paths import InputFile
from ...storage.filesystems import check_same, filesystem
from ..errors import SparkRuntimeException, UnreadableInputError

# DuckDB does not always name the file in which it finds damage.
_DAMAGE = re.compile(
    r"Parquet file|in parquet read|TProtocolException|GZIP (block|stream)|Corrupted file|"
    r"don't know what type|invalid TType|Out of buffer|bit width too large|Variable-length int"
)


class FileScanText(str):
    """The DuckDB text of a partition, with the files that it reads."""

    files: Sequence[InputFile] = ()


def check_unchanged(files: Iterable[InputFile]) -> None:
    """Raise if any file is gone or has been written to."""
    for file in files:
        check_same(file, filesystem(file.path).file(file.path))


def damage_in(files: Sequence[InputFile], text: str) -> SparkRuntimeException | None:
    """The error for DuckDB's text, if that blames one of the files."""
    if text.startswith(("Binder Error", "Parser Error")) or (
        text.startswith("IO Error") and "enough bytes" not in text  # A retry may get further.
    ):
        return None
    named = [file for file in files if file.path in text]
    if not named and not (files and _DAMAGE.search(text)):
        return None
    suspects = named or files
    others = f" or one of {len(suspects) - 1} other files" if len(suspects) > 1 else ""
    return UnreadableInputError(
        "FAILED_READ_FILE.NO_HINT",
        f"Cannot read {suspects[0].path}{others}: {text.splitlines()[0][:500]}",
    )
