"""Which partition a key belongs in, the same in every process."""

import dis
import functools
import os
import sys
import types
from collections.abc import Callable, Hashable
from typing import Any

from ..errors import PySparkRuntimeError, PySparkTypeError

# Slots run with PYTHONHASHSEED=0, so the built-in hash of exactly these types is portable.
SELF_HASHING = frozenset({int, str, bytes, bool})

_SEEDED = os.environ.get("PYTHONHASHSEED") == "0"


def portable_hash(x: Hashable) -> int:
    """A hash on which equal keys agree in every slot. It places keys where PySpark does."""
    if not _SEEDED and not isinstance(x, int):
        raise PySparkRuntimeError(
            "portable_hash() needs PYTHONHASHSEED=0, as tasks and minispark-submit have."
        )
    if type(x) in SELF_HASHING:
        return hash(x)
    if x is None:
        return 0
    if isinstance(x, tuple):
        mixed = 0x345678
        for item in x:
            own = hash(item) if type(item) in SELF_HASHING else portable_hash(item)
            mixed = ((mixed ^ own) * 1000003) & sys.maxsize
        return mixed ^ len(x)
    return _stable_hash(x)


class _Hashed(int):
    """Stands in a container for an item whose hash is known."""

    def __hash__(self) -> int:
        return int(self)

    __eq__ = object.__eq__


def _stable_hash(value: Any) -> int:
    """The built-in hash, except where that depends on a memory address."""
    kind: Any = type(value)
    if kind in SELF_HASHING:
        return hash(value)
    if value is None:
        return 0
    return _hasher(kind)(value)


@functools.lru_cache(maxsize=1024)
def _hasher(kind: type) -> Callable[[Any], int]:
    method: Any = kind.__hash__
    if method is None:
        return hash  # Raises Python's own error.
    if method is tuple.__hash__:
        return lambda items: hash(tuple(_Hashed(_stable_hash(item)) for item in items))
    if method is frozenset.__hash__:
        return lambda items: hash(frozenset(_Hashed(_stable_hash(item)) for item in items))
    if issubclass(kind, type | types.FunctionType | types.BuiltinFunctionType):
        return lambda named: hash(named.__qualname__)
    if method is object.__hash__:
        raise PySparkTypeError(
            f"A {kind.__qualname__} cannot be a key: it is compared by identity, which does not "
            "survive a shuffle. Give it __eq__ and __hash__, or make it a frozen dataclass."
        )
    if not isinstance(method, types.FunctionType):
        return lambda value: hash(value) if value == value else 0  # Each NaN hashes by its address.
    if any(instruction.opname == "STORE_ATTR" for instruction in dis.get_instructions(method)):
        return hash  # It remembers its result, which must be the one that dicts use.
    # A class's own `hash((self.a, self.b))` is made portable by running it with our `hash`.
    scope = {**method.__globals__, "hash": _stable_hash}
    portable = types.FunctionType(
        method.__code__, scope, None, method.__defaults__, method.__closure__
    )
    portable.__kwdefaults__ = method.__kwdefaults__
    return lambda value: hash(_Hashed(portable(value)))


class Partitioner:
    """A number of partitions, and the function that maps keys to them."""

    def __init__(self, numPartitions: int, partitionFunc: Callable[[Any], int]) -> None:
        self.numPartitions = numPartitions
        self.partitionFunc = partitionFunc

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Partitioner) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return self.numPartitions

    def __call__(self, k: Any) -> int:
        return self.partitionFunc(k) % self.numPartitions
