"""The type variables that the methods share."""

from collections.abc import Hashable
from typing import Any, Protocol, TypeVar


class SupportsOrdering(Protocol):
    def __lt__(self, other: Any, /) -> bool: ...


T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")
W = TypeVar("W")
K = TypeVar("K", bound=Hashable)
S = TypeVar("S", bound=SupportsOrdering)
