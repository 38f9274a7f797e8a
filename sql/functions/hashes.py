"""Checksums, digests and ciphers."""

from ..column import Column, ColumnOrName
from .arguments import (
    call,
)
from .basics import lit


def crc32(col: ColumnOrName) -> Column:
    """The CRC-32 of bytes."""
    return call("crc32", col)


def hash(*cols: ColumnOrName) -> Column:
    """Spark's 32-bit Murmur3 hash of some values."""
    return call("hash", *cols)


def xxhash64(*cols: ColumnOrName) -> Column:
    """Spark's 64-bit xxHash of some values."""
    return call("xxhash64", *cols)


def md5(col: ColumnOrName) -> Column:
    """The MD5 digest, in hexadecimal."""
    return call("md5", col)


def sha(col: ColumnOrName) -> Column:
    """The SHA-1 digest, in hexadecimal."""
    return call("sha", col)


def sha1(col: ColumnOrName) -> Column:
    """The SHA-1 digest, in hexadecimal."""
    return call("sha1", col)


def sha2(col: ColumnOrName, numBits: int) -> Column:
    """A SHA-2 digest, in hexadecimal."""
    return call("sha2", col, lit(numBits))
