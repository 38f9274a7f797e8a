"""Compressed text files. The suffix of a name says how a file is compressed."""

import contextlib
import io
import os
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from ...errors import BadInputError, PySparkValueError

_CODEC_PACKAGE = "org.apache.hadoop.io.compress."
_SUFFIX_OF_CODEC = {
    "GzipCodec": ".gz",
    "BZip2Codec": ".bz2",
    "DefaultCodec": ".deflate",
    "DeflateCodec": ".deflate",
}
_UNSUPPORTED_SUFFIXES = (".lz4", ".snappy", ".zst", ".lzo", ".xz", ".zip")
_PIECE_BYTES = 1 << 20


def codec_suffix(codec_class: str | None) -> str:
    """The suffix for one of Hadoop's codec classes."""
    if not codec_class:
        return ""
    suffixes = {_CODEC_PACKAGE + name: suffix for name, suffix in _SUFFIX_OF_CODEC.items()}
    if codec_class not in suffixes:
        raise PySparkValueError(
            f"{codec_class} is not supported. Use one of {', '.join(suffixes)}."
        )
    return suffixes[codec_class]


def is_compressed(path: str) -> bool:
    """Whether a file has to be read from its start."""
    suffix = os.path.splitext(path)[1].lower()
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise BadInputError(
            f"{path}: {suffix} files cannot be read as text; .gz, .bz2 and .deflate can."
        )
    return suffix in _SUFFIX_OF_CODEC.values()


def decompressed(path: str, file: BinaryIO) -> Iterator[bytes]:
    """The contents of a compressed file, in pieces."""
    try:
        suffix = os.path.splitext(path)[1].lower()
        if suffix == ".deflate":
            yield from _inflated(file)
        else:
            with _open(suffix, file, "rb") as stream:
                yield from iter(lambda: stream.read(_PIECE_BYTES), b"")
    except (OSError, EOFError, zlib.error) as error:
        raise BadInputError(f"{path} cannot be decompressed: {error}.") from None


@contextlib.contextmanager
def compressing(suffix: str, file: BinaryIO) -> Iterator[Any]:
    """Something to write to, which compresses into `file` as `suffix` says."""
    if suffix == ".deflate":
        compressor = zlib.compressobj()
        yield _Sink(lambda data: file.write(compressor.compress(data)))
        file.write(compressor.flush())
    else:
        with _open(suffix, file, "wb") if suffix else contextlib.nullcontext(file) as stream:
            yield stream


class _Sink:
    def __init__(self, write: Any) -> None:
        self.write = write


def _open(suffix: str, file: BinaryIO, mode: Any) -> io.BufferedIOBase:
    import bz2
    import gzip

    if suffix == ".gz":
        return gzip.GzipFile("", mode, compresslevel=6, fileobj=file, mtime=0)
    return bz2.BZ2File(file, mode)


def _inflated(file: BinaryIO) -> Iterator[bytes]:
    inflater = zlib.decompressobj()
    while not inflater.eof:
        data = inflater.unconsumed_tail or file.read(_PIECE_BYTES)
        piece = inflater.decompress(data, _PIECE_BYTES)
        if not data and not piece and not inflater.eof:
            raise EOFError("it is cut short")
        yield piece
    if inflater.unused_data or file.read(1):
        raise EOFError("other data follows its end")
