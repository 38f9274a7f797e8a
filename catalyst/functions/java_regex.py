"""Java's regular expressions, translated for Python and, where it means the same, for RE2."""

import functools
import re
import sys
from typing import NamedTuple

from ..errors import IllegalArgumentException, unsupported
from .character_sets import (
    Characters,
    category,
    class_text,
    complement,
    in_any_case,
    intersection,
    spans,
    union,
)

_PYTHON_ESCAPE, _RE2_ESCAPE = r"\U{:08x}", r"\x{{{:x}}}"
_LINE_ENDS = spans("\n", "\r", "\x85", "\u2028\u2029")
_SPACES = spans("\t\r", " ")
_SHORTHANDS = {
    "d": spans("09"),
    "w": spans("09", "AZ", "az", "_"),
    "s": _SPACES,
    "h": spans(*" \t\xa0\u1680\u180e\u202f\u205f\u3000", "\u2000\u200a"),
    "v": union(_LINE_ENDS, spans("\v\f")),
}
_POSIX = {
    "Lower": spans("az"),
    "Upper": spans("AZ"),
    "ASCII": spans("\0\x7f"),
    "Alpha": spans("AZ", "az"),
    "Digit": spans("09"),
    "Alnum": spans("09", "AZ", "az"),
    "Punct": spans("!/", ":@", "[`", "{~"),
    "Graph": spans("!~"),
    "Print": spans(" ~"),
    "Blank": spans(" ", "\t"),
    "Cntrl": spans("\0\x1f", "\x7f"),
    "XDigit": spans("09", "AF", "af"),
    "Space": _SPACES,
}
_CATEGORY_NAMES = {"IsLetter": "L", "IsDigit": "Nd", "IsPunctuation": "P", "IsControl": "Cc"}
_CONTROLS = dict(zip("tnrfae", "\t\n\r\f\a\x1b", strict=True))
_END = r"[\n\r\x85\u2028\u2029]"
_NOT_IN_CRLF = r"(?!(?<=\r)\n)"
_LINE_START = rf"(?:\A|(?<={_END}){_NOT_IN_CRLF})(?!\Z)"
_LINE_END = rf"{_NOT_IN_CRLF}(?={_END}|\Z)"
_LAST_LINE_END = rf"{_NOT_IN_CRLF}(?=(?:\r\n|{_END})?\Z)"
_MAX_RE2_SIZE = 1000


class Pattern(NamedTuple):
    """`re2` is None where RE2 has no equal. It is not right for text that matches `except_for`."""

    python: re.Pattern[str]
    re2: str | None
    except_for: str | None
    can_be_empty: bool
    has_anchors: bool
    # The one string that it matches, if it is that simple.
    plain: str | None


class _Piece(NamedTuple):
    python: str
    re2: str | None
    can_be_empty: bool = False
    plain: str | None = None
    # Grows with the program that RE2 would compile.
    size: int = 1


def _joined(pieces: list[_Piece], between: str) -> _Piece:
    def all_of(texts: list[str | None]) -> str | None:
        return None if None in texts else between.join(map(str, texts))

    return _Piece(
        between.join(piece.python for piece in pieces),
        all_of([piece.re2 for piece in pieces]),
        (any if between else all)(piece.can_be_empty for piece in pieces),
        None if between and len(pieces) > 1 else all_of([piece.plain for piece in pieces]),
        sum(piece.size for piece in pieces),
    )


def _one_of(characters: Characters) -> _Piece:
    is_single = len(characters) == 1 and characters[0][0] == characters[0][1]
    return _Piece(
        class_text(characters, _PYTHON_ESCAPE),
        class_text(characters, _RE2_ESCAPE),
        plain=chr(characters[0][0]) if is_single else None,
        size=1 + len(characters) // 8,
    )


def _word_boundary(negated: bool) -> str:
    """To Java 17, any letter or digit is part of a word here, and so is an accent after one."""
    accent = class_text(category("Mn"), _PYTHON_ESCAPE)
    word = class_text(union(category("L", "Nd"), spans("_")), _PYTHON_ESCAPE)
    before = f"(?:(?<={word})|(?<={word}{accent})|(?<={word}{accent}{accent}))"
    edge = f"{before}(?!{word}|{accent})|(?!{before})(?={word})"
    return f"(?!{edge})" if negated else f"(?={edge})"


@functools.lru_cache(maxsize=256)
def compile_java(text: str) -> Pattern:
    """Raises if Java would, and refuses what has no translation."""
    reader = _Reader(text)
    piece = _joined(reader.alternatives(), "|")
    if reader.take(r"\)"):
        raise reader.invalid("a parenthesis closes nothing")
    try:
        python = re.compile(piece.python)
    except (re.error, OverflowError) as error:
        raise unsupported(f"the regular expression '{text}' ({error.args[0]})") from None
    re2 = piece.re2 if piece.size <= _MAX_RE2_SIZE else None
    except_for = class_text(reader.hazards, _RE2_ESCAPE) if reader.hazards else None
    return Pattern(python, re2, except_for, piece.can_be_empty, reader.has_anchors, piece.plain)


class _Reader:
    def __init__(self, text: str) -> None:
        self._written = text
        self._text = re.sub(r"\\Q(.*?)(?:\\E|\Z)|\\.", self._quoted, text, flags=re.DOTALL)
        self._position = 0
        self._flags: set[str] = set()
        self._groups = 0
        self._names: set[str] = set()
        # Characters beside which RE2's anchors differ from Java's.
        self.hazards: Characters = ()
        self.has_anchors = False

    @staticmethod
    def _quoted(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        return "".join(_RE2_ESCAPE.format(ord(each)) for each in found[1])

    def invalid(self, why: str) -> IllegalArgumentException:
        message = f"'{self._written}' is not a regular expression: {why}."
        return IllegalArgumentException("INVALID_PARAMETER_VALUE.PATTERN", message)

    def _refuse(self, what: str) -> Exception:
        return unsupported(f"{what} in the regular expression '{self._written}'")

    def take(self, pattern: str) -> re.Match[str] | None:
        found = re.compile(pattern, re.DOTALL | re.ASCII).match(self._text, self._position)
        if found:
            self._position = found.end()
        return found

    def _skip_comments(self) -> None:
        if "x" in self._flags:
            self.take(r"(?:\s|#[^\n\r]*)*")

    def alternatives(self) -> list[_Piece]:
        options = [self._sequence()]
        while self.take(r"\|"):
            options.append(self._sequence())
        return options

    def _sequence(self) -> _Piece:
        pieces = []
        self._skip_comments()
        while not self.take(r"(?=[|)]|\Z)"):
            if flags := self.take(r"\(\?([a-zA-Z]*)(?:-([a-zA-Z]*))?\)"):
                self._set_flags(flags)
            else:
                pieces.append(self._repeated(self._atom()))
            self._skip_comments()
        return _joined(pieces, "")

    def _set_flags(self, found: re.Match[str]) -> None:
        added, removed = set(found[1]), set(found[2] or "")
        if not added | removed <= set("idmsuxUc"):
            raise self.invalid("it has an unknown flag")
        if missing := added & set("dUc"):
            raise self._refuse(f"the flag {min(missing)}")
        self._flags = (self._flags | added) - removed

    def _repeated(self, piece: _Piece) -> _Piece:
        self._skip_comments()
        found = self.take(r"([*+?]|\{(\d+)(?:,(\d*))?\})([?+]?)")
        if not found:
            return piece
        count, fewest, most, manner = found.groups()
        if most and int(most) < int(fewest):
            raise self.invalid("a range of repetitions is empty")
        optional = count in ("*", "?") or (bool(fewest) and not int(fewest))
        python, re2 = f"(?:{piece.python}){count}", f"(?:{piece.re2}){count}{manner}"
        # The engines disagree on what an empty repetition captures.
        is_exact = piece.re2 is not None and manner != "+" and not piece.can_be_empty
        return _Piece(
            f"(?>{python})" if manner == "+" else python + manner,
            re2 if is_exact else None,
            optional or piece.can_be_empty,
            size=piece.size * max(int(most or fewest or 1), 1),
        )

    def _atom(self) -> _Piece:
        if self.take(r"\("):
            return self._group()
        if self.take(r"\["):
            return _one_of(self._class())
        if self.take(r"\."):
            return _one_of(complement(() if "s" in self._flags else _LINE_ENDS))
        if anchor := self.take(r"[$^]|\\[AZzbB](?!\{g)"):
            return self._anchor(anchor[0][-1])
        if self.take(r"\\R"):
            return _joined(
                [_Piece(r"(?:\r\n|", r"(?:\r\n|"), _one_of(_SHORTHANDS["v"]), _Piece(")", ")")], ""
            )
        if reference := self.take(r"\\(?:([1-9])|k<(\w+)>)"):
            return self._reference(reference)
        if self.take(r"(?=\{\d)"):
            raise self._refuse("a count of a count")
        if self.take(r"[*+?{]"):
            raise self.invalid("there is nothing to repeat")
        if (characters := self._named_class()) is not None:
            return _one_of(characters)
        return _one_of(self._cased(spans(self._character())))

    def _anchor(self, kind: str) -> _Piece:
        self.has_anchors = True
        by_line = "m" in self._flags
        if kind == "^" and by_line:
            return _Piece(_LINE_START, None, True)
        if kind in "^A":
            return _Piece(r"\A", "^", True)
        if kind == "z":
            return _Piece(r"\Z", "$", True)
        if kind in "bB":
            self.hazards = union(self.hazards, [(0x80, sys.maxunicode)])
            return _Piece(_word_boundary(kind == "B"), f"\\{kind}", True)
        self.hazards = union(self.hazards, _LINE_ENDS)
        return _Piece(_LINE_END if kind == "$" and by_line else _LAST_LINE_END, "$", True)

    def _reference(self, found: re.Match[str]) -> _Piece:
        if found[2]:
            if found[2] not in self._names:
                raise self.invalid(f"no group is named {found[2]}")
            text = f"(?P={found[2]})"
        else:
            number = found[1]
            while (digit := self.take(r"(?=(\d))")) and int(number + digit[1]) <= self._groups:
                number += digit[1]
                self._position += 1
            text = f"\\{number}"
        flags = "" if "i" not in self._flags else "i" if "u" in self._flags else "ai"
        return _Piece(f"(?{flags}:{text})", None, True)

    def _group(self) -> _Piece:
        outer, opening, re2_opening = self._flags, "(", "("
        if special := self.take(r"\?(<?[=!]|>)"):
            opening, re2_opening = f"(?{special[1]}", ""
        elif flags := self.take(r"\?([a-zA-Z]*)(?:-([a-zA-Z]*))?:"):
            self._set_flags(flags)
            opening = re2_opening = "(?:"
        else:
            self._groups += 1
            if name := self.take(r"\?<([a-zA-Z][a-zA-Z0-9]*)>"):
                if name[1] in self._names:
                    raise self.invalid(f"two groups are named {name[1]}")
                self._names.add(name[1])
                opening = f"(?P<{name[1]}>"
        options = self.alternatives()
        if not self.take(r"\)"):
            raise self.invalid("a group is not closed")
        self._flags = outer
        if opening in ("(?<=", "(?<!"):
            # Python looks behind by one length at a time.
            between = "|" if opening == "(?<=" else ""
            text = between.join(f"{opening}{option.python})" for option in options)
            return _Piece(f"(?:{text})", None, True)
        inner = _joined(options, "|")
        re2 = f"{re2_opening}{inner.re2})" if re2_opening and inner.re2 is not None else None
        can_be_empty = inner.can_be_empty or opening in ("(?=", "(?!")
        return _Piece(f"{opening}{inner.python})", re2, can_be_empty, size=inner.size)

    def _cased(self, characters: Characters) -> Characters:
        return in_any_case(characters, "u" in self._flags) if "i" in self._flags else characters

    def _class(self) -> Characters:
        negated = self.take(r"\^")
        sides = [self._members(first=True)]
        while self.take("&&"):
            sides.append(self._members(first=False))
        self.take(r"\]")
        if len(sides) > 1 and not all(sides):
            raise self._refuse("`&&` with an empty side")
        characters = functools.reduce(intersection, sides)
        return complement(characters) if negated else characters

    def _members(self, first: bool) -> Characters:
        members: list[Characters] = []
        self._skip_comments()
        # At the very start, a closing bracket stands for itself.
        while not self.take("(?=&&)" if first and not members else r"(?=\]|&&)"):
            members.append(self._class() if self.take(r"\[") else self._member())
            self._skip_comments()
        return union(*members)

    def _member(self) -> Characters:
        if (characters := self._named_class()) is not None:
            return characters
        low = high = self._character()
        if self.take(r"-(?![][])"):
            high = self._character()
            if high < low:
                raise self.invalid("a range of characters is empty")
        return self._cased(spans(low + high))

    def _named_class(self) -> Characters | None:
        if found := self.take(r"\\([dwshvDWSHV])"):
            characters = _SHORTHANDS[found[1].lower()]
        elif found := self.take(r"\\([pP])(?:\{([^}]*)\}|(\w))"):
            characters = self._property(found[2] or found[3] or "")
        else:
            return None
        return complement(characters) if found[1].isupper() else characters

    def _property(self, name: str) -> Characters:
        if name in _POSIX:
            return in_any_case(_POSIX[name], False) if "i" in self._flags else _POSIX[name]
        short = _CATEGORY_NAMES.get(name) or re.sub("^(Is|gc=|general_category=)", "", name)
        if short in ("Lu", "Ll", "Lt") and "i" in self._flags:
            return category("Lu", "Ll", "Lt")
        if short and (characters := category(short)):
            return characters
        raise self._refuse(f"the property {name}")

    def _character(self) -> str:
        if found := self.take(r"\\u([dD][89abAB]\w\w)\\u([dD][c-fC-F]\w\w)"):
            return bytes.fromhex(found[1] + found[2]).decode("utf-16-be")
        if found := self.take(
            r"\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|x\{(10[\da-fA-F]{4}|[\da-fA-F]{1,5})\})"
        ):
            return chr(int(found[1] or found[2] or found[3], 16))
        if found := self.take(r"\\0([0-3][0-7]{2}|[0-7]{1,2})"):
            return chr(int(found[1], 8))
        if found := self.take(r"\\c(.)"):
            return chr(ord(found[1]) ^ 64)
        if found := self.take(r"\\([tnrfae])"):
            return _CONTROLS[found[1]]
        if found := self.take(r"\\[GXN]|\\b\{g"):
            raise self._refuse(found[0])
        if found := self.take(r"\\([^a-zA-Z0-9])|([^\\])"):
            return found[1] or found[2]
        raise self.invalid("an escape is unknown, or it ends too soon")
