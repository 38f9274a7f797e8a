"""What a scan can tell of the file that a row is from. These follow the table's own columns."""

import os
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote

from ...api.files.paths import is_remote
from .. import types as t
from ..expressions import Literal
from .file_format import FileSplit


class Fact(NamedTuple):
    name: str
    type: t.DataType
    of: Callable[[FileSplit], object]

    def literal(self, split: FileSplit) -> Literal:
        """Its value for the rows of a split."""
        return Literal(self.of(split), self.type)


def file_url(path: str, local_prefix: str = "file://") -> str:
    """A path as Spark reports it."""
    return ("" if is_remote(path) else local_prefix) + _escaped(path)


def _escaped(path: str) -> str:
    return "".join(c if c.isalnum() else quote(c, safe="/:@!$&'()*+,;=") for c in path)


INPUT_FILE_NAME = Fact("input_file_name", t.STRING, lambda split: file_url(split.file.path))
BLOCK_START = Fact("file_block_start", t.LONG, lambda split: split.start)
BLOCK_LENGTH = Fact("file_block_length", t.LONG, lambda split: split.end - split.start)
_METADATA = (
    Fact("file_path", t.STRING, lambda split: file_url(split.file.path, "file:")),
    Fact("file_name", t.STRING, lambda split: _escaped(os.path.basename(split.file.path))),
    Fact("file_size", t.LONG, lambda split: split.file.size),
    BLOCK_START,
    BLOCK_LENGTH,
    Fact("file_modification_time", t.TIMESTAMP, lambda split: modified_us(split.file.modified_ns)),
)
# Only Parquet has it. It differs from row to row, so the format's reader supplies it.
ROW_INDEX = Fact("row_index", t.LONG, lambda split: None)
FACTS = (INPUT_FILE_NAME, *_METADATA, ROW_INDEX)


def modified_us(modified_ns: int) -> int:
    """A file's time, which Spark knows to the millisecond."""
    return modified_ns // 1_000_000 * 1000


def metadata_fields(file_format: str) -> tuple[Fact, ...]:
    """The fields of `_metadata`."""
    return (*_METADATA, ROW_INDEX) if file_format == "parquet" else _METADATA
