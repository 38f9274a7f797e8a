"""Random UUIDs. With a seed they are Spark's, which come from a Mersenne Twister."""

import functools
import os
import threading
from typing import Any

from ..expressions import Expr, Ordinal
from ..types import BINARY, STRING
from .building import call, kernel_call
from .random_numbers import seed_of
from .registry import Invocation, function
from .xorshift import draw

_BLOCK_ROWS = 16_384
_lock = threading.Lock()


@functools.lru_cache(maxsize=64)
def _block_states(seed: int) -> list[Any]:
    """The generator's state at the start of each block. It grows as blocks are needed."""
    import numpy

    return [numpy.random.RandomState(list(divmod(seed % 2**64, 2**32))).get_state()]


def _run(seed: int, position: int) -> tuple[int, Any]:
    import numpy

    block, generator = position // _BLOCK_ROWS, numpy.random.RandomState(0)
    with _lock:
        states = _block_states(seed)
        for each in range(min(block, len(states) - 1), block + 1):
            generator.set_state(states[each])
            words = generator.randint(2**32, size=4 * _BLOCK_ROWS, dtype="uint32")
            states[each + 1 : each + 2] = [generator.get_state()]
    return block * _BLOCK_ROWS, words.astype(">u4").view("S16")


def _drawn_bytes(seed: int, ordinals: Any) -> Any:
    return draw(_run, seed, ordinals, "S16").cast("binary")


@function("uuid", text="uuid()")
def random_uuid(at: Invocation, seed: Expr | None = None) -> Expr:
    source: Expr = Ordinal()
    digits = f"md5('{os.urandom(16).hex()}' || CAST({{0}} AS VARCHAR))"
    if seed is not None:
        source = kernel_call(at, _drawn_bytes, (source,), BINARY, constants=(seed_of(at, seed),))
        digits = "lower(hex({0}))"
    variant = "translate(h_[17], '01234567cdef', '89ab89ab89ab')"
    groups = f"h_[1:8], h_[9:12], '4' || h_[14:16], {variant} || h_[18:20], h_[21:32]"
    return call(at, f"invoke(lambda h_: concat_ws('-', {groups}), {digits})", (source,), STRING)
