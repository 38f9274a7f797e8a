"""Kernels that give each row the random number that Spark draws for its partition and position."""

import functools
import string
from collections.abc import Callable
from typing import Any

from ...api.xorshift import normal_run, steps, uniform_run

POSITION_BITS = 33
_ALPHABET = (string.digits + string.ascii_letters).encode()


def _text_run(length: int, seed: int, position: int) -> tuple[int, Any]:
    """Each character takes one step."""
    import numpy

    picks: Any = numpy.abs(steps(seed, position * length, length)) % len(_ALPHABET)
    characters = numpy.frombuffer(_ALPHABET, "uint8")[picks[: len(picks) // length * length]]
    return position, characters.view(f"S{length}")


def draw(
    run_at: Callable[[int, int], tuple[int, Any]], seed: int, ordinals: Any, kind: str = "f8"
) -> Any:
    """`run_at` gives a stretch of a partition's numbers that covers a position, and its start."""
    import numpy
    import pyarrow

    chunks = getattr(ordinals, "chunks", [ordinals])
    wanted = numpy.concatenate([numpy.from_dlpack(chunk) for chunk in chunks])
    order = numpy.argsort(wanted, kind="stable")
    wanted, drawn, done = wanted[order], numpy.empty(len(wanted), kind), 0
    while done < len(wanted):
        partition, position = divmod(int(wanted[done]), 2**POSITION_BITS)
        start, run = run_at(seed + partition, position)
        start += partition << POSITION_BITS
        end = int(numpy.searchsorted(wanted, start + len(run)))
        drawn[order[done:end]] = run[wanted[done:end] - start]
        done = end
    layout = pyarrow.float64() if kind == "f8" else pyarrow.binary(drawn.itemsize)
    return pyarrow.Array.from_buffers(layout, len(drawn), [None, pyarrow.py_buffer(drawn)])


def draw_uniform(seed: int, ordinals: Any) -> Any:
    """A kernel: a double from 0 up to 1 for each row."""
    return draw(uniform_run, seed, ordinals)


def draw_normal(seed: int, ordinals: Any) -> Any:
    """A kernel: a standard normal number for each row."""
    return draw(normal_run, seed, ordinals)


def draw_text(seed: int, length: int, ordinals: Any) -> Any:
    """A kernel: some letters and digits for each row."""
    texts = draw(functools.partial(_text_run, length), seed, ordinals, f"S{length}")
    return texts.cast("binary").cast("string")
