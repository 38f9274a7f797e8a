"""The standard MurmurHash3 of terms.

SQL's `hash` is not it: that mixes the last bytes its own way.
"""

import numpy as np
import pyarrow as pa

from ..arrays import Array
from ..columns import nulls_of

_SEED = 42


def _bytes_of(terms: pa.Array) -> tuple[Array, Array, Array]:
    """The bytes that Java hashes, where each term's start, and how many they are."""
    if pa.types.is_string(terms.type):
        _, offsets, data = terms.buffers()
        ends = np.frombuffer(offsets, np.int32, len(terms) + 1, 4 * terms.offset)
        return np.frombuffer(data or b"", np.uint8), ends[:-1], np.diff(ends)
    if pa.types.is_null(terms.type) or terms.type.bit_width < 32:
        terms = terms.cast(pa.int32())
    width = terms.type.byte_width
    data = np.frombuffer(terms.buffers()[1], np.uint8, len(terms) * width, terms.offset * width)
    if pa.types.is_floating(terms.type):  # There is one NaN.
        numbers = data.view(f"f{width}")
        data = np.where(np.isnan(numbers), np.nan, numbers).view(np.uint8)
    return data, np.arange(len(terms)) * width, np.full(len(terms), width)


def _rotated(values: Array, bits: int) -> Array:
    return values << bits | values >> 32 - bits


def _scrambled(words: Array) -> Array:
    return _rotated(words * 0xCC9E2D51, 15) * 0x1B873593


def murmur3(terms: pa.Array) -> Array:
    """The signed 32-bit hash of each string, number or boolean. That of a null is the seed."""
    if not len(terms):
        return np.empty(0, np.int32)
    data, firsts, sizes = _bytes_of(terms)
    word_at = np.ndarray(len(data) + 1, "<u4", np.append(data, np.zeros(4, np.uint8)), strides=(1,))
    state, rows = np.full(len(terms), _SEED, np.uint32), np.arange(len(terms))
    for done in range(0, sizes.max() - 3, 4):
        rows = rows[sizes[rows] >= done + 4]
        mixed = state[rows] ^ _scrambled(word_at[firsts[rows] + done])
        state[rows] = _rotated(mixed, 13) * 5 + 0xE6546B64
    tails = word_at[firsts + (sizes & ~3)] & ((1 << 8 * (sizes & 3)) - 1).astype(np.uint32)
    state ^= _scrambled(tails) ^ sizes.astype(np.uint32)
    state = (state ^ state >> 16) * 0x85EBCA6B
    state = (state ^ state >> 13) * 0xC2B2AE35
    return np.where(nulls_of(terms), _SEED, (state ^ state >> 16).view(np.int32))
