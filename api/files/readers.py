"""The readers of splits: lines, whole files and records. Each gives batches of rows."""

from collections.abc import Iterator
from typing import Any

from ...errors import BadInputError
from ...storage.record_files import read_record_file
from .compression import open_decompressed
from .lines import line_blocks
from .opening import open_file
from .paths import url_of
from .splits import Split

_BATCH_BYTES = 128 << 10


def read_lines(as_text: bool, split: Split) -> Iterator[list[Any]]:
    """A split's lines, without their ends."""
    path = split.file.path
    for block in line_blocks(*split, block_bytes=_BATCH_BYTES):
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        lines: list[Any] = _decoded(block, path).split("\n") if as_text else block.split(b"\n")
        if not lines[-1]:
            lines.pop()
        yield lines


def _decoded(data: bytes, path: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        near = data[max(error.start - 30, 0) : error.end + 30]
        raise BadInputError(
            f"{path} is not UTF-8 near {near!r}. Read bytes with use_unicode=False (or with "
            "binaryFiles() for UTF-16), and decode them yourself: line.decode('cp1252')."
        ) from None


def read_whole_text(as_text: bool, split: Split) -> Iterator[list[Any]]:
    """The file's URL and its contents."""
    with open_decompressed(split.file) as file:
        path, data = split.file.path, file.read()
    yield [(url_of(path), _decoded(data, path) if as_text else data)]


def read_whole_binary(split: Split) -> Iterator[list[Any]]:
    """The file's URL and its bytes as they are."""
    with open_file(split.file) as file:
        yield [(url_of(split.file.path), file.read())]


def read_fixed_records(length: int, split: Split) -> Iterator[list[Any]]:
    """Runs of `length` bytes."""
    step = max(_BATCH_BYTES // length, 1) * length
    with open_file(split.file) as file:
        file.seek(split.start)
        for start in range(split.start, split.end, step):
            block = file.read(min(step, split.end - start))
            yield [block[offset : offset + length] for offset in range(0, len(block), length)]


def read_pickled(split: Split) -> Iterator[Iterator[Any]]:
    """The records that `saveAsPickleFile` wrote."""
    yield read_record_file(split.file.path, open_file(split.file))
