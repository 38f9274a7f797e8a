"""Estimates of the memory that objects take, cheap enough to run beside a hot loop.

They depend on values alone, never on the allocator, so a rerun cuts its batches in the same
places and writes the same bytes.
"""

import gc
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

T = TypeVar("T")

BATCH_BYTES = 1 << 20
_PIECE_BYTES = 512 << 10
_MAX_PIECE_ROWS = 1021  # A prime, so that samples do not fall in step with the data.
_MAX_DEPTH = 5
_FIXED = {int: 32, float: 24, bool: 0, type(None): 0}


def estimate(value: Any, depth: int = 0) -> int:
    """Roughly the bytes of an object and of what it holds."""
    kind: Any = type(value)
    if kind in _FIXED:
        return _FIXED[kind]
    if kind is str or kind is bytes:
        return 48 + len(value)
    if depth > _MAX_DEPTH:
        return 64
    if isinstance(value, tuple | list):
        return 56 + 8 * len(value) + estimate_items(value, depth + 1)
    if isinstance(value, dict):
        contents = _estimate_first(value, depth + 1) + _estimate_first(value.values(), depth + 1)
        return 128 + 48 * len(value) + contents
    if isinstance(value, set | frozenset):
        return 200 + 40 * len(value) + _estimate_first(value, depth + 1)
    if isinstance(nbytes := getattr(kind, "nbytes", None) and value.nbytes, int):
        return 112 + nbytes
    if isinstance(value, type):
        return 0
    if kind.__sizeof__ is not object.__sizeof__:
        return sys.getsizeof(value)
    # The collector sees attributes and slots alike, and running no user code is safe.
    return 64 + estimate_items(gc.get_referents(value), depth + 1)


def estimate_items(items: Sequence[Any], depth: int = 0) -> int:
    """The bytes of the items of a sequence, from a few spread over it."""
    wide = 16 if depth <= 2 else 4
    sample = items if len(items) <= wide else items[:: len(items) // (wide // 2) | 1]
    total = 0
    for item in sample:
        total += estimate(item, depth)
    return total * len(items) // (len(sample) or 1)


def _estimate_first(items: Collection[Any], depth: int) -> int:
    sample = list(islice(items, 16))
    return estimate_items(sample, depth) * len(items) // (len(sample) or 1)


def paced(rows: Iterable[T], piece_bytes: int = _PIECE_BYTES) -> Iterator[tuple[Iterable[T], int]]:
    """Cut rows into lazy pieces, each with its size as judged from its first row.

    The caller uses up each piece before it takes the next, and checks its memory in between.
    """
    rows = iter(rows)
    count, largest = 2, 0
    for first in rows:
        size = 8 + estimate(first)
        largest = max(size, largest * 7 // 8)
        count = max(min(8 * count, _MAX_PIECE_ROWS, piece_bytes // largest), 1)
        yield chain((first,), islice(rows, count - 1)), size * count


def batched(rows: Iterable[T], batch_bytes: int = BATCH_BYTES) -> Iterator[tuple[list[T], int]]:
    """Cut rows into lists of about `batch_bytes`, each with its estimated size."""
    batch: list[T] = []
    total = 0
    for piece, size in paced(rows, batch_bytes // 2):
        batch += piece
        total += size
        if total >= batch_bytes:
            yield batch, total
            batch, total = [], 0
    if batch:
        yield batch, total
