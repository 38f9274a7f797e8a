"""The numbers that `java.util.Random` draws from a seed."""

from collections.abc import Iterator

_FACTOR = 0x5DEECE66D


def java_bits(seed: int) -> Iterator[int]:
    """Its states. Each has 48 bits, and a draw takes the highest."""
    state = seed ^ _FACTOR
    while True:
        yield (state := (state * _FACTOR + 11) % 2**48)


def java_doubles(seed: int) -> Iterator[float]:
    """Doubles from 0 up to 1."""
    states = java_bits(seed)
    return (((high >> 22 << 27) + (next(states) >> 21)) / 2**53 for high in states)
