"""Refuses an ORC stripe with a stretch of zeros, as a crash or a broken copy leaves.

ORC's own library takes three zero bytes for the header of an empty chunk. It then decodes memory
that it has not filled, and gives any rows or never ends.
"""

from collections.abc import Iterator
from typing import Any

from .file_guards import DamagedFileError

_HEADER_BYTES = 3
# Field numbers in ORC's FileTail, Footer and StripeInformation messages.
_FOOTER, _STRIPES, _OFFSET, _LENGTHS = 2, 3, 1, (2, 3, 4)
_VARINT, _SIZED = 0, 2


def check_stripes(opened: Any, reader: Any, numbers: list[int]) -> None:
    """Follow the headers of the compressed chunks of some stripes."""
    if reader.compression == "UNCOMPRESSED":
        return
    footer = dict(_fields(reader.reader.serialized_file_tail()))[_FOOTER]
    stripes = [value for field, value in _fields(footer) if field == _STRIPES]
    for number in numbers:
        stripe = dict(_fields(stripes[number]))
        at = stripe.get(_OFFSET, 0)
        end = at + sum(stripe.get(field, 0) for field in _LENGTHS)
        while at + _HEADER_BYTES <= end:
            header = int.from_bytes(opened.read_at(_HEADER_BYTES, at), "little")
            if not header:
                raise DamagedFileError(f"it is damaged: byte {at} starts a chunk of no length.")
            at += _HEADER_BYTES + (header >> 1)


def _fields(message: bytes) -> Iterator[tuple[int, Any]]:
    """The numbers and values of a protocol buffer's fields. Arrow shows stripes in no other way."""
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        if tag & 7 not in (_VARINT, _SIZED):  # None of the wanted fields comes after such a one.
            return
        value, at = _varint(message, at)
        yield tag >> 3, message[at : at + value] if tag & 7 == _SIZED else value
        at += value if tag & 7 == _SIZED else 0


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1
