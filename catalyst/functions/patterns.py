"""Spark's datetime patterns, such as `yyyy-MM-dd`, taken apart and checked."""

import functools
import re
from typing import NamedTuple

from ..errors import IllegalArgumentException

MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
ERAS = (("BC", "Before Christ"), ("AD", "Anno Domini"))
# The letter of a piece that is plain text.
TEXT = ""

PIECE = re.compile(r"'((?:[^']|'')*+)'|([A-Za-z])\2*|.", re.DOTALL)
# How often each letter may be repeated.
_COUNTS: dict[str, tuple[int, ...]] = {
    **dict.fromkeys("aF", (1,)),
    **dict.fromkeys("dHhKkms", (1, 2)),
    **dict.fromkeys("GMLEQqz", (1, 2, 3, 4)),
    **dict.fromkeys("XxZ", (1, 2, 3, 4, 5)),
    "D": (1, 2, 3),
    "y": (1, 2, 3, 4, 5, 6),
    "S": tuple(range(1, 10)),
    "O": (1, 4),
    "V": (2,),
}
_SAME_AS = {"L": "M", "q": "Q"}
# The letters of Spark 2, whose patterns get an error of their own.
_OLD_LETTERS = "GyYMLwWDdFEuaHkKhmsSzZX"


class Piece(NamedTuple):
    """A run of one letter, a bracket around an optional part, or plain text."""

    letter: str
    text: str

    @property
    def width(self) -> int:
        """How often the letter is repeated."""
        return len(self.text)


def _problem(piece: Piece, parsing: bool) -> str | None:
    letter = piece.letter
    if letter in "YWwuec":
        return "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_WEEK_BASED_PATTERN"
    if letter in "AnNBp" or (parsing and letter in "EFQq"):
        return "INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER"
    if piece.width in _COUNTS.get(letter, ()):
        return None
    return f"INVALID_DATETIME_PATTERN.{'LENGTH' if letter in 'GMLEQq' else 'WITH_SUGGESTION'}"


def _invalid(pattern: str, culprit: str, condition: str) -> IllegalArgumentException:
    bare = re.sub("'[^']*'", "", pattern)
    if not re.search(f"'|X{{4}}|(?![{_OLD_LETTERS}])[A-Za-z]", bare):
        condition = "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION"
    message = f"`{culprit}` cannot be used in the datetime pattern `{pattern}`."
    if culprit[0] == "Y":
        message += " The year is `yyyy`."
    return IllegalArgumentException(condition, message)


@functools.lru_cache(maxsize=256)
def pieces(pattern: str, parsing: bool) -> tuple[Piece, ...]:
    """The parts of a valid pattern. Every optional part is closed."""
    result, depth = [], 0
    for found in PIECE.finditer(pattern):
        text = found[0]
        if found[1] is not None:
            result.append(Piece(TEXT, found[1].replace("''", "'") or "'"))
        elif found[2]:
            if condition := _problem(Piece(found[2], text), parsing):
                raise _invalid(pattern, text, condition)
            letter = _SAME_AS.get(found[2], found[2])
            result.append(Piece(letter, letter * len(text)))
        elif text in "'#{}" or (text == "]" and not depth):
            raise _invalid(pattern, text, "INVALID_DATETIME_PATTERN.WITH_SUGGESTION")
        else:
            depth += (text == "[") - (text == "]")
            result.append(Piece(text if text in "[]" else TEXT, text))
    return (*result, *[Piece("]", "]")] * depth)
