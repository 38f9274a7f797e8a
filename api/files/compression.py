"""Compressed text files, as Hadoop writes them. The suffix of a name says which codec it has."""

import contextlib
import io
import os
import struct
import zlib
from collections.abc import Callable, Generator, Iterator
from typing import Any, BinaryIO, cast

import lz4.block

from ...errors import BadInputError, IllegalArgumentException
from .opening import open_file
from .paths import InputFile

_HADOOP_PACKAGE = "org.apache.hadoop.io.compress."
_SUFFIXES = {
    "none": "",
    "uncompressed": "",
    "bzip2": ".bz2",
    "deflate": ".deflate",
    "gzip": ".gz",
    "lz4": ".lz4",
    "snappy": ".snappy",
    "zstd": ".zst",
}
_HADOOP_NAMES = {"default": "deflate", "zstandard": "zstd"}
_UNSUPPORTED_SUFFIXES = (".lzo", ".xz", ".zip")
_PIECE_BYTES = 1 << 20
# Hadoop's readers of lz4 and snappy have buffers of 256 KiB.
_BLOCK_BYTES = 128 << 10
_MAX_BLOCK_BYTES = 256 << 20
_LENGTH = struct.Struct(">I")


def class_suffix(codec: str | None) -> str:
    """The suffix for a codec of an RDD, which Spark takes only by the name of its class."""
    if codec and not codec.lower().startswith(_HADOOP_PACKAGE):
        raise IllegalArgumentException(
            "CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION",
            f"The codec {codec} is not a class such as {_HADOOP_PACKAGE}GzipCodec.",
        )
    return codec_suffix(codec)


def codec_suffix(codec: str | None) -> str:
    """The suffix for one of Spark's short names, such as `gzip`, or for a class of Hadoop's."""
    name = (codec or "none").lower()
    if name.startswith(_HADOOP_PACKAGE):
        name = name.removeprefix(_HADOOP_PACKAGE).removesuffix("codec")
        name = _HADOOP_NAMES.get(name, name)
    if name not in _SUFFIXES:
        raise IllegalArgumentException(
            "CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION",
            f"The codec {codec} is not supported. Use one of {', '.join(_SUFFIXES)}.",
        )
    return _SUFFIXES[name]


def is_compressed(file: InputFile) -> bool:
    """Whether a file has to be read from its start."""
    return bool(_suffix(file))


def _suffix(file: InputFile) -> str:
    suffix = os.path.splitext(file.path)[1].lower()
    suffix = {".gzip": ".gz", ".zstd": ".zst"}.get(suffix, suffix)
    if suffix in _UNSUPPORTED_SUFFIXES:
        known = ", ".join(filter(None, _SUFFIXES.values()))
        raise BadInputError(f"{file.path}: {suffix} files cannot be read as text; {known} can.")
    return suffix if suffix in _SUFFIXES.values() else ""


def open_decompressed(file: InputFile) -> BinaryIO:
    """A file's contents. Those of a compressed file are not seekable."""
    if not is_compressed(file):
        return open_file(file)
    return io.BufferedReader(_Joined(_pieces(file)))


def _pieces(file: InputFile) -> Generator[bytes, None, None]:
    suffix = _suffix(file)
    with open_file(file) as raw:
        try:
            if suffix == ".deflate":
                yield from _inflated(raw)
            elif suffix in (".lz4", ".snappy"):
                yield from _hadoop_blocks(raw, _lz4_block if suffix == ".lz4" else _snappy_block)
            else:
                with _stream(suffix, raw) as stream:
                    yield from iter(lambda: stream.read(_PIECE_BYTES), b"")
        except (OSError, EOFError, zlib.error, lz4.block.LZ4BlockError, struct.error) as error:
            raise BadInputError(f"{file.path} cannot be decompressed: {error}.") from None


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Generator[bytes, None, None]) -> None:
        self._pieces = pieces
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        self._rest = self._rest or memoryview(next(filter(None, self._pieces), b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count

    def close(self) -> None:
        self._pieces.close()
        super().close()


def _stream(suffix: str, raw: BinaryIO) -> Any:
    import bz2
    import gzip

    if suffix == ".zst":
        import pyarrow as pa

        return pa.CompressedInputStream(raw, "zstd")
    return gzip.GzipFile("", "rb", fileobj=raw) if suffix == ".gz" else bz2.BZ2File(raw)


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


def _hadoop_blocks(file: BinaryIO, decompress: Callable[[bytes, int], bytes]) -> Iterator[bytes]:
    """Each block is its length, and then compressed chunks, each after its own length."""

    def length(data: bytes) -> int:
        count: int = _LENGTH.unpack(data)[0]
        if count > _MAX_BLOCK_BYTES:
            raise EOFError("it is not in Hadoop's block format")
        return count

    while header := file.read(_LENGTH.size):
        left = length(header)
        while left > 0:
            size = length(file.read(_LENGTH.size))
            if len(chunk := file.read(size)) != size or not size:
                raise EOFError("it is cut short, or is not in Hadoop's block format")
            piece = decompress(chunk, left)
            left -= len(piece)
            yield piece


def _lz4_block(chunk: bytes, at_most: int) -> bytes:
    return cast(bytes, lz4.block.decompress(chunk, uncompressed_size=at_most))


def _snappy_block(chunk: bytes, at_most: int) -> bytes:
    import pyarrow as pa

    size = 0
    for place, byte in enumerate(chunk[:5]):  # A chunk starts with its length, 7 bits to a byte.
        size |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            break
    return cast(bytes, pa.decompress(chunk, min(size, at_most), "snappy", asbytes=True))


@contextlib.contextmanager
def compressing(file: BinaryIO, codec: str | None) -> Iterator[BinaryIO]:
    """Something to write to, which compresses into `file`. It leaves `file` open."""
    if not (suffix := codec_suffix(codec)):
        yield file
        return
    import bz2

    compressor: Any = _Blocks(suffix)
    if suffix == ".bz2":
        compressor = bz2.BZ2Compressor()
    elif suffix in (".gz", ".deflate"):
        compressor = zlib.compressobj(wbits=zlib.MAX_WBITS + 16 * (suffix == ".gz"))
    with io.BufferedWriter(_Compressing(file, compressor), _PIECE_BYTES) as stream:
        yield stream
    file.write(compressor.flush())


class _Blocks:
    """Compresses each block on its own. For zstd that is a frame, and frames can be joined."""

    def __init__(self, suffix: str) -> None:
        self._suffix = suffix

    def compress(self, data: memoryview) -> bytes:
        step = _PIECE_BYTES if self._suffix == ".zst" else _BLOCK_BYTES
        return b"".join([self._block(data[at : at + step]) for at in range(0, len(data), step)])

    def flush(self) -> bytes:
        return b""

    def _block(self, data: memoryview) -> bytes:
        packed: bytes
        if self._suffix == ".lz4":
            packed = lz4.block.compress(data, store_size=False)
        else:
            import pyarrow as pa

            packed = pa.compress(data, "zstd" if self._suffix == ".zst" else "snappy", asbytes=True)
        if self._suffix == ".zst":
            return packed
        return _LENGTH.pack(len(data)) + _LENGTH.pack(len(packed)) + packed


class _Compressing(io.RawIOBase):
    def __init__(self, file: BinaryIO, compressor: Any) -> None:
        self._file, self._compressor = file, compressor

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        self._file.write(self._compressor.compress(data))
        return len(data)
