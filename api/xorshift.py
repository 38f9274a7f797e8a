"""The random numbers that Spark draws from a seed, at any position.

The generator is a 64-bit xorshift. Its step is linear in the bits of its state, so a table of what
becomes of each bit gives a whole block of states at once, and its powers skip ahead.
"""

import bisect
import functools
import operator
import struct
import threading
from typing import Any

_BLOCK_DOUBLES = 2048
# A double takes two steps.
_BLOCK_STEPS = 2 * _BLOCK_DOUBLES
_MASK = 0xFFFFFFFF
_SCRAMBLING_SEED = 0x3C074A61

_lock = threading.Lock()


def _murmur3(words: tuple[int, ...], state: int) -> int:
    def rotated(value: int, bits: int) -> int:
        return (value << bits | (value & _MASK) >> 32 - bits) & _MASK

    for word in words:
        state ^= rotated(word * 0xCC9E2D51, 15) * 0x1B873593 & _MASK
        state = rotated(state, 13) * 5 + 0xE6546B64 & _MASK
    state ^= 4 * len(words)
    state = (state ^ state >> 16) * 0x85EBCA6B & _MASK
    state = (state ^ state >> 13) * 0xC2B2AE35 & _MASK
    return state ^ state >> 16


def _first_state(seed: int) -> int:
    words = struct.unpack("<2I", (seed % 2**64).to_bytes(8, "big"))
    low = _murmur3(words, _SCRAMBLING_SEED)
    return _murmur3(words, low) << 32 | low


def _set_bits(number: int) -> list[int]:
    return [bit for bit in range(number.bit_length()) if number >> bit & 1]


@functools.cache
def _steps_of_bits() -> Any:
    """For each state with one bit set, the states that follow it in a block."""
    import numpy

    states = numpy.uint64(1) << numpy.arange(64, dtype="uint64")
    table = numpy.empty((64, _BLOCK_STEPS), "uint64")
    for step in range(_BLOCK_STEPS):
        states ^= states << numpy.uint64(21)
        states ^= states >> numpy.uint64(35)
        states ^= states << numpy.uint64(4)
        table[:, step] = states
    return table


def _leap(images: tuple[int, ...], state: int) -> int:
    return functools.reduce(operator.xor, [images[bit] for bit in _set_bits(state)], 0)


@functools.cache
def _images(power: int) -> tuple[int, ...]:
    """What `2 ** power` blocks make of each bit."""
    if not power:
        return tuple(_steps_of_bits()[:, -1].tolist())
    half = _images(power - 1)
    return tuple(_leap(half, image) for image in half)


def _states(seed: int, block: int) -> Any:
    import numpy

    state = _first_state(seed)
    for power in _set_bits(block):
        state = _leap(_images(power), state)
    return numpy.bitwise_xor.reduce(_steps_of_bits()[_set_bits(state)]).view("int64")


def _doubles(seed: int, block: int) -> Any:
    states = _states(seed, block)
    return ((states[::2] % 2**26) * 2**27 + states[1::2] % 2**27) / 2.0**53


@functools.lru_cache(maxsize=8)
def _normals(seed: int, block: int) -> Any:
    """Marsaglia's polar method: two from each pair of doubles that falls inside the unit circle."""
    import numpy

    points = (2 * _doubles(seed, block) - 1).reshape(-1, 2)
    squares = (points * points).sum(axis=1, keepdims=True)
    inside = ((squares > 0) & (squares < 1)).ravel()
    return (points[inside] * numpy.sqrt(-2 * numpy.log(squares[inside]) / squares[inside])).ravel()


@functools.lru_cache(maxsize=256)
def _normals_before_blocks(seed: int) -> list[int]:
    """It grows as blocks are needed, since each rejects a different number of pairs."""
    return [0]


def normal_run(seed: int, position: int) -> tuple[int, Any]:
    """A stretch of standard normal numbers that covers a position, after its start."""
    with _lock:
        starts = _normals_before_blocks(seed)
        while starts[-1] <= position:
            starts.append(starts[-1] + len(_normals(seed, len(starts) - 1)))
        block = bisect.bisect_right(starts, position) - 1
    return starts[block], _normals(seed, block)


def uniform_run(seed: int, position: int) -> tuple[int, Any]:
    """The same, of doubles from 0 up to 1."""
    block = position // _BLOCK_DOUBLES
    return block * _BLOCK_DOUBLES, _doubles(seed, block)


def steps(seed: int, start: int, count: int) -> Any:
    """The low 32 bits of at least `count` states, as signed numbers."""
    import numpy

    block, skipped = divmod(start, _BLOCK_STEPS)
    blocks = range(block, block + (skipped + count) // _BLOCK_STEPS + 1)
    states = numpy.concatenate([_states(seed, each) for each in blocks])[skipped:]
    return states.astype("int32").astype("int64")


def first_longs(seed: int, count: int) -> list[int]:
    """Signed numbers of 64 bits, each of which takes two steps."""
    halves = steps(seed, 0, 2 * count)[: 2 * count]
    return ((halves[::2] << 32) + halves[1::2]).tolist()  # type: ignore[no-any-return]


def first_normals(seed: int, count: int) -> Any:
    """Standard normal numbers."""
    import numpy

    drawn, done = numpy.empty(count), 0
    while done < count:
        run = normal_run(seed, done)[1][: count - done]
        drawn[done : done + len(run)] = run
        done += len(run)
    return drawn
