"""The order of sort keys: Python's own, with NaN above every other value.

NaN compares false with everything. Left like that, one NaN would scramble the rows around it,
and differently for each way of cutting the data into runs.
"""

from collections.abc import Callable
from functools import partial
from itertools import chain
from numbers import Number
from operator import ne
from typing import Any

Key = Callable[[Any], Any]

_NEVER_NAN = frozenset({int, str, bytes, bool})
_BY_ITEMS = (tuple.__lt__, list.__lt__)


class _Greatest:
    def __lt__(self, other: object) -> bool:
        return False

    def __gt__(self, other: object) -> bool:
        return other is not self

    def __reduce__(self) -> str:
        return "_GREATEST"


_GREATEST = _Greatest()


def nan_last(key: Any) -> Any:
    """A stand-in for a key. It can be compared with keys that hold no NaN, and with its like."""
    kind: Any = type(key)
    if kind in _NEVER_NAN:
        return key
    if kind.__lt__ in _BY_ITEMS:
        return (tuple if isinstance(key, tuple) else list)(map(nan_last, key))
    return _GREATEST if isinstance(key, Number) and key != key else key


def comparable(keys: list[Any]) -> list[Any]:
    """`nan_last` of each key; the list itself, found at C speed, if none needs it."""
    return list(map(nan_last, keys)) if _holds_nan(keys) else keys


def _holds_nan(keys: list[Any]) -> bool:
    kinds: set[Any] = set(map(type, keys))
    for kind in kinds - _NEVER_NAN:
        own = keys if len(kinds) == 1 else [key for key in keys if type(key) is kind]
        if kind.__lt__ in _BY_ITEMS:
            if _holds_nan(list(chain.from_iterable(own))):
                return True
        elif issubclass(kind, Number) and any(map(ne, own, own)):
            return True
    return False


class Order:
    """Sorts runs of rows. `key` suits every row sorted so far, and is slow only after a NaN."""

    def __init__(self, key: Key, descending: bool) -> None:
        self._plain_key = self.key = key
        self.descending = descending

    def sort(self, rows: list[Any]) -> None:
        """Sort in place, and stably."""
        plain_key = self._plain_key
        if not rows or type(plain_key(rows[0])) in (str, bytes):  # Neither compares with a number.
            rows.sort(key=plain_key, reverse=self.descending)
            return
        keys = list(map(plain_key, rows))
        stand_ins = comparable(keys)
        if stand_ins is not keys:
            self.key = lambda row: nan_last(plain_key(row))
        # `sort` asks for the keys from first row to last, so none is computed twice.
        rows.sort(key=partial(next, iter(stand_ins)), reverse=self.descending)
