"""Sets of characters, as the classes of a regular expression need them."""

import functools
import itertools
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

# Sorted ranges of code points, ends included, that do not touch.
Characters = tuple[tuple[int, int], ...]


def union(*sets: Iterable[tuple[int, int]]) -> Characters:
    """The characters that are in any of the sets."""
    merged: list[tuple[int, int]] = []
    for low, high in sorted(itertools.chain(*sets)):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(merged[-1][1], high)
        else:
            merged.append((low, high))
    return tuple(merged)


def complement(characters: Characters) -> Characters:
    """All the other characters."""
    lows = [0, *(high + 1 for _, high in characters)]
    highs = [*(low - 1 for low, _ in characters), sys.maxunicode]
    return tuple((low, high) for low, high in zip(lows, highs, strict=True) if low <= high)


def intersection(left: Characters, right: Characters) -> Characters:
    """The characters that are in both sets."""
    return complement(union(complement(left), complement(right)))


def spans(*ends: str) -> Characters:
    """A set from single characters, and from pairs that give the ends of a range."""
    return union((ord(each[0]), ord(each[-1])) for each in ends)


@functools.cache
def _categories() -> dict[str, list[tuple[int, int]]]:
    ranges, low = defaultdict(list), 0
    everything = map(chr, range(sys.maxunicode + 1))
    for name, run in itertools.groupby(map(unicodedata.category, everything)):
        high = low + len(list(run))
        ranges[name].append((low, high - 1))
        low = high
    return ranges


def category(*names: str) -> Characters:
    """The characters of some Unicode categories, such as `Lu` or `L`."""
    return union(*(ranges for name, ranges in _categories().items() if name.startswith(names)))


@functools.cache
def _cases(unicode: bool) -> list[list[int]]:
    """The groups of characters that are equal but for case."""
    groups = defaultdict(list)
    for point in range(0x1F000 if unicode else 0x80):
        upper = chr(point).upper()
        groups[(upper if len(upper) == 1 else chr(point)).lower()[0]].append(point)
    return [group for group in groups.values() if len(group) > 1]


def in_any_case(characters: Characters, unicode: bool) -> Characters:
    """A set with the other cases of its letters: of all, or only of those in ASCII."""
    others = [
        (point, point)
        for group in _cases(unicode)
        if any(low <= point <= high for point in group for low, high in characters)
        for point in group
    ]
    return union(characters, others)


def class_text(characters: Characters, escape: str) -> str:
    """A set in brackets. `escape` is the format of a code point."""

    def one(point: int) -> str:
        return chr(point) if point < 0x80 and chr(point).isalnum() else escape.format(point)

    if not characters:
        return f"[^{one(0)}-{one(sys.maxunicode)}]"
    if len(characters) == 1 and characters[0][0] == characters[0][1]:
        return one(characters[0][0])
    ranges = (one(low) if low == high else f"{one(low)}-{one(high)}" for low, high in characters)
    return f"[{''.join(ranges)}]"
