"""Checksums, digests and ciphers."""

from ..column import Column, ColumnOrName
from .arguments import (
    call,
    with_defaults,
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


def aes_encrypt(
    input: ColumnOrName,
    key: ColumnOrName,
    mode: ColumnOrName | None = None,
    padding: ColumnOrName | None = None,
    iv: ColumnOrName | None = None,
    aad: ColumnOrName | None = None,
) -> Column:
    """Bytes encrypted with AES, in the mode GCM, CBC or ECB."""
    rest = with_defaults((mode, "GCM"), (padding, "DEFAULT"), (iv, ""), (aad, ""))
    return call("aes_encrypt", input, key, *rest)


def aes_decrypt(
    input: ColumnOrName,
    key: ColumnOrName,
    mode: ColumnOrName | None = None,
    padding: ColumnOrName | None = None,
    aad: ColumnOrName | None = None,
) -> Column:
    """The bytes that `aes_encrypt` was given."""
    rest = with_defaults((mode, "GCM"), (padding, "DEFAULT"), (aad, ""))
    return call("aes_decrypt", input, key, *rest)


def try_aes_decrypt(
    input: ColumnOrName,
    key: ColumnOrName,
    mode: ColumnOrName | None = None,
    padding: ColumnOrName | None = None,
    aad: ColumnOrName | None = None,
) -> Column:
    """`aes_decrypt`, with NULL where that fails."""
    rest = with_defaults((mode, "GCM"), (padding, "DEFAULT"), (aad, ""))
    return call("try_aes_decrypt", input, key, *rest)


def hmac(key: ColumnOrName, message: ColumnOrName, algorithm: ColumnOrName | None = None) -> Column:
    """The keyed digest of a message, by default with SHA-256."""
    return call("hmac", key, message, algorithm)
