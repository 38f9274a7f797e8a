"""Murmur3 and XXH64 of whole columns: each step takes the next word of every row that has one."""

from collections.abc import Iterator
from typing import Any

from ..types import (
    AtomicType,
    BinaryType,
    BooleanType,
    ByteType,
    DataType,
    DecimalType,
    DoubleType,
    FloatType,
    ShortType,
    StringType,
    StructType,
    TimeType,
)
from .hash_algorithms import PRIMES, SEED, hashed, murmur3, xxh64
from .numeric import NARROW_PRECISION
from .python_values import python_values

_P1, _P2, _P3, _P4, _P5 = PRIMES
# A step over a column costs as much as this many steps of single values.
_ROWS_PER_STEP = 30


def _words(
    data: Any, word: str, starts: Any, counts: Any, stride: int
) -> Iterator[tuple[Any, Any]]:
    """For each step, the rows that have that many words, and those words."""
    import numpy

    places = max(len(data) - numpy.dtype(word).itemsize + 1, 0)
    at_any_byte = numpy.ndarray((places,), word, data, strides=(1,))
    fewest = counts.min()
    for step in range(counts.max()):
        rows = slice(None) if step < fewest else numpy.flatnonzero(counts > step)
        yield rows, at_any_byte[starts[rows] + step * stride]


def _rotated(values: Any, bits: int) -> Any:
    return values << bits | values >> (8 * values.itemsize - bits)


def _murmur3(data: Any, starts: Any, sizes: Any, state: Any) -> Any:
    for word, first, counts, stride in (
        ("<u4", starts, sizes >> 2, 4),
        ("i1", starts + (sizes & ~3), sizes & 3, 1),
    ):
        for rows, words in _words(data, word, first, counts, stride):
            mixed = _rotated(words.astype("uint32") * 0xCC9E2D51, 15) * 0x1B873593
            state[rows] = _rotated(state[rows] ^ mixed, 13) * 5 + 0xE6546B64
    state ^= sizes.astype("uint32")
    state = (state ^ state >> 16) * 0x85EBCA6B
    state = (state ^ state >> 13) * 0xC2B2AE35
    return state ^ state >> 16


def _round(state: Any, words: Any) -> Any:
    return _rotated(words * _P2 + state, 31) * _P1


def _stripes(data: Any, starts: Any, counts: Any, seeds: Any) -> Any:
    lanes = [seeds + _P1 + _P2, seeds + _P2, seeds.copy(), seeds - _P1]
    for position, lane in enumerate(lanes):
        for rows, words in _words(data, "<u8", starts + 8 * position, counts, 32):
            lane[rows] = _round(lane[rows], words)
    state = sum(map(_rotated, lanes, (1, 7, 12, 18)))
    for lane in lanes:
        state = (state ^ _round(0, lane)) * _P1 + _P4
    return state


def _xxh64(data: Any, starts: Any, sizes: Any, seeds: Any) -> Any:
    state, long = seeds + _P5, sizes >= 32
    if long.any():
        state[long] = _stripes(data, starts[long], sizes[long] >> 5, seeds[long])
    state += sizes.astype("uint64")
    for rows, words in _words(data, "<u8", starts + (sizes & ~31), (sizes & 31) >> 3, 8):
        state[rows] = _rotated(state[rows] ^ _round(0, words), 27) * _P1 + _P4
    for rows, words in _words(data, "<u4", starts + (sizes & ~7), (sizes & 7) >> 2, 4):
        state[rows] = _rotated(state[rows] ^ words.astype("uint64") * _P1, 23) * _P2 + _P3
    for rows, words in _words(data, "u1", starts + (sizes & ~3), sizes & 3, 1):
        state[rows] = _rotated(state[rows] ^ words.astype("uint64") * _P5, 11) * _P1
    state = (state ^ state >> 33) * _P2
    state = (state ^ state >> 29) * _P3
    return state ^ state >> 32


def _as_bytes(array: Any, kind: DataType) -> tuple[Any, Any, Any]:
    """The bytes that Spark hashes, and where each row's start and how many they are."""
    import numpy
    import pyarrow

    if isinstance(kind, StringType | BinaryType):
        array = array.cast(pyarrow.large_binary())
        _, offsets, data = array.buffers()
        ends = numpy.frombuffer(offsets, "int64", len(array) + 1, 8 * array.offset)
        return memoryview(data or b""), ends[:-1], numpy.diff(ends)
    if isinstance(kind, BooleanType | ByteType | ShortType):
        array = array.cast(pyarrow.int32())
    stride = array.type.byte_width
    data = memoryview(array.buffers()[1])[stride * array.offset :][: stride * len(array)]
    if isinstance(kind, FloatType | DoubleType):  # There is one zero and one NaN.
        numbers = numpy.frombuffer(data, f"f{stride}").copy()
        numbers[numpy.isnan(numbers)] = numpy.nan
        data = (numbers + 0).view("uint8").data
    # The digits of a narrow decimal are the low half of its 16 bytes.
    return data, numpy.arange(len(array)) * stride, numpy.full(len(array), min(stride, 8))


def _hashed(bits: int, kind: DataType, array: Any, seeds: Any) -> Any:
    import numpy
    import pyarrow

    if isinstance(kind, StructType):
        for field, part in zip(kind.fields, array.flatten(), strict=False):
            seeds = _hashed(bits, field.dataType, part, seeds)
        return seeds
    is_wide = isinstance(kind, DecimalType) and kind.precision > NARROW_PRECISION
    if isinstance(kind, AtomicType) and not is_wide and not isinstance(kind, TimeType):
        data, starts, sizes = _as_bytes(array, kind)
        if sizes.sum() > _ROWS_PER_STEP * sizes.max():
            hashes = (_murmur3 if bits == 32 else _xxh64)(data, starts, sizes, seeds.copy())
            if not array.null_count:
                return hashes
            present = numpy.from_dlpack(array.is_valid().cast(pyarrow.uint8()))
            return numpy.where(present, hashes, seeds)
    algorithm = murmur3 if bits == 32 else xxh64
    rows = zip(python_values(array, kind), seeds.tolist(), strict=True)
    return numpy.array([hashed(algorithm, kind, *row) for row in rows], seeds.dtype)


def hash_columns(bits: int, types: tuple[DataType, ...], *arrays: Any) -> Any:
    """A kernel: the hash of each row, by Murmur3 for 32 bits and by XXH64 for 64."""
    import numpy
    import pyarrow

    seeds = numpy.full(len(arrays[0]), SEED, f"uint{bits}")
    for kind, array in zip(types, arrays, strict=True):
        whole = pyarrow.concat_arrays(getattr(array, "chunks", [array]))
        seeds = _hashed(bits, kind, whole, seeds)
    signed = pyarrow.type_for_alias(f"int{bits}")
    return pyarrow.Array.from_buffers(signed, len(seeds), [None, pyarrow.py_buffer(seeds)])
