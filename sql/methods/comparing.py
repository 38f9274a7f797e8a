"""Whether two DataFrames are the same query."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..refusals import wrong_type

if TYPE_CHECKING:
    from ..dataframe import DataFrame


def sameSemantics(self: DataFrame, other: DataFrame) -> bool:
    """Whether the plans are equal but for names. False does not prove that the rows differ."""
    from ...catalyst.canonical import canonical

    if not isinstance(other, type(self)):
        raise wrong_type("other", "a DataFrame", other)
    return canonical(self._plan) == canonical(other._plan)


def semanticHash(self: DataFrame) -> int:
    """A 32-bit number that is equal, within a process, for DataFrames with `sameSemantics`."""
    from ...catalyst.canonical import canonical

    return hash(canonical(self._plan)) % 2**32 - 2**31
