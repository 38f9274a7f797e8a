"""AES. A ciphertext is the initialization vector, if the mode has one, and then the data."""

import os

from ..errors import SparkRuntimeException
from ..expressions import Expr, Literal
from ..types import BINARY, STRING
from .coercion import expect
from .registry import Invocation, function
from .text_calls import by_row, text_of, with_defaults

_BLOCK_BITS = 128
_PADDINGS = {"ECB": "PKCS", "CBC": "PKCS", "GCM": "NONE"}
_VECTOR_BYTES = {"ECB": 0, "CBC": 16, "GCM": 12}
_GCM, _DEFAULT, _NOTHING = Literal("GCM", STRING), Literal("DEFAULT", STRING), Literal(b"", BINARY)


def _checked_mode(key: bytes, mode: str, padding: str, extra: bytes) -> str:
    if len(key) not in (16, 24, 32):
        message = f"An AES key has 16, 24 or 32 bytes, not {len(key)}."
        raise SparkRuntimeException("INVALID_PARAMETER_VALUE.AES_KEY_LENGTH", message)
    mode = mode.upper()
    if mode not in _PADDINGS or padding.upper() not in ("DEFAULT", _PADDINGS[mode]):
        message = (
            f"AES has ECB and CBC with PKCS, and GCM with NONE, but not {mode} with {padding}."
        )
        raise SparkRuntimeException("UNSUPPORTED_FEATURE.AES_MODE", message)
    if extra and mode != "GCM":
        message = f"{mode} takes no additional authenticated data."
        raise SparkRuntimeException("UNSUPPORTED_FEATURE.AES_MODE_AAD", message)
    return mode


def _encrypted(
    data: bytes, key: bytes, mode: str, padding: str, vector: bytes, extra: bytes
) -> bytes:
    from cryptography.hazmat.primitives.ciphers import Cipher, aead, algorithms, modes
    from cryptography.hazmat.primitives.padding import PKCS7

    mode = _checked_mode(key, mode, padding, extra)
    size = _VECTOR_BYTES[mode]
    if vector and not size:
        message = "ECB takes no initialization vector."
        raise SparkRuntimeException("UNSUPPORTED_FEATURE.AES_MODE_IV", message)
    if vector and len(vector) != size:
        message = f"The initialization vector of {mode} has {size} bytes, not {len(vector)}."
        raise SparkRuntimeException("INVALID_PARAMETER_VALUE.AES_IV_LENGTH", message)
    vector = vector or os.urandom(size)
    if mode == "GCM":
        return vector + aead.AESGCM(key).encrypt(vector, data, extra)
    padder = PKCS7(_BLOCK_BITS).padder()
    cipher = Cipher(algorithms.AES(key), modes.CBC(vector) if size else modes.ECB()).encryptor()
    return vector + cipher.update(padder.update(data) + padder.finalize()) + cipher.finalize()


def _decrypted(data: bytes, key: bytes, mode: str, padding: str, extra: bytes) -> bytes:
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers import Cipher, aead, algorithms, modes
    from cryptography.hazmat.primitives.padding import PKCS7

    mode = _checked_mode(key, mode, padding, extra)
    size = _VECTOR_BYTES[mode]
    vector, data = data[:size], data[size:]
    try:
        if mode == "GCM":
            return aead.AESGCM(key).decrypt(vector, data, extra)
        cipher = Cipher(algorithms.AES(key), modes.CBC(vector) if size else modes.ECB()).decryptor()
        padded, unpadder = cipher.update(data) + cipher.finalize(), PKCS7(_BLOCK_BITS).unpadder()
        return padded and unpadder.update(padded) + unpadder.finalize()
    except (InvalidTag, ValueError):
        message = f"A value was not encrypted with this key in the mode {mode}, or it has changed."
        raise SparkRuntimeException("INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR", message) from None


def _decrypted_or_null(
    data: bytes, key: bytes, mode: str, padding: str, extra: bytes
) -> bytes | None:
    try:
        return _decrypted(data, key, mode, padding, extra)
    except SparkRuntimeException:
        return None


def _arguments(at: Invocation, *given: Expr) -> list[Expr]:
    return [text_of(at, e) if n in (2, 3) else expect(at, e, BINARY) for n, e in enumerate(given)]


@function("aes_encrypt", text=with_defaults(None, None, "GCM", "DEFAULT", "", ""))
def aes_encrypt(
    at: Invocation,
    data: Expr,
    key: Expr,
    mode: Expr = _GCM,
    padding: Expr = _DEFAULT,
    vector: Expr = _NOTHING,
    extra: Expr = _NOTHING,
) -> Expr:
    args = _arguments(at, data, key, mode, padding, vector, extra)
    return by_row(at, _encrypted, args, BINARY, nullable=True)


@function("aes_decrypt", "try_aes_decrypt", text=with_defaults(None, None, "GCM", "DEFAULT", ""))
def aes_decrypt(
    at: Invocation,
    data: Expr,
    key: Expr,
    mode: Expr = _GCM,
    padding: Expr = _DEFAULT,
    extra: Expr = _NOTHING,
) -> Expr:
    decrypt = _decrypted if at.name == "aes_decrypt" else _decrypted_or_null
    return by_row(
        at, decrypt, _arguments(at, data, key, mode, padding, extra), BINARY, nullable=True
    )
